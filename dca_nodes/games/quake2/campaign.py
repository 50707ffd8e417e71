"""Find the CD: the levels to play, the verdict on each, and a server that plays them in turn."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any, Literal, Self

import msgspec

from dca_nodes.games.quake2.catalogue import CD
from dca_nodes.games.quake2.landmarks import find_features
from dca_nodes.games.quake2.levels import ARENAS, DEFAULT_SEED, LEVEL_COUNT, Feature, arena, ladder_level
from dca_nodes.games.quake2.maps import load_map, read_bsp
from dca_nodes.games.quake2.messages import View
from dca_nodes.games.quake2.server import Server

MAP_TIME_LIMIT = 300.0

Verdict = Literal["found", "died", "out of time"]


class Course(msgspec.Struct, frozen=True):
    """A map, and the terms on which it is played."""

    name: str
    title: str
    bsp: bytes
    time_limit: float
    """In game seconds."""
    deathmatch: bool = False
    """Whether the map is made for deathmatch alone, with no start for a single player."""
    features: tuple[Feature, ...] = ()
    transitions: tuple[tuple[str, str], ...] = ()


class Outcome(msgspec.Struct, frozen=True):
    course: str
    verdict: Verdict
    frames: int
    health: int

    def __str__(self) -> str:
        what = "found the CD" if self.verdict == "found" else self.verdict
        return f"{self.course}: {what} after {self.frames / 10:.1f} s, with {self.health} health"


def ladder_course(number: int, seed: int, time_limit: float | None = None) -> Course:
    level = ladder_level(number, seed)
    return Course(
        level.name,
        f"level {number} ({level.title})",
        level.bsp(),
        time_limit or level.time_limit,
        features=tuple(level.features),
        transitions=tuple(level.transitions),
    )


def ladder_courses(
    numbers: Iterable[int] = range(1, LEVEL_COUNT + 1),
    seed: int = DEFAULT_SEED,
    time_limit: float | None = None,
) -> Iterator[Course]:
    return (ladder_course(number, seed, time_limit) for number in numbers)


def map_course(source: str, time_limit: float | None = None) -> Course:
    """A course on a user's map: `FILE.bsp` or `FILE.pak:maps/NAME.bsp`. An arena's name will do too."""
    name, data = (source, arena(source).bsp()) if source in ARENAS else load_map(source)
    bsp = read_bsp(data, source)
    deathmatch = source in ARENAS or not bsp.find("info_player_start")
    return Course(name, name, data, time_limit or MAP_TIME_LIMIT, deathmatch, find_features(bsp, deathmatch))


def judge(view: View, course: Course) -> Outcome | None:
    """None while the level is still being played."""
    player = view.frame.player
    verdict: Verdict
    if view.pickup == CD or CD in view.inventory:
        verdict = "found"
    elif player.dead:
        verdict = "died"
    elif view.time >= course.time_limit:
        verdict = "out of time"
    else:
        return None
    return Outcome(course.title, verdict, round(view.time * 10), max(player.health, 0))


class Campaign:
    """A real-time server that moves to the next course at each verdict. `options` are the server's."""

    def __init__(self, courses: Iterable[Course], **options: Any) -> None:
        self._courses = iter(courses)
        self._judged: int | None = None
        self._cleanup = ExitStack()
        self.course = next(self._courses)
        self.over = False
        self.server = Server(lockstep=False, deathmatch=self.course.deathmatch, **options)

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            cleanup.enter_context(self.server).load(self.course.name, self.course.bsp)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def follow(self, view: View) -> Outcome | None:
        """Judge the player's newest view. Each episode gets one verdict."""
        if view.episode == self._judged or (outcome := judge(view, self.course)) is None:
            return None
        self._judged = view.episode
        if following := next(self._courses, None):
            self.course = following
            self.server.load(following.name, following.bsp)
        else:
            self.over = True
        return outcome
