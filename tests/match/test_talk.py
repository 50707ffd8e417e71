"""Team-mates on the real server, and giving a society talk."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

import cams
from cams._society.file import to_toml
from dca_nodes.cli import app
from dca_nodes.errors import BadInput
from dca_nodes.games.quake2.game import Quake2Session
from dca_nodes.games.quake2.percept.teams import SKIN_TEAMS
from dca_nodes.games.quake2.server import Server
from dca_nodes.games.registry import find_game
from dca_nodes.match.aim import aim_of, with_aim
from dca_nodes.match.loop import Match
from dca_nodes.match.societies import senses_of
from dca_nodes.match.talk import parse_talk, with_talk
from dca_nodes.messages import Action, Look, Situation
from tests.puppet import Puppet, Stage, room

FARTHEST = 512


class Listener(Puppet):
    types = (*Puppet.types, Situation)

    def see(self, batch, seconds):
        super().see(batch, seconds)
        self.seen = next((it.message for it in batch if isinstance(it.message, Situation)), None)


def player(name, team):
    senses = senses_of(find_game()).configure("body", name=name, skin=f"male/{team}")
    nodes = senses.nodes | {"memory": cams.Node("memory", {"file": ":memory:"})}
    return with_talk(replace(senses, nodes=nodes, links=(*senses.links, ("percept", "memory"))), "everyone")


@pytest.mark.parametrize("order", [("ann", "bob", "foe"), ("foe", "bob", "ann")])
def test_a_team_mate_hears_of_an_enemy_in_the_next_frame_whatever_its_seat(order):
    level = room()
    level.start((600, 200, 0))
    level.start((600, -200, 0))
    with Server(deathmatch=True, players=3, dmflags=FARTHEST | SKIN_TEAMS) as server:
        server.load(level.name, level.bsp())
        with Match(Quake2Session(server)) as match:
            seated = {it: Listener(match, player(it, "major" if it == "foe" else "grunt")) for it in order}
            ann, bob, foe = (seated[it] for it in ("ann", "bob", "foe"))
            match.join()
            stage, ages = Stage(match, [ann, bob, foe]), set()
            towards, away = ann.facing(foe.now.me.position), Look(bob.facing(foe.now.me.position).yaw + 180)
            stage.do(Action(look=towards), Action(look=away), frames=10)
            for _ in range(4):
                stage.do()
                (sighting,) = bob.seen.told
                ages.add(round(bob.now.time - sighting.time, 3))
    assert (sighting.source, sighting.thing.label, bob.now.enemies, ages) == ("ann", "foe", [], {0.1, 0.2})
    assert [it.name for it in ann.seen.mates] == ["bob"] and not ann.seen.told
    assert foe.seen.mates == foe.seen.told == ()


@pytest.mark.parametrize("name", sorted(set(cams.shipped_societies()) - {"human"}))
def test_every_shipped_bot_can_talk_under_human_aim_and_stop(name):
    society = with_aim(cams.load_society(name), "human")
    talking = with_talk(with_talk(society, "red"), "blue", 0.5)
    assert talking.bridges() == ["talk"] * ("memory" in society.nodes)
    assert aim_of([talking]) == "human"
    assert with_talk(talking, "blue", None) == society


@pytest.mark.parametrize("end", ["body", "percept", "effector"])
def test_under_human_aim_no_other_society_may_reach_the_games_own_nodes(end):
    society = with_talk(cams.load_society("planner"), "red")
    society = replace(society, links=(*society.links, ("talk", end)), idle=(("talk", end),))
    with pytest.raises(BadInput, match=f"another society reach the {end}; remove the link"):
        with_aim(society, "human")


class Witness(cams.Agent):
    """Notes in a file whom its memory has heard from."""

    class Config(cams.Config):
        file: cams.HostPath = ""

    @cams.on(Situation)
    def note(self, seen):
        with Path(self.config.file).open("a") as file:
            file.writelines(f"{seen.now.me.name} hears {it.name}\n" for it in seen.mates)


@pytest.mark.parametrize("pace", [(), ("--real-time",)], ids=["lockstep", "real-time"])
def test_a_duel_gives_talk_to_one_side_only_and_records_that(pace, tmp_path):
    society, heard = cams.load_society("reflex").with_name("bot"), tmp_path / "heard"
    nodes = society.nodes | {"witness": cams.Node(f"{__file__}:Witness", {"file": str(heard)})}
    society = replace(society, nodes=nodes, links=(*society.links, ("memory", "witness")))
    (bot := tmp_path / "bot.toml").write_text(to_toml(society))
    sides = (bot if pace else f"{bot},{bot}", f"{bot},{bot}")
    options = "--mode", "teams", "--minutes", 0.04, "--talk", "off,0.3", "--out", tmp_path / "out"
    words = ["duel", *map(str, (*sides, *options, *pace)), "--traced=0", "--json"]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    _, talking = teams = json.loads(result.stdout)["teams"]
    assert [it["talk"] for it in teams] == [None, 0.3]
    first, second = talking["players"]
    assert set(heard.read_text().splitlines()) == {f"{first} hears {second}", f"{second} hears {first}"}


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("duel reflex reflex --talk on", "add --mode teams"),
        ("play reflex --mate 127.0.0.1:7500", "as in bob@10.0.0.2:7500"),
        ("play reflex --talk off --listen 127.0.0.1:7500", "are for talk"),
        ("play reflex --team red", "leave out --team"),
    ],
)
def test_talk_that_cannot_be_is_refused(words, advice):
    with pytest.raises((BadInput, cams.SocietyError), match=advice):
        CliRunner().invoke(app, words.split(), catch_exceptions=False)


def test_the_setting_is_one_for_all_sides_or_one_for_each():
    assert (parse_talk("On", 2), parse_talk("off, 0.5", 2)) == ([0.0, 0.0], [None, 0.5])
    for text in ("", "loud", "-1", "nan", "11", "on,on,on"):
        with pytest.raises(BadInput, match="--talk"):
            parse_talk(text, 2)
