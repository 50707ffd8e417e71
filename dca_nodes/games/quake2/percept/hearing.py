"""What a player can hear, and how roughly it is placed."""

import math
from collections.abc import Iterator

from dca_nodes.games.quake2.catalogue import WEAPON_OF_FLASH
from dca_nodes.games.quake2.messages import View
from dca_nodes.games.quake2.percept.entities import EntityReader
from dca_nodes.games.quake2.protocol import Frame
from dca_nodes.games.sensing import blurred
from dca_nodes.messages import Heard, Vector

EARSHOT = 2000.0
"""The game's mixer fades a sound of attenuation 1 to nothing over this distance."""
STEP_ATTENUATION = 3.0
EXPLOSIONS = frozenset({5, 6, 7, 8, 17, 18, 20, 21})
FOOTSTEP = 2
SILENCED = 128


def hear(view: View, reader: EntityReader) -> list[Heard]:
    ear = view.frame.player.origin
    heard = {}
    for sort, source, attenuation in _sources(view.frame, reader):
        if math.dist(ear, source) * attenuation < EARSHOT:
            position = blurred(source)
            heard[sort, position] = Heard(view.time, sort, position)
    return list(heard.values())


def _sources(frame: Frame, reader: EntityReader) -> Iterator[tuple[str, Vector, float]]:
    for state in frame.entities:
        if state.event == FOOTSTEP and state.number != reader.own_entity:
            yield "step", state.origin, STEP_ATTENUATION
    for effect in frame.temp_entities:
        if effect.kind in EXPLOSIONS:
            yield "explosion", effect.origin, 1.0
    for flash in frame.flashes:
        is_shot = flash.entity != reader.own_entity and (flash.monster or flash.kind in WEAPON_OF_FLASH)
        if is_shot and (source := _origin_of(flash.entity, frame)):
            yield "shot", source, 1.0
    for sound in frame.sounds:
        # A sound with no attenuation is heard from nowhere in particular.
        is_placed = sound.entity != reader.own_entity and sound.attenuation
        if is_placed and (source := sound.origin or _origin_of(sound.entity, frame)):
            sort = reader.sort_of(sound)
            yield "voice" if sort == "death" else sort, source, sound.attenuation


def _origin_of(entity: int, frame: Frame) -> Vector | None:
    return next((state.origin for state in frame.entities if state.number == entity), None)
