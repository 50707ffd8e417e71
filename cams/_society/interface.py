"""What an agent takes and gives, as plain data that can be checked where its code is absent."""

import typing
from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from cams._agent import Agent, is_async, remembered, triggers
from cams._bridge import Bridge
from cams._errors import SocietyError, explained
from cams._fields import obstacle_to
from cams._ids import id_of, ids_of, origin_of
from cams._messages import Kind, Message, kind_of, lineage, message_bases
from cams._society.tables import convert, located
from cams._state import has_state

OWN_IDS = 'give each an id of its own, as in @cams.stable_id("yourname.{}")'


class Port(msgspec.Struct, frozen=True):
    """One message type that an agent takes or gives."""

    lineage: tuple[str, ...]
    kind: Kind = "state"
    fields: tuple[str, ...] | None = None
    """None when unknown, as for a program that is not written with cams."""
    required: tuple[str, ...] = ()
    gathered: bool = False
    needed: bool = False
    origins: tuple[str, ...] = ()
    """The `origin_of` each type in the lineage."""
    slow: bool = False
    """For an output: only thoughts or other societies give it, so no tick waits for it."""
    obstacle: str = ""
    """Why it cannot travel between processes, if so. It still can within a Runner."""

    @property
    def name(self) -> str:
        return self.lineage[0]


class Interface(msgspec.Struct, frozen=True):
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    opens_ticks: bool = False
    patience: float = Agent.patience
    agent: str = ""
    """The id of the class, which decides whose state fits."""
    saves: bool = False
    former_ids: tuple[str, ...] = ()
    thinks: bool = False
    is_bridge: bool = False

    @property
    def state_ids(self) -> tuple[str, ...]:
        """None for a program, which is given whatever was saved last."""
        return (self.agent, *self.former_ids) if self.agent else ()

    @property
    def gathers(self) -> bool:
        return any(port.gathered for port in self.inputs)

    @property
    def obstacles(self) -> list[str]:
        return [port.obstacle for port in (*self.inputs, *self.outputs) if port.obstacle]

    def gives(self, type_id: str) -> bool:
        return any(type_id in port.lineage for port in self.outputs)


def shared(sender: Interface, receiver: Interface) -> list[tuple[Port, Port]]:
    """The pairs of output and input that a link between these two would join."""
    return [(out, into) for out in sender.outputs for into in receiver.inputs if into.name in out.lineage]


def describe(agent_class: type[Agent]) -> Interface:
    if isinstance(agent_class.outputs, type):
        fix = f"write `outputs = ({agent_class.outputs.__name__},)`, with the comma"
        raise SocietyError(f"{agent_class.__name__}.outputs is no tuple; {fix}")
    # A program may set these on a class between two societies.
    return _describe(agent_class, agent_class.patience, agent_class.opens_ticks, tuple(agent_class.outputs))


@remembered
def _describe(agent_class: type[Agent], *_: object) -> Interface:
    inputs: dict[str, Port] = {}
    marked = triggers(agent_class)
    if sum(trigger.gathers for trigger in marked.values()) > 1:
        raise SocietyError(f"{agent_class.__name__} has two gather methods; list all the types in one")
    _check_thinking(agent_class)
    for trigger in marked.values():
        for each in trigger.types:
            if (name := id_of(each)) in inputs:
                advice = f"keep one, or if the types differ, {OWN_IDS.format(name)}"
                raise SocietyError(f"{agent_class.__name__} has two handlers for {name}; {advice}")
            inputs[name] = _port(each, trigger.gathers, trigger.needed)
    thinks = any(trigger.thinks for trigger in marked.values())
    quick = [name for name, trigger in marked.items() if not trigger.thinks]
    in_ticks = {each for name in quick for each in returned_types(agent_class, name)}
    if is_bridge := issubclass(agent_class, Bridge):
        _check_bridge(agent_class)
    elif any(marked[name].types for name in quick):
        in_ticks.update(agent_class.outputs)
    outputs = [
        _port(each, slow=(thinks or is_bridge) and each not in in_ticks) for each in output_types(agent_class)
    ]
    ports = tuple(inputs.values()), tuple(outputs)
    ids, saves = ids_of(agent_class), has_state(agent_class)
    return Interface(
        *ports, agent_class.opens_ticks, agent_class.patience, ids[0], saves, ids[1:], thinks, is_bridge
    )


def input_types(agent_class: type[Agent]) -> list[type[Message]]:
    return [each for trigger in triggers(agent_class).values() for each in trigger.types]


def output_types(agent_class: type[Agent]) -> list[type[Message]]:
    returned = [each for method in triggers(agent_class) for each in returned_types(agent_class, method)]
    return list(dict.fromkeys([*agent_class.outputs, *returned]))


@remembered
def returned_types(agent_class: type[Agent], method: str) -> list[type[Message]]:
    with explained(f"cannot read the annotations of {agent_class.__name__}.{method}", NameError):
        hints = _annotations(getattr(agent_class, method))
    return list(_message_types(hints.get("return")))


def make_config(agent_class: type[Agent], values: dict[str, Any]) -> Any:
    with located("config."):
        config = convert(values, agent_class.Config, "setting")
        for trigger in triggers(agent_class).values():
            if trigger.pace:
                trigger.pace.period(config)
    return config


_annotations = cache(typing.get_type_hints)


def _check_bridge(agent_class: type[Agent]) -> None:
    name = agent_class.__name__
    for each in agent_class.outputs:
        if kind_of(each) != "event":  # Of state, one society's would replace another's.
            raise SocietyError(f"the bridge {name} hears only events; derive {each.__name__} from cams.Event")
    if not issubclass(agent_class.Config, Bridge.Config):
        raise SocietyError(f"{name} lacks a bridge's settings; derive its Config from cams.Bridge.Config")
    if agent_class.opens_ticks or any(trigger.thinks for trigger in triggers(agent_class).values()):
        raise SocietyError(f"the bridge {name} cannot open ticks or think; move that to an agent of its own")


def _check_thinking(agent_class: type[Agent]) -> None:
    marked, name = triggers(agent_class), agent_class.__name__
    for method in ("prepare", "start", "stop", "save", "restore", *marked):
        if method in marked and marked[method].thinks:
            if agent_class.opens_ticks:
                advice = "move it to an agent of its own"
                raise SocietyError(f"{name} opens the ticks, so {method} cannot think off them; {advice}")
        elif is_async(getattr(agent_class, method)):
            advice = "make it a plain `def`, and await in a method marked @cams.think"
            raise SocietyError(f"{name}.{method} is `async def`, which only a thought can be; {advice}")


def _message_types(annotation: object) -> Iterator[type[Message]]:
    if isinstance(annotation, type) and issubclass(annotation, Message):
        if lineage(annotation):
            yield annotation
    else:
        for argument in typing.get_args(annotation):
            yield from _message_types(argument)


@cache
def _port(message_type: type, gathered: bool = False, needed: bool = False, slow: bool = False) -> Port:
    obstacle = obstacle_to(message_type)
    try:
        fields = msgspec.structs.fields(message_type)
    except NameError:
        raise SocietyError(obstacle) from None
    names = tuple(field.encode_name for field in fields)
    required = tuple(field.encode_name for field in fields if field.required)
    origins = tuple(map(origin_of, message_bases(message_type)))
    kind = kind_of(message_type)
    return Port(lineage(message_type), kind, names, required, gathered, needed, origins, slow, obstacle)
