"""Looks for slow shapes: times seeded ones of each kind, from models and graphics, beside PyTorch.

A kind is slow where a case takes over 1.5 times PyTorch's time, or 3 for a float16 product.
"""

from __future__ import annotations

import argparse
import importlib
import json
import random
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import results
from results import TORCH, WGK, Cases
from workloads import Spec, from_report

ROOT = Path(__file__).resolve().parents[2]
WIDTHS = [384, 512, 576, 768, 896, 1024, 1280, 1536, 2048]

# An operator, its attributes and its inputs' shapes.
Shapes = tuple[str, Spec, list[list[int]]]


def tiny_matrices(rng: random.Random) -> Shapes:
    side = rng.choice([2, 3, 4, 6, 8, 16])
    return "MatMul", {}, [[rng.randint(500_000, 2_000_000) // side**2, side, side]] * 2


def points(rng: random.Random) -> Shapes:
    side = rng.choice([2, 3, 4])
    return "MatMul", {}, [[rng.randint(200_000, 2_000_000), side], [side, side]]


def windows(rng: random.Random) -> Shapes:
    batch, tokens = rng.choice([192, 768, 1536]), rng.choice([16, 49, 64])
    return "TransposeMatMul", {"transB": 1}, [[batch, tokens, 32]] * 2


def short_sequence(rng: random.Random) -> Shapes:
    width = rng.choice(WIDTHS)
    rows, columns = rng.choice([50, 77, 197, 257]), width * rng.choice([1, 3, 4])
    return "MatMul", {}, [[rows, width], [width, columns]]


def column_and_row(rng: random.Random) -> Shapes:
    return rng.choice(["Add", "Mul"]), {}, [[rng.randint(500, 4000), 1], [rng.randint(500, 4000)]]


def by_channel(rng: random.Random) -> Shapes:
    channels, side = rng.choice([(3, 640), (32, 112), (96, 55), (1280, 7)])
    return "Mul", {}, [[4, channels, side, side], [channels, 1, 1]]


def short_rows(rng: random.Random) -> Shapes:
    length = rng.choice([3, 4, 21, 49, 81])
    shapes = [[rng.randint(1_000_000, 4_000_000) // length, length]]
    return rng.choice([("Softmax", {}, shapes), ("ReduceSum", {"axes": [1]}, shapes)])


def layout(rng: random.Random) -> Shapes:
    channels, side = rng.choice([(3, 1024), (4, 720), (85, 160), (256, 75)])
    return "Transpose", {"perm": [1, 2, 0]}, [[channels, side, side]]


KINDS: dict[str, Callable[[random.Random], Shapes]] = {
    "tiny matrices": tiny_matrices,
    "points times a matrix": points,
    "windowed attention": windows,
    "a short sequence": short_sequence,
    "a column with a row": column_and_row,
    "a scale for each channel": by_channel,
    "short rows": short_rows,
    "channels to the end": layout,
}


def draw_cases(seed: int, count: int) -> dict[str, list[Spec]]:
    """By operator. Every other case of a kind is float16."""
    by_op = defaultdict(list)
    for kind, draw in KINDS.items():
        rng = random.Random(f"{seed} {kind}")
        for number in range(count):
            op, attrs, shapes = draw(rng)
            dtype = ("float32", "float16")[number % 2]
            inputs = {f"input{i}": {"dtype": dtype, "shape": each} for i, each in enumerate(shapes)}
            name = f"{kind}: {number} {dtype} {' '.join(map(str, shapes))}"
            by_op[op].append({"name": name, "attrs": attrs, "inputs": inputs})
    return by_op


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wgk", default=shlex.quote(str(ROOT / "build/wgk")), metavar="COMMAND")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=6, help="shapes of each kind")
    parser.add_argument("--out", type=Path, default=results.FOLDER, help="for sweep.json")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        for op, drawn in draw_cases(arguments.seed, arguments.count).items():
            Path(folder, f"{op}.bench.json").write_text(json.dumps({"cases": drawn}))
        file = Path(folder, "report.json")
        if subprocess.call([*shlex.split(arguments.wgk), "bench", folder, f"--json={file}"]) != 0:
            sys.exit("wgk bench failed, so there is nothing to compare")
        report = json.loads(file.read_bytes())
        workloads = from_report(report["cases"])
        dtypes = [workload.dtype() for workload in workloads]
        theirs = importlib.import_module("torch_cuda").time_all(workloads)

    cases: Cases = {}
    for workload, dtype, ours in zip(workloads, dtypes, report["cases"], strict=True):
        time = theirs[workload.key]
        times = {WGK: {"gpu": round(ours["gpu_us"], 2)}, TORCH: {"gpu": round(time, 2)}}
        cases[workload.key] = {"dtype": dtype, **times}
        ratio = ours["gpu_us"] / time
        slow = ratio > (3 if dtype == "float16" and "MatMul" in workload.op else 1.5)
        print(f"{ratio:5.2f} {'SLOW' if slow else '    '} {workload.key}")
    facts = {"device": report["device"]["name"], "seed": arguments.seed}
    results.save(arguments.out / "sweep.json", facts, cases)


if __name__ == "__main__":
    main()
