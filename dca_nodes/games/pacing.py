"""Which of a mind's answers a body acts on, and when, while several ticks are in flight. No I/O."""

from collections.abc import Callable
from typing import Annotated, Generic, TypeVar

import msgspec

from dca_nodes.messages import Moved

ACTION_AGE = 0.5
"""The default of a body's `action_age`: enough for a round trip of 400 ms and a tick's budget."""
ActionAge = Annotated[float, msgspec.Meta(ge=0, le=1)]

UNSTEADY_FRAMES = 20
"""Of two answers in one frame, one is dropped to catch up. If that is needed again within so many frames,
the link is unsteady, and until they are over each answer waits its turn instead."""

Answer = TypeVar("Answer")


class _OpenFrame(msgspec.Struct, gc=False):
    tick: int
    time: float
    serial: int


class Pacer(Generic[Answer]):
    """Lets through one answer a frame: the newest, if its own frame is at most `max_age` game seconds old.

    At each frame call `begin`, and then `opened` with its tick. An answer that is let through goes to
    `act`, with the event that reports it, and the tick of any other goes to `miss`.
    """

    def __init__(
        self, max_age: float, act: Callable[[Answer, Moved], None], miss: Callable[[int], None]
    ) -> None:
        self._max_age, self._act, self._miss = max_age + 1e-6, act, miss
        self._unanswered: list[_OpenFrame] = []
        self._held: tuple[_OpenFrame, Answer] | None = None
        self._caught_up_in = -UNSTEADY_FRAMES
        self._time, self._serial = 0.0, 0
        self._acted_in = 0
        self._tick = self._left_after = 0
        self._lateness = 0  # in frames, of the last answer that was acted on

    @property
    def is_overdue(self) -> bool:
        """Whether more frames have passed with no action than the mind's distance explains."""
        return self._serial - self._acted_in > self._lateness

    @property
    def expected(self) -> tuple[float, ...]:
        """The times of the earlier frames whose answers should be on their way. None, if the mind is near."""
        if not self._lateness:
            return ()
        return tuple(frame.time for frame in self._unanswered[-self._lateness - 1 :])

    def begin(self, time: float) -> None:
        self._time, self._serial = time, self._serial + 1
        if self._unanswered:
            self._unanswered = [frame for frame in self._unanswered if self._is_fresh(frame)]
        if self._held is None:
            return
        if self._is_fresh(self._held[0]) and self._serial - self._caught_up_in < UNSTEADY_FRAMES:
            held, self._held = self._held, None
            self._let_through(*held)
        else:
            self._caught_up_in = self._serial
            self._lateness = max(0, self._lateness - 1)
            self._drop_held()

    def opened(self, tick: int | None) -> None:
        assert tick is not None
        self._tick = tick
        self._unanswered.append(_OpenFrame(tick, self._time, self._serial))

    def offer(self, tick: int | None, answer: Answer) -> None:
        for frame in self._unanswered:
            if frame.tick == tick:
                break
        else:
            if tick is not None and tick > self._left_after:
                self._miss(tick)
            return
        del self._unanswered[: self._unanswered.index(frame) + 1]
        if self._acted_in == self._serial:
            self._drop_held()
            self._held = frame, answer
        else:
            self._let_through(frame, answer)

    def leave(self) -> None:
        """The level is over, so no answer to its frames is wanted, or missed."""
        self._unanswered, self._held = [], None
        self._acted_in, self._left_after = self._serial, self._tick

    def _is_fresh(self, frame: _OpenFrame) -> bool:
        return self._time - frame.time <= self._max_age

    def _let_through(self, frame: _OpenFrame, answer: Answer) -> None:
        self._acted_in, self._lateness = self._serial, self._serial - frame.serial
        age = round(self._time - frame.time, 3) if self._lateness else 0.0
        self._act(answer, Moved(frame.tick, age))

    def _drop_held(self) -> None:
        if self._held:
            self._miss(self._held[0].tick)
            self._held = None
