"""The manual's two-second thinker beside `reflex`, on the real Quake II server."""

from itertools import groupby

import pytest
from msgspec.structs import replace

import cams
from cams._tap import ProcessTap
from dca_nodes.games.api import Hosting
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from dca_nodes.match.seat import Observer
from dca_nodes.messages import Action, Percept
from tests.cams.support import code_blocks


class Log(Observer):
    types = (Action, Percept)

    def __init__(self):
        self.actions, self.places = [], []

    def see(self, batch, seconds):
        self.actions += [seen.message for seen in batch if isinstance(seen.message, Action)]
        self.places += [seen.message.me.position for seen in batch if isinstance(seen.message, Percept)]


def play(tmp_path, until, *, lockstep, processes):
    [code] = [each for each in code_blocks("agents.md", "python") if each.startswith("# ponderer.py")]
    (tmp_path / "ponderer.py").write_text(code)
    reflex, game = cams.load_society("reflex"), find_game()
    nodes = reflex.nodes | {"slow": cams.Node(f"{tmp_path}/ponderer.py:Ponderer", priority=20)}
    society = replace(reflex, nodes=nodes, links=(*reflex.links, ("memory", "slow"), ("slow", "action")))
    with game.host(game.read_map("courtyard"), Hosting(lockstep)) as session, Match(session) as match:
        live = match.seat(society, log := Log(), processes=processes).live
        match.join()
        match.play(lambda: until(log.actions))
        if processes:
            assert live.client.ps().node("slow").late == 0
    return log


def test_in_lockstep_it_steers_after_two_game_seconds_and_processes_play_the_same_game(tmp_path):
    # Among processes a tick's action can reach the observer a step late, together with the next.
    one, many = (
        play(tmp_path, lambda actions: len(actions) >= 45, lockstep=True, processes=it)
        for it in (False, True)
    )
    assert [each.winners["move"] for each in one.actions] == ["reflex"] * 20 + ["slow"] * 25
    assert [len(list(same)) for _, same in groupby(each.move for each in one.actions[20:])] == [20, 5]
    assert (many.actions[:45], many.places[:45]) == (one.actions, one.places[:45])


@pytest.mark.parametrize("processes", [False, True])
def test_in_real_time_reflex_plays_until_it_answers(tmp_path, processes):
    def has_steered(actions):
        return sum(each.layer == "ponder" for each in actions) >= 5

    log = play(tmp_path, has_steered, lockstep=False, processes=processes)
    winners = [each.winners["move"] for each in log.actions if each.winners]
    assert [name for name, _ in groupby(winners)] == ["reflex", "slow"]


def test_observers_get_all_of_the_last_tick_though_the_bodys_word_overtakes_it(monkeypatch):
    def overtaken(tap, timeout=0.0):
        came, held[:] = held[:], []
        for seen in receive(tap, 0.0 if came else timeout):
            (held if isinstance(seen.message, Action | Percept) else came).append(seen)
        return came

    receive, held, steps = ProcessTap.receive, [], iter(range(4, -1, -1))
    monkeypatch.setattr(ProcessTap, "receive", overtaken)
    game = find_game()
    with game.host(game.read_map("courtyard"), Hosting(True)) as session, Match(session) as match:
        match.seat(cams.load_society("reflex"), log := Log(), processes=True)
        match.join()
        match.play(lambda: not next(steps))
    assert (len(log.actions), len(log.places)) == (5, 5)
