"""What the forms ask for, and the command line that does it. The command judges the values."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import msgspec

Text = Annotated[str, msgspec.Meta(min_length=1, max_length=4096, pattern=r"\A[^\x00-\x1f]*\Z")]
Option = tuple[str, str | Path | float | bool | None]


class Plan(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", forbid_unknown_fields=True):
    game: Text
    players: list[Text]
    """For a duel, the sides."""
    seed: int | None = None

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def title(self) -> str:
        return " against ".join(Path(it).name for it in self.players)

    def arguments(self, folder: Path | None = None) -> list[str]:
        """Those of `dca`. With no `folder`, as one would type them."""
        command, options = self._command(is_typed=folder is None)
        options = [("--game", self.game), *options, ("--seed", self.seed), ("--out", folder)]
        if any(it.startswith("-") for it in self.players):
            return [command, *_words(options), "--", *self.players]
        return [command, *self.players, *_words(options)]

    def _command(self, *, is_typed: bool) -> tuple[str, list[Option]]:
        raise NotImplementedError


class GamePlan(Plan, frozen=True, tag="game"):
    map: Text | None = None
    levels: Text | None = None
    server: Text | None = None
    mode: Text | None = None
    bots: int | None = None
    skill: int | None = None
    seconds: float | None = None

    def _command(self, *, is_typed: bool) -> tuple[str, list[Option]]:
        return "play", [
            ("--map", self.map),
            ("--levels", self.levels),
            ("--server", self.server),
            ("--mode", self.mode),
            ("--bots", self.bots),
            ("--skill", self.skill),
            ("--for", self.seconds),
            ("--no-console", not is_typed),
        ]


class DuelPlan(Plan, frozen=True, tag="duel"):
    minutes: float
    map: Text | None = None
    server: Text | None = None
    mode: Text | None = None
    bots: int | None = None
    real_time: bool = False

    def _command(self, *, is_typed: bool) -> tuple[str, list[Option]]:
        return "duel", [
            ("--map", self.map),
            ("--server", self.server),
            ("--mode", self.mode),
            ("--opponents", self.bots or None),
            ("--minutes", self.minutes),
            ("--real-time", self.real_time),
        ]


class TournamentPlan(Plan, frozen=True, tag="tournament"):
    minutes: float
    seeds: int
    maps: list[Text] = []
    jobs: int | None = None

    @property
    def title(self) -> str:
        return ", ".join(Path(it).name for it in self.players)

    def _command(self, *, is_typed: bool) -> tuple[str, list[Option]]:
        return "tournament", [
            *(("--map", it) for it in self.maps),
            ("--minutes", self.minutes),
            ("--seeds", self.seeds),
            ("--jobs", self.jobs),
        ]


AnyPlan = GamePlan | DuelPlan | TournamentPlan


def _words(options: Iterable[Option]) -> Iterator[str]:
    for flag, value in options:
        if value is True:
            yield flag
        elif value is not None and value is not False:
            text = repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
            yield from [f"{flag}={text}"] if text.startswith("-") else [flag, text]
