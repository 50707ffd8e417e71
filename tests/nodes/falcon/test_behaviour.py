"""The behaviour node against staged percepts. tests/evaluation/test_duel.py has it play the real game."""

import statistics
from itertools import groupby, pairwise

import pytest
from msgspec.structs import replace

from dca_nodes.angles import direction, wrap
from dca_nodes.messages import (
    NOT_HELD,
    Died,
    Heard,
    Hit,
    Hurt,
    Killed,
    Kind,
    Percept,
    Physique,
    Player,
    Situation,
    Terrain,
    Thing,
)
from dca_nodes.navigation import Graph, Travel
from dca_nodes.nodes.falcon import BehaviourSelector

ARMED = (999, 20, 20) + (NOT_HELD,) * 7
UNARMED = (999,) + (NOT_HELD,) * 9


def enemy(x=300, y=0, yaw=180, number=2):
    return Thing(number, Kind.PLAYER, "player", (x, y, 0), yaw=yaw)


class Stage:
    """Shows the node one percept after another. The view follows its proposals, and the body stays put."""

    def __init__(self, doing=None, period=0.1, **settings):
        if doing:
            settings |= {"frozen": True, "rules": (f"IF health is 0 to 1 and not now escaping THEN {doing}",)}
            settings["rules"] += (f"IF now escaping THEN {doing}",)
        self.agent = BehaviourSelector.create(BehaviourSelector.Config(**{"hops": 0, "pauses": 0} | settings))
        self.agent.start()
        self.me, self.period, self.frame = Player((0, 0, 0), shots=ARMED), period, 0

    @property
    def time(self):
        return self.frame * self.period

    def show(self, *things, heard=(), **senses):
        now = Percept("arena", 1, self.time, self.me, self.period, things, **senses)
        proposal = self.agent.decide(Situation(now, heard=heard))
        if proposal.look:
            self.me = replace(self.me, yaw=proposal.look.yaw, pitch=proposal.look.pitch)
        self.frame += 1
        return proposal

    def play(self, frames, *things):
        return [self.show(*things) for _ in range(frames)]

    def at_a_crossroads(self):
        """A sparse graph with no geometry, as UT2004 gives: four long arms."""
        points = [(0, 0, 0), (900, 0, 0), (0, 900, 0), (-900, 0, 0), (0, -900, 0)]
        links = [(*ends, Travel.WALK) for arm in range(1, 5) for ends in ((0, arm), (arm, 0))]
        self.agent.survey(Terrain("arena", Graph.from_links(points, links, Physique()), None))
        return self


def test_the_network_has_the_papers_shape_and_rules():
    stage = Stage(tuning={"epsilon": 0})
    stage.me = replace(stage.me, health=35)
    stage.show()
    stage.agent.hurt(Hurt(0.1, 10, (0, 0, 0)))
    stage.play(15, enemy())
    network = stage.agent.network
    assert network.art.weights.shape[1] == 16 + 4 + 2
    assert str(network.rule(1)).startswith(
        "IF health is 0.4 and being damaged and opponent in sight and adequate ammo and "
    )


@pytest.mark.parametrize("starting", [1, 2])
def test_ammo_is_adequate_only_with_more_than_the_starting_weapons(starting):
    stage = Stage(choice="script")
    for held, behaviour in ((starting, "collect items"), (starting + 1, "engage")):
        stage.me = replace(stage.me, shots=(20,) * held + (NOT_HELD,) * (10 - held))
        assert stage.play(5)[-1].layer == behaviour


def values_after(ending):
    """The values of two steps in a row, with and without an enemy, when `ending` follows the second."""
    stage = Stage(tuning={"epsilon": 0, "unknown_value": 0.0, "recall_rho": 1})
    stage.play(5)
    stage.play(10, enemy())
    ending(stage.agent)
    stage.show(enemy())
    return [rule.reward for rule in stage.agent.network.rules()]


def test_credit_for_a_kill_reaches_the_previous_state_and_action_reduced():
    assert values_after(lambda agent: None) == [0, 0]
    earlier, last = values_after(lambda agent: agent.rewarded(Killed(1.5)))
    assert 0 < earlier < last


def test_death_lowers_the_value_of_what_led_to_it_and_the_bot_asks_to_respawn():
    stage = Stage()
    stage.play(5, enemy())
    stage.agent.died(Died(0.5, (0, 0, 0)))
    assert stage.agent.network.rule(0).reward < stage.agent.network.settings.unknown_value
    stage.me = replace(stage.me, health=0)
    assert stage.show().trigger


@pytest.mark.parametrize("settings", [{"choice": "random"}, {"choice": "script"}, {"frozen": True}])
def test_controls_learn_nothing(settings):
    stage = Stage(**settings)
    stage.agent.rewarded(Killed(0))
    stage.play(50, enemy())
    assert len(stage.agent.network) == 0


@pytest.mark.parametrize("period", [0.1, 0.25])
def test_hit_from_out_of_sight_it_pauses_and_turns_90_to_180_degrees(period):
    turns, pauses = [], set()
    for seed in range(20):
        stage = Stage("run around", period, seed=seed)
        stage.show()
        stage.agent.hurt(Hurt(stage.time, 10, (0, 0, 0)))
        startled = [it for it in stage.play(20) if it.why == "hit from out of sight"]
        assert all(it.move.speed == 0 for it in startled)
        pauses.add(sum(it.look.yaw == 0 for it in startled))
        turns.append(startled[-1].look.yaw)
    assert all(89 <= abs(turn) <= 180 for turn in turns)
    assert min(turns) < 0 < max(turns)
    assert len(pauses) > 1 and min(pauses) >= 1 and max(pauses) * period <= 0.5


def test_skill_sets_reaction_time_turn_rate_and_aim_error():
    def measured(skill):
        stage = Stage("engage", skill=skill)
        proposals = stage.play(400, enemy(300, 300))
        yaws = [0] + [it.look.yaw for it in proposals]
        first_shot = next(frame for frame, it in enumerate(proposals) if it.trigger)
        return first_shot, max(abs(wrap(b - a)) for a, b in pairwise(yaws)), statistics.pstdev(yaws[30:])

    novice, expert = measured(0), measured(1)
    assert novice[0] >= 7 and 1 <= expert[0] <= 2
    assert novice[1] == pytest.approx(18) and 40 < expert[1] <= 72
    assert novice[2] > 4 and 0.2 < expert[2] < 1


def test_it_weaves_while_fighting_and_steps_out_of_a_projectiles_way():
    stage = Stage("engage")
    sides = [it.move.yaw > 0 for it in stage.play(100, enemy())[5:]]
    assert 6 <= len(list(groupby(sides))) <= 25
    for offset in (30, -30):
        rocket = Thing(9, Kind.PROJECTILE, "rocket", (200, offset, 0), (-650, 0, 0))
        assert all(direction(it.move.yaw)[1] * offset < 0 for it in stage.play(15, enemy(), rocket))


def test_it_hops_and_pauses_as_often_as_it_is_set_to_but_never_pauses_in_a_fight():
    moves = [it.move for it in Stage("run around", hops=30, pauses=0.25).play(3000)]
    running_minutes = sum(move.speed > 0 for move in moves) / 600
    assert running_minutes / 5 == pytest.approx(0.75, abs=0.07)
    assert sum(move.rise for move in moves) / running_minutes == pytest.approx(30, rel=0.25)
    assert all(it.move.speed for it in Stage("engage", pauses=0.9).play(50, enemy()))


def test_it_never_dodges_into_lava():
    lava_on_the_left = (False, False, True, False, True, False, False)
    stage = Stage("engage", skill=1)
    assert all(stage.show(enemy(), hazards=lava_on_the_left).move.yaw <= 0 for _ in range(50))


def test_it_jumps_a_low_obstacle_and_turns_from_a_wall():
    ranges = (30.0, 32.0, 32.0, 42.0, 42.0, 60.0, 900.0, 60.0, 200.0, 200.0)
    log = Stage("run around").show(ranges=ranges, range_above=600.0).move
    wall = Stage("run around").show(ranges=ranges, range_above=30.0).move
    assert (log.yaw, log.rise) == (0, 1)
    assert (wall.yaw, wall.rise) == (-90, 0)


def test_collecting_goes_for_what_is_needed():
    health, weapon = (
        Thing(5, Kind.HEALTH, "health", (0, 900, 0)),
        Thing(6, Kind.WEAPON, "gun", (0, -900, 0), slot=1),
    )
    for me, yaw in (({"health": 30}, 90), ({"shots": UNARMED}, -90)):
        stage = Stage("collect items").at_a_crossroads()
        stage.me = replace(stage.me, **me)
        assert stage.show(health, weapon).move.yaw == pytest.approx(yaw, abs=5)


def test_escaping_leads_away_and_holds_fire():
    for seed in range(5):
        proposals = Stage("escape", seed=seed).at_a_crossroads().play(8, enemy())
        assert all(abs(it.move.yaw) > 80 and not it.trigger for it in proposals)


def test_engaging_with_nobody_in_view_follows_a_sound():
    shot = Heard(0, "shot", (0, -880, 0))
    assert Stage("engage").at_a_crossroads().show(heard=(shot,)).move.yaw == pytest.approx(-90, abs=5)


def test_of_several_opponents_it_takes_the_threat_and_else_the_wounded():
    def aim(*enemies, wounded=None):
        stage = Stage("engage", skill=1)
        stage.show()
        for _ in range(3 if wounded else 0):
            stage.agent.rewarded(Hit(0, 0, 0, victim=wounded))
        return stage.play(10, *enemies)[-1].look.yaw

    left, right = enemy(300, 150, yaw=0), enemy(320, -160, yaw=0, number=3)
    assert aim(left, right) > 20
    assert aim(left, replace(right, yaw=153)) < -20
    assert aim(left, right, wounded=3) < -20


def test_when_weak_it_stays_out_of_others_fight_until_provoked():
    fighters = enemy(400, 150, yaw=-90), enemy(400, -150, yaw=90, number=3)
    assert any(it.trigger for it in Stage("engage").play(10, *fighters))
    stage = Stage("engage")
    stage.me = replace(stage.me, health=30)
    assert all(it.layer == "escape" and not it.trigger for it in stage.play(10, *fighters))
    stage.agent.hurt(Hurt(stage.time, 5, (0, 0, 0)))
    assert any(it.trigger for it in stage.play(10, *fighters))
