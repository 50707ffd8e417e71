"""The ratings file, and the paper's two tables. docs/studies.md has the format."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal, get_args

import msgspec
from msgspec.structs import replace

from dca_nodes.console.player import checked_name
from dca_nodes.console.studies.botprize.rotation import IMPERFECT, MAX_SIDE, rotation
from dca_nodes.errors import BadInput, writing
from dca_nodes.evaluation.names import Spellings, person_key
from dca_nodes.evaluation.trials.participants import KILLED
from dca_nodes.files import read_json, write_atomically

VERSION = 2
MAX_RATINGS_BYTES = 16 << 20
CONVINCED = 4
"""The rating that says: this opponent is a person."""

Role = Literal["judge", "confederate", "bot"]
OPPONENTS: tuple[Role, ...] = ("bot", "confederate")
Minutes = Annotated[float, msgspec.Meta(gt=0, le=60)]


class Pairing(msgspec.Struct, forbid_unknown_fields=True):
    round: Annotated[int, msgspec.Meta(ge=1, le=MAX_SIDE)]
    judge: str
    confederate: str
    bot: str
    aliases: dict[Role, str] = {}
    """The names in the game. With `scores`, empty until it has been played to the end."""
    scores: dict[Role, int] = {}
    """Kills minus deaths."""
    ratings: dict[Role, Annotated[int, msgspec.Meta(ge=0, le=CONVINCED)]] = {}
    judged: bool = False
    scripted: bool = False
    """Whether a program drove the judge's or the confederate's browser."""

    def __post_init__(self) -> None:
        self.judge, self.confederate = checked_name(self.judge), checked_name(self.confederate)
        if {len(self.aliases), len(self.scores)} not in ({0}, {3}):
            raise ValueError("a game has three aliases and three scores, or none")
        if len(set(self.aliases.values())) < len(self.aliases):
            raise ValueError("two players of a game have the same alias")
        if not self.ratings.keys() <= set(OPPONENTS if self.scores else ()):
            raise ValueError("only the bot and the confederate of a game with scores can have ratings")
        if self.judged and len(self.ratings) < len(OPPONENTS):
            raise ValueError("a judged game has two ratings")

    @property
    def meeting(self) -> tuple[int, str, str, str]:
        return self.round, person_key(self.judge), person_key(self.confederate), self.bot


class DroppedGame(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A game that counts for nothing, and is played again."""

    round: int
    judge: str
    confederate: str
    bot: str
    began: str
    reason: str = KILLED


class Ratings(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    map: str
    minutes: Minutes
    games: Annotated[list[Pairing], msgspec.Meta(min_length=1, max_length=MAX_SIDE**2)]
    cancelled: bool = False
    dropped: list[DroppedGame] = []
    playing: list[DroppedGame] = []
    """Written before a game begins, so that a kill leaves its record too."""

    def __post_init__(self) -> None:
        spellings = Spellings()
        for game in self.games:
            game.judge, game.confederate = spellings.of(game.judge), spellings.of(game.confederate)

    @property
    def is_finished(self) -> bool:
        return all(game.judged for game in self.games)

    def settle(self) -> None:
        """Nothing is playing now, so whatever was has been dropped."""
        self.dropped, self.playing = self.dropped + self.playing, []

    def changed_to(self, wanted: "Ratings") -> "Ratings":
        """Refused unless each game that has been played has its place there, on the same terms."""
        played = [game for game in self.games if game.scores]
        if played and (wanted.map, wanted.minutes) != (self.map, self.minutes):
            raise BadInput(
                f"games have been played on {self.map} for {self.minutes:g} minutes; keep those terms, or"
                " begin another contest"
            )
        games = {game.meeting: game for game in wanted.games}
        for game in played:
            if not (place := games.get(game.meeting)) or place.scores:
                raise BadInput(
                    f"{game.judge}, {game.confederate} and {game.bot} have played in round {game.round};"
                    " leave them in their places, or begin another contest"
                )
            games[game.meeting] = replace(game, judge=place.judge, confederate=place.confederate)
        return replace(wanted, games=list(games.values()), dropped=self.dropped)

    def save(self, path: Path) -> None:
        with writing(path, "make room, or choose another folder"):
            write_atomically(
                path, msgspec.json.format(msgspec.json.encode(replace(self, version=VERSION))) + b"\n"
            )

    def summary(self) -> dict[str, object]:
        first = [game for game in self.games if game.round == self.games[0].round]
        sides = {f"{role}s": [getattr(game, role) for game in first] for role in get_args(Role)}
        dropped = [
            {
                "what": f"Round {it.round}: {it.judge}, {it.confederate}, {it.bot}",
                "began": it.began,
                "reason": it.reason,
            }
            for it in self.dropped
        ]
        return {
            "terms": sides | {"map": self.map, "minutes": self.minutes},
            "imperfect": len(first) in IMPERFECT,
            "finished": self.is_finished,
            "dropped": dropped,
            "games": len(self.games),
            "judged": sum(game.judged for game in self.games),
            "scripted": any(game.scripted for game in self.games),
            "bots": humanness(self.games, "bot"),
            "confederates": humanness(self.games, "confederate"),
            "scores": game_scores(self.games),
        }


class Humanness(msgspec.Struct, frozen=True):
    """A row of the paper's table 1."""

    name: str
    mean: float | None
    convinced: int
    ratings: int


class Scores(msgspec.Struct, frozen=True):
    """A column of the paper's table 2."""

    bot: str
    rounds: list[int | None]
    total: int


def new_ratings(
    judges: Sequence[str], confederates: Sequence[str], bots: Sequence[str], map_name: str, minutes: float
) -> Ratings:
    if not 1 <= len(judges) == len(confederates) == len(bots) <= MAX_SIDE:
        raise BadInput(
            f"give as many judges as confederates and bots, 1 to {MAX_SIDE} of each, not "
            f"{len(judges)}, {len(confederates)} and {len(bots)}; a bot may be named more than once"
        )
    judges, confederates = ([checked_name(name) for name in side] for side in (judges, confederates))
    people = [*map(Spellings().of, (*judges, *confederates))]
    if twice := next((name for name in people if people.count(name) > 1), None):
        raise BadInput(f"two people are named {twice!r}; give each their own name")
    games = [
        Pairing(it.round + 1, judges[it.judge], confederates[it.confederate], bots[it.bot])
        for it in rotation(len(judges))
    ]
    return Ratings(VERSION, map_name, minutes, games)


def read_ratings(path: Path) -> Ratings:
    fix = "mend it, or name another"
    # People edit this file, and may write a number as 1.0 or "1".
    return read_json(path, Ratings, VERSION, MAX_RATINGS_BYTES, "ratings file", fix, strict=False)


def lock_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")


def humanness(games: Sequence[Pairing], role: Literal["bot", "confederate"]) -> list[Humanness]:
    """Of the final ratings. The most human first."""
    rows = []
    for name in dict.fromkeys(getattr(game, role) for game in games):
        rated = [game for game in games if getattr(game, role) == name and game.judged]
        given = [game.ratings[role] for game in rated]
        convinced = {game.judge for game in rated if game.ratings[role] == CONVINCED}
        rows.append(Humanness(name, fmean(given) if given else None, len(convinced), len(given)))
    return sorted(rows, key=lambda row: 1 if row.mean is None else -row.mean)


def game_scores(games: Sequence[Pairing]) -> list[Scores]:
    columns = []
    for bot in dict.fromkeys(game.bot for game in games):
        played = [game for game in games if game.bot == bot and game.scores]
        by_round = [
            [game.scores["bot"] for game in played if game.round == number]
            for number in range(1, max(game.round for game in games) + 1)
        ]
        columns.append(Scores(bot, [sum(it) if it else None for it in by_round], sum(map(sum, by_round))))
    return columns
