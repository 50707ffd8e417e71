"""Turns what a society's nodes send into topics for pages. It serves live play and recordings alike."""

from collections.abc import Iterable

import cams
from dca_nodes.console.topics import Curve, Figure, Flash, Frame, Mind, Notice, Place, place_of
from dca_nodes.games.quake2.catalogue import WEAPON_OF_FLASH, WEAPONS
from dca_nodes.games.quake2.messages import Level, Names, Signs, View
from dca_nodes.games.quake2.percept.hearing import EXPLOSIONS
from dca_nodes.games.quake2.percept.scene import Entity, SceneReader
from dca_nodes.games.quake2.protocol import ConfigIndex
from dca_nodes.messages import (
    Action,
    Died,
    Fired,
    Heard,
    Hit,
    Hurt,
    Killed,
    Kind,
    Percept,
    Picked,
    Proposal,
    Situation,
)

GAME: tuple[type[cams.Message], ...] = (
    *(Level, Names, View, Signs, Percept),
    *(Picked, Hurt, Heard, Fired, Hit, Killed, Died),
)
MIND: tuple[type[cams.Message], ...] = (Situation, Proposal, Action)

_BLOOD = 1
_STANDING_TOP = 32
_LONGEST_GAP = 60.0


class Onlooker:
    def __init__(self) -> None:
        self.curve = Curve()
        self._level: Level | None = None
        self._names: dict[int, str] = {}
        self._reader = SceneReader({}, 0)
        self._view: View | None = None
        self._unshown: Percept | None = None
        self._shown: Percept | None = None
        self._situation: Situation | None = None
        self._proposals: dict[str, cams.Seen] = {}
        self._signs: list[Signs] = []
        self._notices: list[Notice] = []

    def take(self, batch: Iterable[cams.Seen]) -> dict[str, object]:
        """The topics that these messages change."""
        topics: dict[str, object] = {}
        decided = None
        for seen in batch:
            match seen.message:
                case Level(entered=entered) as level:
                    self._level = level
                    self._rename(entered.configstrings)
                    topics["place"] = place_of(entered.title or entered.map_name, entered.bsp)
                case Names(configstrings):
                    self._rename(configstrings)
                case View() as view:
                    self._view = view
                case Signs() as signs:
                    self._signs = [*self._signs[-2:], signs]
                case Percept() as now:
                    self._unshown = now
                case Situation() as situation:
                    self._situation = situation
                case Proposal():
                    self._proposals[seen.node] = seen
                case Action() as action:
                    decided = action, seen.tick
                case event:
                    self._notice(event)
        if decided:
            topics["mind"] = self._mind(*decided)
        if self._unshown and not self._awaits_view(self._unshown):
            topics |= self._show(self._unshown)
        return topics

    def _rename(self, names: dict[int, str]) -> None:
        self._names = names
        self._reader = SceneReader(names, self._level.entered.entity if self._level else 0)

    def _awaits_view(self, now: Percept) -> bool:
        """The body and the percept node are heard over different links, so either may come first."""
        view = self._view
        return self._level is not None and (not view or view.episode != now.episode or view.time < now.time)

    def _show(self, now: Percept) -> dict[str, object]:
        before, self._shown, self._unshown = self._shown, now, None
        topics: dict[str, object] = {"frame": self._frame(now)}
        self._signs, self._notices = [], []
        if before and before.episode == now.episode and 0 < now.time - before.time < _LONGEST_GAP:
            self.curve.advance(now.time - before.time)
        if not before or int(before.time) != int(now.time):
            topics["curve"] = self.curve
        if self._level is None and (not before or before.level != now.level):
            topics["place"] = Place(now.level, problem="This game does not give the level's geometry.")
        return topics

    def _frame(self, now: Percept) -> Frame:
        weapons: tuple[str, ...] = ()
        flashes: list[Flash] = []
        if self._view:
            entities = self._reader.read(self._view.frame).entities
            in_sight = {thing.id for thing in now.things}
            figures = [self._figure(entity, number in in_sight) for number, entity in entities.items()]
            weapons = tuple(WEAPONS[index].name for index in self._view.slots)
            flashes = [flash for signs in self._signs for flash in _flashes(signs, entities)]
        else:
            figures = [Figure(it.id, it.kind, it.name, it.position, it.yaw, seen=True) for it in now.things]
        return Frame(
            now.episode, now.time, now.period, now.me, figures, now.movers, weapons, flashes, self._notices
        )

    def _figure(self, entity: Entity, seen: bool) -> Figure:
        look, centre, state = entity
        is_player = look.kind is Kind.PLAYER
        return Figure(
            state.number,
            look.kind,
            look.name,
            centre,
            state.angles[1],
            seen,
            self._player_name(state.number) if is_player else "",
            crouched=is_player and state.box is not None and state.box[1][2] < _STANDING_TOP,
        )

    def _player_name(self, entity: int | None) -> str:
        if self._level is None or entity is None or not 0 < entity <= self._level.entered.max_clients:
            return ""
        return self._names.get(ConfigIndex.PLAYERS + entity - 1, "").partition("\\")[0]

    def _notice(self, event: cams.Message) -> None:
        match event:
            case Picked(name=name):
                notice = Notice("picked", f"Picked up {name}")
            case Killed(victim=victim):
                self.curve.kills[-1] += 1
                notice = Notice("killed", f"Killed {self._player_name(victim) or 'an enemy'}")
            case Died():
                self.curve.deaths[-1] += 1
                notice = Notice("died", "Died")
            case Heard(sound=sound, position=position):
                notice = Notice(sound, position=position)
            case _:
                notice = Notice(type(event).__name__.lower())
        self._notices = [*self._notices[-31:], notice]

    def _mind(self, action: Action, tick: int | None) -> Mind:
        # A proposal may be heard just after the action that it won, so those of the last tick count too.
        self._proposals = {
            node: seen
            for node, seen in self._proposals.items()
            if tick is None or seen.tick is None or seen.tick >= tick - 1
        }
        proposals = {
            node: seen.message for node, seen in self._proposals.items() if isinstance(seen.message, Proposal)
        }
        return Mind(action, proposals, self._situation.remembered if self._situation else ())


def _flashes(signs: Signs, entities: dict[int, Entity]) -> Iterable[Flash]:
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
