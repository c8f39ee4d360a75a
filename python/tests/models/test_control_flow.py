"""If, Loop, Scan, functions, and sizes that depend on data."""

import os
import signal
import threading

import numpy as np
import pytest
from builder import Builder
from judge import agree, noise, parsed

import wgk

I64 = np.int64


def test_a_branch_follows_the_host_or_the_data(devices):
    model = parsed("""
        g (float[n, 3] x, bool[1] flag) => (float[?, ?] y, float[?, ?] z) {
            y = If(flag) <
                then_branch = t () => (float[?, ?] a) { a = Transpose(x) },
                else_branch = e () => (float[?, ?] b) { b = Concat<axis = 0>(x, x) }>
            total = ReduceSum<keepdims = 0>(y)
            zero = Constant<value_float = 0.0>()
            positive = Greater(total, zero)
            z = If(positive) <
                then_branch = t () => (float[?, ?] c) { c = Identity(y) },
                else_branch = e () => (float[?, ?] d) {
                    d = If(flag) <
                        then_branch = t () => (float[?, ?] f) { f = Neg(x) },
                        else_branch = e () => (float[?, ?] h) { h = Abs(y) }>
                }>
        }""")
    feeds = [
        {"x": sign * abs(noise(rows, 3)), "flag": np.array([flag])}
        for rows, sign in [(2, 1), (5, -1)]
        for flag in (True, False)
    ]
    agree(devices, model, *feeds)


def test_branches_may_differ_in_rank(devices):
    """As PyTorch exports a squeeze of a free size."""
    model = parsed("""
        g (float[n, 4] x) => (float[] y) <int64[1] first = {0}, int64[1] one = {1}> {
            rows = Shape<end = 1>(x)
            single = Equal(rows, one)
            squeezed = If(single) <
                then_branch = t () => (float[] a) { a = Squeeze(x, first) },
                else_branch = e () => (float[] b) { b = Identity(x) }>
            y = Softmax(squeezed)
        }""")
    agree(devices, model, *({"x": noise(rows, 4)} for rows in (1, 3, 1, 2)))


LOOP = """
    g (float[2] x, int64 trips, float limit) => (float[?] grown, float[2] b, float[?, 2] seen) {
        go = Constant<value = bool {1}>()
        grown, a, b, seen = Loop(trips, go, x, x, x) <body = body
            (int64 i, bool on, float[?] list, float[2] p, float[2] q)
            => (bool more, float[?] longer, float[2] p2, float[2] q2, float[2] each) {
                step = Cast<to = 1>(i)
                each = Add(p, step)
                longer = Concat<axis = 0>(list, each)
                p2 = Identity(q)
                q2 = Identity(each)
                most = ReduceMax<keepdims = 0>(each)
                more = Less(most, limit)
            }>
    }"""


def test_a_loop_carries_swaps_grows_and_stacks(devices):
    feeds = [
        {"x": noise(2), "trips": np.array(trips), "limit": np.array(limit, np.float32)}
        for trips, limit in [(3, 1e9), (0, 1e9), (70, 1e9), (100, 20), (-1, 1e9)]
    ]
    agree(devices, parsed(LOOP), *feeds)


def test_nested_loops_count_on_the_host(devices):
    model = parsed("""
        g (float[n] x) => (float[n] y, int64[?] counts) <int64 three = {3}, int64 one = {1}> {
            y, counts = Loop(three, "", x) <body = outer (int64[1] i, bool on, float[n] a)
                => (bool go, float[n] b, int64 count) {
                    scalar = Squeeze(i)
                    count = Add(scalar, one)
                    go = Identity(on)
                    b = Loop(count, "", a) <body = inner (int64 j, bool on2, float[n] c)
                        => (bool go2, float[n] d) { go2 = Identity(on2)  d = Add(c, x) }>
                }>
        }""")
    agree(devices, model, {"x": noise(3)}, {"x": noise(8)})


@pytest.fixture
def ctrl_c():
    """A process that was started in the background ignores it."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_a_loop_that_never_ends_hears_ctrl_c(devices, ctrl_c):
    model = parsed("""
        g (float[2] x) => (float[2] y) {
            y = Loop("", "", x) <body = b (int64 i, bool on, float[2] a) => (bool go, float[2] c) {
                go = Identity(on)
                c = Neg(a)
            }>
        }""")
    for device in devices:
        loaded = wgk.Model(model.SerializeToString(), device)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            loaded.run({"x": noise(2)})
        assert np.asarray(device.upload(np.float32([1])) + 1).tolist() == [2]


def scan(attributes):
    return parsed(f"""
        g (float[3] start, float[?, ?] a, float[?, ?] b) => (float[3] end, float[?, ?] sums) {{
            end, sums = Scan(start, a, b) <num_scan_inputs = 2, {attributes} body = body
                (float[3] s, float[3] p, float[3] q) => (float[3] t, float[3] each) {{
                    product = Mul(s, p)
                    t = Add(product, q)
                    each = Neg(t)
                }}>
        }}""")


@pytest.mark.parametrize(
    ("attributes", "turned"),
    [
        ("", False),
        ("scan_input_directions = [1, 0], scan_output_directions = [1],", False),
        ("scan_input_axes = [0, -1], scan_output_axes = [-1],", True),
    ],
)
def test_a_scan_takes_any_axis_and_direction(devices, attributes, turned):
    feeds = [
        {"start": noise(3), "a": noise(n, 3) / 2, "b": noise(3, n) if turned else noise(n, 3)}
        for n in (1, 4, 40)
    ]
    agree(devices, scan(attributes), *feeds)


def test_a_scan_refuses_inputs_of_two_lengths(gpu):
    model = wgk.Model(scan("").SerializeToString(), gpu)
    with pytest.raises(wgk.Error, match="2 steps of one input and 3 of another"):
        model.run({"start": noise(3), "a": noise(2, 3), "b": noise(3, 3)})


def test_functions_nest_and_pass_attributes_on(devices):
    model = parsed("""
        g (float[n] x) => (float[n] y, float[n] z) {
            y = local.Twice<slope = 0.25>(x)
            z = local.Twice(y)
        }
        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        Twice <slope: float = 0.5> (a) => (c) {
            b = local.Leak<by: float = @slope>(a)
            c = local.Leak(b)
        }
        <domain: "local", opset_import: ["" : 18]>
        Leak <by> (a) => (b) { b = LeakyRelu<alpha: float = @by>(a) }""")
    x = noise(9)
    leak = lambda a, by: np.where(a < 0, a * np.float32(by), a)  # noqa: E731
    for device in devices:
        found = wgk.Model(model.SerializeToString(), device).run({"x": x})
        y = leak(leak(x, 0.25), 0.01)
        np.testing.assert_allclose(np.asarray(found["y"]), y, 1e-6)
        np.testing.assert_allclose(np.asarray(found["z"]), leak(leak(y, 0.5), 0.01), 1e-6)


@pytest.mark.parametrize(
    ("calls", "levels", "words"), [(1, 1, "nest over 32 deep"), (2, 25, "over 250000 nodes")]
)
def test_functions_without_end_are_refused(gpu, calls, levels, words):
    """The first calls itself, and the second would have 2^25 nodes."""
    text = "g (float[1] x) => (float[1] y) { y = local.F0(x) }"
    for i in range(levels):
        callee = "local.F0" if levels == 1 else f"local.F{i + 1}" if i + 1 < levels else "Neg"
        body = f"b = {callee}(a)" if calls == 1 else f"t = {callee}(a) b = {callee}(t)"
        text += (
            f'<domain: "local", opset_import: ["" : 18, "local" : 1]> F{i} (a) => (b) {{{body}}}'
        )
    with pytest.raises(wgk.Error, match=words):
        wgk.Model(parsed(text).SerializeToString(), gpu)


def test_a_size_may_come_from_data(devices):
    model = parsed("""
        g (float[n, m] x, int64[n, m] mask) => (float[n, ?] y, int64[?] places)
            <int64[1] zero = {0}, int64[1] one = {1}, int64 from = {0}, int64 by = {1}> {
            lengths = ReduceSum<keepdims = 0>(mask, one)
            longest = ReduceMax(lengths)
            cut = Slice(x, zero, longest, one)
            y = Exp(cut)
            total = ReduceSum<keepdims = 0>(lengths)
            places = Range(from, total, by)
        }""")
    feeds = [
        {"x": noise(2, 6), "mask": (np.arange(12).reshape(2, 6) % 6 < n).astype(I64)}
        for n in (3, 6, 0, 1)
    ]
    agree(devices, model, *feeds)


def test_a_weight_transposed_before_a_read_is_not_copied(gpu):
    g = Builder()
    x, transposed = g.input("x", ["n", 64]), g.Transpose(noise(40, 64))
    kept = g.Compress(x, g.Greater(g.ReduceMax(x, axes=[1], keepdims=0), 0.0), axis=0)
    model = g.model(y=g.MatMul(kept, transposed))
    feed = {"x": noise(3, 64)}
    agree([gpu], model, feed)
    assert wgk.Model(model.SerializeToString(), gpu).profile(feed)[-1].op == "FusedProduct"


def test_a_shape_may_be_the_result_of_a_call(gpu):
    model = parsed("g (float[6] x, int64[2] shape) => (float[?, ?] y) { y = Reshape(x, shape) }")
    shape = gpu.upload(np.array([2, 1])) + 1
    found = wgk.Model(model.SerializeToString(), gpu).run({"x": noise(6), "shape": shape})
    assert found["y"].shape == (3, 2)
