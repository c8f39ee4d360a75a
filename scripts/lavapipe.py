"""Usage: lavapipe.py FOLDER

Sets up Mesa's software Vulkan driver in FOLDER/lavapipe for scripts/env, without root.
It prefers conda-forge's, which has subgroup matrices; without micromamba, Debian's does.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path

from fetch import apt_command, run, unpack_debian

CONDA_PACKAGES = ["mesa-lavapipe", "libvulkan-loader"]
DEBIAN_PACKAGES = ["mesa-vulkan-drivers", "libvulkan1"]


def from_conda_forge(root: Path) -> list[Path] | None:
    """Returns the libraries that programs must find: the rest are found from where they lie."""
    create = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    if not run("micromamba", *create, "--prefix", root, *CONDA_PACKAGES):
        return None
    return [root / "lib/libvulkan.so.1"]


def from_debian(packages: list[str], root: Path, deps: Path) -> list[Path] | None:
    """Unpacks them, with those of their dependencies that the system lacks."""
    apt = apt_command(deps)
    if apt is None:
        return None
    simulate = [*apt, "install", "--simulate", "--no-install-recommends", *packages]
    plan = subprocess.run(simulate, capture_output=True, text=True, check=False).stdout
    missing = re.findall(r"^Inst (\S+)", plan, re.MULTILINE)
    if not unpack_debian(sorted({*missing, *packages}), deps, root):
        return None
    return [*root.glob("usr/lib/*/*.so*"), *root.glob("lib/*/*.so*")]


def main(deps: Path) -> None:
    folder = deps / "lavapipe"
    if (folder / "icd.json").exists():
        return
    print("wgk: getting lavapipe", flush=True)
    root = folder / "conda"
    libraries = from_conda_forge(root)
    if libraries is None:
        root = folder / "debian"
        libraries = from_debian(DEBIAN_PACKAGES, root, deps)
    if libraries is None:
        sys.exit("wgk: there is no GPU, and neither micromamba nor apt-get could get lavapipe")

    links = folder / "libraries"
    links.mkdir(exist_ok=True)
    for library in libraries:
        (links / library.name).unlink(missing_ok=True)
        (links / library.name).symlink_to(library)
    manifest = json.loads(next(root.rglob("lvp_icd*.json")).read_text())
    manifest["ICD"]["library_path"] = str(next(root.rglob("libvulkan_lvp.so")))
    (folder / "icd.json").write_text(json.dumps(manifest))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
