"""Networks as PyTorch exports them, against ONNX Runtime on the CPU."""

import runpy
from pathlib import Path

import pytest
from judge import noise, oracle, relative_error

import wgk

SEEDED = [
    "MobileNetV2Model",
    "MobileNetV3",
    "ConvNextV2Model",
    "SwinModel",
    "SegformerForSemanticSegmentation",
    "DepthAnythingForDepthEstimation",
    "DetrForObjectDetection",
    "Wav2Vec2ForCTC",
]


@pytest.fixture(scope="module")
def vision(exported):
    return exported("vision")


def test_resnet18_names_a_picture(gpu, vision, tested, capsys):
    folder, picture = vision / "resnet18", vision / "coffee.png"
    example = runpy.run_path(Path(__file__).parents[3] / "examples/classify_picture.py")
    example["main"](folder, picture)
    assert "espresso" in capsys.readouterr().out.splitlines()[0]

    inputs = {"pixel_values": example["pixels_of"](picture, folder)}
    logits = wgk.Model(folder / "model.onnx", gpu).run(inputs)["logits"]
    error = relative_error(logits, oracle(folder / "model.onnx").run(None, inputs)[0])
    tested("microsoft/resnet-18", "PyTorch's export; it names a picture", error, 1e-4)


def check(file, device):
    model, session = wgk.Model(file, device), oracle(file)
    for batch in (1, 2):
        inputs = {"x": noise(batch, *model.inputs[0].shape[1:])}
        assert relative_error(model.run(inputs)["y"], session.run(None, inputs)[0]) <= 1e-4


@pytest.mark.parametrize("name", SEEDED)
def test_other_architectures_on_the_references(vision, name):
    check(vision / f"{name}.onnx", wgk.Device("cpu"))


@pytest.mark.parametrize("name", ["MobileNetV3", "DepthAnythingForDepthEstimation"])
def test_other_architectures_on_the_adapter(gpu, vision, name):
    check(vision / f"{name}.onnx", gpu)
