import re
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from dca_nodes.games.quake2.surveyor import terrain_of
from dca_nodes.messages import Kind, Move, Physique, Situation, Terrain
from dca_nodes.navigation import Graph, Travel
from dca_nodes.skills import Dodging, Locomotion
from tests.quake2_support import hall
from tests.situations import percept, thing

START, LEDGE = (0.0, 0.0, 24.0), (0.0, 150.0, 100.0)


def moving(terrain=None, now=None):
    locomotion = Locomotion()
    if terrain:
        locomotion.survey(terrain)
    locomotion.observe(Situation(now or percept()))
    return locomotion


def ledge(**physique):
    return Terrain("here", Graph.from_links([START, LEDGE], [(0, 1, Travel.JUMP)], Physique(**physique)))


def test_there_is_no_way_until_the_terrain_is_that_of_the_level():
    locomotion = moving(replace(ledge(), level="elsewhere"))
    assert locomotion.toward(LEDGE) is None
    locomotion.survey(ledge())
    locomotion.observe(Situation(percept(0.1)))
    assert locomotion.toward(LEDGE).yaw == 90


def test_each_episode_gets_a_new_navigator_and_a_repeated_terrain_does_not():
    locomotion = moving(ledge())
    first = locomotion.navigator
    locomotion.survey(ledge())
    locomotion.observe(Situation(percept(0.1)))
    assert locomotion.navigator is first
    locomotion.observe(Situation(percept(episode=2)))
    assert locomotion.navigator is not first


def test_a_jump_states_its_landing_and_only_a_step_of_a_route_shows_the_route():
    locomotion = moving(ledge())
    jump = locomotion.propose("go", locomotion.toward(LEDGE))
    assert (jump.move, jump.look.yaw, jump.route) == (Move(90, 1, 1, landing=LEDGE), 90, (LEDGE,))
    run = locomotion.propose("go", locomotion.run(0))
    assert (run.move, run.route) == (Move(0, 1), ())


def test_the_games_speed_and_frame_say_where_a_shot_leaves_from():
    locomotion = moving(ledge(speed=400), replace(percept(), period=0.05))
    assert locomotion.eye_after(locomotion.run(0)) == pytest.approx((20, 0, 46))


@pytest.mark.parametrize(("distance", "angle"), [(150, 140), (400, 90), (700, 55)])
def test_dodging_circles_an_enemy_and_keeps_its_distance(distance, angle):
    step = Dodging(moving(terrain_of("here", hall()))).step(thing(Kind.PLAYER, distance))
    assert abs(step.yaw) == pytest.approx(angle)


def test_with_no_solids_dodging_goes_by_the_sensors():
    lava_on_the_left = replace(percept(), hazards=(False, False, True, False, True, False, False))
    hemmed_in = replace(percept(), ranges=(20.0,) * 10)
    enemy = thing(Kind.PLAYER, 400)
    assert Dodging(moving(now=lava_on_the_left)).step(enemy).yaw == pytest.approx(-90)
    assert Dodging(moving(now=hemmed_in)).step(enemy) is None


def test_dodging_does_not_break_off_a_jump():
    locomotion = moving(ledge())
    locomotion.toward(LEDGE)
    locomotion.observe(Situation(percept(0.1, (0.0, 30.0, 50.0), on_ground=False)))
    step = Dodging(locomotion).step(thing(Kind.PLAYER, 0, -400))
    assert (step.yaw, step.committed) == (90, True)


def test_the_manuals_fighter_fights_fetches_and_wanders():
    page, names = (Path(__file__).parents[2] / "docs/skills.md").read_text(), {}
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], names)
    agent = names["Fighter"].create()
    agent.start()
    agent.survey(terrain_of("here", hall()))
    enemy, health = thing(Kind.PLAYER, 400, id=1), thing(Kind.HEALTH, 320, id=2)

    fight = agent.decide(Situation(percept(things=[health, enemy], health=50)))
    fetch = agent.decide(Situation(percept(0.1, things=[health], health=50)))
    wander = agent.decide(Situation(percept(0.2, things=[health])))
    assert (fight.layer, fight.trigger, abs(fight.move.yaw)) == ("fight", True, pytest.approx(90))
    assert (fetch.layer, fetch.trigger, fetch.move.yaw) == ("fetch", False, pytest.approx(0))
    assert wander.layer == "wander"


def test_the_skills_load_without_the_compiler():
    code = "import sys, dca_nodes.skills, dca_nodes.nodes.reflex; print({'numba', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
