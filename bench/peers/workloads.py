"""Bench cases, as the peers need them."""

from __future__ import annotations

import io
import json
import math
import os
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401  (gives NumPy bfloat16)
import numpy as np

BUILD = Path(os.environ.get("WGK_BUILD", Path(__file__).resolve().parents[2] / "build"))

Spec = dict[str, Any]
Call = Callable[[], Any]
# By operator. Each takes the attributes and the inputs, and gives None for a call that it lacks.
Forms = dict[str, Callable[..., Call | None]]


class Operands(NamedTuple):
    # With the inputs that decide shapes, such as Reshape's.
    attrs: Spec
    # None for one that is left out, or that is among the attributes.
    inputs: list[Any]
    # The dtype and shape of each.
    outputs: list[Spec]


class Workload(NamedTuple):
    op: str
    name: str
    file: str

    @property
    def key(self) -> str:
        return f"{self.op}/{self.name}"

    def _printing(self) -> subprocess.Popen[bytes]:
        command = [str(BUILD / "wgk_case_call"), self.file, self.name]
        return subprocess.Popen(command, stdout=subprocess.PIPE)

    def operands(self) -> Operands:
        """With wgk's own bits: a GPU's power, and so its clock, depends on the data."""
        stream = io.BytesIO(self._printing().communicate()[0])

        def array(spec: Spec) -> Any:
            dtype, shape = np.dtype(spec["dtype"]), spec["shape"]
            elements = bytearray(stream.read(math.prod(shape) * dtype.itemsize))
            return np.frombuffer(elements, dtype).reshape(shape)

        call = json.loads(stream.readline())
        inputs = [spec and array(spec) for spec in call["inputs"]]
        attrs = {
            name: np.array(x["data"]["values"], x["dtype"]).reshape(x["shape"])
            for name, x in call["attrs"].items()
            if isinstance(x, dict)
        }
        return Operands(call["attrs"] | attrs, inputs, call["outputs"])

    def dtype(self) -> str:
        """Of the first input, or with none, of the output."""
        with self._printing() as process:
            call = json.loads(next(process.stdout or iter([])))
            process.kill()
        return str((call["inputs"] + call["outputs"])[0]["dtype"])


def from_report(results: Iterable[Spec]) -> list[Workload]:
    """The cases that `wgk bench` timed: it has already found the files and checked them."""
    return [
        Workload(each["op"], each["name"], each["file"]) for each in results if "gpu_us" in each
    ]
