"""PyTorch's form of a bench case. The operators on plain tensors are here.

Those that wait for the host cannot be replayed, so Unique and NonMaxSuppression have no form.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import functional
from torch_images import ON_IMAGES
from torch_sequences import ON_SEQUENCES, attention
from workloads import Call, Forms, Spec, Workload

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


def product(attrs: Spec, a: Any, b: Any, c: Any = None) -> Call | None:
    """Leaves out alpha, in PyTorch's favour."""
    if attrs.get("transBatchA") or attrs.get("transBatchB"):
        return None
    a = a.mT if attrs.get("transA") else a
    b = b.mT if attrs.get("transB") else b
    return (lambda: torch.matmul(a, b)) if c is None else (lambda: torch.addmm(c, a, b))


def reduce_prod(x: Any, axes: list[int]) -> Call:
    """torch.prod takes one axis, so the others are first moved next to it, untimed."""
    if len(axes) == x.ndim:
        return lambda: torch.prod(x, dtype=x.dtype)
    merged = x.movedim(axes, list(range(axes[0], axes[0] + len(axes))))
    merged = merged.flatten(axes[0], axes[0] + len(axes) - 1)
    return lambda: torch.prod(merged, axes[0], dtype=x.dtype)


def copies(views: list[Any]) -> Call:
    return lambda: [view.clone(memory_format=torch.contiguous_format) for view in views]


def sliced(attrs: Spec, x: Any) -> Call:
    count = len(attrs["starts"])
    axes, steps = attrs.get("axes", range(count)), attrs.get("steps", [1] * count)
    for axis, start, end, step in zip(axes, attrs["starts"], attrs["ends"], steps):
        x = x[(slice(None),) * (axis % x.ndim) + (slice(start, end, step),)]
    return copies([x])


def split(attrs: Spec, x: Any) -> Call:
    axis = attrs.get("axis", 0)
    sizes = attrs.get("split")
    return copies(x.split(sizes, axis) if sizes else x.chunk(attrs["num_outputs"], axis))


def scatter(attrs: Spec, x: Any, indices: Any, updates: Any) -> Call:
    function = {"none": torch.scatter, "add": torch.scatter_add}[attrs.get("reduction", "none")]
    axis = attrs.get("axis", 0)
    return partial(function, x, axis, indices % x.shape[axis], updates)


def scatter_nd(attrs: Spec, x: Any, indices: Any, updates: Any) -> Call:
    """On flat indices, which are worked out beforehand: index_put sorts them in order to add."""
    sizes = x.shape[: indices.shape[-1]]
    flat = torch.zeros_like(indices[..., 0])
    for size, column in zip(sizes, indices.unbind(-1)):
        flat = flat * size + column % size
    function = {"none": torch.index_copy, "add": torch.index_add}[attrs.get("reduction", "none")]
    return partial(function, x.flatten(0, len(sizes) - 1), 0, flat, updates)


def compress(attrs: Spec, x: Any, condition: Any) -> Call:
    """Like wgk, it is told the count."""
    x, count = x if "axis" in attrs else x.flatten(), attrs["count"]
    return lambda: x.index_select(
        attrs.get("axis", 0), torch.nonzero_static(condition, size=count)[:, 0]
    )


def one_hot(attrs: Spec, indices: Any, _depth: None, values: Any) -> Call:
    axis, (off, on) = attrs.get("axis", -1) % (indices.ndim + 1), values.tolist()
    depth = int(attrs["depth"])
    places = indices.unsqueeze(axis) % depth
    shape = [*indices.shape[:axis], depth, *indices.shape[axis:]]
    return lambda: values.new_full(shape, off).scatter_(axis, places, on)


def integer_product(_attrs: Spec, a: Any, b: Any, *_zero_points: Any) -> Call | None:
    """In PyTorch's favour: no zero points, and B in the layout that it likes. It needs 17 rows."""
    b = b.view(torch.int8).mT.contiguous().mT
    return partial(torch._int_mm, a.view(torch.int8), b) if len(a) > 16 else None


def along(attrs: Spec, x: Any, each: Any) -> Any:
    """A scale or a zero point, ready to broadcast."""
    return each.view(-1, *[1] * (x.ndim - 1 - attrs.get("axis", 1))) if each.ndim else each


def quantize(attrs: Spec, x: Any, scale: Any, zero: Any) -> Call:
    limits = torch.iinfo(zero.dtype)
    scale, offset = along(attrs, x, scale), along(attrs, x, zero)
    return lambda: (x / scale).round_().add_(offset).clamp_(limits.min, limits.max).to(zero.dtype)


def dequantize(attrs: Spec, x: Any, scale: Any, zero: Any = None) -> Call:
    """As one kernel. Blocks are along the first axis, and have no zero points."""
    if "block_size" in attrs:
        return partial(torch.mul, x.unflatten(0, (len(scale), -1)), scale[:, None])
    scale = along(attrs, x, scale).expand(x.shape)
    return partial(torch.addcmul, -scale * along(attrs, x, zero), x, scale)


def normalised(attrs: Spec, x: Any) -> Any:
    return x.shape[attrs.get("axis", -1) :]


def rms_norm(attrs: Spec, x: Any, scale: Any) -> Call:
    return partial(functional.rms_norm, x, normalised(attrs, x), scale)


def axes_of(attrs: Spec, x: Any) -> list[int]:
    return sorted(each % x.ndim for each in attrs.get("axes") or range(x.ndim))


def plain(function: Callable[..., Any]) -> Callable[..., Call]:
    return lambda _attrs, *xs: partial(function, *xs)


def on_axis(function: Callable[..., Any], default: int) -> Callable[..., Call]:
    return lambda attrs, x: partial(function, x, attrs.get("axis", default))


def reduction(function: Callable[..., Any]) -> Callable[..., Call]:
    return lambda attrs, x: partial(function, x, axes_of(attrs, x))


FORMS: Forms = {
    **ON_IMAGES,
    **ON_SEQUENCES,
    **{op: reduction(function) for op, function in REDUCTIONS.items()},
    **dict.fromkeys(["Gemm", "MatMul", "FusedMatMul", "TransposeMatMul"], product),
    "Add": plain(torch.add),
    "ArgMax": on_axis(torch.argmax, 0),
    "ArgMin": on_axis(torch.argmin, 0),
    "Bernoulli": plain(torch.bernoulli),
    "BiasGelu": lambda _, x, bias: lambda: functional.gelu(x + bias),
    "BitCast": lambda attrs, x: copies([x.view(getattr(torch, attrs["to"]))]),
    "Compress": compress,
    "Concat": lambda attrs, *xs: partial(torch.cat, xs, attrs["axis"]),
    "CumProd": on_axis(torch.cumprod, 0),
    "CumSum": on_axis(torch.cumsum, 0),
    "DequantizeLinear": dequantize,
    "Dropout": lambda attrs, x, *_: partial(torch.native_dropout, x, attrs["ratio"], True),
    "Einsum": lambda attrs, *xs: partial(torch.einsum, attrs["equation"], *xs),
    "Expand": lambda attrs, x: copies([x.expand(torch.broadcast_shapes(x.shape, attrs["shape"]))]),
    "EyeLike": lambda _, x: partial(torch.eye, *x.shape, dtype=x.dtype, device=x.device),
    "FastGelu": lambda _, x, bias: lambda: functional.gelu(x + bias, approximate="tanh"),
    "FusedGemm": lambda attrs, a, b, c: partial(
        torch._addmm_activation, c, a, b.mT if attrs.get("transB") else b
    ),
    "GatedAdd": plain(torch.addcmul),
    "Gather": lambda attrs, x, indices: partial(
        torch.index_select, x, axis := attrs.get("axis", 0), indices.flatten() % x.shape[axis]
    ),
    "GatherElements": lambda attrs, x, indices: partial(
        torch.gather, x, axis := attrs.get("axis", 0), indices % x.shape[axis]
    ),
    "GatherND": lambda _, x, indices: partial(x.__getitem__, indices.unbind(-1)),
    "Gelu": plain(functional.gelu),
    "GemmFastGelu": lambda _, x, w, bias: partial(
        torch._addmm_activation, bias, x.flatten(0, -2), w, use_gelu=True
    ),
    "LayerNormalization": lambda attrs, x, *scales: partial(
        functional.layer_norm, x, normalised(attrs, x), *scales
    ),
    "LogCumSumExp": on_axis(torch.logcumsumexp, 0),
    "LogSoftmax": on_axis(torch.log_softmax, -1),
    "MatMulInteger": integer_product,
    "Mul": plain(torch.mul),
    "NonZero": lambda attrs, x: partial(torch.nonzero_static, x, size=attrs["count"]),
    "OneHot": one_hot,
    "QuantizeLinear": quantize,
    "QuickGelu": lambda _, x: lambda: x * torch.sigmoid(1.702 * x),
    "RandomNormal": lambda attrs: partial(torch.randn, attrs["shape"], device="cuda"),
    "RandomNormalLike": plain(torch.randn_like),
    "RandomUniform": lambda attrs: partial(torch.rand, attrs["shape"], device="cuda"),
    "RandomUniformLike": plain(torch.rand_like),
    "ReduceProd": lambda attrs, x: reduce_prod(x, axes_of(attrs, x)),
    "RMSNormalization": rms_norm,
    "Scatter": scatter,
    "ScatterElements": scatter,
    "ScatterND": scatter_nd,
    "SimplifiedLayerNormalization": rms_norm,
    "Slice": sliced,
    "Softmax": on_axis(torch.softmax, -1),
    "Split": split,
    "SwiGLU": lambda _, gate, up: lambda: functional.silu(gate) * up,
    "Tile": lambda attrs, x: partial(x.repeat, attrs["repeats"]),
    "TopK": lambda attrs, x: partial(torch.topk, x, attrs["k"], attrs.get("axis", -1)),
    "Transpose": lambda attrs, x: copies([x.permute(attrs.get("perm", [*range(x.ndim)][::-1]))]),
}


def calls_of(workload: Workload, device: str) -> list[Call]:
    """The ways to run it, of which the fastest counts. None where PyTorch has no form."""
    if workload.op not in FORMS and workload.op != "Attention":
        return []
    attrs, inputs, _ = workload.operands()
    xs = [None if x is None else torch.from_numpy(x).to(device) for x in inputs]
    if workload.op == "Attention":
        return attention(attrs, *xs)
    return [call] if (call := FORMS[workload.op](attrs, *xs)) else []
