"""What a run has to show, read from the files that its command writes."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from dca_nodes.console.runs.plans import AnyPlan, DuelPlan, GamePlan
from dca_nodes.evaluation.duel.results import SCORES, read_scores
from dca_nodes.evaluation.played import RESULT, read_result
from dca_nodes.evaluation.tournament.folder import GAMES, read_terms
from dca_nodes.evaluation.tournament.output import PAGE
from dca_nodes.evaluation.tournament.running import read_tournament

_FIRST_WRITTEN = {"game": RESULT, "duel": SCORES, "tournament": GAMES}


class Progress(msgspec.Struct, frozen=True):
    """In game seconds, or for a tournament in games."""

    done: float
    total: float | None


class Results(NamedTuple):
    """Those of one run. Reading raises `BadInput` if they are damaged."""

    folder: Path
    plan: AnyPlan

    def exist(self) -> bool:
        return (self.folder / _FIRST_WRITTEN[self.plan.kind]).exists()

    def progress(self) -> Progress:
        if isinstance(self.plan, GamePlan):
            return Progress(read_result(self.folder).seconds, self.plan.seconds)
        if isinstance(self.plan, DuelPlan):
            return Progress(60 * read_scores(self.folder).minutes, 60 * self.plan.minutes)
        return Progress(len(list((self.folder / GAMES).glob("seed*.json"))), read_terms(self.folder).size)

    def shown(self) -> object:
        if isinstance(self.plan, GamePlan):
            return read_result(self.folder)
        if isinstance(self.plan, DuelPlan):
            from dca_nodes.evaluation.duel.curves import curves_of  # Only here, since it loads slowly.

            scores = read_scores(self.folder)
            return msgspec.structs.asdict(scores) | {"curves": curves_of(scores)._asdict()}
        standings = read_tournament(self.folder)
        counts = {"games": len(standings.games), "size": standings.size}
        return msgspec.structs.asdict(standings) | counts | {"has_report": (self.folder / PAGE).exists()}
