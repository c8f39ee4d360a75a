"""A model, and what it says of itself."""

from __future__ import annotations

import dataclasses
import json
import os
import threading
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import wgk
from wgk import _arrays, _core, _hints, _model
from wgk.onnxruntime._options import RunOptions, SessionOptions, accepted
from wgk.onnxruntime._values import IOBinding, OrtValue, type_name

_KEYWORDS = ("disabled_optimizers", "enable_fallback", "read_config_from_model")


def get_available_providers() -> list[str]:
    """The default device's provider first."""
    return ["WebGpuExecutionProvider"] * wgk.default_device().is_gpu + ["CPUExecutionProvider"]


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

    set_providers = enable_fallback = disable_fallback = set_ep_dynamic_options = accepted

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
        return NodeArg(port.name, type_name(port.dtype), shape)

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
