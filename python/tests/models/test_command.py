"""The commands that take case files take a model too."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from builder import Builder


@pytest.fixture
def command(tmp_path):
    g = Builder()
    y = g.input("x", ["rows", 8])
    for _ in range(2):
        y = g.Relu(g.Add(g.MatMul(y, np.eye(8, dtype=np.float32)), np.ones(8, np.float32)))
    onnx.save(g.model(y=g.Neg(g.Mul(y, g.input("gate", [8])))), tmp_path / "m.onnx")

    def run(name, *words, status=0):
        program = Path(os.environ["WGK_BUILD"], "wgk")
        done = subprocess.run(
            [program, name, "m.onnx", "--device=gpu", "--json=report.json", *words],
            cwd=tmp_path,
            env={**os.environ, "WGK_TUNING": str(tmp_path / "tuning.json")},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return (
            done.stderr if status else json.loads((tmp_path / "report.json").read_text())["cases"]
        )

    return run


def test_each_distinct_fused_call_is_explained_once(command, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((5, 8), np.float32))
    cases = command("explain", "--shape", "x=5,8")
    assert [case["op"] for case in cases] == ["FusedProduct", "Elementwise"]
    assert "float32 [5, 8]" in cases[0]["plan"]
    assert command("explain", "--in", "x=x.npy") == cases
    assert command("explain", "--shape", "x=5,8", "--op", "wgk.Elementwise") == cases[1:]


def test_a_models_plans_follow_its_tuning(command, tmp_path):
    for op in ("FusedProduct", "Elementwise"):  # Apart, so that neither uses the other's time.
        command("tune", "--shape", "x=5,8", "--budget=1", "--op", op)
    tuning = json.loads((tmp_path / "tuning.json").read_text())
    entries = {entry["op"]: entry for entry in tuning["entries"]}
    assert set(entries) == {"FusedProduct", "Elementwise"}
    entries["Elementwise"]["tunables"] = {"WORKGROUP_SIZE": 64}
    (tmp_path / "tuning.json").write_text(json.dumps(tuning))
    assert command("explain", "--shape", "x=6,8")[1]["tunables"]["WORKGROUP_SIZE"] == 64


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], 'input "x" has sizes that vary; give --shape x='),
        (["--shape", "z=1"], 'no input "z"'),
        (["--shape", "x=5,9"], "[5, 9]"),
        (["--shape", "x=5x8"], "expected --shape NAME=2,128"),
        (["--shape", "x=-1,8"], "[-1, 8]"),
    ],
)
def test_a_missing_or_wrong_shape_is_named(command, words, message):
    assert message in command("explain", *words, status=2)
