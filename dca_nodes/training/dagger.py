"""DAgger (Ross, Gordon and Bagnell, 2011): the learner plays, and the planner labels each frame."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from random import Random

import msgspec

import cams
from dca_nodes.errors import Failure
from dca_nodes.evaluation.trials import Job, Result, on_this_machine
from dca_nodes.training.expert import Expert

LADDER_SEEDS = range(1, 51)
"""Lessons come from these ladders alone, which leaves all others for testing."""
LEAST_EXPERT_SHARE = 0.2


class Curriculum(msgspec.Struct, frozen=True):
    rounds: int = 0
    levels: tuple[int, ...] = ()
    limit: float = 40.0
    """Game seconds for each level. Short lessons on many layouts teach more than long ones on a few."""


def expert_share(round_number: int) -> float:
    """The planner plays round 0 alone, and then hands over more and more."""
    return max(LEAST_EXPERT_SHARE, 0.4**round_number)


def lesson_path(folder: Path, round_number: int, level: int) -> Path:
    return folder / "lessons" / f"round{round_number:02}-level{level:03}.safetensors"


def play_round(
    folder: Path, curriculum: Curriculum, round_number: int, learner: Path | None, seed: int, workers: int
) -> Iterator[Result]:
    """Play each level that has no lesson yet."""
    planner = cams.load_society("planner").without("reflex").with_agent("planner", Expert).with_seed(seed)
    jobs = []
    for level in curriculum.levels:
        path = lesson_path(folder, round_number, level)
        if not path.exists():
            random = Random(f"{seed} {round_number} {level}")
            society = planner.configure(
                "planner",
                lesson=str(path.with_suffix(".draft").absolute()),
                learner=str(learner.absolute()) if learner else "",
                expert_share=expert_share(round_number),
                seed=random.getrandbits(31),
                recall=False,
                glances=False,
            )
            jobs.append(Job(society, level, random.choice(LADDER_SEEDS), curriculum.limit))
    with closing(on_this_machine(jobs, workers)) as ends:
        for done in ends:
            result = done.result
            if result.error:
                raise Failure(
                    f"level {result.level} could not be played; repeat the command to go on: {result.error}"
                )
            path = lesson_path(folder, round_number, int(result.level))
            path.with_suffix(".draft").replace(path)
            yield result
