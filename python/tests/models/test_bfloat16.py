"""ONNX Runtime has almost no bfloat16 on the CPU, so a model's float32 twin is the judge."""

import ml_dtypes
import numpy as np
from builder import Builder, gelu_tanh, layer_norm
from judge import oracle, relative_error
from onnx import numpy_helper

import wgk


def patterns(dtype):
    """Much of what the rewrites match, though their fused operators take no bfloat16."""
    rng = np.random.default_rng(0)

    def weights(*shape):
        return rng.normal(0, 0.3, shape).astype(np.float32)

    g = Builder()
    image = g.Conv(g.input("x", [1, 4, 6, 8], dtype), weights(4, 4, 3, 3), pads=[1] * 4)
    statistics = [weights(4), weights(4), weights(4), np.ones(4, np.float32)]
    x = g.MaxPool(g.Relu(g.BatchNormalization(image, *statistics)), kernel_shape=[2, 1])
    normed = layer_norm(g, g.Add(x, weights(8)), weights(8), weights(8))
    q, k, v = (g.Add(g.MatMul(normed, weights(8, 8)), weights(8)) for _ in range(3))
    scores = g.Mul(g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2])), 0.5)
    x = g.LayerNormalization(g.Add(x, g.MatMul(g.Softmax(scores), v)), weights(8), weights(8))
    y = gelu_tanh(g, g.Add(g.MatMul(x, weights(8, 8)), weights(8)))
    for weight in g.weights:
        rounded = numpy_helper.to_array(weight).astype(ml_dtypes.bfloat16).astype(dtype)
        weight.CopyFrom(numpy_helper.from_array(rounded, weight.name))
    return g.model(dtype, y=y).SerializeToString()


def test_a_model_follows_its_float32_twin(devices):
    x = np.random.default_rng(1).normal(size=(1, 4, 6, 8)).astype(ml_dtypes.bfloat16)
    (expected,) = oracle(patterns(np.float32)).run(None, {"x": x.astype(np.float32)})
    for device in devices:
        found = wgk.Model(patterns(ml_dtypes.bfloat16), device).run({"x": x})["y"].numpy()
        assert found.dtype == ml_dtypes.bfloat16
        assert relative_error(found.astype(np.float32), expected) < 2**-5
