"""A whole society in one thread, in an order that never varies."""

import math
import select
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Self

from cams._agent import Agent, Readable
from cams._attention.checkpoints import Checkpoints
from cams._errors import CamsError, SocietyError, report
from cams._files import node_folder
from cams._ids import id_of
from cams._live import Wanted
from cams._messages import Event, Message, Retained, Seen, lineage
from cams._node.clock import SteppingClock
from cams._node.core import Core
from cams._node.timers import Timers
from cams._society.checks import check
from cams._society.interface import make_config
from cams._society.loading import load_agent
from cams._society.problems import link_problems
from cams._society.society import Society
from cams._society.wiring import Wiring, wire
from cams._state import (
    CHECKPOINT_SHARE,
    SavedState,
    capture,
    has_state,
    revive,
)
from cams._wire.control import Counts


class Runner:
    """Runs a society in this process, for tests, debuggers and batch trials.

    Nothing happens between calls: `Tap.receive`, `step` and `inject` drive it. No deadline depends on
    the speed of the machine. Each node has a clock that moves a ten-thousandth of the budget whenever it
    is read, so an endless anytime generator still ends, and always at the same answer.
    An agent's exception reaches the caller.
    """

    def __init__(self, society: Society) -> None:
        self.society = society
        self._places: dict[str, _Place] = {}
        self._ready: deque[_Place] = deque()
        self._watched: dict[int, tuple[Readable, Callable[[], None]]] = {}
        self._poller = select.poll()
        self._timers: list[Timers] = []
        self._gatherers: list[_Place] = []
        self._cleanup = ExitStack()
        self._checkpoints_at: dict[str, float] = {}
        """When each node with `keep` is next to be saved."""

    def __enter__(self) -> Self:
        society = self.society
        for name, node in society.nodes.items():
            if node.command:
                raise SocietyError(f"{name} is a separate program, which only cams.launch can run")
        interfaces = check(society, everything_here=True)
        report(link_problems(society, interfaces), strict=False)
        wirings = wire(society, interfaces)
        self._places = {name: _Place(self, name, wirings[name]) for name in society.nodes}
        active = {name: place for name, place in self._places.items() if not society.nodes[name].paused}
        for name, place in active.items():
            for inlet in place.core.wiring.inlets:
                self._places[inlet.sender].readers.append((place, inlet.awaited))
            if interfaces[name].gathers:
                self._gatherers.append(place)
        with ExitStack() as cleanup:
            self._checkpoints, kept = Checkpoints(node_folder(society.name, "")), {}
            cleanup.callback(self._checkpoints.close)
            for name, place in active.items():
                if society.nodes[name].keep and has_state(type(place.core.agent)):
                    kept[name] = self._checkpoints.get(society, name, *interfaces[name].state_ids)
                    self._checkpoints_at[name] = time.monotonic() + society.nodes[name].checkpoint
            for name, place in active.items():
                place.start(cleanup, kept.get(name))
            self._cleanup = cleanup.pop_all()
        self._timers = [
            Timers(place.core, time.monotonic()) for place in active.values() if place.core.timers
        ]
        for place in active.values():
            self._wake(place)  # To send what was emitted in `start`.
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            # After an agent's exception its state may be half changed, so the stored one stays.
            if kind is None or not issubclass(kind, Exception):
                self._checkpoint(math.inf)
                if self._checkpoints_at:
                    self._checkpoints.flush().result()
                    self._raise_if_unsaved()

    @property
    def running(self) -> bool:
        return not any(place.core.finished for place in self._places.values())

    def agent(self, name: str) -> Any:
        """The live agent of a node."""
        return self._place(name).core.agent

    def state(self, name: str) -> SavedState | None:
        return capture(self.agent(name))

    def counts(self, name: str) -> Counts:
        return self._place(name).core.counts

    def tap(self, wanted: Wanted, *, lossless: bool = True) -> "_Tap":
        tap = _Tap(self, lossless)
        for name, types in wanted.items():
            place = self._place(name)
            names = frozenset(id_of(each) for each in types)
            place.taps.append((tap, names))
            tap.see(name, None, list(place.retained.values()), names)
        return tap

    def inject(self, node: str, *messages: Message, tick: int | None = None, sender: str = "") -> None:
        """Hand messages to a node as if `sender` had sent them, and run all that follows."""
        place = self._place(node)
        place.core.receive(sender, tick, self.society.budget, bool(sender), messages)
        self._wake(place)
        self._settle()

    def step(self, timeout: float = 0.0) -> None:
        """Wait up to `timeout` seconds for a watched socket or a timer, and run all that follows."""
        if self._ready:
            self._settle()
            return
        if self._timers:
            timeout = min(timeout, min(timers.due_at for timers in self._timers) - time.monotonic())
        for descriptor, _ in self._poller.poll(min(max(timeout, 0.0), 60.0) * 1000):
            if watched := self._watched.get(descriptor):
                watched[1]()
                self._settle()
        for timers in self._timers:
            if timers.due_at <= (now := time.monotonic()):
                timers.fire(now)
                self._settle()

    def _place(self, name: str) -> "_Place":
        self.society.node(name)
        return self._places[name]

    def _wake(self, place: "_Place") -> None:
        if not place.is_ready:
            place.is_ready = True
            self._ready.append(place)

    def _settle(self) -> None:
        ready = self._ready
        while ready:
            place = ready.popleft()
            place.is_ready = False
            place.core.work()
            if not ready:
                self._reach_next_deadline()
        if self._checkpoints_at:
            self._raise_if_unsaved()
            self._checkpoint(time.monotonic())

    def _checkpoint(self, now: float) -> None:
        for name in [name for name, due_at in self._checkpoints_at.items() if due_at <= now]:
            began = time.monotonic()
            if saved := self.state(name):
                self._checkpoints.put(self.society, name, saved)
            wait = max(self.society.nodes[name].checkpoint, (time.monotonic() - began) / CHECKPOINT_SHARE)
            self._checkpoints_at[name] = time.monotonic() + wait

    def _raise_if_unsaved(self) -> None:
        if remarks := self._checkpoints.remarks:
            raise CamsError("\n".join(remark.text for remark in remarks))

    def _reach_next_deadline(self) -> None:
        """Nothing more can come, so a tick that is still open need not wait."""
        for place in self._gatherers:
            if (due_at := place.core.due_at()) < math.inf:
                place.clock.reach(due_at)
                self._wake(place)
                return


class _Place:
    """One node's surroundings in a Runner."""

    def __init__(self, runner: Runner, name: str, wiring: Wiring) -> None:
        self.name = name
        self.clock = SteppingClock(runner.society.budget)
        self.is_ready = False
        self.readers: list[tuple[_Place, bool]] = []
        self.taps: list[tuple[_Tap, frozenset[str]]] = []
        self.retained: dict[type, Message] = {}
        self._runner = runner
        node = runner.society.nodes[name]
        agent_class = load_agent(node.agent)
        agent_class.prepare()
        agent = agent_class.create(
            make_config(agent_class, node.config), name=name, folder=node_folder(runner.society.name, name)
        )
        self.core = Core(agent, wiring, self, self.clock.read)

    def start(self, cleanup: ExitStack, kept: SavedState | None) -> None:
        agent: Agent = self.core.agent
        agent.start()
        cleanup.callback(agent.stop)
        revive(agent, kept)

    def send(self, tick: int | None, remaining: float, flags: int, messages: Sequence[Message]) -> None:
        for message in messages:
            if isinstance(message, Retained):
                self.retained[type(message)] = message
        for reader, awaits in self.readers:
            if messages or awaits:
                reader.core.receive(self.name, tick, remaining, flags, messages)
                self._runner._wake(reader)
        for tap, names in self.taps:
            tap.see(self.name, tick, messages, names)

    def watch(self, source: Readable, callback: Callable[[], None]) -> None:
        self._runner._watched[source.fileno()] = (source, callback)
        self._runner._poller.register(source.fileno(), select.POLLIN)

    def unwatch(self, source: Readable) -> None:
        for descriptor, (watched, _) in list(self._runner._watched.items()):
            if watched is source:
                del self._runner._watched[descriptor]
                self._runner._poller.unregister(descriptor)


class _Tap:
    def __init__(self, runner: Runner, lossless: bool) -> None:
        self._runner = runner
        self._lossless = lossless
        self._seen: dict[object, Seen] = {}

    def see(self, node: str, tick: int | None, messages: Sequence[Message], names: frozenset[str]) -> None:
        for message in messages:
            if not names.isdisjoint(lineage(type(message))):
                key = object() if self._lossless or isinstance(message, Event) else (node, type(message))
                self._seen.pop(key, None)
                self._seen[key] = Seen(node, tick, message)

    def receive(self, timeout: float = 0.0) -> list[Seen]:
        until = time.monotonic() + timeout
        while not self._seen and self._runner.running:
            self._runner.step(timeout)
            if (timeout := until - time.monotonic()) <= 0:
                break
        seen, self._seen = self._seen, {}
        return list(seen.values())

    def close(self) -> None:
        for place in self._runner._places.values():
            place.taps = [each for each in place.taps if each[0] is not self]
