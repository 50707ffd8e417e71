import re
import subprocess
import sys
from pathlib import Path

from mcap.reader import make_reader

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_tracker_finds_the_spot_in_each_picture(tmp_path):
    printed = subprocess.check_output([sys.executable, EXAMPLES / "arrays.py"], cwd=tmp_path, text=True)
    spots = re.findall(r"picture (\d+): the spot is at row 105, column (\d+)", printed)
    assert len(spots) == 5
    assert all(int(number) % 640 == int(column) for number, column in spots)


def test_a_recording_replays_as_it_ran_and_exports_its_pictures(tmp_path):
    printed = subprocess.check_output([sys.executable, EXAMPLES / "recording.py", tmp_path], text=True)
    differing = dict(re.findall(r"(\w+) as \w+: (\d+) of \d\d+ ticks", printed))
    assert differing["Decider"] == differing["Driver"] == "0" != differing["StraightDriver"]
    assert "Drive.column was None and is 32" in printed
    with (tmp_path / "view.mcap").open("rb") as file:
        schema, _, _ = next(make_reader(file).iter_messages(["/world/Frame/pixels"]))
    assert schema.name == "foxglove.RawImage"
