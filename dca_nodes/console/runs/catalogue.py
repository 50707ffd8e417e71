"""What there is to choose from: the installed games, and each one's maps."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath

import msgspec

from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.api import Game
from dca_nodes.games.bsp.archives import open_archive
from dca_nodes.games.bsp.members import maps_among
from dca_nodes.games.packages import NotFetched
from dca_nodes.games.registry import find_game, installed_games

MAX_MAPS_LISTED = 1000


class Offer(msgspec.Struct):
    """One game."""

    name: str
    title: str
    abilities: list[str] = []
    levels: int = 0
    arenas: Sequence[str] = ()
    flag_arenas: Sequence[str] = ()
    shipped: Sequence[str] = ()
    files: dict[str, str] = {}
    """The maps in the user's folders: what `--map` takes, and a short name for it."""
    sides: Sequence[str] = ()
    skills: Sequence[int] = ()
    notes: list[str] = []
    """What is missing or unreadable, and what to do about it."""


def offers(folders: Sequence[Path]) -> list[Offer]:
    return [_offer(name, folders) for name in installed_games()]


def _offer(name: str, folders: Sequence[Path]) -> Offer:
    try:
        game = find_game(name)
    except Failure as error:  # A broken package must spoil no other game.
        return Offer(name, name, notes=[str(error)])
    offer = Offer(name, game.title, sorted(it.name.lower() for it in game.abilities), game.levels)
    offer.arenas, offer.flag_arenas = game.arenas, game.flag_arenas
    offer.sides, offer.skills = game.sides, list(game.skills)
    try:
        game.check_installed()
        offer.shipped = game.shipped_maps()
    except NotFetched as error:
        offer.notes.append(f"{error}; run `dca setup --game {name}`, or let the first run fetch it")
    except (BadInput, Failure) as error:
        offer.notes.append(str(error))
    offer.files = dict(islice(_files(game, folders, offer.notes), MAX_MAPS_LISTED))
    return offer


def _files(game: Game, folders: Sequence[Path], notes: list[str]) -> Iterator[tuple[str, str]]:
    for place in (it.expanduser().absolute() for it in folders):
        for file in sorted(
            [*place.glob("*"), *place.glob("[Mm][Aa][Pp][Ss]/*")] if place.is_dir() else [place]
        ):
            if file.suffix.lower() in game.map_suffixes and str(file).isprintable() and file.is_file():
                try:
                    yield from _maps_in(file)
                except BadInput as error:
                    notes.append(str(error))


def _maps_in(file: Path) -> list[tuple[str, str]]:
    if file.suffix.lower() == ".bsp":
        return [(str(file), file.name)]
    with open_archive(file) as members:
        return [
            (f"{file}:{it}", f"{file.name}:{PurePosixPath(it).stem}") for it in sorted(maps_among(members))
        ]
