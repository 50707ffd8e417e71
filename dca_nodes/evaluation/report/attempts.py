"""What a report keeps of each trace, which is little enough to hold thousands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from dca_nodes.errors import BadInput
from dca_nodes.evaluation.metrics import Motion, PlayerGraph, measure_motion, time_score
from dca_nodes.evaluation.names import Spellings
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.games.traces import TOP_SPEED, Author, Frame, Header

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
    last, end, rate = trace.frames[-1], trace.end, trace.header.rate
    return Attempt(
        path,
        trace.header,
        verdict=end.verdict if end else "cut short",
        seconds=end.frames / rate if end else last.time,
        health=end.health if end else max(last.player.health, 0),
        graph=PlayerGraph.of(trace.touches),
        path=_strokes(trace.frames, TOP_SPEED / rate),
        motion=measure_motion([trace.frames], rate),
    )


def with_one_name_each(attempts: Sequence[Attempt]) -> list[Attempt]:
    """A person is one player, however each trace spells their name."""
    spellings = Spellings()
    return [
        replace(it, header=msgspec.structs.replace(it.header, player=spellings.of_author(it.player)))
        for it in attempts
    ]


def _strokes(frames: Sequence[Frame], longest_stride: float) -> list[Stroke]:
    strokes: list[Stroke] = []
    before = (math.inf, math.inf)
    for frame in frames:
        x, y, _ = frame.player.position
        if math.dist(before, (x, y)) > longest_stride:
            strokes.append([(round(x), round(y))])
        elif math.dist(strokes[-1][-1], (x, y)) > _PATH_GRAIN or frame is frames[-1]:
            strokes[-1].append((round(x), round(y)))
        before = x, y
    return strokes
