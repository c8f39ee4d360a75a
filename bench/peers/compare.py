"""Times wgk and whichever of its peers are installed, on one card and the same bench cases.

docs/speed.md gives the method, and report.py makes tables of the times.
"""

from __future__ import annotations

import argparse
import importlib.metadata
import importlib.util
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import results
from results import LIBRARIES, ORT, TORCH, WGK, Cases
from workloads import Spec, from_report

ROOT = Path(__file__).resolve().parents[2]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="case files (the project's own bench files)")
    add("--out", type=Path, default=results.FOLDER, help="the folder for the file of times")
    add("--filter", default="^", metavar="REGEX", help="only cases whose name matches")
    add("--name", default="operators", help="of the file of times, without .json")
    add("--torch-only", action="store_true", help="leave out wgpu-native and ONNX Runtime")
    add("--no-fallback", action="store_true", help="leave out wgpu-native")
    add("--wgk", default=shlex.quote(str(ROOT / "build/wgk")), metavar="COMMAND")
    return parser.parse_args()


def bench(wgk: str, words: list[str], library: str = "") -> Spec:
    """The report of `wgk bench` with these paths and options."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.json")
        command = [*shlex.split(wgk), "bench", *words, "--device=gpu", f"--json={file}"]
        if subprocess.call(command, env={**os.environ, "WGK_WEBGPU_LIBRARY": library}) != 0:
            sys.exit("wgk bench failed, so there is nothing to compare")
        report: Spec = json.loads(file.read_bytes())
    return report


def timed_cases(report: Spec) -> dict[str, Spec]:
    return {f"{case['op']}/{case['name']}": case for case in report["cases"] if "gpu_us" in case}


def time_peers(
    timed: dict[str, Spec], facts: Spec, torch_only: bool
) -> Iterator[tuple[str, str, Spec]]:
    """Yields a peer, a case and its times."""
    workloads = from_report(timed.values())
    if importlib.util.find_spec("torch") and importlib.import_module("torch").cuda.is_available():
        facts["torch"] = importlib.metadata.version("torch")
        for key, time in importlib.import_module("torch_cuda").time_all(workloads).items():
            yield TORCH, key, {"gpu": time}
    else:
        print(f"{TORCH} is left out: it is not installed, or finds no CUDA device")
    if torch_only:
        return
    if importlib.util.find_spec("onnxruntime_ep_webgpu"):
        for package in ("onnxruntime", "onnxruntime-ep-webgpu"):
            facts[package] = importlib.metadata.version(package)
        calls = {key: case["wall_calls"] for key, case in timed.items()}
        for key, times in importlib.import_module("ort_webgpu").time_all(workloads, calls):
            yield ORT, key, times
    else:
        print(f"{ORT} is left out: `pip install onnx onnxruntime onnxruntime-ep-webgpu`")


def main() -> None:
    arguments = parse_arguments()
    paths = arguments.paths or sorted(map(str, ROOT.glob("src/ops/*/cases/*.bench.json")))
    words = [*paths, f"--filter={arguments.filter}"]
    words += [] if arguments.torch_only else ["--all-clocks"]
    ours = [WGK] if arguments.torch_only or arguments.no_fallback else LIBRARIES
    reports = {who: bench(arguments.wgk, words, LIBRARIES[who]) for who in ours}
    device, timed = reports[WGK]["device"], timed_cases(reports[WGK])
    facts = {"device": device["name"], "driver": device["driver"], "peaks": reports[WGK]["peaks"]}
    cases: Cases = {each.key: {"dtype": each.dtype()} for each in from_report(timed.values())}

    def keep(who: str, key: str, times: Spec) -> None:
        """At once, since a peer may end the process."""
        cases[key][who] = {clock: round(time, 2) for clock, time in times.items()}
        results.save(arguments.out / f"{arguments.name}.json", facts, cases)

    for who, report in reports.items():
        for key, case in timed_cases(report).items():
            keep(
                who,
                key,
                {name: case[f"{name}_us"] for name in ("gpu", "wall") if f"{name}_us" in case},
            )
    for who, key, times in time_peers(timed, facts, arguments.torch_only):
        keep(who, key, times)


if __name__ == "__main__":
    main()
