"""Tells a recorder what a node's agent is called with, so that a replay need not guess. No I/O."""

import zlib
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from random import Random
from types import GeneratorType
from typing import Any

from cams._agent import Agent, triggers
from cams._messages import Event, Message
from cams._state import SavedState
from cams._wire.notes import Call, Copy, Mark, Pointer, Steps
from cams._wire.packets import Packet, to_item

_REMEMBERED = 10_000
"""Messages that have come and not been handled. One that is forgotten is noted in full."""


class Witness:
    def __init__(
        self, agent: Agent, send: Callable[[int | None, float, int, Sequence[Message]], None]
    ) -> None:
        self.is_on = False
        self._agent = agent
        self._send = send
        self._triggers = {getattr(agent, name): (name, it) for name, it in triggers(type(agent)).items()}
        self._origins: dict[object, tuple[Message, Pointer]] = {}
        self._is_marked = False

    def switch(self, is_on: bool) -> None:
        """A source is never replayed, so its calls are not noted."""
        self.is_on, self._is_marked = is_on and not self._agent.opens_ticks, False
        if not self.is_on:
            self._origins.clear()

    def arrived(self, sender: str, packet: Packet, messages: Sequence[Message]) -> None:
        if len(messages) != len(packet.items):
            return  # Some were malformed, so the places of the others are not known.
        earlier, position = Counter[str](), (packet.incarnation, packet.serial)
        for (name, _), message in zip(packet.items, messages, strict=True):
            self._origins[_key(sender, message)] = message, Pointer(sender, name, position, earlier[name])
            earlier[name] += 1
        while len(self._origins) > _REMEMBERED:
            del self._origins[next(iter(self._origins))]

    def saved(self, state: SavedState | None) -> None:
        if self.is_on and state:
            self._note(Mark(zlib.crc32(state.data), self._draws()))

    def call(self, handler: Callable[..., Any], *arguments: Any) -> Any:
        """Note the call before it is made, so that a replay meets a crash too."""
        if handler not in self._triggers:
            return handler(*arguments)
        core, (name, trigger) = self._agent._core, self._triggers[handler]
        if not self._is_marked:
            self._is_marked = True
            self._note(Mark(None, self._draws()))
        tick = core.tick
        left = 0.0 if tick is None else core.remaining()
        if trigger.gathers:
            answers = [Copy(each.node, *to_item(each.message), each.priority) for each in arguments[0]]
            self._note(Call(tick, left, answers=answers))
        elif arguments:
            self._note(Call(tick, left, self._origin(core.sender, arguments[0]), core.sent_at))
        else:
            self._note(Call(timer=name))
        result = handler(*arguments)
        return self._counted(result) if type(result) is GeneratorType else result

    def _draws(self) -> Any:
        """An agent may have something of its own under the name `random`."""
        generator = self._agent.random
        return generator.getstate() if type(generator) is Random else None

    def _origin(self, sender: str, message: Message) -> Pointer | Copy:
        key = _key(sender, message)
        if key in self._origins and self._origins[key][0] is message:
            return self._origins.pop(key)[1]
        return Copy(sender, *to_item(message))

    def _counted(self, answers: Generator[Any, None, None]) -> Generator[Any, None, None]:
        count = 0
        try:
            for answer in answers:
                count += 1
                yield answer
        except GeneratorExit:
            answers.close()
            self._note(Steps(count, is_cut=True))
            raise
        self._note(Steps(count, is_cut=False))

    def _note(self, note: Message) -> None:
        self._send(None, 0.0, 0, [note])


def _key(sender: str, message: Message) -> object:
    """New state takes the place of old, as it does in the inbox."""
    return id(message) if isinstance(message, Event) else (sender, type(message))
