import numpy as np
import onnx
from onnx import helper, numpy_helper


class Builder:
    """Writes a graph as calls: `g.Add(x, 1.0)`. Any input that is no name becomes a weight."""

    def __init__(self, opset=17):
        self.opset = opset
        self.nodes, self.weights, self.inputs = [], [], []

    def input(self, name, shape, dtype=np.float32):
        self.inputs.append(port(name, shape, dtype))
        return name

    def weight(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attributes):
            name = f"{op}{len(self.nodes)}"
            results = [f"{name}_{i}" for i in range(outputs)]
            names = [self.weight(value) for value in inputs]
            self.nodes.append(helper.make_node(op, names, results, name, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def model(self, dtype=np.float32, **outputs) -> onnx.ModelProto:
        nodes = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        ports = [port(name, None, dtype) for name in outputs]
        graph = helper.make_graph(self.nodes + nodes, "test", self.inputs, ports, self.weights)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def port(name, shape, dtype):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def layer_norm(g, x, scale, bias, axis=-1):
    """As PyTorch exports it before operator set 17."""
    centred = g.Sub(x, g.ReduceMean(x, axes=[axis]))
    variance = g.ReduceMean(g.Pow(centred, 2.0), axes=[axis])
    return g.Add(g.Mul(g.Div(centred, g.Sqrt(g.Add(variance, 1e-5))), scale), bias)


def gelu_tanh(g, x, cubic=0.044715):
    inner = g.Mul(g.Add(x, g.Mul(g.Pow(x, 3.0), cubic)), 0.7978845608028654)
    return g.Mul(g.Mul(x, 0.5), g.Add(g.Tanh(inner), 1.0))
