"""Between Python's values and what the C++ library takes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wgk import _core
from wgk._errors import ArgumentError, UnsupportedError

FLOAT64_ADVICE = "WebGPU has no float64 arithmetic: convert first, as in x.astype(numpy.float32)"
_ONLY_INT = frozenset([int])


class Readable:
    """The base of Tensor, which numpy.asarray reads."""

    __slots__ = ()


def dense_array(value: Any) -> NDArray[Any]:
    """The same elements, row-major and in this machine's byte order."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise ArgumentError("wgk has no masked arrays; give x.filled(value)")
    # DLPack would refuse a bfloat16 Tensor of wgk's own.
    if hasattr(value, "__dlpack__") and not isinstance(value, (np.ndarray, Readable)):
        try:
            # PyTorch may owe a view its negation, and DLPack would lose that.
            value = np.from_dlpack(value.resolve_neg() if hasattr(value, "resolve_neg") else value)
        except (BufferError, RuntimeError) as error:
            raise ArgumentError(
                f"cannot take this {type(value).__name__} by DLPack ({error}); "
                "expected one on the CPU, without gradients, of a dtype that NumPy has"
            ) from error
    array = np.asarray(value, order="C")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    """A dense array's own memory."""
    if array.dtype.hasobject:
        raise ArgumentError("the array holds Python objects; expected numbers")
    return array.reshape(-1).view(np.uint8)


def numpy_dtype(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(name)
    except TypeError:
        raise UnsupportedError(f"NumPy has no {name} until you import ml_dtypes") from None


def scalar_array(op: str, number: float, others: list[np.dtype[Any]]) -> NDArray[Any]:
    """A Python number takes the dtype of the other inputs, where it is of their kind."""
    if isinstance(number, bool):
        return np.asarray(number)
    like = next((dtype for dtype in others if dtype.kind != "b"), None)
    if isinstance(number, float):
        return np.asarray(number, np.float32 if like is None or like.kind in "iu" else like)
    # Elsewhere an integer is an index or a size.
    if like is None or _core.op_named(op).family != "elementwise":
        like = np.dtype(np.int64)
    if like.kind in "iu" and not np.iinfo(like).min <= number <= np.iinfo(like).max:
        raise ArgumentError(f"{op}: {number} is out of range for {like}")
    return np.asarray(number, like)


def attribute(op: str, name: str, value: Any) -> _core.Attribute:
    """For any value but a plain number or string."""
    if type(value) in (list, tuple) and _ONLY_INT.issuperset(map(type, value)):
        return value  # type: ignore[no-any-return]
    kinds = {spec.name: spec.kind for spec in _core.op_named(op).attributes}
    if kinds.get(name) == _core.AttributeKind.dtype:
        return str(np.dtype(value).name)
    array = dense_array(value)
    if kinds.get(name) == _core.AttributeKind.tensor:
        return _core.TensorAttribute(bytes_of(array), array.dtype.name, array.shape)
    if array.ndim > 1 or array.dtype.kind not in ("biufU" if array.ndim == 0 else "iuf"):
        raise ArgumentError(
            f"{op}: attribute {name} is {value!r}; expected a number, a list of numbers or a string"
        )
    plain: _core.Attribute = array.tolist()
    return plain
