"""A tournament's folder: its terms, and a file for each game as soon as it has ended."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from dca_nodes.errors import BadInput, Failure, writing
from dca_nodes.evaluation.tournament.games import Played
from dca_nodes.evaluation.tournament.terms import MAX_GAMES, VERSION, Fixture, Terms
from dca_nodes.files import LOCK, Claim, read_json, write_atomically

TERMS, GAMES, RESULTS = "tournament.json", "games", "results.json"
MAX_BYTES = 64 << 20
MAX_COUNT = 10**12


@contextmanager
def claimed(folder: Path, terms: Terms) -> Iterator[None]:
    """Take the folder for this run alone. Refuses one whose games were played on other terms."""
    refusal = f"another tournament is running in {folder}; wait for it, or give --out another folder"
    with writing(folder, "give --out another folder"):
        folder.mkdir(parents=True, exist_ok=True)
    with Claim(folder / LOCK, refusal):
        with writing(folder, "give --out another folder"):
            _check_terms(folder, terms)
            write_atomically(folder / TERMS, msgspec.json.format(msgspec.json.encode(terms)))
        yield


def read_terms(folder: Path) -> Terms:
    terms = read_json(folder / TERMS, Terms, VERSION, MAX_BYTES, "tournament file", "choose another folder")
    if not 0 < terms.size <= MAX_GAMES or len({it.name for it in terms.players}) < len(terms.players):
        raise BadInput(
            f"{folder / TERMS} is damaged: its maps or players make no sense; choose another folder"
        )
    return terms


def read_games(folder: Path, terms: Terms) -> list[Played]:
    """Those of the terms' games that have ended, well or not, in the order of the fixtures."""
    paths = (_path(folder, fixture) for fixture in terms.fixtures())
    return [_read_game(path, terms) for path in paths if path.exists()]


def write_game(folder: Path, played: Played) -> None:
    with writing(folder, "mend that, and repeat the command", Failure):
        write_atomically(_path(folder, played.fixture), msgspec.json.encode(played))


def _path(folder: Path, fixture: Fixture) -> Path:
    return folder / GAMES / f"{fixture.label}.json"


def _read_game(path: Path, terms: Terms) -> Played:
    fix = "remove it to play that game again"
    played = read_json(path, Played, VERSION, MAX_BYTES, "tournament game", fix)
    fixture, scores = played.fixture, played.scores
    is_sound = fixture.label == path.stem and bool(scores) != bool(played.error)
    if is_sound and scores:
        societies = {at: it.society for at, it in enumerate(terms.players)}
        seats = [societies.get(fixture.first), societies.get(fixture.second)]
        counts = [it for row in scores.players for it in msgspec.structs.astuple(row) if isinstance(it, int)]
        is_sound = (
            [it.society for it in scores.players] == seats
            and (scores.map, scores.seed, scores.minutes) == (fixture.map, fixture.seed, terms.minutes)
            and fixture.map in terms.maps
            and all(abs(it) < MAX_COUNT for it in counts)
        )
    if not is_sound:
        raise BadInput(f"{path} is damaged, or is not of this tournament; {fix}")
    return played


def _check_terms(folder: Path, terms: Terms) -> None:
    paths = sorted((folder / GAMES).glob("seed*.json"))
    if not (folder / TERMS).exists():
        if paths or (folder / RESULTS).exists():
            raise BadInput(f"{folder} holds results but no {TERMS}; give --out a new folder")
        return
    earlier = read_terms(folder)
    games = {path: _read_game(path, earlier) for path in paths}
    played = {at for it in games.values() if it.scores for at in (it.fixture.first, it.fixture.second)}
    if played and (changes := list(terms.changes(earlier, sorted(played)))):
        raise BadInput(
            f"{folder} holds games that cannot be mixed with these: {'; '.join(changes)}. Undo that to"
            " resume, or give --out a new folder"
        )
    for path in (path for path, it in games.items() if it.error):
        path.unlink()  # They are played again, perhaps by a player who has been mended.
