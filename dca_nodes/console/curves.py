"""The topic `curve`: the kills and deaths of a game's players, on one axis of game time."""

import bisect
import itertools
import math
from collections.abc import Sequence

import msgspec

MAX_CURVE_STEPS = 120
SHORTEST_STEP = 15.0


class Course(msgspec.Struct):
    """When one player killed and died, in order, between the seconds `start` and `end` of the game."""

    name: str
    source: str = ""
    """That of its society, if it has one."""
    start: float = 0.0
    end: float = 0.0
    kills: list[float] = []
    deaths: list[float] = []
    is_partial: bool = False
    """Whether it played before `start`, uncounted."""


class Curve(msgspec.Struct, frozen=True):
    """A `Course`, as counts in each step of a chart."""

    name: str
    source: str
    start: float
    end: float
    kills: list[int]
    deaths: list[int]
    is_partial: bool


class Chart(msgspec.Struct, frozen=True):
    step: float
    seconds: float
    players: list[Curve]
    note: str


def chart_of(courses: Sequence[Course], note: str = "", delays: Sequence[float] = ()) -> Chart:
    """`delays` move each course along the axis. The steps widen as the game grows long."""
    moved = list(zip(courses, delays or [0.0] * len(courses), strict=True))
    seconds, step = max(course.end + delay for course, delay in moved), SHORTEST_STEP
    while seconds > step * MAX_CURVE_STEPS:
        step *= 2

    def counts(times: Sequence[float], delay: float) -> list[int]:
        edges = (bisect.bisect(times, step * it - delay) for it in range(1, math.ceil(seconds / step)))
        return [after - before for before, after in itertools.pairwise([0, *edges, len(times)])]

    def curve(it: Course, delay: float) -> Curve:
        kills, deaths = counts(it.kills, delay), counts(it.deaths, delay)
        return Curve(it.name, it.source, it.start + delay, it.end + delay, kills, deaths, it.is_partial)

    return Chart(step, seconds, list(itertools.starmap(curve, moved)), note)
