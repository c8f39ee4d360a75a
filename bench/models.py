"""Times a BERT-like ONNX model from host inputs to host outputs, in wgk and in ONNX Runtime.

    models.py MODEL.onnx --modules DIR      DIR/node_modules holds onnxruntime-node
    models.py MODEL.onnx --strip BARE.onnx  writes the model without its weights

A model without weights gets seeded ones, so a machine with no network can time the real graph.
"""

from __future__ import annotations

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

ROOT = Path(__file__).resolve().parents[1]
PEER = "ONNX Runtime WebGPU"
LEAST_COSINE = 0.9999


def weights_of(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    return [
        tensor
        for tensor in model.graph.initializer
        if tensor.data_type == onnx.TensorProto.FLOAT and math.prod(tensor.dims) > 1
    ]


def strip(model: onnx.ModelProto) -> None:
    for tensor in weights_of(model):
        tensor.ClearField("raw_data")
        tensor.ClearField("float_data")


def fill(model: onnx.ModelProto) -> None:
    random = np.random.default_rng(0)
    for tensor in weights_of(model):
        if not tensor.raw_data and not tensor.float_data:
            values = random.standard_normal(tuple(tensor.dims), np.float32) * 0.05
            centre = 1 if tensor.name.endswith("LayerNorm.weight") else 0
            tensor.CopyFrom(numpy_helper.from_array(values + centre, tensor.name))


def write_inputs(folder: Path, shape: tuple[int, ...]) -> list[str]:
    inputs = {
        "input_ids": np.random.default_rng(1).integers(1000, 20000, shape),
        "attention_mask": np.ones(shape, np.int64),
        "token_type_ids": np.zeros(shape, np.int64),
    }
    for name, values in inputs.items():
        np.save(folder / f"{name}.npy", values)
    lists = {name: values.ravel().tolist() for name, values in inputs.items()}
    (folder / "inputs.json").write_text(json.dumps({"shape": shape, "inputs": lists}))
    return [f"--in={name}={folder / name}.npy" for name in inputs]


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def wall_time(report: str) -> float:
    return float(re.findall(r"host outputs: ([\d.]+) us", report)[0])


def compare(arguments: argparse.Namespace, folder: Path, size: str) -> None:
    inputs = write_inputs(folder, tuple(map(int, size.split("x"))))
    model = folder / "model.onnx"
    wgk = arguments.wgk.resolve()
    command = [wgk, "run", model, "--device=gpu", "--profile", f"--out={folder}/out"]
    report = output_of(*command, *inputs)
    print(report)
    times = {"wgk native": wall_time(report)}
    results = {"wgk native": np.load(next((folder / "out").glob("*.npy"))).ravel()}
    packages = {PEER: "onnxruntime-node"}
    if arguments.package:
        packages["wgk in Node"] = str(arguments.package.resolve())
    for name, package in packages.items():
        script = ROOT / "bench/models.mjs"
        times[name] = wall_time(output_of("node", script, package, folder, cwd=arguments.modules))
        results[name] = np.fromfile(folder / "output.bin", np.float32)

    for name, time in times.items():
        ours, theirs = results[name].astype(float), results[PEER].astype(float)
        cosine = ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs)
        speed = times[PEER] / time
        print(f"{size:>7} {name:<20} {time:9.1f} us  {speed:5.2f} times  cosine {cosine:.7f}")
        if not cosine >= LEAST_COSINE:
            sys.exit(f"{name} and {PEER} disagree")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("--strip", type=Path)
    parser.add_argument("--modules", type=Path, default=Path())
    parser.add_argument("--wgk", type=Path, default=ROOT / "build/wgk")
    parser.add_argument("--package", type=Path, help="wgk's entry point for Node, to time it too")
    parser.add_argument("--sizes", nargs="+", default=["1x128", "32x128"], metavar="BATCHxTOKENS")
    arguments = parser.parse_args()

    model = onnx.load(arguments.model)
    if arguments.strip:
        strip(model)
        onnx.save(model, arguments.strip)
        return
    fill(model)
    print(f"weights: {sum(len(tensor.raw_data) for tensor in model.graph.initializer)} bytes")
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, "model.onnx"))
        for size in arguments.sizes:
            compare(arguments, Path(folder), size)


if __name__ == "__main__":
    main()
