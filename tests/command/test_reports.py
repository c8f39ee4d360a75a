"""The listings, `explain`, `bench`, `compare` and `fuzz`."""

import json
from pathlib import Path

import pytest
from harness import STORED, copy_case, product_case, tensor, write_cases


def test_without_a_command_it_shows_the_help(wgk):
    assert "Exit status" in wgk(status=2).out


def test_devices_shows_features_and_limits_as_restricted(wgk):
    best = wgk.report("devices", "--limits=default", "--without=shader-f16")["devices"][0]
    assert "shader-f16" not in best["features"]
    assert best["limits"]["workgroup_bytes"] == 16384
    assert f"0: {best['name']}" in wgk("devices").out


def test_ops_lists_dtypes_and_variants(wgk):
    (gemm,) = wgk.report("ops", "--op=Gemm")["ops"]
    assert gemm["dtypes"][:2] == ["float32", "float16"]
    assert "tiled" in [variant["name"] for variant in gemm["variants"]]


def test_explain_shows_the_plan_its_scratch_and_what_was_passed_over(wgk):
    file = write_cases("Gemm.test.json", product_case(size=256))
    assert "256 KiB in 2 segments" in wgk("explain", file, "--limits=binding_bytes=131072").out
    out = wgk("explain", file, "--variant=tiled SPLIT_K=2").out
    assert "scratch memory: 512 KiB" in out
    assert "passed over tensor: cannot run" in out
    assert "@compute" not in out
    assert "@compute" in wgk("explain", file, "--wgsl").out


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("options", "clock"), [([], "timestamps"), (["--without=timestamp-query"], "wall")]
)
def test_bench_times_only_what_is_right_and_names_its_clock(wgk, options, clock):
    bench = {"metrics": [{"type": "bandwidth", "value": "args.n * numel(shapes.x)"}]}
    right = {**copy_case(tensor([4096]), tensor([4096])), "vars": {"n": 8}, "bench": bench}
    wrong = copy_case(tensor([1], [1]), tensor([1], [2]))
    file = write_cases("Concat.bench.json", right, wrong)
    report = wgk.report("bench", file, "--device=gpu", *options, status=1)
    timed, failed = report["cases"]
    assert report["clock"] == clock
    assert timed["metrics"][0]["value"] == pytest.approx(8 * 4096 / timed["gpu_us"] / 1000)
    assert "gpu_us" not in failed


def test_bench_counts_the_hosts_time_for_a_result_that_the_host_works_out(wgk):
    cases = [{"name": str(size), "attrs": {"size": size}, "inputs": {}} for size in (16, 2**20)]
    report = wgk.report("bench", write_cases("HannWindow.bench.json", *cases), "--device=gpu")
    small, large = (case["gpu_us"] for case in report["cases"])
    # A million cosines take milliseconds.
    assert large > max(small, 2000)


def write_report(file, **cases):
    rows = [{"op": "Gemm", "name": name, "status": "pass", **row} for name, row in cases.items()]
    Path(file).write_text(json.dumps({"version": 1, "device": {"name": "card"}, "cases": rows}))
    return file


def test_compare_tells_change_from_noise(wgk):
    ten = {"gpu_us": 10}
    old = write_report("old.json", a=ten, b=ten, c=ten, d=ten, gone=ten)
    noisy = {"gpu_us": 12, "spread": 0.3}
    new = write_report("new.json", a={"gpu_us": 5}, b={"gpu_us": 12}, c=noisy, d={"status": "fail"})
    out = wgk("compare", old, new, status=1).out
    verdicts = {"a": "faster", "b": "slower", "c": "within noise", "d": "fails", "gone": "in old"}
    for name, verdict in verdicts.items():
        assert f"{verdict} Gemm/{name}" in " ".join(out.split())
    assert f"geometric mean: {(0.5 * 1.2 * 1.2) ** (1 / 3):.3f}" in out


def test_compare_keeps_cases_that_share_a_name(wgk):
    for file, times in {"old.json": (10, 10), "new.json": (5, 20)}.items():
        rows = [{"op": "Gemm", "name": "a", "status": "pass", "gpu_us": us} for us in times]
        Path(file).write_text(json.dumps({"version": 1, "device": "card", "cases": rows}))
    out = " ".join(wgk("compare", "old.json", "new.json").out.split())
    assert "faster Gemm/a" in out
    assert "slower Gemm/a #2" in out


def test_a_report_is_no_case_file(wgk):
    assert "it is a report" in wgk("test", write_report("Gemm.test.json", a={}), status=2).err


def test_a_version_1_report_opens_and_a_later_one_is_refused(wgk):
    stored = STORED / "report-1.json"
    assert "1 within noise" in wgk("compare", stored, stored).out
    Path("later.json").write_text('{"version": 99}')
    assert "format version 99" in wgk("compare", stored, "later.json", status=2).err


def test_fuzz_repeats_itself_for_one_seed_only(wgk):
    def run(seed):
        return wgk.report("fuzz", f"--seed={seed}", "--count=6", "--op=Concat,GatherElements")

    assert run(1) == run(1)
    assert [case["op"] for case in run(1)["cases"]] != [case["op"] for case in run(2)["cases"]]
    assert "needs an adapter" in wgk("fuzz", "--device=cpu", status=2).err
