"""Without VNNI, ONNX Runtime's products of uint8 and int8 saturate at 16 bits on x86.

Those of uint8 and uint8 are exact everywhere, so it gets the same weights in that form.
"""

import numpy as np
from onnx import TensorProto, numpy_helper

# Which inputs are the weights and their zero point.
PLACES = {
    "DynamicQuantizeMatMul": (1, 3),
    "MatMulIntegerToFloat": (1, 5),
    "QAttention": (1, 7),
    "QLinearConv": (3, 5),
}


def make_weights_unsigned(model, feeds):
    """Changes the model, and gives its new feeds."""
    feeds = dict(feeds)
    types = {port.name: port.type.tensor_type for port in model.graph.input}

    def is_signed(name):
        return name in feeds and feeds[name].dtype == np.int8

    def shift(name):
        feeds[name] = np.asarray(feeds[name].astype(int) + 128).astype(np.uint8)
        types[name].elem_type = TensorProto.UINT8

    for node in model.graph.node:
        if node.op_type not in PLACES:
            continue
        weights, zero_point = PLACES[node.op_type]
        if is_signed(node.input[0]) or not is_signed(node.input[weights]):
            continue
        shift(node.input[weights])
        node.input.extend([""] * (zero_point + 1 - len(node.input)))
        if node.input[zero_point]:
            shift(node.input[zero_point])
        else:
            node.input[zero_point] = f"{node.input[weights]}_zero_point"
            middle = numpy_helper.from_array(np.array(128, np.uint8), node.input[zero_point])
            model.graph.initializer.append(middle)
    return feeds
