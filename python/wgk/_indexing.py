"""NumPy's indexing, as Slice, Reshape and Gather calls."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from wgk import _tensor

_EXPECTED = "expected integers, slices, ..., None, or arrays of integers or booleans"


def _is_array(item: Any) -> bool:
    return isinstance(item, (np.ndarray, _tensor.Tensor))


def _is_mask(item: Any) -> bool:
    return _is_array(item) and item.dtype.kind == "b"


def _checked(item: Any) -> Any:
    """One part of a key, as None, ..., a slice, an int, an array or a Tensor."""
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, (int, np.integer)) and not isinstance(item, bool):
        return operator.index(item)
    array = item if _is_array(item) else np.asarray(item)
    if array.size == 0 and not _is_array(item):
        array = array.astype(np.int64)
    if array.dtype.kind not in "biu":
        raise IndexError(f"an index is {array.dtype}; {_EXPECTED}")
    return array


def _axes_taken(item: Any) -> int:
    return 0 if item is None or item is Ellipsis else item.ndim if _is_mask(item) else 1


def _positions(mask: Any, shape: tuple[int, ...], axis: int) -> list[Any]:
    if mask.shape != shape[axis : axis + mask.ndim]:
        raise IndexError(f"a mask of shape {mask.shape} does not match {shape} from axis {axis}")
    return list(
        _tensor.result_of("NonZero", mask) if isinstance(mask, _tensor.Tensor) else mask.nonzero()
    )


def _check_range(index: Any, axis: int, size: int) -> None:
    """The device checks a Tensor's own values, when the call runs."""
    if isinstance(index, _tensor.Tensor) or np.size(index) == 0:
        return
    for extreme in (index,) if isinstance(index, int) else (int(index.min()), int(index.max())):
        if not -size <= extreme < size:
            raise IndexError(f"index {extreme} is out of bounds for axis {axis} with size {size}")


class _Selection:
    """What a key's slices and integers keep, and the index arrays to apply to that."""

    def __init__(self, shape: tuple[int, ...], items: list[Any]) -> None:
        self.ranges: list[range] = []
        self.shape: list[int] = []
        self.arrays: dict[int, Any] = {}
        self._source = shape
        # Beside an array, an integer counts as one.
        self._advanced = any(map(_is_array, items))
        spare = len(shape) - sum(map(_axes_taken, items))
        if spare < 0:
            raise IndexError(f"{len(shape) - spare} axes were indexed, but the shape is {shape}")
        ellipses = sum(item is Ellipsis for item in items)
        if ellipses > 1:
            raise IndexError("an index can have only one ellipsis (...)")
        for item in items if ellipses else [*items, ...]:
            for part in [slice(None)] * spare if item is Ellipsis else [item]:
                self._add(part)

    def _add(self, item: Any) -> None:
        axis = len(self.ranges)
        if item is None or (_is_mask(item) and item.ndim == 0):
            if item is not None:
                self.arrays[len(self.shape)] = np.zeros(int(item), np.int64)
            self.shape.append(1)
        elif _is_mask(item):
            for positions in _positions(item, self._source, axis):
                self._add(positions)
        elif isinstance(item, slice):
            self.ranges.append(range(self._source[axis])[item])
            self.shape.append(len(self.ranges[-1]))
        else:
            size = self._source[axis]
            _check_range(item, axis, size)
            if self._advanced:
                self.arrays[len(self.shape)] = item if _is_array(item) else np.asarray(item)
                self._add(slice(None))
            else:
                self.ranges.append(range(item % size, item % size + 1))


def _sliced(x: _tensor.Tensor, ranges: list[range]) -> _tensor.Tensor:
    cuts = []
    for axis, (kept, size) in enumerate(zip(ranges, x.shape, strict=True)):
        if kept == range(size):
            continue
        first, step = kept[0] if kept else 0, kept.step if len(kept) > 1 else 1
        end = first + step * len(kept)
        # To ONNX, an end of -1 is the last element.
        cuts.append((first, end if end >= 0 else -size - 1, axis, step))
    if not cuts:
        return x
    starts, ends, axes, steps = zip(*cuts, strict=True)
    return _tensor.result_of("Slice", x, starts=starts, ends=ends, axes=axes, steps=steps)


def _transposed(x: _tensor.Tensor, order: list[int]) -> _tensor.Tensor:
    return x if order == sorted(order) else _tensor.result_of("Transpose", x, perm=order)


def _gathered(x: _tensor.Tensor, arrays: dict[int, Any], adjacent: bool) -> _tensor.Tensor:
    """The arrays' common shape stands where they did if they were `adjacent`, and else first."""
    axes = list(arrays)
    indices = [x.device.upload(index.astype(np.int64)) for index in arrays.values()]
    if len(axes) == 1:
        return _tensor.result_of("Gather", x, indices[0], axis=axes[0])
    shapes = [index.shape for index in indices]
    try:
        common = np.broadcast_shapes(*shapes)
    except ValueError:
        raise IndexError(f"index arrays of the shapes {shapes} do not broadcast") from None
    columns = [
        _tensor.result_of("Expand", index[..., None], shape=(*common, 1)) for index in indices
    ]
    front = _transposed(x, axes + [axis for axis in range(x.ndim) if axis not in arrays])
    y = _tensor.result_of("GatherND", front, _tensor.result_of("Concat", *columns, axis=-1))
    order, rank, place = list(range(y.ndim)), len(common), axes[0] if adjacent else 0
    return _transposed(y, order[rank : rank + place] + order[:rank] + order[rank + place :])


def indexed(x: _tensor.Tensor, key: Any) -> _tensor.Tensor:
    items = [_checked(item) for item in (key if isinstance(key, tuple) else (key,))]
    selection = _Selection(x.shape, items)
    x = _sliced(x, selection.ranges).reshape(selection.shape)
    if not selection.arrays:
        return x
    places = [i for i, item in enumerate(items) if _is_array(item) or isinstance(item, int)]
    return _gathered(x, selection.arrays, places[-1] - places[0] < len(places))
