"""Attention as exporters spell it becomes one call, and what only resembles it does not."""

import numpy as np
import pytest
from builder import Builder
from test_fusion import check, noise

import wgk

BATCH, HEADS, LENGTH, FEATURES = 2, 4, 6, 4
LOWEST = float(np.finfo(np.float32).min)
# The first query sees no key.
SEEN = np.tril(np.ones((LENGTH, LENGTH), bool), -1)
BIAS = noise(BATCH, 1, LENGTH, LENGTH)
JOINED = [-1, LENGTH, FEATURES]


def heads(g, name, count=HEADS):
    return g.Transpose(g.input(name, (BATCH, LENGTH, count, FEATURES)), perm=[0, 2, 1, 3])


def turned(g, k):
    return g.Transpose(k, perm=[0, 1, 3, 2])


def repeated(g, x, axis=2):
    stretched = g.Expand(g.Unsqueeze(x, [axis]), [BATCH, 2, 2, LENGTH, FEATURES])
    return g.Reshape(stretched, [BATCH, HEADS, LENGTH, FEATURES])


def turned_in_three_axes(g, k):
    keys = g.Transpose(g.Reshape(k, JOINED), perm=[0, 2, 1])
    return g.Reshape(keys, [BATCH, -1, FEATURES, LENGTH])


def guard(g, weights, instead=0.0):
    return g.Where(g.IsNaN(weights), instead, weights)


def same(g, x):
    return x


def block(scores=same, weights=same, turn=turned, repeat=None):
    def build(g):
        k, v = (repeat(g, heads(g, x, 2)) if repeat else heads(g, x) for x in "kv")
        logits = scores(g, g.MatMul(g.Mul(heads(g, "q"), 0.5), turn(g, k)))
        y = g.MatMul(weights(g, g.Softmax(logits, axis=-1)), v)
        return g.Transpose(y, perm=[0, 2, 1, 3])

    return build


def joined_heads(g):
    q, k, v = (g.Reshape(heads(g, x), JOINED) for x in "qkv")
    scores = g.Reshape(g.MatMul(q, g.Transpose(k, perm=[0, 2, 1])), [BATCH, HEADS, LENGTH, -1])
    return g.MatMul(g.Softmax(g.Reshape(g.Add(scores, BIAS), [-1, LENGTH, LENGTH])), v)


def three_axes(g):
    q, k, v = (g.input(x, (LENGTH, 3, FEATURES)) for x in "qkv")
    scores = g.MatMul(g.Transpose(q, perm=[1, 0, 2]), g.Transpose(k, perm=[1, 2, 0]))
    return g.MatMul(g.Softmax(g.Add(scores, noise(3, 1, LENGTH))), g.Transpose(v, perm=[1, 0, 2]))


def hide(g, scores):
    return g.Where(SEEN, scores, -np.inf)


ONE_CALL = {
    "guard": block(hide, guard),
    "filled": block(lambda g, s: g.Where(~SEEN, -3.0, g.Div(s, 3.0))),
    "softcap": block(lambda g, s: g.Add(g.Mul(g.Tanh(g.Div(s, 0.75)), -0.5), BIAS)),
    "two_masks": block(lambda g, s: g.Add(g.Where(SEEN, g.Add(BIAS, s), LOWEST), BIAS[0])),
    "repeated_heads": block(repeat=repeated),
    "keys_turned_in_three_axes": block(turn=turned_in_three_axes),
    "joined_heads": joined_heads,
    "three_axes": three_axes,
}

# Each with an operator that fusing it wrongly would remove.
APART = {
    "guard_of_another_value": (block(hide, lambda g, w: guard(g, w, 0.25)), "Softmax"),
    "scale_after_the_mask": (block(lambda g, s: g.Mul(g.Add(s, BIAS), 2.0)), "Softmax"),
    "bias_after_a_mild_filler": (
        block(lambda g, s: g.Add(g.Where(SEEN, s, -3.0), BIAS)),
        "Softmax",
    ),
    "heads_repeated_as_a_whole": (block(repeat=lambda g, x: repeated(g, x, axis=1)), "Expand"),
}


def ops_of(gpu, build, opset=17):
    g = Builder(opset)
    model = g.model(y=build(g))
    inputs = {}
    for seed, port in enumerate(g.inputs):
        shape = [size.dim_value for size in port.type.tensor_type.shape.dim]
        inputs[port.name] = np.random.default_rng(seed).standard_normal(shape, np.float32)
    return check(gpu, model.SerializeToString(), inputs)


@pytest.mark.parametrize("name", ONE_CALL)
def test_a_spelling_becomes_one_call(gpu, name):
    assert ops_of(gpu, ONE_CALL[name]) == ["FusedAttention"]


@pytest.mark.parametrize("name", APART)
def test_a_near_miss_stays_apart(gpu, name):
    build, op = APART[name]
    assert op in ops_of(gpu, build)


def test_onnxs_operator_takes_in_its_transposes(gpu):
    def build(g):
        y = g.Attention(heads(g, "q"), heads(g, "k", 2), heads(g, "v", 2), is_causal=1)
        return g.Transpose(y, perm=[0, 2, 1, 3])

    assert ops_of(gpu, build, opset=23) == ["Attention"]


def test_casts_around_the_softmax_are_left_out(gpu):
    g = Builder()
    q, k, v = (g.input(x, (1, 2, LENGTH, FEATURES), np.float16) for x in "qkv")
    scores = g.MatMul(g.Cast(q, to=1), turned(g, g.Cast(k, to=1)))
    model = g.model(np.float16, y=g.MatMul(g.Cast(g.Softmax(scores), to=10), v))
    x = noise(1, 2, LENGTH, FEATURES).astype(np.float16)
    inputs = dict.fromkeys("qkv", x)
    loaded = wgk.Model(model.SerializeToString(), device=gpu)
    assert [node.op for node in loaded.profile(inputs)] == ["FusedAttention"]
    weights = np.exp(x.astype(float) @ x.astype(float).swapaxes(2, 3))
    expected = weights / weights.sum(-1, keepdims=True) @ x
    np.testing.assert_allclose(np.asarray(loaded.run(inputs)["y"]), expected, atol=4e-3)
