"""Times the models that networks.py has exported, from host inputs to host outputs.

Each result is checked first, and each time is added to models.json as it comes.
"""

from __future__ import annotations

import argparse
import functools
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import model_runs
import numpy as np
import results
from model_runs import Run
from results import FALLBACK, FIRST_RUN, LIBRARIES, MODEL_CASES, NODE, ORT, TORCH, WGK

# Of the output's norm. Each is about ten times what rounding gives.
MOST_ERROR = {"float32": 1e-4, "float16": 2e-2}
WARM_SECONDS, TIMED_SECONDS = 0.25, 0.2


class Case:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.dtype = folder.name.split("-")[-1]
        values = np.load(folder / "values.npz")
        self.x, self.expected = values["x"], values["y"]
        self.output = np.empty((len(self.x), *self.expected.shape), self.dtype)

    def check(self, output: Any) -> None:
        last = output.reshape(self.output.shape)[-1].astype(float)
        error = np.linalg.norm(last - self.expected) / np.linalg.norm(self.expected)
        if not error <= MOST_ERROR[self.dtype]:
            raise ValueError(f"the result is off by {error:.1e} of its norm")

    def checked(self, run: Run) -> Run:
        for _ in range(3):  # A captured graph is replayed only from the third run on.
            self.check(run())
        return run


def microseconds(run: Run, seconds: float) -> float:
    times: list[float] = []
    while sum(times) < seconds or len(times) < 5:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return round(1e6 * statistics.median(times), 1)


def timed(runs: dict[str, Run]) -> dict[str, float]:
    for run in runs.values():
        microseconds(run, WARM_SECONDS / len(runs))
    return {way: microseconds(run, TIMED_SECONDS) for way, run in runs.items()}


def first_run(case: Case, device: Any) -> dict[str, float]:
    start = time.perf_counter()
    output = model_runs.in_wgk(case.folder, case.x, device)()
    seconds = time.perf_counter() - start
    case.check(output)
    return {"wall": round(1e6 * seconds)}


def in_node(case: Case, package: Path) -> dict[str, float]:
    case.x.tofile(case.folder / "x.bin")
    command = ["node", Path(__file__).with_suffix(".mjs"), package.resolve(), case.folder]
    printed = subprocess.check_output([*map(str, [*command, case.x.dtype, *case.x.shape])])
    case.check(np.fromfile(case.folder / "y.bin", case.dtype))
    return {"wall": float(printed)}


def onnx_runtimes_ways(case: Case) -> dict[str, Run]:
    """Each file with graph capture, or where that fails, without."""
    runs = {}
    for file in sorted(case.folder.glob("*.onnx")):
        for way, capture in ((f"{file.stem}, captured", True), (file.stem, False)):
            try:
                run = model_runs.in_onnx_runtime(file, case.x, case.output, capture=capture)
                runs[way] = case.checked(run)
                break
            except Exception as error:  # Its errors share no other base.
                print(f"{case.folder.name}, {ORT}, {way}: {error}"[:300], flush=True)
    if not runs:
        raise ValueError("none of its ways works")
    return runs


@functools.cache
def timer(folder: Path, who: str, package: Path) -> Callable[[], dict[str, float]]:
    """Does all that is not timed."""
    case = Case(folder)
    if who == FIRST_RUN:
        os.environ.update(__GL_SHADER_DISK_CACHE="0", MESA_SHADER_CACHE_DISABLE="true")
        return functools.partial(first_run, case, model_runs.wgk_device(LIBRARIES[WGK]))
    if who == NODE:
        return functools.partial(in_node, case, package)
    if who == ORT:
        return functools.partial(timed, onnx_runtimes_ways(case))
    if who == TORCH:
        run = model_runs.in_torch(folder.name)
    else:
        run = model_runs.in_wgk(folder, case.x, model_runs.wgk_device(LIBRARIES[who]))
    return functools.partial(timed, {"wall": case.checked(run)})


def set_up(folder: Path, who: str, package: Path) -> None:
    timer(folder, who, package)


def measure(folder: Path, who: str, package: Path) -> dict[str, float]:
    return timer(folder, who, package)()


def compare(trials: list[tuple[Path, str]], package: Path, record: Callable[..., None]) -> bool:
    """Sets the trials up side by side, each in a process, and then times one after another."""
    context, passed = multiprocessing.get_context("spawn"), True
    workers = {trial: ProcessPoolExecutor(1, context) for trial in trials}
    started = {trial: each.submit(set_up, *trial, package) for trial, each in workers.items()}
    errors = {trial: future.exception() for trial, future in started.items()}
    if trials[0][1] != FIRST_RUN:  # The GPU has idled, and takes half a second to raise its clock.
        workers[trials[0]].submit(measure, *trials[0], package).exception()
    for trial, worker in workers.items():
        folder, who = trial
        future = started[trial] if errors[trial] else worker.submit(measure, *trial, package)
        if future.exception():
            print(f"{folder.name}, {who}: {future.exception()}", flush=True)
            passed = False
        else:
            record(folder.name, who, future.result())
    for worker in workers.values():
        worker.shutdown(wait=False)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="what networks.py has filled")
    add("--cases", nargs="+", default=MODEL_CASES, choices=MODEL_CASES, metavar="CASE")
    everyone = [WGK, ORT, TORCH, FALLBACK, NODE, FIRST_RUN]
    add("--who", nargs="+", default=everyone, choices=everyone)
    add("--package", type=Path, default="web/dist/index.js", help="wgk's entry point for Node")
    add("--jobs", type=int, default=1, help="how many trials are on the GPU at once")
    add("--out", type=Path, default=results.FOLDER, help="the folder of models.json")
    options = parser.parse_args()

    file, facts = options.out / "models.json", {"device": model_runs.wgk_device("").name}
    earlier = json.loads(file.read_bytes()) if file.exists() else {}
    cases = earlier["cases"] if earlier.get("device") == facts["device"] else {}

    def record(case: str, who: str, times: dict[str, float]) -> None:
        print(f"{case}, {who}: {times}", flush=True)
        cases.setdefault(case, {})[who] = times
        results.save(file, facts, {name: cases[name] for name in MODEL_CASES if name in cases})

    trials = [(options.folder / case, who) for who in options.who for case in options.cases]
    passed = [
        compare(trials[first : first + options.jobs], options.package, record)
        for first in range(0, len(trials), options.jobs)
    ]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
