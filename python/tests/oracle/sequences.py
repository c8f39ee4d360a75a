"""Attention operators that ONNX Runtime runs only on CUDA, or only on buffers that it may change.
NumPy lays their inputs out for ONNX's own Attention."""

from itertools import pairwise

import numpy as np


def add_sequences(graph, q, k, v, hidden, **attributes):
    """Q is [token, head, feature], K and V likewise, and `hidden` is added to the scores."""
    heads_first = (graph.feed(x.transpose(1, 0, 2)[np.newaxis]) for x in (q, k, v))
    y = graph.add("Attention", *heads_first, graph.feed(hidden.astype(np.float32)), **attributes)
    y = graph.add("Transpose", y, perm=[0, 2, 1, 3])
    return graph.add("Reshape", y, graph.feed(np.array([len(q), -1])))


def add_packed(graph, parts, starts, bias, num_heads):
    starts = graph.feeds[starts]
    hidden = np.full((1, num_heads, starts[-1], starts[-1]), -np.inf)
    for sequence, (first, end) in enumerate(pairwise(starts)):
        own = graph.feeds[bias][sequence % len(graph.feeds[bias])] if bias else None
        hidden[0, :, first:end, first:end] = own[:, : end - first, : end - first] if bias else 0
    add_sequences(graph, *(x.reshape(len(x), num_heads, -1) for x in parts), hidden)


def add_packed_multi_head(graph, q, k, v, bias, _offsets, starts, scores_bias="", *, num_heads):
    x = graph.feeds[q]
    parts = (
        [x, graph.feeds[k], graph.feeds[v]] if k else np.moveaxis(x, 2, 0).reshape(3, len(x), -1)
    )
    width = parts[0].shape[1]
    if bias:
        parts = map(np.add, parts, np.split(graph.feeds[bias], [width, 2 * width]))
    add_packed(graph, parts, starts, scores_bias, num_heads)


def add_packed_attention(graph, x, w, bias, _offsets, starts, scores_bias="", **attributes):
    joined = graph.feeds[x] @ graph.feeds[w] + graph.feeds[bias]
    width = attributes.get("qkv_hidden_sizes", [joined.shape[1] // 3])[0]
    parts = np.split(joined, [width, 2 * width], axis=1)
    add_packed(graph, parts, starts, scores_bias, attributes["num_heads"])


def add_paged(graph, *names, is_causal, num_outputs, **attributes):
    """GroupQueryAttention for each sequence, on the pages that it owns."""
    names += ("",) * (14 - len(names))
    keys, values, starts, pasts, table = (graph.feeds[name] for name in names[3:8])
    results = []
    for (first, end), past, pages in zip(pairwise(starts), pasts, table, strict=True):
        if first == end:
            continue
        added = [
            name and graph.feed(graph.feeds[name][np.newaxis, first:end]) for name in names[:3]
        ]
        earlier = [np.concatenate(cache[pages])[:past].swapaxes(0, 1) for cache in (keys, values)]
        total = np.int32(past + end - first)
        operands = *(x[np.newaxis] for x in earlier), np.array([total - 1]), total
        inputs = [
            *added,
            *map(graph.feed, operands),
            *names[8:10],
            "",
            "",
            names[11],
            "",
            "",
            *names[12:],
        ]
        results.append(add_group_query(graph, inputs, causal=is_causal, **attributes))
    graph.add("Squeeze", graph.add("Concat", *results, axis=1), graph.feed(np.array([0])))


def add_group_query(graph, inputs, **attributes):
    while not inputs[-1]:
        inputs.pop()
    return graph.add("GroupQueryAttention", *inputs, count=3, domain="com.microsoft", **attributes)


def add_sparse(graph, *names, sparse_block_size, total_sequence_length, num_outputs, **attributes):
    offsets, entries, lengths = (graph.feeds[names[place]] for place in (5, 6, 8))
    (total,), queries = total_sequence_length, graph.feeds[names[0]].shape[1]
    side = offsets.shape[1] - 1
    blocks = np.full((len(offsets), side, side), -np.inf, np.float32)
    for layout, row in np.ndindex(len(offsets), side):
        blocks[layout, row, entries[layout, offsets[layout, row] : offsets[layout, row + 1]]] = 0
    dense = blocks.repeat(sparse_block_size, 1).repeat(sparse_block_size, 2)
    dense = np.tile(dense, (attributes["num_heads"] // len(dense), 1, 1))
    bias = np.stack([dense[:, end - queries : end, :total] for end in lengths])
    inputs = [
        *names[:5],
        graph.feed(lengths - 1),
        graph.feed(np.int32(total)),
        *(names[9:] or ["", ""]),
        "",
        graph.feed(bias),
    ]
    graph.add("Identity", add_group_query(graph, inputs, **attributes))


def add_gated_position_bias(graph, q, q_bias, positions, w, bias, eco_a, offsets="", *, num_heads):
    if offsets:
        rows, places = graph.feeds[q], graph.feeds[offsets]
        padded = np.zeros((places.size, rows.shape[1]), rows.dtype)
        padded[places.flat[: len(rows)]] = rows
        q = graph.feed(padded.reshape(*places.shape, rows.shape[1]))
    size, columns = graph.feeds[w].shape
    q = graph.add(
        "Reshape", graph.add("Add", q, q_bias), graph.feed(np.array([0, 0, num_heads, size]))
    )
    logits = graph.add(
        "Add", graph.add("MatMul", graph.add("Transpose", q, perm=[0, 2, 1, 3]), w), bias
    )
    halves = graph.feed(np.eye(2, dtype=np.float32).repeat(columns // 2, 0))
    u = graph.add(
        "Split",
        graph.add("Sigmoid", graph.add("MatMul", logits, halves)),
        count=2,
        axis=-1,
        num_outputs=2,
    )
    r = graph.nodes[-1].output[1]
    gate = graph.add(
        "Mul", u, graph.add("Sub", graph.add("Mul", r, eco_a), graph.feed(np.float32(1)))
    )
    graph.add("Mul", graph.add("Add", gate, graph.feed(np.float32(2))), positions)


ON_SEQUENCES = {
    "GatedRelativePositionBias": add_gated_position_bias,
    "PackedAttention": add_packed_attention,
    "PackedMultiHeadAttention": add_packed_multi_head,
    "PagedAttention": add_paged,
    "SparseAttention": add_sparse,
}
