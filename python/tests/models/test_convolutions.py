"""What folds into a convolution, and where a graph changes its layout."""

import numpy as np
import pytest
from builder import Builder
from judge import agree, noise, oracle, relative_error

import wgk

W, POINTWISE, DEPTHWISE = noise(4, 4, 3, 3) / 6, noise(4, 4, 1, 1) / 2, noise(4, 1, 3, 3) / 3
ROW = noise(4)


def conv(g, x, w=W):
    return g.Conv(x, w, pads=[w.shape[-1] // 2] * 4, group=4 // w.shape[1])


def batch_norm(g, x):
    return g.BatchNormalization(x, ROW, ROW[::-1], ROW * 2, ROW**2 + 1)


def silu(g, x):
    return g.Mul(x, g.Sigmoid(x))


def transposed(g, x):
    y = g.ConvTranspose(x, noise(4, 2, 3, 3), ROW, group=2, strides=[2, 2])
    return g.LeakyRelu(batch_norm(g, y))


def residual_network(g, x):
    x = g.MaxPool(g.Relu(batch_norm(g, conv(g, x))), kernel_shape=[2, 2])
    y = g.Clip(conv(g, g.Relu(conv(g, x, POINTWISE)), DEPTHWISE), 0.0, 6.0)
    return g.Flatten(g.GlobalAveragePool(g.Relu(g.Add(batch_norm(g, conv(g, y)), x))))


def u_net(g, x):
    x = conv(g, x)
    y = g.Resize(conv(g, g.AveragePool(x, kernel_shape=[2, 2], strides=[2, 2])), "", "", g.Shape(x))
    return g.Conv(g.Concat(y, x, axis=1), noise(2, 8, 1, 1))


def conv_next(g, x):
    x = conv(g, x)
    y = g.LayerNormalization(g.Transpose(conv(g, x, DEPTHWISE), perm=[0, 2, 3, 1]), ROW)
    return conv(g, g.Add(g.Transpose(g.MatMul(y, noise(4, 4)), perm=[0, 3, 1, 2]), x))


def frozen_norm(g, x):
    return g.Relu(g.Add(g.Mul(conv(g, x), ROW[:, None, None]), ROW[None, ::-1, None, None]))


def tokens_between(g, x):
    tokens = g.Transpose(g.Reshape(conv(g, x), [0, 4, -1]), perm=[0, 2, 1])
    tokens = g.LayerNormalization(tokens, ROW)
    return conv(g, g.Reshape(g.Transpose(tokens, perm=[0, 2, 1]), g.Shape(x)))


CONV, POOL = "PackedConv", "ChannelsLastPool"
GRAPHS = {
    "all_four": (lambda g, x: g.Relu(g.Add(x, batch_norm(g, conv(g, x)))), [CONV]),
    "bias": (lambda g, x: silu(g, g.Add(conv(g, x), ROW[:, None, None])), [CONV]),
    "pad": (lambda g, x: conv(g, g.Pad(x, [0, 0, 0, 1, 0, 0, 2, 0])), [CONV]),
    "transposed": (transposed, [CONV]),
    "frozen_norm": (frozen_norm, [CONV]),
    "tokens_between": (tokens_between, [CONV, "LayerNormalization", CONV]),
    "pad_with_ones": (lambda g, x: conv(g, g.Pad(x, [0, 0, 1, 1] * 2, 1.0)), ["Pad", CONV]),
    "bias_along_rows": (lambda g, x: g.Add(conv(g, x), ROW), [CONV, "Add"]),
    "sum_after_relu": (lambda g, x: g.Add(g.Relu(conv(g, x)), x), [CONV, "Add"]),
    "norm_after_sum": (
        lambda g, x: batch_norm(g, g.Add(conv(g, x), x)),
        [CONV, "BatchNormalization"],
    ),
    "residual_network": (residual_network, [CONV, POOL, CONV, CONV, CONV, POOL]),
    "u_net": (u_net, [CONV, POOL, CONV, "Resize", "Concat", CONV]),
    "conv_next": (conv_next, [CONV, CONV, "LayerNormalization", "MatMul", "Add", CONV]),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_becomes_these_calls(gpu, name):
    build, ops = GRAPHS[name]
    g = Builder()
    model = g.model(y=build(g, g.input("x", ["batch", 4, "height", 4])))
    feeds = [{"x": noise(1, 4, 4, 4)}, {"x": noise(2, 4, 6, 4)}]
    loaded = agree([wgk.Device("cpu"), gpu], model, *feeds, tolerance=1e-4)
    assert [node.op for node in loaded.profile(feeds[-1])] == ops


def test_a_fused_conv_keeps_its_ending(gpu):
    g = Builder()
    x = conv(g, g.input("x", [1, 4, 3, 3]))
    ending = {"activation": "LeakyRelu", "activation_params": [0.25], "domain": "com.microsoft"}
    y = g.FusedConv(x, POINTWISE, ROW, x, **ending)
    agree([gpu], g.model(y=g.Relu(g.Add(conv(g, y), y))), {"x": noise(1, 4, 3, 3)})


@pytest.mark.parametrize("scale", [np.float32(2), np.float32([1, 2, 4, 8])])
def test_quantization_between_convolutions_finds_the_channels(gpu, scale):
    g, whole, zero = Builder(), np.round(POINTWISE * 4), np.zeros(scale.shape, np.int8)
    y = g.QuantizeLinear(conv(g, g.input("x", [1, 4, 4, 4]), whole), scale, zero)
    y = conv(g, g.DequantizeLinear(y, scale, zero), whole)
    agree([gpu], g.model(y=y), {"x": np.round(noise(1, 4, 4, 4) * 4)})


def test_a_bias_may_turn_into_a_residual(gpu):
    g = Builder()
    y = g.Add(conv(g, g.input("x", [1, 4, 3, 3])), g.input("z", [1, 4, "height", "width"]))
    feeds = [{"x": noise(1, 4, 3, 3), "z": noise(1, 4, *s)} for s in ((1, 1), (3, 3), (1, 3))]
    agree([gpu], g.model(y=conv(g, y)), *feeds)


def test_weights_may_be_inputs_that_change_their_size(gpu):
    g = Builder()
    w = g.input("w", [4, 4, "height", "width"])
    y = batch_norm(g, g.Conv(g.input("x", [1, 4, 5, 5]), w))
    feeds = [{"x": noise(1, 4, 5, 5), "w": noise(4, 4, *s)} for s in ((3, 3), (1, 3), (3, 1))]
    agree([gpu], g.model(y=y), *feeds, tolerance=1e-4)


def test_float16_folds_its_statistics_in_float32(gpu):
    """In float16, an epsilon of 1e-8 is 0."""

    def model(dtype):
        g = Builder()
        y = g.Conv(g.input("x", [1, 4, 5, 5], dtype), W.astype(np.float16).astype(dtype))
        scale, zero = np.full(4, 2**-13, dtype), np.zeros(4, dtype)
        y = g.BatchNormalization(y, scale, zero, zero + 1, zero, epsilon=1e-8)
        return g.model(dtype, y=y).SerializeToString()

    x = noise(1, 4, 5, 5, dtype=np.float16)
    (expected,) = oracle(model(np.float32)).run(None, {"x": x.astype(np.float32)})
    found = wgk.Model(model(np.float16), gpu).run({"x": x})["y"]
    assert relative_error(found, expected.astype(np.float16)) < 2e-3
