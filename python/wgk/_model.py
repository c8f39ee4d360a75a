from __future__ import annotations

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from wgk import _arrays, _core
from wgk._errors import ArgumentError
from wgk._tensor import Device, Input, Tensor, checked_device, default_device


class _Proto(Protocol):
    def SerializeToString(self) -> bytes: ...


_Bytes: TypeAlias = bytes | bytearray | memoryview
Source: TypeAlias = str | os.PathLike[str] | _Bytes | IO[bytes] | _Proto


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


def _likely_shape(port: Port, sizes: Mapping[str | None, int]) -> list[int]:
    if port.shape is None:
        raise ArgumentError(f'warm: input "{port.name}" has no declared rank; give its shape')
    pairs = zip(port.shape, port.size_names, strict=True)
    return [size if size >= 0 else sizes.get(name, 1) for size, name in pairs]


def _is_whole_named_file(file: Any) -> bool:
    """Whether its name still leads to it, and none of it has been read."""
    if not isinstance(file, (io.BufferedReader, io.FileIO)):
        return False
    try:
        same = os.path.samestat(Path(file.name).stat(), os.fstat(file.fileno()))
        return same and file.tell() == 0
    except (AttributeError, OSError, TypeError):
        return False


def path_or_bytes(source: Any) -> str | _Bytes:
    """An open file goes by its path where it can, so that its external data is found."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        return source
    if isinstance(source, (str, os.PathLike)):
        return os.fsdecode(source)
    if _is_whole_named_file(source):
        return os.fsdecode(source.name)
    if isinstance(source, io.TextIOBase):
        raise TypeError('the model\'s file is open as text; expected the mode "rb"')
    if hasattr(source, "read"):
        return bytes(source.read())
    if hasattr(source, "SerializeToString"):
        return bytes(source.SerializeToString())
    raise TypeError(
        f"the model is a {type(source).__name__}; "
        "expected a path, bytes, an open file or a ModelProto"
    )


class Model:
    """An ONNX model with its weights on a Device. Any number of threads may share one.

    `source` is a path, a file's contents, an open file or an onnx.ModelProto. External data is
    read from the file's own folder, or else given as `external_data`, by the model's names for it.
    """

    def __init__(
        self,
        source: Source,
        device: Device | None = None,
        *,
        external_data: Mapping[str, _Bytes] | None = None,
    ) -> None:
        self.device = checked_device(device or default_device())
        source = path_or_bytes(source)
        if isinstance(source, str) and not external_data:
            self._core = _core.Model.from_file(self.device._core, source)
        else:
            model = Path(source).read_bytes() if isinstance(source, str) else source
            files = {name: np.frombuffer(x, np.uint8) for name, x in (external_data or {}).items()}
            self._core = _core.Model.from_bytes(
                self.device._core, np.frombuffer(model, np.uint8), files
            )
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

    def warm(self, inputs: Mapping[str, Sequence[int] | Input] | None = None) -> None:
        """Compiles ahead by running the model once, so that the first real run is not slow.

        `inputs` has a shape, to be filled with ones, or an example for any of them. Another
        input's free size is that of the same name in one that was given, or else 1.
        """
        given = dict(inputs or {})
        sizes: dict[str | None, int] = {}
        for port in self.inputs:
            if (x := given.get(port.name)) is not None:
                shape = x if isinstance(x, (list, tuple)) else np.shape(x)
                sizes.update(zip(port.size_names, shape, strict=False))
        sizes[None] = 1
        for port in self.inputs:
            x = given[port.name] if port.name in given else _likely_shape(port, sizes)
            if isinstance(x, (list, tuple)):
                given[port.name] = np.ones(x, _arrays.numpy_dtype(port.dtype))
        self.run(given)
        self.device.wait()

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
