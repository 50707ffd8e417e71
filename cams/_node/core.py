"""One agent with its inbox, its ticks and its deadlines. Both runners drive this, and it does no I/O."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from types import GeneratorType
from typing import Any, Protocol

from cams._agent import Agent, Readable
from cams._messages import Message
from cams._node.activity import CallLog
from cams._node.causal_order import CausalOrder
from cams._node.gathering import Gathering, Progress
from cams._node.in_flight import TicksInFlight
from cams._node.routes import Route, Routes
from cams._node.witness import Witness
from cams._society.interface import output_types
from cams._society.wiring import Wiring
from cams._wire.control import Counts, Lapse
from cams._wire.packets import ENDED, THOUGHT, UNANSWERED, WITHDRAWN
from cams._wishes import Wish

INBOX_LIMIT = 100_000
LAPSES_IN_A_REPORT = 200
_NEGLIGIBLE_SHARE = 0.25
"""A node that takes less than this share of its deadline is not the one that made a tick late."""


class Driver(Protocol):
    """What a runner does for a core."""

    @property
    def send(self) -> Callable[[int | None, float, int, Sequence[Message]], None]:
        """Takes the tick, the budget that remains, the packet's flags, and the messages."""

    def watch(self, source: Readable, callback: Callable[[], None]) -> None: ...
    def unwatch(self, source: Readable) -> None: ...
    def attend(self, wish: Wish) -> None: ...


_Waiting = tuple[Route, Message, int | None, float, float, str, float]
"""With its tick, the instant at which that opened, how much of it had gone when it came, and by whom and
when it was sent."""


class Core:
    # Python finds attributes more slowly in an object that has over thirty, unless they are slots.
    __slots__ = (
        "_anytime", "_batch", "_batch_reached", "_clock", "_counts", "_declared", "_driver", "_ending",
        "_gather", "_gathering", "_inbox", "_is_overrunning", "_is_source", "_last_ended", "_last_late",
        "_opened_at", "_outbox", "_routes", "_send", "_unanswered", "_used_before", "agent", "call_log",
        "finished", "in_flight", "lapses", "now", "order", "progress", "round_trip", "sender", "sent_at",
        "tick", "timers", "wiring", "witness",
    )  # fmt: skip

    def __init__(
        self, agent: Agent, wiring: Wiring, driver: Driver, clock: Callable[[], float], first_tick: int = 1
    ) -> None:
        self.agent = agent
        self.tick: int | None = None
        self.sender = ""
        self.sent_at: float | None = None
        self.now: Callable[[], float] = time.time
        self.finished = False
        self.lapses: deque[Lapse] = deque(maxlen=LAPSES_IN_A_REPORT)
        self.call_log: CallLog | None = None
        self.witness: Witness | None = None
        self.order: CausalOrder | None = None
        self.in_flight = TicksInFlight(first_tick, self.lapses.append)
        self.round_trip: float | None = None
        self.progress = Progress()
        self._counts = Counts()
        self._driver = driver
        self._send = driver.send
        self._clock = clock
        self._inbox: dict[object, _Waiting] = {}
        self._batch: deque[_Waiting] = deque()
        """What was in the inbox when work on it began. Ticks end only after all of it."""
        self._batch_reached = 0
        self._outbox: list[Message] = []
        self._opened_at = 0.0
        self._used_before = 0.0
        self._ending = False
        self._unanswered = 0
        self._is_overrunning = False
        self._last_ended = 0
        self._last_late = 0
        self._routes = Routes(agent)
        self.timers, self._gather = self._routes.timers, self._routes.gather
        self._declared: set[type] = set(output_types(type(agent)))
        self._is_source = agent.opens_ticks
        self._gathering = Gathering(self.progress, self.lapses.append)
        self.rewire(wiring)
        agent._core = self

    def rewire(self, wiring: Wiring, absent: frozenset[str] = frozenset()) -> None:
        """Take new wiring. Senders in `absent` are dead or cut off, and are not waited for."""
        self.wiring = wiring
        self.progress.rewire(wiring, absent)
        self._gathering.rewire(wiring, absent)
        self.in_flight.rewire(wiring)
        self._anytime = {each for each, names in self._routes.returns.items() if names & {*wiring.anytime}}

    @property
    def counts(self) -> Counts:
        counts, gathering = self._counts, self._gathering
        counts.missed = gathering.missed + self.in_flight.missed
        counts.closed, counts.late_senders = gathering.closed, dict(gathering.late)
        return counts

    @property
    def last_tick(self) -> int:
        return self._counts.last_tick

    def resume_counts(self, counts: Counts) -> None:
        counts.dropped += self._counts.dropped
        self._counts = counts
        self._gathering.missed, self._gathering.closed = counts.missed, counts.closed
        self._gathering.late.update(counts.late_senders)

    @property
    def is_between_ticks(self) -> bool:
        return not (self._inbox or self._batch) and self._gathering.is_idle

    @property
    def is_behind(self) -> bool:
        """Whether the last `work` ran out of time."""
        return bool(self._batch)

    def waiting_events(self) -> list[tuple[str, Message, float | None]]:
        """Each with its sender, and when it was sent."""
        waiting = (*self._batch, *self._inbox.values())
        return [(each[5], each[1], each[6]) for each in waiting if each[0].kind == "event"]

    def receive(
        self,
        sender: str,
        tick: int | None,
        remaining: float,
        flags: int,
        messages: Iterable[Message],
        arrived_at: float | None = None,
        sent_at: float | None = None,
    ) -> None:
        """Take in one packet. Nothing is handled until `work`."""
        now = self._clock()
        elapsed = self.wiring.budget - remaining
        opened_at = (arrived_at or now) - elapsed
        stale = False
        if sent_at is None:
            sent_at = self.now()
        if tick is not None:
            if ended := flags & ENDED != 0:
                self.progress.end(sender, tick)
            if self._gather:
                self._gathering.note_packet(sender, tick, opened_at, ended)
            if flags & UNANSWERED:
                self._unanswered = tick
            elif self.order:  # A gatherer that has no answer has gone on without the cause.
                self.order.note_packet(sender, tick, opened_at)
            if self._is_source:
                stale = not self.in_flight.admit(tick, elapsed, now)
        elif flags & (THOUGHT | WITHDRAWN):
            self._receive_thought(sender, flags, list(messages), sent_at)
            return
        inbox = self._inbox
        for message in messages:
            route = self._routes[message_type := type(message)]
            if route is None:
                continue
            if route.gathered:
                self._counts.stale += not self._gathering.offer(sender, tick, message, elapsed)
            elif route.kind == "event":
                if len(inbox) + len(self._batch) < INBOX_LIMIT:
                    inbox[object()] = (route, message, tick, opened_at, now - opened_at, sender, sent_at)
                else:
                    self._counts.dropped += 1
            elif stale and route.kind == "state":
                self._counts.stale += 1
            else:
                key = (sender, message_type)
                if inbox and (replaced := inbox.pop(key, None)):
                    self._counts.skipped += 1
                    if self._is_overrunning and replaced[2] is not None:
                        self._count_late(replaced[2])
                own_tick = tick if route.kind == "state" else None
                inbox[key] = (route, message, own_tick, opened_at, now - opened_at, sender, sent_at)

    def work(self, until: float = math.inf) -> bool:
        """Handle what has come in, and close or end the ticks that are over. True if a handler ran.

        No call but the first begins after the instant `until`, so that a long queue holds up no order.
        """
        handled, batch = self._counts.handled, self._batch
        if not batch:
            if self.order and self.order.early and not self._put_in_order(self.order):
                return False
            batch.extend(self._inbox.values())
            self._inbox.clear()
            if not self._gather:
                self._batch_reached = self.progress.reached() if self.progress.awaited else 0
        while batch:
            route, message, tick, opened_at, self._used_before, sender, sent_at = batch.popleft()
            if self._outbox and tick != self.tick:
                self._flush()
            self.tick, self._opened_at = tick, opened_at
            self.sender, self.sent_at = sender, sent_at
            now = self._run(route.handler, message)
            self.sender, self.sent_at = "", None
            if self._is_source and tick is not None and route.kind == "state":
                if tick == self._unanswered:
                    self.in_flight.miss(tick)
                self.in_flight.settle(tick, now)
            if batch and now >= until:
                break
        else:
            if self._gather:
                self._close_ticks(self._gather)
            elif self._batch_reached > self._last_ended:
                self._end_tick(self._batch_reached)
        if self._outbox or self._ending:
            self._flush()
        self.tick = None
        return self._counts.handled > handled

    def close_open_ticks(self) -> None:
        """Close the open ticks now, with the answers that they have."""
        if self._gather:
            self._close_ticks(self._gather, early=True)
            self._flush()
            self.tick = None

    def due_at(self) -> float:
        """The instant at which `work` must be called even if nothing arrives."""
        if self.order and self.order.early and not self._batch:
            return self.order.due_at()
        if self._batch or self._inbox:
            return -math.inf
        return self._gathering.due_at(self.wiring.deadline) if self._gather else math.inf

    def call(self, callback: Callable[[], Any]) -> None:
        """Run a timer or the callback of a watched socket, outside any tick."""
        self._run(callback)
        self._flush()
        self.tick = None

    def emit(self, message: Message) -> None:
        if type(message) not in self._declared:
            self._admit(message)
        self._outbox.append(message)

    def open_tick(self, message: Message) -> None:
        if not self._is_source:
            name = type(self.agent).__name__
            raise TypeError(f"{name} calls open_tick; give the class `opens_ticks = True`")
        if self.tick is not None:
            self._flush()
        self._opened_at, self._used_before = self._clock(), 0.0
        self.tick = self.in_flight.open(self._opened_at)
        self._counts.ticks += 1
        self._ending = True
        self.emit(message)

    def step_to(self, seconds: float) -> None:
        raise TypeError(f"{type(self.agent).__name__} calls step_to; give the class `opens_ticks = True`")

    def close(self) -> None:
        """Called before the agent's `stop`."""

    def remaining(self) -> float:
        if self.tick is None:
            return math.inf
        return max(0.0, self._opened_at + self.wiring.deadline - self._clock())

    def tick_age(self) -> float:
        return 0.0 if self.tick is None else self.in_flight.age(self.tick, self._clock())

    def miss_tick(self, tick: int | None) -> None:
        if missed := tick or self.tick:
            self.in_flight.miss(missed)

    def watch(self, source: Readable, callback: Callable[[], object]) -> None:
        self._driver.watch(source, lambda: self.call(callback))

    def unwatch(self, source: Readable) -> None:
        self._driver.unwatch(source)

    def attend(self, wish: Wish) -> None:
        self._driver.attend(wish)

    def _put_in_order(self, order: CausalOrder) -> bool:
        """False if it is too soon. The wait counts as time that had gone when the messages came."""
        if order.due_at() > (now := self._clock()):
            return False
        ranked = sorted(self._inbox.items(), key=lambda item: order.rank(item[1][5]))
        self._inbox = {key: (*it[:4], now - it[3], *it[5:]) for key, it in ranked}
        order.end_wait()
        return True

    def _receive_thought(self, sender: str, flags: int, messages: list[Message], sent_at: float) -> None:
        if flags & WITHDRAWN:
            self._gathering.withdraw(sender)
        if any((route := self._routes[type(each)]) and route.gathered for each in messages):
            self._gathering.let_stand(sender)
        Core.receive(self, sender, None, 0.0, 0, messages, None, sent_at)
        # In lockstep it was sent before the tick that may have been read first.
        self._inbox = dict(sorted(self._inbox.items(), key=lambda item: item[1][5] != sender))

    def _admit(self, message: object) -> None:
        if not isinstance(message, tuple(self._declared)):
            raise TypeError(
                f"{type(self.agent).__name__} sent a {type(message).__name__}, which it does not declare; "
                "name that message type in the handler's return annotation or in `outputs`"
            )
        self._declared.add(type(message))

    def _end_tick(self, reached: int) -> None:
        if reached != self.tick:
            self._flush()
            self.tick, self._opened_at = reached, self._clock()
        self._last_ended, self._ending = reached, True

    def _close_ticks(self, gather: Callable[..., Any], *, early: bool = False) -> None:
        gathering = self._gathering
        while not gathering.is_idle:
            now = math.inf if early else self._clock()
            if gathering.due_at(self.wiring.deadline) > now:
                break
            self._flush()
            self.tick, opened_at, answers, is_answered = gathering.close()
            self._opened_at = min(opened_at, now)
            self._used_before = now - self._opened_at
            if not is_answered:
                self._unanswered = self.tick
            self._run(gather, answers)
            self._ending = True

    def _run(self, handler: Callable[..., Any], *arguments: object) -> float:
        """Returns the instant at which the call ended."""
        began = self._clock()
        result = self.witness.call(handler, *arguments) if self.witness else handler(*arguments)
        if result is None:
            pass
        elif type(result) in self._declared:
            self._outbox.append(result)
        elif isinstance(result, Message):
            self.emit(result)
        elif type(result) is GeneratorType:
            self._iterate(result, handler in self._anytime)
        elif handler in self._routes.returns:
            for message in result if isinstance(result, Iterable) else [result]:
                self.emit(message)
        now = self._clock()
        if log := self.call_log:
            log.durations.append(now - began)
            opened, used = self._opened_at, self._used_before
            log.calls.append((self.tick, handler, self.sender, opened, used, self.sent_at, began, now))
        self._counts.handled += 1
        if (tick := self.tick) is not None:
            self._counts.last_tick = tick
            self._is_overrunning = now > self._opened_at + self.wiring.deadline and self._caused_overrun(now)
            if self._is_overrunning:
                self._count_late(tick)
        return now

    def _caused_overrun(self, now: float) -> bool:
        """Whether the deadline passed because of this node, and not of those before it."""
        deadline, own = self.wiring.deadline, now - self._opened_at - self._used_before
        return own > (deadline if self._used_before >= deadline else _NEGLIGIBLE_SHARE * deadline)

    def _count_late(self, tick: int) -> None:
        if tick > self._last_late:
            self._last_late = tick
            self._counts.late += 1
            self.lapses.append((tick, "overran", self.agent.name))

    def _iterate(self, answers: "GeneratorType[Message | None, None, None]", anytime: bool) -> None:
        answered = False
        for message in answers:
            if message is not None:
                self.emit(message)
            if self.tick is None:
                self._flush()
            elif anytime:
                self._flush()
                if self.remaining() <= 0:
                    answers.close()
                    if answered:  # To use all the time there is, with an answer given, is not to be late.
                        self._last_late = self.tick
                    return
                answered = answered or message is not None

    def _flush(self) -> None:
        if (messages := self._outbox) or self._ending:
            tick, flags = self.tick, ENDED if self._ending else 0
            if tick == self._unanswered:
                flags |= UNANSWERED
            self._outbox, self._ending = [], False
            self._counts.sent += len(messages)
            elapsed = 0.0 if tick is None else self._clock() - self._opened_at
            self._send(tick, self.wiring.budget - elapsed, flags, messages)
