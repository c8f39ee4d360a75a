"""A mixture of experts in a model, and the fused projections as a function."""

import numpy as np
from builder import Builder
from judge import agree, noise

import wgk

EXPERTS, HIDDEN, INNER = 4, 32, 16
RANDOM = np.random.default_rng(0)


def quantized(*rows, k):
    """4-bit codes, and their scales for blocks of 16."""
    codes = RANDOM.integers(0, 256, (*rows, k // 2), np.uint8)
    return codes, RANDOM.random((*rows, k // 16), np.float32) / 16


def test_one_mixture_serves_a_prompt_and_then_single_tokens(gpu):
    g = Builder(21)
    x = g.input("x", ["tokens", HIDDEN])
    fc1 = *quantized(EXPERTS, 2 * INNER, k=HIDDEN), noise(EXPERTS, 2 * INNER)
    fc2 = quantized(EXPERTS, HIDDEN, k=INNER)
    options = {"activation_type": "swiglu", "swiglu_fusion": 1, "k": 2, "block_size": 16}
    y = g.QMoE(
        x, g.MatMul(x, noise(HIDDEN, EXPERTS)), *fc1, *fc2, **options, domain="com.microsoft"
    )
    agree([gpu], g.model(y=y), *({"x": noise(tokens, HIDDEN)} for tokens in (40, 1, 1)))


def test_the_function_of_three_projections_gives_all_three():
    weights = []
    for n in (6, 2, 2):
        codes, scales = quantized(n, k=HIDDEN)
        weights += [codes.reshape(n, -1, 8), scales]
    sizes = {"k": HIDDEN, "nq": 6, "nkv": 2, "block_size": 16, "device": wgk.Device("cpu")}
    results = wgk.matmul_nbits_qkv(noise(1, HIDDEN), noise(HIDDEN), *weights, **sizes)
    assert [each.shape for each in results] == [(1, 6), (1, 2), (1, 2)]
