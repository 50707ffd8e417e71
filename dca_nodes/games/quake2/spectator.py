"""A Quake II body's messages as neutral snapshots, with all that the server sent, seen or not."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cams
from dca_nodes.games.quake2.catalogue import CD, WEAPON_OF_FLASH
from dca_nodes.games.quake2.messages import Level, Names, Signs, View
from dca_nodes.games.quake2.percept.hearing import EXPLOSIONS
from dca_nodes.games.quake2.percept.scene import Entity, SceneReader
from dca_nodes.games.quake2.protocol import ConfigIndex, LevelEntered
from dca_nodes.games.spectator import Entered, Flash, Scene, Snapshot, Spectator
from dca_nodes.games.traces import Object
from dca_nodes.messages import Kind

_BLOOD = 1
_STANDING_TOP = 32


class Quake2Spectator(Spectator):
    types = (Level, Names, View, Signs)

    def __init__(self) -> None:
        self._entered: LevelEntered | None = None
        self._signs: list[Signs] = []

    def read(self, message: cams.Message) -> Iterator[Entered | Snapshot]:
        match message:
            case Level(episode, entered):
                self._entered = entered
                self._rename(entered.configstrings, entered)
                yield Entered(episode, message.id, entered.map_name, entered.title, entered.bsp)
            case Names(configstrings) if self._entered:
                self._rename(configstrings, self._entered)
            case Signs():
                self._signs = [*self._signs[-2:], message]
            case View() if self._entered:
                signs, self._signs = self._signs, []
                yield snapshot_of(message, partial(self._scene, message, signs))

    def _rename(self, names: dict[int, str], entered: LevelEntered) -> None:
        reader = SceneReader(names, entered.entity)

        def scene(view: View, signs: Sequence[Signs], seen: set[int]) -> Scene:
            entities = reader.read(view.frame).entities
            flashes = [flash for each in signs for flash in _flashes(each, entities)]
            return Scene(objects_of(entities, seen, names, entered), flashes, view.slots)

        self._scene = scene


def snapshot_of(view: View, scene: Callable[[set[int]], Scene] = lambda seen: Scene()) -> Snapshot:
    player, has_cd = view.frame.player, view.pickup == CD or CD in view.inventory
    return Snapshot(view.episode, view.time, player.health, not player.dead, has_cd, scene)


def objects_of(
    entities: dict[int, Entity], seen: set[int], names: dict[int, str], entered: LevelEntered
) -> tuple[Object, ...]:
    objects = []
    for number, (look, centre, state) in entities.items():
        is_player = look.kind is Kind.PLAYER
        label = player_name(names, number) if is_player and number <= entered.max_clients else ""
        crouched = is_player and state.box is not None and state.box[1][2] < _STANDING_TOP
        yaw = state.angles[1]
        objects.append(
            Object(number, look.kind, look.name, centre, yaw, state.frame, number in seen, label, crouched)
        )
    return tuple(objects)


def player_name(configstrings: dict[int, str], entity: int) -> str:
    return configstrings.get(ConfigIndex.PLAYERS + entity - 1, "").partition("\\")[0]


def _flashes(signs: Signs, entities: dict[int, Entity]) -> Iterator[Flash]:
    for effect in signs.temp_entities:
        if effect.end:
            yield Flash("beam", effect.origin, effect.end)
        elif effect.kind in EXPLOSIONS:
            yield Flash("explosion", effect.origin)
        else:
            yield Flash("blood" if effect.kind == _BLOOD else "sparks", effect.origin)
    for flash in signs.flashes:
        if flash.entity in entities and (flash.monster or flash.kind in WEAPON_OF_FLASH):
            yield Flash("shot", entities[flash.entity].centre)
