"""Sequences of tensors inside a model."""

import numpy as np
import pytest
from judge import agree, noise, parsed

import wgk


@pytest.fixture(params=["cut", "passed_on"])
def pieces(request):
    """A split's own readers cut their pieces, and those after an Identity read a real sequence."""

    def model(lengths, attributes=""):
        return parsed(f"""
            g (float[2, n] x, {lengths and lengths + " lengths,"} int64 at) => (y, int64 count) {{
                y = SequenceAt({request.param}, at)
                count = SequenceLength({request.param})
                passed_on = Identity(cut)
                cut = SplitToSequence<axis = -1 {attributes}>(x {lengths and ", lengths"})
            }}""")

    return model


@pytest.fixture
def blamed(request):
    """The node that refuses wrong lengths."""
    is_cut = request.node.callspec.params["pieces"] == "cut"
    return r"node \d \(Sequence" if is_cut else r"node 3 \(SplitToSequence\)"


def feed(size, at, lengths=None, dtype=np.int64):
    given = {} if lengths is None else {"lengths": np.array(lengths, dtype)}
    return {"x": noise(2, size), "at": np.array(at), **given}


@pytest.mark.parametrize("keepdims", [0, 1])
def test_without_lengths_each_piece_has_one_element(devices, pieces, keepdims):
    agree(devices, pieces("", f", keepdims = {keepdims}"), feed(3, 1), feed(5, -1), feed(1, 0))


def test_without_keepdims_only_a_single_length_of_one_drops_the_axis(devices, pieces):
    """The first is PyTorch's unbind. ONNX Runtime fails on the last, which ONNX defines."""
    agree(devices, pieces("int64[?]", ", keepdims = 0"), feed(3, 1, [1, 1, 1]))
    model = agree(devices, pieces("int64", ", keepdims = 0"), feed(3, 1, 1), feed(4, -1, 1))
    np.testing.assert_array_equal(model.run(feed(3, 1, 2))["y"], noise(2, 3)[:, 2:], strict=True)


def test_a_single_length_repeats(devices, pieces):
    cuts = [(6, 1, 2), (7, 3, 2), (7, -1, 3), (2, 0, 5)]
    agree(devices, pieces("int32"), *(feed(*cut, np.int32) for cut in cuts))


def test_a_list_gives_each_length(devices, pieces):
    cuts = [(6, 1, [1, 2, 3]), (6, -1, [1, 2, 3]), (4, 0, [4]), (5, 1, [2, 0, 3]), (5, 1, [0, 5])]
    agree(devices, pieces("int64[?]"), *(feed(*cut) for cut in cuts))


@pytest.mark.parametrize("length", [0, -1])
def test_a_single_length_must_be_positive(gpu, pieces, blamed, length):
    model = wgk.Model(pieces("int64"), gpu)
    with pytest.raises(wgk.Error, match=blamed):
        model.run(feed(6, 0, length))


@pytest.mark.parametrize("cut", [(6, 0, [1, 2]), (6, 0, [3]), (6, 0, [7, -1]), (6, 0, [6, -1])])
def test_wrong_lengths_are_refused(gpu, pieces, blamed, cut):
    model = wgk.Model(pieces("int64[?]"), gpu)
    with pytest.raises(wgk.Error, match=blamed):
        model.run(feed(*cut))


def test_a_wrong_position_is_refused(gpu, pieces):
    model = wgk.Model(pieces("int64[?]"), gpu)
    with pytest.raises(wgk.Error, match=r"node \d \(Sequence"):
        model.run(feed(3, 2, [1, 2]))


def test_a_loop_takes_the_pieces_in_turn(devices):
    model = parsed("""
        g (float[n, 3] x) => (float[n, 3] y) <bool go = {1}> {
            rows = SplitToSequence<keepdims = 0>(x)
            count = SequenceLength(rows)
            y = Loop(count, go) <body = step (int64 i, bool on) => (bool next, float[3] turned) {
                next = Identity(on)
                row = SequenceAt(rows, i)
                turned = Neg(row)
            }>
        }""")
    agree(devices, model, {"x": noise(4, 3)}, {"x": noise(2, 3)})


def carried(steps, result):
    """A Loop of `n` iterations that carries the sequence `all`, which starts empty."""
    return parsed(f"""
        g (float[m, 3] x, int64 n) => (y) <bool go = {{1}}, int64[1] zero = {{0}}> {{
            none = SequenceEmpty<dtype = 1>()
            all = Loop(n, go, none) <body = step (int64 i, bool on, seq(float[?, 3]) old)
                                             => (bool next, seq(float[?, 3]) new) {{
                next = Identity(on)
                {steps}
            }}>
            y = {result}
        }}""")


def rows(n, m=4):
    return {"x": noise(m, 3), "n": np.array(n)}


FIRST_ROWS = "end = Unsqueeze(i, zero) part = Slice(x, zero, end)"


@pytest.mark.parametrize("position", ["", ", zero"])
def test_a_loop_collects_tensors_of_different_sizes(devices, position):
    steps = f"{FIRST_ROWS} new = SequenceInsert(old, part {position})"
    agree(devices, carried(steps, "ConcatFromSequence<axis = 0>(all)"), rows(4), rows(1), rows(70))


@pytest.mark.parametrize("axis", [0, 2, -1, -3])
def test_a_new_axis_stacks_them(devices, axis):
    steps = "by = CastLike(i, x) part = Mul(x, by) new = SequenceInsert(old, part)"
    stack = f"ConcatFromSequence<axis = {axis}, new_axis = 1>(all)"
    agree(devices, carried(steps, stack), rows(3), rows(1, 2))


def test_a_branch_and_an_identity_pass_a_sequence_on(devices):
    steps = f"""{FIRST_ROWS} two = Constant<value_int = 2>()
        odd = Mod(i, two) keep = Cast<to = 9>(odd)
        new = If(keep) <then_branch = a () => (seq(float[?, 3]) more) {{
                more = SequenceInsert(old, part)
            }}, else_branch = b () => (seq(float[?, 3]) same) {{ same = Identity(old) }}>"""
    agree(devices, carried(steps, "ConcatFromSequence<axis = 0>(all)"), rows(5), rows(2))
    agree(devices, carried(steps, "SequenceLength(all)"), rows(5), rows(0))


def test_a_sequence_is_unchanged_by_those_made_from_it(devices):
    model = parsed("""
        g (float[n] a, float[m] b, int32 at) => (first, second, fewer, shorter, own, again) {
            c = Neg(a)
            base = SequenceConstruct(a, b)
            with_c = SequenceInsert(base, c)
            with_b = SequenceInsert(base, b)
            erased = SequenceErase(with_c, at)
            popped = SequenceErase(with_c)
            first = ConcatFromSequence<axis = 0>(with_c)
            second = ConcatFromSequence<axis = 0>(with_b)
            fewer = ConcatFromSequence<axis = 0>(erased)
            shorter = ConcatFromSequence<axis = 0>(popped)
            own = SequenceAt(with_c, at)
            again = SequenceAt(with_c, at)
        }""")
    feeds = [{"a": noise(2), "b": noise(3), "at": np.array(at, np.int32)} for at in range(-3, 3)]
    agree(devices, model, *feeds)


def test_a_tensor_from_a_sequence_has_its_own_memory(gpu):
    model = parsed("""
        g (float[2] x) => (same, first, second) <int64 zero = {0}, int64 one = {1}> {
            turned = Neg(x)
            all = SequenceConstruct(x, turned)
            same = SequenceAt(all, zero)
            first = SequenceAt(all, one)
            second = SequenceAt(all, one)
        }""")
    x = gpu.upload(np.float32([1, 2]))
    found = wgk.Model(model, gpu).run({"x": x})
    writer = wgk.Model(parsed("g (float[2] x) => (float[2] y) { y = Abs(x) }"), gpu)
    for name in ("same", "first"):
        writer.run({"x": np.float32([7, 7])}, out={"y": found[name]})
    assert np.asarray(x).tolist() == [1, 2]
    assert np.asarray(found["second"]).tolist() == [-1, -2]


@pytest.mark.parametrize("computed", ["Identity(counts)", "Cast<to = 7>(lengths)"])
def test_rows_repeat_as_often_as_data_says(devices, computed):
    """The shape of PyTorch's export of repeat_interleave."""
    model = parsed(f"""
        g (float[n, 3] x, int64[n] counts, float[n] lengths) => (float[?, 3] y)
            <bool go = {{1}}, int64[1] one = {{1}}> {{
            repeats = {computed}
            each_row = SplitToSequence(x)
            each_count = SplitToSequence(repeats)
            n = SequenceLength(each_row)
            none = SequenceEmpty()
            all = Loop(n, go, none) <body = step (int64 i, bool on, seq(float[?, 3]) old)
                                             => (bool next, seq(float[?, 3]) new) {{
                next = Identity(on)
                row = SequenceAt(each_row, i)
                count = SequenceAt(each_count, i)
                shape = Concat<axis = 0>(count, one)
                copies = Expand(row, shape)
                new = SequenceInsert(old, copies)
            }}>
            y = ConcatFromSequence<axis = 0>(all)
        }}""")
    feeds = [
        {"x": noise(len(n), 3), "counts": np.int64(n), "lengths": np.float32(n)}
        for n in ([2, 0, 3], [1], [0, 0], [1, 2] * 600)
    ]
    agree(devices, model, *feeds)


def test_sizes_pass_through_a_sequence(devices):
    model = parsed("""
        g (float[n, m] x) => (y) {
            rows = Shape<end = 1>(x)
            columns = Shape<start = 1>(x)
            both = SequenceConstruct(columns, rows)
            shape = ConcatFromSequence<axis = 0>(both)
            y = Reshape(x, shape)
        }""")
    agree(devices, model, {"x": noise(2, 3)}, {"x": noise(4, 1)})


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = SequenceAt(pair, at)", r"\(SequenceAt\): position is 3; expected -2 to 1"),
        ("s = SequenceInsert(pair, x, at) y = SequenceLength(s)", "is 3; expected -2 to 2"),
        ("y = SequenceAt(pair, x)", r"position is float32 \[2\]; expected one int32 or int64"),
        ("s = SequenceErase(none) y = SequenceLength(s)", "the sequence is empty"),
        ("y = ConcatFromSequence<axis = 0>(none)", "the sequence is empty"),
        ("s = SequenceInsert(pair, at) y = ConcatFromSequence<axis = 0>(s)", "float32.*int64"),
        ("y = ConcatFromSequence<axis = 1>(pair)", r"\(ConcatFromSequence\).*axis"),
    ],
)
def test_faults_in_a_run_name_the_value(gpu, nodes, message):
    model = parsed(f"""g (float[2] x, int64 at) => (y) {{
        pair = SequenceConstruct(x, x) none = SequenceEmpty() {nodes} }}""")
    loaded = wgk.Model(model, gpu)
    with pytest.raises(wgk.Error, match=message):
        loaded.run({"x": noise(2), "at": np.array(3)})


def test_a_split_into_too_many_pieces_is_refused(gpu):
    model = parsed("""g (float[n, 0] x) => (y) {
        all = SplitToSequence(x) y = ConcatFromSequence<axis = 0>(all) }""")
    with pytest.raises(wgk.UnsupportedError, match="1000000000 tensors; the limit is 100000"):
        wgk.Model(model, gpu).run({"x": np.zeros((10**9, 0), np.float32)})


LOOP = "y = Loop(n, go {}) <body = step (int64 i, bool on {}) => (bool on, all) {{}}>"


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Neg(all)", "Neg: input 0 is a sequence; expected a tensor"),
        ("y = SequenceLength(x)", "SequenceLength: input 0 is a tensor; expected a sequence"),
        ("y = SequenceAt(all, all)", "SequenceAt: input 1 is a sequence; expected a tensor"),
        ("y = SequenceAt(all)", "SequenceAt: input 1 is missing"),
        ("y = SequenceLength(all, x)", "2 inputs are too many"),
        ("y = ConcatFromSequence(all)", "ConcatFromSequence.*axis"),
        (LOOP.format("", ""), "body's output 1 is a sequence; expected a tensor"),
        (LOOP.format(", x", ", old"), "body's output 1 is a sequence; expected a tensor"),
        (
            "y = If(go) <then_branch = a () => (x) {}, else_branch = b () => (all) {}>",
            "else_branch's output 0 is a sequence; expected a tensor",
        ),
        ("s = SequenceMap(all) y = SequenceLength(s)", r"lacks: SequenceMap[^\n]*$"),
    ],
)
def test_faults_in_a_file_are_refused_at_load(gpu, nodes, message):
    model = parsed(
        f"g (float[2] x, int64 n, bool go) => (y) {{ all = SplitToSequence(x) {nodes} }}"
    )
    with pytest.raises(wgk.Error, match=message):
        wgk.Model(model, gpu)


@pytest.mark.parametrize("use", ["y = Identity(all)", "y = SplitToSequence(x)"])
def test_a_sequence_is_no_output_of_a_model(gpu, use):
    model = parsed(f"g (float[n] x) => (y) {{ all = SplitToSequence(x) {use} }}")
    with pytest.raises(wgk.UnsupportedError, match="output 0: it is a sequence"):
        wgk.Model(model, gpu)


def test_a_sequence_is_no_input_of_a_model(gpu):
    model = parsed("g (seq(float[2]) all) => (y) { y = SequenceLength(all) }")
    with pytest.raises(wgk.UnsupportedError, match=r'^[^\n]*input "all": it is a sequence[^\n]*$'):
        wgk.Model(model, gpu)


def test_what_follows_a_loop_of_inserts_is_checked_at_load(gpu):
    steps = "part = Cast<to = 7>(x) new = SequenceInsert(old, part)"
    join = "ConcatFromSequence<axis = 0>(all)"
    assert wgk.Model(carried(steps, join), gpu).outputs[0].dtype == "int64"
    with pytest.raises(wgk.Error, match=r"Softmax.*int64"):
        wgk.Model(carried(steps, f"Softmax(joined) joined = {join}"), gpu)
