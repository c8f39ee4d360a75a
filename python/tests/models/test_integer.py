"""The steps around a product of 8-bit integers join it, unless they only look as if they could."""

import ml_dtypes
import numpy as np
import pytest
from builder import Builder
from judge import agree, noise
from test_fusion import check, gelu_erf

import wgk

# Large enough that the host does not dequantize the weights itself.
SIZE = 40
FUSED = "FusedMatMulInteger"
RANDOM = np.random.default_rng(0)
# Seven bits, since ONNX Runtime's sums of pairs saturate on processors without VNNI.
W = RANDOM.integers(-64, 64, (SIZE, SIZE), np.int8)
SCALES = (RANDOM.random(SIZE, np.float32) + 1) / 256
ZERO_POINTS = RANDOM.integers(-9, 9, SIZE, np.int8)
ROW = noise(SIZE)


def dynamic(g, x, scales=SCALES):
    codes, scale, zero_point = g.DynamicQuantizeLinear(x, outputs=3)
    sums = g.MatMulInteger(codes, W, zero_point, ZERO_POINTS)
    return g.Mul(g.Cast(sums, to=1), g.Mul(scale, scales))


def static(g, x, axis=1):
    scale, zero_point = np.array(0.02, np.float32), np.array(120, np.uint8)
    x = g.DequantizeLinear(g.QuantizeLinear(x, scale, zero_point), scale, zero_point)
    return g.MatMul(x, g.DequantizeLinear(W, SCALES, ZERO_POINTS, axis=axis))


def ops_of(gpu, build):
    g = Builder(17)
    model = g.model(y=build(g, g.input("x", [2, SIZE, SIZE])))
    return check(gpu, model.SerializeToString(), {"x": noise(2, SIZE, SIZE)})


@pytest.mark.parametrize(
    ("product", "first"), [(dynamic, "DynamicQuantizeLinear"), (static, "QuantizeLinear")]
)
def test_scales_bias_and_activation_are_fused(gpu, product, first):
    assert ops_of(gpu, lambda g, x: gelu_erf(g, g.Add(ROW, product(g, x)))) == [first, FUSED]


APART = {
    "scales_down_columns": (lambda g, x: dynamic(g, x, SCALES[:, None]), "MatMulInteger"),
    "scales_along_k": (lambda g, x: static(g, x, axis=0), "MatMul"),
    "bias_down_columns": (lambda g, x: g.Add(dynamic(g, x), ROW[:, None]), "Add"),
    "bias_after_relu": (lambda g, x: g.Add(g.Relu(dynamic(g, x)), ROW), "Add"),
}


@pytest.mark.parametrize("name", APART)
def test_lookalikes_stay_apart(gpu, name):
    build, op = APART[name]
    assert op in ops_of(gpu, build)


def test_the_fused_product_serves_other_sizes():
    g = Builder(17)
    model = g.model(y=g.Add(dynamic(g, g.input("x", ["batch", "length", SIZE])), ROW))
    sizes = [(1, 1), (2, 5), (3, SIZE)]
    agree([wgk.Device("cpu")], model, *({"x": noise(*size, SIZE)} for size in sizes))


@pytest.mark.parametrize(("v_dtype", "products"), [(np.int8, 1), (np.uint8, 2)])
def test_projections_of_one_dtype_are_joined(gpu, v_dtype, products):
    def attention(g, x):
        codes, scale, zero_point = g.DynamicQuantizeLinear(x, outputs=3)

        def heads(weights, scales, *zero_points, bias=None):
            sums = g.MatMulInteger(codes, weights, zero_point, *zero_points)
            y = g.Mul(g.Cast(sums, to=1), g.Mul(scale, scales))
            return g.Reshape(y if bias is None else g.Add(y, bias), [2, SIZE, 2, SIZE // 2])

        q = heads(W, SCALES / 8, ZERO_POINTS, bias=ROW / 8)
        k = heads(W.T.copy(), np.array(2**-11, np.float32))
        v = heads(abs(W).astype(v_dtype), SCALES / 8, np.array(30, v_dtype))
        scores = g.MatMul(g.Transpose(q, perm=[0, 2, 1, 3]), g.Transpose(k, perm=[0, 2, 3, 1]))
        return g.MatMul(g.Softmax(scores, axis=-1), g.Transpose(v, perm=[0, 2, 1, 3]))

    ops = ops_of(gpu, attention)
    assert ops == ["DynamicQuantizeLinear", *[FUSED] * products, "FusedAttention"]


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
def test_weights_of_four_bits_in_blocks(gpu, dtype):
    g = Builder(21)
    codes, zero_points = (W[:rows].astype(dtype) for rows in (SIZE, 3))
    weights = g.DequantizeLinear(codes, noise(3, SIZE) / 8, zero_points, axis=0, block_size=16)
    model = g.model(y=g.MatMul(g.input("x", [2, SIZE]), weights))
    agree([gpu], model, {"x": noise(2, SIZE)})
