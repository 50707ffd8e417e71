"""The one loop, on the real Quake II server."""

import pytest

import cams
from dca_nodes.errors import Failure
from dca_nodes.games.api import Entered, Hosting, Joining, Snapshot
from dca_nodes.games.registry import find_game, game_of
from dca_nodes.match.conformance import check_game
from dca_nodes.match.loop import Match
from dca_nodes.match.observers import Verdicts
from dca_nodes.match.seat import Observer
from dca_nodes.match.societies import in_game
from dca_nodes.messages import Action

REFLEX = cams.load_society("reflex")


class Log(Observer):
    types = (Action,)

    def __init__(self):
        self.messages, self.times = [], []

    def see(self, batch, seconds):
        self.messages += [seen.message for seen in batch]
        self.times.append(seconds)

    def of(self, kind):
        return [message for message in self.messages if isinstance(message, kind)]


@pytest.mark.parametrize("lockstep", [True, False])
def test_observers_follow_a_player_from_level_to_level_on_one_clock(lockstep):
    game = find_game()
    first, second = (game.ladder_map(99, seed).within(0.5) for seed in (1, 2))
    with game.host(first, Hosting(lockstep)) as session, Match(session) as match:
        verdicts, log = Verdicts(session, first, [second]), Log()
        match.seat(REFLEX, verdicts, log)
        while not verdicts.is_over:
            match.join()
            match.step()
    assert [it.verdict for it in verdicts.outcomes] == ["out of time"] * 2
    assert [it.map_id for it in log.of(Entered)] == [first.id, second.id]
    assert len({it.episode for it in log.of(Snapshot)}) == 2
    assert log.times == sorted(log.times) and 0 < log.times[-1] == match.seconds
    if lockstep:
        assert (match.seconds, len(log.of(Action))) == (1.0, len(log.of(Snapshot)))


def test_in_lockstep_no_frame_runs_before_the_first_is_answered_however_often_the_handshake_is_repeated():
    game = find_game()
    with game.host(game.read_map("courtyard"), Hosting(True)) as session, Match(session) as match:
        seat = match.seat(cams.load_society("reflex"))
        receive, admitted, repeats = seat._tap.receive, session.admitted, []

        def repeat_if_admitted():
            if count := admitted():
                repeats.extend([cams.Seen("body", None, Joining("again"))] * 3)
            return count

        session.admitted = repeat_if_admitted
        seat._tap.receive = lambda timeout: [repeats.pop()] if repeats else receive(timeout)
        match.join()
        assert (seat.now.time, seat.live.counts("body").ticks) == (0.0, 1)


def test_a_player_who_gets_no_frames_ends_the_match():
    game = find_game()
    with game.host(game.read_map("courtyard"), Hosting()) as session, Match(session, patience=0.3) as match:
        match.seat(REFLEX.paused(["body"], True))
        with pytest.raises(Failure, match="reflex gets no frames"):
            match.join()


def test_a_society_is_known_by_its_body_and_changes_game_without_its_password():
    falcon, quake2, ut2004 = cams.load_society("falcon"), find_game(), find_game("UT2004")
    theirs = in_game(falcon.configure("body", password="word", name="kept"), ut2004)
    assert (game_of(theirs), theirs.nodes["body"].config) == (ut2004, {"password": "", "name": "kept"})
    assert [it.agent for it in in_game(theirs, quake2).nodes.values()] == [
        it.agent for it in falcon.nodes.values()
    ]
    assert game_of(falcon.with_agent("body", "dca_nodes.games.quake2.body:Body")) is quake2
    assert game_of(cams.Society.of({"alone": "memory"})).name == ""


def test_the_conformance_check_raises_what_it_finds(monkeypatch):
    monkeypatch.setattr(find_game(), "rate", 20)
    with pytest.raises(Failure, match=r"rate: `rate` is 20, but percepts come every 0\.1 s"):
        check_game("quake2")
