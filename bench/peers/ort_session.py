"""ONNX Runtime's WebGPU provider, from the package onnxruntime-ep-webgpu, set up for speed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnxruntime as ort
import onnxruntime_ep_webgpu as plugin

Feeds = dict[str, Any]


@functools.cache
def provider() -> Any:
    ort.register_execution_provider_library("webgpu", plugin.get_library_path())
    for device in ort.get_ep_devices():
        if device.ep_name == plugin.get_ep_name():
            return device
    raise SystemExit("ONNX Runtime's WebGPU provider finds no GPU")


def open_session(model: Path, *, capture: bool, optimise: bool = True, layout: str = "NHWC") -> Any:
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # Graph capture needs that.
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    if not optimise:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings = {
        "enableGraphCapture": str(int(capture)),
        "enableInt64": "1",
        "enableRobustness": "0",
        "preferredLayout": layout,
        "validationMode": "disabled",
    }
    options.add_provider_for_devices([provider()], settings)
    return ort.InferenceSession(model, options, enable_fallback=False)


def operators_on_cpu(session: Any) -> set[str]:
    parts = session.get_provider_graph_assignment_info()
    on_cpu = [part for part in parts if part.ep_name == "CPUExecutionProvider"]
    return {node.op_type for part in on_cpu for node in part.get_nodes()}


def runner(session: Any, feeds: Feeds, output: Any, *, capture: bool) -> Callable[[], Any]:
    """Gives a run from host inputs to the first output, which is like `output`, on the host."""
    if not capture:
        return lambda: session.run(None, feeds)[0]

    def on_gpu(like: Any) -> Any:
        return session.create_ortvalue_from_shape_and_type(like.shape, like.dtype, "webgpu")

    binding = session.io_binding()
    inputs = {name: on_gpu(array) for name, array in feeds.items()}
    for name, value in inputs.items():
        binding.bind_ortvalue_input(name, value)
    binding.bind_ortvalue_output(session.get_outputs()[0].name, on_gpu(output))

    def run() -> Any:
        for name, value in inputs.items():
            value.update_inplace(feeds[name])
        session.run_with_iobinding(binding)
        return binding.copy_outputs_to_cpu()[0]

    return run
