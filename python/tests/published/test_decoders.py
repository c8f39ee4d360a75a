"""Decoders as GenAI's builder exports them, against ONNX Runtime on the CPU."""

import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from judge import oracle, relative_error
from tokenizers import Tokenizer

import wgk

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
ARCHITECTURES = ["qwen2", "qwen3", "phi3", "phi3_long", "gemma2", "gemma3"]
FORMS = ["float", "int4", "half", "webgpu", "captured"]
PROMPT = [5, 17, 3, 80, 41, 200, 9, 133, 64, 250, 31]


@pytest.fixture(scope="module")
def decoders(exported):
    return exported("genai")


class Oracle:
    """Reads a conversation piece by piece, with its cache."""

    def __init__(self, folder):
        model = onnx.load(next(folder.glob("for_oracle"), folder) / "model.onnx")
        for attribute in (each for node in model.graph.node for each in node.attribute):
            # One rounds the activations to 8 bits, and the other needs a cache of a fixed size.
            if attribute.name in ("accuracy_level", "sliding_window_cache"):
                attribute.i = 0
        self.session, self.length, self.caches = oracle(model.SerializeToString()), 0, {}
        sizes = json.loads((folder / "genai_config.json").read_bytes())["model"]["decoder"]
        empty = (1, sizes["num_key_value_heads"], 0, sizes["head_size"])
        for port in self.session.get_inputs():
            if port.name.startswith("past_key_values"):
                self.caches[port.name] = np.zeros(empty, "f2" if "16" in port.type else "f4")

    def inputs_for(self, tokens):
        inputs = {
            "input_ids": np.array([tokens]),
            "attention_mask": np.ones((1, self.length + len(tokens)), np.int64),
            "position_ids": self.length + np.arange(len(tokens))[None],
            **self.caches,
        }
        return {port.name: inputs[port.name] for port in self.session.get_inputs()}

    def read(self, tokens):
        """Gives the logits."""
        presents = [name.replace("past_key_values", "present") for name in self.caches]
        logits, *caches = self.session.run(["logits", *presents], self.inputs_for(tokens))
        self.caches = dict(zip(self.caches, caches, strict=True))
        self.length += len(tokens)
        return logits

    def logits_along(self, prompt, reply):
        """Those from which each token of the reply was chosen."""
        pieces = [prompt, *([token] for token in reply[:-1])]
        return np.array([self.read(piece)[0, -1] for piece in pieces], float)


def test_smollm2_gives_onnx_runtimes_greedy_tokens(gpu, decoders, tested):
    folder = decoders / "smollm2-float"
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    prompt = tokenizer.encode("Once upon a time, in a harbour town,").ids
    model, judge = wgk.Model(folder / "model.onnx", gpu), Oracle(folder)

    inputs = judge.inputs_for(prompt)
    error = relative_error(model.run(inputs)["logits"], judge.session.run(["logits"], inputs)[0])
    reply = list(wgk.Generator(model, 64).generate(prompt, max_tokens=32))
    print(tokenizer.decode(reply))
    assert len(reply) == 32
    assert reply == judge.logits_along(prompt, reply).argmax(-1).tolist()
    tested(SMOLLM2, "GenAI's builder, float32; 32 greedy tokens are equal", error, 1e-4)


def test_smollm2_answers_a_question_in_float16(decoders):
    folder = decoders / "smollm2-half"
    paths = os.pathsep.join([os.environ["WGK_CHAT_PACKAGES"], os.environ["PYTHONPATH"]])
    answer = subprocess.check_output(
        [sys.executable, "-m", "wgk", "chat", folder, "--max-tokens=10", "--device=gpu"],
        input="What is the capital of France?\n",
        env=os.environ | {"PYTHONPATH": paths},
        text=True,
    )
    assert "is Paris" in answer


def check_tokens(folder, device):
    model = wgk.Model(folder / "model.onnx", device)
    reply = list(wgk.Generator(model, 64).generate(PROMPT, max_tokens=24))
    assert len(set(reply)) > 2
    logits = Oracle(folder).logits_along(PROMPT, reply)
    # Rounding to float16 may tip a close choice.
    slack = 0.05 if model.inputs[-1].dtype == np.float16 else 0
    assert (logits.max(-1) - logits[range(24), reply] <= slack * logits.std(-1)).all()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_other_architectures_on_the_references(decoders, architecture, form):
    check_tokens(decoders / f"{architecture}-{form}", wgk.Device("cpu"))


@pytest.mark.parametrize("name", ["qwen3-webgpu", "phi3_long-captured", "gemma2-int4"])
def test_other_architectures_on_the_adapter(gpu, decoders, name):
    check_tokens(decoders / name, gpu)
