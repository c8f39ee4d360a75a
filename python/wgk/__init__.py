"""ONNX operators as WebGPU kernels.

Each operator is a function, such as `gemm` or `reduce_sum`. It takes arrays or Tensors, enqueues
its work, and gives a Tensor on the device. `numpy.asarray` waits for a Tensor and reads it.
"""

import typing as _typing

from wgk import _core, _hints
from wgk._errors import ArgumentError as ArgumentError
from wgk._errors import DeviceError as DeviceError
from wgk._errors import Error as Error
from wgk._errors import OutOfMemoryError as OutOfMemoryError
from wgk._errors import UnsupportedError as UnsupportedError
from wgk._functions import *  # noqa: F403
from wgk._generator import Generator as Generator
from wgk._graph import graph as graph
from wgk._model import Model as Model
from wgk._model import NodeTime as NodeTime
from wgk._model import Port as Port
from wgk._tensor import Device as Device
from wgk._tensor import MemoryUse as MemoryUse
from wgk._tensor import Tensor as Tensor
from wgk._tensor import call as call
from wgk._tensor import default_device as default_device
from wgk._tensor import set_default_device as set_default_device
from wgk._tensor import upload as upload

__version__ = _core.version

# A type checker would take any name to exist.
if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.NoReturn:
        public = (each for each in globals() if not each.startswith("_"))
        hint = _hints.did_you_mean(name, public)
        raise AttributeError(f"module 'wgk' has no attribute {name!r}{hint}")
