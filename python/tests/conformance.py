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
CONTROL = {"If", "Loop", "Scan"}
# A model's reader writes these as other nodes.
PACKING = {"Pack", "Unpack"}
EXPANDED = {
    "GeGLU",
    "GroupedMatMul",
    "NegativeLogLikelihoodLoss",
    "SoftmaxCrossEntropyLoss",
}
SEQUENCES = {
    "ConcatFromSequence",
    "SplitToSequence",
    *(f"Sequence{name}" for name in ("At", "Construct", "Empty", "Erase", "Insert", "Length")),
}
KNOWN = {*OPS, *CONTROL, *PACKING, *EXPANDED, *SEQUENCES}
DTYPES = set(OPS["Cast"].dtypes)
ONNX_NAMES = {"float": "float32", "double": "float64"}
FIRST_OPSET = 7
MISSING_OP = "an operator that wgk lacks"
# These run, and miss the tolerance.
MISSES = {
    "test_logsoftmax_small_log_probability_.*_expanded(_ver18)?": (
        "more precision than their own nodes have (ONNX's reference misses them too)"
    ),
    "test_dft_inverse(_opset19)?": "NumPy's rounding error, where the exact result is 0",
    "test_attention_4d_causal_fp16_expanded": "NumPy's float16 roundings inside Softmax and MatMul",
}
# What they expect outside the range changes with the version of ml_dtypes.
UNDEFINED_CASTS = "test_cast(like)?_FLOAT(16)?_to_U?INT[24](_expanded)?"
UNDEFINED = "a value for a cast out of range, which ONNX leaves undefined"


@functools.cache
def node_tests():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They overflow on purpose.
        return sorted(load_model_tests(kind="node"), key=lambda test: test.name)


def type_name(proto):
    if not proto.HasField("tensor_type"):
        return "optionals, or sequences as inputs or outputs"
    name = onnx.TensorProto.DataType.Name(proto.tensor_type.elem_type).lower()
    return ONNX_NAMES.get(name, name)


def graphs_in(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def nodes_in(graph):
    return [node for each in graphs_in(graph) for node in each.node]


def dtypes_of(op_type):
    """Those of the first input."""
    if op_type in EXPANDED:
        return ["float32", "float16", *["bfloat16"] * (op_type == "GeGLU")]
    return OPS[op_type].dtypes if op_type in OPS else DTYPES


def draws_numbers(test):
    return re.fullmatch("test_(bernoulli.*|training_dropout(?!_zero).*)", test.name)


def obstacle(test):
    """Why wgk cannot take the test, or None where it must pass."""
    nodes = nodes_in(test.model.graph)
    if any(node.domain or node.op_type not in KNOWN for node in nodes):
        return MISSING_OP
    if draws_numbers(test):
        return "NumPy's own random numbers"
    opset = min(opset.version for opset in test.model.opset_import if not opset.domain)
    if opset < FIRST_OPSET:
        return f"an operator set before {FIRST_OPSET}"
    if opset == 8 and any(node.op_type == "Scan" for node in nodes):
        return "the Scan of operator set 8"
    if re.fullmatch("test_averagepool_3d.*count_include_pad_is_1_ceil_mode_is_True", test.name):
        return "an average that counts taps past the padding, as ONNX Runtime's does not"
    types = {
        value.name: type_name(value.type)
        for graph in graphs_in(onnx.shape_inference.infer_shapes(test.model).graph)
        for value in (*graph.input, *graph.value_info, *graph.output)
        if value.type.WhichOneof("value")
    }
    for name in types.values():
        if name not in DTYPES:
            return "floats of 8, 6 or 4 bits" if name[-1].isdigit() or "float" in name else name
    for node in nodes:
        first = types.get(node.input[0]) if node.input else None
        if first in DTYPES - set(dtypes_of(node.op_type)) and node.op_type != "ConstantOfShape":
            return f"{first} arithmetic"
    if re.fullmatch(UNDEFINED_CASTS, test.name):
        return UNDEFINED
    return next((why for name, why in MISSES.items() if re.fullmatch(name, test.name)), None)


def counted(reasons):
    return "; ".join(f"{count}: {reason}" for reason, count in reasons.items() if reason)


def dtype_list(name):
    if name in PACKING:
        return "uint8" if name == "Pack" else "uint8, uint32"
    return "all" if set(dtypes_of(name)) == DTYPES else ", ".join(dtypes_of(name))


def page():
    totals = collections.Counter()
    by_op = collections.defaultdict(collections.Counter)
    missing = collections.Counter()
    for test in node_tests():
        reason = obstacle(test)
        totals[reason] += 1
        ops = {node.op_type for node in test.model.graph.node}
        missing.update({node.op_type for node in nodes_in(test.model.graph)} - KNOWN)
        if reason != MISSING_OP:
            by_op[next(iter(ops)) if len(ops) == 1 else None][reason] += 1
    rows = [(name, dtype_list(name), by_op[name]) for name in sorted(KNOWN)]
    rows.append(("Several together", "", by_op[None]))
    lines = [
        "# Supported operators",
        "",
        f"wgk has {len(KNOWN)} operators. Of the {totals.total()} node tests in onnx "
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
        f"These run only in models: {', '.join(sorted(KNOWN - set(OPS)))}.",
        "So does [ONNX Runtime's QOperator format](models.md#files).",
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
