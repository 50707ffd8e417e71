"""Commands that make and use recordings."""

import math
from pathlib import Path
from typing import Annotated

import typer

import cams
from cams._cli.options import (
    AGENT_HELP,
    AsJson,
    Duration,
    NodeName,
    Settings,
    Which,
    print_json,
    until_interrupted,
)
from cams.commands import parse_settings

File = Annotated[Path, typer.Argument(help="An MCAP file.")]
_SHOWN = 20


def record(
    file: File,
    seconds: Duration = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    society: Which = None,
) -> None:
    """Record all that the running society sends, until Ctrl-C or its end.

    Example: cams record play.mcap --for 30
    """
    with cams.Recorder(cams.connect(society), file, overwrite=overwrite) as recorder, until_interrupted():
        recorder.record(math.inf if seconds is None else seconds)
    print(f"recorded {recorder.count:,} messages in {file}")


def replay(
    file: File,
    node: NodeName,
    agent: Annotated[str | None, typer.Argument(help=f"{AGENT_HELP} Default: the recorded one.")] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Feed what a node was sent to an agent, and show where its outputs differ.

    Example: cams replay play.mcap reflex dodge.py:Dodge
    """
    result = cams.replay(cams.Recording(file), node, agent, **parse_settings(settings))
    if as_json:
        print_json(result)
        return
    for each in result.differences[:_SHOWN]:
        when = "retained" if each.tick is None else f"tick {each.tick}"
        print(f"{when}: {each.where} was {each.recorded!r:.80}, is {each.replayed!r:.80}")
    if len(result.differences) > _SHOWN:
        print("... (--json lists them all)")
    print(f"{len(result.differences):,} of {result.ticks:,} ticks differ")


COMMANDS = (record, replay)
