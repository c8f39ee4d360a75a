"""Operators that neither oracle runs on a CPU, as the nodes that they stand for."""

import numpy as np
from sequences import ON_SEQUENCES


def channels_first(graph, x, rank):
    return graph.add("Transpose", x, perm=[0, rank - 1, *range(1, rank - 1)])


def channels_back(graph, y, rank):
    return graph.add("Transpose", y, perm=[0, *range(2, rank), 1])


def add_channels_last_pool(graph, x, *, op, **attributes):
    rank = graph.feeds[x].ndim
    return channels_back(graph, graph.add(op, channels_first(graph, x, rank), **attributes), rank)


def add_group_norm(
    graph, x, gamma, beta, skip="", bias="", *, groups, activation, channels_last, num_outputs=1
):
    shape = graph.feeds[x].shape
    by_channel = [1] * len(shape)
    by_channel[-1 if channels_last else 1] = len(graph.feeds[gamma])
    if skip and graph.feeds[skip].shape != shape:
        graph.feeds[skip] = graph.feeds[skip].reshape(shape[0], *by_channel[1:])
    if bias:
        graph.feeds[bias] = graph.feeds[bias].reshape(by_channel)
    total = graph.add("Sum", *filter(None, (x, skip, bias)))
    y = channels_first(graph, total, len(shape)) if channels_last else total
    rows = graph.add("Reshape", y, graph.feed(np.array([0, groups, -1])))
    plain = [graph.feed(np.full(groups, value, np.float32)) for value in (1, 0)]
    if all(shape):  # ONNX Runtime ends the process on empty rows.
        rows = graph.add("InstanceNormalization", rows, *plain)
    y = graph.add("Reshape", rows, graph.add("Shape", y), allowzero=1)
    for name, op in (gamma, "Mul"), (beta, "Add"):
        y = graph.add(op, y, graph.feed(graph.feeds[name].reshape(-1, *[1] * (len(shape) - 2))))
    y = graph.add("Swish", y) if activation else y
    y = channels_back(graph, y, len(shape)) if channels_last else y
    if num_outputs == 2:
        both = graph.add("Concat", y, total, axis=0)
        graph.add("Split", both, graph.feed(np.array([shape[0]] * 2)), count=2)


def add_bias_softmax(graph, x, bias, *, axis, is_inner_broadcast):
    graph.opset = 11
    graph.add("Softmax", graph.add("Add", x, bias), axis=axis)


def add_bias_split_gelu(graph, x, bias):
    graph.add("Split", graph.add("Add", x, bias), count=2, axis=-1, num_outputs=2)
    values, gates = graph.nodes[-1].output
    graph.add("Mul", values, graph.add("Gelu", gates))


def add_suppression_count(
    graph, *inputs, max_output_boxes_per_class, iou_threshold, center_point_box, **filters
):
    limits = np.int64(max_output_boxes_per_class), iou_threshold, *filters.values()
    operands = *inputs, *map(graph.feed, limits)
    rows = graph.add("NonMaxSuppression", *operands, center_point_box=center_point_box)
    graph.add("Squeeze", graph.add("Shape", rows, end=1))


SPELLED_OUT = {
    **ON_SEQUENCES,
    "BiasAdd": lambda graph, x, bias, skip: graph.add("Add", graph.add("Add", x, bias), skip),
    "BiasSoftmax": add_bias_softmax,
    "BiasSplitGelu": add_bias_split_gelu,
    "NonMaxSuppressionCount": add_suppression_count,
    "ChannelsLastPool": add_channels_last_pool,
    "GroupNorm": add_group_norm,
    "SkipGroupNorm": add_group_norm,
}
