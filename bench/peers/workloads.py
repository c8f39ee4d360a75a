"""Bench cases, as the peers need them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

Spec = dict[str, Any]


class Workload(NamedTuple):
    op: str
    name: str
    attrs: Spec
    inputs: list[Spec]

    @property
    def key(self) -> str:
        return f"{self.op}/{self.name}"


def from_report(results: Iterable[Spec]) -> list[Workload]:
    """The cases that `wgk bench` timed: it has already found the files and checked them."""
    files: dict[str, Spec] = {}
    workloads = []
    for result in results:
        if "gpu_us" not in result:
            continue
        if result["file"] not in files:
            cases = json.loads(Path(result["file"]).read_bytes())["cases"]
            files[result["file"]] = {case.get("name"): case for case in cases}
        case = files[result["file"]][result["name"]]
        inputs = [spec for spec in case["inputs"].values() if spec is not None]
        workloads.append(Workload(result["op"], result["name"], case.get("attrs", {}), inputs))
    return workloads


def values(workload: Workload, position: int) -> npt.NDArray[Any]:
    """Not wgk's bits, but the same kind of data: a GPU's power, and so its clock, depends on it."""
    spec = workload.inputs[position]
    shape, dtype = spec["shape"], spec["dtype"]
    size = int(np.prod(shape))
    random = np.random.default_rng(position)
    data = spec.get("data", {})
    if "values" in data:
        flat = np.resize(data["values"], size)
    elif data.get("kind") == "linspace":
        flat = np.linspace(data["start"], data["end"], size)
    elif spec.get("dist") == "uniform" and "max" in spec:
        flat = random.uniform(spec.get("min", 0), spec["max"], size)
    elif spec.get("dist") == "linearMod":
        flat = np.arange(size) * spec["step"] % spec["mod"]
    elif workload.op.startswith("Gather") and position == 1:
        flat = random.integers(
            workload.inputs[0]["shape"][workload.attrs.get("axis", 0)], size=size
        )
    elif dtype.startswith("float"):
        noise = np.resize(random.standard_normal(min(size, 1_000_003), np.float32), size)
        flat = 1 + noise / 1000 if workload.op == "ReduceProd" else noise / 10
    else:
        flat = random.integers(2, size=size, dtype=np.uint8)
    return flat.astype(dtype).reshape(shape)
