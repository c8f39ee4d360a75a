"""Times each distinct convolution of three networks in wgk and in cuDNN, on one card.

docs/speed.md gives the method, and report.py makes a table of the times.
"""

from __future__ import annotations

import argparse
import math
import statistics
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import results
import torch
from conv_layers import NETWORKS, Layer
from onnx import helper, numpy_helper
from results import CUDNN, WGK, Cases
from torch.nn import functional
from torch_cuda import microseconds

import wgk

# Of the largest result.
TOLERANCES = {"float32": 1e-4, "float16": 1e-2}
LAYOUTS = {"first": torch.contiguous_format, "last": torch.channels_last}
TO_LAST, TO_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)
SAMPLES = 5


def orders_of(layer: Layer) -> list[tuple[int, ...]]:
    """Of the axes of X and Y. Channels are last, as in a graph, except at the network's ends."""
    return [TO_LAST if each > 3 else (0, 1, 2, 3) for each in (layer.inputs, layer.outputs)]


def model_of(layer: Layer, w: Any, bias: Any) -> bytes:
    """wgk fuses all of it into one call."""
    x_order, y_order = orders_of(layer)
    op = "ConvTranspose" if layer.transposed else "Conv"
    window: dict[str, Any] = {"strides": [layer.stride] * 2, "pads": [layer.padding] * 4}
    nodes = [
        helper.make_node("Transpose", ["x"], ["picture"], perm=TO_FIRST)
        if x_order == TO_LAST
        else helper.make_node("Identity", ["x"], ["picture"]),
        helper.make_node(op, ["picture", "w", "bias"], ["sums"], group=layer.groups, **window),
        helper.make_node("Relu", ["sums"], ["active"]),
        helper.make_node("Transpose", ["active"], ["y"], perm=TO_LAST)
        if y_order == TO_LAST
        else helper.make_node("Identity", ["active"], ["y"]),
    ]
    dtype = helper.np_dtype_to_tensor_dtype(w.dtype)
    x = helper.make_tensor_value_info("x", dtype, [layer.pictures[axis] for axis in x_order])
    y = helper.make_tensor_value_info("y", dtype, None)
    weights = [numpy_helper.from_array(w, "w"), numpy_helper.from_array(bias, "bias")]
    graph = helper.make_graph(nodes, layer.name, [x], [y], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    return bytes(model.SerializeToString())


def measure(device: wgk.Device, layer: Layer, dtype: str) -> dict[str, Any]:
    torch.manual_seed(0)
    x, w, bias = (
        torch.randn(shape, dtype=getattr(torch, dtype), device="cuda")
        for shape in (layer.pictures, layer.weights, [layer.outputs])
    )
    w /= math.sqrt(w.numel() / layer.outputs)
    convolve = partial(
        functional.conv_transpose2d if layer.transposed else functional.conv2d,
        stride=layer.stride,
        padding=layer.padding,
        groups=layer.groups,
    )
    x_order, y_order = orders_of(layer)
    model = wgk.Model(model_of(layer, w.cpu().numpy(), bias.cpu().numpy()), device)
    inputs = {"x": device.upload(x.permute(x_order).contiguous().cpu().numpy())}
    found = torch.tensor(np.asarray(model.run(inputs)["y"]), device="cuda")
    expected = convolve(x, w, bias).relu().permute(y_order)
    if not (found - expected).abs().max() <= TOLERANCES[dtype] * expected.max():
        sys.exit(f"{layer.name} in {dtype}: wgk and cuDNN give different results")

    # cuDNN goes first, which also raises the GPU's clock.
    theirs = {}
    for name, layout in LAYOUTS.items():
        operands = (each.to(memory_format=layout) for each in (x, w))
        theirs[name] = microseconds(partial(convolve, *operands), SAMPLES)
    ours = [sum(node.microseconds for node in model.profile(inputs)) for _ in range(SAMPLES)]
    return {
        WGK: {"gpu": round(statistics.median(ours), 2)},
        CUDNN: {name: round(time, 2) for name, time in theirs.items()},
    }


def time_networks(device: wgk.Device, networks: list[str], file: Path) -> None:
    torch.backends.cudnn.allow_tf32 = False
    facts = {
        "device": device.name,
        "torch": torch.__version__,
        "cudnn": torch.backends.cudnn.version(),
    }
    cases: Cases = {}
    for network in networks:
        for dtype in TOLERANCES:
            for layer in NETWORKS[network]:
                times = measure(device, layer, dtype)
                cases[f"{layer.name}_{dtype}"] = {"network": network, "dtype": dtype, **times}
                results.save(file, facts, cases)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=results.FOLDER, help="the results' folder")
    time_networks(wgk.Device("gpu"), list(NETWORKS), parser.parse_args().out / "convolutions.json")
