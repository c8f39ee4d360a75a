"""Times seeded round shapes, each beside the same shape with one size changed by one."""

from __future__ import annotations

import argparse
import json
import math
import random
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
ROUND_SIZES = [64, 128, 256, 384, 512, 768, 1024, 2048, 4096]
CLIFF = 1.3

Case = dict[str, Any]


def tensor(dtype: str, *shape: int) -> Case:
    return {"dtype": dtype, "shape": shape}


def gemm(dtype: str, flag: int, m: int, k: int, n: int) -> Case:
    b = tensor(dtype, n, k) if flag else tensor(dtype, k, n)
    return {
        "attrs": {"transB": flag},
        "inputs": {"A": tensor(dtype, m, k), "B": b, "C": tensor(dtype, n)},
    }


def batched(dtype: str, flag: int, m: int, k: int, n: int) -> Case:
    b = tensor(dtype, 2, n, k) if flag else tensor(dtype, 2, k, n)
    return {"attrs": {"transB": flag}, "inputs": {"A": tensor(dtype, 2, m, k), "B": b}}


def reduction(dtype: str, flag: int, rows: int, columns: int) -> Case:
    return {"attrs": {"axes": [flag]}, "inputs": {"data": tensor(dtype, rows, columns)}}


def gather(dtype: str, flag: int, rows: int, columns: int) -> Case:
    inputs = {"data": tensor(dtype, rows, columns), "indices": tensor("int32", rows, columns)}
    return {"attrs": {"axis": flag}, "inputs": inputs}


def concat(dtype: str, flag: int, rows: int, columns: int) -> Case:
    return {
        "attrs": {"axis": flag},
        "inputs": {name: tensor(dtype, rows, columns) for name in "ab"},
    }


# How each operator's case is made, and from how many sizes.
OPS: dict[str, tuple[Callable[..., Case], int]] = {
    "Gemm": (gemm, 3),
    "TransposeMatMul": (batched, 3),
    "ReduceProd": (reduction, 2),
    "GatherElements": (gather, 2),
    "Concat": (concat, 2),
}


def pair(op: str, number: int, rng: random.Random) -> list[Case]:
    make, count = OPS[op]
    dtype, flag = rng.choice(["float32", "float16"]), rng.randrange(2)
    sizes = rng.choices(ROUND_SIZES, k=count)
    beside = sizes.copy()
    beside[rng.randrange(count)] += rng.choice([-1, 1])
    return [
        {"name": f"{number} {dtype} {flag} {'x'.join(map(str, each))}", **make(dtype, flag, *each)}
        for each in (sizes, beside)
    ]


def summarise(cases: list[Case]) -> None:
    ratios = defaultdict(list)
    for whole, beside in zip(cases[::2], cases[1::2]):
        ratio = beside["gpu_us"] / whole["gpu_us"]
        for group in (f"{whole['op']} {whole['name'].split()[1]}", "all"):
            ratios[group].append(ratio)
        if ratio > CLIFF:
            times = f"{whole['gpu_us']:.1f} to {beside['gpu_us']:.1f} us"
            print(f"{ratio:.2f} {whole['op']} {beside['name']}: {times}")
    for group, each in sorted(ratios.items()):
        over = sum(ratio > CLIFF for ratio in each)
        ends = f"geometric mean {geometric_mean(each):.2f}, worst {max(each):.2f}"
        print(f"{group}: {over} of {len(each)} over {CLIFF}, {ends}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wgk", default=shlex.quote(str(ROOT / "build/wgk")), metavar="COMMAND")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200, help="round shapes")
    parser.add_argument("--ops", default=",".join(OPS), help="time only these")
    parser.add_argument("--dtype", default="float", help="time only this")
    parser.add_argument("--out", type=Path, default=ROOT / "build/cliffs")
    arguments = parser.parse_args()

    rng = random.Random(arguments.seed)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for op in OPS:
        pairs = [pair(op, number, rng) for number in range(math.ceil(arguments.count / len(OPS)))]
        cases = [case for both in pairs for case in both]
        (arguments.out / f"{op}.bench.json").write_text(json.dumps({"cases": cases}))
    files = [arguments.out / f"{op}.bench.json" for op in arguments.ops.split(",")]
    report = arguments.out / "report.json"
    options = ["--filter", arguments.dtype, "--json", report]
    if subprocess.call([*shlex.split(arguments.wgk), "bench", *files, *options]) != 0:
        sys.exit("wgk bench failed")
    summarise(json.loads(report.read_bytes())["cases"])


if __name__ == "__main__":
    main()
