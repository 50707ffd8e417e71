import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cams_home(tmp_path, monkeypatch):
    """Keep each test's societies and saved learning apart from the user's and from other tests'."""
    home = tmp_path / "home"
    monkeypatch.setenv("CAMS_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def public_data():
    """The folder of public maps, demos and records, which the project does not ship."""
    folder = Path(os.environ.get("DCA_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set DCA_TEST_DATA to the folder of public maps and demos (see docs/contributing.md)")
    return folder
