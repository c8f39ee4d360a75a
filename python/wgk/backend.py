"""wgk as an ONNX backend: `prepare`, `run_model` and `run_node`, on NumPy arrays.

ONNX's default device, "CPU", stands for wgk's default device. A `wgk.Device` picks another.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

import wgk
from wgk._hints import warn_of_unknown


class Prepared(base.BackendRep):
    """A model that is loaded, to run many times."""

    def __init__(self, model: wgk.Model) -> None:
        self.model = model
        self._outputs = base.namedtupledict("Outputs", [port.name for port in model.outputs])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes the inputs by name, or in order. The outputs can be looked up either way."""
        warn_of_unknown("run", kwargs, ())
        names = [port.name for port in self.model.inputs]
        results = self.model.run(_by_name(names, inputs))
        return self._outputs(*(results[port.name].numpy() for port in self.model.outputs))


def _by_name(names: list[str], inputs: Any) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    values = inputs if isinstance(inputs, (list, tuple)) else [inputs]
    if len(values) != len(names):
        raise wgk.ArgumentError(f"{len(values)} inputs were given; expected {names}")
    return dict(zip(names, values, strict=True))


def supports_device(device: str | wgk.Device) -> bool:
    """Whether the other functions take `device`."""
    return device == "CPU" or isinstance(device, wgk.Device)


def prepare(model: onnx.ModelProto, device: str | wgk.Device = "CPU", **kwargs: Any) -> Prepared:
    """Loads a model, or says what it needs that wgk lacks."""
    warn_of_unknown("prepare", kwargs, ["device"])
    if not supports_device(device):
        raise wgk.ArgumentError(f'device is {device!r}; expected "CPU" or a wgk.Device')
    chosen = device if isinstance(device, wgk.Device) else None
    return Prepared(wgk.Model(model, chosen))


def is_compatible(model: onnx.ModelProto, device: str | wgk.Device = "CPU", **kwargs: Any) -> bool:
    """Whether wgk has the model's operators. Dtypes are checked when it runs."""
    try:
        return supports_device(device) and bool(prepare(model, device))
    except wgk.UnsupportedError:
        return False


def run_model(
    model: onnx.ModelProto, inputs: Any, device: str | wgk.Device = "CPU", **kwargs: Any
) -> tuple[Any, ...]:
    """Loads a model and runs it once."""
    warn_of_unknown("run_model", kwargs, ["device"])
    return prepare(model, device).run(inputs)


def run_node(
    node: onnx.NodeProto, inputs: Any, device: str | wgk.Device = "CPU", **kwargs: Any
) -> tuple[Any, ...]:
    """Runs one node, as of `opset_version` or else the newest operator set."""
    warn_of_unknown("run_node", kwargs, ["device", "opset_version", "outputs_info"])
    given = _by_name([name for name in node.input if name], inputs)
    arrays = {name: np.asarray(value) for name, value in given.items()}
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in arrays.items()
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
    version = 1 if node.domain else kwargs.get("opset_version", onnx.defs.onnx_opset_version())
    model = helper.make_model(
        helper.make_graph([node], "node", ports, outputs),
        opset_imports=[helper.make_opsetid(node.domain, version)],
    )
    if node.domain:  # ONNX knows no types there. These operators keep their first input's.
        for output in model.graph.output:
            output.type.tensor_type.elem_type = ports[0].type.tensor_type.elem_type
    return run_model(onnx.shape_inference.infer_shapes(model), arrays, device)
