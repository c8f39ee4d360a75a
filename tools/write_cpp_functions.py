"""Prints include/wgk/ops/generated.h: a C++ function for each operator that has none by hand."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wgk import _core

FOLDER = Path(__file__).parents[1] / "include/wgk/ops"
HEADER = """#pragma once

// `make functions` writes this file from the registry. A function takes the required inputs, then
// the required attributes, then a struct of all that is optional. An empty list there is left out.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "wgk/call.h"
#include "wgk/device.h"

namespace wgk {
"""

# Each kind's type, and its value as an Attribute.
KINDS = {
    "integer": ("std::int64_t", "{}"),
    "flag": ("bool", "std::int64_t{{{}}}"),
    "real": ("float", "double{{{}}}"),
    "integers": ("std::vector<std::int64_t>", "{}"),
    "string": ("std::string", "{}"),
    "reals": ("std::vector<double>", "{}"),
    "tensor": ("TensorAttribute", "{}"),
    "dtype": ("DType", "std::string(name_of({}))"),
}
BY_VALUE = ("integer", "flag", "real", "dtype")
LISTS = ("integers", "reals")


class Setting(NamedTuple):
    """An attribute in the struct of options."""

    field: str
    statement: str


def written_by_hand() -> set[str]:
    headers = [path.read_text() for path in FOLDER.glob("*.h") if path.name != "generated.h"]
    return set(re.findall(r"Tensor>? (\w+)\(", "".join(headers)))


def literal(kind: str, value: object) -> str:
    if kind == "dtype":
        return f"DType::{'boolean' if value == 'bool' else value}"
    if kind == "real":
        return f"{np.float32(str(value))!s}F"
    text = json.dumps(bool(value) if kind == "flag" else value)
    return f"{{{text[1:-1]}}}" if kind in LISTS else text


def setting(spec: _core.AttributeSpec) -> Setting:
    kind, name = spec.kind.name, _core.snake_case(spec.name)
    type_, form = KINDS[kind]
    value, condition = f"options.{name}", ""
    field = f"{type_} {name};"
    if spec.fallback is not None:
        if spec.fallback != "":
            field = f"{type_} {name} = {literal(kind, spec.fallback)};"
    elif kind not in LISTS:
        field, condition = f"std::optional<{type_}> {name};", f"if ({value}) "
        value = f"*{value}"
    if kind in LISTS:
        condition = f"if (!{value}.empty()) "
    return Setting(field, f'{condition}attributes.emplace("{spec.name}", {form.format(value)});')


def function(op: _core.Op) -> str:
    parameters, fields, operands, entries, statements = [], [], [], [], []
    tensors = {spec.name for spec in op.inputs if spec.kind.name != "attribute"}
    for each in op.inputs:
        kind, name = each.kind.name, _core.snake_case(each.name)
        if kind == "variadic":
            parameters.append("const std::vector<Tensor>& inputs")
        elif kind == "required":
            parameters.append(f"const Tensor& {name}")
        elif kind == "optional":
            fields.append(f"Tensor {name};")
        operands.append({"optional": f"options.{name}", "attribute": "Tensor()"}.get(kind, name))
    caller = "call"
    if not parameters:
        parameters, caller = ["const Device& device"], "device.call"

    for spec in op.attributes:
        if spec.name in (*tensors, "opset") or (spec.name == "num_outputs" and not op.gives_list):
            continue
        if spec.required:
            (type_, form), name = KINDS[spec.kind.name], _core.snake_case(spec.name)
            by_value = spec.kind.name in BY_VALUE
            parameters.append(f"{type_} {name}" if by_value else f"const {type_}& {name}")
            entries.append(f'{{"{spec.name}", {form.format(name)}}}')
        else:
            fields.append(setting(spec).field)
            statements.append(setting(spec).statement)

    inputs = f"{{{', '.join(operands)}}}"
    if op.inputs and op.inputs[-1].kind.name == "variadic":
        inputs = "inputs"
        if len(operands) > 1:
            statements.append(f"std::vector<Tensor> all{{{', '.join(operands[:-1])}}};")
            statements.append("all.insert(all.end(), inputs.begin(), inputs.end());")
            inputs = "all"
    arguments = f'"{op.name}", {inputs}'
    if any("attributes." in statement for statement in statements):
        statements.insert(0, f"Attributes attributes{{{', '.join(entries)}}};")
        arguments += ", attributes"
    elif entries:
        arguments += f", {{{', '.join(entries)}}}"
    result, pick = ("std::vector<Tensor>", "") if op.gives_list else ("Tensor", "[0]")
    statements.append(f"return {caller}({arguments}){pick};")

    struct = ""
    if fields:
        options = f"{'Microsoft' if '.' in op.name else ''}{op.node_type}Options"
        struct = f"struct {options} {{{''.join(fields)}}};\n\n"
        parameters.append(f"const {options}& options = {{}}")
    signature = f"inline {result} {op.cpp_name}({', '.join(parameters)})"
    return f"\n{struct}{signature} {{{''.join(statements)}}}\n"


def header() -> str:
    by_hand = written_by_hand()
    ops = [op for op in _core.all_ops() if op.has_function and op.cpp_name not in by_hand]
    return HEADER + "".join(map(function, ops)) + "\n}  // namespace wgk\n"


if __name__ == "__main__":
    print(header(), end="")
