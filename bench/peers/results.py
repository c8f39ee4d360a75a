"""The files of raw times that compare.py and models.py write, and report.py reads."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parents[1] / "results"
WGK, FALLBACK, TORCH, ORT = "wgk", "wgk on wgpu-native", "PyTorch CUDA", "ONNX Runtime WebGPU"
# The value of WGK_WEBGPU_LIBRARY for each.
LIBRARIES = {WGK: "", FALLBACK: "wgpu-native"}

# For each case, its facts, and for each contender its microseconds by each way of timing.
Cases = dict[str, dict[str, Any]]


def save(path: Path, facts: dict[str, Any], cases: Cases) -> None:
    """One case to a line."""
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(case)}" for key, case in cases.items())
    head = json.dumps({"version": 1, **facts}).removesuffix("}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'{head}, "cases": {{\n{lines}\n}}}}\n', encoding="utf-8")
