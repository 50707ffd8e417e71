"""What a Runner says of how its society would have kept time."""

import itertools
import select
import time
from collections.abc import Iterator

import cams
from tests.cams.agents import Counter, Frame, Proposal, Relay
from tests.cams.support import node, society

UNIT = 0.01


def burn(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


class Burner(cams.Agent):
    class Config(cams.Config):
        units: float
        every: int = 1

    @cams.on(Frame)
    def decide(self, frame: Frame) -> Proposal:
        burn(UNIT * self.config.units * (frame.number % self.config.every == 0))
        return Proposal(frame.number)


class SlowRelay(Relay):
    def relay(self, message) -> Frame:
        burn(2.5 * UNIT * isinstance(message, Frame))
        return message if isinstance(message, Frame) else None


class Waiter(Counter):
    def decide(self, frame: Frame) -> Proposal:
        select.select([], [], [], 4 * UNIT)  # As if another program had the processor.
        return Proposal(frame.number)


class Improver(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame: Frame) -> Iterator[Proposal]:
        for _ in itertools.repeat(None, 4):
            yield Proposal(frame.number)
            burn(UNIT)


def four_ticks(**deciders):
    return society(3 * UNIT, {"lockstep": True, "frames": 4}, **deciders)


def lateness(built):
    with cams.Runner(built) as live:
        while live.running:
            live.step(1)
        return live.lateness()


def test_a_tick_is_late_when_a_node_works_past_the_budget_or_its_own_deadline():
    found = lateness(four_ticks(quick=Counter, slow=node(Burner, units=4, every=2)))
    assert (found.ticks, found.late, found.nodes) == (4, 2, {"slow": 2})
    assert found.longest >= 3.9 * UNIT
    assert lateness(four_ticks(slow=node(Burner, units=1)).with_node("slow", deadline=UNIT / 2)).late == 4


def test_work_adds_up_along_a_path_and_not_side_by_side():
    abreast = four_ticks(**{name: node(Burner, units=1) for name in "abcd"})
    assert lateness(abreast).late == 0
    assert lateness(abreast.with_agent("relay", SlowRelay)).nodes == {"relay": 4}


def test_time_without_the_processor_and_the_improving_of_an_answer_are_not_counted():
    found = lateness(four_ticks(waiter=Waiter, improver=Improver))
    assert (found.ticks, found.late) == (4, 0)
