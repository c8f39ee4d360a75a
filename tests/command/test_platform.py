"""Other WebGPU libraries, none at all, and the installed package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, ROOT, product_case, write_cases

needs_lavapipe = pytest.mark.skipif(
    not (ROOT / ".deps/lavapipe/icd.json").exists(), reason="the mock driver stands on lavapipe"
)


def test_without_an_adapter_the_cpu_is_announced_and_never_stands_in_for_a_gpu(wgk, monkeypatch):
    for variable in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES"):
        monkeypatch.setenv(variable, "none.json")
    file = write_cases("Gemm.test.json", product_case())
    listed = wgk("devices")
    assert "no WebGPU adapter" in listed.out
    assert "Warning" not in listed.err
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


def test_dawn_is_the_default_and_starts_without_a_word(wgk):
    listed = wgk("devices")
    assert listed.out.splitlines()[1].startswith("   Dawn, on ")
    assert listed.err == ""


@pytest.mark.release_only
def test_wgpu_native_can_be_chosen_and_computes(wgk, monkeypatch):
    monkeypatch.setenv("WGK_WEBGPU_LIBRARY", "wgpu-native")
    assert "stands in for Dawn: WGK_WEBGPU_LIBRARY asks for it" in wgk("devices").out
    files = [next(ROOT.glob(f"src/ops/*/cases/{op}.test.json")) for op in ("Gemm", "Gather")]
    files += [file for file in os.environ.get("EXTRA_CASES", "").split() if Path(file).is_file()]
    files += os.environ.get("EXTRA_BENCHES", "").split()
    assert " 0 failed, 0 skipped" in wgk("test", *files, "--device=gpu").out


def test_wgpu_native_stands_in_where_dawn_does_not_load(wgk):
    Path("copy").mkdir()
    wgk.program = shutil.copy(wgk.program, "copy")
    Path("copy/libwgk_dawn.so").write_bytes(b"")
    err = wgk("devices", status=2).err
    assert "libwgk_dawn.so" in err
    assert "libwgk_wgpu_native.so" in err

    shutil.copy(BUILD / "libwgk_wgpu_native.so", "copy")
    listed = wgk("devices").out
    assert "   wgpu-native, on " in listed
    assert "stands in for Dawn: cannot use the WebGPU library" in listed
    assert "1 ran on the GPU" in wgk("test", write_cases("Gemm.test.json", product_case())).out


@needs_lavapipe
@pytest.mark.parametrize("where", ["submit", "wait"])
@pytest.mark.parametrize("good_submits", [0, 2])
def test_a_driver_that_loses_the_device_is_an_error(wgk, monkeypatch, where, good_submits):
    monkeypatch.setenv("VK_DRIVER_FILES", str(BUILD / "mock_driver.json"))
    monkeypatch.setenv("MOCK_LOSS", where)
    monkeypatch.setenv("MOCK_GOOD_SUBMITS", str(good_submits))
    file = write_cases("Gemm.test.json", product_case("first"), product_case("second"))
    assert "the GPU device was lost" in wgk("test", file, "--device=gpu", status=1).out


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("dawn.py", "no usable build for Linux on s390x"),
        ("fetch.py", "cannot get a WebGPU library"),
    ],
)
def test_a_platform_without_a_library_gets_a_message(tmp_path, script, words):
    program = (
        "import platform, runpy, sys; platform.machine = lambda: 's390x';"
        "sys.argv = sys.argv[1:]; runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    settings = {"PYTHONPATH": str(ROOT / "scripts"), "PIP_NO_INDEX": "1"}
    command = [sys.executable, "-c", program, ROOT / "scripts" / script, tmp_path, "wgpu"]
    ran = subprocess.run(
        command, env=os.environ | settings, capture_output=True, text=True, check=False
    )
    assert ran.returncode == 1
    assert words in ran.stderr
    assert "Traceback" not in ran.stderr


@pytest.mark.release_only
def test_an_outside_project_finds_the_installed_package_after_it_has_moved(wgk):
    def run(*words):
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout

    run("cmake", "--install", BUILD, "--prefix", "first")
    prefix = Path("first").rename("moved here").resolve()
    run("cmake", "-S", ROOT / "tests/consumer", "-B", "outside", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "outside")
    assert run("outside/consumer") == "11\nGemm\n"
    assert "Dawn, on " in run(prefix / "bin/wgk", "devices")
    docs = prefix / "share/doc/wgk"
    assert {file.name for file in docs.iterdir()} == {"LICENSE", "NOTICE", "licenses"}
    for name in ("dawn", "dawn-third-party", "wgpu-native", "fmt", "cli11", "protozero"):
        assert "WARRANT" in (docs / f"licenses/{name}.txt").read_text()
