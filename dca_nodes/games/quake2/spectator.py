"""A Quake II body's messages as neutral snapshots, with all that the server sent, seen or not."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import cams
from dca_nodes.games.quake2.catalogue import CD, WEAPON_OF_FLASH
from dca_nodes.games.quake2.levels.ladder import numbered_title
from dca_nodes.games.quake2.messages import ConfigStrings, Effects, Level, View
from dca_nodes.games.quake2.percept.entities import EntityReader, KnownEntity
from dca_nodes.games.quake2.percept.hearing import EXPLOSIONS
from dca_nodes.games.quake2.percept.teams import Identity, roster_of
from dca_nodes.games.quake2.protocol import ConfigIndex, LevelEntered
from dca_nodes.games.spectator import Board, Entered, Flash, Member, Scene, Snapshot, Spectator
from dca_nodes.games.traces import Object
from dca_nodes.messages import Kind, Mover

_BLOOD = 1
_STANDING_TOP = 32


class Quake2Spectator(Spectator):
    types = (Level, ConfigStrings, View, Effects)
    _reader: EntityReader
    _roster: Mapping[int, Identity]
    _board: Board

    def __init__(self) -> None:
        self._entered: LevelEntered | None = None
        self._effects: list[Effects] = []

    def read(self, message: cams.Message) -> Iterator[Entered | Snapshot]:
        match message:
            case View() if self._entered:
                effects, self._effects = self._effects, []
                scene = partial(_scene, self._roster, self._reader, message, effects)
                yield Snapshot(
                    *_state_of(message), scene, partial(_movers, self._reader, message), self._board
                )
            case Level(episode, entered):
                self._entered = entered
                self._read_names(entered, entered.configstrings, {})
                title = numbered_title(entered.map_name, entered.title)
                yield Entered(episode, message.id, entered.map_name, title, entered.bsp)
            case ConfigStrings(configstrings, rules) if self._entered:
                self._read_names(self._entered, configstrings, rules)
            case Effects():
                self._effects = [*self._effects[-2:], message]

    def _read_names(
        self, level: LevelEntered, configstrings: dict[int, str], rules: Mapping[str, str]
    ) -> None:
        self._reader = EntityReader(configstrings, level.entity)
        self._roster = roster_of(level, configstrings, rules)
        players = tuple(Member(entity, *it) for entity, it in self._roster.items() if it.name)
        self._board = Board(players, places=level.max_clients)


def _movers(reader: EntityReader, view: View) -> list[Mover]:
    return reader.read(view.frame)[1]


def _scene(
    roster: Mapping[int, Identity],
    reader: EntityReader,
    view: View,
    effects: Sequence[Effects],
    seen: set[int],
) -> Scene:
    entities, _ = reader.read(view.frame)
    flashes = [flash for each in effects for flash in _flashes(each, entities)]
    return Scene(objects_of(entities, seen, roster), flashes, view.slots)


def snapshot_of(view: View) -> Snapshot:
    return Snapshot(*_state_of(view))


def _state_of(view: View) -> tuple[int, float, int, bool, bool]:
    player, has_cd = view.frame.player, view.pickup == CD or CD in view.inventory
    return view.episode, view.time, player.health, not player.dead, has_cd


def objects_of(
    entities: dict[int, KnownEntity], seen: set[int], roster: Mapping[int, Identity]
) -> tuple[Object, ...]:
    objects = []
    for number, it in entities.items():
        kind, name, centre, state = it.kind, it.name, it.centre, it.state
        is_player = kind is Kind.PLAYER
        label, team = roster.get(number, Identity()) if is_player else Identity()
        crouched = is_player and state.box is not None and state.box[1][2] < _STANDING_TOP
        yaw = state.angles[1]
        objects.append(
            Object(number, kind, name, centre, yaw, state.frame, number in seen, label, crouched, team)
        )
    return tuple(objects)


def player_name(configstrings: dict[int, str], entity: int) -> str:
    return configstrings.get(ConfigIndex.PLAYERS + entity - 1, "").partition("\\")[0]


def _flashes(effects: Effects, entities: dict[int, KnownEntity]) -> Iterator[Flash]:
    for effect in effects.temp_entities:
        if effect.end:
            yield Flash("beam", effect.origin, effect.end)
        elif effect.kind in EXPLOSIONS:
            yield Flash("explosion", effect.origin)
        else:
            yield Flash("blood" if effect.kind == _BLOOD else "sparks", effect.origin)
    for flash in effects.flashes:
        if flash.entity in entities and (flash.monster or flash.kind in WEAPON_OF_FLASH):
            yield Flash("shot", entities[flash.entity].centre)
