"""Other WebGPU libraries, none at all, and the installed package."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, ROOT, product_case, write_cases

DAWN = ROOT / ".deps/test-dawn.so"


def test_without_an_adapter_the_cpu_is_announced_and_never_stands_in_for_a_gpu(wgk, monkeypatch):
    for variable in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES"):
        monkeypatch.setenv(variable, "none.json")
    file = write_cases("Gemm.test.json", product_case())
    assert "no WebGPU adapter" in wgk("devices").out
    ran = wgk("test", file)
    assert "calls run on the CPU" in ran.err
    assert "0 ran on the GPU and 1 on the CPU" in ran.out
    assert "a GPU was asked for" in wgk("test", file, "--device=gpu", status=2).err


@pytest.mark.parametrize(
    ("library", "cause"),
    [
        ("./missing.so", "No such file"),
        (np.__file__, "invalid ELF"),
        ("libm.so.6", "it lacks wgpu"),
    ],
    ids=["missing", "not a library", "another library"],
)
def test_a_wrong_webgpu_library_is_named(wgk, monkeypatch, library, cause):
    monkeypatch.setenv("WGK_WEBGPU_LIBRARY", library)
    err = wgk("test", write_cases("Gemm.test.json", product_case()), status=2).err
    assert f"cannot use the WebGPU library {library}" in err
    assert cause in err


@pytest.mark.release_only
@pytest.mark.skipif(not DAWN.exists(), reason="npm could not get the Dawn that this test loads")
def test_dawn_loads_describes_the_adapter_and_computes(wgk, monkeypatch):
    bundled = wgk.report("devices")["devices"][0]
    monkeypatch.setenv("WGK_WEBGPU_LIBRARY", str(DAWN))
    dawn = wgk.report("devices")["devices"][0]
    assert (dawn["implementation"], dawn["name"]) == ("Dawn", bundled["name"])
    assert dawn["limits"]["workgroup_bytes"] == bundled["limits"]["workgroup_bytes"]
    # This build is older than the stable numbers of features, and lists some that it then lacks.
    assert dawn["features"] == []
    assert "a newer one is faster" in wgk("devices").err
    files = [
        next(ROOT.glob(f"src/ops/*/cases/{op}.test.json")) for op in ("Gemm", "GatherElements")
    ]
    assert " 0 failed, 0 skipped" in wgk("test", *files, "--device=gpu").out


@pytest.mark.release_only
def test_an_outside_project_finds_the_installed_package_after_it_has_moved(wgk):
    def run(*words):
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout

    run("cmake", "--install", BUILD, "--prefix", "first")
    prefix = Path("first").rename("moved here").resolve()
    run("cmake", "-S", ROOT / "tests/consumer", "-B", "outside", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "outside")
    assert run("outside/consumer") == "11\nGemm\n"
    assert "wgpu-native" in run(prefix / "bin/wgk", "devices")
    assert {file.name for file in (prefix / "share/doc/wgk").iterdir()} == {"LICENSE", "NOTICE"}
