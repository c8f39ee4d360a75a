"""Each contender's ways to run an exported case, from a host input to a host output.

A function here imports its library itself, since each runs in a process of its own.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Run = Callable[[], Any]


def wgk_device(library: str) -> Any:
    import wgk

    os.environ["WGK_WEBGPU_LIBRARY"] = library
    return wgk.Device("gpu")


def in_wgk(folder: Path, x: Any, device: Any) -> Run:
    import wgk

    model = wgk.Model(folder / "exported.onnx", device)
    return lambda: np.asarray(model.run({"x": x})["y"])


def in_onnx_runtime(file: Path, x: Any, output: Any, *, capture: bool) -> Run:
    from ort_session import open_session, runner

    return runner(open_session(file, capture=capture), {"x": x}, output, capture=capture)


def in_torch(case: str) -> Run:
    """As one CUDA graph, with PyTorch's fused attention, and without TF32 or float16 sums."""
    import torch
    from networks import in_dtype, seeded

    torch.set_num_threads(1)
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    network, host = in_dtype(case, *seeded(case, "sdpa"))
    network, x = network.cuda(), host.cuda()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            network(x)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = network(x)

    def run() -> Any:
        x.copy_(host)
        graph.replay()
        return y.cpu().numpy()

    return run
