"""Finds the mistakes that would otherwise show only in a process, a swap or a restart."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from cams._agent import Agent
from cams._arrays import decoder, encode
from cams._comparing import differences
from cams._errors import SocietyError, explained
from cams._ids import id_of
from cams._messages import Message, lineage
from cams._node.solo import Solo, solo
from cams._society.interface import describe, input_types, make_config, output_types
from cams._society.loading import load_agent, reference_to
from cams._society.wiring import Inlet, Wiring
from cams._state import capture, has_state
from cams._wire.packets import MESSAGE_LIMIT

_BUDGET = 1.0
_THINKING_TIME = 3.0
"""Seconds for which each thought is awaited. After that a thinker skips to the newest message, as in play."""
_log = logging.getLogger("cams")


def check_agent(
    agent: str | type[Agent],
    messages: Iterable[Message] = (),
    *,
    config: Mapping[str, Any] | None = None,
    start: bool = True,
) -> list[Message]:
    """Raise `SocietyError`, with the likely cause, unless the agent keeps the contract.

    Its types must be able to travel. With `start`, it is also started and given `messages`, one to a tick;
    what it sends must survive the wire, and a second instance must restore its state and save the same.
    Returns what the first instance sent.
    """
    agent_class = load_agent(reference_to(agent, Path.cwd()))
    name = agent_class.__name__
    _check_declarations(agent_class)
    settings = make_config(agent_class, dict(config or {}))
    if not start:
        return []
    anytime = tuple(id_of(each) for each in output_types(agent_class))
    wiring = Wiring(_BUDGET, _BUDGET, (Inlet("sample", (), True, True, 0, _BUDGET),), anytime)
    samples, taken = list(messages), set(map(id_of, input_types(agent_class)))
    if taken and all(taken.isdisjoint(lineage(type(each))) for each in samples):
        advice = "give it some, as with `cams conform --recording FILE`"
        _log.warning("%s was given no message that it takes, so no handler was tried; %s", name, advice)
    with _stage(f"{name} failed"), solo(agent_class, name, settings, wiring) as first:
        sent = _play(first, samples)
        saved = capture(first.core.agent)
    if saved is None:
        return sent
    with (
        _stage(f"{name} failed after it was given its own saved state"),
        solo(agent_class, name, settings, wiring, saved) as second,
    ):
        again = capture(second.core.agent)
        if again is None or (again.data != saved.data and any(differences("", saved.state, again.state))):
            where = _first_unlike(saved.state, again and again.state)
            advice = "restore all that is saved"
            raise SocietyError(f"{name} saves something else after restoring{where}; {advice}")
        _play(second, samples)
    return sent


def _check_declarations(agent_class: type[Agent]) -> None:
    name, interface = agent_class.__name__, describe(agent_class)
    if not interface.inputs and not interface.outputs:
        raise SocietyError(f"{name} takes and gives nothing; mark a method with @cams.on, or set `outputs`")
    if has_state(agent_class) != (agent_class.restore is not Agent.restore):
        raise SocietyError(f"{name} has only one of save and restore; state needs both")
    if interface.obstacles:
        raise SocietyError(interface.obstacles[0])


def _play(alone: Solo, samples: list[Message]) -> list[Message]:
    advice = "give each field a value of its declared type"
    sent, hurry_at = [], time.monotonic() + _THINKING_TIME
    for tick, sample in enumerate(samples, 1):
        alone.feed("sample", tick, _BUDGET, [sample])
        if time.monotonic() < hurry_at or tick == len(samples):
            alone.finish_thoughts()
        for message in alone.end_tick():
            sent.append(message)
            failure = f"a {type(message).__name__} does not survive the wire"
            with explained(failure, TypeError, OverflowError, msgspec.ValidationError, advice=advice):
                decoder(type(message))(data := encode(message))
            if len(data) > MESSAGE_LIMIT:
                raise SocietyError(f"{failure}: it has {len(data):,} bytes; the limit is {MESSAGE_LIMIT:,}")
    return sent


def _first_unlike(before: Any, after: Any) -> str:
    if isinstance(before, dict) and isinstance(after, dict):
        unlike = (key for key in before | after if any(differences("", before.get(key), after.get(key))))
        return next((f", under {key!r}" for key in unlike), "")
    return ""


@contextmanager
def _stage(failure: str) -> Iterator[None]:
    try:
        yield
    except SocietyError:
        raise
    except Exception as error:
        raise SocietyError(f"{failure}: {type(error).__name__}: {error}") from error
