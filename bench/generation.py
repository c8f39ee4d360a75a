"""Usage: generation.py DECODER.onnx

Prints a decoder's tokens a second: for a short and a long prompt, and for new tokens after each.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator

import wgk

PROMPT, LONG_PROMPT, NEW = 512, 4000, 128
# The first rounds compile the shaders, and raise the GPU's clock.
ROUNDS = 5


def seconds(reply: Iterator[int], tokens: int) -> float:
    start = time.perf_counter()
    for _ in range(tokens):
        next(reply)
    return time.perf_counter() - start


def rates(generator: wgk.Generator, length: int) -> tuple[float, float]:
    generator.rewind(0)
    reply = generator.generate(range(10, 10 + length), max_tokens=1 + NEW)
    return length / seconds(reply, 1), NEW / seconds(reply, NEW)


def main(file: str) -> None:
    start = time.perf_counter()
    gpu = wgk.Device("gpu")
    model = wgk.Model(file, gpu)
    weights = gpu.memory().live_bytes
    generator = wgk.Generator(model, LONG_PROMPT + 2 * NEW)
    cache = gpu.memory().live_bytes - weights
    next(generator.generate(range(10, 42)))
    print(f"{gpu.name}: the first token after {time.perf_counter() - start:.2f} s")
    for length in (PROMPT, LONG_PROMPT):
        prompt, new = [rates(generator, length) for _ in range(ROUNDS)][-1]
        print(f"a prompt of {length}: {prompt:.0f} tokens a second, then {new:.0f} new ones")
    peak = gpu.memory().peak_bytes
    print(f"MB: weights {weights / 1e6:.0f}, fixed cache {cache / 1e6:.0f}, peak {peak / 1e6:.0f}")


if __name__ == "__main__":
    main(sys.argv[1])
