"""Times wgk and whichever of its peers are installed, on one card and the same bench cases.

Writes times.json, tables.md and chart.svg. docs/speed.md gives the method.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import summary
from summary import NATIVE, NODE, ORT, TORCH, Times
from workloads import Spec, Workload, from_report

ROOT = Path(__file__).resolve().parents[2]
NODE_COMMAND = ROOT / "web/dist/node/cli.js"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="case files (the project's own bench files)")
    add("--out", type=Path, default=ROOT / "build/comparison", help="a folder for the results")
    add("--filter", default="", metavar="REGEX", help="only cases whose name matches")
    add("--native", default=shlex.quote(str(ROOT / "build/wgk")), metavar="COMMAND")
    add(
        "--node",
        default=shlex.join(["node", str(NODE_COMMAND)]),
        metavar="COMMAND",
    )
    add(
        "--ort",
        type=Path,
        default=Path(),
        metavar="FOLDER",
        help="where Node finds onnxruntime-node",
    )
    add(
        "--group",
        action="append",
        default=[],
        metavar="TITLE=REGEX",
        help='a row of the summary: the cases whose "Op/name dtype" matches (else by operator)',
    )
    return parser.parse_args()


def runs(command: list[str], cwd: Path | None = None) -> bool:
    if not command or shutil.which(command[0]) is None:
        return False
    return subprocess.run(command, cwd=cwd, capture_output=True, check=False).returncode == 0


def bench(command: list[str], arguments: argparse.Namespace, report: Path) -> Spec:
    paths = arguments.paths or sorted(map(str, ROOT.glob("src/ops/*/cases/*.bench.json")))
    options = [
        "--device",
        "gpu",
        "--all-clocks",
        f"--filter={arguments.filter or '^'}",
        "--json",
        str(report),
    ]
    if subprocess.call([*command, "bench", *paths, *options]) != 0:
        sys.exit("wgk bench failed, so there is nothing to compare")
    result: Spec = json.loads(report.read_bytes())
    return result


def time_wgk(arguments: argparse.Namespace) -> dict[str, Spec]:
    reports = {}
    for who, words, name in ((NATIVE, arguments.native, "native"), (NODE, arguments.node, "node")):
        if words and runs([*shlex.split(words), "--version"]):
            reports[who] = bench(shlex.split(words), arguments, arguments.out / f"{name}.json")
        else:
            print(f"{who} is left out: {words!r} does not run")
    if not reports:
        sys.exit("build wgk first")
    return reports


def time_peers(workloads: list[Workload], calls: dict[str, int], ort_folder: Path) -> Times:
    times: Times = {}
    has_ort = runs(["node", "-e", "require.resolve('onnxruntime-node')"], ort_folder)
    if has_ort and importlib.util.find_spec("onnx"):
        print(f"timing {ORT}", flush=True)
        times[ORT] = importlib.import_module("ort_webgpu").time_all(workloads, calls, ort_folder)
    else:
        print(f"{ORT} is left out: it takes `npm install onnxruntime-node` and `pip install onnx`")
    if importlib.util.find_spec("torch") and importlib.import_module("torch").cuda.is_available():
        print(f"timing {TORCH}", flush=True)
        measured = importlib.import_module("torch_cuda").time_all(workloads)
        times[TORCH] = {key: {"gpu_us": value} for key, value in measured.items()}
    else:
        print(f"{TORCH} is left out: it is not installed, or finds no CUDA device")
    return times


def groups_of(workloads: list[Workload], given: list[str]) -> dict[str, list[str]]:
    patterns = dict(group.split("=", 1) for group in given) or {
        each.op: f"^{each.op}/" for each in workloads
    }
    return {
        title: [
            each.key
            for each in workloads
            if re.search(pattern, f"{each.key} {each.inputs[0]['dtype']}")
        ]
        for title, pattern in patterns.items()
    }


def main() -> None:
    arguments = parse_arguments()
    if any("=" not in group for group in arguments.group):
        sys.exit("--group takes TITLE=REGEX")
    arguments.out.mkdir(parents=True, exist_ok=True)
    reports = time_wgk(arguments)
    times: Times = {
        who: {f"{case['op']}/{case['name']}": case for case in report["cases"] if "wall_us" in case}
        for who, report in reports.items()
    }
    first = next(iter(reports))
    workloads = from_report(times[first].values())
    calls = {key: case["wall_calls"] for key, case in times[first].items()}
    times |= time_peers(workloads, calls, arguments.ort)

    card, groups = reports[first]["device"]["name"], groups_of(workloads, arguments.group)
    outputs = {
        "times.json": json.dumps({"version": 1, "device": card, "times": times}, indent=1),
        "tables.md": summary.tables(card, times, groups),
        "chart.svg": summary.chart(card, times, groups),
    }
    for name, contents in outputs.items():
        (arguments.out / name).write_text(contents, encoding="utf-8")
    print(f"{outputs['tables.md']}\nwrote {', '.join(outputs)} in {arguments.out}")


if __name__ == "__main__":
    main()
