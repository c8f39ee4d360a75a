"""What ONNX's node tests leave out: counters in a model, and expansions at other sizes."""

import numpy as np
import pytest
from builder import Builder
from numpy.testing import assert_allclose, assert_array_equal

import wgk


def load(g, dtype=np.float32, **outputs):
    return wgk.Model(g.model(dtype, **outputs).SerializeToString())


def test_a_model_counts_on_every_run():
    g = Builder()
    x = g.input("x", ["rows", 3])
    found = g.GatherND(x, g.Transpose(g.NonZero(g.Greater(x, 0.0))))
    kept = g.Compress(x, g.Greater(g.ReduceMax(x, axes=[1], keepdims=0), 0.0), axis=0)
    model = load(g, found=g.Neg(found), kept=kept)
    random = np.random.default_rng(0)
    for rows, offset in [(5, 0), (5, -0.7), (5, -9), (5, 9), (900, 0), (0, 0), (5, 0)]:
        x = (random.uniform(-1, 1, (rows, 3)) + offset).astype(np.float32)
        outputs = model.run({"x": x})
        assert_array_equal(outputs["found"].numpy(), -x[x > 0], strict=True)
        assert_array_equal(outputs["kept"].numpy(), x[(x > 0).any(axis=1)], strict=True)


def test_counts_that_do_not_depend_on_each_other_share_a_wait():
    g = Builder()
    x = g.input("x", ["size"])
    above, below = (g.GatherND(x, g.Transpose(g.NonZero(f(x, 0.0)))) for f in (g.Greater, g.Less))
    large = g.Compress(above, g.Greater(above, 2.0))
    model = load(g, y=g.Concat(large, below, axis=0))
    inputs = {"x": np.array([3, -1, 1, 0, -2, 4] + [0] * 20, np.float32)}
    assert model.run(inputs)["y"].numpy().tolist() == [3, 4, -1, -2]
    counting = [node.op for node in model.profile(inputs) if "NonZero" in node.op]
    assert counting == ["NonZeroCount", "NonZeroCount", "NonZero", "NonZero"]


def test_a_loss_takes_any_batch_and_reports_a_bad_label():
    g = Builder()
    scores, labels = g.input("scores", ["n", 4], np.float16), g.input("labels", ["n"], np.int64)
    model = load(g, np.float16, loss=g.SoftmaxCrossEntropyLoss(scores, labels, ignore_index=-100))

    def loss(labels):
        scores = np.zeros((len(labels), 4), np.float16)
        return model.run({"scores": scores, "labels": np.array(labels)})["loss"].numpy()

    # The second sum is past float16's range.
    for labels in ([3, -100], [1] * 70_000):
        assert_allclose(loss(labels), np.log(4), rtol=1e-3)
    for label in (4, -1):
        with pytest.raises(wgk.ArgumentError, match="out of range for an axis of size 4"):
            loss([0, label])


def test_an_expansion_never_narrows_float64():
    g = Builder()
    y = g.SoftmaxCrossEntropyLoss(
        g.input("x", [2, 3], np.float64), g.input("labels", [2], np.int64)
    )
    with pytest.raises(wgk.Error, match=r"SoftmaxCrossEntropyLoss.*float64"):
        load(g, np.float64, y=y)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "words"),
    [
        ("GeGLU", 1, {}, r"GeGLU: input 1 \(B\) is missing"),
        ("GeGLU", 2, {"beta": 1.0}, 'GeGLU: unknown attribute "beta"'),
        ("NegativeLogLikelihoodLoss", 2, {"reduction": "max"}, "expected none, sum or mean"),
        ("Pack", 1, {"radix": 256, "group_size": 8}, "limit of 63 bits"),
    ],
)
def test_a_wrong_node_is_refused_at_load(op, inputs, attributes, words):
    g = Builder(opset=29)
    y = getattr(g, op)(*[g.input("x", [2, 3])] * inputs, **attributes)
    with pytest.raises(wgk.ArgumentError, match=words):
        load(g, y=y)
