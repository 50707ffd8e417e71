"""A core that decides nothing, and makes the calls that it is told to."""

import itertools
from collections.abc import Callable
from types import GeneratorType
from typing import Any

from cams._messages import Message
from cams._node.core import Core
from cams._wire.notes import Call, Steps


class ScriptedCore(Core):
    _steps: Steps | None = None

    def handler_of(self, message: Message) -> Callable[..., Any] | None:
        route = self._routes[type(message)]
        return route.handler if route and not route.gathered else None

    def perform(
        self, call: Call, steps: Steps | None, at: float, sender: str, method: Callable[..., Any], *given: Any
    ) -> None:
        """Call `method` in the tick, at the time and with the time left that `call` had."""
        self._flush()
        self.tick, self.sender, self.sent_at, self._steps = call.tick, sender, call.sent_at, steps
        self.now = lambda: at
        self._opened_at = self._clock() + call.left - self.wiring.deadline
        self._run(method, *given)
        self._flush()
        self.tick, self.sender, self.sent_at = None, "", None

    def _iterate(self, answers: "GeneratorType[Message | None, None, None]", anytime: bool) -> None:
        if steps := self._steps:
            for message in itertools.islice(answers, max(steps.count, 0)):
                if message is not None:
                    self.emit(message)
            if steps.is_cut and anytime:
                answers.close()
        super()._iterate(answers, anytime)
