"""Trains a society's FALCON networks in rounds of duels, which are played side by side and then pooled."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import cams
from dca_nodes.errors import BadInput, Failure, writing
from dca_nodes.evaluation.duel.batch import play_all
from dca_nodes.games.api import Mode
from dca_nodes.learning.falcon import load, save
from dca_nodes.learning.falcon.storage import Network
from dca_nodes.messages import Flagged

MARKER = ".dca-train-falcon"


@dataclass(frozen=True)
class Course:
    society: str
    opponents: Sequence[str]
    maps: Sequence[str]
    rounds: int
    minutes: float
    aim: str
    seed: int
    game: str | None = None
    mode: Mode = Mode.DEATHMATCH
    nodes: Sequence[str] = ()
    """Those to train, while the others play as they are. By default, all that have a choice in this mode."""


def train_by_duels(course: Course, out: Path, jobs: int) -> Iterator[tuple[int, int]]:
    """Starts from empty networks. After each round it writes `out`/NODE.safetensors, and yields the society's
    kills and its opponents'."""
    society = cams.load_society(course.society)
    nodes = _learners(society, course)
    _claim(out, course.rounds)
    pairings, before = list(itertools.product(course.maps, course.opponents)), dict[str, Path]()
    for number in range(course.rounds):
        folder, duels, seats = out / f"round-{number + 1}", {}, []
        for index, (played, opponent) in enumerate(pairings):
            size = 1 if course.mode == Mode.DEATHMATCH else opponent.count(",") + 1
            is_second = (number + index) % 2  # The server takes the first player's move first.
            own = ",".join([course.society] * size)
            settings = [f"{it}.network={before[it]}" if it in before else f"{it}.pretrained=" for it in nodes]
            seats.append(range(is_second * size, is_second * size + size))
            duels[folder / f"duel-{index + 1}"] = [
                *((opponent, own) if is_second else (own, opponent)),
                *(f"--map={played}", f"--minutes={course.minutes}", f"--aim={course.aim}"),
                f"--seed={(course.seed + number * len(pairings) + index) % 2**32}",
                *(f"--set={seat + 1}.{setting}" for seat in seats[-1] for setting in settings),
                *([f"--game={course.game}"] if course.game else []),
                *([f"--mode={course.mode}"] if course.mode != Mode.DEATHMATCH else []),
            ]
        players = [scores.players for scores in play_all(duels, jobs)]
        ours = [
            (it, everyone[seat])
            for it, everyone, own_seats in zip(duels, players, seats, strict=True)
            for seat in own_seats
        ]
        for node in nodes:
            files = (duel / f"{player.name}-{node}.safetensors" for duel, player in ours)
            if grown := [load(file) for file in files if file.exists()]:
                network = pooled(grown, load(before[node]) if node in before else None)
                before[node] = folder / f"{node}.safetensors"
                with writing(out, "make room, and run the command again"):
                    save(network, before[node])
                    save(network, out / before[node].name)
        kills = sum(player.kills for _, player in ours)
        yield kills, sum(it.kills for everyone in players for it in everyone) - kills
    if not before:
        raise Failure(f"{society.name} learned nothing; give more --minutes, or take `frozen` off its nodes")


def _learners(society: cams.Society, course: Course) -> list[str]:
    nodes = [node for node in society.nodes if "pretrained" in society.settings(node)]
    if not nodes:
        raise BadInput(f"{society.name} has no FALCON node; name a society such as falcon or full")
    if unknown := [node for node in course.nodes if node not in nodes]:
        raise BadInput(
            f"{society.name} has no FALCON node {unknown[0][:40]!r}; choose from {', '.join(nodes)}"
        )
    idle = () if course.mode == Mode.CTF else society.receivers(Flagged)
    return list(course.nodes) or [node for node in nodes if node not in idle]


def _claim(out: Path, rounds: int) -> None:
    """Training replaces and removes files in its folder, so it takes none that holds anything else."""
    with writing(out, "choose another folder"):
        out.mkdir(parents=True, exist_ok=True)
        if not (out / MARKER).exists() and any(out.iterdir()):
            raise BadInput(f"{out} holds files that this command did not make; choose an empty folder")
        if (out / f"round-{rounds + 1}").exists():
            raise BadInput(f"{out} holds more than {rounds} rounds; raise --rounds, or choose another folder")
        (out / MARKER).touch()


def pooled(grown: Sequence[Network], origin: Network | None) -> Network:
    """One network from several that grew from one. Each rule's value is their mean, by what each added."""
    lessons_before = dict(_nodes(origin)) if origin else {}
    rows: defaultdict[bytes, list[tuple[np.ndarray, int]]] = defaultdict(list)
    for network in grown:
        for (rule, lessons), row in zip(_nodes(network), network.art.weights, strict=True):
            rows[rule].append((row, max(lessons - lessons_before.get(rule, 0), 0)))
    first = grown[0]
    result: Network = type(first)(first.vocabulary, first.settings)  # type: ignore[arg-type]
    means = []
    for versions in rows.values():
        weights, added = zip(*versions, strict=True)
        reward = np.average([row[-2:] for row in weights], axis=0, weights=np.add(added, 1e-9))
        means.append([*weights[0][:-2], *reward])
    result.extend(np.array(means, np.float32).clip(0, 1))
    result.updates[:] = [lessons_before.get(rule, 0) + sum(n for _, n in it) for rule, it in rows.items()]
    trials_before = origin.trials if origin else 0
    result.trials = trials_before + sum(network.trials - trials_before for network in grown)
    return result


def _nodes(network: Network) -> Iterator[tuple[bytes, int]]:
    """Each node's state and action, with its number of lessons."""
    return ((row[:-2].tobytes(), int(n)) for row, n in zip(network.art.weights, network.updates, strict=True))
