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
    heard = {
        (sort, blurred(source)): None
        for sort, source, attenuation in _sources(view.frame, reader)
        if math.dist(ear, source) * attenuation < EARSHOT
    }
    return [Heard(view.time, sort, position) for sort, position in heard]


def _sources(frame: Frame, reader: EntityReader) -> Iterator[tuple[str, Vector, float]]:
    for state in frame.entities:
        if state.event == FOOTSTEP and state.number != reader.own_entity:
            yield "step", state.origin, STEP_ATTENUATION
    for effect in frame.temp_entities:
        if effect.kind in EXPLOSIONS:
            yield "explosion", effect.origin, 1.0
    if not (frame.sounds or frame.flashes):
        return
    others = {state.number: state.origin for state in frame.entities if state.number != reader.own_entity}
    for flash in frame.flashes:
        if flash.entity in others and (flash.monster or flash.kind in WEAPON_OF_FLASH):
            yield "shot", others[flash.entity], 1.0
    for sound in frame.sounds:
        source = sound.origin or others.get(sound.entity)
        # A sound with no attenuation is heard from nowhere in particular.
        if source and sound.entity != reader.own_entity and sound.attenuation:
            sort = reader.sort_of(sound)
            yield "voice" if sort == "death" else sort, source, sound.attenuation
