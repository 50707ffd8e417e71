import math
import socket

import pytest

import cams
from dca_nodes.games.quake2.levels import Box
from dca_nodes.messages import Action, Fired, Look, Move
from tests.puppet import room, staged


def test_the_legs_go_where_they_are_told_wherever_the_head_looks():
    with staged(room()) as stage:
        me = stage.do(Action(Move(yaw=90, speed=0.5), Look(200, 30)), frames=10).me
        assert me.position[:2] == pytest.approx((0, 150), abs=3)
        assert (me.yaw, me.pitch) == pytest.approx((-160, 30), abs=0.1)
        assert stage.do(Action()).me.yaw == pytest.approx(-160, abs=0.1)


def test_a_held_jump_jumps_again_and_a_crouch_lowers_the_eyes():
    with staged(room()) as stage:
        rising = [stage.do(Action(Move(speed=0, rise=1))).me.velocity[2] > 150 for _ in range(25)]
        assert sum(rising) >= 3
        me = stage.do(Action(Move(speed=0, rise=-1)), frames=12).me
        assert me.crouched and me.eye[2] < me.position[2]


def test_without_commands_the_body_stops_running_and_firing_but_still_falls():
    level = room()
    level.room(Box(200, -256, -16, 1024, 256, 0))
    with staged(level) as stage:
        stage.until(lambda: stage.me.now.me.position[0] > 150, Action(Move(0), trigger=True))
        assert not stage.do(Action(Move(0, rise=1), trigger=True)).me.on_ground
        stage.do(None, frames=15)
        shots, stood = len(stage.me.happened(Fired)), stage.me.now.me
        assert stood.on_ground and stood.position[2] < 24
        assert stage.do(None, frames=15).me.position == stood.position
        assert len(stage.me.happened(Fired)) == shots > 0


def test_an_answer_to_an_earlier_frame_is_not_acted_on():
    with staged(room()) as stage:
        earlier = stage.me.seat.tick
        stage.do()
        stage.me.runner.inject("effector", Action(Move(0)), tick=earlier)
        assert stage.do(None, frames=2).me.position[0] == 0


@pytest.mark.parametrize(
    "action",
    [
        Action(Move(math.nan)),
        Action(look=Look(math.inf)),
        Action(weapon=99),
        Action(Move(0, speed=-5), weapon=4),
    ],
)
def test_nonsense_from_a_mind_leaves_the_player_standing(action):
    with staged(room()) as stage:
        before = stage.me.now.me
        assert stage.do(action, frames=3).me == before


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ({"slots": [0, 0]}, "each of 0 to 9 once"),
        ({"server": "here:http"}, "HOST:PORT"),
        ({"name": "a;b"}, "name"),
        ({"action_age": -1}, "action_age"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_starts(setting, complaint):
    with pytest.raises(cams.SocietyError, match=f"body.*{complaint}"):
        cams.load_society("reflex").configure("body", **setting)


def test_only_a_first_life_gives_up_soon_on_a_silent_server(monkeypatch):
    monkeypatch.setattr("dca_nodes.games.quake2.body.TIMEOUT", 0.01)
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        society = cams.Society.of({"body": "quake2-body"}, [])
        society = society.configure("body", server=f"127.0.0.1:{silent.getsockname()[1]}")
        with cams.Runner(society) as later, cams.Runner(society) as first:
            later.agent("body").restore(1234, 1)
            with pytest.raises(cams.Fatal):
                while True:
                    later.step()
                    first.step(0.05)
            for _ in range(10):
                later.step(0.05)
