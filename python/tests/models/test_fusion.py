"""What is fused, what only looks as if it could be, and that both match ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
from builder import Builder, gelu_tanh, layer_norm

import wgk


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


X = noise(2, 8, 8)
W, ROW, OTHER_ROW = noise(8, 8), noise(8), noise(1, 8)[0] + 1


def gelu_erf(g, x, root=2**0.5):
    return g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, root)), 1.0)), 0.5)


def rms_norm(g, x):
    root = g.Sqrt(g.Add(g.ReduceMean(g.Pow(x, 2.0), axes=[-1]), 0.25))
    return g.Mul(ROW, g.Mul(x, g.Div(1.0, root)))


def attention(g, x, axis=-1, keep_weights=False):
    heads = g.Reshape(x, [2, 8, 2, 4])
    q = g.Transpose(heads, perm=[0, 2, 1, 3])
    scores = g.MatMul(g.Mul(q, 0.5), g.Mul(g.Transpose(heads, perm=[0, 2, 3, 1]), 0.75))
    weights = g.Softmax(g.Add(W, scores), axis=axis)
    result = g.Transpose(g.MatMul(weights, q), perm=[0, 2, 1, 3])
    return (result, weights) if keep_weights else result


def rotation(g, x, halves="Slice", negated=1, middle=2, table=(8, 4)):
    heads = g.Transpose(g.Reshape(x, [2, 8, 2, 4]), perm=[0, 2, 1, 3])
    if halves == "Split":
        parts = list(g.Split(heads, [middle, 4 - middle], axis=-1, outputs=2))
    else:
        parts = [g.Slice(heads, [0], [middle], [3]), g.Slice(heads, [middle], [99], [-1])]
    parts[negated] = g.Neg(parts[negated])
    turned = g.Concat(*parts[::-1], axis=-1)
    return g.Add(g.Mul(heads, noise(*table)), g.Mul(noise(*table) ** 2, turned))


def shared_product(g, x):
    product = g.MatMul(x, W)
    return g.Relu(g.Add(product, ROW)), product


def gemm_then_gelu(g, x):
    return gelu_tanh(g, g.Reshape(g.Gemm(g.Reshape(x, [16, 8]), W, ROW, beta=0.5), [2, 8, 8]))


def pre_norm(g, x):
    """The sum has readers before and after the normalisation."""
    total = g.Add(x, X * X)
    return g.Transpose(total), g.LayerNormalization(total, ROW, OTHER_ROW), total


def swish_of_sum(g, x):
    total = g.Add(x, ROW)
    return g.Mul(total, g.Sigmoid(total))


FUSED = {
    "layer_norm": (lambda g, x: layer_norm(g, x, ROW, OTHER_ROW), "LayerNormalization"),
    "skip": (lambda g, x: layer_norm(g, g.Add(x, X * X), ROW, ROW), "SkipLayerNormalization"),
    "rms_norm": (rms_norm, "RMSNormalization"),
    "gelu_erf": (gelu_erf, "Gelu"),
    "gelu_tanh": (gelu_tanh, "Gelu"),
    "scale_bias_gelu": (
        lambda g, x: gelu_erf(g, g.Add(ROW, g.Div(g.MatMul(x, W), 4.0))),
        "FusedProduct",
    ),
    "transposed": (lambda g, x: g.MatMul(g.Transpose(x, perm=[0, 2, 1]), x), "FusedProduct"),
    "bias_gelu": (
        lambda g, x: g.BiasGelu(g.MatMul(x, W), ROW, domain="com.microsoft"),
        "FusedProduct",
    ),
    "fast_gelu": (
        lambda g, x: g.FastGelu(g.MatMul(x, W), ROW, domain="com.microsoft"),
        "FusedProduct",
    ),
    "gemm_then_gelu": (gemm_then_gelu, "FusedProduct"),
    "attention": (attention, "FusedAttention"),
    "rotation": (rotation, "FusedRotation"),
    "rotation_by_split": (
        lambda g, x: rotation(g, x, "Split", table=(2, 1, 8, 4)),
        "FusedRotation",
    ),
    "chain": (swish_of_sum, "Elementwise"),
}

# Each with an operator that fusing it wrongly would remove.
APART = {
    "norm_on_another_axis": (lambda g, x: layer_norm(g, x, ROW, ROW, axis=1), "ReduceMean"),
    "scale_down_columns": (lambda g, x: layer_norm(g, x, ROW[:, None], ROW), "Elementwise"),
    "another_root": (lambda g, x: gelu_erf(g, x, root=1.4), "Elementwise"),
    "another_cubic": (lambda g, x: gelu_tanh(g, x, cubic=0.0447), "Elementwise"),
    "bias_down_columns": (lambda g, x: g.Add(g.MatMul(x, W), ROW[:, None]), "Add"),
    "bias_after_vector": (lambda g, x: g.Add(g.MatMul(x, ROW), ROW), "Add"),
    "scale_after_bias": (lambda g, x: g.Mul(g.Add(g.MatMul(x, W), ROW), 3.0), "Mul"),
    "bias_after_relu": (lambda g, x: g.Add(g.Relu(g.MatMul(x, W)), ROW), "Add"),
    "product_as_divisor": (lambda g, x: g.Div(2.0, g.MatMul(g.Abs(x), abs(W))), "Div"),
    "other_half_negated": (lambda g, x: rotation(g, x, negated=0), "Concat"),
    "unequal_halves": (lambda g, x: rotation(g, x, middle=1), "Concat"),
    "angles_for_each_head": (lambda g, x: rotation(g, x, table=(2, 8, 4)), "Concat"),
    "shared_product": (shared_product, "MatMul"),
    "softmax_over_queries": (lambda g, x: attention(g, x, axis=2), "Softmax"),
    "weights_are_an_output": (lambda g, x: attention(g, x, keep_weights=True), "Softmax"),
}


def check(gpu, file, inputs):
    """Gives the operators that ran."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    expected = onnxruntime.InferenceSession(file, options).run(None, inputs)
    for device in (wgk.Device("cpu"), gpu):
        model = wgk.Model(file, device=device)
        found = model.run(inputs)
        for port, values in zip(model.outputs, expected, strict=True):
            np.testing.assert_allclose(
                np.asarray(found[port.name]), values, 1e-5, 1e-5, strict=True
            )
    return [node.op for node in model.profile(inputs)]


def ops_of(gpu, build, opset=17):
    g = Builder(opset)
    results = build(g, g.input("x", X.shape))
    results = results if isinstance(results, tuple | list) else [results]
    model = g.model(**{f"y{i}": result for i, result in enumerate(results)})
    return check(gpu, model.SerializeToString(), {"x": X})


@pytest.mark.parametrize("name", FUSED)
def test_a_pattern_becomes_one_call(gpu, name):
    build, op = FUSED[name]
    assert ops_of(gpu, build) == [op]


def test_a_normalisation_gives_the_sum_that_others_read(gpu):
    assert ops_of(gpu, pre_norm) == ["SkipLayerNormalization", "Transpose"]


@pytest.mark.parametrize("name", APART)
def test_a_near_miss_stays_apart(gpu, name):
    build, op = APART[name]
    assert op in ops_of(gpu, build)


@pytest.mark.parametrize(
    ("opset", "build"),
    [
        (11, lambda g, x: g.Softmax(x)),
        (13, lambda g, x: g.Softmax(x, axis=1)),
        (9, lambda g, x: g.Clip(x, min=-0.5, max=0.25)),
        (9, lambda g, x: g.Slice(x, starts=[1], ends=[-2], axes=[1])),
        (11, lambda g, x: g.ReduceSum(g.Unsqueeze(x, axes=[0]), axes=[2])),
        (13, lambda g, x: g.ReduceSum(g.Unsqueeze(x, [0]), [2])),
        (11, lambda g, x: g.Split(x, axis=1, split=[3, 5], outputs=2)),
        (13, lambda g, x: g.Split(x, axis=1, outputs=2)),
        (18, lambda g, x: g.Split(x, axis=1, num_outputs=3, outputs=3)),
        (17, lambda g, x: g.LayerNormalization(x, ROW, outputs=3)),
    ],
)
def test_each_operator_set_keeps_its_meaning(gpu, opset, build):
    assert len(ops_of(gpu, build, opset)) == 1
