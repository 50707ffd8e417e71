"""Makes a trace from what a society's nodes send while it plays one level of Quake II."""

from collections.abc import Iterable

import cams
from dca_nodes.evaluation import traces
from dca_nodes.evaluation.touches import find_touches
from dca_nodes.games.quake2.campaign import Course, Outcome
from dca_nodes.games.quake2.messages import Level, Names, View
from dca_nodes.games.quake2.percept.scene import Entity, SceneReader
from dca_nodes.messages import Action, Hit, Percept

TRACED = (Level, Names, View, Percept, Action, Hit)


class Tracer:
    """Takes the `TRACED` messages of one episode. Those of different nodes may come in any order."""

    def __init__(self) -> None:
        self._level: Level | None = None
        self._reader = SceneReader({}, 0)
        self._views: list[tuple[int | None, View, SceneReader]] = []
        self._percepts: dict[int | None, Percept] = {}
        self._actions: dict[int | None, Action] = {}
        self._hits: list[Hit] = []

    def take(self, batch: Iterable[cams.Seen]) -> None:
        for seen in batch:
            match seen.message:
                case View() as view if self._level:
                    self._views.append((seen.tick, view, self._reader))
                case Percept() as percept:
                    self._percepts[seen.tick] = percept
                case Action() as action:
                    self._actions[seen.tick] = action
                case Hit() as hit:
                    self._hits.append(hit)
                case Level(entered=entered) as level:
                    self._level, self._reader = level, SceneReader(entered.configstrings, entered.entity)
                case Names(configstrings) if self._level:
                    self._reader = SceneReader(configstrings, self._level.entered.entity)

    def trace(
        self,
        author: traces.Author,
        course: Course,
        outcome: Outcome,
        level: int | None = None,
        seed: int | None = None,
    ) -> traces.Trace:
        map_id = self._level.id if self._level else ""
        header = traces.Header(
            traces.VERSION, author, course.name, map_id, level, seed, course.features, course.transitions
        )
        frames = [self._frame(*each) for each in self._views if each[0] in self._percepts]
        touches = find_touches(course.features, frames, self._hits)
        return traces.Trace(
            header, frames, touches, traces.End(outcome.verdict, outcome.frames, outcome.health)
        )

    def _frame(self, tick: int | None, view: View, reader: SceneReader) -> traces.Frame:
        percept = self._percepts[tick]
        seen = {thing.id for thing in percept.things}
        objects = objects_of(reader.read(view.frame).entities, seen)
        return traces.Frame(view.time, percept.me, objects, percept.movers, self._actions.get(tick))


def objects_of(entities: dict[int, Entity], seen: set[int]) -> tuple[traces.Object, ...]:
    return tuple(
        traces.Object(number, look.kind, look.name, centre, state.angles[1], state.frame, number in seen)
        for number, (look, centre, state) in entities.items()
    )
