"""A replay makes the calls that were made, however late or out of order they were."""

import itertools
import time
from collections.abc import Iterator

import pytest

import cams
from cams._reenacting import Script
from tests.cams.agents import Action, Chooser, Counter, Frame, Knock, Proposal
from tests.cams.support import node, society


class Tardy(Counter):
    """Takes several ticks over a third of its frames, and so skips others."""

    def decide(self, frame) -> Proposal:
        if self.random.random() < 0.3:
            time.sleep(self.config.ballast / 1000)
        return Proposal(frame.number, f"{len(self.knocks)} {self.terrain}")

    @cams.every(0.03)
    def forget(self) -> Iterator[Knock]:
        yield Knock(len(self.knocks))
        self.knocks.clear()


class Dice(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame) -> Proposal:
        return Proposal(frame.number, f"{self.random.random()} {self.sender()} {self.sent_at()}")


class Endless(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame) -> Iterator[Proposal]:
        for depth in itertools.count():
            time.sleep(0.001)
            yield Proposal(frame.number, str(depth))


class Sage(cams.Agent):
    @cams.think(Frame, lasts=0.1)
    def ponder(self, frame) -> Proposal:
        time.sleep(0.15)
        return Proposal(frame.number, "sage")


class Ranker(Chooser):
    def choose(self, answers) -> Action:
        return Action(self.tick, tuple(f"{it.node} {it.priority} {it.message.number}" for it in answers))


class Listening(Dice):
    knocks = 0

    @cams.on(Knock)
    def hear(self, knock) -> None:
        self.knocks += 1

    def decide(self, frame) -> Proposal:
        return Proposal(-self.knocks)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Begun in mid-play. Half way, the late decider is given a priority."""
    folder = tmp_path_factory.mktemp("replay")
    deciders = {"tardy": node(Tardy, ballast=70), "dice": Dice, "sage": Sage, "endless": Endless}
    playing = society(0.03, {"period": 0.02}, **deciders).with_node("action", agent=f"{__name__}:Ranker")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAMS_HOME", str(folder))
        with (
            cams.launch(playing.with_node("endless", deadline=0.005)) as live,
            cams.Recorder(live.client, folder / "play.mcap") as recorder,
        ):
            for priority in (7, 0):
                goal = recorder.count + 800
                while recorder.count < goal:
                    recorder.record(0.1)
                live.client.priority("tardy", priority)
    return cams.Recording(folder / "play.mcap")


@pytest.mark.parametrize("name", ["action", "tardy", "dice", "endless", "relay"])
def test_each_node_of_a_society_that_is_often_late_replays_as_it_ran(recording, name):
    result = cams.replay(recording, name, **({"ballast": 0} if name == "tardy" else {}))
    assert result.ticks > 20
    assert result.differences == []


def test_the_recording_has_late_answers_a_standing_one_and_a_change_of_priority(recording):
    chosen = [each.split() for action in recording.messages([Action]) for each in action.by]
    sent = [each for each in recording if (each.node, each.type) == ("tardy", "Proposal")]
    assert sum(name == "tardy" for name, *_ in chosen) < len(sent)
    assert {priority for name, priority, _ in chosen if name == "tardy"} == {"0", "7"}
    thoughts = [number for name, _, number in chosen if name == "sage"]
    assert len(thoughts) > len(set(thoughts))


def test_without_the_notes_the_same_recording_differs(recording, monkeypatch):
    monkeypatch.setattr(Script, "note_in", lambda *_: None)
    assert cams.replay(recording, "action").differences
    assert cams.replay(recording, "tardy", ballast=0).differences


def test_an_agent_that_takes_more_than_the_recorded_one_is_given_that_too(recording):
    heard = [-each.replayed for each in cams.replay(recording, "dice", Listening).differences]
    assert heard == sorted(heard)
    assert heard[-1] >= len(heard) - 1 > 20
