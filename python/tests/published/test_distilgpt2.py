"""distilgpt2's published weights, against ONNX Runtime on the CPU."""

import gpt2
import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from judge import relative_error
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import wgk


def test_distilgpt2_continues_a_text_from_external_data(gpu, tmp_path, tested):
    repository, path = "distilbert/distilgpt2", tmp_path / "model.onnx"
    graph = gpt2.build(load_file(hf_hub_download(repository, "model.safetensors")))
    onnx.save(graph, path, save_as_external_data=True)
    model, oracle = wgk.Model(path, device=gpu), onnxruntime.InferenceSession(path)
    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json")).compile()

    ids = np.array([tokenizer.encode("The president of the United").ids])
    caches = range(2 * gpt2.LAYERS)
    ours = theirs = [np.zeros((1, gpt2.HEADS, 0, gpt2.FEATURES), np.float32) for _ in caches]
    words, errors = [], []
    for _ in range(3):
        found = model.run({"input_ids": ids} | {f"past_{i}": ours[i] for i in caches})
        expected, *theirs = oracle.run(
            None, {"input_ids": ids} | {f"past_{i}": theirs[i] for i in caches}
        )
        ours, logits = [found[f"present_{i}"] for i in caches], np.asarray(found["logits"])
        errors.append(relative_error(logits, expected))
        ids = logits[:, -1:].argmax(-1)
        words.append(tokenizer.decode(ids[0].tolist()))
    assert words[0] == " States"
    tested(repository, "plain nodes, with external data", max(errors), 1e-5)
