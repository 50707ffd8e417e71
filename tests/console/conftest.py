import pytest

from dca_nodes.console import Console, steering
from tests.browser_support import Tabs, chromium


@pytest.fixture(autouse=True)
def _long_leases(monkeypatch):
    """So that a busy machine ends no take-over."""
    monkeypatch.setattr(steering, "LEASE_SECONDS", 240.0)


@pytest.fixture
def console(tmp_path):
    with Console(port=0, out=tmp_path / "studies") as served:
        yield served


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def tabs(browser):
    opened = Tabs(browser)
    yield opened
    opened.context.close()
    assert opened.faults == []
