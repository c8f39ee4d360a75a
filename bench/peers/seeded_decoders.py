"""Usage: seeded_decoders.py FOLDER NAME...

Writes Llama-like decoders with seeded 4-bit weights in blocks of 32, for generation.py:
NAME as ONNX Runtime GenAI's builder exports it for WebGPU, and NAME.gguf for llama.cpp.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import gguf
import numpy as np
import onnxruntime_genai
import tokenizers
import torch
import transformers

POSITIONS = 8192
# It imports its neighbours as a script does.
BUILDER = Path(onnxruntime_genai.__file__).parent / "models/builder.py"


class Sizes(NamedTuple):
    num_hidden_layers: int
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_key_value_heads: int
    vocab_size: int


SIZES = {
    "SmolLM2-135M": Sizes(30, 576, 1536, 9, 3, 49152),
    "Llama-3.2-1B": Sizes(16, 2048, 8192, 32, 8, 128256),
}


def write_onnx(sizes: Sizes, folder: Path) -> None:
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        **sizes._asdict(), max_position_embeddings=POSITIONS, tie_word_embeddings=True
    )
    words = tokenizers.Tokenizer(tokenizers.models.BPE({"<s>": 1, "</s>": 2}, []))
    with tempfile.TemporaryDirectory() as source:
        with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
            model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float16)
        model.save_pretrained(source)
        transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(source)
        places = ["-i", source, "-c", f"{source}/cache", "-o", str(folder)]
        options = ["hf_token=false", "prune_lm_head=true", "enable_webgpu_graph=true"]
        builder = [sys.executable, str(BUILDER), *places]
        subprocess.run(
            [*builder, "-p", "int4", "-e", "webgpu", "--extra_options", *options], check=True
        )


def write_gguf(sizes: Sizes, file: Path) -> None:
    layers, hidden, wide, heads, kv_heads, vocabulary = sizes
    random = np.random.default_rng(0)
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_tokenizer_model("no_vocab")
    writer.add_context_length(POSITIONS)
    writer.add_block_count(layers)
    writer.add_embedding_length(hidden)
    writer.add_feed_forward_length(wide)
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_vocab_size(vocabulary)
    writer.add_layer_norm_rms_eps(1e-5)

    def add_matrix(name: str, rows: int, columns: int) -> None:
        """A block is a float16 scale and 32 codes."""
        blocks = random.integers(256, size=(rows, columns // 32, 18), dtype=np.uint8)
        blocks[..., :2] = np.array([0.004], np.float16).view(np.uint8)
        kind = gguf.GGMLQuantizationType.Q4_0
        writer.add_tensor(f"{name}.weight", blocks.reshape(rows, -1), raw_dtype=kind)

    add_matrix("token_embd", vocabulary, hidden)
    writer.add_tensor("output_norm.weight", np.ones(hidden, np.float32))
    shared = hidden // heads * kv_heads
    for layer in range(layers):
        for name in ("attn_norm", "ffn_norm"):
            writer.add_tensor(f"blk.{layer}.{name}.weight", np.ones(hidden, np.float32))
        rows = {"attn_q": hidden, "attn_k": shared, "attn_v": shared, "attn_output": hidden}
        for name, count in {**rows, "ffn_gate": wide, "ffn_up": wide}.items():
            add_matrix(f"blk.{layer}.{name}", count, hidden)
        add_matrix(f"blk.{layer}.ffn_down", hidden, wide)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    out = Path(sys.argv[1])
    out.mkdir(parents=True, exist_ok=True)
    for model_name in sys.argv[2:] or SIZES:
        write_gguf(SIZES[model_name], out / f"{model_name}.gguf")
        write_onnx(SIZES[model_name], out / model_name)
