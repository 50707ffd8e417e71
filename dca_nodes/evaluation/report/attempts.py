"""What a report keeps of each trace, which is little enough to hold thousands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dca_nodes.errors import BadInput
from dca_nodes.evaluation.metrics import Motion, PlayerGraph, measure_motion, time_score
from dca_nodes.evaluation.metrics.motion import LONGEST_STRIDE
from dca_nodes.evaluation.traces import Author, Frame, Header, read_trace

Stroke = list[tuple[int, int]]

_PATH_GRAIN = 24.0


@dataclass(frozen=True, eq=False)
class Attempt:
    """One player's go at one level."""

    source: Path
    header: Header
    verdict: str
    seconds: float
    health: int
    graph: PlayerGraph
    path: list[Stroke]
    """As seen from above, broken at each teleport and respawn."""
    motion: Motion | None

    @property
    def player(self) -> Author:
        return self.header.player

    @property
    def finished(self) -> bool:
        return self.verdict == "found"

    @property
    def score(self) -> float | None:
        return time_score(self.seconds, self.health) if self.finished else None


def read_attempt(path: Path) -> Attempt:
    trace = read_trace(path)
    if not trace.frames:
        raise BadInput(f"{path} has no frames; record it again, or leave it out")
    last, end = trace.frames[-1], trace.end
    return Attempt(
        path,
        trace.header,
        verdict=end.verdict if end else "cut short",
        seconds=end.frames / 10 if end else last.time,
        health=end.health if end else max(last.player.health, 0),
        graph=PlayerGraph.of(trace.touches),
        path=_strokes(trace.frames),
        motion=measure_motion([trace.frames]),
    )


def _strokes(frames: Sequence[Frame]) -> list[Stroke]:
    strokes: list[Stroke] = []
    before = (math.inf, math.inf)
    for frame in frames:
        x, y, _ = frame.player.position
        if math.dist(before, (x, y)) > LONGEST_STRIDE:
            strokes.append([(round(x), round(y))])
        elif math.dist(strokes[-1][-1], (x, y)) > _PATH_GRAIN or frame is frames[-1]:
            strokes[-1].append((round(x), round(y)))
        before = x, y
    return strokes
