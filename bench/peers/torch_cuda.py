"""PyTorch on CUDA: calls replayed as one CUDA graph, so that no host cost is timed."""

from __future__ import annotations

import functools
import importlib
import statistics
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional
from torch_layers import LAYERS
from workloads import Spec, Workload, values

CALLS = 20
REPLAYS = 15

Call = Callable[[], Any]

REDUCTIONS: dict[str, Callable[[Any, list[int]], Any]] = {
    "ReduceSum": torch.sum,
    "ReduceMean": torch.mean,
    "ReduceMax": torch.amax,
    "ReduceMin": torch.amin,
    "ReduceL1": lambda x, axes: torch.linalg.vector_norm(x, 1, axes),
    "ReduceL2": lambda x, axes: torch.linalg.vector_norm(x, 2, axes),
    "ReduceLogSumExp": torch.logsumexp,
    # PyTorch has no single kernel for these two. The nearest that is one stands in.
    "ReduceSumSquare": lambda x, axes: torch.linalg.vector_norm(x, 2, axes),
    "ReduceLogSum": torch.sum,
}


def product(attrs: Spec, a: Any, b: Any, c: Any = None) -> Call:
    """Leaves out alpha, in PyTorch's favour."""
    a = a.mT if attrs.get("transA") else a
    b = b.mT if attrs.get("transB") else b
    return (lambda: torch.matmul(a, b)) if c is None else (lambda: torch.addmm(c, a, b))


def attention(attrs: Spec, q: Any, k: Any, v: Any, mask: Any = None) -> list[Call]:
    """With heads that share keys, and with the keys repeated beforehand: either may be faster."""
    attend = functools.partial(
        functional.scaled_dot_product_attention,
        attn_mask=mask,
        is_causal=bool(attrs.get("is_causal")),
    )
    wide_k, wide_v = (x.repeat_interleave(q.shape[1] // x.shape[1], 1) for x in (k, v))
    return [lambda: attend(q, k, v, enable_gqa=True), lambda: attend(q, wide_k, wide_v)]


def reduce_prod(x: Any, axes: list[int]) -> Call:
    """torch.prod takes one axis, so the others are first moved next to it, untimed."""
    if len(axes) == x.ndim:
        return lambda: torch.prod(x, dtype=x.dtype)
    merged = x.movedim(axes, list(range(axes[0], axes[0] + len(axes))))
    merged = merged.flatten(axes[0], axes[0] + len(axes) - 1)
    return lambda: torch.prod(merged, axes[0], dtype=x.dtype)


def sliced(attrs: Spec, x: Any, lists: list[list[int]]) -> Any:
    given = dict(zip(("starts", "ends", "axes", "steps"), lists)) | attrs
    count = len(given["starts"])
    for axis, start, end, step in zip(
        given.get("axes", range(count)),
        given["starts"],
        given["ends"],
        given.get("steps", [1] * count),
    ):
        x = x[(slice(None),) * (axis % x.ndim) + (slice(start, end, step),)]
    return x


def copies(views: list[Any]) -> Call:
    return lambda: [view.clone(memory_format=torch.contiguous_format) for view in views]


def fold(attrs: Spec, x: Any) -> Call:
    sizes = attrs["image_shape"], attrs["block_shape"], attrs.get("dilations", 1)
    return lambda: functional.fold(
        x, *sizes, attrs.get("pads", [0, 0])[:2], attrs.get("strides", 1)
    )


def deform(attrs: Spec, x: Any, w: Any, offset: Any, bias: Any, mask: Any) -> Call:
    convolve = importlib.import_module("torchvision.ops").deform_conv2d
    return lambda: convolve(x, offset, w, bias, padding=attrs["pads"][:2], mask=mask)


def calls_of(workload: Workload) -> list[Call]:
    """The ways to run it, of which the fastest counts. None for an operator that is not listed."""
    op, attrs = workload.op, workload.attrs
    xs = [torch.from_numpy(values(workload, i)).cuda() for i in range(len(workload.inputs))]
    x, axis = xs[0], attrs.get("axis", 0)

    def listed(name: str, fallback: Any = None) -> Any:
        return attrs.get(name, xs[1].tolist() if len(xs) > 1 else fallback)

    def axes() -> list[int]:
        return sorted(each % x.ndim for each in listed("axes") or range(x.ndim))

    def bound(function: Callable[..., Any], *arguments: Any) -> Call:
        return lambda: function(*arguments)

    def normalised() -> Any:
        return x.shape[attrs.get("axis", -1) :]

    makers: dict[str, Callable[[], Call]] = {
        "Add": lambda: bound(torch.add, *xs),
        "Mul": lambda: bound(torch.mul, *xs),
        "Gelu": lambda: bound(functional.gelu, x),
        "ArgMax": lambda: bound(torch.argmax, x, axis),
        "ArgMin": lambda: bound(torch.argmin, x, axis),
        "Concat": lambda: bound(torch.cat, xs, axis),
        "BitCast": lambda: copies([x.view(getattr(torch, attrs["to"]))]),
        "Col2Im": lambda: fold(attrs, x),
        "DeformConv": lambda: deform(attrs, *xs),
        "EyeLike": lambda: lambda: torch.eye(*x.shape, dtype=x.dtype, device=x.device),
        "GatedAdd": lambda: bound(torch.addcmul, *xs),
        "SwiGLU": lambda: lambda: functional.silu(x) * xs[1],
        "Expand": lambda: copies([x.expand(torch.broadcast_shapes(x.shape, listed("shape")))]),
        "Gather": lambda: bound(torch.index_select, x, axis, xs[1].flatten()),
        "GatherElements": lambda: bound(torch.gather, x, axis, xs[1]),
        "LayerNormalization": lambda: bound(functional.layer_norm, x, normalised(), *xs[1:]),
        "RMSNormalization": lambda: bound(functional.rms_norm, x, normalised(), xs[1]),
        "LogSoftmax": lambda: bound(torch.log_softmax, x, attrs.get("axis", -1)),
        "Softmax": lambda: bound(torch.softmax, x, attrs.get("axis", -1)),
        "ReduceProd": lambda: reduce_prod(x, axes()),
        "Slice": lambda: copies([sliced(attrs, x, [each.tolist() for each in xs[1:]])]),
        "Split": lambda: copies(
            x.split(listed("split"), axis)
            if listed("split")
            else x.chunk(attrs["num_outputs"], axis)
        ),
        "Tile": lambda: bound(x.repeat, listed("repeats")),
        "Transpose": lambda: copies([x.permute(attrs.get("perm", list(range(x.ndim))[::-1]))]),
    }
    if op in ("Gemm", "MatMul", "FusedMatMul", "TransposeMatMul"):
        return [] if attrs.get("transBatchA") or attrs.get("transBatchB") else [product(attrs, *xs)]
    if op == "Attention" and x.ndim == 4:
        return attention(attrs, *xs)
    if op in LAYERS:
        return [call] if (call := LAYERS[op](attrs, *xs)) else []
    if op in REDUCTIONS:
        return [bound(REDUCTIONS[op], x, axes())]
    return [makers[op]()] if op in makers else []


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
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    times = {}
    for workload in workloads:
        try:
            if calls := calls_of(workload):
                times[workload.key] = min(map(microseconds, calls))
        except (RuntimeError, ValueError) as error:
            print(f"PyTorch cannot run {workload.key}: {error}")
    return times
