"""The C++ functions keep up with the registry."""

import importlib.util
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
SPEC = importlib.util.spec_from_file_location("writer", ROOT / "tools/write_cpp_functions.py")
writer = importlib.util.module_from_spec(SPEC)
SPEC.loader.exec_module(writer)


def test_the_generated_header_is_current():
    committed = (writer.FOLDER / "generated.h").read_text()
    assert "".join(committed.split()) == "".join(writer.header().split()), "run `make functions`"


def test_every_function_written_by_hand_is_checked_against_the_registry():
    called = set(re.findall(r"\w+", (ROOT / "tests/functions_test.cpp").read_text()))
    details = {"reduce", "locate"}
    assert writer.written_by_hand() - details - called == set()
