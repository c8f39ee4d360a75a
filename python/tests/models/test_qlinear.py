"""The operators of ONNX Runtime's QOperator format."""

import numpy as np
import pytest
from builder import Builder
from judge import oracle

import wgk

PICTURES = (2, 6, 5, 4)
WINDOW = {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 0, 1, 1]}


class Quantized:
    """A model of one node, on inputs of seeded codes."""

    def __init__(self, dtype):
        self.g, self.feeds, self.dtype = Builder(), {}, dtype
        self.rng, self.least = np.random.default_rng(0), np.iinfo(dtype).min

    def scale(self, step, zero=100):
        return np.float32(step), self.dtype(self.least + zero)

    def codes(self, shape, *scale):
        name = self.g.input(f"x{len(self.feeds)}", shape, self.dtype)
        self.feeds[name] = (self.least + self.rng.integers(256, size=shape)).astype(self.dtype)
        return name, *self.scale(*scale)

    def file(self, op, inputs, attributes, dtype=None):
        y = getattr(self.g, op)(*inputs, domain="com.microsoft", **attributes)
        return self.g.model(dtype or self.dtype, y=y).SerializeToString()


def unary(q, step=0.0137, zero=90):
    return *q.codes(PICTURES, 0.031), *q.scale(step, zero)


def binary(q):
    return *q.codes(PICTURES, 0.031), *q.codes((5, 1), 0.0171, 140), *q.scale(0.0533)


def product(q, a, b):
    weights = (q.least + q.rng.integers(100, 156, size=b)).astype(q.dtype)
    columns = np.float32(q.rng.uniform(0.001, 0.002, 7)), np.full(7, q.least + 128, q.dtype)
    return *q.codes(a, 0.031), weights, *columns, q.rng.integers(-999, 999, 7, np.int32)


NODES = [
    ("QLinearAdd", binary, {}),
    ("QLinearMul", binary, {}),
    ("QLinearSigmoid", lambda q: unary(q, 1 / 256, 0), {}),
    ("QLinearLeakyRelu", unary, {"alpha": 0.23}),
    ("QLinearSoftmax", lambda q: unary(q, 1 / 256, 0), {"opset": 13, "axis": 1}),
    ("QLinearSoftmax", lambda q: unary(q, 1 / 256, 0), {"opset": 11, "axis": 2}),
    ("QLinearGlobalAveragePool", unary, {}),
    ("QLinearGlobalAveragePool", unary, {"channels_last": 1}),
    ("QLinearAveragePool", unary, WINDOW),
    ("QLinearAveragePool", unary, {**WINDOW, "channels_last": 1, "count_include_pad": 1}),
    (
        "QLinearConcat",
        lambda q: (*q.scale(0.0211), *q.codes((2, 3), 0.031), *q.codes((2, 5), 0.0171, 140)),
        {"axis": -1},
    ),
    ("QLinearWhere", lambda q: (np.arange(4) % 3 == 0, *binary(q)), {}),
    ("QGemm", lambda q: (*product(q, (3, 20), (7, 20)), *q.scale(0.0093)), {"transB": 1}),
]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
@pytest.mark.parametrize(("op", "inputs", "attributes"), NODES)
def test_a_node_gives_onnx_runtimes_codes(devices, dtype, op, inputs, attributes):
    q = Quantized(dtype)
    file = q.file(op, inputs(q), attributes)
    (expected,) = oracle(file).run(None, q.feeds)
    assert len(np.unique(expected)) > 4
    for device in devices:
        found = wgk.Model(file, device).run(q.feeds)["y"].numpy()
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        # A result half way between two codes may round to either.
        apart = np.abs(found.astype(int) - expected)
        assert apart.max() <= 1
        assert apart.mean() <= 0.02


def test_a_zero_point_that_is_left_out_is_0(gpu):
    q = Quantized(np.int8)
    a, b = (q.codes((2,), 0.5)[:2] for _ in range(2))
    model = wgk.Model(q.file("QLinearAdd", (*a, "", *b, "", np.float32(0.25)), {}), gpu)
    found = model.run({"x0": np.int8([-3, 100]), "x1": np.int8([1, 100])})["y"]
    np.testing.assert_array_equal(found, np.int8([-4, 127]), strict=True)


def test_a_product_without_a_scale_gives_floats(devices):
    q = Quantized(np.uint8)
    file = q.file("QGemm", product(q, (20, 3), (20, 7)), {"transA": 1, "alpha": 0.3}, np.float32)
    (expected,) = oracle(file).run(None, q.feeds)
    for device in devices:
        np.testing.assert_allclose(wgk.Model(file, device).run(q.feeds)["y"], expected, 1e-6)


def test_a_concatenation_needs_three_inputs_for_each_tensor(gpu):
    q = Quantized(np.uint8)
    file = q.file("QLinearConcat", (*q.scale(1), *q.codes((2,), 1)[:2]), {"axis": 0})
    with pytest.raises(wgk.Error, match="QLinearConcat: it has 4 inputs"):
        wgk.Model(file, gpu)
