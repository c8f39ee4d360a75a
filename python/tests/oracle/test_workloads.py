"""The benchmarks' peers get the call that a case file means."""

import json

import numpy as np
from numpy.testing import assert_array_equal
from workloads import Workload


def listed(dtype, shape, values):
    return {"dtype": dtype, "shape": shape, "data": {"kind": "values", "values": values}}


def workload(folder, op, **inputs):
    file = folder / f"{op}.bench.json"
    file.write_text(json.dumps({"cases": [{"name": "one", "inputs": inputs}]}))
    return Workload(op, "one", str(file))


def test_an_input_that_is_left_out_keeps_its_place(tmp_path):
    clip = workload(
        tmp_path, "Clip", input=listed("float16", [3], [1, 2, 3]), max=listed("float16", [], [2])
    )
    attrs, (x, low, high), outputs = clip.operands()
    assert (attrs, low, outputs) == ({}, None, [{"dtype": "float16", "shape": [3]}])
    assert_array_equal(x, np.array([1, 2, 3], np.float16), strict=True)
    assert high == 2
    assert clip.dtype() == "float16"


def test_an_input_that_decides_shapes_becomes_an_attribute(tmp_path):
    tile = workload(
        tmp_path, "Tile", input=listed("int8", [2], [5, -6]), repeats=listed("int64", [1], [3])
    )
    attrs, (x,), outputs = tile.operands()
    assert (attrs, outputs) == ({"repeats": [3]}, [{"dtype": "int8", "shape": [6]}])
    assert x.tolist() == [5, -6]
