"""Commands that make and use recordings."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import cams
from cams._cli import options
from cams.commands import parse_settings

File = Annotated[Path, Argument(help="An MCAP file.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")]
_SHOWN = 20


def record(
    file: File,
    seconds: options.Duration = None,
    overwrite: Overwrite = False,
    society: options.Which = None,
) -> None:
    """Record all that the running society sends, until Ctrl-C or its end.

    Example: cams record play.mcap --for 30
    """
    client = cams.connect(society)
    with cams.Recorder(client, file, overwrite=overwrite) as recorder, options.until_interrupted():
        recorder.record(math.inf if seconds is None else seconds)
    print(f"recorded {recorder.count:,} messages in {file}")


def replay(
    file: File,
    node: options.NodeName,
    agent: Annotated[str | None, Argument(help=f"{options.AGENT_HELP} Default: the recorded one.")] = None,
    settings: options.Settings = None,
    as_json: options.AsJson = False,
) -> None:
    """Give an agent what a node handled, and show where its outputs differ.

    Example: cams replay play.mcap reflex dodge.py:Dodge
    """
    result = cams.replay(cams.Recording(file), node, agent, **parse_settings(settings))
    if as_json:
        options.print_json(result)
        return
    for each in result.differences[:_SHOWN]:
        when = "retained" if each.tick is None else f"tick {each.tick}"
        print(f"{when}: {each.where} was {each.recorded!r:.80}, is {each.replayed!r:.80}")
    if len(result.differences) > _SHOWN:
        print("... (--json lists them all)")
    print(f"{len(result.differences):,} of {result.ticks:,} ticks differ")
    if not result.ticks:
        print(f"{node} took part in no whole tick, so only retained messages were compared")


def export(
    file: File,
    out: Annotated[Path, Option("--out", metavar="FILE", help="The MCAP file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a recording as JSON and images, which Foxglove opens.

    Example: cams export play.mcap --out view.mcap
    """
    count = cams.export(cams.Recording(file), out, overwrite=overwrite)
    print(f"exported {count:,} messages to {out}")
