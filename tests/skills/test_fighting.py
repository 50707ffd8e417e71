import math
import statistics

import pytest
from msgspec.structs import replace

from dca_nodes.angles import wrap
from dca_nodes.messages import NOT_HELD, Kind, Look, Player
from dca_nodes.skills import Aim, Priorities, choose_target, item_worth, lead_target
from dca_nodes.skills.dodging import sidestep
from tests.situations import percept, thing

ME = Player((0.0, 0.0, 24.0))
EYE = (0.0, 0.0, 24.0)
NEAR, FAR = thing(Kind.PLAYER, 300, id=1), thing(Kind.PLAYER, 400, id=2)


def test_the_nearest_enemy_is_chosen_but_the_current_one_is_kept_to():
    assert choose_target(ME, []) is None
    assert choose_target(ME, [FAR, NEAR]) == NEAR
    assert choose_target(ME, [FAR, NEAR], current=FAR) == FAR
    assert choose_target(ME, [thing(Kind.PLAYER, 600, id=2), NEAR], current=FAR) == NEAR


@pytest.mark.parametrize(
    ("near", "far", "wounds"),
    [(thing(Kind.PLAYER, 0, 300, id=1), FAR, {}), (NEAR, replace(FAR, yaw=180), {}), (NEAR, FAR, {2: 3})],
    ids=["under the crosshair", "aiming at the player", "wounded"],
)
def test_priorities_can_outweigh_distance(near, far, wounds):
    assert choose_target(ME, [near, far], wounds=wounds) == far
    assert choose_target(ME, [near, far], wounds=wounds, priorities=Priorities(0, 0, 0)) == near


@pytest.mark.parametrize(("period", "yaw", "on_target"), [(0.025, 18, False), (0.1, 45, True)])
def test_a_turn_is_limited_by_the_length_of_the_frame(period, yaw, on_target):
    assert Aim().at(replace(percept(), period=period), EYE, (100, 100, 24)) == (Look(yaw), on_target)


def test_a_limit_on_pitch_delays_the_shot_and_a_wide_target_hastens_it():
    above = (100, 0, 124)
    assert Aim().at(percept(), EYE, above) == (Look(0, 45), True)
    assert Aim(pitch_rate=350).at(percept(), EYE, above) == (Look(0, 35), False)
    assert Aim(pitch_rate=350, target_radius=24).at(percept(), EYE, above) == (Look(0, 35), True)


@pytest.mark.parametrize("period", [0.025, 0.1])
def test_the_error_of_aim_has_the_stated_spread_at_any_frame_rate(period):
    aim, now = Aim(error=2), replace(percept(), period=period)
    looks = [aim.at(now, EYE, NEAR.position)[0] for _ in range(8000)]
    assert statistics.pstdev(it.yaw for it in looks) == pytest.approx(2, rel=0.1)
    assert statistics.pstdev(it.pitch for it in looks) == pytest.approx(1, rel=0.1)


def test_a_slow_shot_is_aimed_ahead_of_a_runner():
    x, y, _ = lead_target(EYE, thing(Kind.PLAYER, 400, velocity=(0.0, 300.0, 0.0)), 1000)
    assert y / 300 == pytest.approx(math.hypot(x, y) / 1000, rel=0.02)


@pytest.mark.parametrize(
    ("y", "speed", "yaw"), [(10, -650, -90), (-10, -650, 90), (200, -650, None), (10, 650, None)]
)
def test_only_a_projectile_that_would_hit_is_sidestepped(y, speed, yaw):
    escape = sidestep(percept(things=[thing(Kind.PROJECTILE, 300, y, velocity=(speed, 0.0, 0.0))]))
    assert (escape and wrap(escape)) == yaw


@pytest.mark.parametrize(
    ("kind", "me", "seconds"),
    [
        (Kind.HEALTH, {"health": 90}, 0),
        (Kind.HEALTH, {"health": 89}, 1.6),
        (Kind.HEALTH, {"health": 1}, 25.7),
        (Kind.WEAPON, {"shots": (NOT_HELD,)}, 5),
        (Kind.WEAPON, {"shots": (0,)}, 5),
        (Kind.WEAPON, {"shots": (1,)}, 0),
        (Kind.ARMOUR, {"armour": 99}, 3),
        (Kind.ARMOUR, {"armour": 100}, 0),
        (Kind.AMMO, {"shots": (39,)}, 1.5),
        (Kind.AMMO, {"shots": (40, NOT_HELD)}, 0),
        (Kind.POWERUP, {}, 3),
    ],
)
def test_an_item_is_worth_a_walk_only_when_it_is_needed(kind, me, seconds):
    assert item_worth(thing(kind, 100, slot=0), replace(ME, **me)) == pytest.approx(seconds, abs=0.05)
