import re
import sys
from pathlib import Path

from tests.dca_support import run

EXAMPLE = Path(__file__).parents[2] / "examples" / "tournament.py"


def test_one_seed_ranks_planner_first_and_claims_no_more(tmp_path):
    printed = run(sys.executable, EXAMPLE, 1, cwd=tmp_path).stdout
    ratings = dict(re.findall(r"(?m)^(\S+): (\d+) ", printed))
    assert int(ratings["planner"]) > int(ratings["reflex"]) == int(ratings["reflex#2"])
    assert "reflex is not told apart from reflex#2" in printed
    assert "is clear of" not in printed and "at least 6 rounds" in printed
    assert (tmp_path / "results" / "example-tournament" / "report.html").exists()
