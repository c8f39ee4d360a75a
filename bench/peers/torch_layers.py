"""PyTorch's forms of the operators on images, and of attention over packed or paged sequences."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import functional
from workloads import Spec

Call = Callable[[], Any]


def channels_first(x: Any) -> Any:
    """A view, whose layout PyTorch's kernels keep."""
    return x.permute(0, 3, 1, 2)


def pool(op: str, attrs: Spec, x: Any) -> Call:
    window = attrs["kernel_shape"], attrs["strides"], attrs.get("pads", [0, 0])[:2]
    if op == "MaxPool":
        return partial(functional.max_pool2d, x, *window, return_indices="num_outputs" in attrs)
    return partial(functional.avg_pool2d, x, *window, count_include_pad=False)


def resize(attrs: Spec, x: Any) -> Call:
    sizes = attrs.get("sizes") or [int(n * scale) for n, scale in zip(x.shape, attrs["scales"])]
    if sizes[1] != x.shape[1]:
        x, sizes = channels_first(x), [0, 0, *sizes[1:3]]
    mode = {"linear": "bilinear", "cubic": "bicubic"}.get(attrs.get("mode", ""), "nearest")
    return partial(functional.interpolate, x, sizes[2:], mode=mode, antialias="antialias" in attrs)


def pad(attrs: Spec, x: Any) -> Call:
    pads = [attrs["pads"][axis + end] for axis in reversed(range(x.ndim)) for end in (0, x.ndim)]
    mode = attrs.get("mode", "constant")
    return partial(functional.pad, x, pads if mode == "constant" else pads[:4], mode)


def group_norm(attrs: Spec, x: Any, gamma: Any, beta: Any) -> Call:
    scales = gamma.to(x.dtype), beta.to(x.dtype)
    return lambda: functional.silu(
        functional.group_norm(channels_first(x), attrs["groups"], *scales)
    )


def roi_align(attrs: Spec, x: Any, rois: Any, _batches: Any) -> Call:
    """All regions are of the first image."""
    sides = attrs["output_height"], attrs["output_width"]
    align = importlib.import_module("torchvision.ops").roi_align
    boxes = functional.pad(rois, (1, 0))
    return partial(align, x, boxes, sides, 1.0, attrs["sampling_ratio"], True)


def split_gelu(_attrs: Spec, x: Any, bias: Any) -> Call:
    def call() -> Any:
        values, gates = (x + bias).chunk(2, -1)
        return values * functional.gelu(gates)

    return call


def heads_first(x: Any, batches: int, size: int) -> Any:
    return x.view(batches, -1, x.shape[-1] // size, size).transpose(1, 2)


def packed_attention(attrs: Spec, q: Any, k: Any, v: Any, offsets: Any, starts: Any) -> Call:
    """The kernels behind attention on nested tensors."""
    heads = [x.view(len(x), attrs["num_heads"], -1) for x in (q, k, v)]
    lengths = starts, starts, offsets.shape[1], offsets.shape[1]
    if q.dtype == torch.float16:
        return partial(torch.ops.aten._flash_attention_forward, *heads, *lengths, 0.0, False, False)
    batched = (x[None] for x in heads)
    return partial(torch.ops.aten._efficient_attention_forward, *batched, None, *lengths, 0.0, 0)


def paged_attention(_attrs: Spec, q: Any, _k: Any, _v: Any, *rest: Any) -> Call:
    """For full pages. In PyTorch's favour, they are gathered first, and nothing is appended."""
    keys, values, _, _, table = rest
    k, v = (x[table].flatten(1, 2).transpose(1, 2) for x in (keys, values))
    q = heads_first(q, len(table), k.shape[-1])
    attend = functional.scaled_dot_product_attention
    return partial(attend, q, k, v, is_causal=q.shape[2] > 1, enable_gqa=True)


def cross_attention(_attrs: Spec, q: Any, k: Any, v: Any, *past: Any) -> Call | None:
    q = heads_first(q, len(q), k.shape[-1])
    return None if past else partial(functional.scaled_dot_product_attention, q, k, v)


# Each takes the attributes and the inputs.
LAYERS: dict[str, Callable[..., Call | None]] = {
    "AffineGrid": lambda attrs, theta: partial(functional.affine_grid, theta, attrs["size"], False),
    "AveragePool": partial(pool, "AveragePool"),
    "BatchNormalization": lambda attrs, x, scale, bias, mean, variance: partial(
        functional.batch_norm, x, mean, variance.abs(), scale, bias, "training_mode" in attrs
    ),
    "BiasAdd": lambda _, x, bias, skip: lambda: x + bias + skip,
    "BiasSoftmax": lambda _, x, bias: lambda: torch.softmax(x + bias, -1),
    "BiasSplitGelu": split_gelu,
    "ChannelsLastPool": lambda attrs, x: pool(attrs["op"], attrs, channels_first(x)),
    "DecoderMaskedMultiHeadAttention": cross_attention,
    "DepthToSpace": lambda attrs, x: partial(functional.pixel_shuffle, x, attrs["blocksize"]),
    "GlobalAveragePool": lambda _, x: partial(torch.mean, x, (2, 3)),
    "GlobalMaxPool": lambda _, x: partial(torch.amax, x, (2, 3)),
    "GridSample": lambda _, x, grid: partial(functional.grid_sample, x, grid, align_corners=False),
    "GroupNorm": group_norm,
    "GroupNormalization": lambda attrs, x, *scales: partial(
        functional.group_norm, x, attrs["num_groups"], *scales
    ),
    "InstanceNormalization": lambda _, x, *scales: partial(
        functional.instance_norm, x, None, None, *scales
    ),
    "LpNormalization": lambda attrs, x: partial(functional.normalize, x, 2, attrs.get("axis", -1)),
    "LRN": lambda attrs, x: partial(functional.local_response_norm, x, attrs["size"]),
    "MaxPool": partial(pool, "MaxPool"),
    "PackedMultiHeadAttention": packed_attention,
    "Pad": pad,
    "PagedAttention": paged_attention,
    "Resize": resize,
    "RoiAlign": roi_align,
    "SpaceToDepth": lambda attrs, x: partial(functional.pixel_unshuffle, x, attrs["blocksize"]),
}
