"""Wrong files and options: exit status 2, and a message that names the cause."""

import json
from pathlib import Path

import pytest
from harness import product_case, tensor, write_cases


def with_a(**keys):
    return {"inputs": {"A": {**tensor([2, 2]), **keys}, "B": tensor([2, 2])}}


def with_metric(expression):
    return {"bench": {"metrics": [{"type": "gflops", "value": expression}]}}


BAD_CASES = [
    (with_a(**tensor([2, 2], [1, 2, 3])), "inputs.A has 3 values, but shape [2, 2] needs 4"),
    (with_a(**tensor([2, 2], [1, 2, "x", 4])), 'inputs.A.data.values[2] is "x"; expected a number'),
    (with_a(dtype="float33"), "float33"),
    (with_a(shape=[2, -2]), "negative size"),
    (with_a(shape=[2, 2.5]), "inputs.A.shape[1] is 2.5; expected an integer"),
    (with_a(shape=[1] * 9), "rank 9; the limit is 8"),
    (with_a(shape=[2**32, 2**32]), "2147483647 elements"),
    (with_a(shape=[2, 3]), "Gemm: inner sizes differ"),
    (with_a(data={"kind": "noise"}), "expected values, constant, cycle, fillFloat32, linspace"),
    (with_a(data={"kind": "cycle", "values": []}), "has 0 values"),
    (with_a(data={"kind": "values", "values": {"$ref": "other.json"}}), "#/fixtureArrays/NAME"),
    (with_a(dist="poisson"), "expected normal, uniform"),
    ({"inputs": {"A": tensor([2, 2])}}, "input 1 (B) is missing"),
    ({"inputs": []}, "inputs is []; expected an object"),
    ({"attrs": {"transa": 1}}, 'unknown attribute "transa"'),
    ({"attrs": {"transA": 2}}, "expected 0 or 1"),
    ({"outputs": {"Y": tensor([8, 8], tolerance=-1)}}, "expected 0 or more"),
    ({**with_a(**tensor([2, 2], [1])), "expectError": True}, "has 1 values"),
    (with_metric("2 * args.M"), "vars has no M"),
    (with_metric("1 / 0"), "division by zero"),
    (with_metric("(" * 100 + "1" + ")" * 100), "more than 64 deep"),
    (with_metric("1+" * 5000), "the limit is 4096"),
]


def test_each_bad_case_is_named_and_the_others_still_run(wgk):
    bad = [product_case(f"bad{i}", **keys) for i, (keys, _) in enumerate(BAD_CASES)]
    file = write_cases("Gemm.test.json", *bad, 7, product_case())
    ran = wgk("test", file, "--device=cpu", status=2)
    for i, (line, (_, message)) in enumerate(zip(ran.err.splitlines(), BAD_CASES)):
        assert line.startswith(f'wgk: Gemm.test.json: case "bad{i}": ')
        assert message in line
    assert len(ran.err.splitlines()) == len(BAD_CASES) + 1
    assert f"1 passed, {len(BAD_CASES) + 1} failed" in ran.out


BAD_FILES = {
    "empty": (b"", "not JSON"),
    "cut short": (b'{"cases": [\n{"name": ', "line 2"),
    "UTF-16": ('{"cases": []}'.encode("utf-16"), "UTF-8"),
    "Latin-1": ('{"cases": [{"name": "größe"}]}'.encode("latin-1"), "UTF-8"),
    "a list": (b"[]", "expected an object"),
    "no cases": (b"{}", "cases is missing"),
    "a key twice": (b'{"cases": [], "cases": []}', 'key "cases" stands twice'),
    "unknown operator": (b'{"op": "Gemn", "cases": []}', "Gemn"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_named_and_the_others_still_run(wgk, kind):
    contents, message = BAD_FILES[kind]
    Path("Concat.test.json").write_bytes(contents)
    good = write_cases("Gemm.test.json", product_case())
    ran = wgk("test", "Concat.test.json", good, "--device=cpu", status=2)
    assert ran.err.startswith("wgk: Concat.test.json: ")
    assert message in ran.err
    assert "1 passed" in ran.out


def file_of(*cases, **keys):
    return json.dumps({**keys, "cases": cases}, separators=(",", ":"))


PAST_A_LIMIT = {
    "the limit is 16 MiB": lambda: " " * (2**24 + 1),
    "more than 32 deep": lambda: "[" + "0," * 8_000_000 + "[" * 100_000,
    "over 4096 keys": lambda: json.dumps(dict.fromkeys(range(500_000), 0)),
    "over 1000000 lists": lambda: "[" + "[]," * 5_000_000 + "[]]",
    "the limit is 100000": lambda: file_of(*[{}] * 900_000),
    "at most 1024 bytes": lambda: file_of(product_case("x" * 10**7)),
    "limit for one case is 4 GiB": lambda: file_of(product_case(size=40_000)),
    "the limit is 8": lambda: file_of(with_a(shape=[1] * 900_000)),
}


@pytest.mark.release_only
@pytest.mark.parametrize("message", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_within_a_second_and_a_gibibyte(wgk, message):
    Path("Gemm.test.json").write_text(PAST_A_LIMIT[message]())
    ran = wgk("test", "Gemm.test.json", "--device=cpu", status=2)
    assert message in ran.err
    assert ran.cpu_seconds < 1
    assert ran.peak_bytes < 2**30


def test_a_tensor_past_the_largest_buffer_is_refused_before_its_data_is_made(wgk):
    file = write_cases("Gemm.test.json", product_case(size=16_000))
    ran = wgk("test", file, "--device=gpu", "--limits=default", status=2)
    assert "largest buffer is 268435456 bytes" in ran.err
    assert ran.peak_bytes < 16_000**2 * 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--bogus"], "--bogus"),
        (["missing.json"], "missing.json: cannot read it"),
        (["--op=Gemn"], "Gemn"),
        (["--device=cuda"], "expected auto, gpu, cpu"),
        (["--device=99"], "no adapter 99"),
        (["--filter=("], "not a regular expression"),
        (["--variant=fastest"], 'variant "fastest" is unknown'),
        (["--set=TILE_Q=1"], 'tunable "TILE_Q" is unknown'),
        (["--set=TILE_K=big"], "whole number"),
        (["--limits=tiny"], 'expected "default"'),
        (["--without=f64"], 'unknown feature "f64"'),
        (["--json=Gemm.test.json/report.json"], "cannot write"),
    ],
)
def test_a_bad_option_is_named(wgk, options, message):
    file = write_cases("Gemm.test.json", product_case())
    assert message in wgk("test", file, *options, status=2).err


def test_a_report_is_never_written_over_a_case_file(wgk):
    file = write_cases("Gemm.test.json", product_case())
    before = file.read_text()
    assert "is also an input" in wgk("test", ".", "--json", file, status=2).err
    assert file.read_text() == before
