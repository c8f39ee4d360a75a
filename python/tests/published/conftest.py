"""Tests of real models, for `make test-models`: they download much, or export with PyTorch."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "models"))
ROOT = Path(__file__).parents[3]
PAGE = ROOT / "docs/tested-models.md"
EXPORTERS = ROOT / ".deps/exporters"


def pytest_addoption(parser):
    parser.addoption("--write-page", action="store_true", help=f"put the errors in {PAGE.name}")


@pytest.fixture
def tested(request):
    """Holds a model's error to its limit, and has the page of tested models list it."""

    def check(model, file, error, limit):
        print(f"{model}, {file}: {error:.1e}")
        assert error <= limit
        key = f"| {model} | {file} |"
        text, rule, rows = re.split(r"^(\|-.*\n)", PAGE.read_text("utf-8"), flags=re.M)
        if request.config.getoption("--write-page"):
            others = [row for row in rows.splitlines(keepends=True) if not row.startswith(key)]
            table = sorted([*others, f"{key} {error:.0e} | {limit:.0e} |\n"], key=str.lower)
            PAGE.write_text("".join([text, rule, *table]), "utf-8")
        else:
            assert key in rows, f"{PAGE.name} lacks this model; run `make tested-models`"

    return check


@pytest.fixture(scope="session")
def exported():
    """Gives the folder that `exporters/NAME.py FOLDER` fills, and runs that only if it is new."""
    # Otherwise a wheel loads the system's C++ library, which is too old for conda-forge's PyTorch.
    settings = {"LD_LIBRARY_PATH": str(EXPORTERS / "lib"), "OMP_NUM_THREADS": "1"}

    def folder_of(name):
        script = Path(__file__).with_name("exporters") / f"{name}.py"
        digest = hashlib.sha256(script.read_bytes()).hexdigest()[:8]
        folder = ROOT / f".deps/exports/{name}-{digest}"
        if not folder.exists():
            folder.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                command = [EXPORTERS / "bin/python", "-I", script, f"{scratch}/export"]
                subprocess.run(command, check=True, env=os.environ | settings)
                Path(scratch, "export").rename(folder)
        return folder

    return folder_of
