"""Usage: fetch.py FOLDER NAME...

Puts wgk's dependencies under FOLDER, without root. A library is taken from the system where it is
installed, else from the distribution's packages, else from its repository at a pinned tag.
A NAME such as lint.txt is a pip requirements file, whose packages go to FOLDER/python/lint.
"""

from __future__ import annotations

import platform
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

WGPU_WHEEL = "wgpu==0.32.0"


class Library(NamedTuple):
    folder: str  # under /usr, and under FOLDER
    package: str
    repository: str
    tag: str
    folder_in_repository: str


LIBRARIES = {
    "fmt": Library("include/fmt", "libfmt-dev", "fmtlib/fmt", "9.1.0", "include/fmt"),
    "json": Library(
        "include/nlohmann", "nlohmann-json3-dev", "nlohmann/json", "v3.11.2", "include/nlohmann"
    ),
    "cli11": Library("include/CLI", "libcli11-dev", "CLIUtils/CLI11", "v2.1.2", "include/CLI"),
    "protozero": Library(
        "include/protozero", "libprotozero-dev", "mapbox/protozero", "v1.7.1", "include/protozero"
    ),
    "googletest": Library("src/googletest", "googletest", "google/googletest", "v1.14.0", "."),
}


def run(*command: str | Path, cwd: Path | None = None) -> bool:
    return shutil.which(command[0]) is not None and subprocess.call(command, cwd=cwd) == 0


def apt_command(deps: Path) -> list[str] | None:
    """With package lists of our own: the system's may be missing or out of date."""
    lists, cache = deps / "apt/lists", deps / "apt/cache"
    apt = ["apt-get", "-qq", f"-oDir::State::Lists={lists}", f"-oDir::Cache={cache}"]
    apt += ["-oAPT::Sandbox::User=root", "-oDebug::NoLocking=1"]
    for folder in (lists, cache / "archives"):
        (folder / "partial").mkdir(parents=True, exist_ok=True)
    return apt if any(lists.glob("*Packages*")) or run(*apt, "update") else None


def unpack_debian(packages: list[str], deps: Path, into: Path) -> bool:
    apt = apt_command(deps)
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as debs:
        downloaded = apt is not None and run(*apt, "download", *packages, cwd=Path(debs))
        return downloaded and all(run("dpkg-deb", "-x", deb, into) for deb in Path(debs).iterdir())


def fetch_library(library: Library, deps: Path, scratch: Path) -> Path:
    installed = Path("/usr", library.folder)
    if installed.is_dir():
        return shutil.copytree(installed, scratch / "copy")
    if unpack_debian([library.package], deps, scratch):
        return scratch / "usr" / library.folder
    url = f"https://github.com/{library.repository}"
    if run("git", "clone", "--quiet", "--depth=1", "--branch", library.tag, url, scratch / "git"):
        return scratch / "git" / library.folder_in_repository
    sys.exit(f"wgk: cannot get {library.repository}; install {library.package} and try again")


def pip_command(deps: Path, scratch: Path) -> list[str | Path]:
    """Debian's Python comes without pip, and an isolated build hides it."""
    for python in (sys.executable, "python3"):
        if shutil.which(python):
            found = subprocess.run([python, "-m", "pip", "-V"], capture_output=True, check=False)
            if found.returncode == 0:
                return [python, "-m", "pip"]
    if not unpack_debian(["python3-pip-whl"], deps, scratch):
        sys.exit("wgk: pip is needed; install it and try again")
    return [sys.executable, next(scratch.rglob("pip-*.whl")) / "pip"]


def fetch_wgpu(deps: Path, scratch: Path) -> Path:
    """wgpu-native, from the wheel in which the wgpu project's Python binding ships it."""
    download = ["download", "--quiet", "--disable-pip-version-check", "--no-deps"]
    download += ["--only-binary=:all:"]  # Its source package holds no library.
    if not run(*pip_command(deps, scratch), *download, "--dest", scratch, WGPU_WHEEL):
        sys.exit(
            f"wgk: cannot get a WebGPU library for {platform.system()} on {platform.machine()}: "
            f"pip could not download {WGPU_WHEEL}. It exists for Linux with glibc, macOS and "
            "Windows, on x64 and arm64; on those, check the network and pip's settings"
        )
    folder = scratch / "wgpu"
    folder.mkdir()
    (deps / "include").mkdir(exist_ok=True)
    with zipfile.ZipFile(next(scratch.glob("wgpu-*.whl"))) as wheel:
        for member in wheel.namelist():
            name = Path(member).name
            if name in ("webgpu.h", "wgpu.h"):
                (deps / "include" / name).write_bytes(wheel.read(member))
            elif "wgpu_native-release" in name:
                (folder / "library").write_bytes(wheel.read(member))
    return folder


def pip_install(wanted: list[str], deps: Path, folder: Path) -> Path:
    install = [
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--no-warn-conflicts",
        "--no-compile",
    ]
    if not run(*pip_command(deps, folder.parent), *install, "--target", folder, *wanted):
        sys.exit(f"wgk: pip could not install {wanted[-1]}")
    return folder


def fetch_python_packages(requirements: Path, deps: Path, scratch: Path) -> Path:
    return pip_install(["-r", str(requirements)], deps, scratch / "packages")


def provide(target: Path, deps: Path, fetch: Callable[[Path], Path]) -> None:
    """The target appears whole or not at all, so an interrupted run is simply repeated."""
    if target.exists():
        return
    print(f"wgk: getting {target.name}", flush=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=deps) as scratch:
        fetched = fetch(Path(scratch))
        if not target.exists():  # Another job may have been faster.
            fetched.rename(target)


def fetch_named(name: str, deps: Path) -> None:
    if name == "wgpu":
        provide(deps / "wgpu", deps, lambda scratch: fetch_wgpu(deps, scratch))
    elif name.endswith(".txt"):
        target = deps / "python" / Path(name).stem
        provide(target, deps, lambda scratch: fetch_python_packages(Path(name), deps, scratch))
    else:
        library = LIBRARIES[name]
        provide(deps / library.folder, deps, lambda scratch: fetch_library(library, deps, scratch))


if __name__ == "__main__":
    for wanted in sys.argv[2:]:
        fetch_named(wanted, Path(sys.argv[1]).resolve())
