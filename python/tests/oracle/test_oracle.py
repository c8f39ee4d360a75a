"""The CPU reference, which judges every kernel, is judged by ONNX Runtime and ONNX's reference.

Each has faults and gaps of its own, so a call passes where either agrees with wgk.
"""

import numpy as np
import pytest
from differences import avoid_differences
from oracles import ORACLES, graph_of
from sample import samples

import wgk
from wgk import _core

CALLS = 30
# The steps between their values, relative to them.
NARROW = {"float16": 2**-10, "bfloat16": 2**-7}
CPU = wgk.Device("cpu")


def disagreement(ours, theirs, bound):
    if bound is not None and ours.dtype.name in NARROW and theirs.dtype == np.float32:
        with np.errstate(over="ignore"):
            theirs = theirs.astype(ours.dtype)
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return f"{theirs.dtype}{list(theirs.shape)}, but wgk gives {ours.dtype}{list(ours.shape)}"
    with np.errstate(invalid="ignore"):
        same = (ours == theirs) | ((ours != ours) & (theirs != theirs))
        if bound is not None:
            # On top of wgk's bound comes the oracle's own error: it computes in float32 too.
            own = NARROW.get(ours.dtype.name, 2**-20)
            exact = ours.astype(float)
            allowed = bound[0] + 1e-6 + (bound[1] + own) * np.abs(exact)
            same |= np.isfinite(exact) & (np.abs(theirs.astype(float) - exact) <= allowed)
    if np.all(same):
        return None
    at = tuple(np.argwhere(~np.asarray(same))[0].tolist())
    return f"{theirs[at]} at {list(at)}, but wgk gives {ours[at]}"


def verdicts(sample):
    """For each oracle that can run the call: None where it agrees, or else how it differs."""
    results = wgk.call(sample.op.name, sample.inputs, device=CPU, **sample.attributes)
    ours = [y.numpy() for y in (results if isinstance(results, list) else [results])]
    graph = graph_of(sample)
    for name, oracle in ORACLES.items():
        try:
            theirs = oracle(graph)
        except Exception as error:
            print(f"{name} cannot run {sample}: {error}")
            continue
        found = [disagreement(*each) for each in zip(ours, theirs, sample.bounds, strict=True)]
        yield next((f"{name} gives {words}" for words in found if words), None)


@pytest.mark.parametrize("op", _core.all_ops(), ids=lambda op: op.name)
def test_reference_agrees_with_an_oracle(op):
    agreed, faults = 0, []
    for sample in samples(op, CALLS):
        avoid_differences(sample)
        objections = []
        for verdict in verdicts(sample):
            if verdict is None:
                agreed += 1
                break
            objections.append(verdict)
        else:
            faults += [f"{sample}: {'; '.join(objections)}"] if objections else []
    assert not faults, "\n".join(faults)
    assert agreed >= CALLS / 2, "the oracles can run too few of its calls"
