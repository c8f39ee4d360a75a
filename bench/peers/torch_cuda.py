"""PyTorch on CUDA: calls replayed as one CUDA graph, so that no host cost is timed."""

from __future__ import annotations

import statistics

import torch
from torch_forms import calls_of
from workloads import Call, Workload

CALLS = 20
REPLAYS = 15


def microseconds(call: Call, replays: int = REPLAYS) -> float:
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            call()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS):
            call()
    times = []
    for _ in range(3 + replays):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1000 / CALLS)
    return float(statistics.median(times[3:]))


def time_all(workloads: list[Workload]) -> dict[str, float]:
    # wgk sums in float32 and never narrows float32, so PyTorch must not either.
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    times = {}
    for workload in workloads:
        try:
            if calls := calls_of(workload, "cuda"):
                times[workload.key] = min(map(microseconds, calls))
        # The last two are from a form that lacks one of the case's inputs or options.
        except (RuntimeError, ValueError, TypeError, KeyError) as error:
            print(f"PyTorch cannot run {workload.key}: {error}")
    return times
