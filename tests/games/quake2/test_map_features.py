import pytest

import cams
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.evaluation.trials import Job, run_job
from dca_nodes.games.quake2.levels import ladder_level
from dca_nodes.games.quake2.map_features import find_features
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.games.registry import find_game


@pytest.mark.parametrize("number", [21, 23, 33, 35, 44, 62])
def test_a_ladder_levels_file_gives_the_features_that_its_generator_placed(number):
    level = ladder_level(number)
    found = {feature.id: feature for feature in find_features(read_bsp(level.bsp()))}
    assert found.keys() == {feature.id for feature in level.features}
    for placed in level.features:
        assert found[placed.id].kind == placed.kind
        assert found[placed.id].touched_by(placed.box.centre), placed
        assert found[placed.id].leads_to == placed.leads_to


def test_a_trial_on_a_map_file_records_touches(tmp_path):
    (tmp_path / "mine.bsp").write_bytes(ladder_level(5).bsp())
    done = run_job(Job(cams.load_society("reflex"), find_game().read_map(str(tmp_path / "mine.bsp"))))
    (tmp_path / "trace").write_bytes(done.trace)
    touched = [touch.feature for touch in read_trace(tmp_path / "trace").touches]
    assert (touched[0], touched[-1]) == ("start-1", "cd-1")
    assert "door-1" in touched


def test_a_deathmatch_map_of_someone_elses(public_data):
    bsp = read_bsp((public_data / "quake2/maps/backup.bsp").read_bytes())
    kinds = [feature.kind for feature in find_features(bsp, deathmatch=True)]
    assert kinds.count("start") == 5
    assert {"weapon", "armour", "lift", "ladder"} <= set(kinds)
