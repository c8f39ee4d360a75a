"""Each program runs on ONNX Runtime and on wgk, and must give the same on both."""

import gzip
import io
import json
import queue
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_array_equal, assert_equal

import wgk
import wgk.backend
from wgk import onnxruntime as ours

MODEL = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 17], producer_name: "pröducer", domain: "example",
     model_version: 3, doc_string: "adds", metadata_props: ["labels": "a,b", "empty": ""]>
    sums (float[batch, ?, 2] x, float[2] w, int64[batch] k)
      => (float[batch, ?, 2] y, int64[batch] z)
    <float[2] w = {1, 2}> {
        y = Add(x, w)
        z = Identity(k)
    }""")
X, K = np.arange(4, dtype=np.float32).reshape(1, 2, 2), np.array([7])


def session_on(ort, options=None):
    return ort.InferenceSession(MODEL.SerializeToString(), options, ["CPUExecutionProvider"])


def describing(ort):
    options = ort.SessionOptions()
    options.add_free_dimension_override_by_name("batch", 5)
    session, fixed = session_on(ort), session_on(ort, options)
    ports = session.get_inputs() + session.get_outputs() + session.get_overridable_initializers()
    metadata = session.get_modelmeta()
    return (
        [(str(port), port.name, port.type, port.shape) for port in ports + fixed.get_inputs()],
        {name: getattr(metadata, name) for name in dir(metadata) if name[0] != "_"},
        session.end_profiling(),
    )


def setting_options(ort):
    options, run = ort.SessionOptions(), ort.RunOptions()
    settings = [
        (name, value if isinstance(value, str) else int(value))
        for each in (options, run)
        for name in dir(each)
        if name[0] != "_" and not callable(value := getattr(each, name))
    ]
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.execution_mode, options.intra_op_num_threads = ort.ExecutionMode.ORT_PARALLEL, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    with pytest.raises(AttributeError):
        options.threads = 1
    session = session_on(ort, options)
    outputs, run.terminate = session.run(None, {"x": X, "k": K}, run), True
    with pytest.raises(Exception, match="terminate"):
        session.run(None, {"x": X, "k": K}, run)
    return settings, outputs, options.get_session_config_entry("session.intra_op.allow_spinning")


def running(ort):
    session, value, results = session_on(ort), ort.OrtValue.ortvalue_from_numpy, queue.Queue()
    with pytest.raises(ValueError, match="missing"):
        session.run(None, {"x": X})
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    threaded, feed = session_on(ort, options), {"x": X, "k": K}
    threaded.run_async(["y"], feed, lambda *given: results.put(given), "mine")
    return (
        results.get(timeout=60),
        session.run(["z", "y", "z"], feed),
        session.run([], {"x": X.tolist(), "k": [1], "w": None}),
        session.run(["y"], {"x": X[:, ::-1], "k": value(K), "w": X[0, 1]}),
        [y.numpy() for y in session.run_with_ort_values(None, {"x": value(X), "k": value(K)})],
    )


def holding_values(ort):
    array = X.copy()
    value = ort.OrtValue.ortvalue_from_numpy(array)
    value.update_inplace(X + 1)
    empty = ort.OrtValue.ortvalue_from_shape_and_type([2, 3], onnx.TensorProto.FLOAT16)
    facts = "shape data_type element_type device_name tensor_size_in_bytes is_tensor has_value"
    return (
        [getattr(each, fact)() for each in (value, empty) for fact in facts.split()],
        (array, np.asarray(value), value.data_ptr() == array.ctypes.data),
    )


def binding(ort):
    session, x, y = session_on(ort), X.copy(), np.zeros_like(X)
    bound = session.io_binding()
    bound.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    bound.bind_cpu_input("k", K)
    bound.bind_output("z")
    bound.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    session.run_with_iobinding(bound)
    first = bound.copy_outputs_to_cpu()
    x += 10
    session.run_with_iobinding(bound)
    return first, y, [value.numpy().copy() for value in bound.get_outputs()]


@pytest.mark.parametrize("program", [describing, setting_options, running, holding_values, binding])
def test_programs_agree(program):
    assert_equal(program(ours), program(onnxruntime))


def test_bound_values_stay_on_the_device(monkeypatch):
    session, reads, read = session_on(ours), [], wgk.Tensor.numpy
    monkeypatch.setattr(wgk.Tensor, "numpy", lambda self: reads.append(self) or read(self))
    state = ours.OrtValue.ortvalue_from_numpy(X * 0, "cuda", 0)
    bound = session.io_binding()
    bound.bind_input("x", state.device_name(), 0, np.float32, state.shape(), state.data_ptr())
    bound.bind_cpu_input("k", K)
    bound.bind_ortvalue_output("y", state)
    bound.bind_output("z", "webgpu")
    state.update_inplace(X)
    for _ in range(3):
        session.run_with_iobinding(bound)
    assert not reads
    assert_equal(bound.copy_outputs_to_cpu(), [X + np.array([3, 6]), K])
    bound.bind_ortvalue_output("y", ours.OrtValue.ortvalue_from_shape_and_type([4], "f4", "cuda"))
    with pytest.raises(ValueError, match=r'"y" is float32 \[1, 2, 2\], but .* float32 \[4\]'):
        session.run_with_iobinding(bound)
    with pytest.raises(wgk.UnsupportedError, match="cuda memory"):
        bound.bind_input("x", "cuda", 0, np.float32, X.shape, X.ctypes.data)


def test_profiling(tmp_path):
    options = ours.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "trace")
    session = session_on(ours, options)
    session.run(None, {"x": X, "k": K})
    events = json.loads(Path(session.end_profiling()).read_text())
    assert [(event["args"]["op_name"], event["dur"] > 0) for event in events] == [("Add", True)]


def test_what_would_be_lost_is_said():
    with pytest.warns(UserWarning, match=r"option provider is unknown.*Did you mean providers\?"):
        ours.InferenceSession(MODEL, provider=["CPUExecutionProvider"])
    with pytest.warns(UserWarning, match="option threads is unknown"):
        wgk.backend.prepare(MODEL, threads=2)
    with pytest.raises(wgk.UnsupportedError, match="initializers"):
        ours.SessionOptions().add_initializer("w", ours.OrtValue.ortvalue_from_numpy(X[0, 0]))


def test_sources(tmp_path):
    proto, path = onnx.ModelProto(), tmp_path / "model.onnx"
    proto.CopyFrom(MODEL)
    proto.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.float32([1, 2]), "w"))
    onnx.save(proto, path, save_as_external_data=True, location="w.bin", size_threshold=0)
    (tmp_path / "model.gz").write_bytes(gzip.compress(MODEL.SerializeToString()))
    data = (tmp_path / "w.bin").read_bytes()
    in_memory, in_folder = ours.SessionOptions(), ours.SessionOptions()
    in_memory.add_external_initializers_from_files_in_memory(["w.bin"], [data], [len(data)])
    folder_key = "session.model_external_initializers_file_folder_path"
    in_folder.add_session_config_entry(folder_key, str(tmp_path))
    with path.open("rb") as file, gzip.open(tmp_path / "model.gz") as zipped:
        for source, options in (
            *((each, None) for each in (MODEL, path, file, zipped)),
            (io.BytesIO(path.read_bytes()), in_memory),
            (path.read_bytes(), in_folder),
        ):
            (y,) = ours.InferenceSession(source, options).run(["y"], {"x": X, "k": K})
            assert_array_equal(y, X + np.array([1, 2]))
    with path.open() as text, pytest.raises(TypeError, match='"rb"'):
        wgk.Model(text)
    with pytest.raises(TypeError, match="expected a path, bytes"):
        wgk.Model(None)


def test_warm_fills_in_what_is_not_given(monkeypatch):
    model, shapes = wgk.Model(MODEL), []
    run = model.run
    monkeypatch.setattr(
        model,
        "run",
        lambda given: shapes.append({n: x.shape for n, x in given.items()}) or run(given),
    )
    for inputs in (None, {"x": (3, 4, 2)}, {"k": np.zeros(2, int)}):
        model.warm(inputs)
    assert [(each["x"], each["k"]) for each in shapes] == [
        ((1, 1, 2), (1,)),
        ((3, 4, 2), (3,)),
        ((2, 1, 2), (2,)),
    ]
