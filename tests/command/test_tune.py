"""`wgk tune`, and what the library does with its file."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
from harness import STORED, Command, tensor, write_cases

pytestmark = pytest.mark.release_only

SPACE = {"WORKGROUP_SIZE": [64, 128]}
TUNING = Path("cache/wgk/tuning.json")


def case_of(width):
    inputs = {"data": tensor([64, width]), "indices": tensor([64, width], dtype="int32")}
    return {"name": f"width_{width}", "inputs": inputs, "tunableSpace": SPACE}


@pytest.fixture(scope="module")
def tuned_entry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WGK_TUNING", str(folder / "tuning.json"))
        Command()(
            "tune", write_cases(folder / "GatherElements.test.json", case_of(64)), "--budget=3"
        )
    (entry,) = json.loads((folder / "tuning.json").read_text())["entries"]
    return entry


@pytest.fixture
def cases(wgk, monkeypatch):
    """Two shapes of one bucket, with the tuning file in its default place."""
    monkeypatch.delenv("WGK_TUNING")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    TUNING.parent.mkdir(parents=True)
    return write_cases("GatherElements.test.json", case_of(64), case_of(56))


def store(entry, **changes):
    """With a size that the rules never pick, so that its use shows."""
    entry = {**entry, "tunables": {"WORKGROUP_SIZE": 64}, **changes}
    TUNING.write_text(json.dumps({"version": 1, "entries": [entry]}))


def test_the_library_uses_the_file_for_the_whole_bucket(wgk, cases, tuned_entry):
    store(tuned_entry)
    assert [c["tunables"]["WORKGROUP_SIZE"] for c in wgk.report("test", cases)["cases"]] == [64, 64]
    assert "from the tuning file" in wgk("explain", cases).out


@pytest.mark.parametrize("changed", ["driver", "shader_hash"])
def test_a_stale_file_costs_one_warning(wgk, cases, tuned_entry, changed):
    store(tuned_entry, **{changed: "other"})
    ran = wgk("explain", cases)
    assert ran.err.count("run `wgk tune` again") == 1
    assert "from the tuning file" not in ran.out


@pytest.mark.parametrize("changes", [{"variant": "gone"}, {"tunables": {"WORKGROUP_SIZE": -1}}])
def test_an_entry_that_cannot_run_costs_only_speed(wgk, cases, tuned_entry, changes):
    store(tuned_entry, **changes)
    assert "2 passed" in wgk("test", cases).out


@pytest.mark.parametrize(
    "contents", ["", '{"version": 1, "entr', '{"version": 99}', "[" * 10**6], ids=len
)
def test_a_damaged_file_costs_one_warning(wgk, cases, contents):
    TUNING.write_text(contents)
    ran = wgk("test", cases)
    assert ran.err.count("the tuning file is ignored") == 1
    assert "2 passed" in ran.out


def test_tuning_sets_a_damaged_file_aside(wgk, cases):
    TUNING.write_text("damaged")
    wgk("tune", cases, "--filter=64", "--budget=1")
    assert Path(f"{TUNING}.unreadable").read_text() == "damaged"
    assert len(json.loads(TUNING.read_text())["entries"]) == 1


def test_an_interrupted_run_keeps_its_results_and_those_of_a_version_1_file(wgk, cases):
    TUNING.write_text((STORED / "tuning-1.json").read_text())
    before = json.loads(TUNING.read_text())["entries"]
    write_cases(cases, *(case_of(2**power) for power in range(4, 12)))
    with subprocess.Popen([wgk.program, "tune", cases], stdout=subprocess.PIPE, text=True) as tuner:
        next(line for line in tuner.stdout if line.startswith("[1/8]"))
        tuner.send_signal(signal.SIGINT)
        assert "no time is left" in tuner.stdout.read()
    after = json.loads(TUNING.read_text())["entries"]
    assert all(entry in after for entry in before)
    assert len(before) < len(after) < len(before) + 8


def test_the_calls_inside_a_plan_are_tuned_too(wgk, monkeypatch):
    monkeypatch.setenv("WGK_TUNING", "tuning.json")
    inputs = {"input": tensor([1, 4, 16]), "weights": tensor([16, 48])}
    case = {"name": "projected", "attrs": {"num_heads": 2}, "inputs": inputs}
    file = write_cases("bench.json", case)
    report = wgk.report("tune", file, "--op=com.microsoft.Attention", "--budget=2")
    found = [(each["op"], each["name"]) for each in report["cases"]]
    assert found == [("Gemm", "inside projected"), ("com.microsoft.Attention", "projected")]
