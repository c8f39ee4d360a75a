"""all-MiniLM-L6-v2's int8 file as it is published, against ONNX Runtime on the CPU."""

from collections import Counter

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from judge import relative_error
from test_minilm import MINILM, SENTENCES, tokenized

import wgk


@pytest.fixture(scope="module")
def quantized():
    return hf_hub_download(MINILM, "onnx/model_quantized.onnx")


def test_minilm_in_int8_matches(gpu, quantized, tested):
    options = onnxruntime.SessionOptions()
    # Otherwise its sums saturate on processors without VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    model, oracle = wgk.Model(quantized, gpu), onnxruntime.InferenceSession(quantized, options)
    errors = []
    for sentence in SENTENCES:
        inputs = tokenized([sentence], 64)
        found = np.asarray(model.run(inputs)["last_hidden_state"])
        (expected,) = oracle.run(None, inputs)
        errors.append(relative_error(found, expected))
        # One rounding can change a code, and then all that follows by as much as quantizing does.
        ours, theirs = found.mean(1)[0], expected.mean(1)[0]
        assert ours @ theirs > 0.995 * np.linalg.norm(ours) * np.linalg.norm(theirs)
    print(errors)
    tested(MINILM, "`model_quantized.onnx`; the median of five sentences", np.median(errors), 1e-5)


def test_minilm_in_int8_is_fused(gpu, quantized):
    nodes = wgk.Model(quantized, gpu).profile(tokenized(SENTENCES[:1], 128))
    ops = Counter(node.op for node in nodes)
    assert ops >= Counter(FusedMatMulInteger=24, DynamicQuantizeLinear=24, FusedAttention=6)
    assert len(nodes) <= 75
