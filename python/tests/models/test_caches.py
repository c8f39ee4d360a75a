"""Attention whose cache lasts from one call to the next."""

import numpy as np
import onnxruntime
from builder import Builder
from test_fusion import noise

import wgk

HEADS = {"num_heads": 4, "kv_num_heads": 2}
SIZE = 8


def ints(*values):
    return np.array(values, np.int32)


def node_model(op, feeds, count, **attributes):
    """One node, whose inputs are `feeds` in their order."""
    g = Builder()
    inputs = [g.input(name, x.shape, x.dtype) for name, x in feeds.items()]
    results = getattr(g, op)(*inputs, outputs=3, domain="com.microsoft", **HEADS, **attributes)
    del g.nodes[0].output[count:]
    return g.model(**dict(zip("ykv"[:count], results, strict=False)))


def test_a_paged_cache_on_the_device_keeps_what_each_run_appends(devices):
    tokens = 7
    x = noise(tokens, 8 * SIZE)
    q, k, v = np.split(x, [4 * SIZE, 6 * SIZE], axis=1)
    whole = wgk.call(
        "Attention", [q[None], k[None], v[None]], q_num_heads=4, kv_num_heads=2, is_causal=1
    ).numpy()[0]
    for device in devices:
        empty = np.full((5, 2, 2, SIZE), np.nan, np.float32)
        caches = {name: device.upload(empty) for name in ("keys", "values")}
        model = None
        for token in range(tokens):
            row = {"q": q[[token]], "k": k[[token]], "v": v[[token]]}
            lists = {"starts": ints(0, 1), "past": ints(token), "pages": ints([3, 0, 4, 1])}
            feeds = {**row, **caches, **lists}
            proto = node_model("PagedAttention", feeds, 1)
            model = model or wgk.Model(proto.SerializeToString(), device)
            np.testing.assert_allclose(model.run(feeds)["y"].numpy()[0], whole[token], atol=1e-5)
        np.testing.assert_array_equal(caches["values"].numpy()[4].reshape(2, -1), v[4:6])


def test_sparse_attention_matches_onnx_runtime_on_shared_buffers(devices):
    queries, total = 20, 55
    q, k, v = np.split(noise(2, queries, 8 * SIZE), [4 * SIZE, 6 * SIZE], axis=2)
    keys, values = noise(2, 2, 2, 64, SIZE)
    feeds = {
        "query": q,
        "key": k,
        "value": v,
        "keys": keys,
        "values": values,
        "rows": ints([0, 1, 2, 4, 6], [0, 1, 3, 4, 7]),
        "columns": ints([0, 1, 0, 2, 1, 3, -1], [0, 0, 1, 2, 0, 2, 3]),
        "total": np.array(total, np.int32),
        # ONNX Runtime gives garbage for a sequence that is shorter than the total.
        "lengths": ints(total, total),
    }
    proto = node_model("SparseAttention", feeds, 3, sparse_block_size=16)
    found = [wgk.Model(proto.SerializeToString(), device).run(feeds) for device in devices]

    session = onnxruntime.InferenceSession(proto.SerializeToString())
    binding = session.io_binding()
    held = {name: onnxruntime.OrtValue.ortvalue_from_numpy(x.copy()) for name, x in feeds.items()}
    for name, value in held.items():
        binding.bind_ortvalue_input(name, value)
    binding.bind_output("y")
    binding.bind_ortvalue_output("k", held["keys"])
    binding.bind_ortvalue_output("v", held["values"])
    session.run_with_iobinding(binding)
    for name, expected in zip("ykv", binding.copy_outputs_to_cpu(), strict=True):
        for outputs in found:
            np.testing.assert_allclose(outputs[name].numpy(), expected, atol=1e-5)
