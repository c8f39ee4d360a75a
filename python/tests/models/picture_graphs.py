"""Seeded random graphs of convolutions, and of what stands between them."""

import math

import numpy as np
from builder import Builder


class PictureMaker:
    """Every value is [batch, channels, spatial...], of one shape. Parts reuse earlier ones."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.g = Builder(self.pick(17, 17, 19))
        self.rank = self.pick(1, 2, 2, 2, 3)
        self.channels = self.pick(4, 4, 8, 6)
        shape = ["batch", self.channels, *(f"side{i}" for i in range(self.rank))]
        self.made = [self.g.input(name, shape) for name in ("x", "z")]

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def weight(self, *shape):
        values = self.random.standard_normal(shape) / math.sqrt(math.prod(shape[1:]))
        return values.astype(np.float32)

    def either_way(self, op, a, b):
        return op(*self.pick((a, b), (b, a)))

    def leak(self, value):
        if self.random.random() < 0.15:
            self.made.append(value)
        return value

    def mean(self, x, axes):
        if self.g.opset < 18:
            return self.g.ReduceMean(x, axes=axes)
        return self.g.ReduceMean(x, axes)

    def per_channel(self):
        return self.weight(*self.pick((), (1,)), self.channels, *[1] * self.rank)

    def broadcast(self, x):
        spatial = list(range(2, 2 + self.rank))
        means = (self.mean(x, axes) for axes in (spatial, [1], [0], [-1]))
        return self.pick(self.per_channel(), self.per_channel(), self.weight(1), 0.5, *means)

    def conv(self, x, kernel=1, times=1, **attributes):
        """From `times` as many channels."""
        group = self.pick(1, 1, 1, 2, self.channels)
        w = self.weight(self.channels, times * self.channels // group, *[kernel] * self.rank)
        bias = self.pick([], [self.weight(self.channels)])
        return self.g.Conv(x, w, *bias, group=group, **attributes)

    def batch_norm(self, x):
        scale, bias, mean, root = (self.weight(self.channels) for _ in range(4))
        return self.g.BatchNormalization(x, scale, bias, mean, root**2 + 0.5, epsilon=0.1)

    def activated(self, x):
        g = self.g
        return self.pick(
            g.Relu,
            g.Tanh,
            g.HardSwish,
            lambda x: g.LeakyRelu(x, alpha=0.3),
            lambda x: g.Clip(x, self.pick(-0.5, ""), self.pick(1.0, "")),
            lambda x: g.PRelu(x, self.per_channel()),
            lambda x: self.either_way(g.Mul, x, self.leak(g.Sigmoid(x))),
            lambda x: g.Mul(x, g.HardSigmoid(x, alpha=self.pick(1 / 6, 0.2))),
        )(x)

    def ended(self, y, other):
        """With some of what a convolution can take in, in any order."""
        add = self.pick(self.g.Add, self.g.Add, self.g.Sum)
        for _ in range(self.random.integers(5)):
            y = self.pick(
                self.batch_norm,
                self.activated,
                lambda y: add(self.leak(self.g.Mul(y, self.broadcast(other))), self.per_channel()),
                lambda y: self.either_way(add, y, other),
                lambda y: self.either_way(add, y, self.broadcast(other)),
            )(self.leak(y))
        return y

    def convolved(self, a, b):
        return self.ended(self.pick(self.conv(a), self.conv(a, 3, pads=[1] * 2 * self.rank)), b)

    def padded(self, a, b):
        before = self.pick(0, 1, 2)
        pads = [0, 0, *[before] * self.rank, 0, 0, *[2 - before] * self.rank]
        mode = self.pick("constant", "constant", "edge")
        return self.ended(self.conv(self.g.Pad(a, pads, self.pick("", 0.0, 0.5), mode=mode), 3), b)

    def halved(self, x):
        g, twos = self.g, [2] * self.rank
        window = {"kernel_shape": [3] * self.rank, "strides": twos, "pads": [1] * 2 * self.rank}
        return self.pick(
            g.MaxPool(x, **window),
            g.AveragePool(x, **window),
            self.conv(x, 3, strides=twos, auto_pad="SAME_UPPER"),
            g.Slice(x, [0] * self.rank, [99] * self.rank, list(range(-self.rank, 0)), twos),
        )

    def doubled(self, x, like):
        g, group, kernel = self.g, self.pick(1, 2, self.channels), self.pick(2, 4)
        w = self.weight(self.channels, self.channels // group, *[kernel] * self.rank)
        window = {"strides": [2] * self.rank, "pads": [kernel // 2 - 1] * 2 * self.rank}
        y = self.pick(
            g.ConvTranspose(x, w, group=group, **window),
            self.activated(self.batch_norm(g.ConvTranspose(x, w, group=group, **window))),
            g.Resize(x, "", np.float32([1, 1, *[2] * self.rank])),
            g.Resize(x, "", "", g.Shape(like), mode="linear"),
        )
        return g.Slice(y, [0] * self.rank, g.Shape(like, start=2), list(range(2, 2 + self.rank)))

    def down_and_up(self, a, b):
        known = len(self.made)
        y = self.doubled(self.activated(self.conv(self.halved(a))), a)
        del self.made[known:]  # What leaked has other sizes.
        return self.pick(y, self.conv(self.g.Concat(y, b, axis=1), times=2))

    def excited(self, a, _):
        g = self.g
        pooled = self.pick(g.GlobalAveragePool(a), self.mean(a, list(range(-self.rank, 0))))
        return self.either_way(g.Mul, a, g.Sigmoid(self.conv(g.Relu(self.conv(pooled)))))

    def normalized(self, a, b):
        g, scale, bias = self.g, self.weight(self.channels), self.weight(self.channels)
        spatial = range(2, 2 + self.rank)
        last = g.LayerNormalization(g.Transpose(a, perm=[0, *spatial, 1]), scale, epsilon=0.1)
        return self.pick(
            g.InstanceNormalization(a, scale, bias, epsilon=0.1),
            self.activated(self.batch_norm(self.activated(a))),
            g.Add(g.Transpose(last, perm=[0, self.rank + 1, *(i - 1 for i in spatial)]), b),
        )

    def mixed(self, a, b):
        g = self.g
        head, tail = g.Split(a, [1, self.channels - 1], axis=1, outputs=2)
        return self.pick(
            g.Concat(tail, g.Tanh(head), axis=1),
            self.either_way(self.pick(g.Sub, g.Max), a, self.pick(b, self.broadcast(b))),
            g.Where(g.Greater(a, b), a, self.broadcast(b)),
            g.Softmax(a, axis=self.pick(1, -1)),
        )

    def reshaped(self, a, b):
        g = self.g
        rows = g.Reshape(
            a, self.pick([0, 0, -1], [0, 0, 1, -1], [0, 2, -1], [-1, self.channels, 1])
        )
        tokens = g.Transpose(g.Reshape(a, [0, 0, -1]), perm=[0, 2, 1])
        tokens = g.Transpose(g.Softmax(tokens, axis=self.pick(1, 2)), perm=[0, 2, 1])
        return self.conv(g.Reshape(self.pick(g.Tanh(rows), tokens), g.Shape(b)))

    def model(self):
        parts = [self.convolved] * 3 + [self.reshaped]
        parts += [self.padded, self.down_and_up, self.excited, self.normalized, self.mixed]
        for _ in range(5):
            self.made.append(self.pick(*parts)(self.pick(*self.made[-2:]), self.pick(*self.made)))
        return self.g.model(last=self.made[-1], some=self.pick(*self.made))

    def feeds(self):
        for _ in range(4):
            # Sizes that equal the channels, or 1, hide a wrong axis until they change.
            side = self.pick(1, 2, 3, min(self.channels, 4))
            sides = [self.pick(side, side, 5 - i) for i in range(self.rank)]
            shape = (self.pick(1, 2), self.channels, *sides)
            yield {name: self.random.standard_normal(shape, np.float32) for name in ("x", "z")}
