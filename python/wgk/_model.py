from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wgk import _core
from wgk._errors import ArgumentError
from wgk._tensor import Device, Input, Tensor, checked_device, default_device


class _Declared(NamedTuple):
    name: str
    dtype: str
    shape: tuple[int, ...] | None


class Port(_Declared):
    """An input or an output, as the model declares it. It unpacks into name, dtype and shape.

    A size of -1 may vary. `shape` is None where even the rank is left open. `size_names` has the
    model's name for each size, such as "batch_size", or None where it has none.
    """

    size_names: tuple[str | None, ...] = ()


class NodeTime(NamedTuple):
    """The device's time for one node, with the nodes that were fused into it."""

    name: str
    op: str
    microseconds: float


def _port(port: _core.Port) -> Port:
    made = Port(port.name, port.dtype, None if port.shape is None else tuple(port.shape))
    made.size_names = tuple(name or None for name in port.size_names)
    return made


class Model:
    """An ONNX model with its weights on a Device. Any number of threads may share one.

    `source` is a path, or a file's contents. External data is read from the path's own folder.
    """

    def __init__(
        self, source: str | os.PathLike[str] | bytes, device: Device | None = None
    ) -> None:
        self.device = checked_device(device or default_device())
        if isinstance(source, (bytes, bytearray, memoryview)):
            self._core = _core.Model.from_bytes(self.device._core, np.frombuffer(source, np.uint8))
        else:
            self._core = _core.Model.from_file(self.device._core, os.fspath(source))
        self.inputs = [_port(port) for port in self._core.inputs]
        self.outputs = [_port(port) for port in self._core.outputs]

    def run(
        self,
        inputs: Mapping[str, Input],
        *,
        outputs: Sequence[str] | None = None,
        out: Mapping[str, Tensor] | None = None,
    ) -> dict[str, Tensor]:
        """Enqueues the model. It waits only where a size or a condition depends on data.

        `outputs` names those to compute. `out` has your own tensors for some of them.
        """
        if isinstance(outputs, str):
            raise TypeError(f"outputs is the string {outputs!r}; expected a list of names")
        if outputs is not None and not outputs:
            raise ArgumentError("outputs is empty; expected at least one name, or None for all")
        out = out or {}
        for name, tensor in out.items():
            if not isinstance(tensor, Tensor):
                raise TypeError(f"out[{name!r}] is a {type(tensor).__name__}; expected a Tensor")
        results = self._core.run(self._tensors(inputs), list(outputs or []), self._tensors(out))
        return {
            name: out[name] if name in out else Tensor(results[name], self.device)
            for name in outputs or (port.name for port in self.outputs)
        }

    def profile(self, inputs: Mapping[str, Input]) -> list[NodeTime]:
        """Runs the model node by node, and waits for each."""
        times = self._core.profile(self._tensors(inputs))
        return [NodeTime(time.name, time.op, time.microseconds) for time in times]

    def _tensors(self, inputs: Mapping[str, Input]) -> dict[str, _core.Tensor]:
        if not isinstance(inputs, Mapping):
            names = [port.name for port in self.inputs]
            raise TypeError(f"inputs is a {type(inputs).__name__}; expected a dict with {names}")
        return {
            str(name): (x if isinstance(x, Tensor) else self.device.upload(x))._core
            for name, x in inputs.items()
        }
