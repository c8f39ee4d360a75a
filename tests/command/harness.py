"""Runs the built command as a user does, and writes case files for it."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("WGK_BUILD", "build")
STORED = ROOT / "tests/stored"


@dataclass
class Outcome:
    out: str
    err: str
    cpu_seconds: float
    peak_bytes: int


class Command:
    program = BUILD / "wgk"

    def __call__(self, *arguments, status=0):
        with tempfile.TemporaryFile("w+", errors="replace") as err:
            words = [self.program, *map(str, arguments)]
            with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=err) as process:
                out = process.stdout.read().decode(errors="replace")
                _, ending, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(ending)
            err.seek(0)
            ran = Outcome(out, err.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
        notable = [line for line in out.splitlines() if "] pass " not in line]
        assert process.returncode == status, "\n".join([*notable[-60:], ran.err])
        return ran

    def report(self, *arguments, status=0):
        self(*arguments, "--json", "report.json", status=status)
        return json.loads(Path("report.json").read_text())


def tensor(shape, values=None, dtype="float32", **keys):
    data = {} if values is None else {"data": {"kind": "values", "values": values}}
    return {"dtype": dtype, "shape": list(shape), **data, **keys}


def product_case(name="small", size=8, **keys):
    return {"name": name, "inputs": {"A": tensor([size, size]), "B": tensor([size, size])}, **keys}


def copy_case(given, expected, name="copy"):
    """For Concat, whose one input comes out as it went in."""
    return {"name": name, "attrs": {"axis": 0}, "inputs": {"x": given}, "outputs": {"y": expected}}


def write_cases(file, *cases, **keys):
    path = Path(file)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**keys, "cases": cases}))
    return path
