from pathlib import Path

import numpy as np
import onnx
import pytest
from conformance import MISSES, UNDEFINED, node_tests, obstacle, page
from onnx import helper, numpy_helper, parser
from onnx.backend.test.runner import Runner

import wgk
import wgk.backend

X = np.arange(6, dtype=np.float32).reshape(2, 3)
MODEL = parser.parse_model("""
    <ir_version: 9, opset_import: ["": 18]>
    example (float[N, 3] x) => (float[3, N] z, float a) {
        z = Transpose(x)
        a = ReduceSum<keepdims = 0>(z)
    }""")


def arrays(values):
    return [numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else v for v in values]


@pytest.mark.parametrize("test", [t for t in node_tests() if not obstacle(t)], ids=lambda t: t.name)
def test_node(test):
    prepared = wgk.backend.prepare(test.model)
    assert prepared.model.device.is_gpu
    for inputs, expected in test.data_sets:
        found = prepared.run(arrays(inputs))
        Runner.assert_similar_outputs(arrays(expected), found, rtol=test.rtol, atol=test.atol)


@pytest.mark.parametrize(
    "test", [t for t in node_tests() if obstacle(t) in MISSES.values()], ids=lambda t: t.name
)
def test_known_miss_is_by_a_rounding(test):
    for inputs, (expected,) in test.data_sets:
        (found,) = wgk.backend.run_model(test.model, inputs)
        # In a Fourier transform, each result has the roundings of the others.
        rounding = np.finfo(found.dtype).eps * (expected.std() if "dft" in test.name else 1)
        np.testing.assert_allclose(found, expected, rtol=test.rtol, atol=rounding)


@pytest.mark.parametrize(
    "test", [t for t in node_tests() if obstacle(t) == UNDEFINED], ids=lambda t: t.name
)
def test_cast_to_few_bits_is_right_within_range(test):
    for inputs, outputs in test.data_sets:
        (found,), (expected,) = wgk.backend.run_model(test.model, arrays(inputs)), arrays(outputs)
        x = arrays(inputs)[0]
        within = x.astype(np.int8).astype(expected.dtype).astype(np.int8) == x
        assert within.sum() >= 4
        assert found.dtype == expected.dtype
        np.testing.assert_array_equal(found[within], expected[within])


def test_support_table_is_current():
    written = (Path(__file__).parents[2] / "docs/support.md").read_text()
    assert written == page(), "run `make support-table`"


def test_backend_takes_inputs_in_order_or_by_name():
    for inputs in (X, [X], {"x": X}):
        outputs = wgk.backend.run_model(MODEL, inputs)
        assert outputs["a"] == outputs[1] == 15
    with pytest.raises(ValueError, match="2 inputs were given"):
        wgk.backend.run_model(MODEL, [X, X])


def test_backend_runs_a_node():
    node = helper.make_node("Split", ["x", "split"], ["left", "right"], axis=1)
    left, right = wgk.backend.run_node(node, [X, np.array([1, 2])])
    np.testing.assert_array_equal(np.hstack([right, left]), X[:, [1, 2, 0]])
    node = helper.make_node("FusedMatMul", ["a", "b"], ["y"], domain="com.microsoft", transB=1)
    np.testing.assert_array_equal(wgk.backend.run_node(node, [X, X])[0], X @ X.T)


def test_backend_says_what_it_lacks():
    other = onnx.ModelProto()
    other.CopyFrom(MODEL)
    other.graph.node[0].op_type = "Det"
    assert wgk.backend.is_compatible(MODEL)
    assert not wgk.backend.is_compatible(other)
    assert not wgk.backend.supports_device("CUDA")
    with pytest.raises(wgk.UnsupportedError, match="Det"):
        wgk.backend.prepare(other)


def test_model_from_a_file(tmp_path):
    onnx.save(MODEL, tmp_path / "modèle.onnx")
    model = wgk.Model(tmp_path / "modèle.onnx")
    assert model.inputs == [("x", "float32", (-1, 3))]
    outputs = model.run({"x": wgk.upload(X)})
    assert list(outputs) == ["z", "a"]
    np.testing.assert_array_equal(outputs["z"], X.T)
    assert [time.op for time in model.profile({"x": X})] == ["Transpose", "ReduceSum"]
    with pytest.raises(ValueError, match="float64"):
        model.run({"x": X.astype(float)})


@pytest.mark.parametrize("source", [b"", MODEL.SerializeToString()[:-30], "no/such.onnx"])
def test_model_refuses_a_bad_file(source):
    with pytest.raises(wgk.ArgumentError):
        wgk.Model(source)
