"""What ONNX Runtime and ONNX's reference make of a call."""

import re
import warnings

import experts
import language
import numpy as np
import onnxruntime
import vision
from onnx import helper
from onnx.reference import ReferenceEvaluator
from onnx_node import node_of, onnx_dtype, opset_for
from unsigned_weights import make_weights_unsigned

SPELLED_OUT = vision.SPELLED_OUT | language.SPELLED_OUT

# The newest that ONNX Runtime takes, unless the operator is newer.
OPSET = 24
OTHER_OPSETS = {"Multinomial": 21, "CausalConvWithState": 29, "LinearAttention": 29}
OPTIONS = onnxruntime.SessionOptions()
OPTIONS.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
OPTIONS.intra_op_num_threads = 1
OPTIONS.log_severity_level = 4


class Graph:
    def __init__(self, sample):
        old_form = sample.op.name.partition("-")[2]
        self.opset = sample.attributes.get("opset", int(old_form or OPSET))
        if "left_window_size" in sample.attributes:
            self.opset = 25
        self.opset = OTHER_OPSETS.get(sample.op.name, self.opset)
        self.nodes = []
        self.feeds = {}
        self.outputs = []  # Where they are not the last node's.
        # wgk rounds float16 arithmetic once, at the end, and the oracles after every step.
        self.widens = any(sample.bounds)
        self.inputs = ["" if x is None else self.feed(x) for x in sample.inputs]

    def feed(self, array):
        name = f"x{len(self.feeds)}"
        array = np.asarray(array)
        wide = self.widens and array.dtype.name in ("float16", "bfloat16")
        self.feeds[name] = array.astype(np.float32) if wide else array
        return name

    def add(self, op, *inputs, count=1, **attributes):
        outputs = [f"y{len(self.nodes)}_{i}" for i in range(count)]
        self.nodes.append(helper.make_node(op, inputs, outputs, **attributes))
        return outputs[0]

    def model(self):
        ports = [
            helper.make_tensor_value_info(name, onnx_dtype(x.dtype), x.shape)
            for name, x in self.feeds.items()
        ]
        names = self.outputs or self.nodes[-1].output
        outputs = [helper.make_empty_tensor_value_info(name) for name in names]
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        graph = helper.make_graph(self.nodes, "sample", ports, outputs)
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def add_plain(graph, sample):
    graph.opset = opset_for(sample.op, sample.attributes, graph.opset)
    node = node_of(sample.op, sample.attributes, graph.inputs, graph.opset, graph.feed)
    node.output.extend(f"y{len(graph.nodes)}_{i}" for i in range(len(sample.bounds)))
    graph.nodes.append(node)


def add_product(graph, a, b, c=None, *, beta=1.0, activation="Identity", **attributes):
    y = graph.add("FusedMatMul", a, b, domain="com.microsoft", **attributes)
    if c and beta != 0:
        y = graph.add("Add", y, graph.add("Mul", c, graph.feed(np.float32(beta))))
    return add_activation(graph, y, activation)


def add_activation(graph, y, activation):
    if activation == "GeluTanh":
        return graph.add("Gelu", y, approximate="tanh")
    if activation == "Silu":
        return graph.add("Mul", y, graph.add("Sigmoid", y))
    return graph.add(activation, y)


def add_quantized_product(graph, a, *inputs, epsilon=1e-5, activation="Identity", **attributes):
    def product(codes, scales, zero_points, bias):
        operands = a, codes, scales, zero_points, "", bias
        return graph.add("MatMulNBits", *operands, domain="com.microsoft", **attributes)

    inputs += ("",) * (10 - len(inputs))
    gate, up, (norm_scale, residual) = inputs[:4], inputs[4:8], inputs[8:]
    if norm_scale:
        a = graph.add("RMSNormalization", a, norm_scale, epsilon=epsilon)
    y = add_activation(graph, product(*gate), activation)
    y = graph.add("Mul", y, product(*up)) if up[0] else y
    return graph.add("Add", y, residual) if residual else y


def add_integer_product(graph, *inputs, activation="Identity"):
    y = graph.add("MatMulIntegerToFloat", *inputs, domain="com.microsoft")
    return add_activation(graph, y, activation)


def add_attention(graph, q, k, v, mask=None, *, scale, softcap, guarded, filler=-np.inf, **axes):
    def number(value):
        return graph.feed(np.float32(value))

    def heads(x, letter):
        stored = graph.feeds[x].shape[axes[f"{letter}_axes"][1]]
        return np.arange(*axes.get(f"{letter}_heads", [stored]))

    def for_each_query_head(x, letter):
        count, own = len(heads(q, "q")), heads(x, letter)
        served = graph.feed(own[np.arange(count) * len(own) // count])
        in_order = graph.add("Transpose", x, perm=axes[f"{letter}_axes"])
        return graph.add("Gather", in_order, served, axis=1)

    keys = graph.add("Transpose", for_each_query_head(k, "k"), perm=[0, 1, 3, 2])
    scores = graph.add("MatMul", for_each_query_head(q, "q"), keys)
    scores = graph.add("Mul", scores, number(scale / (softcap or 1)))
    if softcap:
        scores = graph.add("Mul", graph.add("Tanh", scores), number(softcap))
    if mask and graph.feeds[mask].dtype == bool:
        scores = graph.add("Where", mask, scores, number(filler))
    elif mask:
        scores = graph.add("Add", scores, mask)
    weights = graph.add("Softmax", scores)
    if guarded:
        weights = graph.add("Where", graph.add("IsNaN", weights), number(0), weights)
    y = graph.add("MatMul", weights, for_each_query_head(v, "v"))
    return graph.add("Transpose", y, perm=axes["y_axes"])


def add_appended(graph, cache, update, *, start):
    past = graph.feed(graph.feeds[cache][:, :, : start[0]].copy())
    return graph.add("Concat", past, update, axis=2)


def add_appending_attention(graph, q, k, v, mask, keys, values, *, start, **attributes):
    def appended(cache, x, letter):
        heads = slice(*attributes.pop(f"{letter}_heads", [None]))
        added = graph.feeds[x].transpose(attributes[f"{letter}_axes"])[:, heads]
        attributes[f"{letter}_axes"] = [0, 1, 2, 3]
        return graph.feed(np.concatenate([graph.feeds[cache][:, :, : start[0]], added], 2))

    k, v = appended(keys, k, "k"), appended(values, v, "v")
    return add_attention(graph, q, k, v, mask, **attributes)


def add_rotation(graph, x, cos, sin, *, transposed):
    half = graph.feeds[x].shape[3] // 2
    x = graph.add("Transpose", x, perm=[0, 2, 1, 3]) if transposed else x
    low, high = (
        graph.add("Gather", x, graph.feed(first + np.arange(half)), axis=3) for first in (0, half)
    )
    turned = graph.add("Concat", graph.add("Neg", high), low, axis=3)
    return graph.add("Add", graph.add("Mul", x, cos), graph.add("Mul", turned, sin))


def add_cached_attention(graph, *inputs, total_sequence_length, **attributes):
    inputs = [*inputs, *[""] * 7]
    inputs[6] = graph.feed(np.array(total_sequence_length, np.int32))
    while not inputs[-1]:
        inputs.pop()
    y = graph.add("GroupQueryAttention", *inputs, count=3, domain="com.microsoft", **attributes)
    return graph.add("Identity", y)


def add_chain(graph, *inputs, links, constants):
    def value_of(name, text):
        if name == "to":
            return onnx_dtype(text.replace("float16", "float32"))
        return constants[int(text[1:])] if text.startswith("$") else text

    values = list(inputs)
    for op, arguments in re.findall(r"(\w+)\((.*?)\)", links):
        operands = [values[int(word)] for word in arguments.split(", ") if word.isdigit()]
        named = re.findall(r"(\w+)=([^,]+)", arguments)
        values.append(graph.add(op, *operands, **{k: value_of(k, text) for k, text in named}))


def add_packed_conv(graph, x, w, b="", z="", *, transposed=0, group, **attributes):
    x_last, y_last = attributes.pop("x_channels_last"), attributes.pop("y_channels_last")
    activation = attributes.pop("activation", "Identity")
    constants = attributes.pop("activation_params", [])
    weights = graph.feeds[w]
    rank = weights.ndim - 2
    if x_last:
        x = graph.add("Transpose", x, perm=[0, rank + 1, *range(1, rank + 1)])
    if transposed:
        strides = attributes.get("strides", [1] * rank)
        # [taps..., inputs, groups, phases..., outputs], with the taps last to first.
        weights = np.flip(weights, tuple(range(rank)))
        weights = weights.reshape(*weights.shape[:-1], group, *strides, -1)
        pairs = [axis for i in range(rank) for axis in (i, rank + 2 + i)]
        weights = weights.transpose(rank + 1, rank, -1, *pairs)
        weights = weights.reshape(-1, weights.shape[2], *attributes["kernel_shape"])
    else:
        weights = weights.transpose(rank + 1, rank, *range(rank))
    operands = [x, graph.feed(np.ascontiguousarray(weights))] + ([b] if b else [])
    y = graph.add("ConvTranspose" if transposed else "Conv", *operands, group=group, **attributes)
    y = graph.add("Transpose", y, perm=[0, *range(2, rank + 2), 1]) if y_last else y
    y = graph.add("Add", y, z) if z else y
    if activation == "Clip":
        return graph.add("Clip", y, *(graph.feed(np.float32(bound)) for bound in constants))
    return graph.add(activation, y, **dict(zip(["alpha"], constants, strict=False)))


def add_subpixel_weights(graph, w, *, group, strides, dilations):
    """No node does this, so NumPy stands in."""
    weights = graph.feeds[w]
    for axis, (stride, dilation) in enumerate(zip(strides, dilations, strict=True)):
        # Each axis of the kernel in turn is spread out, and becomes two: taps and phases.
        taps = np.moveaxis(weights, 2 + 2 * axis, 0)
        places = np.arange(len(taps)) * (dilation if stride > 1 else 1)
        spread = np.zeros((places[-1] // stride + 1, stride, *taps.shape[1:]), taps.dtype)
        spread[places // stride, places % stride] = taps
        weights = np.moveaxis(spread[::-1], (0, 1), (2 + 2 * axis, 3 + 2 * axis))
    weights = weights.reshape(group, -1, *weights.shape[1:])
    weights = weights.transpose(*range(3, weights.ndim, 2), 1, 0, *range(4, weights.ndim, 2), 2)
    return graph.add(
        "Identity", graph.feed(weights.reshape(*weights.shape[: len(strides) + 1], -1))
    )


def add_non_zero_count(graph, x):
    rows = graph.add("NonZero", graph.add("Reshape", x, graph.feed(np.array([-1]))))
    return graph.add("Size", rows)


def add_compress_count(graph, x, condition, axis=None):
    shape = graph.feeds[x].shape
    line = graph.feed(np.zeros(np.prod(shape) if axis is None else shape[axis], np.float32))
    return graph.add("Size", graph.add("Compress", line, condition))


def add_unique_count(graph, x, **attributes):
    graph.add("Unique", x, count=2, **attributes)
    return graph.add("Size", graph.nodes[-1].output[1])


# wgk's own operators, as the nodes that they stand for.
FUSED = {
    "FusedProduct": add_product,
    "FusedMatMulNBits": add_quantized_product,
    "FusedMatMulInteger": add_integer_product,
    "FusedAttention": add_attention,
    "AppendToCache": add_appended,
    "AppendingAttention": add_appending_attention,
    "FusedRotation": add_rotation,
    "CachedAttention": add_cached_attention,
    "PackedConv": add_packed_conv,
    "SubpixelWeights": add_subpixel_weights,
    "Elementwise": add_chain,
    "NonZeroCount": add_non_zero_count,
    "CompressCount": add_compress_count,
    "UniqueCount": add_unique_count,
}


def graph_of(sample):
    graph = Graph(sample)
    if sample.op.name in SPELLED_OUT:
        SPELLED_OUT[sample.op.name](graph, *graph.inputs, **sample.attributes)
    elif experts.stands_in_for(sample):
        experts.add_stand_in(graph, sample)
    elif sample.op.domain == "wgk":
        FUSED[sample.op.name](graph, *graph.inputs, **sample.attributes)
    else:
        add_plain(graph, sample)
    return graph


def by_onnxruntime(graph):
    if re.search("LSTM|GRU|RNN", graph.nodes[0].op_type) and graph.feeds["x0"].size == 0:
        raise NotImplementedError("it would end the process on an empty X")
    model = graph.model()
    feeds = make_weights_unsigned(model, graph.feeds)
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), OPTIONS, providers=["CPUExecutionProvider"]
    )
    return session.run(None, feeds)


def by_reference(graph):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return [np.asarray(y) for y in ReferenceEvaluator(graph.model()).run(None, graph.feeds)]


ORACLES = {"ONNX Runtime": by_onnxruntime, "ONNX's reference": by_reference}
