"""Which of an agent's methods is called for what."""

from collections.abc import Callable
from typing import Any

import msgspec

from cams._agent import Agent, triggers
from cams._ids import id_of
from cams._messages import Kind, kind_of, lineage
from cams._society.interface import returned_types

Handler = Callable[..., Any]


class Route(msgspec.Struct):
    handler: Handler
    kind: Kind
    gathered: bool


class Routes(dict[type, Route | None]):
    """The route of each class of message; None for one that the agent does not take."""

    def __init__(self, agent: Agent) -> None:
        self.gather: Handler | None = None
        self.timers: list[tuple[float, Handler]] = []
        self.returns: dict[Handler, set[str]] = {}
        """The ids of the types that each marked method gives."""
        self._by_id: dict[str, tuple[Handler, bool]] = {}
        for name, trigger in triggers(type(agent)).items():
            handler = getattr(agent, name)
            self.returns[handler] = {id_of(each) for each in returned_types(type(agent), name)}
            self._by_id |= {id_of(each): (handler, trigger.gathers) for each in trigger.types}
            if trigger.gathers:
                self.gather = handler
            if trigger.pace:
                self.timers.append((trigger.pace.period(agent.config), handler))

    def __missing__(self, message_type: type) -> Route | None:
        known = (self._by_id[name] for name in lineage(message_type) if name in self._by_id)
        routes = (Route(handler, kind_of(message_type), gathered) for handler, gathered in known)
        route = self[message_type] = next(routes, None)
        return route
