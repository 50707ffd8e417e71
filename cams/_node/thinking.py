"""The core of an agent that thinks off the tick: when a thought begins, and when its answers leave.

In real time they leave as they come. In lockstep a thought runs while the world stands still between two
ticks, and its answers are kept until the world's time has paid for them.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, NamedTuple

import msgspec

from cams._agent import Age, Trigger, triggers
from cams._messages import Event, Message, lineage
from cams._node.core import INBOX_LIMIT, Core
from cams._node.lockstep import CaughtUp, Step
from cams._node.thread import Over, ThinkingThread, Thought, current
from cams._society.wiring import Wiring
from cams._wire.packets import THOUGHT, WITHDRAWN
from cams._wishes import Wish

_ROUNDING = 1e-6


class _Input(NamedTuple):
    handler: Callable[..., Any]
    message: Message
    sender: str
    clock_time: float
    world_time: float
    sent_at: float


class _Running(msgspec.Struct):
    input: _Input
    clock_time: float
    world_time: float
    answers: deque[tuple[float, object]] = msgspec.field(default_factory=deque)
    """Those that have yet to leave, each with the seconds of thinking that it took."""
    is_over: bool = False
    has_answered: bool = False


class ThinkingCore(Core):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        marked = triggers(type(self.agent)).items()
        self._thinks: dict[Callable[..., Any], Trigger] = {
            getattr(self.agent, name): trigger for name, trigger in marked if trigger.thinks
        }
        self._waiting: dict[object, _Input] = {}
        self._running: _Running | None = None
        self._thread: ThinkingThread | None = None
        self._standing: Callable[..., Any] | None = None
        """The method whose answer stands at a gatherer."""
        self._stands_until = -math.inf  # A predecessor's answer may still stand.
        self._step: Step | None = None
        """The newest from a source in lockstep. None in real time."""
        self._reached: Step | None = None
        self._step_came_at = 0.0
        self._world_time = 0.0

    # What a thought asks of its agent must not show, or touch, the tick that another handler is in.

    @property
    def tick(self) -> int | None:
        return None if current.get() else self._tick

    @tick.setter
    def tick(self, tick: int | None) -> None:
        self._tick = tick

    @property
    def sender(self) -> str:
        return thought.sender if (thought := current.get()) else self._sender

    @sender.setter
    def sender(self, sender: str) -> None:
        self._sender = sender

    @property
    def sent_at(self) -> float | None:
        return thought.sent_at if (thought := current.get()) else self._sent_at

    @sent_at.setter
    def sent_at(self, sent_at: float | None) -> None:
        self._sent_at = sent_at

    def emit(self, message: Message) -> None:
        (thought.tell if (thought := current.get()) else super().emit)(message)

    def attend(self, wish: Wish) -> None:
        (thought.tell if (thought := current.get()) else super().attend)(wish)

    @property
    def is_thinking(self) -> bool:
        return self._running is not None

    def rewire(self, wiring: Wiring, absent: frozenset[str] = frozenset()) -> None:
        super().rewire(wiring, absent)
        self._unlinked = {inlet.sender for inlet in wiring.inlets if inlet.keeps_time and not inlet.types}

    def waiting_events(self) -> list[tuple[str, Message, float | None]]:
        events = [each for each in self._waiting.values() if isinstance(each.message, Event)]
        return [*super().waiting_events(), *((each.sender, each.message, each.sent_at) for each in events)]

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
        others, sent_at = [], self.now() if sent_at is None else sent_at
        for message in messages:
            if isinstance(message, Step):
                self._step, self._step_came_at = message, self._clock()
            elif sender in self._unlinked:
                continue
            elif (route := self._routes[type(message)]) and route.handler in self._thinks:
                used = 0.0 if tick is None else self.wiring.budget - remaining
                came_at = (arrived_at or ThinkingThread.now()) - used
                self._keep(_Input(route.handler, message, sender, came_at, self._world_time, sent_at))
            else:
                others.append(message)
        super().receive(sender, tick, remaining, flags, others, arrived_at, sent_at)

    def work(self, until: float = math.inf) -> bool:
        worked = super().work(until)
        self._advance()
        return worked

    def due_at(self) -> float:
        return min(super().due_at(), self._inputs_due_at())

    def close(self) -> None:
        if self._thread:
            self._driver.unwatch(self._thread)
            self._thread.close()

    def _keep(self, new: _Input) -> None:
        if not isinstance(new.message, Event):
            key = new.sender, type(new.message)
            self._counts.skipped += key in self._waiting
            self._waiting[key] = new
        elif len(self._waiting) < INBOX_LIMIT:
            self._waiting[object()] = new
        else:
            self._counts.dropped += 1

    def _advance(self) -> None:
        self._collect()
        if self._step is None:
            self._deliver(ThinkingThread.now())
            self._begin()
        elif self._step != self._reached and not self.is_behind:
            self._catch_up(self._step)

    def _inputs_due_at(self) -> float:
        """In lockstep, until when to wait for the rest of the last tick, which may bring a newer input."""
        step, reached = self._step, self._reached
        if step and reached and step.after > reached.after and self._step_came_at > -math.inf:
            lagging = {inlet.sender for inlet in self.progress.lagging(step.after)}
            if lagging - self.progress.newcomers:
                return self._step_came_at + self.wiring.budget
        return math.inf

    def _catch_up(self, step: Step) -> None:
        if self._clock() < self._inputs_due_at() < math.inf:
            return
        self._step_came_at = -math.inf
        self._begin()
        if self._running and not self._running.is_over:
            return
        if self._reached:  # A new level may begin at zero again.
            self._world_time += max(0.0, step.seconds - self._reached.seconds)
        self._reached = step
        self._deliver(self._world_time)
        self._send(None, 0.0, 0, [CaughtUp(step.serial)])

    def _begin(self) -> None:
        if self._running or not self._waiting or self.is_behind:
            return
        if self._thread is None:
            self._thread = ThinkingThread()
            self._driver.watch(self._thread, self._advance)
        first = self._waiting.pop(next(iter(self._waiting)))
        self._running = _Running(first, self._thread.now(), self._world_time)
        name = f"{type(self.agent).__name__}.{first.handler.__name__}"
        thought = Thought(name, partial(first.handler, first.message), first.sender, first.sent_at)
        self._thread.begin(thought, self.wiring.patience or self.agent.patience)

    def _collect(self) -> None:
        for at, news in self._thread.news() if self._thread else ():
            if running := self._running:
                running.answers.append((at - running.clock_time, news))
                if isinstance(news, Over):
                    running.is_over = True
                    self._counts.handled += 1
                    if self.call_log:
                        self.call_log.durations.append(at - running.clock_time)

    def _deliver(self, now: float) -> None:
        """Send what is due at `now`, which is the world's time in lockstep and the clock's otherwise."""
        while (running := self._running) and running.answers:
            handler, (took, news) = running.input.handler, running.answers[0]
            cost = self._thinks[handler].cost
            if self._step and running.world_time + (took if cost is None else cost) > now + _ROUNDING:
                break
            running.answers.popleft()
            if isinstance(news, Over):
                self._running = None
                if self._standing == handler and not running.has_answered:
                    self._stands_until = now
            elif isinstance(news, Wish):
                super().attend(news)
            else:
                self._answer(running, news, now)
        if self._stands_until <= now + _ROUNDING:
            self._standing, self._stands_until = None, math.inf
            self._send(None, 0.0, WITHDRAWN, [])

    def _answer(self, running: _Running, message: Any, now: float) -> None:
        message_type: type = type(message)
        if message_type not in self._declared:
            self._admit(message)
        since = running.input.world_time if self._step else running.input.clock_time
        if fields := _age_fields(message_type):
            message = msgspec.structs.replace(message, **dict.fromkeys(fields, round(now - since, 6)))
        self._counts.sent += 1
        self._send(None, 0.0, THOUGHT, [message])
        if not {*self.wiring.anytime}.isdisjoint(lineage(message_type)):
            lasts = self._thinks[running.input.handler].lasts
            running.has_answered = True
            self._standing, self._stands_until = running.input.handler, now + lasts
            if self._thread and not self._step:
                self._thread.wake_after(lasts)


@cache
def _age_fields(message_type: type) -> list[str]:
    return [field.name for field in msgspec.structs.fields(message_type) if field.type == Age]
