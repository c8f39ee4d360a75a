"""Runs a model in wgk and in ONNX Runtime on the CPU, and compares."""

import os
from unittest import mock

import numpy as np
import onnx
import onnx.parser
import onnxruntime

import wgk


def parsed(text, opset=18):
    head = f'<ir_version: 9, opset_import: ["" : {opset}, "local" : 1, "com.microsoft" : 1]>'
    return onnx.parser.parse_model(head + text)


def oracle(file):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(file, options)


def unfused(file, device):
    with mock.patch.dict(os.environ, WGK_FUSION="off"):
        return wgk.Model(file, device)


def agree(devices, model, *feeds, tolerance=1e-5):
    """Each device's one Model takes all of `feeds` in turn. Gives the last of them."""
    file = model.SerializeToString()
    session = oracle(file)
    expected = [session.run(None, inputs) for inputs in feeds]
    for device in devices:
        loaded = wgk.Model(file, device)
        for inputs, results in zip(feeds, expected, strict=True):
            found = loaded.run(inputs)
            for port, values in zip(loaded.outputs, results, strict=True):
                np.testing.assert_allclose(
                    np.asarray(found[port.name]), values, tolerance, tolerance, strict=True
                )
    return loaded


def relative_error(found, expected):
    """The largest difference, over the largest expected value. A NaN counts as infinite."""
    found = np.asarray(found)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    error = np.abs(found.astype(float) - expected).max() / np.abs(expected).max()
    return float(np.nan_to_num(error, nan=np.inf))


def noise(*shape, dtype=np.float32):
    return np.random.default_rng([*shape, 7]).standard_normal(shape).astype(dtype)
