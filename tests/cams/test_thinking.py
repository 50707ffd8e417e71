"""Agents that think off the tick, in real time and in lockstep."""

import asyncio
import os
import signal
import threading
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import pytest

import cams
from tests.cams.agents import Acted, Action, Chooser, Counter, Frame, Knock, Proposal, Relay, World
from tests.cams.support import PATIENT, collect, is_unbroken, next_action, node, society, until

RUNNERS = pytest.mark.parametrize("processes", [False, True])


class Goal(cams.Message):
    number: int
    age: cams.Age = 0.0


class SteppedWorld(World):
    """Ten frames to a second of its own time, which begins again at frame 31."""

    def start(self):
        super().start()
        self.step_to(0.0)

    def advance(self):
        self.step_to(self.number % 30 / 10)
        super().advance()


class Strategist(cams.Agent):
    @cams.think(Frame, cost=0.5)
    def plan(self, frame: Frame) -> Goal:
        return Goal(frame.number)


class Follower(cams.Agent):
    goal = Goal(0)

    @cams.on(Goal)
    def take(self, goal: Goal) -> None:
        self.goal = goal

    @cams.on(Frame)
    def decide(self, frame: Frame) -> Proposal:
        return Proposal(frame.number, f"{self.goal.number} {self.goal.age}")


class Gated(cams.Agent):
    """Each thought keeps the processor busy until the file `gate` exists, and does as that says."""

    class Config(cams.Config):
        gate: str

    patience = 10 * PATIENT
    knocks = 0

    @cams.on(Knock)
    def hear(self, knock: Knock) -> None:
        self.knocks += 1
        self.status = str(self.knocks)

    @cams.think(Frame, cost=0.2, lasts=PATIENT * 10)
    def ponder(self, frame: Frame) -> Proposal | None:
        gate = Path(self.config.gate)
        while not (gate.exists() and (word := gate.read_text())):
            sum(range(10_000))
        gate.unlink()
        if word == "fail":
            raise ZeroDivisionError("a bad thought")
        return None if word == "nothing" else Proposal(frame.number, word)


def run(built, processes):
    return cams.launch(built, paused=True) if processes else cams.Runner(built)


def stepped(links, frames=0, **nodes):
    nodes = {
        "world": node(SteppedWorld, lockstep=True, frames=frames),
        "relay": Relay,
        **nodes,
        "action": Chooser,
    }
    return cams.Society.of(nodes, ["action -> world -> relay", *links], budget=PATIENT)


def actions(live, count):
    tap = live.tap({"world": [Acted]})
    if isinstance(live, cams.Launched):
        live.resume()
    return [each.message.action for each in collect(tap, lambda seen: len(seen) >= count)]


def alone(agent):
    return cams.Runner(cams.Society.of({"it": agent}))


@RUNNERS
def test_in_lockstep_an_answer_comes_its_cost_after_its_input(processes):
    links = ["relay -> slow -> follower -> action", "relay -> follower"]
    with run(stepped(links, 40, slow=Strategist, follower=Follower), processes) as live:
        texts = [each.text for each in actions(live, 40)]
    goals = [(1, 5), (6, 5), (11, 5), (16, 5), (21, 6), (26, 5), (32, 4)]  # No time passes at frame 31.
    assert texts == ["0 0.0"] * 5 + [f"{number} 0.5" for number, frames in goals for _ in range(frames)]


class Steerer(cams.Agent):
    @cams.think(Frame, cost=0.5, lasts=0.3)
    async def steer(self, frame: Frame) -> Proposal:
        await asyncio.sleep(0)
        return Proposal(frame.number)


@RUNNERS
def test_a_slow_answer_counts_at_the_gatherer_for_as_long_as_it_lasts(processes):
    built = stepped(["relay -> slow, quick -> action"], 15, slow=node(Steerer, 5), quick=Counter)
    with run(built, processes) as live:
        assert "".join(each.by[0][0] for each in actions(live, 15)) == "qqqqqsssqqsssqq"


def test_in_lockstep_a_thought_with_no_stated_cost_is_charged_what_it_took():
    class Sleeper(cams.Agent):
        @cams.on(Frame)
        async def plan(self, frame: Frame) -> Goal:
            await asyncio.sleep(0.25)
            return Goal(frame.number)

    links = ["relay -> slow -> follower -> action", "relay -> follower"]
    with cams.Runner(stepped(links, slow=Sleeper, follower=Follower)) as live:
        tap = live.tap({"action": [Action]})
        seen = collect(tap, lambda seen: seen and seen[-1].message.text != "0 0.0")
    first = next(each.message for each in seen if each.message.text != "0 0.0")
    number, age = map(float, first.text.split())
    assert number == 1 and age >= 0.3 and first.number >= 4


@RUNNERS
def test_in_real_time_ticks_and_other_handlers_go_on_while_it_thinks(processes, tmp_path):
    gate = tmp_path / "gate"
    world = {"period": 0.01, "lockstep": processes}  # A Runner answers each frame before the next anyway.
    built = society(world=world, slow=node(Gated, 5, gate=str(gate)), quick=Counter)
    with run(built, processes) as live:
        played = actions(live, 30)
        assert is_unbroken([each.number for each in played]) and {each.by for each in played} == {("quick",)}
        knocks = (
            (lambda: live.client.ps().node("slow").status) if processes else lambda: live.agent("slow").knocks
        )
        until(lambda: int(knocks() or 0) >= 29)
        gate.write_text("first")
        assert next_action(live, lambda action: action.text == "first").number == 1
        assert {each.text for each in actions(live, 10)} == {"first"}
        gate.write_text("second")
        assert next_action(live, lambda action: action.text == "second").number >= 30
        gate.write_text("nothing")
        next_action(live, lambda action: action.by == ("quick",))
        gate.write_text("the thought that is under way can end")


def test_the_answer_of_a_thinker_that_is_paused_fails_or_is_swapped_no_longer_stands(tmp_path):
    gate = tmp_path / "gate"
    built = society(slow=node(Gated, 5, gate=str(gate)), quick=Counter)
    with cams.launch(built) as live:
        client = live.client
        for end in (
            lambda: client.swap("slow"),
            lambda: gate.write_text("fail"),
            lambda: client.pause("slow"),
        ):
            gate.write_text("mine")
            next_action(live, lambda action: action.text == "mine")
            end()
            next_action(live, lambda action: action.by == ("quick",))
            until(lambda: client.ps().node("slow").state in ("running", "paused"))
        assert "a bad thought" in "\n".join(client.logs("slow"))
        assert client.ps().ticks.missed == 0


def test_in_lockstep_the_world_goes_on_when_a_thinker_is_killed_swapped_or_paused():
    links = ["relay -> slow -> follower -> action", "relay -> follower"]
    with cams.launch(stepped(links, slow=Strategist, follower=Follower)) as live:
        client = live.client
        os.kill(client.ps().node("slow").pid, signal.SIGKILL)
        for change in (lambda: None, lambda: client.swap("slow"), lambda: client.restart("slow")):
            change()
            now = next_action(live).number
            next_action(live, lambda action, now=now: int(action.text.split()[0]) > now)
        client.pause("slow")
        now = next_action(live).number
        next_action(live, lambda action: action.number > now + 10)


def test_a_thought_may_yield_and_emit_and_gets_the_newest_state_but_every_event():
    gate = threading.Event()

    class Talker(cams.Agent):
        outputs = (Proposal,)

        @cams.think(Frame)
        def plan(self, frame: Frame) -> Iterator[Goal]:
            gate.wait()
            self.emit(Proposal(frame.number, f"{self.sender()} {self.tick} {self.remaining()}"))
            yield Goal(frame.number)

        @cams.on(Knock)
        async def hear(self, knock: Knock) -> AsyncIterator[Knock]:
            yield knock

    with alone(Talker) as live:
        tap = live.tap({"it": [Goal, Proposal, Knock]})
        for number in (1, 2, 3):
            live.inject("it", Frame(number), Knock(number), tick=number, sender="eye")
        gate.set()
        seen = [each.message for each in collect(tap, lambda seen: len(seen) >= 7)]
        assert live.counts("it").skipped == 1
    assert [each.number for each in seen if isinstance(each, Goal) and each.age > 0] == [1, 3]
    assert [each.number for each in seen if isinstance(each, Knock)] == [1, 2, 3]
    assert seen[0] == Proposal(1, "eye None inf")


def test_a_hung_thought_is_an_error_and_stopping_cancels_a_coroutine():
    cancelled = threading.Event()

    class Hung(cams.Agent):
        patience = 0.1

        @cams.think(Frame)
        async def wait(self, frame: Frame) -> None:
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

    with pytest.raises(cams.CamsError, match=r"Hung\.wait hung.*raise its `patience`"), alone(Hung) as live:
        live.inject("it", Frame(1))
        until(lambda: live.step(1))
    assert cancelled.wait(PATIENT)


def test_conform_runs_thoughts_and_shows_their_faults():
    class Broken(cams.Agent):
        @cams.on(Frame)
        async def plan(self, frame: Frame) -> Goal:
            return Goal(1 // frame.number) if frame.number < 2 else Knock(1)

    assert [each.number for each in cams.check_agent(Steerer, [Frame(1)])] == [1]
    with pytest.raises(cams.SocietyError, match="ZeroDivisionError"):
        cams.check_agent(Broken, [Frame(0)])
    with pytest.raises(cams.SocietyError, match="sent a Knock, which it does not declare"):
        cams.check_agent(Broken, [Frame(2)])


def test_what_cannot_think_is_refused_with_the_fix():
    class Gatherer(Chooser):
        async def choose(self, answers) -> Action: ...

    class Starter(Counter):
        async def start(self): ...

    class Source(World):
        async def act(self, action: Action) -> None: ...

    for agent, fix in [(Gatherer, "plain `def`"), (Starter, "plain `def`"), (Source, "an agent of its own")]:
        with pytest.raises(cams.SocietyError, match=fix):
            cams.Society.of({"it": agent})
    with pytest.raises(ValueError, match=r"as in cost=2\.0, not -1"):
        cams.think(Frame, cost=-1)
    with pytest.raises(ValueError, match=r"as in lasts=5\.0, not 0"):
        cams.think(Frame, lasts=0)
