"""The generator against ONNX Runtime, which reads the whole conversation anew for each token."""

import functools
import itertools
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import tiny_llama
from huggingface_hub import hf_hub_download
from judge import oracle, parsed

import wgk

PROMPT = [5, 17, 3, 80, 41]


@functools.cache
def loaded(exporter, device):
    file = tiny_llama.build(exporter)
    return wgk.Model(file, wgk.Device(device)), oracle(file)


@pytest.fixture(params=itertools.product(["genai", "optimum"], ["gpu", "cpu"]), ids="-".join)
def pair(request):
    return loaded(*request.param)


def greedy(session, tokens, count):
    tokens = list(tokens)
    for _ in range(count):
        tokens.append(int(tiny_llama.logits_after(session, tokens).argmax()))
    return tokens[-count:]


def test_greedy_tokens_are_onnx_runtimes(pair):
    model, session = pair
    expected = greedy(session, PROMPT, 32)
    assert len(set(expected)) > 8
    assert list(wgk.Generator(model, 64).generate(PROMPT, max_tokens=32)) == expected


def test_a_conversation_goes_on_after_a_stop_a_cancel_and_a_rewind(pair):
    model, session = pair
    generator, expected = wgk.Generator(model, 64), greedy(session, PROMPT, 12)
    end = expected.index(expected[5]) + 1
    assert list(generator.generate(PROMPT, stop=[expected[5]])) == expected[:end]
    assert generator.tokens == PROMPT + expected[:end]

    for rewound, prompt in [(None, [7, 8]), (None, []), (3, [9]), (6, [])]:
        if rewound is not None:
            generator.rewind(rewound)
        before = generator.tokens + prompt
        abandoned = generator.generate(prompt)
        assert list(itertools.islice(abandoned, 5)) == greedy(session, before, 5)
        assert len(generator.tokens) == len(before) + 5
    generator.generate([1])
    assert list(abandoned) == []


@pytest.mark.parametrize("exporter", ["genai", "optimum"])
def test_a_long_prompt_goes_in_chunks(exporter):
    model, session = loaded(exporter, "gpu")
    prompt = np.random.default_rng(1).integers(tiny_llama.VOCABULARY, size=1025)
    generator = wgk.Generator(model)
    assert generator.context == tiny_llama.POSITIONS
    assert list(generator.generate(prompt, max_tokens=3)) == greedy(session, prompt, 3)


@pytest.mark.parametrize("exporter", ["genai", "optimum"])
def test_memory_does_not_grow_with_the_conversation(exporter):
    gpu = wgk.Device("gpu")
    generator = wgk.Generator(wgk.Model(tiny_llama.build(exporter), gpu))
    held = gpu.memory().live_bytes
    cache = len(tiny_llama.CACHES) * tiny_llama.KV_HEADS * tiny_llama.FEATURES * 4
    assert held > cache * generator.context
    for _ in range(40):
        next(generator.generate([1] * 4))
    # The second layer's repeated heads take two copies of its caches, and the masks a little.
    assert gpu.memory().live_bytes - held < 4 * cache * len(generator.tokens)


def test_a_full_context_leaves_the_conversation_usable(pair):
    model, session = pair
    generator, reply = wgk.Generator(model, 12), []
    with pytest.raises(wgk.UnsupportedError, match="context of 12 tokens is full"):
        generator.generate(range(13))
    assert generator.tokens == []
    with pytest.raises(wgk.UnsupportedError, match="context of 12 tokens is full"):
        reply.extend(generator.generate(PROMPT))
    assert generator.tokens == PROMPT + reply == PROMPT + greedy(session, PROMPT, 7)
    generator.rewind(2)
    assert list(generator.generate(max_tokens=4)) == greedy(session, PROMPT[:2], 4)


def chances(logits, temperature, top_k=0, top_p=1):
    order = np.argsort(-logits)[: top_k or None]
    weights = np.exp((logits[order] - logits.max()).astype(float) / temperature)
    kept = weights[np.cumsum(weights) - weights < top_p * weights.sum()]
    return dict(zip(order.tolist(), kept / kept.sum(), strict=False))


SETTINGS = [
    {"temperature": 0.5},
    {"temperature": 2, "top_k": 4},
    {"temperature": 1, "top_p": 0.4},
    {"temperature": 1.5, "top_k": 1000, "top_p": 0.3},
    {"temperature": 1e-9},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_draws_follow_the_probabilities(settings):
    model, session = loaded("genai", "cpu")
    generator, counts, draws = wgk.Generator(model, 8), Counter(), 400
    generator.generate(PROMPT)
    for seed in range(draws):
        generator.rewind(len(PROMPT))
        counts.update(generator.generate(max_tokens=1, seed=seed, **settings))
    expected = chances(tiny_llama.logits_after(session, PROMPT), **settings)
    assert set(counts) <= set(expected)
    for token, chance in expected.items():
        assert abs(counts[token] - draws * chance) <= 4 * (draws * chance * (1 - chance)) ** 0.5 + 1


@pytest.mark.parametrize("settings", SETTINGS[:3], ids=str)
def test_a_seed_gives_one_reply_on_the_gpu_too(settings):
    def reply(device, seed):
        generator = wgk.Generator(loaded("genai", device)[0], 64)
        return list(generator.generate(PROMPT, max_tokens=12, seed=seed, **settings))

    assert reply("gpu", 1) == reply("cpu", 1) != reply("gpu", 2)


def test_logits_that_are_no_numbers_are_an_error(gpu):
    expected = greedy(loaded("genai", "gpu")[1], PROMPT, 6)
    spoilt = next(token for token in expected[2:] if token not in PROMPT + expected[:2])
    generator = wgk.Generator(wgk.Model(tiny_llama.build("genai", spoil=spoilt), gpu), 64)
    with pytest.raises(wgk.Error, match="hold a NaN or an infinity"):
        list(generator.generate(PROMPT))
    assert generator.tokens == PROMPT + expected[: expected.index(spoilt) + 1]
    generator.rewind(len(PROMPT))
    assert list(generator.generate(max_tokens=2)) == expected[:2]


@pytest.mark.parametrize(
    ("prompt", "settings", "words"),
    [
        ([], {}, "the prompt is empty"),
        ([96], {}, "token 96 is unknown; expected 0 to 95"),
        ([-1], {}, "token -1 is unknown"),
        ([1], {"temperature": float("nan")}, "temperature is nan"),
        ([1], {"top_p": 0}, "top_p is 0"),
        ([1], {"top_k": -1}, "top_k is -1"),
        ([1], {"max_tokens": -1}, "max_tokens is -1"),
    ],
)
def test_bad_settings_are_refused(prompt, settings, words):
    generator = wgk.Generator(loaded("genai", "cpu")[0], 8)
    with pytest.raises(wgk.ArgumentError, match=words):
        generator.generate(prompt, **settings)
    assert generator.tokens == []


def test_what_is_no_decoder_is_refused(gpu):
    model = wgk.Model(parsed("g (float[1] x) => (float[1] y) { y = Neg(x) }").SerializeToString())
    with pytest.raises(wgk.UnsupportedError, match='the model takes "x"'):
        wgk.Generator(model)
    with pytest.raises(wgk.ArgumentError, match="context is 1201; expected 1 to 1200"):
        wgk.Generator(loaded("optimum", "cpu")[0], 1201)


def test_chat_holds_a_conversation(tmp_path):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).symlink_to(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name))
    (tmp_path / "model.onnx").write_bytes(tiny_llama.build("genai", vocabulary=49152))
    paths = os.pathsep.join([os.environ["WGK_CHAT_PACKAGES"], os.environ["PYTHONPATH"]])
    done = subprocess.run(
        [sys.executable, "-m", "wgk", "chat", tmp_path, "--max-tokens=4", "--device=gpu"],
        input="Hello\nAnd then?\n/new\nHello\n",
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
        check=True,
    )
    first, second, again = done.stdout.splitlines()
    assert first == again != second
    assert done.stderr.count("[4 tokens, the first after") == 3
