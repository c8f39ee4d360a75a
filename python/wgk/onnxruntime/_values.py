"""Tensors, and their bindings to a session's inputs and outputs."""

from __future__ import annotations

import ctypes
import math
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import wgk
from wgk import _arrays
from wgk.onnxruntime._options import accepted

if TYPE_CHECKING:
    from wgk.onnxruntime._session import InferenceSession

_ONNX_DTYPES = {1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32"}
_ONNX_DTYPES |= {7: "int64", 9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64"}
_ONNX_DTYPES |= {16: "bfloat16"}


def type_name(dtype: str) -> str:
    return "tensor({})".format({"float32": "float", "float64": "double"}.get(dtype, dtype))


def _dtype_of(element_type: DTypeLike | int) -> np.dtype[Any]:
    if not isinstance(element_type, int):
        return np.dtype(element_type)
    if element_type not in _ONNX_DTYPES:
        raise wgk.UnsupportedError(f"wgk lacks ONNX's element type {element_type}")
    return _arrays.numpy_dtype(_ONNX_DTYPES[element_type])


class OrtValue:
    """A tensor. On "cpu" it shares a NumPy array's memory. Any other device is wgk's default."""

    def __init__(self, value: NDArray[Any] | wgk.Tensor, device_type: str = "cpu") -> None:
        self._device_type = device_type.lower()
        self._value = self._placed(value)

    @classmethod
    def ortvalue_from_numpy(
        cls,
        array: NDArray[Any],
        /,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> OrtValue:
        return cls(array, device_type)

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(
        cls, data: NDArray[Any], /, onnx_element_type: int
    ) -> OrtValue:
        return cls(data.view(_dtype_of(onnx_element_type)))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: DTypeLike | int,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> OrtValue:
        return cls(np.zeros(shape, _dtype_of(element_type)), device_type)

    @classmethod
    def from_dlpack(cls, data: Any, /) -> OrtValue:
        return cls(_arrays.dense_array(data))

    def numpy(self) -> NDArray[Any]:
        return np.asarray(self._value)

    def update_inplace(self, data: NDArray[Any] | OrtValue) -> None:
        """Every binding of this value sees the new elements."""
        source = data._value if isinstance(data, OrtValue) else data
        if (source.dtype, source.size) != (self._value.dtype, self._value.size):
            raise wgk.ArgumentError(
                f"update_inplace: the data is {source.dtype} {list(source.shape)}; "
                f"expected {self._value.dtype} {self.shape()}"
            )
        placed = self._placed(source.reshape(self._value.shape))
        if isinstance(self._value, wgk.Tensor):
            self._value = placed
        else:
            self._value[...] = placed

    def data_ptr(self) -> int:
        """Off the CPU, this means something only to an IOBinding."""
        if isinstance(self._value, np.ndarray):
            return self._value.ctypes.data
        _on_device[id(self)] = self
        return id(self)

    def device_name(self) -> str:
        return self._device_type

    def shape(self) -> list[int]:
        return list(self._value.shape)

    def data_type(self) -> str:
        return type_name(self._value.dtype.name)

    def element_type(self) -> int:
        return next(code for code, name in _ONNX_DTYPES.items() if name == self._value.dtype.name)

    def tensor_size_in_bytes(self) -> int:
        return self._value.size * self._value.dtype.itemsize

    def is_tensor(self) -> bool:
        return True

    def is_sparse_tensor(self) -> bool:
        return False

    has_value = is_tensor
    is_tensor_sequence = is_sparse_tensor

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._value, dtype) if copy else np.asarray(self._value, dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self._value.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._value.__dlpack_device__()

    def _placed(self, value: NDArray[Any] | wgk.Tensor) -> NDArray[Any] | wgk.Tensor:
        if self._device_type == "cpu":
            return _arrays.dense_array(value)
        return value if isinstance(value, wgk.Tensor) else wgk.upload(value)


# WebGPU has no addresses, so `data_ptr` gives a key to this.
_on_device: weakref.WeakValueDictionary[int, OrtValue] = weakref.WeakValueDictionary()


def _value_at(
    device_type: str, element_type: DTypeLike | int, shape: Sequence[int], address: int
) -> OrtValue:
    dtype = _dtype_of(element_type)
    if value := _on_device.get(address):
        if (value._value.dtype, value.shape()) == (dtype, list(shape)):
            return value
        raise wgk.ArgumentError(
            f"buffer_ptr is an OrtValue of {value._value.dtype} {value.shape()}, "
            f"but is bound as {dtype} {list(shape)}"
        )
    if device_type.lower() != "cpu":
        raise wgk.UnsupportedError(
            f"wgk cannot use another library's {device_type} memory; bind an array or an OrtValue"
        )
    memory = (ctypes.c_byte * (math.prod(shape) * dtype.itemsize)).from_address(address)
    return OrtValue(np.frombuffer(memoryview(memory), dtype).reshape(shape))


class IOBinding:
    """The inputs and outputs of `run_with_iobinding`, which may stay on the device."""

    def __init__(self, session: InferenceSession) -> None:
        self._session = session
        self._inputs: dict[str, OrtValue] = {}
        # A value to fill, or the device for a new one.
        self._outputs: dict[str, OrtValue | str] = {}
        self._results: dict[str, OrtValue] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: NDArray[Any]) -> None:
        self._inputs[name] = OrtValue(arr_on_cpu)

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: DTypeLike | int,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        self._inputs[name] = _value_at(device_type, element_type, shape, buffer_ptr)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = self._results[name] = ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: DTypeLike | int | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        if buffer_ptr is None:
            self._outputs[name] = device_type
            self._results.pop(name, None)
        elif element_type is None or shape is None:
            raise wgk.ArgumentError("bind_output: buffer_ptr needs element_type and shape")
        else:
            self.bind_ortvalue_output(name, _value_at(device_type, element_type, shape, buffer_ptr))

    def get_outputs(self) -> list[OrtValue]:
        """In the order in which they were bound."""
        if missing := [name for name in self._outputs if name not in self._results]:
            raise wgk.ArgumentError(f"{missing} have no values until run_with_iobinding")
        return [self._results[name] for name in self._outputs]

    def copy_outputs_to_cpu(self) -> list[NDArray[Any]]:
        return [np.array(value) for value in self.get_outputs()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results.clear()

    def synchronize_outputs(self) -> None:
        self._session._model.device.wait()

    synchronize_inputs = accepted

    def _receive(self, name: str, result: wgk.Tensor) -> None:
        bound = self._outputs[name]
        if isinstance(bound, str):
            self._results[name] = OrtValue(result, bound)
        elif (bound._value.dtype, bound._value.shape) == (result.dtype, result.shape):
            bound.update_inplace(OrtValue(result, "webgpu"))
        else:
            raise wgk.ArgumentError(
                f'output "{name}" is {result.dtype} {list(result.shape)}, but the value that is '
                f"bound to it is {bound._value.dtype} {bound.shape()}"
            )
