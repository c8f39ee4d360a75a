"""An operator's random calls, as its own sampler draws them."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes  # noqa: F401  (gives NumPy bfloat16)
import numpy as np

from wgk import _core

BUILD = Path(os.environ.get("WGK_BUILD", Path(__file__).parents[3] / "build"))


@dataclass
class Sample:
    op: _core.Op
    attributes: dict
    inputs: list  # None for one that is left out.
    bounds: list  # For each output: wgk's (absolute, relative) error bound, or None if exact.

    def __str__(self):
        types = [None if x is None else f"{x.dtype}{list(x.shape)}" for x in self.inputs]
        return f"{self.op.name}({types}, {self.attributes})"


def with_arrays(entry):
    if "bytes" not in entry:
        return entry
    return np.frombuffer(bytearray.fromhex(entry["bytes"]), entry["dtype"]).reshape(entry["shape"])


def samples(op, count):
    lines = subprocess.check_output([BUILD / "wgk_samples", op.name, str(count)]).splitlines()
    return [Sample(op, **json.loads(line, object_hook=with_arrays)) for line in lines]
