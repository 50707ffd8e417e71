"""Gives a lineup's players their names, sides and seeds, and brings in its built-in bots."""

from collections.abc import Sequence

import cams
from dca_nodes.errors import BadInput
from dca_nodes.games.api import BOTS_AT_ONCE, Game, Session
from dca_nodes.games.registry import find_game, game_of
from dca_nodes.match.lineup import BUILTIN, Place
from dca_nodes.match.loop import Match
from dca_nodes.match.societies import body_of, in_game, without_past

MAX_PLAYERS, MAX_BOTS = 8, 16


def in_one_game(
    societies: Sequence[cams.Society], game_name: str | None, *, has_server: bool = False
) -> tuple[Game, list[cams.Society]]:
    """The game (the one named, or else the societies' own), and the societies set to play it."""
    for society in societies:
        body_of(society)
    if game_name is not None:
        game = find_game(game_name)
        return game, [in_game(society, game) for society in societies]
    own = {it.name: it for it in map(game_of, societies) if it.name or has_server}
    if len(own) > 1 and not has_server:
        raise BadInput(f"these societies are for {' and '.join(own)}; choose one game with --game")
    return next(iter(own.values()), None) or find_game(), list(societies)


def player_name(number: int, place: Place, societies: Sequence[cams.Society]) -> str:
    """Such as "1-full" or "2-builtin3". The number, from 1, is how a scoreboard's rows are recognised."""
    return f"{number}-{f'{BUILTIN}{place.skill}' if place.seat is None else societies[place.seat].name}"


def seeded(society: cams.Society, seed: int, *, settings: bool = True) -> cams.Society:
    """Adds `seed` to that of every node's `self.random`, and to each of the `settings` that is named seed."""
    if settings:
        society = society.with_seed_settings_raised(seed)
    return society.with_seed((society.seed + seed) % 2**63)


def as_player(
    society: cams.Society,
    session: Session,
    name: str,
    *,
    seed: int,
    seat: int,
    side: int | None = None,
    keep: bool = False,
) -> cams.Society:
    """Ready for `Match.seat`. `side` is for team modes. Without `keep` it has no past, and leaves none."""
    body = body_of(society)
    society = society.configure(body, name=name[:15])
    if side is not None:
        society = society.configure(body, **session.side_settings(side))
    society = seeded(society, seed * MAX_PLAYERS + seat)  # No two seats have one seed, even across games.
    return society if keep else without_past(society)


def add_builtin_bots(match: Match, places: Sequence[Place], names: Sequence[str], *, has_teams: bool) -> None:
    """`names` has one for each place. Call it after `join(starts=False)`, or the bots have a head start."""
    bots = [(place, name) for place, name in zip(places, names, strict=True) if place.seat is None]
    for first in range(0, len(bots), BOTS_AT_ONCE):
        for place, name in bots[first : first + BOTS_AT_ONCE]:
            match.session.add_bot(place.skill, place.side if has_teams else None, name)
        # The players take in the news, and the death of anyone on whom a newcomer has landed.
        match.step()
        match.step()
