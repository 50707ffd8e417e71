"""Play in real time across a slow link, in each layout."""

import contextlib
import os
import subprocess

import pytest
from msgspec.structs import replace

import cams
from benchmarks.delay import split_planner
from dca_nodes.games.quake2.messages import View
from dca_nodes.games.quake2.server import Server
from dca_nodes.games.quake2.spectator import snapshot_of
from dca_nodes.games.referee import judge
from dca_nodes.games.registry import find_game
from dca_nodes.messages import Action, Moved, Percept
from deploy.link import entered
from deploy.namespaces import serving
from tests.cams.support import ROOT, code_blocks
from tests.dca_support import wait_for
from tests.link_support import require_namespaces, two_namespaces


@contextlib.contextmanager
def game_across(played, **conditions):
    """The test itself is on the game host."""
    with (
        two_namespaces(**conditions) as link,
        entered(link.game.namespace),
        Server(lockstep=False, deathmatch=played.deathmatch, bind=link.game.address) as server,
    ):
        server.load(played.name, played.data)
        yield link, server


@contextlib.contextmanager
def split(link, server, home, covered=False):
    society = replace(split_planner(covered), host_timeout=60.0).configure("body", server=server.address)
    there = os.environ | {"CAMS_HOME": str(home / "ai")}
    with serving(link.ai, there), cams.launch(society, paused=True) as live:
        yield live


def first(tap, condition, what):
    return wait_for(lambda: [it.message for it in tap.receive(0.1) if condition(it.message)], what)[0]


@pytest.mark.parametrize("conditions", [{"delay": 200}, {"delay": 40, "jitter": 20, "loss": 2}], ids=str)
def test_a_split_planner_finds_the_cd(conditions, cams_home):
    played = find_game().ladder_map(9, 1)
    with game_across(played, **conditions) as (link, server), split(link, server, cams_home) as live:
        tap = live.tap({"body": [View]})
        live.resume()
        last = first(tap, lambda view: judge(snapshot_of(view), played), "a verdict")
        assert judge(snapshot_of(last), played).verdict == "found"
        assert live.client.ps().ticks.age > conditions["delay"] / 2000


def test_a_society_far_from_the_server_measures_the_distance_and_foresees_its_moves():
    with (
        game_across(find_game().read_map("courtyard"), delay=200) as (link, server),
        entered(link.ai.namespace),
        cams.launch(cams.load_society("reflex").configure("body", server=server.address)) as live,
    ):
        tap, promised, kept = live.tap({"body": [View], "percept": [Percept]}), {}, set()

        def promises_kept():
            for seen in tap.receive(0.1):
                match seen.message:
                    case Percept(time=time, lead=lead, me=me) if lead >= 0.2 and any(me.velocity):
                        promised[round(time + lead, 1)] = pytest.approx(me.position, abs=1)
                    case View(time=time, frame=frame) if promised.get(time) == frame.player.origin:
                        kept.add(frame.player.origin)
            return len(kept) >= 15

        wait_for(promises_kept, "the player to be where it expected")
        assert wait_for(lambda: live.client.ps().ticks.round_trip, "a round trip") >= 0.2


def test_a_reflex_beside_the_game_covers_for_the_planner_while_the_link_stalls(cams_home):
    with (
        game_across(find_game().read_map("courtyard"), delay=120) as (link, server),
        split(link, server, cams_home, covered=True) as live,
    ):
        actions, moves = live.tap({"action": [Action]}), live.tap({"body": [Moved]})
        live.resume()
        first(actions, lambda action: action.winners.get("move") == "planner", "the planner to play")
        link.set(stall=True)
        for _ in range(10):
            first(actions, lambda action: action.winners.get("move") == "reflex", "the reflex to play")
        moves.receive()
        first(moves, lambda moved: moved.age == 0, "an action that waited for no one")
        link.set(stall=False)
        first(actions, lambda action: action.winners.get("move") == "planner", "the planner to be back")


def test_the_manuals_commands_try_a_link():
    require_namespaces()
    script = code_blocks("delay.md", "sh")[0]
    done = subprocess.run(["timeout", "200", "bash", "-ec", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert '"stall": true' in done.stdout and '"move":"planner"' in done.stdout
