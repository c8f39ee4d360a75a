"""A Piper voice and Kokoro as they are published, against ONNX Runtime on the CPU."""

import json
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from judge import relative_error

import wgk

PIPER = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"


def piper_inputs(phonemes):
    table = json.loads(Path(hf_hub_download(PIPER, f"{VOICE}.json")).read_bytes())["phoneme_id_map"]
    ids = np.array([[table[each][0] for each in "_".join(f"^{phonemes}$")]])
    no_noise = np.array([0, 1, 0], np.float32)
    return {"input": ids, "input_lengths": np.array([ids.size]), "scales": no_noise}


def test_piper_matches(gpu, tested):
    file = hf_hub_download(PIPER, VOICE)
    model, oracle = wgk.Model(file, gpu), onnxruntime.InferenceSession(file)
    errors = [
        relative_error(model.run(inputs)["output"], oracle.run(None, inputs)[0])
        for inputs in map(piper_inputs, ["hai", "no way"])
    ]
    tested(PIPER, f"`{Path(VOICE).name}`, without noise", max(errors), 1e-3)


def test_the_speak_example_writes_a_voice(tmp_path):
    example = Path(__file__).parents[3] / "examples/speak.py"
    subprocess.run([sys.executable, example, "/no way./", tmp_path / "out.wav"], check=True)
    with wave.open(str(tmp_path / "out.wav")) as file:
        rate, sound = file.getframerate(), np.frombuffer(file.readframes(-1), "<i2") / 32768
    assert 0.2 < sound.size / rate < 3
    assert sound.std() > 0.01
    power = np.abs(np.fft.rfft(sound)) ** 2
    low = np.fft.rfftfreq(sound.size, 1 / rate) < 2000
    assert power[low].sum() > 0.7 * power.sum(), "noise would spread its power over all pitches"


def stage_ends(graph):
    """The values after which Kokoro magnifies a rounding: by a code, a frame or a whole phase."""
    before = ("DynamicQuantizeLinear", "DynamicQuantizeLSTM", "Round")
    ends = [node.input[0] for node in graph.node if node.op_type in before]
    ends += [node.output[0] for node in graph.node if node.op_type == "STFT"]
    ends += [node.output[0] for node in graph.node if node.name.endswith("f0_upsamp/Resize")]
    return sorted(set(ends) - {port.name for port in graph.input})


def stage_errors(gpu, file, inputs):
    """wgk runs the whole model. ONNX Runtime starts each stage from what wgk gave it."""
    model = onnx.load(file)
    ends = stage_ends(model.graph)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in ends)
    outputs = wgk.Model(model.SerializeToString(), gpu).run(inputs)
    found = {name: np.asarray(tensor) for name, tensor in outputs.items()}

    given = {name: f"{name} from wgk" for name in ends}
    for node in model.graph.node:
        node.input[:] = [given.get(name, name) for name in node.input]
    model.graph.input.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
        for name in given.values()
    )
    options = onnxruntime.SessionOptions()
    # Otherwise its products of bytes saturate on some processors.
    options.add_session_config_entry("session.x64quantprecision", "1")
    oracle = onnxruntime.InferenceSession(model.SerializeToString(), options)
    expected = oracle.run(list(found), inputs | {given[name]: found[name] for name in ends})
    return {
        name: relative_error(found[name], value)
        for name, value in zip(found, expected, strict=True)
    }


@pytest.mark.parametrize(("name", "limit"), [("model.onnx", 1e-3), ("model_quantized.onnx", 1e-2)])
def test_kokoro_matches_stage_by_stage(gpu, tested, name, limit):
    inputs = {
        "input_ids": np.array([[0, 50, 156, 25, 0]]),
        "style": np.random.default_rng(0).normal(0, 0.05, (1, 256)).astype(np.float32),
        "speed": np.array([4], np.float32),
    }
    errors = stage_errors(gpu, hf_hub_download(KOKORO, f"onnx/{name}"), inputs)
    print("the worst stage ends in", max(errors, key=errors.get))
    tested(KOKORO, f"`{name}`, stage by stage", max(errors.values()), limit)
