"""Usage: write_functions.py FOLDER_OF_CORE OUTPUT

Writes wgk's typed function for each operator in the registry.
"""

from __future__ import annotations

import importlib
import keyword
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from wgk._core import AttributeSpec, InputSpec, Op

HEADER = '''"""One function for each operator. The build writes this file."""

from __future__ import annotations

from collections.abc import Sequence

from numpy.typing import DTypeLike

from wgk._tensor import Device, Input, Tensor, enqueue, takes_list
'''

TYPES = {
    "integer": "int",
    "flag": "bool",
    "real": "float",
    "integers": "Sequence[int] | Input",
    "string": "str",
    "reals": "Sequence[float] | Input",
    "tensor": "Input",
    "dtype": "DTypeLike | int",
}


class Parameter(NamedTuple):
    name: str
    annotation: str
    default: str | None = None

    def __str__(self) -> str:
        optional = " | None" if self.default == "None" else ""
        value = "" if self.default is None else f" = {self.default}"
        return f"{self.name}: {self.annotation}{optional}{value}"


def python_name(name: str) -> str:
    name = importlib.import_module("_core").snake_case(name)
    return f"{name}_" if keyword.iskeyword(name) else name


def attribute_parameter(spec: AttributeSpec) -> Parameter:
    default: object = None
    if isinstance(spec.fallback, (int, float, str)):
        default = bool(spec.fallback) if spec.kind.name == "flag" else spec.fallback
    return Parameter(
        python_name(spec.name), TYPES[spec.kind.name], None if spec.required else repr(default)
    )


def input_parameter(spec: InputSpec) -> Parameter:
    if spec.kind.name == "variadic":
        return Parameter("inputs", "Sequence[Input]")
    return Parameter(
        python_name(spec.name), "Input", "None" if spec.kind.name == "optional" else None
    )


def function(op: Op) -> str:
    tensors = {
        spec.name: input_parameter(spec) for spec in op.inputs if spec.kind.name != "attribute"
    }
    attributes = {
        spec.name: attribute_parameter(spec)
        for spec in op.attributes
        if spec.name not in (*tensors, "opset") and (spec.name != "num_outputs" or op.gives_list)
    }
    named = attributes | tensors
    # Python wants those with a default last.
    positional = sorted(
        (named[spec.name] for spec in op.inputs), key=lambda each: each.default is not None
    )
    if all(parameter.default is None for parameter in positional):
        positional += [p for p in attributes.values() if p.default is None and p not in positional]
    keywords = [parameter for parameter in attributes.values() if parameter not in positional]
    parameters = [*positional, "*", *keywords, Parameter("device", "Device", "None")]

    operands = [tensors[spec.name].name if spec.name in tensors else "None" for spec in op.inputs]
    decorator = ""
    if op.inputs and op.inputs[0].kind.name == "variadic":
        operands, decorator = ["*inputs"], f"@takes_list({op.name!r})\n"
    values = ", ".join(f"{name!r}: {parameter.name}" for name, parameter in attributes.items())
    result, pick = ("list[Tensor]", "") if op.gives_list else ("Tensor", "[0]")
    return f'''

{decorator}def {op.python_name}({", ".join(map(str, parameters))}) -> {result}:
    """Enqueues ONNX's {op.name}, which takes {", ".join(op.dtypes)}."""
    return enqueue({op.name!r}, [{", ".join(operands)}], {{{values}}}, device){pick}
'''


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    ops = [op for op in importlib.import_module("_core").all_ops() if op.has_function]
    names = f"\n__all__ = {[op.python_name for op in ops]}\n"
    Path(sys.argv[2]).write_text(HEADER + names + "".join(map(function, ops)), encoding="utf-8")
