"""Sorts ONNX's node tests by what they need, without running them. As a script, prints
docs/support.md."""

import collections
import functools
import re
import warnings

import onnx
from onnx.backend.test.loader import load_model_tests

from wgk import _core

OPS = {op.name: op for op in _core.all_ops() if op.domain != "wgk"}
DTYPES = set(OPS["Concat"].dtypes)
ONNX_NAMES = {"float": "float32", "double": "float64"}
FIRST_OPSET = 7
MISSING_OP = "an operator that wgk lacks"
# These run, and miss the tolerance.
MISSES = {
    "test_logsoftmax_small_log_probability_.*_expanded(_ver18)?": (
        "more precision than their own nodes have (ONNX's reference misses them too)"
    ),
    "test_attention_4d_causal_fp16_expanded": "NumPy's float16 roundings inside Softmax and MatMul",
}


@functools.cache
def node_tests():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They overflow on purpose.
        return sorted(load_model_tests(kind="node"), key=lambda test: test.name)


def type_name(proto):
    if not proto.HasField("tensor_type"):
        return "sequences or optionals"
    name = onnx.TensorProto.DataType.Name(proto.tensor_type.elem_type).lower()
    return ONNX_NAMES.get(name, name)


def obstacle(test):
    """Why wgk cannot take the test, or None where it must pass."""
    if any(node.domain or node.op_type not in OPS for node in test.model.graph.node):
        return MISSING_OP
    if any(opset.version < FIRST_OPSET for opset in test.model.opset_import if not opset.domain):
        return f"an operator set before {FIRST_OPSET}"
    graph = onnx.shape_inference.infer_shapes(test.model).graph
    types = {v.name: type_name(v.type) for v in (*graph.input, *graph.value_info, *graph.output)}
    for name in types.values():
        if name not in DTYPES:
            return "8-, 4- or 2-bit types" if name[-1].isdigit() or "float" in name else name
    for node in graph.node:
        first = types.get(node.input[0]) if node.input else None
        if first in DTYPES - set(OPS[node.op_type].dtypes) and node.op_type != "ConstantOfShape":
            return f"{first} arithmetic"
    return next((why for name, why in MISSES.items() if re.fullmatch(name, test.name)), None)


def counted(reasons):
    return "; ".join(f"{count}: {reason}" for reason, count in reasons.items() if reason)


def dtype_list(op):
    return "all" if set(op.dtypes) == DTYPES else ", ".join(op.dtypes)


def page():
    totals = collections.Counter()
    by_op = collections.defaultdict(collections.Counter)
    missing = collections.Counter()
    for test in node_tests():
        reason = obstacle(test)
        totals[reason] += 1
        ops = {node.op_type for node in test.model.graph.node}
        missing.update(ops - set(OPS))
        if reason != MISSING_OP:
            by_op[next(iter(ops)) if len(ops) == 1 else None][reason] += 1
    rows = [(name, dtype_list(op), by_op[name]) for name, op in OPS.items()]
    rows.append(("Several together", "", by_op[None]))
    lines = [
        "# Supported operators",
        "",
        f"wgk has {len(OPS)} operators. Of the {totals.total()} node tests in onnx "
        f"{onnx.__version__}, it passes {totals[None]} on a WebGPU adapter, at ONNX's tolerances.",
        "`make test` runs them through `wgk.backend`, and `make support-table` writes this page.",
        "",
        "| The other tests need | Tests |",
        "|---|---:|",
        *(f"| {reason} | {count} |" for reason, count in totals.most_common() if reason),
        "",
        "## Operators",
        "",
        f"The dtypes are those of the first input. All means {', '.join(OPS['Concat'].dtypes)}.",
        "ONNX has no tests for the operators of com.microsoft.",
        "",
        "| Operator | Dtypes | Tests passed | Tests left out |",
        "|---|---|---:|---|",
        *(f"| {name} | {dtypes} | {n[None]} | {counted(n)} |" for name, dtypes, n in rows),
        "",
        "## Operators that wgk lacks",
        "",
        "Each comes with the number of tests that use it.",
        "",
        ", ".join(f"{name} ({count})" for name, count in sorted(missing.items())) + ".",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
