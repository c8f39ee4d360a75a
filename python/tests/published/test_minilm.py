"""all-MiniLM-L6-v2 as it is published, against ONNX Runtime on the CPU."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from judge import relative_error
from tokenizers import Padding, Tokenizer, Truncation

import wgk

MINILM = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "Hello.",
    "The ferry leaves at noon unless the fog comes back.",
    "Matrix products take most of a transformer's time, so they are tuned first.",
    "¿Dónde está la estación de tren más cercana?",
    "She repaired the clock, oiled its gears, and set it back on the mantel. " * 10,
]


@pytest.fixture(scope="module")
def minilm():
    return hf_hub_download(MINILM, "onnx/model.onnx")


def tokenized(sentences, longest):
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json")).compile()
    rows = tokenizer.encode_batch(sentences, padding=Padding(), truncation=Truncation(longest))
    fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
    return {name: np.array([getattr(row, key) for row in rows]) for name, key in fields.items()}


def test_minilm_matches_for_every_token(gpu, minilm, tested):
    model, oracle = wgk.Model(minilm, device=gpu), onnxruntime.InferenceSession(minilm)
    batches = [(SENTENCES[:1], 128), (SENTENCES[:4], 128), (SENTENCES[4:], 128), (SENTENCES * 2, 9)]
    errors = []
    # The first again, now that larger ones have moved its buffers.
    for sentences, longest in [*batches, (SENTENCES[3:], 150), batches[0]]:
        inputs = tokenized(sentences, longest)
        found = model.run(inputs)["last_hidden_state"]
        errors.append(relative_error(found, oracle.run(None, inputs)[0]))
    tested(MINILM, "`model.onnx`", max(errors), 1e-4)


def test_minilm_is_fused(gpu, minilm):
    nodes = wgk.Model(minilm, device=gpu).profile(tokenized(SENTENCES[:2], 128))
    ops = Counter(node.op for node in nodes)
    assert ops >= Counter(FusedProduct=24, FusedAttention=6, SkipLayerNormalization=12)
    assert ops["FusedProduct"] == 24
    assert len(nodes) <= 60


def largest_live_set(path, inputs):
    """Bytes, running the file's nodes in order, by the sizes that ONNX Runtime finds."""
    model = onnx.load(path)
    nodes = [node for node in model.graph.node if node.op_type != "Constant"]
    names = [node.output[0] for node in nodes]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    values = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
    last_use = {name: step for step, node in enumerate(nodes) for name in node.input}
    live = np.zeros(len(nodes), int)
    for step, (name, value) in enumerate(zip(names, values, strict=True)):
        live[step : last_use.get(name, step) + 1] += value.nbytes
    return live.max()


def test_minilm_memory_is_within_twice_the_live_activations(minilm):
    gpu = wgk.Device("gpu")
    model = wgk.Model(minilm, device=gpu)
    for longest in (64, 128, 128):
        inputs = tokenized(SENTENCES[4:], longest)
        np.asarray(model.run(inputs)["last_hidden_state"])
    weights = sum(len(tensor.raw_data) for tensor in onnx.load(minilm).graph.initializer)
    live = largest_live_set(minilm, inputs)
    print(f"weights {weights}, live {live}, peak {gpu.memory().peak_bytes}")
    assert weights <= gpu.memory().peak_bytes <= weights + 2 * live


def test_the_search_example_ranks_by_meaning():
    example = Path(__file__).parents[3] / "examples/sentence_search.py"
    command = [sys.executable, example, "How do I bake bread?"]
    best = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[
        0
    ]
    assert "dough" in best
