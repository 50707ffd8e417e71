import re
import subprocess
import sys
from pathlib import Path

from PIL import Image

EXAMPLE = Path(__file__).parents[2] / "examples" / "camera.py"


def test_the_camera_draws_an_enemy_and_items(tmp_path):
    printed = subprocess.check_output([sys.executable, EXAMPLE], cwd=tmp_path, text=True)
    nearest = {name: int(it) for name, it in re.findall(r"(\w+): \d+ pixels, the nearest (\d+)", printed)}
    assert 100 < nearest["enemy"] < 140 < nearest["weapon"] and "health" in nearest
    with Image.open(tmp_path / "camera.png") as image:
        assert image.size == (960, 180)
