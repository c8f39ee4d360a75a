"""Times text generation in wgk and whichever of its peers are installed, in tokens a second.

docs/speed.md gives the method, and report.py makes a table of the rates.
"""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import json
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import results
from results import GENAI, LLAMA, NODE, WGK, Cases

PROMPT, LONG_PROMPT, NEW = 512, 4000, 128
FIRST_ID = 10
# The first rounds compile the shaders, and raise the GPU's clock.
WARM_ROUNDS, TIMED_ROUNDS = 2, 3

Figures = dict[str, Any]


def rates(reply_to: Callable[[range], Iterator[int]], length: int) -> Figures:
    """`reply_to` starts a conversation afresh."""
    prompts, news = [], []
    for _ in range(WARM_ROUNDS + TIMED_ROUNDS):
        reply = reply_to(range(FIRST_ID, FIRST_ID + length))
        start = time.perf_counter()
        tokens = [next(reply)]
        middle = time.perf_counter()
        tokens += [next(reply) for _ in range(NEW)]
        prompts.append(length / (middle - start))
        news.append(NEW / (time.perf_counter() - middle))
    prompt, new = (round(statistics.median(each[WARM_ROUNDS:])) for each in (prompts, news))
    return {"prompt": prompt, "new": new, "tokens": tokens}


def in_wgk(file: Path) -> Figures:
    os.environ.update(__GL_SHADER_DISK_CACHE="0", MESA_SHADER_CACHE_DISABLE="true")
    wgk = importlib.import_module("wgk")
    gpu = wgk.Device("gpu")
    start = time.perf_counter()
    model = wgk.Model(file, gpu)
    generator = wgk.Generator(model, LONG_PROMPT + NEW + 1)
    held = gpu.memory().live_bytes
    next(generator.generate(range(FIRST_ID, FIRST_ID + 32)))
    first = round(time.perf_counter() - start, 2)

    def reply_to(prompt: range) -> Any:
        generator.rewind(0)
        return generator.generate(prompt, max_tokens=1 + NEW)

    return rates(reply_to, PROMPT) | {
        "new after a long prompt": rates(reply_to, LONG_PROMPT)["new"],
        "seconds to the first token": first,
        "MB of weights and cache": round(held / 1e6),
        "MB at the peak": round(gpu.memory().peak_bytes / 1e6),
        "device": gpu.name,
    }


def in_genai(folder: Path) -> Figures:
    genai, plugin = map(importlib.import_module, ("onnxruntime_genai", "onnxruntime_ep_webgpu"))
    genai.register_execution_provider_library("WebGpuExecutionProvider", plugin.get_library_path())
    model = genai.Model(str(folder))

    def tokens(generator: Any, prompt: range) -> Iterator[int]:
        generator.append_tokens(list(prompt))
        while True:
            generator.generate_next_token()
            yield int(generator.get_next_tokens()[0])

    def reply_to(prompt: range) -> Iterator[int]:
        options = genai.GeneratorParams(model)
        length = len(prompt) + 2 * NEW
        options.set_search_options(max_length=length, min_length=length, do_sample=False)
        return tokens(genai.Generator(model, options), prompt)

    return rates(reply_to, PROMPT)


def in_llama(file: Path) -> Figures:
    def rate(rounds: int, *sizes: str) -> int:
        options = ["-ngl", "99", "-fa", "1", "-r", str(rounds), "-o", "json"]
        (run,) = json.loads(subprocess.check_output(["llama-bench", "-m", file, *options, *sizes]))
        if "Vulkan" not in run["backends"] or not run["gpu_info"]:
            sys.exit("llama-bench did not run on Vulkan")
        samples: list[float] = run["samples_ts"]
        return round(statistics.median(samples[-TIMED_ROUNDS:]))

    return {
        # A prompt is so quick that it takes many to raise the clock.
        "prompt": rate(50, "-p", str(PROMPT), "-n", "0"),
        "new": rate(WARM_ROUNDS + TIMED_ROUNDS, "-p", "0", "-n", str(NEW), "-d", str(PROMPT)),
    }


def in_node(package: str, file: Path) -> Figures:
    script = Path(__file__).with_suffix(".mjs")
    figures: Figures = json.loads(subprocess.check_output(["node", script, package, file]))
    return figures


def alone(contender: Callable[[Path], Figures], path: Path) -> Figures:
    """In a process of its own, so that no contender's threads or memory slow the next."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(contender, path).result()


def contend(path: Path, package: str | None) -> Iterator[tuple[str, Figures]]:
    file = path / "model.onnx" if path.is_dir() else path
    yield WGK, alone(in_wgk, file)
    if package:
        yield NODE, in_node(package, file)
    if (path / "genai_config.json").exists() and importlib.util.find_spec("onnxruntime_genai"):
        yield GENAI, alone(in_genai, path)
    if Path(f"{path}.gguf").exists() and shutil.which("llama-bench"):
        yield LLAMA, in_llama(Path(f"{path}.gguf"))


def shared_start(a: list[int], b: list[int]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=True)) if x != y), len(a))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, help="an .onnx file, or a folder from seeded_decoders.py")
    add("--package", metavar="INDEX.JS", help="the npm package, to time it in Node too")
    add("--out", type=Path, default=results.FOLDER, help="the folder for generation.json")
    arguments = parser.parse_args()
    facts: Figures = {}
    cases: Cases = {}
    for path in arguments.paths:
        case = cases[path.name.removesuffix(".onnx")] = {}
        for who, figures in contend(path, arguments.package):
            tokens = figures.pop("tokens", None)
            if who == WGK:
                ours, facts["device"] = tokens, figures.pop("device")
            elif tokens is not None:
                # Seeded weights leave near ties, after which two greedy replies may part.
                figures["tokens as wgk's"] = shared_start(ours, tokens)
            print(path.name, who, figures, flush=True)
            case[who] = figures
            results.save(arguments.out / "generation.json", facts, cases)


if __name__ == "__main__":
    main()
