"""Devices, their tensors, and calls on them."""

from __future__ import annotations

import functools
import math
import operator
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, ParamSpec, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from wgk import _arrays, _core, _hints, _indexing
from wgk._errors import ArgumentError, Error

Input: TypeAlias = Union["Tensor", ArrayLike]
Axes: TypeAlias = int | Sequence[int] | None

_P = ParamSpec("_P")

_PLAIN = frozenset((bool, int, float, str))
_NUMBERS = (bool, int, float)
_MOST_NUMBERS_KEPT = 256
_DLPACK_CPU = (1, 0)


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


def result_of(op: str, *inputs: Any, **attributes: Any) -> Tensor:
    """The first output of a call with a Tensor among its inputs."""
    return enqueue(op, inputs, attributes, None)[0]


def _as_number(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _operator(
    op: str | Callable[[Any, Any], Tensor], *, swapped: bool = False
) -> Callable[[Tensor, Input], Tensor]:
    def method(self: Tensor, other: Input) -> Tensor:
        if other is None or isinstance(other, str):
            return NotImplemented  # type: ignore[no-any-return]
        # ONNX's Div truncates integers, which is not what / means in Python.
        if op == "Div" and self.dtype.kind in "iu":
            raise ArgumentError(f"/ takes floats, not {self.dtype}; cast first, or use //")
        inputs = [_as_number(other), self] if swapped else [self, _as_number(other)]
        return enqueue(op, inputs, {}, None)[0] if isinstance(op, str) else op(*inputs)

    return method


def _logic(op: str, x: Tensor, *others: Any) -> Tensor:
    return result_of(op if x.dtype.kind == "b" else f"Bitwise{op}", x, *others)


def _floor_divide(a: Any, b: Any) -> Tensor:
    """The truncated quotient, less 1 where the two kinds of remainder differ."""
    device = (a if isinstance(a, Tensor) else b).device
    a, b = _uploaded("Div", [a, b], device)
    if a.dtype == b.dtype == np.float16:
        return _floor_divide(a.astype(np.float32), b.astype(np.float32)).astype(np.float16)
    rest, quotient = result_of("Mod", a, b, fmod=1), result_of("Div", a, b)
    lower: Tensor = (rest != a % b).astype(a.dtype)
    if a.dtype.kind in "iu":
        return result_of("Sub", quotient, lower)
    # Flooring the quotient would make 1 // 0.1 ten, where it is nine.
    return result_of("Where", b == 0, quotient, result_of("Round", (a - rest) / b) - lower)


def _read_all(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.numpy()
    if isinstance(value, (list, tuple, deque)):
        return (tuple if isinstance(value, tuple) else list)(map(_read_all, value))
    return value


class Tensor(_arrays.Readable):
    """Values on a Device, which never change. `upload` and the operators make them.

    Indexing, operators and methods follow NumPy, and enqueue their work as any call does.
    """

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

    @property
    def T(self) -> Tensor:
        """The axes in reverse order."""
        return result_of("Transpose", self) if self.ndim > 1 else self

    def reshape(self, *shape: int | Sequence[int]) -> Tensor:
        """The same elements under another shape, where one size may be -1. Nothing is copied."""
        sizes = shape[0] if len(shape) == 1 and np.iterable(shape[0]) else shape
        return result_of("Reshape", self, shape=sizes, allowzero=True)

    def astype(self, dtype: DTypeLike) -> Tensor:
        """The elements as another dtype."""
        return (
            self if np.dtype(dtype) == self.dtype else result_of("Cast", self, to=np.dtype(dtype))
        )

    def sum(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """Booleans and integers are summed in 64 bits."""
        wide = {"b": np.int64, "i": np.int64, "u": np.uint64}.get(self.dtype.kind, self.dtype)
        return self.astype(wide)._reduced("ReduceSum", axis, keepdims)

    def mean(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """That of booleans or integers is float32."""
        floats = self.astype(np.float32) if self.dtype.kind in "biu" else self
        return floats._reduced("ReduceMean", axis, keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """The largest elements."""
        return self._extreme("ReduceMax", axis, keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """The smallest elements."""
        return self._extreme("ReduceMin", axis, keepdims)

    def _reduced(self, op: str, axis: Axes, keepdims: bool) -> Tensor:
        axes = tuple(range(self.ndim)) if axis is None else axis
        return result_of(op, self, axes=axes, keepdims=keepdims) if np.size(axes) else self

    def _extreme(self, op: str, axis: Axes, keepdims: bool) -> Tensor:
        wide = self.astype(np.int32) if self.dtype.name in ("int16", "uint16") else self
        result = wide._reduced(op, axis, keepdims)
        reduced = self.shape if axis is None else [self.shape[each] for each in np.ravel(axis)]
        if 0 in reduced:
            raise ArgumentError(
                f"{op}: the shape is {self.shape}; expected no empty axis to reduce"
            )
        return result.astype(self.dtype)

    def numpy(self) -> NDArray[Any]:
        """Waits for the calls enqueued so far, and copies the elements into a new array."""
        array = np.empty(self.shape, self.dtype)
        self._core.read_into(_arrays.bytes_of(array))
        return array

    def tolist(self) -> Any:
        """Waits, and gives the elements as nested lists of Python numbers."""
        return self.numpy().tolist()

    def item(self) -> Any:
        """Waits, and gives the only element as a Python number."""
        if self.size != 1:
            raise ArgumentError(f"the shape is {self.shape}; expected a tensor of one element")
        return self.numpy().item()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("a Tensor's elements are on its device, so reading them is a copy")
        return np.asarray(self.numpy(), dtype)

    def __array_function__(
        self, function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """NumPy's functions read the tensor. Otherwise some of them would call its methods."""
        if function in (np.shape, np.ndim, np.size) and len(args) == 1 and not kwargs:
            return getattr(self, function.__name__)
        return function(*_read_all(args), **{name: _read_all(x) for name, x in kwargs.items()})

    def __dlpack__(self, **options: Any) -> Any:
        """DLPack has no WebGPU device that others read, so this gives a copy on the CPU."""
        if options.pop("copy", None) is False:
            raise BufferError("a Tensor's elements are on its device, so reading them is a copy")
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        if self.ndim > 0 or self.dtype.kind not in "iu":
            raise TypeError(f"the tensor is {self.dtype} {self.shape}; expected one integer")
        return int(self)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a tensor without axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Input) -> bool:
        return bool((self == value).numpy().any())

    def __getitem__(self, key: Any) -> Tensor:
        return _indexing.indexed(self, key)

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)

    def __repr__(self) -> str:
        try:
            values = self._summary()
        except Error as error:
            values = f"unread ({error})"
        space = "\n" if "\n" in values else " "
        kind = f"{self._core.dtype} {self._core.shape}"
        return f"<wgk.Tensor {kind} on {self.device.name}:{space}{values}>"

    def _summary(self) -> str:
        """As NumPy prints it. Of a large tensor, only the edges are read."""
        options = np.get_printoptions()
        if self.size <= options["threshold"]:
            return np.array2string(self.numpy(), separator=", ")
        edge, shown = options["edgeitems"], self
        for axis, size in enumerate(self.shape):
            if size > 2 * edge:
                shown = result_of("Gather", shown, [*range(edge + 1), *range(-edge, 0)], axis=axis)
        return np.array2string(shown.numpy(), separator=", ", threshold=0)

    def __neg__(self) -> Tensor:
        return enqueue("Neg", [self], {}, None)[0]

    def __invert__(self) -> Tensor:
        return _logic("Not", self)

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
    __mod__ = _operator("Mod")
    __rmod__ = _operator("Mod", swapped=True)
    __floordiv__ = _operator(_floor_divide)
    __rfloordiv__ = _operator(_floor_divide, swapped=True)
    __and__ = __rand__ = _operator(lambda a, b: _logic("And", a, b))
    __or__ = __ror__ = _operator(lambda a, b: _logic("Or", a, b))
    __xor__ = __rxor__ = _operator(lambda a, b: _logic("Xor", a, b))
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
        try:
            return enqueue(op, _uploaded(op, inputs, device), attributes, device)
        except ArgumentError:
            # A NumPy scalar keeps its dtype where the call takes that, and else counts as a number.
            numbers = [_as_number(x) for x in inputs]
            if all(map(operator.is_, numbers, inputs)):
                raise
        return enqueue(op, numbers, attributes, device)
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


def _listed(op: str, inputs: object) -> Sequence[Any]:
    """Refuses a single array, whose rows would pass for inputs."""
    if not isinstance(inputs, (list, tuple)):
        message = f"{op}: inputs is a {type(inputs).__name__}; expected a list of inputs"
        if op in _hints.REDUCTIONS:
            message += f". To reduce one tensor's elements, use wgk.{_hints.REDUCTIONS[op]}"
        raise TypeError(message)
    return inputs


def takes_list(op: str) -> Callable[[Callable[_P, Tensor]], Callable[_P, Tensor]]:
    """Checks the list before Python does the keywords, or `sum(t, axis=0)` would blame `axis`."""

    def checking(function: Callable[_P, Tensor]) -> Callable[_P, Tensor]:
        @functools.wraps(function)
        def checked(*arguments: _P.args, **keywords: _P.kwargs) -> Tensor:
            _listed(op, arguments[0] if arguments else keywords.get("inputs", ()))
            return function(*arguments, **keywords)

        return checked

    return checking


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
    try:
        gives_list = _core.op_named(op).gives_list
    except ArgumentError:
        if hint := _hints.did_you_mean(op, (each.name for each in _core.all_ops())):
            raise ArgumentError(f'unknown operator "{op}"{hint}') from None
        raise
    outputs = enqueue(op, _listed(op, inputs), attributes, device)
    return outputs if len(outputs) > 1 or gives_list else outputs[0]
