"""Usage: networks.py FOLDER [CASE...]

Exports the networks that models.py times, with seeded weights, so that no download is needed.
For each case, such as bert-8x512-float16, FOLDER gets a folder with
    exported.onnx  as PyTorch exports it
    fused.onnx     the same, with ONNX Runtime's own fused operators
    values.npz     an input x, and the output y of its last sample, in float32 on the CPU
"""

from __future__ import annotations

import multiprocessing
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from onnxscript.rewriter.ort_fusions import optimize_for_ort
from results import MODEL_CASES
from transformers import BertModel, ResNetForImageClassification, ViTModel, WhisperModel

MINILM = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
WHISPER_BASE = {
    "d_model": 512,
    "encoder_layers": 6,
    "encoder_attention_heads": 8,
    "encoder_ffn_dim": 2048,
    "decoder_attention_heads": 8,
    "decoder_layers": 0,
}


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, inner: Any) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: Any) -> Any:
        return self.inner(x)[0]


def seeded(case: str, attention: str) -> tuple[Any, Any]:
    """The network and its input, still in float32."""
    torch.manual_seed(0)
    kind, size, _ = case.split("-")
    sizes = [int(each) for each in size.split("x")]
    if kind == "resnet50":
        inner = ResNetForImageClassification(transformers.ResNetConfig(num_labels=1000))
        x = torch.randn(*sizes, 3, 224, 224)
    elif kind == "vit":
        config = transformers.ViTConfig(attn_implementation=attention)
        inner, x = ViTModel(config, add_pooling_layer=False), torch.randn(*sizes, 3, 224, 224)
    elif kind == "whisper":
        config = transformers.WhisperConfig(**WHISPER_BASE, attn_implementation=attention)
        inner, x = WhisperModel(config).encoder, torch.randn(*sizes, 80, 3000)
    else:
        settings = MINILM if kind == "minilm" else {}
        config = transformers.BertConfig(**settings, attn_implementation=attention)
        inner, x = BertModel(config, add_pooling_layer=False), torch.randint(1000, 20000, sizes)
    return FirstOutput(inner).eval().requires_grad_(False), x


def in_dtype(case: str, network: Any, x: Any) -> tuple[Any, Any]:
    dtype = getattr(torch, case.split("-")[-1])
    return network.to(dtype), x.to(dtype) if x.is_floating_point() else x


def export(folder: Path) -> None:
    torch.set_num_threads(1)
    # PyTorch's default attention exports with an IsNaN, which slows ONNX Runtime 5 to 25 times.
    network, x = seeded(folder.name, "eager")
    y = network(x[-1:])[0]
    network, x = in_dtype(folder.name, network, x)
    program = torch.onnx.export(
        network, (x,), input_names=["x"], output_names=["y"], opset_version=18, verbose=False
    )
    folder.mkdir(parents=True, exist_ok=True)
    program.save(folder / "exported.onnx")
    np.savez(folder / "values.npz", x=x.numpy(), y=y.numpy())
    if not folder.name.startswith("resnet"):
        optimize_for_ort(program.model)
        program.save(folder / "fused.onnx")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with multiprocessing.Pool() as pool:
        pool.map(export, [Path(sys.argv[1], case) for case in sys.argv[2:] or MODEL_CASES], 1)
