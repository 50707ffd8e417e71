"""Late actions on the real server. In lockstep, so that a delay is a number of frames and not a timing."""

import math
from collections import deque
from random import Random

import pytest
from msgspec.structs import replace

import cams
from dca_nodes.games.quake2.game import Quake2Session
from dca_nodes.games.quake2.levels import Box
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.games.quake2.messages import View
from dca_nodes.games.quake2.percept.prediction import keys_of, stance_of
from dca_nodes.games.quake2.protocol import Move as Command
from dca_nodes.games.referee import judge
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from dca_nodes.messages import Action, Kind, Look, Move, Physique
from dca_nodes.navigation.movement import advance
from dca_nodes.nodes.foresight import Foresight
from tests.puppet import room, staged
from tests.quake2_support import joined, play


class Far:
    """Gives the first puppet its actions some frames late."""

    def __init__(self, stage, frames):
        self._stage, self._frames, self._ticks = stage, frames, deque()

    def do(self, action, *others):
        me = self._stage.me
        self._ticks.append((me.seat.tick, action))
        if len(self._ticks) > self._frames:
            tick, late = self._ticks.popleft()
            me.runner.inject("effector", late, tick=tick)
        return self._stage.do(None, *others)


@pytest.mark.parametrize(("frames", "is_used"), [(3, True), (4, False)])
def test_a_late_action_is_used_up_to_the_stated_age(frames, is_used):
    with staged(room(), action_age=0.3) as stage:
        far = Far(stage, frames)
        for _ in range(frames + 10):
            far.do(Action(Move(0)))
        assert stage.me.view.frame.player.origin[0] == pytest.approx(300 * is_used, abs=1)
        assert (stage.me.runner.counts("body").missed > 0) is not is_used


def test_a_percept_is_for_the_moment_at_which_its_action_lands_and_stops_at_walls():
    with staged(room(length=400), action_age=0.5) as stage:
        far, promised, reached = Far(stage, 2), [], []
        for _ in range(20):
            now = far.do(Action(Move(0), Look(0)))
            promised.append(now.me.position[0])
            reached.append(stage.me.view.frame.player.origin[0])
        assert now.lead == 0.2 and reached[-1] == pytest.approx(384, abs=0.2)
        assert promised[2:-2] == pytest.approx(reached[4:], abs=0.2)


def test_a_player_in_view_is_led_and_one_behind_a_wall_is_not_shown():
    level = room()
    level.start((600, 200, 0), facing=180)
    level.block(Box(500, -256, 0, 532, -100, 256))
    with staged(level, players=2, action_age=0.5) as stage:
        far, other, led, reached = Far(stage, 2), stage.puppets[1], [], []
        for _ in range(3):
            far.do(Action(look=Look(0)))
        for _ in range(16):
            far.do(Action(look=Look(0)), Action(Move(-90)))
            led.append([thing.position[1] for thing in stage.me.sees(Kind.PLAYER)])
            reached.append(other.now.me.position[1])
        assert [y for (y,) in led[1:9]] == pytest.approx(reached[3:11], abs=0.5)
        assert led[-1] == []


def test_wild_moves_are_foreseen_as_the_server_makes_them(serve):
    level = room()
    level.block(Box(100, -256, 0, 1024, 256, 16))
    level.block(Box(200, -100, 0, 300, 100, 48))
    level.block(Box(-128, 100, 40, 0, 256, 256))
    geometry, server, chance = read_bsp(level.bsp()).geometry(), serve(level.bsp()), Random(1)
    with joined(server) as client:
        errors = []
        for _ in range(600):
            if len(errors) % 4 == 0:
                forward, side, up = (chance.choice((300, 0, -300)) for _ in range(3))
                move = Command(chance.uniform(-180, 180), chance.uniform(-80, 80), forward or 150, side, up)
            stance = advance(stance_of(client.frame.player), keys_of(move), geometry, Physique())
            play(server, client, move)
            errors.append(math.dist(stance.position, client.frame.player.origin))
        assert sum(error > 1 for error in errors) <= 6


@pytest.mark.parametrize("number", [30, 31, 35, 38], ids=["jumps", "crouching", "ladder", "water"])
def test_a_far_planner_knows_where_it_will_be_and_finds_the_cd(serve, monkeypatch, number):
    played, promised, errors = find_game().ladder_map(number, 1), {}, []
    correct = Foresight.correct

    def watched(self, seen, navigator):
        now = (seen := correct(self, seen, navigator)).now
        promised[round(now.time + now.lead, 1)] = now.me.position
        return seen

    monkeypatch.setattr(Foresight, "correct", watched)
    server, planner = serve(played.data), cams.load_society("planner")
    cut = replace(planner, links=tuple(link for link in planner.links if link != ("action", "effector")))
    with Match(Quake2Session(server)) as match:
        match.session.settings["action_age"] = 0.5
        seat, under_way = match.seat(cut, awaited=Action), deque()
        match.join()
        while not (outcome := judge(seat.now, played)):
            under_way += [seen for seen in seat.batch if isinstance(seen.message, Action)]
            while len(under_way) > 2:
                late = under_way.popleft()
                seat.live.inject("effector", late.message, tick=late.tick)
            match.step()
            for view in (seen.message for seen in seat.batch if isinstance(seen.message, View)):
                if view.time in promised:
                    errors.append(math.dist(promised[view.time], view.frame.player.origin))
    assert outcome.verdict == "found"
    assert sum(error < 2 for error in errors) > 0.8 * outcome.seconds * 10
