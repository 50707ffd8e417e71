import pytest

from tests import fuzz


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_the_first_cases_find_no_fault_and_some_are_read_to_the_end(target, tmp_path):
    assert any([fuzz.is_read(target, case, tmp_path) for case in range(25)])  # noqa: C419 - run them all
