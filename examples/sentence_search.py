"""Usage: sentence_search.py QUESTION [FILE]

Finds the lines of FILE that are nearest in meaning to QUESTION, with all-MiniLM-L6-v2.
Needs `pip install huggingface_hub "tokenizers>=1"`, and downloads 90 MB once.
"""

import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Padding, Tokenizer, Truncation

import wgk

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
BATCH = 32
SAMPLES = [
    "The night train to Vienna has sleeping cars.",
    "Knead the dough, let it rise, and put it in a hot oven.",
    "Interest rates rose for the third month running.",
    "A cat sleeps for most of the day.",
    "Shaders run on thousands of threads at once.",
]


def embed(model: wgk.Model, tokenizer: CompiledTokenizer, lines: list[str]) -> NDArray[np.float32]:
    rows = tokenizer.encode_batch(lines, padding=Padding(), truncation=Truncation(256))
    ids = np.array([row.ids for row in rows], np.int64)
    mask = np.array([row.attention_mask for row in rows], np.int64)
    outputs = model.run({"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
    sums = np.asarray(outputs["last_hidden_state"]).sum(axis=1, where=mask[:, :, None] == 1)
    vectors: NDArray[np.float32] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return vectors


def main(question: str, file: str = "") -> None:
    lines = Path(file).read_text("utf-8-sig").splitlines() if file else SAMPLES
    texts = [question, *filter(str.strip, lines)]

    model = wgk.Model(hf_hub_download(REPOSITORY, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
    vectors = np.concatenate([embed(model, tokenizer, batch) for batch in batches])

    for score, line in sorted(zip(vectors[1:] @ vectors[0], texts[1:], strict=True), reverse=True)[
        :5
    ]:
        print(f"{score:5.2f}  {line}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
