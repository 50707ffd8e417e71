"""The camera on what the real servers show to a player."""

import math

import numpy as np
import pytest

import cams
from dca_nodes.angles import direction
from dca_nodes.games.api import Hosting
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from dca_nodes.match.seat import Observer
from dca_nodes.match.societies import in_game
from dca_nodes.messages import Percept, Terrain
from dca_nodes.vision import Camera, Label


class Film(Observer):
    types = (Percept, Terrain)

    def __init__(self):
        self.solids, self.alone, self.meetings = None, [], []

    def see(self, batch, seconds):
        for message in (seen.message for seen in batch):
            if isinstance(message, Terrain):
                self.solids = message.solids
            elif isinstance(message, Percept) and message.me.alive:
                (self.meetings if message.enemies else self.alone).append(message)


@pytest.mark.parametrize(("name", "arena"), [("quake2", "courtyard"), ("openarena", "q3dm6ish")])
def test_an_enemy_in_the_percept_has_pixels_at_its_bearing_and_distance(name, arena):
    game, film = find_game(name), Film()
    society = in_game(cams.load_society("planner"), game)
    with (
        game.host(game.read_map(arena), Hosting(lockstep=True, players=2)) as session,
        Match(session) as match,
    ):
        match.seat(society.configure("body", name="one"), film)
        match.seat(society.configure("body", name="other"))
        match.join()
        match.play(lambda: (len(film.meetings) >= 40 and film.alone) or match.seconds > 120)
    camera, found = Camera(film.solids), 0
    assert film.alone and not any(Label.ENEMY in camera.see(now).labels for now in film.alone)
    for now in film.meetings:
        me, view = now.viewer, camera.see(now)
        offset = np.subtract(now.enemies[0].position, me.eye)
        ahead, left = offset @ direction(me.yaw, me.pitch), offset @ direction(me.yaw + 90)
        if (shown := view.labels == Label.ENEMY).any():
            found += 1
            lefts = (79.5 - np.nonzero(shown)[1].mean()) / 80 * math.tan(math.radians(53))
            assert lefts * ahead == pytest.approx(left, abs=20 + ahead / 40)
            assert (np.median(view.depth[shown]) / 4) ** 2 == pytest.approx(ahead, abs=30 + ahead / 40)
    assert found >= 36  # An enemy at the very edge of the screen or of a wall may have no pixel.
