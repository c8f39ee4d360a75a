"""A rewrite may keep more precision, but not change a result that the nodes give exactly."""

import numpy as np
import pytest
from builder import Builder
from judge import agree, noise, oracle
from onnx import numpy_helper

import wgk

F16 = np.float16


@pytest.mark.parametrize("divisor", [3.0, 7.0, 41.0, 0.25])
def test_a_division_after_a_product_stays_one(devices, divisor):
    g = Builder()
    quotient = g.Div(g.MatMul(g.input("a", ["n", 2]), np.ones((2, 1), np.float32)), divisor)
    a = np.float32(divisor) * np.arange(400, dtype=np.float32).reshape(200, 2)
    agree(devices, g.model(up=g.Ceil(quotient), down=g.Floor(quotient)), {"a": a}, tolerance=0)


def test_two_scales_after_a_product_round_twice(devices):
    g = Builder()
    y = g.Mul(g.Mul(g.MatMul(g.input("a", ["n", 1]), np.ones((1, 1), np.float32)), 0.1), 10.0)
    a = np.arange(500, dtype=np.float32)[:, None]
    agree(devices, g.model(y=y), {"a": a}, tolerance=0)


def test_adding_and_taking_a_large_number_rounds(devices):
    g = Builder()
    y = g.Sub(g.Add(g.input("x", ["n"]), 12582912.0), 12582912.0)
    agree(devices, g.model(y=y), {"x": 5 * noise(100)}, tolerance=0)


def mean(g, x, axis):
    return g.ReduceMean(x, axes=[axis])


def centred(g, x, axis):
    return g.Sub(x, mean(g, x, axis))


def variance(g, x, axis):
    return g.Add(mean(g, g.Pow(x, F16(2)), axis), F16(1e-3))


def without_scale(g, x, axis=-1):
    d = centred(g, x, axis)
    return g.Div(d, g.Sqrt(variance(g, d, axis)))


def from_moments(g, x):
    m = mean(g, x, -1)
    return g.Div(g.Sub(x, m), g.Sqrt(g.Sub(mean(g, g.Mul(x, x), -1), g.Mul(m, m))))


def from_a_sum(g, x):
    squares = g.Unsqueeze(g.ReduceSum(g.Mul(x, x), [1], keepdims=0), [1])
    return g.Mul(x, g.Reciprocal(g.Sqrt(g.Div(squares, F16(16)))))


SPELLINGS = {
    "no_scale": without_scale,
    "scale_with_axes": lambda g, x: g.Mul(without_scale(g, x), noise(1, 1, 32, dtype=F16)),
    "channels_first": lambda g, x: g.Mul(without_scale(g, x, 1), noise(16, 1, dtype=F16)),
    "power": lambda g, x: g.Mul(x, g.Pow(variance(g, x, -1), F16(-0.5))),
    "power_channels_first": lambda g, x: g.Mul(x, g.Pow(variance(g, x, 1), F16(-0.5))),
    "moments": from_moments,
    "sum": from_a_sum,
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_float16_normalisation_does_not_overflow(devices, name):
    def model(dtype):
        g = Builder()
        made = g.model(dtype, y=SPELLINGS[name](g, g.input("x", ["n", 16, 32], dtype)))
        for weight in made.graph.initializer:
            values = numpy_helper.to_array(weight)
            if values.dtype == F16:
                weight.CopyFrom(numpy_helper.from_array(values.astype(dtype), weight.name))
        return made.SerializeToString()

    x = (400 * noise(2, 16, 32) + 300).astype(F16)
    (expected,) = oracle(model(np.float32)).run(None, {"x": x.astype(np.float32)})
    for device in devices:
        found = np.asarray(wgk.Model(model(F16), device).run({"x": x})["y"])
        np.testing.assert_allclose(found, expected, 4e-3, 4e-3)
