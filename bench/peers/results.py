"""The files of raw times that the benchmarks write, and report.py reads."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parents[1] / "results"
WGK, FALLBACK, TORCH, ORT = "wgk", "wgk on wgpu-native", "PyTorch CUDA", "ONNX Runtime WebGPU"
NODE, FIRST_RUN = "wgk in Node", "wgk's first run"
CUDNN = "cuDNN"
GENAI, LLAMA = "ONNX Runtime GenAI", "llama.cpp"
# The value of WGK_WEBGPU_LIBRARY for each.
LIBRARIES = {WGK: "", FALLBACK: "wgpu-native"}

# Each is a network, and its batch or its batch and tokens.
MODELS = {
    "minilm-1x128": "MiniLM, 1 x 128 tokens",
    "minilm-32x128": "MiniLM, 32 x 128",
    "bert-1x128": "BERT-base, 1 x 128",
    "bert-8x512": "BERT-base, 8 x 512",
    "vit-1": "ViT-base, 1 picture",
    "vit-16": "ViT-base, 16",
    "resnet50-1": "ResNet-50, 1 picture",
    "resnet50-16": "ResNet-50, 16",
    "whisper-1": "Whisper-base's encoder",
}
MODEL_CASES = [f"{model}-{dtype}" for dtype in ("float32", "float16") for model in MODELS]

# For each case, its facts, and for each contender its microseconds by each way of timing.
Cases = dict[str, dict[str, Any]]


def save(path: Path, facts: dict[str, Any], cases: Cases) -> None:
    """One case to a line."""
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(case)}" for key, case in cases.items())
    head = json.dumps({"version": 1, **facts}).removesuffix("}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'{head}, "cases": {{\n{lines}\n}}}}\n', encoding="utf-8")
