"""The products that give an attention's Q, K and V become one, where that changes nothing."""

import pytest
from builder import Builder
from judge import agree, noise, unfused

import wgk

WIDTH, FEATURES = 40, 4  # Smaller weights would stay on the host.
WEIGHTS = dict(zip("qkv", noise(3, WIDTH, WIDTH) / 8, strict=True))
BIASES = dict(zip("qkv", noise(3, WIDTH), strict=True))


def linear(g, x, name):
    return g.Add(g.MatMul(x, WEIGHTS[name]), BIASES[name])


def without_bias(g, x, name):
    return g.MatMul(x, WEIGHTS[name])


def transposed(g, x, name):
    return g.FusedMatMul(x, WEIGHTS[name], transB=1, domain="com.microsoft")


def scaled(g, x, name):
    return g.Mul(linear(g, x, name), 0.3)


def other_input(g, x, name):
    return linear(g, g.Abs(x), name)


def rectified(g, x, name):
    return g.Relu(linear(g, x, name))


def read_twice(g, x, name):
    rows = linear(g, x, name)
    return g.Mul(rows, rows)


def attention(split=(0, 0, -1, FEATURES), **layers):
    g = Builder()
    x = g.input("x", ("batch", "tokens", WIDTH))
    q, k, v = (
        g.Transpose(
            g.Reshape(layers.get(name, linear)(g, x, name), list(split)),
            perm=[0, 2, 3, 1] if name == "k" else [0, 2, 1, 3],
        )
        for name in "qkv"
    )
    return g.model(y=g.MatMul(g.Softmax(g.MatMul(q, k), axis=-1), v))


# Each with the products that are left.
CASES = {
    "bert": ({}, 1),
    "whisper": ({"q": scaled, "k": without_bias}, 1),
    "no_biases": (dict.fromkeys("qkv", without_bias), 1),
    "transposed": (dict.fromkeys("qkv", transposed), 1),
    "one_transposed": ({"v": transposed}, 2),
    "cross_attention": ({"q": other_input}, 2),
    "scaled_values": ({"v": scaled}, 2),
    "activation": ({"q": rectified}, 2),
    "read_twice": ({"k": read_twice}, 3),
    "batches_become_tokens": ({"split": (1, -1, WIDTH // FEATURES, FEATURES)}, 3),
}


@pytest.mark.parametrize("name", CASES)
def test_products_are_joined(gpu, name):
    settings, products = CASES[name]
    feeds = [{"x": noise(*sizes, WIDTH)} for sizes in [(1, 5), (2, 3)]]
    model = agree([wgk.Device("cpu"), gpu], attention(**settings), *feeds)
    ops = [node.op for node in model.profile(feeds[-1])]
    assert "FusedAttention" in ops
    assert sum(op.endswith(("Product", "MatMul")) for op in ops) == products


def test_joined_weights_take_no_second_copy():
    gpu, file = wgk.Device("gpu"), attention().SerializeToString()
    sizes = []
    for load in (unfused, wgk.Model):
        model = load(file, gpu)
        model.warm()
        sizes.append(gpu.memory().live_bytes)
        del model
    assert sizes[1] < sizes[0] + WEIGHTS["q"].nbytes
