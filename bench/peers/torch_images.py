"""PyTorch's forms of the operators on images."""

from __future__ import annotations

import importlib
import math
from functools import partial
from typing import Any

import torch
from torch.nn import functional
from workloads import Call, Forms, Spec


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


def group_norm(attrs: Spec, x: Any, gamma: Any, beta: Any, *addends: Any) -> Call:
    """A skip is one row for each image, and the bias joins it beforehand."""
    scales = gamma.to(x.dtype), beta.to(x.dtype)
    skip = (addends[0] + addends[1])[:, None, None] if addends else None

    def call() -> Any:
        y = channels_first(x if skip is None else x + skip)
        y = functional.group_norm(y, attrs["groups"], *scales)
        return functional.silu(y) if attrs["activation"] else y

    return call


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


def fold(attrs: Spec, x: Any) -> Call:
    sizes = attrs["image_shape"], attrs["block_shape"], attrs.get("dilations", 1)
    return lambda: functional.fold(
        x, *sizes, attrs.get("pads", [0, 0])[:2], attrs.get("strides", 1)
    )


def deform(attrs: Spec, x: Any, w: Any, offset: Any, bias: Any, mask: Any) -> Call:
    convolve = importlib.import_module("torchvision.ops").deform_conv2d
    return lambda: convolve(x, offset, w, bias, padding=attrs["pads"][:2], mask=mask)


def convolution(op: str, attrs: Spec, x: Any, w: Any, bias: Any = None) -> Call:
    rank = x.ndim - 2
    return partial(
        getattr(functional, f"{op}{rank}d"),
        x,
        w,
        bias,
        stride=attrs.get("strides", 1),
        padding=attrs.get("pads", [0] * rank)[:rank],
        dilation=attrs.get("dilations", 1),
        groups=attrs.get("group", 1),
    )


def residual_block(attrs: Spec, x: Any, w: Any, bias: Any, z: Any) -> Call:
    convolve = convolution("conv", attrs, x, w, bias)
    return lambda: convolve().add_(z).relu_()


def crop_or_pad(attrs: Spec, x: Any) -> Call:
    """Of the last two axes. A negative pad crops."""
    pads = []
    for size, wanted in zip(x.shape[:-3:-1], attrs["shape"][::-1]):
        before = int((wanted - size) / 2)
        pads += [before, wanted - size - before]
    return partial(functional.pad, x, pads)


def unpool(attrs: Spec, x: Any, indices: Any) -> Call:
    """PyTorch counts places within each plane."""
    within = indices % (x[0, 0].numel() * math.prod(attrs["strides"]))
    return partial(functional.max_unpool2d, x, within, attrs["kernel_shape"], attrs["strides"])


ON_IMAGES: Forms = {
    "AffineGrid": lambda attrs, theta: partial(functional.affine_grid, theta, attrs["size"], False),
    "AveragePool": partial(pool, "AveragePool"),
    "BatchNormalization": lambda attrs, x, scale, bias, mean, variance: partial(
        functional.batch_norm, x, mean, variance.abs(), scale, bias, "training_mode" in attrs
    ),
    "BiasAdd": lambda _, x, bias, skip: lambda: x + bias + skip,
    "BiasSoftmax": lambda _, x, bias: lambda: torch.softmax(x + bias, -1),
    "BiasSplitGelu": split_gelu,
    "CenterCropPad": crop_or_pad,
    "ChannelsLastPool": lambda attrs, x: pool(attrs["op"], attrs, channels_first(x)),
    "Col2Im": fold,
    "Conv": partial(convolution, "conv"),
    "ConvTranspose": partial(convolution, "conv_transpose"),
    "DeformConv": deform,
    "DepthToSpace": lambda attrs, x: partial(functional.pixel_shuffle, x, attrs["blocksize"]),
    "FusedConv": residual_block,
    "GlobalAveragePool": lambda _, x: partial(torch.mean, x, (2, 3)),
    "GlobalLpPool": lambda _, x: partial(torch.linalg.vector_norm, x, 2, (2, 3)),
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
    "LpPool": lambda attrs, x: partial(
        functional.lp_pool2d, x, 2, attrs["kernel_shape"], attrs["strides"]
    ),
    "LRN": lambda attrs, x: partial(functional.local_response_norm, x, attrs["size"]),
    "MaxPool": partial(pool, "MaxPool"),
    "MaxUnpool": unpool,
    "MeanVarianceNormalization": lambda _, x: partial(
        functional.batch_norm, x, None, None, training=True
    ),
    "Pad": pad,
    "Resize": resize,
    "RoiAlign": roi_align,
    "SkipGroupNorm": group_norm,
    "SpaceToDepth": lambda attrs, x: partial(functional.pixel_unshuffle, x, attrs["blocksize"]),
    "Upsample": resize,
}
