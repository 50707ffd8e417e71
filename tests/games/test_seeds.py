"""A seed decides the game, on the real servers."""

import pytest
from msgspec.structs import replace

import cams
from dca_nodes.games.api import Hosting
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from dca_nodes.match.seat import Observer
from dca_nodes.match.societies import in_game
from dca_nodes.messages import Percept
from tests.quake2_support import joined, play


class Percepts(Observer):
    types = (Percept,)

    def __init__(self):
        self.all = []

    def see(self, batch, seconds):
        self.all += [replace(it.message, episode=0) for it in batch if isinstance(it.message, Percept)]


def percepts(name, seed, frames, *, players=1, bots=0):
    game, seen = find_game(name), Percepts()
    hosting = Hosting(True, players + bots, seed=seed)
    with game.host(game.read_map(game.arenas[0]), hosting) as session, Match(session) as match:
        if bots:
            session.add_bots(bots)
        for _ in range(players):
            match.seat(in_game(cams.load_society("reflex"), game), seen)
        match.join()
        for _ in range(frames):
            match.step()
    return seen.all


def spawns(seed):
    """Where a lone player begins in Quake II, and where it comes back after each of three deaths."""
    game, places = find_game(), []
    with (
        game.host(game.read_map("courtyard"), Hosting(True, seed=seed)) as session,
        joined(session.server) as client,
    ):
        places.append(client.frame.player.origin[:2])
        while len(places) < 4:
            while not client.frame.player.dead:
                client.command("kill")
                play(session.server, client, frames=5)
            while client.frame.player.dead:
                play(session.server, client)
            places.append(client.frame.player.origin[:2])
    return places


def test_a_seed_decides_the_spawns_and_respawns_of_quake2():
    first, again, *others = (spawns(seed) for seed in (0, 0, 1, 2, 2**31))
    assert first == again
    for life in range(len(first)):
        assert len({it[life] for it in (first, *others)}) > 1


@pytest.mark.parametrize(("name", "players", "bots"), [("quake2", 2, 0), ("openarena", 1, 1)])
def test_the_same_seed_gives_the_same_game(name, players, bots):
    first, again, other = (percepts(name, seed, 200, players=players, bots=bots) for seed in (5, 5, 13))
    assert any(it.enemies for it in first)
    assert first == again
    assert [it.me for it in first] != [it.me for it in other]
    assert first[0].level == other[0].level
