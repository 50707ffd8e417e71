"""A frame's entities, sorted into what they are. All of them: walls come later."""

import re

import msgspec

from dca_nodes.games.quake2.catalogue import appearance_of, sort_of_sound
from dca_nodes.games.quake2.protocol import PLAYER_MODEL, ConfigIndex, EntityState, Frame, Sound
from dca_nodes.games.sensing import Appearance
from dca_nodes.messages import ENEMIES, Kind, Mover, Vector

_PLAYER = Appearance(Kind.PLAYER, "player")
_BRUSH_MODEL = re.compile(r"\*[0-9]{1,4}")


class KnownEntity(msgspec.Struct, frozen=True, gc=False):
    """Its `Appearance`, and where it is."""

    kind: Kind
    name: str
    weapon: int | None
    centre: Vector
    state: EntityState


class EntityReader:
    """Reads the frames of one level, given its configstrings and the entities of the player and its side."""

    def __init__(
        self, configstrings: dict[int, str], own_entity: int, friends: frozenset[int] = frozenset()
    ) -> None:
        self.configstrings, self.own_entity, self.friends = configstrings, own_entity, friends
        self._appearances: dict[int, Appearance] = {PLAYER_MODEL: _PLAYER}
        self.brush_models: dict[int, int] = {}
        first = int(ConfigIndex.MODELS)
        for index in range(1, PLAYER_MODEL):
            path = configstrings.get(first + index)
            if not path:
                continue
            if _BRUSH_MODEL.fullmatch(path):
                self.brush_models[index] = int(path[1:])
            elif appearance := appearance_of(path):
                self._appearances[index] = appearance

    def read(self, frame: Frame) -> tuple[dict[int, KnownEntity], list[Mover]]:
        entities, movers, appearances = {}, [], self._appearances
        for state in frame.entities:
            if state.model in appearances:
                kind, name, weapon = appearances[state.model]
                if kind not in ENEMIES:
                    entities[state.number] = KnownEntity(kind, name, weapon, state.origin, state)
                elif state.number != self.own_entity:
                    entities[state.number] = _enemy(kind, name, weapon, state)
            elif model := self.brush_models.get(state.model):
                pitch, yaw, roll = state.angles
                movers.append(Mover(model, state.origin, (0.0 - pitch, yaw, roll)))
        entities.pop(self.own_entity, None)
        return entities, movers

    def sort_of(self, sound: Sound) -> str:
        return sort_of_sound(self.configstrings.get(ConfigIndex.SOUNDS + sound.index, ""))


def _enemy(kind: Kind, name: str, weapon: int | None, state: EntityState) -> KnownEntity:
    if (box := state.box) is None:  # The dead can be walked through.
        return KnownEntity(Kind.CORPSE, name, None, state.origin, state)
    x, y, z = state.origin
    return KnownEntity(kind, name, weapon, (x, y, z + (box[0][2] + box[1][2]) / 2), state)
