"""PyTorch's forms of attention, the recurrent layers and the Fourier transforms."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import functional
from workloads import Call, Forms, Spec


def attention(attrs: Spec, q: Any, k: Any, v: Any, mask: Any = None) -> list[Call]:
    """With heads that share keys, and with the keys repeated beforehand: either may be faster."""
    if q.ndim != 4:
        return []
    attend = partial(
        functional.scaled_dot_product_attention,
        attn_mask=mask,
        is_causal=bool(attrs.get("is_causal")),
    )
    wide_k, wide_v = (x.repeat_interleave(q.shape[1] // x.shape[1], 1) for x in (k, v))
    return [lambda: attend(q, k, v, enable_gqa=True), lambda: attend(q, wide_k, wide_v)]


def heads_first(x: Any, batches: int, size: int) -> Any:
    return x.view(batches, -1, x.shape[-1] // size, size).transpose(1, 2)


def packed_attention(attrs: Spec, q: Any, k: Any, v: Any, *rest: Any) -> Call:
    """The kernels behind attention on nested tensors."""
    _, offsets, starts = rest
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


def multi_head(attrs: Spec, q: Any, k: Any, v: Any, _bias: None = None, kept: Any = None) -> Call:
    heads = (heads_first(x, len(x), x.shape[-1] // attrs["num_heads"]) for x in (q, k, v))
    mask = None if kept is None else kept[:, None, None] > 0
    return partial(functional.scaled_dot_product_attention, *heads, attn_mask=mask)


def group_query(attrs: Spec, q: Any, k: Any, v: Any, *rest: Any) -> Call:
    """In PyTorch's favour, nothing is rotated."""
    size = q.shape[-1] // attrs["num_heads"]
    q, k, v = (heads_first(x, len(x), size) for x in (q, k, v))
    attend = partial(functional.scaled_dot_product_attention, enable_gqa=True)
    if rest[0] is None:
        return partial(attend, q, k, v, is_causal=True)
    return lambda: attend(q, torch.cat([rest[0], k], 2), torch.cat([rest[1], v], 2))


def recurrent(kind: str, gates: list[int], _attrs: Spec, x: Any, *weights: Any) -> Call:
    """`gates` gives ONNX's place for each of PyTorch's gates."""
    w, r, b = weights
    layer = getattr(torch.nn, kind)(x.shape[-1], r.shape[-1], bidirectional=len(w) == 2)
    layer = layer.to(x.device).requires_grad_(False)
    values = (part for own in zip(w, r, *b.chunk(2, 1)) for part in own)
    for parameter, value in zip(layer.parameters(), values):
        parameter.copy_(value.unflatten(0, (len(gates), -1))[gates].flatten(0, 1))
    return partial(layer, x)


def causal_convolution(_attrs: Spec, x: Any, w: Any, bias: Any, past: Any) -> Call:
    return lambda: functional.silu(
        functional.conv1d(torch.cat([past, x], 2), w, bias, groups=len(w))
    )


def gated_norm(_attrs: Spec, x: Any, scale: Any, gate: Any) -> Call:
    x, gate = x.view(-1, len(scale)), gate.view(-1, len(scale))
    return lambda: functional.rms_norm(x, scale.shape, scale, 1e-5) * functional.silu(gate)


def stft(attrs: Spec, signal: Any, _step: None, window: Any) -> Call:
    sizes = len(window), attrs["frame_step"]
    return partial(
        torch.stft, signal[..., 0], *sizes, window=window, center=False, return_complex=True
    )


def window(function: Callable[..., Any]) -> Callable[..., Call]:
    return lambda attrs, *_: partial(function, attrs["size"], device="cuda")


ON_SEQUENCES: Forms = {
    "BlackmanWindow": window(torch.blackman_window),
    "CausalConvWithState": causal_convolution,
    "com.microsoft.CausalConvWithState": causal_convolution,
    "DecoderMaskedMultiHeadAttention": cross_attention,
    "DFT": lambda _, x: partial(torch.fft.fft, torch.view_as_complex(x)),
    "GatedRMSNorm": gated_norm,
    "GroupQueryAttention": group_query,
    "GRU": partial(recurrent, "GRU", [1, 0, 2]),
    "HammingWindow": window(torch.hamming_window),
    "HannWindow": window(torch.hann_window),
    "LSTM": partial(recurrent, "LSTM", [0, 2, 3, 1]),
    "MultiHeadAttention": multi_head,
    "PackedMultiHeadAttention": packed_attention,
    "PagedAttention": paged_attention,
    "RNN": partial(recurrent, "RNN", [0]),
    "RotaryEmbedding": lambda _, *xs: partial(torch.onnx.ops.rotary_embedding, *xs),
    "SkipSimplifiedLayerNormalization": lambda _, x, skip, scale: (
        lambda: functional.rms_norm(x + skip, scale.shape, scale)
    ),
    "STFT": stft,
    "TensorScatter": lambda _, past, update, at: partial(torch.index_copy, past, 2, at, update),
}
