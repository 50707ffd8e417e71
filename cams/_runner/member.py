"""One node's driver in a Runner."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol

from cams._agent import Agent, Readable, create_for_node, prepare, triggers
from cams._files import node_folder
from cams._logs import local_logger
from cams._messages import Event, Message, Retained
from cams._node.clock import SteppingClock
from cams._node.core import Core
from cams._node.cores import core_for
from cams._node.timers import Timers
from cams._runner.lateness import Lane, Stopwatch
from cams._runner.tap import RunnerTap, Wants
from cams._society.interface import make_config
from cams._society.loading import load_agent
from cams._society.society import Society
from cams._society.wiring import Wiring
from cams._wire.packets import WITHDRAWN
from cams._wishes import Wish

Send = Callable[[int | None, float, int, Sequence[Message]], None]
Reader = tuple["Member", bool, Wants | None]
"""With whether it awaits the end of each tick, and the filter of its link."""


class Owner(Protocol):
    """What a member needs of its Runner."""

    society: Society
    _now: Callable[[], float]
    _stopwatch: Stopwatch | None
    _ready: deque["Member"]
    _wishes: list[tuple[float, Wish]]

    def _wake(self, member: "Member") -> None: ...
    def _listen(self, descriptor: int, callback: Callable[[], None] | None) -> None: ...
    def _attend(self, asker: str, wish: Wish) -> None: ...
    def _grant(self, tick: float) -> None: ...


class Member:
    def __init__(self, runner: Owner, name: str, wiring: Wiring) -> None:
        self.name = name
        self.lane = Lane(name, wiring)
        self.is_ready = False
        self.is_paused = True
        self.timers: Timers | None = None
        self.readers: list[Reader] = []
        self.paused_readers: list[Reader] = []
        self.taps: list[tuple[RunnerTap, Wants]] = []
        self.retained: dict[type, Message] = {}
        self._runner = runner
        self.send = self._sender()
        self._watched: dict[Readable, tuple[int, Callable[[], None]]] = {}
        society = runner.society
        agent_class = load_agent(society.nodes[name].agent)
        config = make_config(agent_class, society.nodes[name].config)
        prepare(agent_class, config)
        folder, log = node_folder(society.name, name), local_logger(society.name, name)
        agent = create_for_node(agent_class, config, name, folder, society.seed, log)
        self.core = self._new_core(agent, wiring)

    def set_paused(self, paused: bool) -> None:
        if paused == self.is_paused:
            return
        self.is_paused = paused
        self.timers = Timers(self.core, self._runner._now()) if self.core.timers and not paused else None
        for descriptor, callback in self._watched.values():
            self._runner._listen(descriptor, None if paused else callback)
        if not paused:
            self._runner._wake(self)  # For what it was sent meanwhile, or emitted in `start`.

    def attend(self, wish: Wish) -> None:
        self._runner._attend(self.name, wish)

    def deliver(self, tick: int | None, remaining: float, flags: int, messages: Sequence[Message]) -> None:
        runner, name = self._runner, self.name
        if runner._wishes and tick is not None and self.core.agent.opens_ticks:
            runner._grant(tick)
        for message in messages:
            if isinstance(message, Retained):
                self.retained[type(message)] = message
        for reader, awaits, only in self.readers:
            passed = messages if only is None else [each for each in messages if only[type(each)]]
            if passed or awaits or flags & WITHDRAWN:
                reader.core.receive(name, tick, remaining, flags, passed)
                if not reader.is_ready:
                    reader.is_ready = True
                    runner._ready.append(reader)
        for reader, _, only in self.paused_readers:
            passed = messages if only is None else [each for each in messages if only[type(each)]]
            lasting = [each for each in passed if isinstance(each, Event | Retained)]
            reader.core.receive(name, None, 0.0, 0, lasting)
        for tap, wants in self.taps:
            tap.see(name, tick, messages, wants)

    def reach(self, instant: float) -> None:
        """Move the node's clock on to a deadline."""
        self._clock.reach(instant)

    def watch(self, source: Readable, callback: Callable[[], None]) -> None:
        self._watched[source] = (source.fileno(), callback)
        if not self.is_paused:
            self._runner._listen(source.fileno(), callback)

    def unwatch(self, source: Readable) -> None:
        if watched := self._watched.pop(source, None):
            self._runner._listen(watched[0], None)

    def _sender(self) -> Send:
        if not (stopwatch := self._runner._stopwatch):
            return self.deliver

        def send(tick: int | None, remaining: float, flags: int, messages: Sequence[Message]) -> None:
            if tick is not None:
                at = stopwatch.sent(self.lane, tick, messages)
                for reader, awaits, _ in self.readers:
                    lane = reader.lane
                    if (messages or awaits) and (lane.tick != tick or lane.at < at):
                        lane.tick, lane.at = tick, at
            self.deliver(tick, remaining, flags, messages)

        return send

    def _new_core(self, agent: Agent, wiring: Wiring) -> Core:
        self._clock = SteppingClock(wiring.budget)
        has_deadlines = any(each.gathers or each.thinks for each in triggers(type(agent)).values())
        return core_for(agent)(agent, wiring, self, self._clock.read if has_deadlines else self._clock.free())
