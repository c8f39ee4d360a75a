"""ONNX Runtime's Python API, on wgk: `from wgk import onnxruntime as ort`.

A session runs on wgk's default device, whatever providers it is given.
"""

import wgk
from wgk.onnxruntime import _options
from wgk.onnxruntime._options import ExecutionMode as ExecutionMode
from wgk.onnxruntime._options import ExecutionOrder as ExecutionOrder
from wgk.onnxruntime._options import GraphOptimizationLevel as GraphOptimizationLevel
from wgk.onnxruntime._options import RunOptions as RunOptions
from wgk.onnxruntime._options import SessionOptions as SessionOptions
from wgk.onnxruntime._session import InferenceSession as InferenceSession
from wgk.onnxruntime._session import ModelMetadata as ModelMetadata
from wgk.onnxruntime._session import NodeArg as NodeArg
from wgk.onnxruntime._session import get_available_providers as get_available_providers
from wgk.onnxruntime._values import IOBinding as IOBinding
from wgk.onnxruntime._values import OrtValue as OrtValue

# The release of ONNX Runtime that this follows, for programs that ask.
__version__ = "1.32.0"

set_default_logger_severity = set_default_logger_verbosity = _options.accepted
enable_telemetry_events = disable_telemetry_events = _options.accepted
set_global_thread_pool_sizes = preload_dlls = _options.accepted
get_all_providers = get_available_providers


def get_device() -> str:
    """Where sessions run."""
    return "GPU" if wgk.default_device().is_gpu else "CPU"
