"""Those who join a duel in real time."""

import contextlib

from dca_nodes.evaluation.duel.play import Duel, run_duel
from dca_nodes.games.api import Mode
from dca_nodes.games.openarena.game import OpenArena
from dca_nodes.match.lineup import Place


class Visited(OpenArena):
    """Its server has one player before the duel's own."""

    @contextlib.contextmanager
    def host(self, first, hosting):
        with super().host(first, hosting) as session:
            session.add_bot(1, name="Ann")
            yield session


def test_a_duel_in_real_time_has_room_for_a_visitor_and_names_them():
    game, lineup = Visited("openarena"), [Place(0, None, 1), Place(1, None, 1)]
    duel = Duel(game, [], game.map_for(Mode.DEATHMATCH, None), minutes=0.01, real_time=True, lineup=lineup)
    scores = run_duel(duel).scores
    assert [it.name for it in scores.players] == ["1-builtin1", "2-builtin1"]
    assert scores.visitors == ["Ann"]
