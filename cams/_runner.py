"""A whole society in one thread, in an order that never varies."""

import logging
import math
import select
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

from cams._agent import Readable
from cams._attention.checkpoints import Checkpoints
from cams._bridge import Bridge
from cams._errors import MALFORMED, SocietyError, explained, report
from cams._files import node_folder
from cams._ids import id_of
from cams._live import Wanted
from cams._messages import Event, Message, Retained, Seen, lineage
from cams._node.clock import SteppingClock
from cams._node.cores import core_for
from cams._node.timers import Timers
from cams._society.checks import check
from cams._society.granting import absence, granted
from cams._society.interface import make_config
from cams._society.loading import load_agent
from cams._society.problems import link_problems
from cams._society.society import Society
from cams._society.wiring import Wiring, wire
from cams._state import CHECKPOINT_SHARE, SavedState, capture, has_state, restore_state
from cams._wire.control import Counts
from cams._wire.packets import WITHDRAWN, Decoders, to_item
from cams._wishes import Wish

_log = logging.getLogger("cams")


class Runner:
    """Runs a society in this process, for tests, debuggers and batch trials.

    Nothing happens between calls: `Tap.receive`, `step` and `inject` drive it. No deadline depends on
    the speed of the machine. Each node has a clock that moves a ten-thousandth of the budget whenever it
    is read, so an endless anytime generator still ends, and always at the same answer.
    An agent's exception reaches the caller.
    """

    def __init__(self, society: Society) -> None:
        self.society = society
        self._members: dict[str, _RunnerNode] = {}
        self._ready: deque[_RunnerNode] = deque()
        self._watched: dict[int, Callable[[], None]] = {}
        self._poller = select.poll()
        self._timers: list[Timers] = []
        self._with_deadlines: list[_RunnerNode] = []
        self._cleanup = ExitStack()
        self._checkpoints_at: dict[str, float] = {}
        """When each node with `keep` is next to be saved."""
        self._wishes: list[tuple[float, Wish]] = []
        """Each with the first tick in which it holds."""
        self._warned: set[tuple[str, str]] = set()
        self._bridges: list[tuple[_RunnerNode, Bridge, Decoders]] = []

    def __enter__(self) -> Self:
        society = self.society
        for name, node in society.nodes.items():
            if node.command:
                raise SocietyError(f"{name} is a separate program, which only cams.launch can run")
        interfaces = self._interfaces = check(society, everything_here=True)
        report(link_problems(society, interfaces), strict=False)
        wirings = wire(society, interfaces)
        self._members = {name: _RunnerNode(self, name, wirings[name]) for name in society.nodes}
        self._bridges = [
            (member, agent, Decoders(agent.outputs))
            for member in self._members.values()
            if isinstance(agent := member.core.agent, Bridge)
        ]
        for member, bridge, _ in self._bridges:
            if bridge.config.listen or bridge.config.peers:
                _log.warning("%s reaches no other machine from a Runner; use cams.launch", member.name)
        with ExitStack() as cleanup:
            self._checkpoints, kept = Checkpoints(node_folder(society.name, "")), {}
            cleanup.callback(self._checkpoints.close)
            for name, member in self._members.items():
                if society.nodes[name].keep and has_state(type(member.core.agent)):
                    kept[name] = self._checkpoints.get(society, name, *interfaces[name].state_ids)
                    self._checkpoints_at[name] = time.monotonic() + society.nodes[name].checkpoint
            for name, member in self._members.items():
                member.core.agent.start()
                cleanup.callback(member.core.agent.stop)
                cleanup.callback(member.core.close)
                restore_state(member.core.agent, kept.get(name))
            self._cleanup = cleanup.pop_all()
        self._connect()
        self._grant(math.inf)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            # After an agent's exception its state may be half changed, so the stored one stays.
            if kind is None or not issubclass(kind, Exception):
                self._checkpoint(math.inf)
                if self._checkpoints_at:
                    self._checkpoints.flush().result()
                    report(self._checkpoints.notices, strict=True)

    @property
    def running(self) -> bool:
        return not any(member.core.finished for member in self._members.values())

    def agent(self, name: str) -> Any:
        """The live agent of a node."""
        return self._member(name).core.agent

    def state(self, name: str) -> SavedState | None:
        return capture(self.agent(name))

    def counts(self, name: str) -> Counts:
        return self._member(name).core.counts

    def tap(self, wanted: Wanted, *, lossless: bool = True) -> "_Tap":
        tap = _Tap(self, lossless)
        for name, types in wanted.items():
            member = self._member(name)
            names = frozenset(id_of(each) for each in types)
            member.taps.append((tap, names))
            tap.see(name, None, list(member.retained.values()), names)
        return tap

    def inject(self, node: str, *messages: Message, tick: int | None = None, sender: str = "") -> None:
        """Hand messages to a node as if `sender` had sent them, and run all that follows."""
        member = self._member(node)
        member.core.receive(sender, tick, self.society.budget, bool(sender), messages)
        self._wake(member)
        self._settle()

    def step(self, timeout: float = 0.0) -> None:
        """Wait up to `timeout` seconds for a watched socket or a timer, and run all that follows."""
        if self._ready:
            self._settle()
            return
        if self._timers:
            timeout = min(timeout, min(timers.due_at for timers in self._timers) - time.monotonic())
        for descriptor, _ in self._poller.poll(min(max(timeout, 0.0), 60.0) * 1000):
            if callback := self._watched.get(descriptor):
                callback()
                self._settle()
        for timers in self._timers:
            if timers.due_at <= (now := time.monotonic()) and timers in self._timers:  # Not paused since.
                timers.fire(now)
                self._settle()

    def _member(self, name: str) -> "_RunnerNode":
        self.society.node(name)
        return self._members[name]

    def _connect(self) -> None:
        """Link the nodes as their wiring says, and let those act that are not paused."""
        self._with_deadlines, self._timers = [], []
        for member in self._members.values():
            member.readers, member.paused_readers = [], []
        for name, member in self._members.items():
            member.set_paused(self.society.nodes[name].paused)
            for inlet in member.core.wiring.inlets:
                if member.is_paused:
                    self._members[inlet.sender].paused_readers.append(member)
                else:
                    self._members[inlet.sender].readers.append((member, inlet.awaited))
            if member.timers:
                self._timers.append(member.timers)
            if (self._interfaces[name].gathers or self._interfaces[name].thinks) and not member.is_paused:
                self._with_deadlines.append(member)

    def _attend(self, asker: str, wish: Wish) -> None:
        if wish.node in self._members:
            cores = (member.core for member in self._members.values())
            next_tick = next((it.in_flight.next_tick for it in cores if it.agent.opens_ticks), math.inf)
            self._wishes.append((next_tick, wish))
        elif (asker, wish.node) not in self._warned:
            self._warned.add((asker, wish.node))
            _log.warning("%s", absence(asker, wish.node, self.society))

    def _grant(self, tick: float) -> None:
        """Grant the wishes that were made before this tick opened."""
        society = granted(self.society, [wish for first, wish in self._wishes if first <= tick])
        self._wishes = [each for each in self._wishes if each[0] > tick]
        if society != self.society:
            self.society = society
            for name, wiring in wire(society, self._interfaces).items():
                core = self._members[name].core
                if core.agent.opens_ticks and not society.nodes[name].paused:
                    self._wake(self._members[name])  # It may be waiting for a thinker that is now paused.
                core.rewire(wiring)
                core.progress.newcomers.clear()  # Here a resumed node is sure to see the next tick.
            self._connect()

    def _wake(self, member: "_RunnerNode") -> None:
        if not member.is_ready:
            member.is_ready = True
            self._ready.append(member)

    def _listen(self, descriptor: int, callback: Callable[[], None] | None) -> None:
        if callback:
            self._watched[descriptor] = callback
            self._poller.register(descriptor, select.POLLIN)
        elif self._watched.pop(descriptor, None):
            self._poller.unregister(descriptor)

    def _settle(self) -> None:
        ready = self._ready
        if self._wishes and not ready:
            self._grant(math.inf)
        while ready:
            member = ready.popleft()
            member.is_ready = False
            member.core.work()
            if not ready:
                self._reach_next_deadline()
                if self._wishes and not ready:
                    self._grant(math.inf)
        if self._checkpoints_at:
            report(self._checkpoints.notices, strict=True)
            self._checkpoint(time.monotonic())

    def _checkpoint(self, now: float) -> None:
        for name in [name for name, due_at in self._checkpoints_at.items() if due_at <= now]:
            began = time.monotonic()
            if saved := self.state(name):
                self._checkpoints.put(self.society, name, saved)
            wait = max(self.society.nodes[name].checkpoint, (time.monotonic() - began) / CHECKPOINT_SHARE)
            self._checkpoints_at[name] = time.monotonic() + wait

    def _reach_next_deadline(self) -> None:
        """Nothing more can come, so a tick that is still open need not wait."""
        for member in self._with_deadlines:
            if (due_at := member.core.due_at()) < math.inf:
                member.clock.reach(due_at)
                self._wake(member)
                return


def exchange(runners: Iterable[Runner]) -> None:
    """Let each bridge of these societies hear what the others of its group have said, and run what follows.

    What they say in answer waits for the next call.
    """
    bridges = [(runner, *each) for runner in runners for each in runner._bridges]
    said = [(bridge, event) for _, _, bridge, _ in bridges for event in bridge._unsent]
    for _, _, bridge, _ in bridges:
        bridge._unsent.clear()
    for speaker, event in said:
        name, data = to_item(event)
        for runner, member, bridge, decoders in bridges:
            is_near = bridge is not speaker and bridge.config.group == speaker.config.group
            if is_near and not member.is_paused and {*map(id_of, bridge.outputs)} & {*lineage(type(event))}:
                with explained(f"{member.name} cannot read the {name} that {speaker.name} said", *MALFORMED):
                    heard = decoders[name](data)
                assert isinstance(heard, Event)
                member.core.call(partial(bridge.hear, heard))
                runner._settle()


class _RunnerNode:
    """One node's driver in a Runner."""

    def __init__(self, runner: Runner, name: str, wiring: Wiring) -> None:
        self.name = name
        self.clock = SteppingClock(runner.society.budget)
        self.is_ready = False
        self.is_paused = True
        self.timers: Timers | None = None
        self.readers: list[tuple[_RunnerNode, bool]] = []
        self.paused_readers: list[_RunnerNode] = []
        self.taps: list[tuple[_Tap, frozenset[str]]] = []
        self.retained: dict[type, Message] = {}
        self._runner = runner
        self._watched: dict[Readable, tuple[int, Callable[[], None]]] = {}
        node = runner.society.nodes[name]
        agent_class = load_agent(node.agent)
        agent_class.prepare()
        config = make_config(agent_class, node.config)
        agent = agent_class.create(config, name=name, folder=node_folder(runner.society.name, name))
        self.core = core_for(agent)(agent, wiring, self, self.clock.read)

    def set_paused(self, paused: bool) -> None:
        if paused == self.is_paused:
            return
        self.is_paused = paused
        self.timers = Timers(self.core, time.monotonic()) if self.core.timers and not paused else None
        for descriptor, callback in self._watched.values():
            self._runner._listen(descriptor, None if paused else callback)
        if not paused:
            self._runner._wake(self)  # For what it was sent meanwhile, or emitted in `start`.

    def attend(self, wish: Wish) -> None:
        self._runner._attend(self.name, wish)

    def send(self, tick: int | None, remaining: float, flags: int, messages: Sequence[Message]) -> None:
        if self._runner._wishes and tick is not None and self.core.agent.opens_ticks:
            self._runner._grant(tick)
        for message in messages:
            if isinstance(message, Retained):
                self.retained[type(message)] = message
        for reader, awaits in self.readers:
            if messages or awaits or flags & WITHDRAWN:
                reader.core.receive(self.name, tick, remaining, flags, messages)
                self._runner._wake(reader)
        for reader in self.paused_readers:
            lasting = [each for each in messages if isinstance(each, Event | Retained)]
            reader.core.receive(self.name, None, 0.0, 0, lasting)
        for tap, names in self.taps:
            tap.see(self.name, tick, messages, names)

    def watch(self, source: Readable, callback: Callable[[], None]) -> None:
        self._watched[source] = (source.fileno(), callback)
        if not self.is_paused:
            self._runner._listen(source.fileno(), callback)

    def unwatch(self, source: Readable) -> None:
        if watched := self._watched.pop(source, None):
            self._runner._listen(watched[0], None)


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
        for member in self._runner._members.values():
            member.taps = [each for each in member.taps if each[0] is not self]
