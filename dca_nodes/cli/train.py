"""dca train"""

import importlib.util
import os
import re
import statistics
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from dca_nodes.cli.options import (
    GameName,
    Jobs,
    Json,
    MapFiles,
    ModeName,
    load_players,
    new_folder,
    read_mode,
    seconds,
)
from dca_nodes.cli.output import print_json, print_table, progress_bar, traces_of
from dca_nodes.cli.setup import compile_once
from dca_nodes.errors import BadInput, missing_extra

if TYPE_CHECKING:
    from dca_nodes.games.traces import Trace
    from dca_nodes.training.folder import Progress

MAX_HIDDEN = 100
HELD_OUT_SHARE = 0.1

Traces = Annotated[
    list[Path] | None, Argument(metavar="[TRACES]...", help="Trace files, or folders that hold them.")
]
HeldOut = Annotated[
    list[Path] | None,
    Option(metavar="TRACES", help="Test on these and never train on them. Default: each trace's last tenth."),
]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where the model goes; give it again to resume.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="For the first weights and every other chance.")]

train = Typer(
    help="Train a neural player, or FALCON's networks.\n\nExample: dca train bpnn --dagger 3 --out my-net",
    no_args_is_help=True,
)


@train.command()
def bpnn(
    traces: Traces = None,
    held_out: HeldOut = None,
    maps: MapFiles = None,
    dagger: Annotated[
        int, Option(metavar="ROUNDS", min=0, max=50, help="Rounds of lessons from the planner.")
    ] = 0,
    levels: Annotated[str, Option(help="The ladder levels of each round.")] = "1-80",
    limit: Annotated[
        float, Option(metavar="GAME_SECONDS", min=1, max=600, callback=seconds, help="The longest lesson.")
    ] = 40.0,
    epochs: Annotated[int, Option(min=1, max=10_000, help="Passes over the examples, in each round.")] = 6,
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Train the player with relative senses and short-term memory, on traces, by DAgger, or both.

    Example: dca train bpnn --dagger 3 --out my-net
    """
    if not traces and not dagger:
        raise BadInput("there is nothing to learn from; give traces, or --dagger 3 for the planner's lessons")
    _need_torch()
    from dca_nodes.games.registry import find_game
    from dca_nodes.learning.bpnn import Examples
    from dca_nodes.training import recorded
    from dca_nodes.training.dagger import Curriculum
    from dca_nodes.training.ring_run import train_ring

    game, curriculum = find_game(), Curriculum()
    if dagger:
        curriculum = Curriculum(dagger, tuple(game.parse_levels(levels)), limit)
        game.install()
        compile_once()
    given = [game.read_map(source) for source in maps or ()]

    def examples_of(path: Path, trace: "Trace") -> Examples:
        if (played := recorded.find_map(trace.header, given)) is None:
            print(f"{path}: its map is unknown, so no walls are sensed; name it with --map", file=sys.stderr)
        return recorded.ring_examples(trace, played)

    out = (out or new_folder("train-bpnn")).expanduser()
    with progress_bar(out) as progress:
        training, tests = _gather(traces or [], held_out or [], examples_of, progress)
        report = train_ring(
            out,
            [Examples(*arrays) for arrays in training],
            [Examples(*arrays) for arrays in tests],
            curriculum,
            epochs=epochs,
            seed=seed,
            workers=jobs or len(os.sched_getaffinity(0)),
            progress=progress,
        )
    accuracy = report["accuracy"]
    rows = [[part, *(f"{shares[part]:.1%}" for shares in accuracy.values())] for part in accuracy["network"]]
    _conclude(report, [["held-out accuracy", *accuracy], *rows], as_json)


@train.command()
def bpnn_paper(
    traces: Traces = None,
    held_out: HeldOut = None,
    hidden: Annotated[str, Option(help="Hidden units: a number, or sizes to compare, as in 1-30.")] = "3",
    repeats: Annotated[int, Option(min=1, max=10, help="Networks of each size, from other weights.")] = 1,
    examples: Annotated[int, Option(min=1, help="The most frames to train on, drawn at random.")] = 3639,
    epochs: Annotated[int, Option(min=1, max=10_000, help="The most passes over the examples.")] = 20,
    rate: Annotated[float, Option(help="The learning rate.")] = 0.2,
    momentum: Annotated[float, Option(help="The share of each change that is added to the next.")] = 0.0,
    error: Annotated[float, Option(help="Stop at this mean-square error.")] = 0.001,
    seed: Seed = 0,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Train the 29-3-17 network of Youngblood and Holder on traces.

    Example: dca train bpnn-paper results/planner --hidden 1-30 --out sweep
    """
    if not traces:
        raise BadInput("there is nothing to learn from; give traces from `dca trial` or `dca import`")
    for option, value, most in ("rate", rate, 10), ("momentum", momentum, 1), ("error", error, 1):
        if not 0 <= value <= most or not rate:
            raise BadInput(f"--{option} cannot be {value}; give a number up to {most}, and a rate above 0")
    sizes = _sizes(hidden)
    _need_torch()
    from dca_nodes.learning.bpnn.backpropagation import DeltaRule
    from dca_nodes.training.paper_run import train_paper
    from dca_nodes.training.recorded import paper_examples

    out = (out or new_folder("train-bpnn-paper")).expanduser()
    with progress_bar(out) as progress:
        training, tests = _gather(traces, held_out or [], lambda _, trace: paper_examples(trace), progress)
        report = train_paper(
            out,
            training,
            tests,
            sizes,
            DeltaRule(rate, momentum, error),
            examples=examples,
            repeats=repeats,
            epochs=epochs,
            seed=seed,
            progress=progress,
        )

    def row(label: str, fits: list[dict[str, dict[str, float]]]) -> list[str]:
        def mean(on: str, measure: str) -> float:
            return statistics.fmean(fit[on][measure] for fit in fits)

        measures = "bits", "rounded_bits", "examples"
        shares = [f"{mean(on, it):.1%}" for on in ("training", "held_out") for it in measures]
        return [label, f"{mean('training', 'error'):.4f}", *shares]

    rows = [row(str(size), [it for it in report["networks"] if it["hidden"] == size]) for size in sizes]
    heading = ["hidden", "error", "bits", "rounded", "examples", "held out: bits", "rounded", "examples"]
    _conclude(report, [heading, *rows, row("majority", [report["majority"]])], as_json)


@train.command()
def falcon(
    society: Annotated[
        str, Argument(metavar="SOCIETY", help="One with FALCON nodes, such as falcon or full.")
    ],
    against: Annotated[
        list[str] | None, Option(metavar="SIDE", help="An opponent; may repeat. Default: falcon-script.")
    ] = None,
    maps: Annotated[
        list[str] | None,
        Option("--map", metavar="FILE", help="As for a duel; may repeat. Default: a duel's."),
    ] = None,
    rounds: Annotated[int, Option(min=1, max=1000, help="Each has a duel for every map and opponent.")] = 10,
    minutes: Annotated[float, Option(metavar="GAME_MINUTES", help="The length of each duel.")] = 10,
    aim: Annotated[str, Option(metavar="human|machine", help="For every bot.")] = "human",
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    as_json: Json = False,
    game_name: GameName = None,
    mode_name: ModeName = None,
    nodes: Annotated[
        list[str] | None, Option("--node", metavar="NODE", help="Train only this one; may repeat.")
    ] = None,
) -> None:
    """Train a society's FALCON networks by duels, starting from empty ones.

    Example: dca train falcon full --against planner --rounds 5 --out my-full
    """
    from dca_nodes.training.duels import Course, train_by_duels

    mode, game = read_mode(mode_name, None), load_players([society], game_name)[0]
    maps = maps or [game.map_for(mode, None).name]
    course = Course(
        society, against or ["falcon-script"], maps, rounds, minutes, aim, seed, game_name, mode, nodes or ()
    )
    out, kills = (out or new_folder("train-falcon")).expanduser(), []
    compile_once()
    # A duel spends part of each frame waiting for its server.
    for own, others in train_by_duels(course, out, jobs or 2 * len(os.sched_getaffinity(0))):
        kills.append({"kills": own, "opponents_kills": others})
        print(f"round {len(kills)} of {rounds}: {own} kills, to {others}", file=sys.stderr, flush=True)
    networks = sorted(map(str, out.glob("*.safetensors")))
    if as_json:
        print_json({"networks": networks, "rounds": kills})
    else:
        print(f"The networks are {' and '.join(networks)}. Give each to its node as the setting `network`.")


def _need_torch() -> None:
    if importlib.util.find_spec("torch") is None:
        raise missing_extra("train", "training needs torch")
    import torch

    torch.set_num_threads(1)  # The weights would otherwise depend on the number of cores.


def _sizes(text: str) -> list[int]:
    sizes: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,3})\s*(?:[-\N{EN DASH}]\s*([0-9]{1,3})\s*)?", part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= MAX_HIDDEN:
            raise BadInput(
                f"cannot read --hidden {text[:40]!r}; give sizes from 1 to {MAX_HIDDEN}, as in 3 or 1-30"
            )
        sizes += range(first, last + 1)
    return list(dict.fromkeys(sizes))


def _gather(
    traces: Sequence[Path],
    held_out: Sequence[Path],
    examples_of: "Callable[[Path, Trace], tuple[Any, ...]]",
    progress: "Progress",
) -> tuple[list[Any], list[Any]]:
    """The arrays of examples to train on, and those to test on, trace by trace."""
    from dca_nodes.training.recorded import read_traces

    tested = traces_of(held_out)
    apart = {path.resolve() for path in tested}
    paths = [path for path in traces_of(traces) if path.resolve() not in apart] + tested
    training: list[Any] = []
    tests: list[Any] = []
    for done, (path, trace) in enumerate(read_traces(paths), 1):
        arrays = examples_of(path, trace)
        if tested:
            (tests if path in tested else training).append(arrays)
        else:
            # Neighbouring frames are much alike, so a random sample of them would flatter the network.
            cut = round(len(arrays[0]) * (1 - HELD_OUT_SHARE))
            training.append(tuple(array[:cut] for array in arrays))
            tests.append(tuple(array[cut:] for array in arrays))
        progress("reading traces", done, len(paths))
    return training, tests


def _conclude(report: dict[str, Any], table: list[list[str]], as_json: bool) -> None:
    if as_json:
        print_json(report)
        return
    print_table(*table)
    print(
        f"Trained on {report['examples']:,} frames and held out {report['held_out_examples']:,}."
        f" The model is {report['model']}; loss.png and report.json lie beside it."
    )
