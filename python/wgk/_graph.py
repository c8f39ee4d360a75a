"""Records a Python function's calls as a graph."""

from __future__ import annotations

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from wgk import _core
from wgk._tensor import Device, Tensor, default_device

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Past this many for one function, the one used longest ago is dropped.
_MOST_RECORDINGS = 32
_thread = threading.local()


class _Outline(NamedTuple):
    """Nested tuples, lists and dicts, without the tensors in them."""

    kind: type
    parts: tuple[_Outline, ...] = ()
    # A dict's keys, or whatever is neither a tensor nor a container.
    constant: Any = None
    # 0.0 equals -0.0, and a NaN not even itself.
    spelling: str = ""


def _outline(value: Any, tensors: list[Any]) -> _Outline:
    """Appends the tensors and arrays in `value` to `tensors`."""
    if isinstance(value, (Tensor, np.ndarray)) or hasattr(value, "__dlpack__"):
        tensors.append(value)
        return _Outline(Tensor)
    if isinstance(value, dict):
        return _Outline(dict, tuple(_outline(x, tensors) for x in value.values()), tuple(value))
    if isinstance(value, (tuple, list)):
        return _Outline(type(value), tuple(_outline(x, tensors) for x in value))
    return _Outline(object, (), value, repr(value) if np.isscalar(value) else "")


def _filled(outline: _Outline, tensors: Iterator[Tensor]) -> Any:
    kind: Any = outline.kind
    if kind is Tensor:
        return next(tensors)
    if kind is object:
        return outline.constant
    parts = [_filled(part, tensors) for part in outline.parts]
    if kind is dict:
        return dict(zip(outline.constant, parts, strict=True))
    return kind(*parts) if hasattr(kind, "_fields") else kind(parts)


class _Recording:
    def __init__(
        self, function: Callable[..., Any], arguments: _Outline, examples: list[Tensor]
    ) -> None:
        self._device = device = examples[0].device

        def body(stand_ins: list[_core.Tensor]) -> list[_core.Tensor]:
            positional, named = _filled(arguments, self._tensors(stand_ins))
            results: list[Any] = []
            self._results = _outline(function(*positional, **named), results)
            return _cores(results, device)

        _thread.recording = True
        try:
            self._graph = _core.Graph.record(device._core, _cores(examples, device), body)
        finally:
            _thread.recording = False

    def run(self, inputs: list[Tensor]) -> Any:
        return _filled(self._results, self._tensors(self._graph.run([x._core for x in inputs])))

    def _tensors(self, cores: list[_core.Tensor]) -> Iterator[Tensor]:
        return (Tensor(core, self._device) for core in cores)


def _on(device: Device, value: Any) -> Tensor:
    """A Tensor on another device stays there, for the graph to refuse."""
    return value if isinstance(value, Tensor) else device.upload(value)


def _cores(values: list[Any], device: Device) -> list[_core.Tensor]:
    return [_on(device, value)._core for value in values]


def graph(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """A decorator that records the function's calls once, fuses them, and then replays them.

    The tensors and arrays among the arguments, also in tuples, lists and dicts, are the graph's
    inputs. It is recorded again for other dtypes or shapes, and for other values of the remaining
    arguments. Whatever else the function uses, such as a weight, is kept from the recording.
    """
    recordings: OrderedDict[Any, _Recording] = OrderedDict()
    lock = threading.Lock()

    @functools.wraps(function)
    def replay(*positional: Any, **named: Any) -> Any:
        given: list[Any] = []
        arguments = _outline((positional, named), given)
        if not given or getattr(_thread, "recording", False):
            return function(*positional, **named)
        device = next((x.device for x in given if isinstance(x, Tensor)), None) or default_device()
        inputs = [_on(device, x) for x in given]
        key = (arguments, device, *((x._core.dtype, x.shape) for x in inputs))
        with lock:
            try:
                recording = recordings.get(key)
            except TypeError as error:
                raise TypeError(
                    f"{replay.__name__}: an argument that is no tensor must be hashable ({error})"
                ) from None
            recordings[key] = recording = recording or _Recording(function, arguments, inputs)
            recordings.move_to_end(key)
            if len(recordings) > _MOST_RECORDINGS:
                recordings.popitem(last=False)
        return recording.run(inputs)

    return replay
