"""A node as a process: the core between its feeds and its outlet, under the orders of a bootstrap.

Its states, and what leads from one to the next, are the table `NODE`.
"""

import logging
import math
import signal
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import zmq

from cams._agent import Readable
from cams._bridge import Bridge
from cams._errors import CamsError
from cams._lifecycle import NODE, Lifecycle
from cams._logs import set_level
from cams._messages import Event, Message
from cams._node import breakpoints
from cams._node.activity import CallLog
from cams._node.birth import Prepared
from cams._node.bridging import Bridging
from cams._node.checkpoint_schedule import CheckpointSchedule
from cams._node.cores import core_for
from cams._node.faults import fault_from
from cams._node.gathering import TICKS_PER_INCARNATION
from cams._node.inputs import Inputs
from cams._node.timers import Timers
from cams._node.witness import Witness
from cams._society.checks import parse_ports
from cams._society.interface import describe
from cams._society.wiring import Wiring
from cams._state import capture, has_state, restore_state
from cams._wire import control
from cams._wire.control import HEARTBEAT, RESTARTS_PER_GENERATION
from cams._wire.network import UNLIMITED, Network
from cams._wire.outlet import Outlet
from cams._wishes import Wish

BORROWER_SIGNALS = [signal.SIGTERM, signal.SIGINT]
_WAIT_FOR_LINKS = 0.25
_WAIT_FOR_A_TICK = 0.25
_WAIT_FOR_A_GAP = 2.0
"""A gatherer whose ticks overlap is never between two."""
_SLICE = 0.02
"""Seconds of work on a queue, after which orders, timers and checkpoints get their turn."""
_VERIFICATION_TICKS = 3
_VERIFICATION_SECONDS = 1.0
"""For a successor that is given no ticks, or few."""
_ACTING = frozenset({"verifying", "verified", "active"})
_RUNNING = _ACTING | {"standby", "paused"}
_REPORTED: dict[str, Any] = dict.fromkeys(_RUNNING, "running") | {"linking": "ready"}
"""The wire has fewer states."""
_decode = msgspec.msgpack.Decoder(control.Plan | control.Handover | control.Save | control.ExitAck).decode


def run_node(birth: control.Birth, prepared: Prepared) -> int:
    """Run the node, and return the exit code."""
    return int(live_as_node(birth, prepared) is not None)


def live_as_node(
    birth: control.Birth, prepared: Prepared, *, is_borrowed: bool = False
) -> BaseException | None:
    """Returns what the agent raised, if anything. `is_borrowed` is for a process of the user's own."""
    raised: BaseException | None = None
    network = Network()
    routing_id = f"{birth.id}#{birth.incarnation}".encode()
    bootstrap = network.socket(zmq.DEALER, routing_id=routing_id, maxmsgsize=UNLIMITED)
    network.connect(bootstrap, birth.bootstrap)
    try:
        last = _Node(birth, prepared, network, bootstrap, is_borrowed).run()
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        last, raised = control.Report("failed", fault=fault_from(error)), error
        if not is_borrowed:
            logging.getLogger("cams").error("%s", last.fault and last.fault.text)
    network.send(bootstrap, last)
    while bootstrap.poll(2000) and not isinstance(_decode(bootstrap.recv()), control.ExitAck):
        pass
    network.close()
    return raised


class _Node:
    def __init__(
        self,
        birth: control.Birth,
        prepared: Prepared,
        network: Network,
        bootstrap: zmq.Socket[bytes],
        is_borrowed: bool,
    ) -> None:
        self._is_borrowed = is_borrowed
        self._birth = birth
        self._network = network
        self._loop = network.loop
        self._bootstrap = bootstrap
        self._life = Lifecycle(NODE)
        self._plan = control.Plan(Wiring(budget=1.0, deadline=1.0), peers=())
        self._is_signalled = False
        self._changed = True
        self._watched: dict[Readable, tuple[int, Callable[[], None]]] = {}
        self._handover = control.Handover()
        """While linking, the one to take over."""
        self._waiting_since = 0.0
        self._reported = (time.monotonic(), 0)
        self._rate = 0.0
        self._checkpointed = -1
        self._schedule = CheckpointSchedule(birth.node.checkpoint)
        self._verified_at = math.inf
        self._ticks_seen: set[int] = set()
        self._wishes: dict[tuple[str, str], Wish] = {}
        self._wished_at = 0
        self._has_acted = False

        self._settings = prepared.settings
        self._interface = describe(prepared.agent_class)
        self._outlet = Outlet(network, birth.id, birth.incarnation)
        self._address = self._bind()
        self.send: Callable[[int | None, float, int, Sequence[Message]], None] = self._outlet.send
        self._agent = prepared.create(birth)
        first_tick = birth.incarnation * TICKS_PER_INCARNATION + 1
        self._core = core_for(self._agent)(self._agent, self._plan.wiring, self, time.monotonic, first_tick)
        self._call_log = self._core.call_log = CallLog()
        self._witness = Witness(self._agent, self._outlet.send)
        self._outlet.on_recording = self._record
        self._inputs = Inputs(network, self._core, f"{birth.name}/{birth.incarnation}", self._note_change)
        self._timers = Timers(self._core, time.monotonic())
        self._bridging = None
        if isinstance(agent := self._agent, Bridge):
            self._bridging = Bridging(agent, birth, network, partial(self._hear, agent))

    def run(self) -> control.Report:
        self._agent.start()
        try:
            self._life.apply("start")
            self._loop.on_signals(BORROWER_SIGNALS if self._is_borrowed else [signal.SIGTERM], self._stop)
            self._loop.read(self._bootstrap, self._follow_orders)
            self._loop.every(HEARTBEAT, self._heartbeat)
            while not (self._is_signalled or self._core.finished):
                self._turn()
            self._checkpoint(is_last=True)
        except BaseException:
            with suppress(Exception):  # The first error is the one to show.
                self._core.close()
                self._agent.stop()
            raise
        finally:
            self._outlet.close()
            if self._bridging:
                self._bridging.close()
        self._core.close()
        self._agent.stop()
        is_held_elsewhere = self._life.state not in _ACTING | {"paused"}
        self._life.apply("finish" if self._core.finished else "stop")
        report = self._report()
        if is_held_elsewhere:  # Another process has the same events.
            report.counts.waiting = 0
        return report

    def watch(self, source: Readable, callback: Callable[[], None]) -> None:
        self._watched[source] = (source.fileno(), callback)
        if self._life.state in _ACTING:
            self._loop.watch(source.fileno(), callback)

    def unwatch(self, source: Readable) -> None:
        if watched := self._watched.pop(source, None):
            self._loop.unwatch(watched[0])

    def attend(self, wish: Wish) -> None:
        self._wished_at = max(self._wished_at + 1, time.time_ns())
        self._wishes[wish.node, wish.key] = msgspec.structs.replace(wish, stamp=self._wished_at)
        self._changed = True

    def _record(self, is_on: bool) -> None:
        self._witness.switch(is_on)
        self._core.witness = self._witness if self._witness.is_on else None

    def _hear(self, bridge: Bridge, event: Event) -> None:
        if self._life.state in _ACTING:
            self._core.call(partial(bridge.hear, event))

    def _bind(self) -> control.Address:
        birth, outlet = self._birth, self._outlet
        outlet.bind(birth.address.ipc)
        if not birth.bind:
            return birth.address
        port = self._network.listen(outlet.socket, birth.bind, parse_ports(birth.ports), birth.address.port)
        return control.Address(birth.address.ipc, port)

    def _turn(self) -> None:
        core, timers, life = self._core, self._timers, self._life
        if self._changed:
            self._changed = False
            self._network.send(self._bootstrap, self._report())
        self._loop.turn(min(core.due_at(), timers.due_at) if life.state in _ACTING else math.inf)
        if life.state == "linking":
            self._take_over(self._handover)
        worked = life.state in _ACTING and core.work(time.monotonic() + _SLICE)
        now = time.monotonic()
        if self._inputs.feedback:
            self._inputs.put_off_feedback(now)
        if timers.due_at <= now and life.state in _ACTING:
            timers.fire(now)
        if life.state == "verifying":
            self._check_verification(now)
        # Until a successor is committed, the state that counts is its predecessor's.
        if self._schedule.due_at <= now and not (self._plan.standby or self._plan.verifying):
            self._checkpoint_if_ready(worked, now)
        if self._plan.successor and life.allows("freeze"):
            self._freeze_if_ready(worked)

    def _check_verification(self, now: float) -> None:
        core = self._core
        if self._outlet.unsendable:  # Its predecessor plays on, which is better than a mute node.
            raise CamsError("\n".join([self._outlet.unsendable, *self._interface.obstacles]))
        self._ticks_seen.add(core.counts.last_tick)
        # A source has not run all its handlers until an answer has come back.
        awaits_answer = core.wiring.is_answered and not core.in_flight.ages
        if now >= self._verified_at or (len(self._ticks_seen) > _VERIFICATION_TICKS and not awaits_answer):
            capture(self._agent)  # An agent that cannot save would fail at its first checkpoint.
            self._life.apply("pass")
            self._changed = True

    def _can_interrupt(self, worked: bool, wanted_since: float) -> bool:
        """The longest gap between two ticks begins just after the work on one."""
        waited = time.monotonic() - wanted_since
        if self._life.state not in _ACTING or self._core.is_behind or waited >= _WAIT_FOR_A_GAP:
            return True
        return self._core.is_between_ticks and (worked or waited >= _WAIT_FOR_A_TICK)

    def _follow_orders(self) -> None:
        match _decode(self._bootstrap.recv()):
            case control.Plan() as plan:
                self._follow(plan)
            case control.Handover() as handover if self._life.offer("receive"):
                self._handover = handover
                self._wait(_WAIT_FOR_LINKS)
            case control.Save(token):
                self._work_off_inbox()  # Feedback that was put off is read only now.
                self._checkpoint(token)

    def _work_off_inbox(self) -> None:
        if self._life.state in _ACTING:
            self._core.work(time.monotonic() + _SLICE)

    def _follow(self, plan: control.Plan) -> None:
        self._work_off_inbox()  # A tick that came with an order to pause is ended.
        first_tick = plan.generation * RESTARTS_PER_GENERATION * TICKS_PER_INCARNATION + 1
        self._core.in_flight.next_tick = max(self._core.in_flight.next_tick, first_tick)
        if plan.successor != self._plan.successor and self._life.state not in ("ready", "linking"):
            self._life.offer("thaw")
            self._wait(_WAIT_FOR_A_TICK)
        if self._is_borrowed:  # Time in a debugger must not make a thought count as hung.
            plan.wiring = msgspec.structs.replace(plan.wiring, patience=math.inf)
        if plan.log_level != self._plan.log_level:
            set_level(self._birth.name, plan.log_level)
        self._plan = plan
        self._network.extra_keys = plan.keys
        self._outlet.link(plan.wiring.readers)
        self._inputs.follow(plan)
        self._follow_state()

    def _take_over(self, handover: control.Handover) -> None:
        waited = time.monotonic() - self._waiting_since
        # After a restart the links need a moment to reconnect, or the first events and answers are lost.
        is_linked = self._outlet.serves_all and all(feed.is_live for feed in self._inputs.feeds.values())
        if handover.read is None and not is_linked and waited < _WAIT_FOR_LINKS:
            return
        restore_state(self._agent, handover.state)
        self._core.resume_counts(handover.counts)
        self._inputs.take_over(handover)
        gives = {port.name for port in self._interface.outputs}
        self._outlet.retained |= {it[0]: it for it in handover.retained if gives & {*it[0].split("/")}}
        self._outlet.expect(handover.taps)
        self._reported = (time.monotonic(), handover.counts.handled)
        if has_state(type(self._agent)):
            self._schedule.begin(time.monotonic())
        self._handover = control.Handover()
        self._life.apply("restore")
        self._follow_state()

    def _freeze_if_ready(self, worked: bool) -> None:
        has_caught_up = self._inputs.has_read(self._plan.welcomes)
        # Receivers hang up when the change is committed, and get only what has left this process by then.
        is_heard = self._outlet.is_flushed or time.monotonic() - self._waiting_since >= _WAIT_FOR_A_GAP
        if not (has_caught_up and is_heard and self._can_interrupt(worked, self._waiting_since)):
            return
        self._core.close_open_ticks()
        handover = control.Handover(
            state=capture(self._agent),
            counts=self._counts(),
            ended=self._core.progress.ended,
            retained=list(self._outlet.retained.values()),
            taps=self._outlet.taps,
            successor=self._plan.successor,
        )
        self._inputs.hand_over(handover)
        self._life.apply("freeze")
        self._network.send(self._bootstrap, handover)
        self._follow_state()

    def _follow_state(self) -> None:
        """Do as the plan says, if the node is running, and let in only what its state allows."""
        life, plan, before = self._life, self._plan, self._life.state
        event = "hold" if plan.standby else "pause" if plan.paused else "verify" if plan.verifying else "act"
        life.offer(event)
        if life.state == "verifying" and before != "verifying":
            self._verified_at = time.monotonic() + _VERIFICATION_SECONDS
            self._ticks_seen = {self._core.counts.last_tick}
            self._loop.after(_VERIFICATION_SECONDS, lambda: None)
        if life.state in _ACTING:
            self._has_acted = True
            for descriptor, callback in self._watched.values():
                self._loop.watch(descriptor, callback)
            self._inputs.flow()
        else:
            for descriptor, _ in self._watched.values():
                self._loop.unwatch(descriptor)
            self._inputs.hold(paused=life.state == "paused")
        self._changed = True

    def _checkpoint_if_ready(self, worked: bool, now: float) -> None:
        schedule = self._schedule
        if worked and self._core.is_between_ticks and schedule.put_off(now, self._plan.wiring.lull):
            self._loop.after(schedule.due_at - now, lambda: None)
        elif self._can_interrupt(worked or schedule.is_put_off, schedule.due_at):
            self._checkpoint()

    def _checkpoint(self, token: str = "", *, is_last: bool = False) -> None:
        if self._life.state not in _RUNNING:
            return
        began, counts = time.monotonic(), self._core.counts
        if token or (has_state(type(self._agent)) and (is_last or counts.handled != self._checkpointed)):
            has_worked, self._checkpointed = 0 <= self._checkpointed < counts.handled, counts.handled
            message = control.Checkpoint(capture(self._agent), token, counts.last_tick, is_last, has_worked)
            if token:
                self._witness.saved(message.state)
            self._network.send(self._bootstrap, message)
            self._call_log.calls.append((None, self._agent.save, "", 0.0, 0.0, None, began, time.monotonic()))
        self._schedule.note_checkpoint(began, time.monotonic())

    def _heartbeat(self) -> None:
        now, handled = time.monotonic(), self._core.counts.handled
        then, handled_then = self._reported
        if now - then >= 1.5 * HEARTBEAT:
            self._rate, self._reported = (handled - handled_then) / (now - then), (now, handled)
        self._changed = True

    def _counts(self) -> control.Counts:
        counts = self._core.counts
        counts.dropped += self._inputs.take_dropped() + self._outlet.dropped
        counts.waiting, self._outlet.dropped = len(self._inputs.waiting_events()), 0
        return counts

    def _report(self) -> control.Report:
        feeds, state = self._inputs.feeds, self._life.state
        report = control.Report(
            _REPORTED.get(state, state),
            plan=self._plan.revision,
            unlinked=tuple(name for name, feed in feeds.items() if not feed.is_live),
            address=self._address,
            counts=self._counts(),
            rate=self._rate,
            status=str(self._agent.status or (self._bridging.status if self._bridging else ""))[:200],
            is_unverified=self._plan.verifying and state != "verified",
            wishes=tuple(self._wishes.values()) if self._has_acted else (),
            passed_breakpoint=bool(breakpoints.passed),
        )
        report.latency, report.activity = self._call_log.latency(), self._call_log.take(self._core.lapses)
        if ages := self._core.in_flight.ages:
            report.age = statistics.median(ages)
        report.round_trip, report.delays = self._core.round_trip, self._inputs.delays.lately(time.time())
        if report.state == "ready":
            report.interface, report.config = self._interface, self._settings
            report.welcomes = {name: feed.welcome for name, feed in feeds.items() if feed.welcome}
        return report

    def _wait(self, seconds: float) -> None:
        self._waiting_since = time.monotonic()
        self._loop.after(seconds, lambda: None)

    def _note_change(self) -> None:
        self._changed = True

    def _stop(self) -> None:
        if self._is_signalled and self._is_borrowed:  # A second Ctrl-C ends a call that will not end.
            raise KeyboardInterrupt
        self._is_signalled = True  # It may come in the middle of any step, so the state changes later.
