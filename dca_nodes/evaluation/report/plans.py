"""A level seen from above, as the coordinates of a drawing. North is up, so y is negated."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dca_nodes.evaluation.metrics import PlayerGraph
from dca_nodes.evaluation.report.attempts import Stroke
from dca_nodes.evaluation.report.comparison import LevelReport
from dca_nodes.games.features import Feature
from dca_nodes.games.maps import Floor

_STOREY = 16
_MARGIN, _SMALLEST = 1.08, 600


class Storey(NamedTuple):
    outline: str
    kind: str
    """ "ground", "water" or "lava"."""
    height: float
    """From 0 for the lowest floor to 1 for the highest."""


class Arrow(NamedTuple):
    outline: str
    x: int
    y: int
    seconds: float


class Plan(NamedTuple):
    view_box: str
    unit: float
    """A hundredth of the drawing's width."""
    floors: list[Storey]


def plan_of(level: LevelReport, floors: Iterable[Floor]) -> Plan:
    """Without the map, a plan has no floors, and spans the paths and feature points."""
    polygons: dict[tuple[int, str], list[Stroke]] = defaultdict(list)
    for height, kind, corners in floors:
        polygons[math.floor(height / _STOREY), kind].append(corners)
    points = np.array(
        [point for some in polygons.values() for corners in some for point in corners]
        + [point for it in level.standings for stroke in it.attempt.path for point in stroke]
        + [feature.position[:2] for feature in level.header.features]
    )
    low, high = points.min(axis=0), points.max(axis=0)
    (x, y), size = (low + high) / 2, max((high - low).max() * _MARGIN, _SMALLEST)
    heights = sorted({height for height, _ in polygons})
    storeys = [
        Storey(outline(some, "Z"), kind, round(heights.index(height) / max(len(heights) - 1, 1), 2))
        for (height, kind), some in sorted(polygons.items())
    ]
    view_box = f"{x - size / 2:.0f} {-y - size / 2:.0f} {size:.0f} {size:.0f}"
    return Plan(view_box, round(size / 100, 1), storeys)


def outline(strokes: Iterable[Stroke], ending: str = "") -> str:
    """SVG path data."""
    return "".join("M" + " ".join(f"{x},{-y}" for x, y in stroke) + ending for stroke in strokes)


def arrows(graph: PlayerGraph, features: Sequence[Feature]) -> Iterator[Arrow]:
    """Each edge bows to its right, so that the way there and the way back can be told apart."""
    places = {feature.id: feature.position for feature in features}
    for (start, end), seconds in graph.edges.items():
        if start in places and end in places:
            (x0, y0, _), (x1, y1, _) = places[start], places[end]
            x, y = (x0 + x1) // 2, (y0 + y1) // 2
            aside_x, aside_y = (y1 - y0) // 6, (x0 - x1) // 6
            bow = f"M{x0},{-y0}Q{x + aside_x},{-y - aside_y} {x1},{-y1}"
            yield Arrow(bow, x + aside_x // 2, -y - aside_y // 2, seconds)


def labelled(arrows: Iterable[Arrow], room: float) -> list[Arrow]:
    """The arrows whose labels fit `room` apart, the slowest first."""
    kept: list[Arrow] = []
    for arrow in sorted(arrows, key=lambda arrow: -arrow.seconds):
        if all(math.hypot(arrow.x - other.x, arrow.y - other.y) >= room for other in kept):
            kept.append(arrow)
    return kept
