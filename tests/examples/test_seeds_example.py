import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "seeds.py"


def test_a_seed_repeats_its_spawn_and_others_differ():
    printed = subprocess.check_output([sys.executable, EXAMPLE], text=True)
    for game in ("quake2", "openarena"):
        first, *others, again = re.findall(rf"{game}, seed \d: .*(\(.*\))", printed)
        assert first == again and set(others) != {first}
