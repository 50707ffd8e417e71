"""A tournament's terms: who plays, where and for how long, and the games that follow from that."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import msgspec

from dca_nodes.evaluation.replicates import MAX_SEEDS
from dca_nodes.evaluation.tournament.digests import Digests

VERSION = 1
MAX_ENTRANTS, MAX_GAMES = 24, 20_000


class Entrant(msgspec.Struct, frozen=True):
    society: str
    """Such as "planner" or "builtin:3"."""
    name: str
    """The same, but unique: a second "planner" is "planner#2"."""
    aim: str = "machine"
    settings: str = ""
    """A digest of all that its society file says, but for its name."""
    code: str = ""
    weights: str = ""
    """With `code`, a digest of `files`."""
    files: dict[str, str] = {}
    """A digest of each file that it uses besides those of the release."""


class Fixture(NamedTuple):
    """One game. Players are indices among the entrants, and `first` has the first seat."""

    seed: int
    map: str
    first: int
    second: int

    @property
    def label(self) -> str:
        return f"seed{self.seed}-{self.first + 1}v{self.second + 1}"


class Terms(msgspec.Struct, frozen=True):
    """The content of tournament.json."""

    version: int
    game: str
    minutes: float
    seed: int
    """The first."""
    seeds: Annotated[int, msgspec.Meta(ge=1, le=MAX_SEEDS)]
    """How many on each map."""
    maps: dict[str, str]
    """A digest of each, by name."""
    release: Digests
    players: Annotated[list[Entrant], msgspec.Meta(min_length=2, max_length=MAX_ENTRANTS)]

    @property
    def size(self) -> int:
        return self.seeds * len(self.maps) * len(self.players) * (len(self.players) - 1)

    def fixtures(self) -> Iterator[Fixture]:
        """Round by round. No two maps share a seed, so that rounds are independent."""
        maps = itertools.cycle(self.maps)
        for seed, played in zip(
            range(self.seed, self.seed + self.seeds * len(self.maps)), maps, strict=False
        ):
            for one, other in itertools.combinations(range(len(self.players)), 2):
                yield Fixture(seed, played, one, other)
                yield Fixture(seed, played, other, one)

    def changes(self, earlier: "Terms", played: Sequence[int]) -> Iterator[str]:
        """What keeps earlier games from counting. `played` are the players who took part in those."""
        for option, old, new in (
            ("--game", earlier.game, self.game),
            ("--minutes", earlier.minutes, self.minutes),
            ("--seed", earlier.seed, self.seed),
            ("--map", ", ".join(earlier.maps), ", ".join(self.maps)),
        ):
            if old != new:
                yield f"{option} was {old}"
        yield from (
            f"the map {it} has changed" for it, old in earlier.maps.items() if self.maps.get(it, old) != old
        )
        if earlier.release != self.release:
            yield "the code or weights of cams-dca have changed"
        for number in played:
            before, now = earlier.players[number], self.players[number : number + 1]
            if not now or now[0].society != before.society:
                yield f"player {number + 1} was {before.society}"
            elif earlier.game == self.game:
                yield from _player_changes(before, now[0])


def _player_changes(old: Entrant, new: Entrant) -> Iterator[str]:
    if old.aim != new.aim:
        yield f"{old.name} had {old.aim} aim"
    elif old.settings != new.settings:
        yield f"the nodes or settings of {old.name} have changed"
    if files := changed_files(old.files, new.files):
        yield f"the code or weights of {old.name} have changed ({files})"


def changed_files(old: dict[str, str], new: dict[str, str]) -> str:
    """In a few words. Empty if there are none."""
    paths = [it for it in old | new if old.get(it) != new.get(it)]
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
