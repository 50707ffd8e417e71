"""One duel over several seeds: the means, with intervals."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from dca_nodes.errors import Failure, writing
from dca_nodes.evaluation.duel.scores import Record, Scores, Team
from dca_nodes.evaluation.replicates import Mean, mean_of
from dca_nodes.files import write_atomically

VERSION, SUMMARY = 1, "summary.json"
PLAYER_COUNTS = (
    "kills", "deaths", "score", "suicides", "server_score", "shots", "hits", "damage_dealt", "damage_taken",
)  # fmt: skip


class Series:
    def __init__(self) -> None:
        self.games: list[Scores] = []
        self.counted: list[Scores] = []
        """The games that repeat no earlier one."""
        self.identical: dict[int, list[int]] = {}
        """By a seed, the later ones that gave the same game."""

    def add(self, game: Scores) -> None:
        self.games.append(game)
        if same := next((it for it in self.counted if game.play and it.play == game.play), None):
            self.identical.setdefault(same.seed, []).append(game.seed)
        else:
            self.counted.append(game)

    def players(self) -> list[dict[str, Mean]]:
        """For each player, the mean of each count that it has."""
        return [
            _means(records, PLAYER_COUNTS)
            for records in zip(*(it.players for it in self.counted), strict=True)
        ]

    def teams(self) -> list[dict[str, Mean]]:
        return [_means(teams, ["score"]) for teams in zip(*(it.teams for it in self.counted), strict=True)]

    def summary(self) -> dict[str, Any]:
        """The keys of one duel's scores, with a mean for each count, and the games themselves."""
        first = self.games[0]
        players = list(map(_with_means, first.players, self.players()))
        for number, player in enumerate(players):
            for key in "kill_times", "death_times":
                player[key] = sorted(time for it in self.counted for time in getattr(it.players[number], key))
        summary: dict[str, Any] = msgspec.to_builtins(first)
        del summary["play"]
        return summary | {
            "version": VERSION,
            "slots": None,
            "visitors": sorted({name for it in self.games for name in it.visitors}),
            "changed": sorted({name for it in self.games for name in it.changed}),
            "players": players,
            "teams": list(map(_with_means, first.teams, self.teams())),
            "seeds": [it.seed for it in self.games],
            "counted": len(self.counted),
            "identical": [[seed, *later] for seed, later in self.identical.items()],
            "games": msgspec.to_builtins(self.games),
        }

    def write(self, folder: Path) -> None:
        with writing(folder, "make room, or choose another --out", Failure):
            write_atomically(folder / SUMMARY, msgspec.json.encode(self.summary()))


def _means(rows: Sequence[Record | Team], keys: Sequence[str]) -> dict[str, Mean]:
    columns = {key: [getattr(it, key) for it in rows] for key in keys}
    means = {key: mean_of(counts) for key, counts in columns.items() if None not in counts}
    return {key: it if key.endswith("score") else _not_below_zero(it) for key, it in means.items()}


def _not_below_zero(it: Mean) -> Mean:
    return it if it.low is None else Mean(it.mean, max(it.low, 0.0), it.high)


def _with_means(first: Record | Team, means: dict[str, Mean]) -> dict[str, Any]:
    score = means["score"]
    return {
        **msgspec.to_builtins(first),
        **{key: it.mean for key, it in means.items()},
        "low": score.low,
        "high": score.high,
        "intervals": {key: [it.low, it.high] for key, it in means.items()},
    }
