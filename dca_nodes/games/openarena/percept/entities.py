"""A frame's entities, sorted into what they are. All of them: walls come later."""

import msgspec

from dca_nodes.games.openarena.catalogue import FLAG_ITEMS, ITEMS, SLOT_OF, WEAPONS
from dca_nodes.games.openarena.protocol import EntityFlag, EntityKind, EntityState, Frame
from dca_nodes.messages import Kind, Mover, Vector

_DEAD, _NOT_DRAWN = int(EntityFlag.DEAD), int(EntityFlag.NOT_DRAWN)
_BRUSH_MODEL = 0xFFFFFF
_PLAYER, _ITEM, _MISSILE, _MOVER = map(
    int, (EntityKind.PLAYER, EntityKind.ITEM, EntityKind.MISSILE, EntityKind.MOVER)
)


class KnownEntity(msgspec.Struct, frozen=True, gc=False):
    """Its `Appearance`, and where it is. A flag that nobody carries is a goal, named for its side."""

    kind: Kind
    name: str
    slot: int | None
    centre: Vector
    state: EntityState


def read_entities(frame: Frame) -> tuple[dict[int, KnownEntity], list[Mover]]:
    entities, movers, time = {}, [], frame.time
    for state in frame.entities:
        if state.flags & _NOT_DRAWN:
            continue
        if state.kind == _ITEM:
            if appearance := ITEMS.get(state.model):
                entities[state.number] = KnownEntity(*appearance, state.pos.at(time), state)
            elif team := FLAG_ITEMS.get(state.model):
                entities[state.number] = KnownEntity(Kind.GOAL, team, None, state.pos.at(time), state)
        elif state.kind == _PLAYER:
            entities[state.number] = _player(state)
        elif state.kind == _MISSILE:
            name = WEAPONS[SLOT_OF[state.weapon]].projectile if state.weapon in SLOT_OF else "mine"
            entities[state.number] = KnownEntity(Kind.PROJECTILE, name, None, state.pos.at(time), state)
        elif state.kind == _MOVER and state.solid == _BRUSH_MODEL:
            pitch, yaw, roll = state.apos.at(time)
            movers.append(Mover(state.model, state.pos.at(time), (0.0 - pitch, yaw, roll)))
    entities.pop(frame.player.client, None)
    return entities, movers


def top_of(state: EntityState) -> int:
    """How far a player's body reaches above its position."""
    return (state.solid >> 16) - 32


def _player(state: EntityState) -> KnownEntity:
    x, y, z = state.pos.base
    if state.flags & _DEAD:
        return KnownEntity(Kind.CORPSE, "player", None, (x, y, z), state)
    depth = state.solid >> 8 & 0xFF
    middle = (top_of(state) - depth) / 2 if state.solid else 0.0
    return KnownEntity(Kind.PLAYER, "player", None, (x, y, z + middle), state)
