"""ONNX Runtime's Python API, on wgk: `from wgk import onnxruntime as ort`.

A session runs on wgk's default device, whatever providers it is given.
"""

from __future__ import annotations

import ctypes
import dataclasses
import enum
import json
import math
import os
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

import wgk
from wgk import _arrays, _core, _hints, _model

# The release of ONNX Runtime that this follows, for programs that ask.
__version__ = "1.32.0"

_ONNX_DTYPES = {1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32"}
_ONNX_DTYPES |= {7: "int64", 9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64"}
_ONNX_DTYPES |= {16: "bfloat16"}
_KEYWORDS = ("disabled_optimizers", "enable_fallback", "read_config_from_model")
_DATA_FOLDER = "session.model_external_initializers_file_folder_path"


def _type_name(dtype: str) -> str:
    return "tensor({})".format({"float32": "float", "float64": "double"}.get(dtype, dtype))


def _dtype_of(element_type: DTypeLike | int) -> np.dtype[Any]:
    if not isinstance(element_type, int):
        return np.dtype(element_type)
    if element_type not in _ONNX_DTYPES:
        raise wgk.UnsupportedError(f"wgk lacks ONNX's element type {element_type}")
    return _arrays.numpy_dtype(_ONNX_DTYPES[element_type])


def _accepted(*arguments: Any, **keywords: Any) -> None:
    """This means nothing to wgk."""


set_default_logger_severity = set_default_logger_verbosity = _accepted
enable_telemetry_events = disable_telemetry_events = _accepted
set_global_thread_pool_sizes = preload_dlls = _accepted


def get_available_providers() -> list[str]:
    """The default device's provider first."""
    return ["WebGpuExecutionProvider"] * wgk.default_device().is_gpu + ["CPUExecutionProvider"]


get_all_providers = get_available_providers


def get_device() -> str:
    """Where sessions run."""
    return "GPU" if wgk.default_device().is_gpu else "CPU"


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclasses.dataclass(slots=True)
class _Options:
    logid: str = ""
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    _entries: dict[str, str] = dataclasses.field(default_factory=dict)

    def _add_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def _entry(self, key: str) -> str:
        if key not in self._entries:
            raise wgk.ArgumentError(f"there is no entry {key}; there are {list(self._entries)}")
        return self._entries[key]


@dataclasses.dataclass(slots=True)
class RunOptions(_Options):
    """With `terminate` set, no run starts. The rest means nothing to wgk."""

    terminate: bool = False
    only_execute_path_to_fetches: bool = False

    add_run_config_entry = _Options._add_entry
    get_run_config_entry = _Options._entry


@dataclasses.dataclass(slots=True)
class SessionOptions(_Options):
    """Profiling, external data and overrides of sizes take effect. Other settings are accepted."""

    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    inter_op_num_threads: int = 0
    intra_op_num_threads: int = 0
    optimized_model_filepath: str = ""
    profile_file_prefix: str = "onnxruntime_profile_"
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    _sizes: dict[str, int] = dataclasses.field(default_factory=dict)
    _files: dict[str, Any] = dataclasses.field(default_factory=dict)

    add_session_config_entry = _Options._add_entry
    get_session_config_entry = _Options._entry
    add_free_dimension_override_by_denotation = register_custom_ops_library = _accepted
    add_provider = add_provider_for_devices = set_provider_selection_policy = _accepted

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self._sizes[name] = size

    def add_external_initializers_from_files_in_memory(
        self, names: Sequence[str], buffers: Sequence[Any], lengths: Sequence[int]
    ) -> None:
        for name, buffer, length in zip(names, buffers, lengths, strict=True):
            self._files[name] = np.frombuffer(buffer, np.uint8, length)

    def add_initializer(self, *arguments: Any) -> NoReturn:
        raise wgk.UnsupportedError(
            "wgk cannot replace a model's initializers at load. List them among the model's "
            "inputs, and give them to each run"
        )

    add_external_initializers = add_initializer

    def _external_data(self) -> dict[str, Any]:
        folder = self._entries.get(_DATA_FOLDER)
        # Mapping a file reads none of it.
        beside = [p for p in Path(folder).iterdir() if p.is_file()] if folder else []
        return {p.name: np.memmap(p, mode="r") for p in beside if p.stat().st_size} | self._files


@dataclasses.dataclass(frozen=True)
class NodeArg:
    """An input or an output. A size that may vary is its name, or None."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclasses.dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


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
        return _type_name(self._value.dtype.name)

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

    synchronize_inputs = _accepted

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


class InferenceSession:
    """A model on wgk's default device. It takes any source that `wgk.Model` does."""

    def __init__(
        self,
        path_or_bytes: _model.Source,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Any] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        **kwargs: Any,
    ) -> None:
        _hints.warn_of_unknown(
            "InferenceSession", kwargs, ("sess_options", "providers", *_KEYWORDS)
        )
        self._options = options = sess_options or SessionOptions()
        if options.optimized_model_filepath:
            warnings.warn("wgk writes nothing to optimized_model_filepath", stacklevel=2)
        source = _model.path_or_bytes(path_or_bytes)
        if isinstance(source, str):
            self._model = wgk.Model(source, external_data=options._files)
            self._metadata = ModelMetadata(**_core.metadata_of_file(source))
        else:
            self._model = wgk.Model(source, external_data=options._external_data())
            metadata = _core.metadata_of_bytes(np.frombuffer(source, np.uint8))
            self._metadata = ModelMetadata(**metadata)
        self._ports = {port.name: port for port in self._model._core.all_inputs}
        self._providers = get_available_providers()
        self._events: list[dict[str, Any]] | None = [] if options.enable_profiling else None

    def get_inputs(self) -> list[NodeArg]:
        return [self._described(port) for port in self._model._core.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [self._described(port) for port in self._model._core.outputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [self._described(port) for port in self._ports.values()][len(self._model.inputs) :]

    def get_modelmeta(self) -> ModelMetadata:
        return self._metadata

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return list(self._providers)

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {provider: {} for provider in self._providers}

    set_providers = enable_fallback = disable_fallback = set_ep_dynamic_options = _accepted

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[NDArray[Any]]:
        """Gives the named outputs, or all of them for None."""
        return [result.numpy() for result in self._run(output_names, input_feed, run_options)]

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return [OrtValue(y) for y in self._run(output_names, input_dict_ort_values, run_options)]

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[NDArray[Any]], Any, str], None],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Another thread calls `callback` with the outputs, `user_data` and any error's text."""

        def work() -> None:
            try:
                outputs, message = self.run(output_names, input_feed, run_options), ""
            except Exception as error:
                outputs, message = [], str(error)
            callback(outputs, user_data, message)

        threading.Thread(target=work).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    create_ortvalue_from_shape_and_type = OrtValue.ortvalue_from_shape_and_type

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        """It waits only for the outputs that are bound to the CPU."""
        names = list(iobinding._outputs)
        if not names:
            raise wgk.ArgumentError("no output is bound; expected at least one")
        for name, y in zip(names, self._run(names, iobinding._inputs, run_options), strict=True):
            iobinding._receive(name, y)
        self._model.device.submit()

    def end_profiling(self) -> str:
        """Writes the nodes' times in Chrome's trace format, and gives the file's name."""
        events, self._events = self._events, None
        if events is None:
            return ""
        name = f"{self._options.profile_file_prefix}_{time.strftime('%Y-%m-%d_%H-%M-%S')}.json"
        Path(name).write_text(json.dumps(events), encoding="utf-8")
        return name

    def _described(self, port: _core.Port) -> NodeArg:
        shape = [
            size if size >= 0 else self._options._sizes.get(name, name or None)
            for size, name in zip(port.shape or [], port.size_names, strict=True)
        ]
        return NodeArg(port.name, _type_name(port.dtype), shape)

    def _input(self, name: str, value: Any) -> Any:
        if isinstance(value, (list, tuple)) and name in self._ports:
            return np.asarray(value, _arrays.numpy_dtype(self._ports[name].dtype))
        return value._value if isinstance(value, OrtValue) else value

    def _run(
        self, names: Sequence[str] | None, feed: Mapping[str, Any], options: RunOptions | None
    ) -> list[wgk.Tensor]:
        if options is not None and options.terminate:
            raise wgk.Error("the run was not started, because its options have terminate set")
        inputs = {name: self._input(name, x) for name, x in feed.items() if x is not None}
        results = self._model.run(inputs, outputs=names or None)
        if self._events is not None:
            self._trace(self._events, self._model.profile(inputs))
        return [results[name] for name in names or (port.name for port in self._model.outputs)]

    @staticmethod
    def _trace(events: list[dict[str, Any]], nodes: list[wgk.NodeTime]) -> None:
        for node in nodes:
            start = events[-1]["ts"] + events[-1]["dur"] if events else 0
            place = {"cat": "Node", "ph": "X", "pid": os.getpid(), "tid": 0, "ts": start}
            name, details = f"{node.name}_kernel_time", {"op_name": node.op}
            events.append(place | {"name": name, "dur": node.microseconds, "args": details})
