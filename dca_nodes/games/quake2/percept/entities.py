"""A frame's entities, sorted into what they are. All of them: walls come later."""

import re
from typing import NamedTuple

from dca_nodes.games.quake2.catalogue import appearance_of
from dca_nodes.games.quake2.protocol import PLAYER_MODEL, ConfigIndex, EntityState, Frame
from dca_nodes.games.sensing import Appearance
from dca_nodes.messages import ENEMIES, Kind, Mover, Vector

_PLAYER = Appearance(Kind.PLAYER, "player")


class KnownEntity(NamedTuple):
    look: Appearance
    centre: Vector
    state: EntityState


class Scene(NamedTuple):
    entities: dict[int, KnownEntity]
    movers: list[Mover]


class EntityReader:
    """Reads the frames of one level, given its configstrings and the player's own entity number."""

    def __init__(self, configstrings: dict[int, str], own_entity: int) -> None:
        self._own_entity = own_entity
        self._looks: dict[int, Appearance] = {PLAYER_MODEL: _PLAYER}
        self._brush_models: dict[int, int] = {}
        first = int(ConfigIndex.MODELS)
        for index in range(1, PLAYER_MODEL):
            path = configstrings.get(first + index)
            if not path:
                continue
            if re.fullmatch(r"\*[0-9]{1,4}", path):
                self._brush_models[index] = int(path[1:])
            elif look := appearance_of(path):
                self._looks[index] = look

    def read(self, frame: Frame) -> Scene:
        entities, movers = {}, []
        for state in frame.entities:
            if look := self._looks.get(state.model):
                entities[state.number] = (
                    _enemy(look, state) if look.kind in ENEMIES else KnownEntity(look, state.origin, state)
                )
            elif model := self._brush_models.get(state.model):
                pitch, yaw, roll = state.angles
                movers.append(Mover(model, state.origin, (0.0 - pitch, yaw, roll)))
        entities.pop(self._own_entity, None)
        return Scene(entities, movers)


def _enemy(look: Appearance, state: EntityState) -> KnownEntity:
    if (box := state.box) is None:  # The dead can be walked through.
        return KnownEntity(Appearance(Kind.CORPSE, look.name), state.origin, state)
    x, y, z = state.origin
    return KnownEntity(look, (x, y, z + (box[0][2] + box[1][2]) / 2), state)
