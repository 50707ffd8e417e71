"""A seed decides the game, on the real servers."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from msgspec.structs import replace

import cams
from dca_nodes.games.api import Hosting
from dca_nodes.games.episodes import Episodes
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from dca_nodes.match.seat import Observer
from dca_nodes.match.societies import in_game
from dca_nodes.messages import Percept
from tests.dca_support import alive, wait_for
from tests.quake2_support import joined, play


class Percepts(Observer):
    types = (Percept,)

    def __init__(self):
        self.all = []

    def see(self, batch, seconds):
        self.all += [replace(it.message, episode=0) for it in batch if isinstance(it.message, Percept)]


def percepts(game, session, frames, players=1, bots=0):
    """Those of `reflex`."""
    with Match(session) as match:
        seen = Percepts()
        for _ in range(bots):
            session.add_bot(3)
        for _ in range(players):
            match.seat(in_game(cams.load_society("reflex"), game), seen)
        match.join()
        for _ in range(frames):
            match.step()
    return seen.all


def spawns(session):
    """Where a lone player begins in Quake II, and where it comes back after each of two deaths."""
    with joined(session.server) as client:
        places = [client.frame.player.origin[:2]]
        while len(places) < 3:
            while not client.frame.player.dead:
                client.command("kill")
                play(session.server, client, frames=5)
            while client.frame.player.dead:
                play(session.server, client)
            places.append(client.frame.player.origin[:2])
    return places


def test_a_seed_decides_the_spawns_and_respawns_of_quake2():
    played = (game := find_game()).read_map("courtyard")
    with Episodes(game) as episodes:
        first, *others, again = (
            spawns(episodes.host(played, Hosting(True, seed=it))) for it in (0, 1, 2**31, 0)
        )
    assert first == again
    for life in range(len(first)):
        assert len({it[life] for it in (first, *others)}) > 1


@pytest.mark.parametrize(("name", "players", "bots"), [("quake2", 2, 0), ("openarena", 1, 1)])
def test_the_same_seed_gives_the_same_game_whatever_was_played_before(name, players, bots):
    game = find_game(name)
    played = game.read_map(game.arenas[0])
    with Episodes(game) as episodes:
        # In OpenArena, seeds that are 8 apart choose the same characters.
        first, other, again = (
            percepts(game, episodes.host(played, Hosting(True, 2, seed=seed)), 250, players, bots)
            for seed in (5, 13, 5)
        )
    assert any(it.enemies for it in first)
    assert first == again
    assert [it.me for it in first] != [it.me for it in other]
    assert first[0].level == other[0].level


def test_a_quake2_server_is_kept_until_the_rules_change_or_it_dies():
    game = find_game()
    level, arena = game.ladder_map(10, 1), game.read_map("courtyard")
    with Episodes(game) as episodes:
        session = episodes.host(level, Hosting(True))
        first = percepts(game, session, 30)
        assert episodes.host(level, Hosting(True, seed=2)) is session
        assert percepts(game, session, 30) == first
        process = psutil.Process(session.server.pid)
        session = episodes.host(arena, Hosting(True))
        assert session.server.deathmatch and not alive([process])
        (process := psutil.Process(session.server.pid)).kill()
        wait_for(lambda: not alive([process]), "its end")
        episodes.host(arena, Hosting(True)).step()


@pytest.mark.parametrize("name", ["quake2", "openarena"])
def test_sixteen_servers_start_at_once_and_outlive_their_threads(name):
    played = (game := find_game(name)).read_map(game.arenas[0])
    with ExitStack() as stack:
        with ThreadPoolExecutor(16) as threads:
            sessions = list(
                threads.map(stack.enter_context, [game.host(played, Hosting(True)) for _ in range(16)])
            )
        for session in sessions:
            session.step()
        assert len({it.address for it in sessions}) == 16
        processes = [psutil.Process(it.server.pid) for it in sessions]
    assert not alive(processes)
