from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from wgk import _core
from wgk._tensor import Device, Input, Tensor, checked_device, default_device


class Port(NamedTuple):
    """An input or an output, as the model declares it.

    A size of -1 may vary. `shape` is None where even the rank is left open.
    """

    name: str
    dtype: str
    shape: tuple[int, ...] | None


class NodeTime(NamedTuple):
    """The device's time for one node, with the nodes that were fused into it."""

    name: str
    op: str
    microseconds: float


def _port(port: _core.Port) -> Port:
    return Port(port.name, port.dtype, None if port.shape is None else tuple(port.shape))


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

    def run(self, inputs: Mapping[str, Input]) -> dict[str, Tensor]:
        """Enqueues the model. The first run with new shapes also plans for them."""
        results = self._core.run(self._tensors(inputs))
        return {port.name: Tensor(results[port.name], self.device) for port in self.outputs}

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
