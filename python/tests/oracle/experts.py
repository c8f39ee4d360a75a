"""Mixtures of experts and fused projections, where neither oracle runs them on a CPU."""

import numpy as np

MICROSOFT = "com.microsoft"


def add_projections(graph, inputs, widths, epsilon, sizes):
    """Gives the sum with the skip, and a product for each N among `widths`."""
    a, skip, norm_scale, *weights = *inputs, ""
    total = graph.add("Sum", *filter(None, (a, skip)))
    x = graph.add("RMSNormalization", total, norm_scale, epsilon=epsilon) if norm_scale else total
    return total, [
        graph.add("MatMulNBits", x, codes, scales, "", "", bias, N=n, domain=MICROSOFT, **sizes)
        for n, codes, scales, bias in zip(widths, *[iter(weights)] * 3, strict=False)
    ]


def add_mlp(graph, *inputs, N, activation, num_outputs=1, **sizes):
    total, (gate, up) = add_projections(graph, inputs, [N, N], 1e-5, sizes)
    y = graph.add("Mul", graph.add("Mul", gate, graph.add("Sigmoid", gate)), up)
    graph.outputs = [y, total][:num_outputs]


def add_qkv(graph, *inputs, Nq, Nkv, num_outputs=3, **sizes):
    total, products = add_projections(graph, inputs, [Nq, Nkv, Nkv], 1e-6, sizes)
    graph.outputs = [*products, total][:num_outputs]


def add_plain_bnb4(graph, a, *weights, **attributes):
    """ONNX Runtime transposes whatever transB says, so it only decodes the weights here."""
    identity = graph.feed(np.eye(attributes["K"], dtype=np.float32))
    decoded = graph.add(
        "MatMulBnb4", identity, *weights, domain=MICROSOFT, **attributes | {"transB": 1}
    )
    graph.add("MatMul", a, graph.add("Transpose", decoded))


def dequantized(graph, weights, scales, zero_points, bits):
    """[experts, N, K]"""
    if not scales:
        return graph.feeds[weights]

    def codes(name):
        packed = graph.feeds[name]
        spread = (packed[..., None] >> np.arange(0, 8, bits)) % 2**bits
        return spread.reshape(*packed.shape[:-1], packed.shape[-1] * 8 // bits).astype(np.float32)

    values, scale = codes(weights), graph.feeds[scales]
    zero = codes(zero_points)[..., : scale.shape[-1]] if zero_points else scale * 0 + 2**bits / 2
    blocks = values.reshape(*scale.shape, values.size // max(scale.size, 1))
    return ((blocks - zero[..., None]) * scale[..., None]).reshape(values.shape)


def add_expert_matmul(graph, x, experts, weights, scales="", zero_points="", *, bits, block_size):
    chosen = dequantized(graph, weights, scales, zero_points, bits)[graph.feeds[experts]]
    rows = graph.add("Unsqueeze", x, graph.feed(np.array([1])))
    return graph.add("MatMul", rows, graph.feed(chosen.swapaxes(2, 3).copy()))


def hidden_of(x, linear, given):
    kind, limit = given["activation_type"], given.get("swiglu_limit", np.inf)
    if kind != "swiglu":
        gelu = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
        relu, silu = np.maximum(x, 0), x / (1 + np.exp(-x))
        plain = {"relu": relu, "relu2": relu**2, "silu": silu, "identity": x}
        return plain.get(kind, gelu) * linear
    after = given.get("swiglu_limit_after_activation")
    gate = x if after else np.minimum(x, limit)
    swish = gate / (1 + np.exp(-given.get("activation_alpha", 1) * gate))
    bounded = np.clip(linear, -limit, limit) + given.get("activation_beta", 0)
    return (np.minimum(swish, limit) if after else swish) * bounded


def mixture_by_numpy(graph, names, given):
    """Every expert takes every token."""

    def layer(name, x):
        parts = (
            names.get(f"{name}_{part}") for part in ("experts_weights", "scales", "zero_points")
        )
        weights = dequantized(graph, *parts, given.get("expert_weight_bits"))
        bias = graph.feeds.get(names.get(f"{name}_experts_bias"), np.zeros((1, 1)))
        return x @ weights.swapaxes(1, 2).astype(float) + bias[:, None]

    tokens, logits = graph.feeds[names["input"]], graph.feeds[names["router_probs"]]
    x = tokens.reshape(-1, tokens.shape[-1])
    gate, linear = layer("fc1", x), layer("fc3", x) if "fc3_experts_weights" in names else 1
    if given["swiglu_fusion"] == 1:
        gate, linear = gate[..., ::2], gate[..., 1::2]
    elif given["swiglu_fusion"] == 2:
        gate, linear = np.split(gate, 2, -1)
    results = layer("fc2", hidden_of(gate, linear, given))

    softmax = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    places = logits.argsort(1, kind="stable").argsort(1)
    weights = graph.feeds.get(names.get("router_weights"), softmax)
    weights = weights * (places >= logits.shape[1] - given["k"])
    if given["normalize_routing_weights"] or (
        "fc1_scales" in names and "router_weights" not in names
    ):
        weights = weights / weights.sum(1, keepdims=True)
    return np.einsum("te,eth->th", weights, results).reshape(tokens.shape).astype(np.float32)


SPELLED_OUT = {
    "MatMulBnb4": add_plain_bnb4,
    "MatMulNBitsMlp": add_mlp,
    "MatMulNBitsQkv": add_qkv,
    "ExpertMatMul": add_expert_matmul,
}


def by_name(sample, values):
    places = zip(sample.op.inputs, sample.inputs, values, strict=False)
    return {spec.name: value for spec, given, value in places if given is not None}


def stands_in_for(sample):
    """Whether ONNX Runtime lacks this call on the CPU."""
    given = sample.attributes
    if sample.op.name not in ("MoE", "QMoE"):
        return sample.op.name in SPELLED_OUT and not given.get("transB")
    return (
        given["activation_type"] in ("relu2", "geglu")
        or given["swiglu_fusion"] == 2
        or given.get("swiglu_limit_after_activation")
        or "fc3_experts_weights" in by_name(sample, sample.inputs)
        # There it rounds the activations to 8 bits.
        or (given.get("expert_weight_bits") == 8 and given["block_size"] > 0)
    )


def add_stand_in(graph, sample):
    if sample.op.name in SPELLED_OUT:
        SPELLED_OUT[sample.op.name](graph, *graph.inputs, **sample.attributes)
    else:
        y = mixture_by_numpy(graph, by_name(sample, graph.inputs), sample.attributes)
        graph.add("Identity", graph.feed(y))
