"""Times a BERT-like ONNX model from host inputs to host outputs, in wgk and in ONNX Runtime.

    models.py MODEL.onnx
    models.py MODEL.onnx --strip BARE.onnx  writes the model without its weights

A model without weights gets seeded ones, so a machine with no network can time the real graph.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import results
from onnx import numpy_helper
from onnxruntime.tools.onnx_model_utils import make_input_shape_fixed
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model
from ort_session import Feeds, open_session, runner
from results import LIBRARIES, ORT, Cases

import wgk

LEAST_COSINE = 0.9999

Run = Callable[[], Any]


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


def feeds_of(size: str) -> Feeds:
    shape = tuple(map(int, size.split("x")))
    return {
        "input_ids": np.random.default_rng(1).integers(1000, 20000, shape),
        "attention_mask": np.ones(shape, np.int64),
        "token_type_ids": np.zeros(shape, np.int64),
    }


def microseconds(run: Run) -> float:
    """The median of the second half second. The first raises the GPU's clock."""
    for _ in range(2):
        times: list[float] = []
        while sum(times) < 0.5:
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
    return round(1e6 * statistics.median(times), 1)


def agrees(output: Any, expected: Any) -> bool:
    ours, theirs = output.ravel().astype(float), expected.ravel().astype(float)
    return bool(ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs) >= LEAST_COSINE)


def in_wgk(file: Path, feeds: Feeds, library: str) -> Run:
    os.environ["WGK_WEBGPU_LIBRARY"] = library
    model = wgk.Model(file, device=wgk.Device("gpu"))
    return lambda: np.asarray(next(iter(model.run(feeds).values())))


def in_onnx_runtime(file: Path, feeds: Feeds, expected: Any) -> Iterator[tuple[str, Run]]:
    """Every set-up that works: with fixed shapes, as exported and as its own tool fuses it."""
    fusions = FusionOptions("bert")
    fusions.enable_embed_layer_norm = False  # The provider would leave that node to the CPU.
    fused = optimize_model(str(file), optimization_options=fusions, opt_level=0).model
    for form, model in (("exported", onnx.load(file)), ("fused", fused)):
        for name, array in feeds.items():
            make_input_shape_fixed(model.graph, name, array.shape)
        fixed = file.with_name(f"{form}.onnx")
        onnx.save(model, fixed)
        for way, capture in ((form, False), (f"{form}, captured", True)):
            try:
                run = runner(open_session(fixed, capture=capture), feeds, expected, capture=capture)
                right = all(agrees(run(), expected) for _ in range(3))
            except Exception as error:  # Its errors share no other base.
                print(f"{ORT}, {way}, does not run: {error}")
                continue
            if right:
                yield way, run
            else:
                print(f"{ORT}, {way}, gives a wrong result")


def in_node(package: Path, folder: Path, feeds: Feeds, expected: Any) -> float:
    lists = {name: array.ravel().tolist() for name, array in feeds.items()}
    inputs = {"shape": feeds["input_ids"].shape, "inputs": lists}
    (folder / "inputs.json").write_text(json.dumps(inputs))
    command = ["node", Path(__file__).with_suffix(".mjs"), package.resolve(), folder]
    printed = subprocess.check_output(list(map(str, command)))
    if not agrees(np.fromfile(folder / "output.bin", np.float32), expected):
        sys.exit("wgk in Node gives a wrong result")
    return float(printed)


def compare(file: Path, size: str, package: Path | None) -> dict[str, Any]:
    feeds, times = feeds_of(size), {}
    expected = onnxruntime.InferenceSession(file).run(None, feeds)[0]
    for who, library in LIBRARIES.items():
        run = in_wgk(file, feeds, library)
        if not agrees(run(), expected):
            sys.exit(f"{who} gives a wrong result")
        times[who] = {"wall": microseconds(run)}
    if package:
        times["wgk in Node"] = {"wall": in_node(package, file.parent, feeds, expected)}
    times[ORT] = {way: microseconds(run) for way, run in in_onnx_runtime(file, feeds, expected)}
    print(size, times, flush=True)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("--strip", type=Path)
    parser.add_argument(
        "--out", type=Path, default=results.FOLDER, help="the folder for models.json"
    )
    parser.add_argument("--package", type=Path, help="wgk's entry point for Node, to time it too")
    parser.add_argument("--sizes", nargs="+", default=["1x128", "32x128"], metavar="BATCHxTOKENS")
    arguments = parser.parse_args()

    model = onnx.load(arguments.model)
    if arguments.strip:
        strip(model)
        onnx.save(model, arguments.strip)
        return
    fill(model)
    facts = {"device": wgk.Device("gpu").name}
    cases: Cases = {}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.onnx")
        onnx.save(model, file)
        for size in arguments.sizes:
            cases[size] = compare(file, size, arguments.package)
            results.save(arguments.out / "models.json", facts, cases)


if __name__ == "__main__":
    main()
