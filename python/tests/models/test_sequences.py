"""Pieces of a tensor that SplitToSequence has cut."""

import numpy as np
import pytest
from judge import agree, noise, parsed

import wgk


def pieces(lengths, attributes=""):
    """The nodes are out of order."""
    return parsed(f"""
        g (float[2, n] x, {lengths and lengths + " lengths,"} int64 at) => (y, int64 count) {{
            y = SequenceAt(all, at)
            count = SequenceLength(all)
            all = SplitToSequence<axis = -1 {attributes}>(x {lengths and ", lengths"})
        }}""")


def feed(size, at, lengths=None, dtype=np.int64):
    given = {} if lengths is None else {"lengths": np.array(lengths, dtype)}
    return {"x": noise(2, size), "at": np.array(at), **given}


@pytest.mark.parametrize("keepdims", [0, 1])
def test_without_lengths_each_piece_has_one_element(devices, keepdims):
    agree(devices, pieces("", f", keepdims = {keepdims}"), feed(3, 1), feed(5, -1), feed(1, 0))


def test_a_single_length_repeats(devices):
    cuts = [(6, 1, 2), (7, 3, 2), (7, -1, 3), (2, 0, 5)]
    agree(devices, pieces("int32"), *(feed(*cut, np.int32) for cut in cuts))


def test_a_list_gives_each_length(devices):
    cuts = [(6, 1, [1, 2, 3]), (6, -1, [1, 2, 3]), (4, 0, [4]), (5, 1, [2, 0, 3]), (5, 1, [0, 5])]
    agree(devices, pieces("int64[?]"), *(feed(*cut) for cut in cuts))


@pytest.mark.parametrize("length", [0, -1])
def test_a_single_length_must_be_positive(gpu, length):
    model = wgk.Model(pieces("int64"), gpu)
    with pytest.raises(wgk.Error, match=r"node \d \(Sequence"):
        model.run(feed(6, 0, length))


@pytest.mark.parametrize(
    "cut", [(6, 0, [1, 2]), (6, 0, [3]), (6, 0, [7, -1]), (6, 0, [6, -1]), (3, 2, [1, 2])]
)
def test_wrong_lengths_and_positions_are_refused(gpu, cut):
    model = wgk.Model(pieces("int64[?]"), gpu)
    with pytest.raises(wgk.Error, match=r"node \d \(Sequence"):
        model.run(feed(*cut))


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


@pytest.mark.parametrize("use", ["y = Identity(all)", "y = SplitToSequence(x)"])
def test_any_other_use_is_refused_at_load(gpu, use):
    model = parsed(f"g (float[n] x) => (y) {{ all = SplitToSequence(x) {use} }}")
    with pytest.raises(wgk.UnsupportedError, match="only as an input of SequenceAt"):
        wgk.Model(model, gpu)
