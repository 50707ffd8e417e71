"""Those who join a duel in real time."""

import contextlib

import pytest

from dca_nodes.evaluation.duel.play import Duel, run_duel
from dca_nodes.evaluation.duel.visitors import visitors_among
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


@pytest.mark.parametrize(
    ("names", "visitors"),
    [
        (["2-reflex", "1-a-very-long-n"], []),
        (["1-tidied", "Ann", "12-full", "3-full"], ["Ann", "12-full", "3-full"]),
        (["1-a", "1-a-very-long-n", "2-full", "2-reflex"], ["1-a", "2-full"]),
        (["2-reflex", "2-reflex"], ["2-reflex"]),
    ],
)
def test_the_players_of_another_duel_on_the_same_server_are_visitors(names, visitors):
    assert visitors_among(names, ["1-a-very-long-name", "2-reflex"]) == visitors
