"""The experiments behind docs/openarena.md and docs/teams.md: `full`, with human aim, against built-in bots.

    python -m benchmarks.openarena_study [--out DIR] [--only TABLE ...]

It plays only on maps that were not used in development. Each match has a seed of its own, which picks the
bots' characters. Running the study again goes on from the matches that have finished.
"""

import argparse
import os
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from benchmarks.intervals import difference, mean
from dca_nodes.cli.options import load_players
from dca_nodes.errors import Failure
from dca_nodes.evaluation.duel.play import Duel, run_duel
from dca_nodes.evaluation.duel.results import SCORES, SERVER_LOG, read_scores, write_results
from dca_nodes.evaluation.duel.scores import Scores
from dca_nodes.games.api import Mode
from dca_nodes.games.openarena.maps import shipped_maps
from dca_nodes.games.registry import find_game
from dca_nodes.match.aim import with_aim
from dca_nodes.match.lineup import read_sides
from dca_nodes.nodes.planner import Planner

GAME = find_game("openarena")
DEVELOPMENT_MAPS = {*GAME.arenas, *GAME.flag_arenas}
FIRST_SEED = 2001  # Training and tuning used lower ones.
DUEL_MINUTES, CTF_MINUTES, SEEDS = 3, 4, 3
UNPLAYABLE = ("cannot add a built-in bot", "Couldn't find a spawn point")


class Pairing(NamedTuple):
    name: str
    skill: int
    mode: Mode = Mode.DEATHMATCH
    settings: tuple[tuple[str, str, object], ...] = ()
    """Each a node, a key and its value."""
    talk: float | None = 0.0


def play(pairing: Pairing, name: str, seed: int, folder: Path) -> Scores | None:
    """None if the game itself cannot play the map so. `full` is the first side at odd seeds."""
    if not (folder / SCORES).exists():
        size, minutes = (1, DUEL_MINUTES) if pairing.mode is Mode.DEATHMATCH else (2, CTF_MINUTES)
        sides = [",".join([it] * size) for it in ("full", f"builtin:{pairing.skill}")]
        names, lineup = read_sides(sides if seed % 2 else sides[::-1])
        societies = [with_aim(it, "human") for it in load_players(names, GAME.name)[1]]
        for node, key, value in pairing.settings:
            societies = [it.configure(node, **{key: value}) for it in societies]
        talk = [pairing.talk] * 2 if size > 1 else ()
        where = GAME.map_for(pairing.mode, name)
        try:
            results = run_duel(
                Duel(GAME, societies, where, minutes, seed, mode=pairing.mode, lineup=lineup, talk=talk)
            )
        except Failure as error:
            if any(words in str(error) for words in UNPLAYABLE):
                return None
            raise Failure(f"{folder.name}: {error}") from error
        if results.failure:
            raise Failure(f"{folder.name}: {results.failure}") from results.failure
        write_results(results, folder, curves=False)
    check_against_the_log(scores := read_scores(folder), (folder / SERVER_LOG).read_text())
    return scores


def check_against_the_log(scores: Scores, log: str) -> None:
    """A society's kills and deaths come from its percepts. The log is read here apart from the product."""
    log = log[log.rindex("ClientBegin") :]
    deaths = re.findall(r"(?m)^ *\d+:\d\d Kill: [\d ]+: (\S+) killed (\S+) by MOD_\w+$", log)
    sides = {it.name: it.team for it in scores.players}
    kills = Counter(killer for killer, victim in deaths if sides.get(killer, sides[victim]) != sides[victim])
    for it in scores.players:
        logged = kills[it.name], sum(victim == it.name for _, victim in deaths)
        assert (it.kills, it.deaths) == logged, (
            f"{scores.map}, seed {scores.seed}: the log has {logged} for {it}"
        )
    if scores.mode == Mode.CTF:
        captures = [log.count(f"captured the {flag} flag") for flag in ("BLUE", "RED")]
        assert [it.score for it in scores.teams] == captures, f"{scores.map}: the log has {captures} captures"


class Study:
    def __init__(self, out: Path, pool: ProcessPoolExecutor) -> None:
        self._out, self._pool = out, pool
        self._maps = [it for it in shipped_maps() if it not in DEVELOPMENT_MAPS]

    def maps(self) -> None:
        totals = {name: games.sum(axis=0) for name, games in self._hardest().items()}
        won = sum(ours > theirs for ours, theirs in totals.values())
        low, high = stats.binomtest(won, len(totals)).proportion_ci()
        print(f"Against skill 5, by the sum of {SEEDS} games: won on {won} of {len(totals)} maps", end=" ")
        print(f"({won / len(totals):.0%}; {low:.0%} to {high:.0%}). Not won:")
        print(", ".join(f"{name} {a} to {b}" for name, (a, b) in totals.items() if a <= b))
        print("Built-in bots cannot play:", ", ".join(sorted(set(self._maps) - set(totals))))

    def skills(self) -> None:
        _head("skill", "`full`'s score", "the bot's", "lead")
        for skill in range(1, 5):
            _row(str(skill), self._play(Pairing(f"skill-{skill}", skill), self._maps[::4]))
        _row("5", self._hardest())

    def transfer(self) -> None:
        empty = Pairing(
            "untrained", 5, settings=(("tactics", "pretrained", ""), ("weapon", "pretrained", ""))
        )
        untrained = self._play(empty, self._maps[::2])
        trained = {name: self._hardest()[name] for name in untrained}
        _head("networks", "`full`'s score", "the bot's", "lead")
        _row("from Quake II", trained)
        _row("empty", untrained)
        print("The lead gained by Quake II's:", difference(_leads(trained), _leads(untrained)))

    def flags(self) -> None:
        maps = [it for it in self._maps if GAME.read_map(it).has_flags][::2]
        rows = {
            "skill 3": Pairing("ctf-3", 3, Mode.CTF),
            "skill 5": Pairing("ctf-5", 5, Mode.CTF),
            "skill 5, no talk": Pairing("ctf-silent", 5, Mode.CTF, talk=None),
            "skill 5, random roles": Pairing("ctf-random", 5, Mode.CTF, (("role", "choice", "random"),)),
        }
        _head("against", "our captures", "theirs", "lead")
        games = {}
        for label, pairing in rows.items():
            _row(label, games.setdefault(label, self._play(pairing, maps)))
        for label in list(rows)[2:]:
            print(f"The lead lost with {label}:", difference(_leads(games["skill 5"]), _leads(games[label])))

    def _hardest(self) -> dict[str, np.ndarray]:
        return self._play(Pairing("skill-5", 5), self._maps, SEEDS)

    def _play(self, pairing: Pairing, maps: Sequence[str], seeds: int = 1) -> dict[str, np.ndarray]:
        """By map, a row for each game: our score by the server, and theirs."""
        futures = {}
        for index, name in enumerate(maps):
            for seed in range(FIRST_SEED + index * seeds, FIRST_SEED + (index + 1) * seeds):
                folder = self._out / f"{pairing.name}-{name}-{seed}"
                futures[name, seed] = self._pool.submit(play, pairing, name, seed, folder)
        games: dict[str, list[list[int]]] = {}
        for (name, seed), future in futures.items():
            if scores := future.result():
                games.setdefault(name, []).append([it.score for it in scores.teams][:: 1 if seed % 2 else -1])
        return {name: np.array(rows) for name, rows in games.items()}


def _leads(games: dict[str, np.ndarray]) -> np.ndarray:
    return np.array([np.mean(it[:, 0] - it[:, 1]) for it in games.values()])


def _head(label: str, *columns: str) -> None:
    print(f"| {label} | games | won, drawn, lost | {' | '.join(columns)} |\n{'|---' * 6}|")


def _row(label: str, games: dict[str, np.ndarray]) -> None:
    """The intervals are over maps, since games on one map are alike."""
    ours, theirs = np.array([it.mean(axis=0) for it in games.values()]).T
    signs = np.sign(np.concatenate([it[:, 0] - it[:, 1] for it in games.values()]))
    record = ", ".join(str(np.count_nonzero(signs == it)) for it in (1, 0, -1))
    print(
        f"| {label} | {len(signs)} | {record} | {mean(ours)} | {mean(theirs)} | {difference(ours, theirs)} |",
        flush=True,
    )


TABLES = ("maps", "flags", "skills", "transfer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("results/openarena-study"))
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--jobs", type=int, default=os.cpu_count() + 1, choices=range(1, 1025), metavar="N")
    options = parser.parse_args()
    GAME.prepare(), Planner.prepare()  # Once, for all the workers.
    with ProcessPoolExecutor(options.jobs) as pool:
        study = Study(options.out.absolute(), pool)
        for table in options.only:
            getattr(study, table)()
            print(flush=True)


if __name__ == "__main__":
    main()
