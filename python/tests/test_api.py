import inspect
import operator
import os
import subprocess
import sys
import threading
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import wgk
from wgk import _core

A = np.arange(1, 7, dtype=np.float32).reshape(2, 3)


class Foreign:
    """Offers nothing but DLPack, as another library's tensor does."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


class OnAnotherDevice:
    def __dlpack__(self, **options):
        raise BufferError("not on the CPU")


def test_calls_chain_on_the_device(gpu):
    y = wgk.gemm(A, A, trans_b=True)
    z = wgk.reduce_prod(y @ A, axes=[1], keepdims=False)
    assert (type(z), z.device, z.shape, z.dtype) == (wgk.Tensor, gpu, (2,), np.float32)
    assert_allclose(z, (A @ A.T @ A).prod(axis=1), rtol=1e-6)


@pytest.mark.parametrize(
    "array",
    [
        A.T,
        A[::-1, ::2],
        np.broadcast_to(A, (2, 2, 3)),
        A.astype(">f4"),
        np.frombuffer(b"\0" + A.tobytes(), np.float32, offset=1),
        np.array(3, np.int64),
        np.float16(1.5),
        np.empty((3, 0), np.int32),
        np.array([True, False, True]),
        np.array([2**64 - 1], np.uint64),
        np.array([0.1]),
        A.astype(ml_dtypes.bfloat16),
        np.array([-8, -1, 7]).astype(ml_dtypes.int4),
    ],
    ids=lambda array: f"{array.dtype}{array.shape}",
)
def test_any_array_comes_back(array):
    back = wgk.upload(array).numpy()
    assert (back.dtype.name, back.shape) == (array.dtype.name, array.shape)
    assert_array_equal(back, array)


def test_dlpack():
    assert_array_equal(wgk.transpose(Foreign(A.T)), A)
    with pytest.raises(ValueError, match="not on the CPU"):
        wgk.upload(OnAnotherDevice())


def test_upload_is_a_copy():
    array = A.copy()
    tensor = wgk.upload(array)
    array[:] = 0
    assert_array_equal(tensor, A)


def test_float64_is_never_narrowed():
    for call in (lambda x: wgk.gemm(x, x, trans_b=True), lambda x: wgk.upload(A) + x):
        with pytest.raises(ValueError, match=r"float64.*astype\(numpy.float32\)"):
            call(A.astype(float))


@pytest.mark.parametrize(
    "value", [np.array(["a"]), np.array([None]), np.array([1j]), np.ma.masked_less(A, 2)]
)
def test_other_arrays_are_refused(value):
    with pytest.raises(wgk.ArgumentError):
        wgk.upload(value)


def test_call_by_name():
    assert_array_equal(wgk.call("Concat", [A, A], axis=0), np.vstack([A, A]))
    assert_array_equal(wgk.call("Slice", [A, [1], [2], None, [1]]), A[1:])
    assert [part.shape for part in wgk.call("Split", [A], num_outputs=1)] == [(2, 3)]
    assert_array_equal(wgk.call("Constant", value=A), A, strict=True)
    with pytest.raises(TypeError, match="expected a list"):
        wgk.call("Concat", A, axis=0)
    with pytest.raises(TypeError, match="expected a list"):
        wgk.sum(A)


@pytest.mark.parametrize(
    "axes", [1, [1], (-1,), np.int32(1), np.array([1]), [np.int64(1)], range(1, 2)]
)
def test_spellings_of_a_list(axes):
    assert_array_equal(wgk.reduce_sum(A, axes), [[6], [15]])


@pytest.mark.parametrize("axes", [[0.5], [np.float32(0.5)], "1", [2**64], [[1]], {1: 1}, b"1"])
def test_wrong_lists(axes):
    with pytest.raises(ValueError, match="ReduceSum: attribute axes"):
        wgk.reduce_sum(A, axes)


def test_dtype_attribute():
    for to in ("float16", np.float16, np.dtype("f2"), 10):
        assert wgk.cast(A, to).dtype == np.float16


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow", "lt", "ge", "eq", "ne"])
def test_operators(name):
    apply, tensor = getattr(operator, name), wgk.upload(A)
    for other in (A[0], 2):
        for found, expected in (
            (apply(tensor, other), apply(A, other)),
            (apply(other, tensor), apply(other, A)),
        ):
            assert (type(found), found.dtype) == (wgk.Tensor, expected.dtype)
            assert_allclose(found, expected, rtol=1e-5)


def test_numbers_follow_the_tensor():
    small = wgk.upload(np.array([1, 2], np.uint8))
    assert_array_equal(small + 1, np.array([2, 3], np.uint8), strict=True)
    assert (wgk.upload(A.astype("f2")) * 0.5).dtype == np.float16
    assert_array_equal(wgk.gather(A, 1), A[1])
    assert [np.signbit(wgk.mul(A, zero)).all() for zero in (0.0, -0.0, 0)] == [False, True, False]
    for wrong in (lambda: small + 256, lambda: small * 0.5, lambda: small / 2):
        with pytest.raises(wgk.ArgumentError):
            wrong()


def test_errors_have_the_library_text():
    with pytest.raises(ValueError, match=r"Gemm: inner sizes differ: A is \[2, 3\]"):
        wgk.gemm(A, A)
    with pytest.raises(ValueError, match="Gather: index 5 is out of range"):
        wgk.gather(A, [5]).numpy()
    with pytest.raises(wgk.UnsupportedError, match="too large"):
        wgk.expand(A, [2**20, 2**20, 2, 3])
    with pytest.raises(wgk.DeviceError, match="no adapter 99"):
        wgk.Device(99)


def test_devices_do_not_mix():
    cpu = wgk.Device("cpu")
    y = wgk.concat([A, cpu.upload(A)], 0)
    assert y.device is cpu
    assert wgk.transpose(A, device=cpu).device is cpu
    with pytest.raises(ValueError, match="another Device"):
        wgk.concat([y, wgk.upload(A)], 0)
    with pytest.raises(TypeError, match=r"expected a wgk\.Device"):
        wgk.transpose(A, device="cpu")


def test_memory_is_freed(gpu):
    before = gpu.memory().live_bytes
    tensor = wgk.upload(np.zeros(1 << 20, np.uint8))
    assert gpu.memory().live_bytes == before + (1 << 20)
    del tensor
    assert gpu.memory().live_bytes == before


@pytest.mark.parametrize("wait", [wgk.Tensor.numpy, lambda y: y.device.wait()])
def test_python_runs_during_a_wait(wait):
    x = wgk.upload(np.ones((512, 512), np.float32))
    y = x @ x
    waiting = threading.Thread(target=wait, args=(y,))
    interval = sys.getswitchinterval()
    # Now this thread gets its turn back only if the other gives up the GIL, or ends.
    sys.setswitchinterval(100)
    try:
        waiting.start()
        assert waiting.is_alive()
    finally:
        sys.setswitchinterval(interval)
        waiting.join()


def test_every_operator_has_a_documented_function():
    functions = [getattr(wgk, name) for name in wgk._functions.__all__]
    assert [f.__doc__.split()[2].rstrip(",") for f in functions] == [
        op.name for op in _core.all_ops() if op.domain != "wgk" and "-" not in op.name
    ]
    assert {f.__module__ for f in functions} == {"wgk._functions"}
    assert list(inspect.signature(wgk.gemm).parameters) == [
        *("a", "b", "c", "alpha", "beta", "trans_a", "trans_b", "device")
    ]


@pytest.mark.parametrize("where", ["submit", "wait"])
def test_a_driver_that_loses_the_device_raises(monkeypatch, where):
    if not (Path(__file__).parents[2] / ".deps/lavapipe/icd.json").exists():
        pytest.skip("the mock driver stands on lavapipe")
    monkeypatch.setenv("VK_DRIVER_FILES", f"{os.environ['WGK_BUILD']}/mock_driver.json")
    device = wgk.Device("gpu")
    assert_array_equal(wgk.add(A, A, device=device), 2 * A)
    monkeypatch.setenv("MOCK_LOSS", where)
    with pytest.raises(wgk.DeviceError, match="was lost"):
        np.asarray(wgk.add(A, A, device=device))


def test_licences_come_with_the_package():
    for name in ("dawn", "wgpu-native", "nanobind", "robin-map"):
        assert '"AS IS"' in (Path(wgk.__file__).parent / f"licenses/{name}.txt").read_text()


def test_command(tmp_path):
    command = Path(wgk.__file__).parents[1] / "bin/wgk"
    listed = subprocess.run([command, "devices"], cwd=tmp_path, capture_output=True, check=True)
    assert b"Dawn, on " in listed.stdout
    assert subprocess.run([command, "nonsense"], capture_output=True, check=False).returncode == 2


def test_a_size_that_depends_on_data():
    mask = wgk.upload(A) > 4
    assert_array_equal(wgk.non_zero(mask), np.nonzero(A > 4))
    assert_array_equal(wgk.compress(A, np.array([True, False, True]), axis=1), A[:, ::2])
    assert_array_equal(wgk.non_zero(mask, count=2), np.nonzero(A > 4))
    for wrong in (0, 1, 3):
        unread = wgk.non_zero(mask, count=wrong)
        with pytest.raises(wgk.ArgumentError, match=f"count is {wrong}, but 2 elements"):
            unread.numpy()
    with pytest.raises(wgk.ArgumentError, match=r"^Compress: condition is float32"):
        wgk.compress(A, A[0])
