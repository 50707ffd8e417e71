import pytest

from dca_nodes.games.quake2.messages import Controls, View
from dca_nodes.games.quake2.percept.entities import EntityReader
from dca_nodes.games.quake2.percept.events import EventTracker
from dca_nodes.games.quake2.percept.teams import MODEL_TEAMS, SKIN_TEAMS, friends_of
from dca_nodes.games.quake2.protocol import (
    PLAYER_MODEL,
    ConfigIndex,
    EntityState,
    Frame,
    LevelEntered,
    Move,
    PlayerState,
)
from dca_nodes.games.quake2.spectator import Quake2Spectator
from dca_nodes.messages import Action, Died, Hit, Hurt, Killed, Look, Player
from tests.puppet import room, staged

FARTHEST = 512


def pair(skin, **settings):
    """Two players, who face each other. One wears the usual skin."""
    level = room()
    level.start((320, 0, 0), facing=180)
    level._entity("info_player_coop", origin=(320, 0, 24), angle=180)
    return staged(level, 2, skins=("male/grunt", skin), settings=settings)


@pytest.mark.parametrize(
    ("skin", "settings", "are_friends"),
    [
        ("male/grunt", {}, False),
        ("female/grunt", {"dmflags": FARTHEST | SKIN_TEAMS}, True),
        ("male/major", {"dmflags": FARTHEST | SKIN_TEAMS}, False),
        ("male/major", {"dmflags": FARTHEST | MODEL_TEAMS}, True),
        ("female/grunt", {"dmflags": FARTHEST | MODEL_TEAMS}, False),
        ("female/athena", {"deathmatch": 0, "coop": 1}, True),
    ],
)
def test_a_friend_is_no_enemy_and_is_not_fired_at(skin, settings, are_friends):
    with pair(skin, **settings) as stage:
        stage.do(Action(look=Look(0), trigger=True), frames=15)
        now, other = stage.me.now, stage.puppets[1]
        assert (len(now.friends), len(now.enemies)) == (are_friends, not are_friends)
        assert bool(other.happened(Hurt)) != are_friends
        (seen,), them = (*now.friends, *now.enemies), other.now.me
        assert (seen.name, seen.id, seen.label, seen.team) == ("player", them.id, them.name, them.team)
        assert them.name and them.id != now.me.id
        assert bool(them.team and them.team == now.me.team) == are_friends
        assert now.clock == other.now.clock > now.time


def test_a_spectator_knows_the_side_of_a_player_who_is_out_of_sight():
    with pair("male/major", dmflags=FARTHEST | SKIN_TEAMS) as stage:
        spectator = Quake2Spectator()
        tap = stage.me.runner.tap({"body": spectator.types})
        stage.do(Action(look=Look(180)), frames=2)
        *_, snapshot = (it for seen in tap.receive() for it in spectator.read(seen.message))
        assert not stage.me.now.enemies
        assert [it.team for it in snapshot.scene(set()).objects if it.label] == ["major"]


def test_a_friend_who_is_killed_is_no_hit_and_no_kill():
    with pair("male/grunt", dmflags=FARTHEST | SKIN_TEAMS) as stage:
        me, friend = stage.puppets
        for _ in range(100):  # The keys go past the effector, which would hold its fire.
            me.runner.inject("body", Controls(Move(attack=True)), tick=me.seat.tick)
            stage.do(None)
        assert friend.happened(Died)
        assert not me.happened(Hit | Killed)


def test_a_change_of_the_rules_is_noticed():
    with pair("male/grunt") as stage:
        assert stage.do(Action(look=Look(0))).enemies
        stage.server.command(f"dmflags {SKIN_TEAMS}")
        stage.until(lambda: stage.me.now.friends and not stage.me.now.enemies)


@pytest.mark.parametrize(
    ("game", "rules", "skins", "friends"),
    [
        ("ctf", {}, ["male/ctf_r", "female/ctf_r", "male/ctf_b", "male/grunt"], {2}),
        ("ctf", {}, ["male/grunt", "male/grunt"], set()),
        ("", {}, ["male/ctf_r", "male/ctf_r"], set()),
        ("tdm", {"gamename": "OpenTDM"}, ["male/grunt", "female/jezebel", "male/grunt"], {3}),
        ("", {"dmflags": "many"}, ["male/grunt", "male/grunt"], set()),
    ],
)
def test_mods_mark_their_teams_by_skin(game, rules, skins, friends):
    names = {ConfigIndex.PLAYERS + slot: f"someone\\{skin}" for slot, skin in enumerate(skins)}
    assert friends_of(LevelEntered("map", "", 0, 1, 8, game, names), names, rules) == friends


@pytest.mark.parametrize(("friends", "kills"), [({2}, 0), (set(), 1)])
def test_a_point_for_landing_on_a_friend_is_no_kill(friends, kills):
    reader, tracker, events = EntityReader({}, 1, frozenset(friends)), EventTracker(0), []
    for score, others in enumerate([(EntityState(2, PLAYER_MODEL, solid=8290),), ()]):
        view = View(0, score / 10, Frame(score, PlayerState(), others), {}, "", ())
        events += tracker.update(view, Player((0, 0, 0), score=score), reader.read(view.frame)[0], reader)
    assert sum(isinstance(it, Killed) for it in events) == kills
