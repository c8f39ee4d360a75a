"""Devices, their tensors, and calls on them."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from wgk import _arrays, _core
from wgk._errors import ArgumentError

Input: TypeAlias = Union["Tensor", ArrayLike]

_PLAIN = frozenset((bool, int, float, str))
_NUMBERS = (bool, int, float)
_MOST_NUMBERS_KEPT = 256


class MemoryUse(NamedTuple):
    """What tensors hold, what is kept for reuse, and the most that both together have been."""

    live_bytes: int
    pooled_bytes: int
    peak_bytes: int


class Device:
    """Where tensors live and calls run. Any number of threads may share one.

    `which` is "auto" (the best adapter; with none, the CPU and a warning), "gpu" (the best
    adapter, or an error), "cpu", or an index from `wgk devices`.
    """

    def __init__(self, which: str | int = "auto") -> None:
        self._core = _core.Device(str(which))
        self._numbers: dict[tuple[str, ...], _core.Tensor] = {}

    @property
    def name(self) -> str:
        """The adapter's name."""
        return self._core.name

    @property
    def is_gpu(self) -> bool:
        """Whether calls run on a WebGPU adapter, rather than on the CPU reference."""
        return self._core.is_gpu

    def upload(self, values: Input) -> Tensor:
        """Copies an array here, keeping its dtype. A Tensor that is already here is not copied."""
        if isinstance(values, Tensor) and values.device is self:
            return values
        array = _arrays.dense_array(values)
        return Tensor(
            self._core.upload(_arrays.bytes_of(array), array.dtype.name, array.shape), self
        )

    def submit(self) -> None:
        """Starts the enqueued calls now. They also start on a read, and when many are waiting."""
        self._core.submit()

    def wait(self) -> None:
        """Returns when every enqueued call has finished."""
        self._core.wait()

    def memory(self) -> MemoryUse:
        """The device memory that wgk holds."""
        return MemoryUse(*self._core.memory())

    def trim(self) -> None:
        """Gives pooled memory back to the driver."""
        self._core.trim()

    def _number(self, op: str, number: float, others: list[str]) -> Tensor:
        """Kept for the next call, because an upload ends a batch of calls."""
        key = (op, repr(number), *others)
        core = self._numbers.get(key)
        if core is None:
            if len(self._numbers) >= _MOST_NUMBERS_KEPT:
                self._numbers = {}
            array = _arrays.scalar_array(op, number, [_arrays.numpy_dtype(name) for name in others])
            core = self._numbers[key] = self.upload(array)._core
        return Tensor(core, self)

    def __repr__(self) -> str:
        return f"<wgk.Device {self.name}>"


def _operator(op: str, *, swapped: bool = False) -> Callable[[Tensor, Input], Tensor]:
    def method(self: Tensor, other: Input) -> Tensor:
        if other is None or isinstance(other, str):
            return NotImplemented  # type: ignore[no-any-return]
        # ONNX's Div truncates integers, which is not what / means in Python.
        if op == "Div" and self.dtype.kind in "iu":
            raise ArgumentError(f"/ takes floats, not {self.dtype}; cast first, or call wgk.div")
        return enqueue(op, [other, self] if swapped else [self, other], {}, None)[0]

    return method


class Tensor:
    """Values on a Device, which never change. `upload` and the operators make them."""

    __slots__ = ("__weakref__", "_core", "device")
    # So that `array + tensor` is left to the tensor.
    __array_priority__ = 100

    def __init__(self, core: _core.Tensor, device: Device) -> None:
        self._core = core
        self.device = device

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements."""
        return _arrays.numpy_dtype(self._core.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        """The sizes, outermost first."""
        return tuple(self._core.shape)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._core.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self._core.shape)

    def numpy(self) -> NDArray[Any]:
        """Waits for the calls enqueued so far, and copies the elements into a new array."""
        array = np.empty(self.shape, self.dtype)
        self._core.read_into(_arrays.bytes_of(array))
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("a Tensor's elements are on its device, so reading them is a copy")
        return np.asarray(self.numpy(), dtype)

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __repr__(self) -> str:
        return f"<wgk.Tensor {self._core.dtype} {self._core.shape} on {self.device.name}>"

    def __neg__(self) -> Tensor:
        return enqueue("Neg", [self], {}, None)[0]

    def __abs__(self) -> Tensor:
        return enqueue("Abs", [self], {}, None)[0]

    def __ne__(self, other: Input) -> Tensor:  # type: ignore[override]
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else enqueue("Not", [equal], {}, None)[0]

    __matmul__ = _operator("MatMul")
    __rmatmul__ = _operator("MatMul", swapped=True)
    __add__ = _operator("Add")
    __radd__ = _operator("Add", swapped=True)
    __sub__ = _operator("Sub")
    __rsub__ = _operator("Sub", swapped=True)
    __mul__ = _operator("Mul")
    __rmul__ = _operator("Mul", swapped=True)
    __truediv__ = _operator("Div")
    __rtruediv__ = _operator("Div", swapped=True)
    __pow__ = _operator("Pow")
    __rpow__ = _operator("Pow", swapped=True)
    __lt__ = _operator("Less")
    __le__ = _operator("LessOrEqual")
    __gt__ = _operator("Greater")
    __ge__ = _operator("GreaterOrEqual")
    __eq__ = _operator("Equal")  # type: ignore[assignment]
    __hash__ = object.__hash__


_default: list[Device] = []
_opening = threading.Lock()


def default_device() -> Device:
    """Where calls without a Tensor run. Unless one was set, the first use opens `Device()`."""
    with _opening:
        if not _default:
            _default.append(Device())
        return _default[0]


def set_default_device(device: Device) -> None:
    """Makes `device` the one that `default_device` gives."""
    with _opening:
        _default[:] = [checked_device(device)]


def checked_device(device: Device) -> Device:
    if not isinstance(device, Device):
        raise TypeError(f"device is {device!r}; expected a wgk.Device, such as wgk.Device('gpu')")
    return device


def upload(values: Input) -> Tensor:
    """Copies an array to the default device, so that many calls can use it."""
    return default_device().upload(values)


def _uploaded(op: str, inputs: Sequence[Input | None], device: Device) -> list[Any]:
    """The inputs as tensors. One on another device stays there, for the call to refuse."""
    tensors = [
        x if x is None or type(x) is Tensor or type(x) in _NUMBERS else device.upload(x)
        for x in inputs
    ]
    dtypes = [x._core.dtype for x in tensors if isinstance(x, Tensor)]
    return [device._number(op, x, dtypes) if isinstance(x, _NUMBERS) else x for x in tensors]


def enqueue(
    op: str, inputs: Sequence[Any], attributes: dict[str, Any], device: Device | None
) -> list[Tensor]:
    """Every call passes through here, so one on Tensors and plain values takes few steps."""
    cores: list[_core.Tensor | None] = []
    for x in inputs:
        if type(x) is Tensor:
            cores.append(x._core)
            device = device or x.device
        elif x is None:
            cores.append(None)
    device = checked_device(device or default_device())
    if len(cores) < len(inputs):
        return enqueue(op, _uploaded(op, inputs, device), attributes, device)
    given = {
        name: value if type(value) in _PLAIN else _arrays.attribute(op, name, value)
        for name, value in attributes.items()
        if value is not None
    }
    try:
        return [Tensor(core, device) for core in device._core.call(op, cores, given)]
    except ArgumentError as error:
        if "float64" in str(error) and any(core and core.dtype == "float64" for core in cores):
            raise ArgumentError(f"{error}. {_arrays.FLOAT64_ADVICE}") from None
        raise


def listed(op: str, inputs: Sequence[Any]) -> Sequence[Any]:
    """Refuses a single array, whose rows would pass for inputs."""
    if not isinstance(inputs, (list, tuple)):
        raise TypeError(f"{op}: inputs is a {type(inputs).__name__}; expected a list of inputs")
    return inputs


def call(
    op: str,
    inputs: Sequence[Input | None] = (),
    /,
    *,
    device: Device | None = None,
    **attributes: Any,
) -> Any:
    """Enqueues any operator by its ONNX name, with ONNX's order of inputs and names of attributes.

    None skips an optional input. The result is a Tensor, or a list of them: from Split, and where
    `num_outputs` asks for several.
    """
    outputs = enqueue(op, listed(op, inputs), attributes, device)
    return outputs if len(outputs) > 1 or _core.op_named(op).gives_list else outputs[0]
