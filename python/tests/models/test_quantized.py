"""The steps around a MatMulNBits join it, unless they only look as if they could."""

import ml_dtypes
import numpy as np
import onnxruntime
import pytest
from builder import Builder
from test_fusion import check

import wgk

SIZE = 32
FUSED = "FusedMatMulNBits"
RANDOM = np.random.default_rng(0)
ROW = RANDOM.standard_normal(SIZE, np.float32)


def product(g, x, bits=4, block_size=16, zero_points=False):
    blocks = SIZE // block_size
    inputs = [
        RANDOM.integers(0, 256, (SIZE, blocks, block_size * bits // 8), np.uint8),
        RANDOM.random((SIZE, blocks), np.float32) / 2 ** (bits + 1),
        *([RANDOM.integers(0, 256, (SIZE, 1), np.uint8)] if zero_points else []),
    ]
    sizes = {"K": SIZE, "N": SIZE, "bits": bits, "block_size": block_size}
    return g.MatMulNBits(x, *inputs, **sizes, domain="com.microsoft")


def silu(g, x):
    return g.Mul(x, g.Sigmoid(x))


def gated(g, x, activation=silu, **options):
    return g.Mul(activation(g, product(g, x, **options)), product(g, x, **options))


def spelled_norm(g, x):
    root = g.Sqrt(g.Add(g.ReduceMean(g.Pow(x, 2.0), axes=[-1]), 0.25))
    return g.Mul(ROW, g.Mul(x, g.Div(1.0, root)))


def skip_norm(g, x, skip, *bias, outputs=4):
    return g.SkipSimplifiedLayerNormalization(
        x, skip, ROW, *bias, epsilon=0.25, outputs=outputs, domain="com.microsoft"
    )


def optimum_layer(g, x):
    x = g.Add(x, product(g, product(g, spelled_norm(g, x))))
    x = g.Add(x, product(g, gated(g, spelled_norm(g, x))))
    return product(g, spelled_norm(g, x))


def genai_layer(g, x):
    attended = product(g, product(g, g.SimplifiedLayerNormalization(x, ROW, epsilon=0.25)))
    normal, _, _, x = skip_norm(g, x, attended)
    return product(g, skip_norm(g, x, product(g, gated(g, normal)), outputs=1))


def quick_gelu(alpha):
    return lambda g, x: g.QuickGelu(x, alpha=alpha, domain="com.microsoft")


def fast_gelu(g, x):
    return g.FastGelu(x, domain="com.microsoft")


JOINED = {
    "optimum": (optimum_layer, 5),
    "genai": (genai_layer, 5),
    "gate_with_zero_points": (lambda g, x: gated(g, spelled_norm(g, x), zero_points=True), 1),
    "gate_of_two_bits": (lambda g, x: gated(g, x, bits=2), 1),
    "gate_with_gelu": (lambda g, x: gated(g, x, fast_gelu), 1),
    "gate_with_quick_gelu": (lambda g, x: gated(g, x, quick_gelu(1.0)), 1),
    "up_first": (lambda g, x: g.Mul(product(g, x), silu(g, product(g, x))), 1),
    "bias_and_residual": (lambda g, x: g.Add(g.Add(product(g, x), ROW), x), 1),
}


def gate_is_an_output(g, x):
    gate = product(g, x)
    return g.Mul(silu(g, gate), product(g, x)), gate


def norm_of_two_axes(g, x):
    scale = np.broadcast_to(ROW, (1, SIZE))
    return product(g, g.SimplifiedLayerNormalization(g.Reshape(x, [-1, 1, SIZE]), scale, axis=1))


def up_with(**options):
    return lambda g, x: g.Mul(silu(g, product(g, x)), product(g, x, **options))


def up_with_another_epsilon(g, x):
    gate, up = (product(g, g.SimplifiedLayerNormalization(x, ROW, epsilon=e)) for e in (0.5, 2.0))
    return g.Mul(silu(g, gate), up)


# Each with an operator that fusing it wrongly would remove.
APART = {
    "gate_is_an_output": (gate_is_an_output, "Elementwise"),
    "up_of_another_input": (lambda g, x: g.Mul(product(g, x), product(g, g.Neg(x))), "Mul"),
    "up_without_the_norm": (
        lambda g, x: g.Mul(product(g, spelled_norm(g, x)), product(g, x)),
        "Mul",
    ),
    "up_with_another_epsilon": (up_with_another_epsilon, "Mul"),
    "up_of_other_bits": (up_with(bits=8), "Mul"),
    "up_alone_has_zero_points": (up_with(zero_points=True), "Mul"),
    "sigmoid_of_another_value": (lambda g, x: g.Mul(product(g, x), g.Sigmoid(x)), "Elementwise"),
    "another_slope": (lambda g, x: quick_gelu(2.0)(g, product(g, x)), "QuickGelu"),
    "activation_after_residual": (lambda g, x: g.Relu(g.Add(product(g, x), x)), "Relu"),
    "bias_after_activation": (lambda g, x: g.Add(g.Relu(product(g, x)), ROW), "Add"),
    "two_residuals": (lambda g, x: g.Add(g.Add(product(g, x), x), x), "Add"),
    "norm_of_two_axes": (norm_of_two_axes, "SimplifiedLayerNormalization"),
    "skip_with_a_bias": (
        lambda g, x: skip_norm(g, x, product(g, x), ROW, outputs=1),
        "SkipSimplifiedLayerNormalization",
    ),
    "inverse_is_an_output": (
        lambda g, x: skip_norm(g, x, product(g, x))[2:],
        "SkipSimplifiedLayerNormalization",
    ),
}


def ops_of(gpu, build, rows=1):
    g = Builder()
    results = build(g, g.input("x", [1, "rows", SIZE]))
    results = results if isinstance(results, tuple | list) else [results]
    model = g.model(**{f"y{i}": result for i, result in enumerate(results)})
    x = RANDOM.standard_normal((1, rows, SIZE), np.float32)
    return check(gpu, model.SerializeToString(), {"x": x})


@pytest.mark.parametrize("name", JOINED)
def test_the_steps_around_a_product_join_it(gpu, name):
    build, calls = JOINED[name]
    assert ops_of(gpu, build) == [FUSED] * calls


def test_many_rows_take_the_same_calls(gpu):
    assert ops_of(gpu, genai_layer, rows=40) == [FUSED] * 5


@pytest.mark.parametrize("name", APART)
def test_a_near_miss_stays_apart(gpu, name):
    build, op = APART[name]
    assert op in ops_of(gpu, build)


def test_an_addend_that_comes_to_broadcast_is_no_residual(gpu):
    g = Builder()
    y = g.Add(product(g, g.input("x", ["rows", SIZE])), g.input("addend", ["others", SIZE]))
    file = g.model(y=y).SerializeToString()
    model, oracle = wgk.Model(file, device=gpu), onnxruntime.InferenceSession(file)
    for rows in ((1, 1), (3, 1), (1, 3)):
        x, addend = (RANDOM.standard_normal((n, SIZE), np.float32) for n in rows)
        inputs = {"x": x, "addend": addend}
        expected = oracle.run(None, inputs)[0]
        np.testing.assert_allclose(model.run(inputs)["y"], expected, 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize(
    ("dtype", "zero_points"),
    [(ml_dtypes.int4, False), (ml_dtypes.int4, True), (ml_dtypes.uint4, True)],
)
def test_embeddings_of_four_bit_dtypes(gpu, dtype, zero_points):
    """With three blocks in a row, every other row's zero points start within a byte."""
    data, points = (RANDOM.integers(0, 16, (61, size)).astype(dtype) for size in (40, 3))
    g = Builder(21)
    inputs = [data, g.input("ids", [2, 2], np.int64), RANDOM.random((61, 3), np.float32), points]
    y = g.GatherBlockQuantized(*inputs[: 3 + zero_points], block_size=16, domain="com.microsoft")
    check(gpu, g.model(y=y).SerializeToString(), {"ids": np.array([[0, 1], [-1, 7]])})
