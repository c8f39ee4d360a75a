"""The CPU reference, which judges every kernel, is judged by NumPy."""

import numpy as np
import pytest
from harness import tensor, write_cases

CALLS = 300
FLOATS = ["float32", "float16"]
MOVED = [*FLOATS, "float64", "bool", "int8", "uint8", "int16", "uint32", "int64", "uint64"]


def sizes(random, rank):
    most = 4 if rank <= 4 else 2
    return [0 if random.random() < 0.04 else int(random.integers(1, most + 1)) for _ in range(rank)]


def values(random, shape, dtype):
    if dtype == "bool":
        return random.random(shape) < 0.5
    if dtype.startswith("float"):
        return np.asarray(random.uniform(-2, 2, shape)).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


def spelled(random, axis, rank):
    return int(axis - rank if random.random() < 0.5 else axis)


def flags(random, *names):
    return {name: int(random.integers(2)) for name in names}


def stored(matrix, transposed):
    return np.swapaxes(matrix, -1, -2) if transposed and matrix.ndim > 1 else matrix


def gemm(random):
    dtype = random.choice(FLOATS)
    m, k, n = sizes(random, 3)
    a, b = values(random, (m, k), dtype), values(random, (k, n), dtype)
    attrs = flags(random, "transA", "transB")
    attrs["alpha"], attrs["beta"] = random.choice([1, 0, -0.5, 2.25], 2).tolist()
    inputs = [stored(a, attrs["transA"]), stored(b, attrs["transB"])]
    y = attrs["alpha"] * (a.astype(float) @ b.astype(float))
    bias_shape = [None, (), (1,), (n,), (m, 1), (1, n), (m, n)][random.integers(7)]
    if bias_shape is not None:
        inputs.append(values(random, bias_shape, dtype))
        y += attrs["beta"] * inputs[2].astype(float)
    return attrs, inputs, y.astype(dtype)


def transpose_matmul(random):
    dtype = random.choice(FLOATS)
    m, k, n = sizes(random, 3)
    batch = sizes(random, random.integers(7))

    def operand(matrix):
        own = [size if random.random() < 0.7 else 1 for size in batch]
        shape = [*own[random.integers(len(own) + 1) :], *matrix]
        return values(random, [k] if random.random() < 0.15 else shape, dtype)

    a, b = operand([m, k]), operand([k, n])
    attrs = {**flags(random, "transA", "transB"), "alpha": float(random.choice([1, -0.375]))}
    y = attrs["alpha"] * np.matmul(a.astype(float), b.astype(float))
    return attrs, [stored(a, attrs["transA"]), stored(b, attrs["transB"])], y.astype(dtype)


def reduce_prod(random):
    dtype = random.choice([*FLOATS, "int32"])
    rank = int(random.integers(9))
    x = np.asarray(values(random, sizes(random, rank), dtype))
    axes = [spelled(random, axis, rank) for axis in random.permutation(rank)[: random.integers(4)]]
    attrs = flags(random, "keepdims", "noop_with_empty_axes")
    over = tuple(axes) if axes or attrs["noop_with_empty_axes"] else None
    y = np.prod(x, over, dtype if dtype == "int32" else float, keepdims=bool(attrs["keepdims"]))
    if random.random() < 0.5:
        return attrs, [x, np.array(axes, "int64")], y.astype(dtype)
    return {**attrs, "axes": axes}, [x], y.astype(dtype)


def gather_elements(random):
    rank = int(random.integers(1, 9))
    axis = int(random.integers(rank))
    index_shape = sizes(random, rank)
    shape = [size + int(random.random() < 0.2) for size in index_shape]
    shape[axis] = length = int(random.integers(1, 6))
    data = values(random, shape, random.choice(MOVED))
    indices = random.integers(-length, length, index_shape, random.choice(["int32", "int64"]))
    used = tuple(slice(length if i == axis else size) for i, size in enumerate(index_shape))
    y = np.take_along_axis(data[used], indices, axis)
    return {"axis": spelled(random, axis, rank)}, [data, indices], y


def concat(random):
    rank = int(random.integers(1, 9))
    axis = int(random.integers(rank))
    shape, dtype = sizes(random, rank), random.choice(MOVED)
    lengths = random.integers(0, 4, random.integers(1, 12))
    inputs = [values(random, [*shape[:axis], n, *shape[axis + 1 :]], dtype) for n in lengths]
    return {"axis": spelled(random, axis, rank)}, inputs, np.concatenate(inputs, axis)


def written(array, **keys):
    return tensor(array.shape, array.ravel().tolist(), array.dtype.name, **keys)


OPERATORS = {
    "Gemm": gemm,
    "TransposeMatMul": transpose_matmul,
    "ReduceProd": reduce_prod,
    "GatherElements": gather_elements,
    "Concat": concat,
}


@pytest.mark.parametrize("op", OPERATORS)
def test_reference_agrees_with_numpy(wgk, op):
    cases = []
    for seed in range(CALLS):
        attrs, inputs, y = OPERATORS[op](np.random.default_rng(seed))
        # Both sides round a float64 result once, so they differ by one step at most.
        rounds = y.dtype.kind == "f" and op not in ("GatherElements", "Concat")
        bound = {"relTolerance": float(np.finfo(y.dtype).eps)} if rounds else {}
        named = {f"input{i}": written(np.asarray(x)) for i, x in enumerate(inputs)}
        cases.append({"attrs": attrs, "inputs": named, "outputs": {"y": written(y, **bound)}})
    ran = wgk("test", write_cases(f"{op}.test.json", *cases), "--device=cpu")
    assert f"{CALLS} passed, 0 failed" in ran.out
