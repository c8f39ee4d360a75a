"""Tensors are held to NumPy. The CPU device shows that each expression makes the right calls."""

import collections
import operator
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import wgk

A = np.arange(1, 7, dtype=np.float32).reshape(2, 3)
DTYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "f2", "f4"]


@pytest.fixture
def cpu(devices):
    return devices[0]


def random_shape(random):
    return tuple(random.choice([0, 1, 2, 3, 4], random.integers(5), p=[0.04, *[0.24] * 4]).tolist())


def random_key(random, shape):
    def bound():
        return [None, int(random.integers(-6, 7))][random.integers(2)]

    def mask(rank):
        start = min(len(key), len(shape))
        return random.random(shape[start : start + rank]) < 0.6

    parts = [
        *[lambda: slice(bound(), bound(), [None, 1, 2, -1, -2, -9, 2**70][random.integers(7)])] * 4,
        *[lambda: int(random.integers(-2, 3))] * 2,
        lambda: None,
        lambda: ...,
        lambda: random.integers(-1, 2, [(2,), (1,), (2, 1), (), (0,), (3,)][random.integers(6)]),
        lambda: random.integers(0, 2, 2).tolist(),
        lambda: mask(random.integers(3)),
    ]
    key = []
    for _ in range(random.integers(len(shape) + 2)):
        key.append(parts[random.integers(len(parts))]())
    return tuple(key)


def test_indexing(cpu):
    random, taken = np.random.default_rng(0), 0
    for _ in range(3000):
        shape = random_shape(random)
        x, key = np.arange(np.prod(shape, dtype=int)).reshape(shape), random_key(random, shape)
        try:
            expected = x[key]
        except IndexError:
            with pytest.raises(IndexError):
                cpu.upload(x)[key]
            continue
        on_device = tuple(cpu.upload(k) if isinstance(k, np.ndarray) else k for k in key)
        for each in (key, on_device) if expected.ndim <= 7 else ():
            try:
                found = cpu.upload(x)[each]
            except IndexError:
                # NumPy looks at no index where the result is empty.
                assert expected.size == 0
                continue
            assert_array_equal(found.numpy(), expected, f"{shape}{key}", strict=True)
            taken += 1
    assert taken > 3000


def test_indexing_on_the_gpu():
    x = wgk.upload(A)
    assert_array_equal(x[-1, ::-2], A[-1, ::-2], strict=True)
    assert_array_equal(x[x[:, 0] > 2], A[1:], strict=True)
    with pytest.raises(IndexError, match="index 3 is out of bounds for axis 1 with size 3"):
        x[:, [0, 3]]
    for wrong in (0.5, "a", x):
        with pytest.raises(IndexError, match="expected integers"):
            x[wrong]


@pytest.mark.parametrize("name", ["sum", "mean", "max", "min"])
def test_reductions(cpu, name):
    random = np.random.default_rng(1)
    for dtype in DTYPES * 20:
        x = np.asarray(random.integers(-100, 100, random_shape(random))).astype(dtype)
        axes = tuple(int(a) for a in range(-x.ndim, 0) if random.random() < 0.5)
        axis = [None, axes, x.ndim - 1 if x.ndim else None][random.integers(3)]
        options = {"axis": axis, "keepdims": bool(random.integers(2))}
        if x.size == 0 and name == "mean":
            continue
        try:
            expected = getattr(x, name)(**options)
        except ValueError:
            with pytest.raises(ValueError, match="no empty axis"):
                getattr(cpu.upload(x), name)(**options)
            continue
        found = getattr(cpu.upload(x), name)(**options).numpy()
        narrowed = np.float32 if expected.dtype == np.float64 else expected.dtype
        assert (found.dtype, found.shape) == (narrowed, expected.shape)
        # NumPy rounds a float16 sum at each step.
        exact = getattr(x.astype(float), name)(**options) if dtype == "f2" else expected
        assert_allclose(found, exact, rtol={"f2": 1e-3}.get(dtype, 1e-6))


@pytest.mark.parametrize("name", ["floordiv", "mod", "and_", "or_", "xor"])
def test_binary_operators(cpu, name):
    apply, random = getattr(operator, name), np.random.default_rng(2)
    for dtype in DTYPES[1:] if name in ("floordiv", "mod") else DTYPES[:-2]:
        values = np.array([-128, -7, -1, 0, 1, 3, 127, *random.integers(-99, 99, 20)])
        if dtype[0] == "f":
            values = np.array(
                [*values, 0.1, -0.1, np.inf, -np.inf, np.nan, *random.normal(0, 9, 20)]
            )
        a = values.astype(dtype)
        number = True if dtype == "bool" else 3
        with np.errstate(all="ignore"):
            for left, right in ((a[:, None], a), (number, a)):
                for order in (1, -1):
                    found = apply(*(left, cpu.upload(right))[::order])
                    assert_array_equal(found.numpy(), apply(*(left, right)[::order]), strict=True)


def test_floor_division_on_the_gpu():
    a, b = np.float32([1, -7, 7, 6, 1]), np.float32([0.1, 2, -2, 3, 0])
    assert (wgk.upload(a) // b).tolist() == [9, -4, -4, 2, np.inf]


def test_shapes_and_dtypes(cpu):
    x = cpu.upload(A)
    assert_array_equal(x.T, A.T, strict=True)
    for shape in ((3, 2), ((3, -1),), (-1,), ([1, 6],), (np.int64(6),)):
        assert_array_equal(x.reshape(*shape), A.reshape(*shape), strict=True)
    assert (x[:0].reshape(5, 0).shape, x[:0].reshape(-1, 3).shape) == ((5, 0), (0, 3))
    assert x[0, :1].reshape(()).shape == ()
    with pytest.raises(ValueError, match="Reshape"):
        x.reshape(4)
    for dtype in (int, bool, float, "float16", ml_dtypes.bfloat16):
        assert_array_equal(x.astype(dtype), A.astype(dtype), strict=True)
    assert_array_equal(~(x > 2), A <= 2)
    assert_array_equal(~x.astype("i1"), ~A.astype("i1"))


def test_python_values(cpu):
    x = cpu.upload(A)
    assert (len(x), x.tolist(), [row.tolist() for row in x]) == (2, A.tolist(), A.tolist())
    assert (x[1, 2].item(), float(x[:1, :1]), int(x.max()), f"{x.mean():.2f}") == (6, 1, 6, "3.50")
    assert ("abc"[x[0, 0].astype(int)], 5 in x, 7 in x) == ("b", True, False)
    with pytest.raises(ValueError, match="one element"):
        x.item()
    for wrong in (len, iter, operator.index):
        with pytest.raises(TypeError):
            wrong(x[0, 0])


def test_numpy_functions_read_the_tensor(cpu):
    x = cpu.upload(A.astype(float))
    assert (np.sum(x), type(np.mean(x)), np.shape(x), np.size(x, 1)) == (21, np.float64, (2, 3), 3)
    assert type(np.reshape(x, 6)) is np.ndarray
    assert np.stack(collections.deque([x, x])).shape == (2, 2, 3)
    assert A[cpu.upload(np.array([1]))].shape == (1, 3)
    assert_array_equal(np.from_dlpack(x), A)
    half = cpu.upload(A.astype(ml_dtypes.bfloat16))
    assert wgk.upload(half).dtype == half.dtype


def test_a_numpy_scalar_is_a_number(cpu):
    x = cpu.upload(A.astype("f2"))
    for y in (x / np.sqrt(64), np.float32(0.125) * x, wgk.div(x, np.int64(8))):
        assert_array_equal(y, (A / 8).astype("f2"), strict=True)
    assert wgk.where(x > 2, np.int8(1), np.int8(0)).dtype == np.int8


def test_repr(cpu):
    assert repr(cpu.upload(A[0])) == "<wgk.Tensor float32 [3] on CPU reference: [1., 2., 3.]>"
    large = np.arange(6000).reshape(2, 30, 100)
    assert repr(cpu.upload(large)).endswith(f":\n{np.array2string(large, separator=', ')}>")


def test_hints():
    with pytest.raises(AttributeError, match=r"Did you mean softmax\?"):
        _ = wgk.sofmax
    with pytest.raises(AttributeError, match="Did you mean reduce_max"):
        _ = wgk.max
    with pytest.raises(wgk.ArgumentError, match=r'"matmul". Did you mean MatMul\?'):
        wgk.call("matmul", [A, A])
    with pytest.raises(TypeError, match=r"use wgk\.reduce_sum"):
        wgk.sum(A)
    with pytest.raises(TypeError, match=r"use wgk\.reduce_sum"):
        wgk.sum(A, axis=0)
    with pytest.raises(TypeError, match=r"use wgk\.reduce_mean"):
        wgk.mean(A, 0)


class Pair(NamedTuple):
    total: wgk.Tensor
    label: str


def test_a_graph_is_recorded_once_for_each_signature(devices):
    for device in devices:
        weight, recorded = device.upload(A), []

        @wgk.graph
        def layer(x, more, scale=1.0, weight=weight, recorded=recorded):
            recorded.append(x.shape)
            return {"y": twice(x * scale) + weight, "pair": Pair(x + more[0], "sum")}

        @wgk.graph
        def twice(x):
            return x + x

        for x, scale in ((A, 2.0), (A + 1, 2.0), (A, -1.0), (A[:1], 2.0), (-A, 2.0)):
            result = layer(device.upload(x), [x * 3], scale=scale)
            assert_array_equal(result["y"], 2 * x * scale + A)
            assert_array_equal(result["pair"].total, 4 * x)
            assert result["pair"].label == "sum"
        assert recorded == [(2, 3), (2, 3), (1, 3)]


def test_a_recording_cannot_look_at_values(cpu):
    x = cpu.upload(A)
    with pytest.raises(wgk.ArgumentError, match="stand-in"):
        wgk.graph(lambda x: x if x.sum() > 0 else -x)(x)
    with pytest.raises(ZeroDivisionError):
        wgk.graph(lambda x: 1 / 0)(x)
    with pytest.raises(TypeError, match="must be hashable"):
        wgk.graph(lambda x, names: x)(x, {"a"})
    shown, y = wgk.graph(lambda x: (repr(x), x[[1, 0], 1:].T.sum(0) // 2))(x)
    assert ("stand-in" in shown, y.tolist()) == (True, [5, 2])
