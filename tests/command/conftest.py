import pytest
from harness import Command


@pytest.fixture
def wgk(tmp_path, monkeypatch):
    """The command, run in an empty folder, without the user's tuning file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WGK_TUNING", "off")
    return Command()
