import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Bytes: TypeAlias = NDArray[np.uint8]
Attribute: TypeAlias = int | float | str | list[int] | list[float] | TensorAttribute

version: str

class TensorAttribute:
    def __init__(self, data: _Bytes, dtype: str, shape: Sequence[int], /) -> None: ...

class Tensor:
    dtype: str
    shape: list[int]
    def read_into(self, out: _Bytes, /) -> None: ...

class Device:
    name: str
    is_gpu: bool
    def __init__(self, which: str, /) -> None: ...
    def submit(self) -> None: ...
    def wait(self) -> None: ...
    def trim(self) -> None: ...
    def memory(self) -> list[int]: ...
    def upload(self, data: _Bytes, dtype: str, shape: Sequence[int], /) -> Tensor: ...
    def call(
        self, op: str, inputs: list[Tensor | None], attributes: Mapping[str, Attribute], /
    ) -> list[Tensor]: ...

class Graph:
    @staticmethod
    def record(
        device: Device, examples: list[Tensor], function: Callable[[list[Tensor]], list[Tensor]], /
    ) -> Graph: ...
    def run(self, inputs: list[Tensor], /) -> list[Tensor]: ...

class Port:
    name: str
    dtype: str
    shape: list[int] | None
    size_names: list[str]

class NodeTime:
    name: str
    op: str
    microseconds: float

class Model:
    inputs: list[Port]
    all_inputs: list[Port]
    outputs: list[Port]
    @staticmethod
    def from_file(device: Device, path: str, /) -> Model: ...
    @staticmethod
    def from_bytes(device: Device, data: _Bytes, files: dict[str, _Bytes], /) -> Model: ...
    def run(
        self, inputs: dict[str, Tensor], outputs: list[str], out: dict[str, Tensor], /
    ) -> dict[str, Tensor]: ...
    def profile(self, inputs: dict[str, Tensor], /) -> list[NodeTime]: ...

class Sampling:
    def __init__(
        self,
        max_tokens: int | None,
        stop: list[int],
        temperature: float,
        top_k: int,
        top_p: float,
        seed: int,
        /,
    ) -> None: ...

class Generator:
    @staticmethod
    def open(model: Model, context: int | None, /) -> Generator: ...
    def start(self, prompt: list[int], sampling: Sampling, /) -> None: ...
    def next(self) -> int | None: ...
    def tokens(self) -> list[int]: ...
    def context(self) -> int: ...
    def rewind(self, length: int, /) -> None: ...

class InputKind(enum.Enum):
    required = 0
    optional = 1
    variadic = 2
    attribute = 3

class AttributeKind(enum.Enum):
    integer = 0
    flag = 1
    real = 2
    integers = 3
    string = 4
    reals = 5
    tensor = 6
    dtype = 7

class InputSpec:
    name: str
    kind: InputKind

class AttributeSpec:
    name: str
    kind: AttributeKind
    fallback: Attribute | None
    required: bool

class Op:
    name: str
    domain: str
    node_type: str
    has_function: bool
    python_name: str
    cpp_name: str
    family: str
    inputs: list[InputSpec]
    attributes: list[AttributeSpec]
    dtypes: list[str]
    gives_list: bool

def metadata_of_file(path: str, /) -> dict[str, Any]: ...
def metadata_of_bytes(data: _Bytes, /) -> dict[str, Any]: ...
def snake_case(name: str, /) -> str: ...
def all_ops() -> list[Op]: ...
def op_named(name: str, /) -> Op: ...
