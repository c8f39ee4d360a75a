"""`wgk test`: how a case is read, judged and reported."""

import json
import shlex
from pathlib import Path

import pytest
from harness import STORED, copy_case, product_case, tensor, write_cases


def test_a_failure_shows_the_count_the_worst_and_a_command_that_repeats_it(wgk):
    wrong = copy_case(tensor([2, 2], [1, 2, 3, 4]), tensor([2, 2], [1, 2.5, 9, 4]), "it's (a+b) $x")
    right = copy_case(tensor([1], [1]), tensor([1], [1]))
    ran = wgk("test", write_cases("my cases/Concat.test.json", wrong, right), status=1)
    assert "2 of 4 elements are wrong. The worst, at index [1, 0], is 3; expected 9" in ran.out
    assert "1 passed, 1 failed" in ran.out
    repeat = shlex.split(ran.out.split("repeat with: ")[1].splitlines()[0])
    assert "0 passed, 1 failed" in wgk(*repeat[1:], status=1).out


JUDGED = [
    # dtype, found, expected, bounds, passes
    ("float32", 1, 1.25, {"tolerance": 0.25}, True),
    ("float32", 1, 1.26, {"tolerance": 0.25}, False),
    ("float32", 3, 4, {"relTolerance": 0.25}, True),
    ("float32", 4, 3, {"relTolerance": 0.25}, False),
    ("float32", 2, 4, {"tolerance": 1, "relTolerance": 0.25}, True),
    ("float32", 1, 1.0000002, {}, False),
    ("float32", 0.0, -0.0, {}, False),
    ("float32", "NaN", "NaN", {}, True),
    ("float32", "NaN", 1, {"tolerance": 1e30, "allowNaN": True}, False),
    ("float32", 1, "Infinity", {"relTolerance": 1}, False),
    ("float16", "Infinity", "-Infinity", {"tolerance": 1e30}, False),
    ("int64", 2**62 + 1, str(2**62 + 1), {}, True),
    ("int64", 2**62 + 1, 2**62, {"tolerance": 0.5}, False),
    ("uint64", 2**64 - 1, 2**64 - 2, {}, False),
]


def test_an_element_passes_only_within_its_tolerance(wgk):
    cases = [
        copy_case(tensor([1], [found], dtype), tensor([1], [expected], dtype, **bounds))
        for dtype, found, expected, bounds, _ in JUDGED
    ]
    report = wgk.report("test", write_cases("Concat.test.json", *cases), "--device=cpu", status=1)
    assert [case["status"] == "pass" for case in report["cases"]] == [row[-1] for row in JUDGED]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"outputs": {"Y": tensor([8, 9])}}, "gives float32 [8, 8], but outputs.Y expects"),
        ({"expectError": True}, "accepted, but the case expects an error"),
    ],
)
def test_a_case_fails_where_the_call_does_not_do_what_it_says(wgk, keys, reason):
    file = write_cases("Gemm.test.json", product_case(**keys))
    assert reason in wgk("test", file, "--device=cpu", status=1).out


def test_a_byte_order_mark_and_crlf_change_nothing(wgk):
    text = (STORED / "every_key.test.json").read_text()
    Path("saved.json").write_text(text)
    clean = wgk.report("test", "saved.json")
    Path("saved.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert wgk.report("test", "saved.json") == clean
    assert [case["status"] for case in clean["cases"]] == ["pass"] * 5


@pytest.mark.parametrize(
    ("file", "keys", "options"),
    [
        ("Concat.test.json", {"op": "Concat"}, ["--op=Gemm"]),
        ("Concat.test.json", {"op": "ai.onnx.Gemm"}, []),
        ("Concat/Gemm.test.json", {}, []),
        ("ai.onnx.Gemm/build/webgpu/test.json", {}, []),
    ],
)
def test_the_operator_comes_from_the_option_the_key_the_name_or_the_folder(
    wgk, file, keys, options
):
    report = wgk.report("test", write_cases(file, product_case(), **keys), "--device=cpu", *options)
    assert report["cases"][0]["op"] == "Gemm"


def test_a_known_input_name_wins_over_the_written_order(wgk):
    inputs = {"b": tensor([2, 1], [3, 4]), "left": tensor([1, 2], [1, 2])}
    case = {"inputs": inputs, "outputs": {"y": tensor([1, 1], [11])}}
    assert "1 passed" in wgk("test", write_cases("Gemm.test.json", case), "--device=cpu").out


def test_cases_are_selected_by_folder_operator_filter_and_preset(wgk):
    write_cases("all/Gemm.test.json", product_case("one"), product_case("two", preset="edge"))
    write_cases("all/deeper/Concat.bench.json", copy_case(tensor([1]), tensor([1]), "three"))

    def names(*options):
        report = wgk.report("test", "all", "--device=cpu", *options)
        return [case["name"] for case in report["cases"]]

    assert names() == ["one", "two", "three"]
    assert names("--op=Concat") == ["three"]
    assert names("--filter=^t") == ["two", "three"]
    assert names("--preset=edge") == ["two"]
    assert "no case to run" in wgk("test", "all", "--filter=none", status=2).err


def test_the_report_says_where_and_how_each_case_ran(wgk):
    unknown = {"tunables": {"THEIRS": 1}, "requires": {"features": ["shader-f16"]}}
    cases = [product_case(**unknown), product_case(**unknown), product_case(skipGpu="reason")]
    file = write_cases("Gemm.test.json", *cases)
    ran = wgk("test", file, "--device=gpu", "--without=shader-f16", "--json=new/report.json")
    assert ran.err.count("no tunable THEIRS") == 1
    report = json.loads(Path("new/report.json").read_text())
    assert report["version"] == 1
    assert [case["ran_on"] for case in report["cases"]] == ["gpu", "gpu", "cpu"]
    assert "skipGpu" in report["cases"][2]["note"]
    assert [path.name for path in Path("new").iterdir()] == ["report.json"]


def test_variants_can_be_forced_or_all_run(wgk):
    file = write_cases("Gemm.test.json", product_case(size=4))
    every = {case["variant"] for case in wgk.report("test", file, "--all-variants")["cases"]}
    assert every >= {"tiled", "few-rows", "few-columns"}
    (forced,) = wgk.report("test", file, "--variant=tiled", "--set=TILE_K=8")["cases"]
    assert (forced["variant"], forced["tunables"]["TILE_K"]) == ("tiled", 8)
    (unfit,) = wgk.report("test", file, "--variant=tensor")["cases"]
    assert unfit["status"] == "skip"
    assert "tensor" in unfit["reason"]


def test_a_name_cannot_send_control_codes_to_the_terminal(wgk):
    file = write_cases("Gemm.test.json", product_case("\x1b[2J{}%s größe"))
    assert "?[2J{}%s größe" in wgk("test", file, "--device=cpu").out
