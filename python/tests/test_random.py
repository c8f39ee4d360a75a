"""The random operators follow their distributions, and vary when they should."""

import math

import numpy as np
import onnx.parser
import pytest

import wgk

DRAWS = 40_000
# Kolmogorov's bound, which a true sample passes 999 times in 1,000.
LARGEST_GAP = 1.95 / math.sqrt(DRAWS)


def model_of(signature, body):
    text = f'<ir_version: 9, opset_import: ["": 20]> main {signature} {{ {body} }}'
    return wgk.Model(onnx.parser.parse_model(text).SerializeToString())


def run(model, **inputs):
    return [np.asarray(output) for output in model.run(inputs).values()]


def test_noise_follows_its_distribution():
    uniform = wgk.random_uniform(shape=[DRAWS], low=2, high=6, seed=1).numpy()
    normal = wgk.random_normal(shape=[DRAWS], mean=2, scale=4, seed=2).numpy()
    errors = np.vectorize(math.erf)((normal - 2) / 4 / math.sqrt(2))
    for shares in ((uniform - 2) / 4, (errors + 1) / 2):
        assert np.abs(np.sort(shares) - np.arange(DRAWS) / DRAWS).max() < LARGEST_GAP
        assert abs(np.corrcoef(shares[1:], shares[:-1])[0, 1]) < 2 * LARGEST_GAP


def test_choices_follow_their_chances():
    chances = np.array([[0.1, 0.6, 0.3]], np.float32)
    classes = wgk.multinomial(np.log(chances) + 5, sample_size=DRAWS, seed=1).numpy()
    assert np.bincount(classes[0]) / DRAWS == pytest.approx(chances[0], abs=LARGEST_GAP)
    hits = wgk.bernoulli(chances.repeat(DRAWS, 0), seed=1).numpy()
    assert hits.mean(0) == pytest.approx(chances[0], abs=LARGEST_GAP)
    kept = wgk.dropout(np.ones(DRAWS, np.float32), 0.75, np.array(True), seed=1).numpy()
    assert set(kept) == {0, 4}
    assert kept.mean() / 4 == pytest.approx(0.25, abs=LARGEST_GAP)


def test_a_call_varies_unless_it_has_a_seed():
    def draw(**seed):
        return wgk.random_uniform(shape=[4], **seed).numpy().tolist()

    assert draw() != draw()
    assert draw(seed=1) == draw(seed=1) != draw(seed=2)


def test_nodes_are_neither_folded_nor_merged():
    model = model_of(
        "() => (float[4] a, float[4] b, float[4] seeded)",
        """like = Constant<value = float[4] {0, 0, 0, 0}>()
        a = RandomUniformLike(like)
        b = RandomUniformLike(like)
        seeded = RandomUniform<shape = [4], seed = 1.0>()""",
    )
    first, second = run(model), run(model)
    assert len({tuple(each) for each in (*first[:2], *second[:2])}) == 4
    assert (
        first[2].tolist()
        == second[2].tolist()
        == wgk.random_uniform(shape=[4], seed=1).numpy().tolist()
    )


def test_a_size_may_be_random():
    model = model_of(
        "() => (float[n] y)",
        """drawn = RandomUniform<shape = [1], low = 1.0, high = 1000.0>()
        size = Cast<to = 7>(drawn)
        y = ConstantOfShape(size)""",
    )
    assert len({run(model)[0].size for _ in range(6)}) > 1


def test_each_iteration_draws_afresh_under_one_seed():
    model = model_of(
        "(int64 trips) => (float[n, 4] y)",
        """y = Loop(trips, "") <body = step (int64 i, bool go) => (bool again, float[4] drawn) {
            again = Identity(go)
            drawn = RandomUniform<shape = [4], seed = 1.0>()
        }>""",
    )
    (y,) = run(model, trips=np.array(3))
    assert len(set(y.flat)) == 12
    np.testing.assert_array_equal(run(model, trips=np.array(3))[0], y)


def test_dropout_costs_nothing_unless_it_trains():
    x = np.ones(64, np.float32)
    model = model_of("(float[64] x) => (float[64] y)", "kept, mask = Dropout(x)\ny = Neg(kept)")
    assert [node.op for node in model.profile({"x": x})] == ["Neg"]
    model = model_of("(float[64] x, bool trains) => (float[64] y)", 'y = Dropout(x, "", trains)')
    for trains, values in ((False, {1}), (True, {0, 2}), (False, {1})):
        assert set(run(model, x=x, trains=np.array(trains))[0]) == values
