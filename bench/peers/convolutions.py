"""Times each distinct convolution of three networks in wgk and in cuDNN, on one card.

docs/speed.md gives the method, and report.py makes a table of the times.
"""

from __future__ import annotations

import argparse
import json
import re
import shlex
import tempfile
from functools import partial
from pathlib import Path

import results
import torch
from compare import ROOT, bench
from conv_layers import NETWORKS, Layer
from results import CUDNN, WGK, Cases
from torch.nn import functional
from torch_cuda import microseconds

LAYOUTS = {"first": torch.contiguous_format, "last": torch.channels_last}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, default=results.FOLDER, help="the folder for convolutions.json")
    add("--filter", default="^", metavar="REGEX", help="only cases whose name matches")
    add("--wgk", default=shlex.quote(str(ROOT / "build/wgk")), metavar="COMMAND")
    return parser.parse_args()


def time_cudnn(layer: Layer, dtype: str) -> dict[str, float]:
    """With the channels first and last. It is spared the bias and the activation."""
    convolve = functional.conv_transpose2d if layer.transposed else functional.conv2d
    shapes = [layer.batch, layer.inputs, layer.size, layer.size], layer.weights
    tensors = [torch.randn(each, dtype=getattr(torch, dtype), device="cuda") for each in shapes]
    settings = {"stride": layer.stride, "padding": layer.padding, "groups": layer.groups}
    times = {}
    for name, layout in LAYOUTS.items():
        x, w = ((each / 10).to(memory_format=layout) for each in tensors)
        times[name] = round(microseconds(partial(convolve, x, w, **settings)), 2)
    return times


def main() -> None:
    arguments = parse_arguments()
    layers = {
        f"{layer.name}_{dtype}": (network, layer, dtype)
        for dtype in ("float32", "float16")
        for network, each in NETWORKS.items()
        for layer in each
        if re.search(arguments.filter, f"{layer.name}_{dtype}")
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "PackedConv.bench.json")
        specs = [layer.case(dtype) for _, layer, dtype in layers.values()]
        file.write_text(json.dumps({"cases": specs}), encoding="utf-8")
        report = bench(arguments.wgk, [str(file)])

    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    facts = {
        "device": report["device"]["name"],
        "driver": report["device"]["driver"],
        "torch": torch.__version__,
        "cudnn": torch.backends.cudnn.version(),
    }
    cases: Cases = {}
    for case in report["cases"]:
        network, layer, dtype = layers[case["name"]]
        times = {WGK: {"gpu": round(case["gpu_us"], 2)}, CUDNN: time_cudnn(layer, dtype)}
        cases[case["name"]] = {"network": network, "dtype": dtype, **times}
        results.save(arguments.out / "convolutions.json", facts, cases)


if __name__ == "__main__":
    main()
