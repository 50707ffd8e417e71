"""From what a user asks for to a tournament's terms and jobs. Bad input is refused before any play."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

import cams
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.duel.play import check_minutes
from dca_nodes.evaluation.replicates import check_seeds
from dca_nodes.evaluation.tournament.digests import Digests, digest_of, own_files, release_digests
from dca_nodes.evaluation.tournament.games import Job, Player
from dca_nodes.evaluation.tournament.terms import MAX_ENTRANTS, MAX_GAMES, VERSION, Entrant, Terms
from dca_nodes.games.api import Ability, Game, Map, Mode
from dca_nodes.match.aim import aim_of, with_aim
from dca_nodes.match.lineup import BUILTIN, read_sides
from dca_nodes.match.players import in_one_game

Named = str | os.PathLike[str]
USUAL_MAPS = 3


def plan_tournament(
    named: Sequence[Named | cams.Society],
    out: Path,
    *,
    seeds: int,
    minutes: float,
    maps: Sequence[Named],
    game_name: str | None,
    aim: str | None,
    seed: int,
) -> tuple[Terms, list[Job]]:
    if isinstance(named, str) or isinstance(maps, str):
        raise BadInput('give the players and the maps as lists, as in ["planner", "reflex"]')
    if not 2 <= len(named) <= MAX_ENTRANTS:
        raise BadInput(f"a tournament takes 2 to {MAX_ENTRANTS} players, not {len(named)}")
    check_minutes(minutes)
    game, players = _players(named, game_name, aim)
    for ability in Ability.HOST, Ability.LOCKSTEP:
        game.require(ability, "a tournament needs that, so choose another --game")
    sources = maps or game.arenas[:USUAL_MAPS]
    check_seeds(seed, seeds, len(sources))
    if (size := seeds * len(sources) * len(players) * (len(players) - 1)) > MAX_GAMES:
        raise BadInput(
            f"{size:,} games are over the limit of {MAX_GAMES:,}; use fewer players, maps or seeds"
        )
    arenas = _maps(game, sources)
    digests = {name: digest_of(it.data) for name, it in arenas.items()}
    terms = Terms(
        VERSION, game.name, minutes, seed, seeds, digests, release_digests(), _entrants(players, out)
    )
    jobs = []
    for it in terms.fixtures():
        files = terms.players[it.first].files | terms.players[it.second].files
        pair = players[it.first], players[it.second]
        jobs.append(Job(it, game.name, pair, arenas[it.map], minutes, terms.release, files))
    for job in jobs[: 2 * (len(players) - 1) : 2]:  # The first player's games hold everyone.
        job.duel()
    return terms, jobs


def _players(
    named: Sequence[Named | cams.Society], game_name: str | None, aim: str | None
) -> tuple[Game, list[Player]]:
    given = list(map(_player, named))
    game, societies = in_one_game([it for it in given if not isinstance(it, int)], game_name)
    ready = (it if aim is None else with_aim(it, aim) for it in societies)
    return game, [it if isinstance(it, int) else next(ready) for it in given]


def _player(named: Named | cams.Society) -> Player:
    if isinstance(named, cams.Society):
        return named
    societies, places = read_sides([os.fspath(named)])
    if len(places) > 1:
        raise BadInput(
            f"{named!r} is a team, and a tournament is one against one; put spaces between players"
        )
    return cams.load_society(societies[0]) if societies else places[0].skill


def _maps(game: Game, sources: Sequence[Named]) -> dict[str, Map]:
    maps = {it.name: it for it in (game.map_for(Mode.DEATHMATCH, os.fspath(each)) for each in sources)}
    if len(maps) < len(sources):
        raise BadInput("two of the maps have the same name, which names their results; rename or drop one")
    return maps


def _entrants(players: Sequence[Player], out: Path) -> list[Entrant]:
    entrants, seen = [], Counter[str]()
    for player in players:
        society = f"{BUILTIN}:{player}" if isinstance(player, int) else player.name
        seen[society] += 1
        name = society if seen[society] == 1 else f"{society}#{seen[society]}"
        if isinstance(player, int):
            entrants.append(Entrant(society, name))
        else:
            own = Digests.of(files := own_files(player, out))
            settings = digest_of(replace(player, name="", source=""))
            entrants.append(Entrant(society, name, aim_of([player]), settings, own.code, own.weights, files))
    return entrants
