"""The experiments behind docs/full.md: is the whole mind more than its parts? All play has human aim.

    python -m benchmarks.full_study [MAP ...] [--out DIR] [--seeds 10] [--minutes 10] [--only TABLE ...]

For each row, each seed has a duel on an arena and one on a MAP, taking turns among them. No shipped network
was trained on these arenas. Running the study again goes on from the duels and levels that have finished.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

import cams
from benchmarks.intervals import mean, ratio
from benchmarks.planning import second_attempts
from benchmarks.society_files import write_society
from dca_nodes.evaluation.duel.batch import play_all
from dca_nodes.evaluation.duel.scores import Record
from dca_nodes.match.aim import with_aim

ARENAS = ("foundry", "crossroads")
FIRST_SEED = 2001  # Training and tuning used lower ones.
LADDER_SEED = 201
GAP_LEVELS = "22,24,26,28,30,32,34,36,38,40"  # where jumps, lifts, ladders and swims come in
SHUFFLE_MINUTES = 12
OFF_THE_GRAPH = ("bpnn", "focus")
"""Parts that are for ground that the graph lacks, and are judged there."""


class Pairing(NamedTuple):
    name: str
    society: str
    opponent: str
    settings: tuple[str, ...] = ()
    shuffle: bool = False
    minutes: float | None = None


def parts_taken_out() -> dict[str, cams.Society]:
    full = cams.load_society("full")
    return {
        "tactics": full.without("tactics"),
        "weapon": full.without("weapon"),
        "memory": full.configure("planner", recall=False),
        "reflex": full.without("reflex"),
        "planner": full.without("planner"),
        "bpnn": full.without("bpnn"),
        # With nothing to shift them, the priorities are those of a fight, and every node runs.
        "focus": full.without("focus").edited("reflex", priority=40).edited("bpnn", paused=False),
    }


def with_gaps(society: cams.Society) -> cams.Society:
    society = society.unlinked([("surveyor", "planner")])
    nodes = society.nodes | {"gaps": cams.Node(f"{Path(__file__).with_name('gaps.py')}:Gaps")}
    return replace(society, nodes=nodes, links=(*society.links, ("surveyor", "gaps"), ("gaps", "planner")))


class Study:
    def __init__(self, out: Path, maps: Sequence[str], seeds: int, minutes: float, jobs: int) -> None:
        self._out, self._maps, self._minutes, self._jobs = out, maps, minutes, jobs
        self._seeds = range(FIRST_SEED, FIRST_SEED + seeds)

    def whole(self) -> None:
        print("| kills, in duels | on arenas | on maps by people | on both |\n|---|---|---|---|")
        for society, opponent in ("full", "planner"), ("full", "falcon-script"), ("falcon", "falcon-script"):
            self._row(f"`{society}` over `{opponent}`", Pairing(f"{society}-{opponent}", society, opponent))

    def parts(self) -> None:
        print(
            "| kills over the whole's, without | on arenas | on maps by people | on both |\n|---|---|---|---|"
        )
        for part in parts_taken_out():
            if part not in OFF_THE_GRAPH:
                self._row(part, self._without(part))

    def learners(self) -> None:
        """An early lead tends to last for a whole duel, so these two parts need more seeds to show."""
        seeds = range(FIRST_SEED, FIRST_SEED + 3 * len(self._seeds))
        print(f"| kills over the whole's, without | on arenas, {len(seeds)} seeds |\n|---|---|")
        for part in "tactics", "weapon":
            print(f"| {part} | {ratio(*_kills(self._play(self._without(part), ARENAS, seeds)))} |")

    def memory(self) -> None:
        whole = self._file("whole", with_aim(cams.load_society("full"), "human"))
        with tempfile.TemporaryDirectory() as folder:
            second_attempts(Path(folder), whole, self._seeds)

    def ladder(self) -> None:
        print("| levels finished, without | of an unseen ladder | with gaps in the graph |\n|---|---|---|")
        societies = {"nothing": cams.load_society("full")} | parts_taken_out()
        for part in "nothing", *OFF_THE_GRAPH:
            whole = self._trial(f"no-{part}", societies[part], "1-100", LADDER_SEED)
            gapped = [
                self._trial(f"no-{part}-gaps", with_gaps(societies[part]), GAP_LEVELS, seed, "--limit=60")
                for seed in self._seeds
            ]
            print(f"| {part} | {whole} | {mean(np.array(gapped))} |", flush=True)

    def shuffle(self) -> None:
        """Against the planner, which knows weapons by their looks and so is not put out by a shuffle."""

        def rates(name: str, start: int, end: int, *settings: str, shuffle: bool = True) -> np.ndarray:
            pairing = Pairing(name, "falcon", "planner", settings, shuffle, SHUFFLE_MINUTES)
            records = self._play(pairing, ARENAS, self._seeds)
            return np.array([own.kills_between(start, end) for own, _ in records]) / (end - start)

        usual, half = rates("unshuffled", 0, SHUFFLE_MINUTES, shuffle=False), SHUFFLE_MINUTES // 2
        rows = {
            "a frozen copy": rates(
                "frozen", 0, SHUFFLE_MINUTES, "weapon.frozen=true", "behaviour.frozen=true"
            ),
            f"the learner, in minutes 0-{half}": rates("shuffled", 0, half),
            f"the learner, in minutes {half}-{SHUFFLE_MINUTES}": rates("shuffled", half, SHUFFLE_MINUTES),
        }
        print("| `falcon` after a shuffle | its kills, over those with no shuffle |\n|---|---|")
        for label, shuffled in rows.items():
            print(f"| {label} | {ratio(shuffled, usual)} |")

    def _file(self, name: str, society: cams.Society) -> str:
        return str(write_society(self._out, name, society))

    def _without(self, part: str) -> Pairing:
        return Pairing(f"without-{part}", self._file(f"no-{part}", parts_taken_out()[part]), "full")

    def _play(self, pairing: Pairing, maps: Sequence[str], seeds: range) -> list[tuple[Record, Record]]:
        """The society's record and its opponent's, for each seed."""
        duels, seats, minutes = {}, [], pairing.minutes or self._minutes
        for index, seed in enumerate(seeds):
            turn, which = divmod(index, len(maps))
            seats.append(seat := (turn + which) % 2)  # The server takes the first player's move first.
            duels[self._out / f"{pairing.name}-{Path(maps[which]).stem}-{seed}"] = [
                *((pairing.opponent, pairing.society) if seat else (pairing.society, pairing.opponent)),
                *(f"--map={maps[which]}", f"--minutes={minutes}", f"--seed={seed}", "--aim=human"),
                *(f"--set={seat + 1}.{setting}" for setting in pairing.settings),
                *(["--shuffle=0"] if pairing.shuffle else []),
            ]
        pairs = zip(play_all(duels, self._jobs), seats, strict=True)
        return [(scores.players[seat], scores.players[1 - seat]) for scores, seat in pairs]

    def _row(self, label: str, pairing: Pairing) -> None:
        groups = [_kills(self._play(pairing, maps, self._seeds)) for maps in (ARENAS, self._maps) if maps]
        cells = [ratio(*it) for it in (*groups, sum(groups))] if self._maps else [ratio(*groups[0]), "", ""]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)

    def _trial(self, name: str, society: cams.Society, levels: str, seed: int, *options: str) -> int:
        """The number of levels finished."""
        command = [Path(sys.executable).with_name("dca"), "trial", self._file(name, society), "--aim=human"]
        command += [f"--levels={levels}", f"--seed={seed}", f"--out={self._out}/ladder-{name}-{seed}"]
        return json.loads(subprocess.check_output([*command, *options, "--json"]))["completed"]


def _kills(records: Sequence[tuple[Record, Record]]) -> np.ndarray:
    return np.array([[it.kills for it in pair] for pair in records]).T


TABLES = ("whole", "parts", "learners", "memory", "ladder", "shuffle")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("maps", nargs="*", metavar="MAP", help="deathmatch maps made by people")
    parser.add_argument("--out", type=Path, default=Path("results/full-study"))
    parser.add_argument("--seeds", type=int, default=10, choices=range(2, 100), metavar="N")
    parser.add_argument("--minutes", type=float, default=10.0, help="of each duel")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--jobs", type=int, default=2 * os.cpu_count(), choices=range(1, 1025), metavar="N")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    study = Study(options.out.absolute(), options.maps, options.seeds, options.minutes, options.jobs)
    for table in options.only:
        getattr(study, table)()
        print()


if __name__ == "__main__":
    main()
