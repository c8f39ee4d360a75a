"""Models as files: what loads, and what is refused with which words."""

import gzip
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.numpy
from builder import Builder
from judge import parsed
from onnx import helper, numpy_helper

import wgk

X = np.array([[1, 2]], np.float32)
W = np.array([[1, 2], [3, 4]], np.float32)


def product(output="y", opset=17):
    g = Builder(opset)
    return g.model(**{output: g.MatMul(g.input("x", ["n", 2]), W)})


def run(file, **inputs):
    return np.asarray(wgk.Model(file, device=wgk.Device("cpu")).run(inputs)["y"])


def refused(words):
    return pytest.raises(wgk.Error, match=words)


def save_pointing_to(path, location, **entries):
    model = product()
    weight = model.graph.initializer[0]
    weight.ClearField("raw_data")
    weight.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        weight.external_data.add(key=key, value=str(value))
    path.write_bytes(model.SerializeToString())
    return path


@pytest.fixture
def folder(tmp_path):
    """A model's folder, with the same weights inside it and in two places outside."""
    for name in ("model/data/w.bin", "w.bin", "model2/w.bin"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(W.tobytes())
    (tmp_path / "model/inside").symlink_to("data/w.bin")
    (tmp_path / "model/outside").symlink_to("../w.bin")
    (tmp_path / "model/up").symlink_to("..")
    return tmp_path / "model"


@pytest.mark.parametrize("location", ["data/w.bin", "./data/../data/w.bin", "inside"])
def test_external_data_in_the_folder_is_read(folder, location, monkeypatch):
    monkeypatch.chdir(folder)
    assert run(save_pointing_to(Path("m.onnx"), location), x=X).tolist() == [[7, 10]]


@pytest.mark.parametrize(
    "location", ["../w.bin", "../model2/w.bin", "outside", "up/w.bin", "{}/w.bin"]
)
def test_external_data_elsewhere_is_refused(folder, location):
    with refused("outside the model's folder"):
        run(save_pointing_to(folder / "m.onnx", location.format(folder.parent)), x=X)


def test_a_link_after_a_missing_folder_is_followed_too(folder):
    with refused("external data"):
        run(save_pointing_to(folder / "m.onnx", "absent/../outside"), x=X)


def test_a_model_that_is_a_link_may_use_its_targets_folder(folder):
    save_pointing_to(folder.parent / "model2/blob", "m.data")
    (folder / "m.onnx").symlink_to("../model2/blob")
    (folder / "m.data").symlink_to("../model2/w.bin")
    assert run(folder / "m.onnx", x=X).tolist() == [[7, 10]]


@pytest.mark.parametrize(
    ("location", "entries", "words"),
    [
        ("absent", {}, "No such file"),
        ("data", {}, "cannot read it"),
        ("pipe", {}, "cannot read it"),
        ("inside", {"offset": 4}, "holds 16 bytes, but 16 are needed from offset 4"),
        ("inside", {"offset": -4}, "expected a number of bytes"),
        ("inside", {"offset": 2**64}, "expected a number of bytes"),
        ("inside", {"length": 12}, "length is 12"),
    ],
)
def test_bad_external_data_is_named(folder, location, entries, words):
    os.mkfifo(folder / "pipe")
    with refused(words):
        run(save_pointing_to(folder / "m.onnx", location, **entries), x=X)


def test_bytes_never_open_a_file(folder, monkeypatch):
    monkeypatch.chdir(folder)
    with refused("it was not given"):
        run(save_pointing_to(folder / "m.onnx", "inside").read_bytes(), x=X)


@pytest.mark.parametrize("dtype", ["float16", "float32", "int8", "uint32", "int64", "bool"])
def test_listed_values_equal_raw_ones(dtype):
    values = np.array([0, 1, -3, 100]).astype(dtype)
    g = Builder()
    model = g.model(dtype, y=g.weight(values))
    kind = numpy_helper.from_array(values).data_type
    model.graph.initializer[0].CopyFrom(helper.make_tensor("w0", kind, [4], values))
    assert not model.graph.initializer[0].raw_data
    np.testing.assert_array_equal(run(model.SerializeToString()), values, strict=True)


def test_every_unsupported_operator_is_listed_at_load():
    g = Builder()
    x = g.input("x", [2])
    model = g.model(
        y=g.Add(g.ImageDecoder(g.ImageDecoder(x)), g.TfIdfVectorizer(x), domain="com.example")
    )
    with refused(
        r"ImageDecoder \(2 nodes\), TfIdfVectorizer \(1 node\), com.example.Add \(1 node\)"
    ):
        wgk.Model(model.SerializeToString(), device=wgk.Device("cpu"))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda m: m.graph.initializer[0].dims.append(2), r'"w0": it holds 16 bytes'),
        (lambda m: m.graph.initializer.append(m.graph.initializer[0]), "two initializers"),
        (lambda m: m.graph.node.pop(0), "no input, initializer or output of a node"),
        (lambda m: m.graph.node[0].input.append("y"), "MatMul0 depends on its own output"),
        (lambda m: m.graph.node.append(m.graph.node[0]), "is defined twice"),
        (lambda m: m.graph.node[0].output.append("z"), "names 2 outputs, but MatMul gives 1"),
        (lambda m: setattr(m.opset_import[0], "version", 6), "operator set 6"),
        (lambda m: setattr(m.opset_import[0], "version", 1000), "operator set 1000"),
        (
            lambda m: setattr(m.graph.output[0].type.tensor_type, "elem_type", 7),
            "declared as int64",
        ),
    ],
)
def test_an_inconsistent_model_is_refused(damage, words):
    model = product()
    damage(model)
    with refused(words):
        run(model.SerializeToString(), x=X)


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
            "a Git LFS pointer",
        ),
        (safetensors.numpy.save({"w": W}), "a safetensors file"),
        (gzip.compress(b"model"), "compressed with gzip"),
        (pickle.dumps(W, protocol=2), "a Python pickle"),
        (b"GGUF\3\0\0\0", "a GGUF file"),
        (b"<!DOCTYPE html>", "a web page"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_another_kind_of_file_is_told_so(tmp_path, contents, words):
    (tmp_path / "m.onnx").write_bytes(contents)
    for source in (contents, tmp_path / "m.onnx"):
        with refused(f"this is no ONNX model: it is {words}"):
            run(source)


def test_all_that_is_missing_is_listed_at_load_from_subgraphs_too():
    model = parsed("""
        g (bool flag, double[n, 2] d, float[n] x, string s) => (double[n, 2] y, float[n] z) {
            y = If(flag) <
                then_branch = t () => (double[n, 2] a) { a = local.Unheard(d) },
                else_branch = e () => (double[n, 2] b) { b = Softmax(d) }>
            z = Relu<sharp = 1>(x)
        }""")
    with pytest.raises(wgk.UnsupportedError) as caught:
        wgk.Model(model.SerializeToString(), device=wgk.Device("cpu"))
    for words in (
        "local.Unheard (1 node)",
        "Softmax: input input is float64",
        '"sharp"',
        'input "s"',
    ):
        assert words in str(caught.value)


def test_nodes_may_come_in_any_order():
    model = product()
    model.graph.node.reverse()
    assert run(model.SerializeToString(), x=X).tolist() == [[7, 10]]


def test_an_external_length_of_0_is_left_open(folder):
    assert run(save_pointing_to(folder / "m.onnx", "inside", length=0), x=X).tolist() == [[7, 10]]


@pytest.mark.parametrize("indices", [[1, 2], [[0, 1], [1, 0]]])
def test_a_sparse_initializer_is_filled_in(indices):
    model = product()
    del model.graph.initializer[0]
    parts = numpy_helper.from_array(X[0], "w0"), numpy_helper.from_array(np.array(indices))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2, 2]))
    assert run(model.SerializeToString(), x=X).tolist() == [[4, 1]]


def test_large_weights_are_found_wherever_the_file_has_them(tmp_path):
    big = np.arange(20000, dtype=np.float32)
    model = parsed("""
        g (bool flag) => (float[?] y) {
            c = Constant<value = float {0}>()
            y = If(flag) <
                then_branch = t () => (float[?] a) { a = Sum(c, raw, listed) },
                else_branch = e () => (float[?] b) { b = Neg(c) }>
        }""")
    model.graph.node[0].attribute[0].t.CopyFrom(numpy_helper.from_array(big))
    model.graph.node[1].attribute[0].g.initializer.append(numpy_helper.from_array(2 * big, "raw"))
    model.graph.initializer.append(helper.make_tensor("listed", 1, big.shape, 4 * big))
    contents = model.SerializeToString()
    (tmp_path / "m.onnx").write_bytes(contents)
    for source in (contents, tmp_path / "m.onnx"):
        np.testing.assert_array_equal(run(source, flag=np.array(True)), 7 * big)
    for length in range(1000, len(contents), 9001):
        with refused("cut short"):
            run(contents[:length], flag=np.array(True))


LOAD_AND_MEASURE = """
import re, resource, sys, wgk
gpu = wgk.Device("gpu")
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
before = int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
model = wgk.Model(sys.argv[1], gpu)
gpu.wait()
print(peak() - before - gpu.memory().live_bytes)
"""


def test_loading_takes_little_more_memory_than_the_largest_weight(tmp_path):
    g = Builder()
    weights = [np.full(2_500_000, i, np.float32) for i in range(30)]
    onnx.save(g.model(y=g.Sum(g.input("x", [1]), *weights)), tmp_path / "m.onnx")
    command = [sys.executable, "-c", LOAD_AND_MEASURE, tmp_path / "m.onnx"]
    # A software adapter's buffers are in the process too, and are not counted.
    assert int(subprocess.check_output(command)) < weights[0].nbytes + 100e6


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({}, 'input "x" is missing'),
        ({"x": X, "z": X}, 'no input "z"; it takes x'),
        ({"x": X.T}, r"is float32 \[2, 1\]; the model takes float32 \[any, 2\]"),
        ({"x": X.astype(np.int32)}, "is int32"),
    ],
)
def test_wrong_inputs_are_refused(inputs, words):
    with refused(words):
        run(product().SerializeToString(), **inputs)


def test_a_shape_that_is_an_input_counts_by_its_values(gpu):
    g = Builder()
    y = g.Reshape(g.input("x", [6]), g.Add(g.input("shape", [2], np.int64), 1))
    model = wgk.Model(g.model(y=y).SerializeToString(), device=gpu)
    for shape in [(2, 3), (3, 2), (2, 3)]:
        inputs = {"x": np.zeros(6, np.float32), "shape": np.array(shape) - 1}
        assert model.run(inputs)["y"].shape == shape


def test_a_shape_may_be_data_for_a_kernel(gpu):
    g = Builder()
    x = g.input("x", ["n"])
    model = wgk.Model(g.model(y=g.Add(x, g.Cast(g.Shape(x), to=1))).SerializeToString(), device=gpu)
    for size in [*range(0, 280, 4), 4]:
        y = model.run({"x": np.ones(size, np.float32)})["y"]
        assert np.asarray(y).tolist() == [size + 1] * size


def test_an_index_out_of_range_is_an_error(gpu):
    g = Builder()
    y = g.Neg(g.Gather(W, g.input("ids", [1], np.int64)))
    model = wgk.Model(g.model(y=y).SerializeToString(), device=gpu)
    with refused("index 2 is out of range"):
        np.asarray(model.run({"ids": np.array([2])})["y"])
    assert np.asarray(model.run({"ids": np.array([1])})["y"]).tolist() == [[-3, -4]]


def test_the_command_keeps_outputs_in_its_folder_and_profiles(tmp_path):
    onnx.save(product(output="../y"), tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", X)
    command = [Path(os.environ["WGK_BUILD"], "wgk"), "run", "m.onnx", "--device=gpu"]
    command += ["--in", "x=x.npy", "--out", "out", "--profile"]
    done = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
    assert np.load(tmp_path / "out/.._y.npy").tolist() == [[7, 10]]
    assert any(line.split()[2:] == ["MatMul", "MatMul0"] for line in done.stdout.splitlines())
