"""Finds the events that are new in a frame. The server repeats each for 300 ms, in case of loss."""

from collections.abc import Iterator

from dca_nodes.games.openarena.messages import Occurrence
from dca_nodes.games.openarena.protocol import (
    EVENT_MASK,
    EntityFlag,
    EntityKind,
    EntityState,
    Frame,
    PlayerState,
)

_FIRST_EVENT = int(EntityKind.EVENTS)


def new_occurrences(before: Frame, after: Frame) -> Iterator[Occurrence]:
    yield from _own(before.player, after.player)
    if not (eventful := _eventful(after)):
        return
    known = {it.number: _code(it) for it in _eventful(before)}
    for it in eventful:
        if (code := _code(it)) != known.get(it.number):
            is_a_stand_in = it.kind > _FIRST_EVENT and it.flags & EntityFlag.PLAYER_EVENT
            entity = it.other if is_a_stand_in else it.number
            yield Occurrence(
                code & EVENT_MASK, entity, it.pos.at(after.time), it.event_parm, it.other, it.other2
            )


def _eventful(frame: Frame) -> list[EntityState]:
    return [it for it in frame.entities if it.event or it.kind > _FIRST_EVENT]


def _code(state: EntityState) -> int:
    return state.kind - _FIRST_EVENT if state.kind > _FIRST_EVENT else state.event


def _own(before: PlayerState, after: PlayerState) -> Iterator[Occurrence]:
    if after.external_event and after.external_event != before.external_event:
        yield Occurrence(
            after.external_event & EVENT_MASK, after.client, after.origin, after.external_event_parm
        )
    ring = len(after.events)
    for back in range(min((after.event_sequence - before.event_sequence) % 2**16, ring), 0, -1):
        index = (after.event_sequence - back) % ring
        yield Occurrence(
            after.events[index] & EVENT_MASK, after.client, after.origin, after.event_parms[index]
        )
