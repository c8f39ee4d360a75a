"""Seeded random graphs, rich in what the rewrites match, each run at several shapes.

WGK_RANDOM_GRAPHS=FIRST:END takes other seeds than CI does.
"""

import os

import numpy as np
import pytest
from builder import Builder, gelu_tanh
from judge import oracle, unfused
from picture_graphs import PictureMaker

import wgk

FIRST, END = map(int, os.environ.get("WGK_RANDOM_GRAPHS", "0:300").split(":"))
# Each graph brings new shaders, which the software adapter is slow to compile.
ON_GPU_TOO = int(os.environ.get("WGK_RANDOM_GRAPHS_ON_GPU", "6"))
WIDTH = 8


class Maker:
    """Every value is [batch, length, WIDTH]. Parts reuse earlier ones, so patterns overlap."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.g = Builder()
        self.made = [self.g.input(name, ["batch", "length", WIDTH]) for name in ("x", "z")]

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def weight(self, *shape):
        return (self.random.standard_normal(shape) / 3).astype(np.float32)

    def row(self):
        return self.weight(*self.pick((WIDTH,), (WIDTH,), (1, 1, WIDTH), (1,), ()))

    def either_way(self, op, a, b):
        return op(*self.pick((a, b), (b, a)))

    def leak(self, value):
        """Sometimes lets a later part use a value from inside a pattern."""
        if self.random.random() < 0.2:
            self.made.append(value)
        return value

    def scaled(self, x):
        g = self.g
        length = g.Cast(g.Shape(self.made[0], start=1, end=2), to=1)
        return self.pick(g.Mul, g.Div)(x, self.pick(0.5, 3.0, -2.0, 1.0, length))

    def activated(self, x):
        g = self.g
        erf = lambda x: g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, 2**0.5)), 1.0)), 0.5)  # noqa: E731
        swish = lambda x: g.Mul(x, g.Sigmoid(x))  # noqa: E731
        return self.pick(g.Relu, g.Tanh, erf, swish, lambda x: gelu_tanh(g, x))(x)

    def dense(self, a, _):
        g, w = self.g, self.weight(WIDTH, WIDTH)
        if self.pick(True, False):
            y = g.MatMul(a, w)
        else:
            y = g.Reshape(g.Gemm(g.Reshape(a, [-1, WIDTH]), w, self.weight(WIDTH)), g.Shape(a))
        for _ in range(self.random.integers(4)):
            bias = lambda y: self.either_way(g.Add, y, self.row())  # noqa: E731
            y = self.pick(self.scaled, bias, self.activated)(self.leak(y))
        return y

    def normalized(self, a, b):
        g = self.g
        x = self.pick(a, self.leak(g.Add(a, b)))
        if self.pick(True, False):
            return g.LayerNormalization(x, self.weight(WIDTH), self.weight(WIDTH), epsilon=0.1)
        axis = self.pick(-1, -1, 2, 1)
        x = self.pick(x, self.leak(g.Sub(x, g.ReduceMean(x, axes=[axis]))))
        base = g.Add(g.ReduceMean(self.pick(g.Pow(x, 2.0), g.Mul(x, x)), axes=[axis]), 0.1)
        y = self.pick(g.Div(x, g.Sqrt(base)), g.Mul(g.Pow(base, -0.5), x))
        y = self.pick(y, self.either_way(g.Mul, self.leak(y), self.row()))
        return self.pick(y, g.Add(y, self.row()))

    def attended(self, a, b):
        g = self.g
        heads = lambda x: g.Reshape(g.Tanh(x), [0, 0, 2, WIDTH // 2])  # noqa: E731
        q = g.Transpose(heads(a), perm=[0, 2, 1, 3])
        k = g.Transpose(heads(b), perm=[0, 2, 3, 1])
        scores = g.MatMul(self.pick(q, self.scaled(q)), self.pick(k, self.scaled(k)))
        mask = g.Unsqueeze(g.ReduceMean(self.made[1], axes=[2], keepdims=0), [1, 2])
        scores = self.pick(scores, self.scaled(scores), self.either_way(g.Add, scores, mask))
        weights = g.Softmax(scores, axis=self.pick(-1, -1, 2))
        weights = self.pick(weights, g.Where(g.IsNaN(weights), 0.0, weights))
        y = g.MatMul(weights, g.Transpose(heads(b), perm=[0, 2, 1, 3]))
        return g.Reshape(g.Transpose(y, perm=[0, 2, 1, 3]), g.Shape(a))

    def mixed(self, a, b):
        g = self.g
        square = self.scaled(g.MatMul(g.Transpose(g.Tanh(a), perm=[0, 2, 1]), g.Tanh(b)))
        return g.Tanh(g.MatMul(a, g.Tanh(square)))

    def elementwise(self, a, b):
        g = self.g
        other = self.pick(b, self.row(), g.ReduceMean(b, axes=[self.pick(0, 1, 2)]))
        return self.activated(self.leak(self.either_way(self.pick(g.Add, g.Sub, g.Max), a, other)))

    def moved(self, a, b):
        g = self.g
        head, tail = g.Slice(a, [0], [2], [1]), g.Slice(b, [2], [1 << 40], [1])
        return self.pick(
            g.Concat(tail, head, axis=1),
            g.Slice(a, [-1], [-(1 << 40)], [1], [-1]),
            g.Expand(g.Slice(a, [0], [1], [self.pick(0, 1)]), g.Shape(b)),
            g.Concat(*g.Split(a, axis=2, outputs=2)[::-1], axis=2),
            g.Cast(g.Identity(a), to=1),
        )

    def model(self):
        parts = [
            self.dense,
            self.normalized,
            self.attended,
            self.mixed,
            self.elementwise,
            self.moved,
        ]
        for _ in range(5):
            self.made.append(self.pick(*parts)(self.pick(*self.made[-2:]), self.pick(*self.made)))
        return self.g.model(last=self.made[-1], some=self.pick(*self.made))

    def feeds(self):
        sizes = [(1, 1), (2, 2), (1, WIDTH), (2, 5), (3, 4), (1, 17)]
        for batch, length in self.random.choice(sizes, 4):
            yield {name: 3 * self.weight(batch, length, WIDTH) for name in ("x", "z")}


def check(kind, seed, device):
    maker = kind(seed)
    file = maker.model().SerializeToString()
    session, fused, plain = oracle(file), wgk.Model(file, device), unfused(file, device)
    for inputs in maker.feeds():
        ours, apart = fused.run(inputs), plain.run(inputs)
        for name, expected in zip(ours, session.run(None, inputs), strict=True):
            slack = 1e-4 * max(1, np.abs(expected).max())
            for other in (expected, np.asarray(apart[name])):
                np.testing.assert_allclose(
                    np.asarray(ours[name]), other, 0, slack, strict=True, err_msg=f"seed {seed}"
                )
    return fused, plain, inputs


MADE_BY_RULES = {
    Maker: {"FusedProduct", "FusedAttention", "Elementwise", "Gelu", "RMSNormalization"},
    PictureMaker: {"PackedConv", "ChannelsLastPool", "GroupNorm"},
}


@pytest.mark.parametrize("kind", MADE_BY_RULES)
def test_by_the_references(kind):
    cpu = wgk.Device("cpu")
    fused, plain = set(), set()
    for seed in range(FIRST, END, 1 if kind is Maker else 2):
        *models, inputs = check(kind, seed, cpu)
        for ops, model in zip((fused, plain), models, strict=True):
            ops.update(node.op for node in model.profile(inputs))
    assert MADE_BY_RULES[kind] <= fused
    assert not MADE_BY_RULES[kind] & plain


@pytest.mark.parametrize("seed", range(FIRST, FIRST + ON_GPU_TOO))
def test_on_the_gpu(gpu, seed):
    check(PictureMaker if seed % 3 == 2 else Maker, seed, gpu)
