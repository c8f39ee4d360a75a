"""Usage: web_tools.py FOLDER emscripten|chromium

Sets up a tool of the web build in FOLDER, without root.
"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from fetch import fetch_python_packages, provide, run
from lavapipe import from_debian

EMSCRIPTEN = "emscripten=4.0.9"
# Conda's own installer as a Python library, for a machine without micromamba.
RATTLER = "py-rattler==0.30.0"
INSTALL_BY_RATTLER = """
import asyncio, sys, rattler
async def install(package, prefix):
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)
asyncio.run(install(*sys.argv[1:]))
"""


def get_emscripten(deps: Path) -> None:
    prefix = deps / "emscripten"
    create = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    if run("micromamba", *create, "--prefix", prefix, EMSCRIPTEN):
        return
    requirements, packages = deps / "rattler.txt", deps / "python/rattler"
    requirements.write_text(RATTLER)
    provide(packages, deps, lambda scratch: fetch_python_packages(requirements, deps, scratch))
    install = [sys.executable, "-c", INSTALL_BY_RATTLER, EMSCRIPTEN, str(prefix)]
    if subprocess.call(install, env={**os.environ, "PYTHONPATH": str(packages)}) != 0:
        sys.exit(f"wgk: could not get {EMSCRIPTEN} from conda-forge")


def get_chromium(deps: Path) -> None:
    """Writes FOLDER/chromium/run, which starts the system's browser, or else Debian's."""
    folder = deps / "chromium"
    folder.mkdir(parents=True, exist_ok=True)
    names = ("chromium", "chromium-browser", "google-chrome")
    command = next(([found] for found in map(shutil.which, names) if found), None)
    if command is None:
        libraries = from_debian(["chromium", "fonts-dejavu-core"], folder, deps)
        if libraries is None:
            sys.exit("wgk: apt-get could not get Chromium; install it and try again")
        folders = sorted(
            {
                str(library.parent)
                for library in [*libraries, *folder.glob("usr/lib/*/pulseaudio/*.so")]
            }
        )
        command = [
            "env",
            f"LD_LIBRARY_PATH={':'.join(folders)}",
            f"{folder}/usr/lib/chromium/chromium",
        ]
    script = folder / "run"
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o755)


if __name__ == "__main__":
    root = Path(sys.argv[1]).resolve()
    root.mkdir(exist_ok=True)
    print(f"wgk: getting {sys.argv[2]}", flush=True)
    {"emscripten": get_emscripten, "chromium": get_chromium}[sys.argv[2]](root)
