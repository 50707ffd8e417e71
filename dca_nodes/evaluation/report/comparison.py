"""Sets each player against the reference players, level by level."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from dca_nodes.errors import BadInput
from dca_nodes.evaluation.metrics import Clustering, Motion, best_clustering, edit_distances, within_range
from dca_nodes.evaluation.metrics.clustering import MOST_PLAYERS
from dca_nodes.evaluation.metrics.graphs import Matrix
from dca_nodes.evaluation.report.attempts import Attempt
from dca_nodes.games.traces import Author, Header

Basis = Literal["humans", "reference set", "none"]
"""Whom the players of a level are compared with."""
BASES: tuple[Basis, ...] = ("humans", "reference set", "none")


class Standing(NamedTuple):
    """How an attempt compares. A reference player is compared with the other ones. None is "cannot tell"."""

    attempt: Attempt
    is_reference: bool
    within_range: bool | None = None
    similar: bool | None = None
    clusters: tuple[tuple[Author, ...], ...] = ()
    """The best clustering of this player and the reference players."""
    spread: float | None = None


@dataclass(frozen=True, eq=False)
class LevelReport:
    header: Header
    has_goal: bool
    basis: Basis
    standings: list[Standing]
    graphed: list[Attempt]
    """The attempts that have a graph to compare, in the order of `distances`."""
    distances: Matrix

    @property
    def is_tabled(self) -> bool:
        """Whether it has anything to count: a CD to find, or graphs to compare."""
        return self.has_goal or len(self.graphed) > 1

    @property
    def score_range(self) -> tuple[float, float] | None:
        scores = [it.attempt.score for it in self.standings if it.is_reference]
        known = [score for score in scores if score is not None]
        return (min(known), max(known)) if known else None


class Share(NamedTuple):
    hits: int
    of: int

    @classmethod
    def among(cls, verdicts: Iterable[bool | None]) -> "Share":
        known = [verdict for verdict in verdicts if verdict is not None]
        return cls(sum(known), len(known))

    def __str__(self) -> str:
        return f"{self.hits} of {self.of}" if self.of else "-"


class Summary(NamedTuple):
    """A row of the paper's table."""

    player: Author
    is_reference: bool
    finished: Share
    within_range: Share
    similar: Share


class Table(NamedTuple):
    """The paper's table, over the levels that have the same basis."""

    basis: Basis
    levels: list[LevelReport]
    rows: list[Summary]

    @property
    def caption(self) -> str:
        count = f"{len(self.levels)} level{'s' * (len(self.levels) != 1)}"
        names = ", ".join(row.player.name for row in self.rows if row.is_reference)
        if self.basis == "humans":
            return f"Against human players, on {count}: {names}."
        if self.basis == "reference set":
            return f"No human traces for {count}. The reference players there are bots: {names}."
        return f"No human traces for {count}, and no reference set, so there is nothing to compare with."


class MotionRow(NamedTuple):
    player: Author
    motion: Motion
    gap: float | None
    """From the manner of all the humans together."""


@dataclass(frozen=True)
class Report:
    players: list[Author]
    levels: list[LevelReport]
    tables: list[Table]
    motions: list[MotionRow]
    notes: list[str]


def compare(attempts: Iterable[Attempt], reference: Collection[Author] = (), seed: int = 0) -> Report:
    """On each level the reference players are its humans, or where it has none, those in `reference`."""
    by_level: dict[str, dict[Author, Attempt]] = defaultdict(dict)
    motions: dict[Author, list[Motion]] = defaultdict(list)
    notes = []
    for attempt in attempts:
        motions[attempt.player] += filter(None, [attempt.motion])
        first = by_level[attempt.header.map_id or attempt.header.map].setdefault(attempt.player, attempt)
        if first is not attempt:
            notes.append(f"{attempt.source} counts only for manner: {first.source} has its player and level.")

    players = sorted(motions, key=lambda player: (player.kind != "human", player in reference))
    levels = [
        _compare_level([played[player] for player in players if player in played], reference, seed)
        for played in by_level.values()
    ]
    levels.sort(key=lambda it: (it.header.level is None, it.header.seed or 0, it.header.level or 0))
    notes += [note for level in levels for note in _caveats(level)]
    tables = [
        Table(basis, some, _summaries(some, players))
        for basis in BASES
        if (some := [it for it in levels if it.basis == basis and it.is_tabled])
    ]
    pooled = {player: Motion.pooled(motions[player]) for player in players}
    humans = Motion.pooled([it for player in players if player.kind == "human" for it in motions[player]])
    rows = [MotionRow(who, it, it.gap(humans) if humans else None) for who, it in pooled.items() if it]
    return Report(players, levels, tables, rows, notes)


def _compare_level(attempts: Sequence[Attempt], reference: Collection[Author], seed: int) -> LevelReport:
    header = max((attempt.header for attempt in attempts), key=lambda header: len(header.features))
    if len(attempts) > MOST_PLAYERS:
        raise BadInput(f"{header.map} has over {MOST_PLAYERS} players, the limit; report on fewer")
    has_goal = any(it.kind == "goal" for it in header.features) or any(it.finished for it in attempts)
    humans = [it for it in attempts if it.player.kind == "human"]
    references = humans or [it for it in attempts if it.player in reference]
    # As in the paper, only finished attempts count, unless the map has nothing to finish.
    graphed = [it for it in attempts if it.header.features and (it.finished or not has_goal)]
    distances = edit_distances([attempt.graph for attempt in graphed])
    clusterings: dict[tuple[int, ...], Clustering | None] = {}

    def standing(attempt: Attempt) -> Standing:
        others = [it.score for it in references if it is not attempt and it.score is not None]
        within = within_range(attempt.score, others) if attempt.score is not None and others else None
        group = tuple(at for at, it in enumerate(graphed) if it is attempt or it in references)
        if attempt in graphed and group not in clusterings:
            clusterings[group] = best_clustering(distances[np.ix_(group, group)], seed)
        if attempt not in graphed or (clustering := clusterings[group]) is None:
            return Standing(attempt, attempt in references, within)
        clusters: dict[int, list[Author]] = defaultdict(list)
        for at, label in zip(group, clustering.labels, strict=True):
            clusters[label].append(graphed[at].player)
        similar = bool(clustering.companions(group.index(graphed.index(attempt))))
        members = tuple(map(tuple, clusters.values()))
        return Standing(attempt, attempt in references, within, similar, members, clustering.spread)

    basis: Basis = "humans" if humans else "reference set" if references else "none"
    return LevelReport(header, has_goal, basis, [standing(it) for it in attempts], graphed, distances)


def _caveats(level: LevelReport) -> Iterator[str]:
    for attempt in (standing.attempt for standing in level.standings):
        if level.header.features and not attempt.header.features:
            yield f"{attempt.source} has no feature points or verdict; import its demo again with --map."
        elif attempt.verdict == "cut short":
            yield f"{attempt.source} is cut short{', and counts as not finished' * level.has_goal}."


def _summaries(levels: Sequence[LevelReport], players: Sequence[Author]) -> list[Summary]:
    played: dict[Author, list[tuple[LevelReport, Standing]]] = defaultdict(list)
    for level in levels:
        for standing in level.standings:
            played[standing.attempt.player].append((level, standing))
    return [
        Summary(
            player,
            any(it.is_reference for _, it in played[player]),
            Share.among(it.attempt.finished for level, it in played[player] if level.has_goal),
            Share.among(it.within_range for _, it in played[player]),
            Share.among(it.similar for _, it in played[player]),
        )
        for player in players
        if player in played
    ]
