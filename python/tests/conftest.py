import pytest

import wgk


@pytest.fixture(scope="session", autouse=True)
def gpu():
    """Every test runs on an adapter, and fails where there is none."""
    wgk.set_default_device(wgk.Device("gpu"))
    return wgk.default_device()


@pytest.fixture(scope="session")
def devices(gpu):
    return [wgk.Device("cpu"), gpu]
