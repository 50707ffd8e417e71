import pytest

from dca_nodes.console import Console


@pytest.fixture
def console(tmp_path):
    with Console(port=0, out=tmp_path / "studies") as served:
        yield served
