"""Every case file on the GPU: as it is, and made to look like smaller ones."""

import os

import pytest
from harness import ROOT


def paths_in(variable):
    return [ROOT / word for word in os.environ.get(variable, "").split()]


OWN = sorted(ROOT.glob("src/ops/*/cases/*.test.json"))
CASES = [*OWN, *paths_in("EXTRA_CASES")]
FEATURES = ["shader-f16", "subgroups", "timestamp-query"]
SMALLEST = ["--limits", "default", *(f"--without={feature}" for feature in FEATURES)]


def assert_all_passed_on_gpu(report):
    assert report["cases"]
    for case in report["cases"]:
        assert case["status"] == "pass", case
        assert case["ran_on"] == "gpu" or "skipGpu" in case["note"], case


@pytest.mark.release_only
def test_every_variant_passes_and_gives_the_same_bits_again(wgk):
    assert_all_passed_on_gpu(
        wgk.report("test", *CASES, "--device=gpu", "--all-variants", "--repeat=1")
    )


@pytest.mark.release_only
def test_every_variant_passes_with_default_limits_and_no_features(wgk):
    report = wgk.report("test", *CASES, "--device=gpu", "--all-variants", *SMALLEST)
    assert report["device"]["features"] == []
    assert report["device"]["limits"]["storage_bindings"] == 8
    assert_all_passed_on_gpu(report)


@pytest.mark.release_only
def test_edges_beside_tiles_whole_and_split(wgk):
    plans = [
        "tiled EDGES=3 TILE_M=64 TILE_N=64 THREAD_M=8 THREAD_N=4 SPLIT_K=1",
        "tiled EDGES=3 TILE_M=32 TILE_N=32 THREAD_M=4 THREAD_N=4 TILE_K=16 SPLIT_K=2",
    ]
    options = ["--filter=^edges_", "--repeat=1", *(f"--variant={plan}" for plan in plans)]
    report = wgk.report("test", *OWN, "--device=gpu", *options)
    assert_all_passed_on_gpu(report)
    assert {case["tunables"]["EDGES"] for case in report["cases"]} == {3}


@pytest.mark.release_only
def test_tiles_that_are_no_power_of_two(wgk):
    plans = [
        "tiled TILE_M=80 TILE_N=32 THREAD_M=10 THREAD_N=4 TILE_K=8 TURN=0",
        "tiled TILE_M=96 TILE_N=32 THREAD_M=12 THREAD_N=4 TILE_K=8 TURN=2",
        "tiled TILE_M=32 TILE_N=96 THREAD_M=4 THREAD_N=12 TILE_K=8 TURN=2",
    ]
    file = ROOT / "src/ops/matmul/cases/TransposeMatMul.test.json"
    report = wgk.report("test", file, "--device=gpu", *(f"--variant={plan}" for plan in plans))
    passed = [case for case in report["cases"] if case["status"] == "pass"]
    assert {case["tunables"].get("TILE_M") for case in passed} >= {32, 80, 96}


@pytest.mark.release_only
@pytest.mark.parametrize(
    "name", ["matmul/cases/Gemm", "conv/cases/PackedConv", "quantized/cases/MatMulNBits"]
)
def test_tiles_with_slices(wgk, name):
    plans = [
        "TILE_M=16 TILE_N=16 THREAD_M=4 THREAD_N=4 TILE_K=16 SLICES=4 TURN=2 SPLIT_K=2",
        "TILE_M=24 TILE_N=32 THREAD_M=6 THREAD_N=4 TILE_K=16 SLICES=2 TURN=0 SPLIT_K=1",
        "TILE_M=16 TILE_N=48 THREAD_M=4 THREAD_N=12 TILE_K=16 SLICES=2 TURN=0 SPLIT_K=1 UNROLL=8",
    ]
    options = ["--repeat=1", *(f"--variant=tiled {plan}" for plan in plans)]
    report = wgk.report("test", ROOT / f"src/ops/{name}.test.json", "--device=gpu", *options)
    passed = [case for case in report["cases"] if case["status"] == "pass"]
    assert {case["tunables"].get("TILE_N") for case in passed} >= {16, 32, 48}


def test_every_own_case_passes_on_the_gpu(wgk):
    assert_all_passed_on_gpu(wgk.report("test", *OWN, "--device=gpu"))


def test_every_own_case_passes_on_the_cpu(wgk):
    cases = wgk.report("test", *OWN, "--device=cpu")["cases"]
    assert {(case["status"], case["ran_on"]) for case in cases} == {("pass", "cpu")}


@pytest.mark.release_only
def test_tensors_past_one_binding_and_grids_past_65535(wgk):
    assert_all_passed_on_gpu(wgk.report("test", ROOT / "tests/large", "--device=gpu", *SMALLEST))


@pytest.mark.release_only
@pytest.mark.parametrize("path", paths_in("EXTRA_BENCHES"), ids=lambda path: path.name)
def test_benchmark_gives_right_results(wgk, path):
    assert_all_passed_on_gpu(wgk.report("test", path, "--device=gpu"))


@pytest.mark.release_only
def test_500_random_calls_match_the_reference(wgk):
    cases = wgk.report("fuzz", "--seed=1", "--count=500", "--device=gpu")["cases"]
    assert len({case["name"] for case in cases if case["status"] == "pass"}) == 500
