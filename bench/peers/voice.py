"""Usage: voice.py PIPER.onnx

Times a Piper voice in wgk and in ONNX Runtime's WebGPU provider, from phonemes on the host to
sound on the host, and prints the figures as JSON. Each contender has a process of its own.
"""

from __future__ import annotations

import json
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Feeds = dict[str, Any]
Speak = Callable[[Feeds], Any]
PHONEMES = 64
SECONDS = 1.0


def sentence(phonemes: int, noise: float) -> Feeds:
    """With the blank that the voices have between phonemes."""
    ids = np.zeros((1, 2 * phonemes + 1), np.int64)
    ids[0, ::2] = np.random.default_rng(phonemes).integers(14, 39, phonemes + 1)
    scales = np.array([0.667 * noise, 1, 0.333 * noise], np.float32)
    return {"input": ids, "input_lengths": np.array([ids.size]), "scales": scales}


def in_wgk(file: Path) -> tuple[str, Speak]:
    import wgk

    device = wgk.Device("gpu")
    model = wgk.Model(file, device)
    return device.name, lambda feeds: np.asarray(model.run(feeds)["output"])


def in_onnx_runtime(file: Path) -> tuple[str, Speak]:
    """Also gives the operators that it leaves to the CPU. With those it cannot capture a graph."""
    from ort_session import open_session, operators_on_cpu

    session = open_session(file, capture=False)
    return ", ".join(sorted(operators_on_cpu(session))), lambda feeds: session.run(None, feeds)[0]


def median_ms(speak: Speak, sentences: list[Feeds]) -> float:
    for feeds in sentences:
        speak(feeds)
    times: list[float] = []
    while sum(times) < SECONDS:
        start = time.perf_counter()
        speak(sentences[len(times) % len(sentences)])
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[len(times) // 2 :])


def measure(
    contender: Callable[[Path], tuple[str, Speak]], file: Path
) -> tuple[str, dict[str, float], Any]:
    (device, speak), quiet = contender(file), sentence(PHONEMES, noise=0)
    start = time.perf_counter()
    sound = speak(quiet)
    figures = {"first_run_s": time.perf_counter() - start, "samples": sound.size}
    figures["same_sentence_ms"] = median_ms(speak, [quiet])
    varied = [sentence(PHONEMES + more, noise=1) for more in (-2, -1, 1, 2)]
    figures["varied_sentences_ms"] = median_ms(speak, varied)
    print(contender.__name__, figures, file=sys.stderr, flush=True)
    return device, figures, sound


def main(file: Path) -> None:
    os.environ.update(__GL_SHADER_DISK_CACHE="0", MESA_SHADER_CACHE_DISABLE="true")
    contenders = [(in_wgk, file), (in_onnx_runtime, file)]
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        (device, ours, found), (on_cpu, theirs, expected) = pool.starmap(measure, contenders, 1)
    error = float(np.abs(found - expected).max() / np.abs(expected).max())
    times = {"wgk": ours, "ONNX Runtime WebGPU": theirs}
    notes = {"device": device, "difference": error, "on ONNX Runtime's CPU": on_cpu}
    print(json.dumps({**notes, "times": times}, indent=1))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
