"""What a player can hear, and how roughly it is placed."""

import math
from collections.abc import Iterator

from dca_nodes.games.quake2.catalogue import WEAPON_OF_FLASH, sort_of_sound
from dca_nodes.games.quake2.messages import Effects, View
from dca_nodes.games.quake2.protocol import ConfigIndex
from dca_nodes.games.sensing import blurred
from dca_nodes.messages import Heard, Vector

EARSHOT = 2000.0
"""The game's mixer fades a sound of attenuation 1 to nothing over this distance."""
STEP_ATTENUATION = 3.0
EXPLOSIONS = frozenset({5, 6, 7, 8, 17, 18, 20, 21})
FOOTSTEP = 2
SILENCED = 128


def hear(view: View, signs: Effects, configstrings: dict[int, str], own_entity: int) -> list[Heard]:
    ear = view.frame.player.origin
    heard = {
        (sort, blurred(source)): None
        for sort, source, attenuation in _sources(view, signs, configstrings, own_entity)
        if math.dist(ear, source) * attenuation < EARSHOT
    }
    return [Heard(view.time, sort, position) for sort, position in heard]


def _sources(
    view: View, signs: Effects, configstrings: dict[int, str], own_entity: int
) -> Iterator[tuple[str, Vector, float]]:
    for state in view.frame.entities:
        if state.event == FOOTSTEP and state.number != own_entity:
            yield "step", state.origin, STEP_ATTENUATION
    for effect in signs.temp_entities:
        if effect.kind in EXPLOSIONS:
            yield "explosion", effect.origin, 1.0
    if not (signs.sounds or signs.flashes):
        return
    others = {state.number: state.origin for state in view.frame.entities if state.number != own_entity}
    for flash in signs.flashes:
        if flash.entity in others and (flash.monster or flash.kind in WEAPON_OF_FLASH):
            yield "shot", others[flash.entity], 1.0
    for sound in signs.sounds:
        source = sound.origin or others.get(sound.entity)
        # A sound with no attenuation is heard from nowhere in particular.
        if source and sound.entity != own_entity and sound.attenuation:
            sort = sort_of_sound(configstrings.get(ConfigIndex.SOUNDS + sound.index, ""))
            yield "voice" if sort == "death" else sort, source, sound.attenuation
