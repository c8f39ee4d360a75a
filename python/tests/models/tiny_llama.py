"""A small decoder with seeded weights, in the nodes of GenAI's builder or in those of Optimum."""

import numpy as np
from builder import Builder
from onnx import helper

LAYERS, HEADS, KV_HEADS, FEATURES, VOCABULARY, POSITIONS = 2, 4, 2, 16, 96, 1200
HIDDEN = HEADS * FEATURES
MICROSOFT = {"domain": "com.microsoft"}
ANGLES = np.outer(np.arange(POSITIONS), 1e4 ** -np.linspace(0, 1, FEATURES // 2))
CACHES = [f"{layer}.{kind}" for layer in range(LAYERS) for kind in ("key", "value")]


def grouped_attention(g, qkv, layer, mask):
    return g.GroupQueryAttention(
        *(qkv, "", "", f"past_key_values.{layer}.key", f"past_key_values.{layer}.value"),
        g.Cast(g.Sub(g.ReduceSum(mask, [1], keepdims=0), [1]), to=6),
        g.Cast(g.Gather(g.Shape(mask), 1), to=6),
        *(function(ANGLES).astype(np.float32) for function in (np.cos, np.sin)),
        num_heads=HEADS,
        kv_num_heads=KV_HEADS,
        do_rotary=1,
        outputs=3,
        **MICROSOFT,
    )


def rotated(g, x):
    angles = np.tile(ANGLES, 2).astype(np.float32)
    cos, sin = (g.Unsqueeze(g.Gather(f(angles), "position_ids"), [1]) for f in (np.cos, np.sin))
    low, high = g.Split(x, axis=3, outputs=2)
    return g.Add(g.Mul(x, cos), g.Mul(g.Concat(g.Neg(high), low, axis=3), sin))


def plain_attention(g, qkv, layer, mask):
    sizes = [HIDDEN, KV_HEADS * FEATURES, KV_HEADS * FEATURES]
    q, *new = (
        g.Transpose(g.Reshape(part, [0, 0, -1, FEATURES]), perm=[0, 2, 1, 3])
        for part in g.Split(qkv, sizes, axis=2, outputs=3)
    )
    q, new[0] = rotated(g, q), rotated(g, new[0])
    k, v = (
        g.Concat(f"past_key_values.{layer}.{kind}", part, axis=2)
        for kind, part in zip(("key", "value"), new, strict=True)
    )
    # One layer repeats its heads as exports do, and the other in a way that no rule knows.
    if layer == 0:
        stretch = [1, 1, HEADS // KV_HEADS, 1, 1]
        keys, values = (
            g.Reshape(g.Expand(g.Unsqueeze(part, [2]), stretch), [0, HEADS, -1, FEATURES])
            for part in (k, v)
        )
    else:
        served = np.arange(HEADS) * KV_HEADS // HEADS
        keys, values = (g.Gather(part, served, axis=1) for part in (k, v))
    cached = g.Gather(g.Shape(f"past_key_values.{layer}.key"), 2)
    total = g.Add(cached, g.Gather(g.Shape(qkv), 1))
    earlier = g.LessOrEqual(g.Range(0, total, 1), g.Unsqueeze("position_ids", [2]))
    visible = g.And(earlier, g.Cast(mask, to=9))
    scores = g.Mul(g.MatMul(q, g.Transpose(keys, perm=[0, 1, 3, 2])), FEATURES**-0.5)
    heads = g.MatMul(g.Softmax(g.Add(scores, g.Where(visible, 0.0, -1e30))), values)
    return g.Reshape(g.Transpose(heads, perm=[0, 2, 1, 3]), [0, 0, HIDDEN]), k, v


def build(exporter, vocabulary=VOCABULARY, spoil=None):
    """With `spoil`, that token's embedding is NaN."""
    random = np.random.default_rng(0)

    def weight(rows, columns):
        return (random.standard_normal((rows, columns)) * 1.5 / rows**0.5).astype(np.float32)

    def normalized(x):
        return g.Div(x, g.Sqrt(g.Add(g.ReduceMean(g.Pow(x, 2.0), axes=[-1]), 1e-5)))

    g, genai = Builder(), exporter == "genai"
    table = 8 * weight(vocabulary, HIDDEN)
    if spoil is not None:
        table[spoil] = np.nan
    x = g.Gather(table, g.input("input_ids", ["batch", "length"], np.int64))
    mask = g.input("attention_mask", ["batch", "total"], np.int64)
    if not genai:
        x = g.Add(
            x,
            g.Gather(
                30 * weight(POSITIONS, HIDDEN),
                g.input("position_ids", ["batch", "length"], np.int64),
            ),
        )
    for name in CACHES:
        g.input(
            f"past_key_values.{name}", ["batch", KV_HEADS, "past", "dim" if genai else FEATURES]
        )
    presents = []
    for layer in range(LAYERS):
        qkv = g.MatMul(normalized(x), weight(HIDDEN, (HEADS + 2 * KV_HEADS) * FEATURES))
        mixed, *present = (grouped_attention if genai else plain_attention)(g, qkv, layer, mask)
        presents += present
        x = g.Add(x, g.MatMul(mixed, weight(HIDDEN, HIDDEN)))
    model = g.model(logits=g.MatMul(normalized(x), weight(HIDDEN, vocabulary)))
    model.graph.output[0].CopyFrom(
        helper.make_tensor_value_info("logits", 1, ["batch", "length", vocabulary])
    )
    renamed = {value: f"present.{name}" for value, name in zip(presents, CACHES, strict=True)}
    for node in model.graph.node:
        for names in (node.input, node.output):
            names[:] = [renamed.get(name, name) for name in names]
    model.graph.output.extend(
        helper.make_tensor_value_info(name, 1, None) for name in renamed.values()
    )
    return model.SerializeToString()


def logits_after(session, tokens):
    """From ONNX Runtime, with no cache."""
    inputs = {
        "input_ids": np.array([tokens]),
        "attention_mask": np.ones((1, len(tokens)), np.int64),
        "position_ids": np.arange(len(tokens))[None],
        **{
            f"past_key_values.{name}": np.zeros((1, KV_HEADS, 0, FEATURES), np.float32)
            for name in CACHES
        },
    }
    feed = {port.name: inputs[port.name] for port in session.get_inputs()}
    return session.run(["logits"], feed)[0][0, -1]
