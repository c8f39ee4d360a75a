"""GPT-2 with a key and value cache, from published weights, in the nodes that exporters use."""

import numpy as np
from builder import Builder, gelu_tanh, layer_norm

LAYERS, HEADS, FEATURES = 6, 12, 64


def build(weights):
    g = Builder(opset=14)
    ids = g.input("input_ids", ["batch", "length"], np.int64)
    past = [g.input(f"past_{i}", ["batch", HEADS, "before", FEATURES]) for i in range(2 * LAYERS)]

    def pair(name):
        return weights[f"transformer.{name}.weight"], weights[f"transformer.{name}.bias"]

    def size(x, axis):
        return g.Gather(g.Shape(x), axis)

    def reshaped(x, like, *last):
        sizes = [g.Unsqueeze(size(like, axis), [0]) for axis in (0, 1)]
        return g.Reshape(x, g.Concat(*sizes, list(last), axis=0))

    def dense(x, name):
        weight, bias = pair(name)
        return reshaped(g.Gemm(g.Reshape(x, [-1, len(weight)]), weight, bias), x, len(bias))

    before = size(past[0], 2)
    after = g.Add(before, size(ids, 1))
    positions = g.Range(before, after, 1)
    visible = g.LessOrEqual(g.Range(0, after, 1), g.Unsqueeze(positions, [1]))
    mask = g.Where(visible, 0.0, np.finfo(np.float32).min)
    table = g.weight(weights["transformer.wte.weight"])
    x = g.Add(g.Gather(table, ids), g.Gather(weights["transformer.wpe.weight"], positions))

    present = {}
    for layer in range(LAYERS):
        name = f"h.{layer}"
        packed = dense(layer_norm(g, x, *pair(f"{name}.ln_1")), f"{name}.attn.c_attn")
        q, *new = (
            g.Transpose(reshaped(part, part, HEADS, FEATURES), perm=[0, 2, 1, 3])
            for part in g.Split(packed, axis=2, outputs=3)
        )
        k, v = (g.Concat(past[2 * layer + i], new[i], axis=2) for i in (0, 1))
        present |= {f"present_{2 * layer}": k, f"present_{2 * layer + 1}": v}
        scores = g.Div(g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2])), FEATURES**0.5)
        heads = g.MatMul(g.Softmax(g.Add(scores, mask), axis=-1), v)
        merged = reshaped(g.Transpose(heads, perm=[0, 2, 1, 3]), x, HEADS * FEATURES)
        x = g.Add(x, dense(merged, f"{name}.attn.c_proj"))
        hidden = dense(layer_norm(g, x, *pair(f"{name}.ln_2")), f"{name}.mlp.c_fc")
        x = g.Add(x, dense(gelu_tanh(g, hidden), f"{name}.mlp.c_proj"))
    logits = g.MatMul(layer_norm(g, x, *pair("ln_f")), g.Transpose(table))
    return g.model(logits=logits, **present)
