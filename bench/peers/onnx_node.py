"""A call of wgk's as the ONNX node that means the same. The tests of the references use it too."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from wgk import _core

# wgk's own, which a model says in other ways.
NOT_IN_NODES = {"opset", "num_outputs", "count"}


def onnx_dtype(name: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(name)))


def opset_for(op: _core.Op, attributes: dict[str, Any], wanted: int) -> int:
    """The nearest to `wanted` that has the operator, unless the call names its own."""
    if op.domain != "ai.onnx" or not onnx.defs.has(op.node_type):
        return wanted
    while not onnx.defs.has(op.node_type, wanted):
        wanted += 1
    while "opset" not in attributes and onnx.defs.get_schema(op.node_type, wanted).deprecated:
        wanted -= 1
    return wanted


def attribute_of(spec: _core.AttributeSpec, value: Any) -> onnx.AttributeProto:
    if spec.name == "activations":
        value = value.split(",")
    elif spec.kind.name == "dtype":
        value = onnx_dtype(value)
    elif spec.kind.name == "tensor":
        value = numpy_helper.from_array(value)
    held = {"integers": onnx.AttributeProto.INTS, "reals": onnx.AttributeProto.FLOATS}
    return helper.make_attribute(spec.name, value, attr_type=held.get(spec.kind.name))


def node_of(
    op: _core.Op,
    attributes: dict[str, Any],
    inputs: list[str],
    opset: int,
    feed: Callable[[Any], str],
) -> onnx.NodeProto:
    """It has no outputs yet. An attribute that ONNX has as an input gets its name from `feed`."""
    domain = "" if op.domain == "ai.onnx" else op.domain
    known = set(attributes) - NOT_IN_NODES
    if not domain and onnx.defs.has(op.node_type):
        known |= set(attributes) & set(onnx.defs.get_schema(op.node_type, opset).attributes)
    specs = {spec.name: spec for spec in op.attributes}
    inputs = inputs + [""] * (len(op.inputs) - len(inputs))
    for place, spec in enumerate(op.inputs):
        if spec.kind.name == "attribute" and spec.name in known:
            known.remove(spec.name)
            value = [attributes["k"]] if op.name == "TopK" else attributes[spec.name]
            if specs[spec.name].kind.name == "reals":
                value = np.array(value, np.float32)
            elif isinstance(value, list):
                value = np.array(value, np.int32 if domain else np.int64)
            inputs[place] = feed(np.asarray(value))
    while inputs and not inputs[-1]:
        inputs.pop()
    node = helper.make_node(op.node_type, inputs, [], domain=domain)
    node.attribute.extend(attribute_of(specs[name], attributes[name]) for name in sorted(known))
    return node
