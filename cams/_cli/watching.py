"""Commands that look at a running society and change nothing."""

import math
import sys
import time
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Option

import cams
from cams._cli.options import AsJson, Duration, NodeName, Which, print_json, until_interrupted
from cams._errors import unknown
from cams.commands import printable

if TYPE_CHECKING:
    from cams._wire.packets import Packet


def ps(society: Which = None, as_json: AsJson = False) -> None:
    """Show every node: its state, rate, latency, lateness, losses and memory.

    Example: cams ps --json
    """
    status = cams.connect(society).ps()
    if as_json:
        print_json(status)
    else:
        from cams._cli.table import console, render

        screen = console()
        screen.print(render(status, screen.width))


def top(society: Which = None, seconds: Duration = None) -> None:
    """Show `cams ps` live, until Ctrl-C.

    Example: cams top
    """
    from rich.live import Live

    from cams._cli.table import console, render

    client, screen = cams.connect(society), console()
    until = time.monotonic() + (math.inf if seconds is None else seconds)
    with until_interrupted(), Live(console=screen, auto_refresh=False) as live:
        while client.running:
            view = render(client.ps(), screen.width)
            live.update(view, refresh=True) if screen.is_terminal else screen.print(view, "")
            if time.monotonic() >= until:
                break
            time.sleep(0.5)


def logs(
    node: Annotated[str | None, Argument(help="Only this node, or attention or bootstrap.")] = None,
    follow: Annotated[bool, Option("--follow", "-f", help="Keep printing new lines.")] = False,
    society: Which = None,
) -> None:
    """Print what the nodes on every host have logged, also after the society has ended.

    Example: cams logs planner --follow
    """
    from cams._runs import LogReader, find_run

    run = find_run(society, or_ended=True)
    log = LogReader(run, node)
    lines = log.new_lines()
    if node and not lines and run.is_running and node not in ("attention", "bootstrap"):
        cams.Client(run).society().node(node)
    for notice in cams.Client(run).notices():  # A full disk keeps them out of the log.
        print(f"cams: {printable(notice.text)}", file=sys.stderr)
    with until_interrupted():
        while lines or (follow and run.is_running):
            for line in lines:
                print(printable(line), flush=True)
            time.sleep(0.1 * follow)
            lines = log.new_lines() if follow else []


def echo(
    node: NodeName,
    types: Annotated[list[str] | None, Argument(metavar="[TYPE]...", help="Only these types.")] = None,
    count: Annotated[int | None, Option("--count", "-n", min=1, help="Stop after this many.")] = None,
    society: Which = None,
) -> None:
    """Print what a node sends, as one line of JSON for each message.

    Example: cams echo reflex Proposal -n 5
    """
    from cams._arrays import decoder, legible
    from cams._tap import RawTap

    client = cams.connect(society)
    client.society().node(node)
    given = {name.lower(): name for port in client.interfaces()[node].outputs for name in port.lineage}
    for name in types or ():
        if name.lower() not in given:
            raise cams.SocietyError(f"{node}: {unknown('type', name, given.values())}")
    left = count or math.inf

    def show(sender: str, packet: "Packet") -> None:
        nonlocal left
        for name, data in packet.items:
            if left <= 0:
                return
            left -= 1
            line = {"node": sender, "tick": packet.tick, "type": name.partition("/")[0]}
            message = legible(decoder()(data))
            print(msgspec.json.encode(line | {"message": message}).decode(), flush=True)

    with until_interrupted():
        wanted = [given[name.lower()] for name in types or ()] or ["*"]
        with closing(RawTap(client.run, {node: wanted}, show, lossless=False)) as raw_tap:
            while left > 0 and not raw_tap.has_ended:
                raw_tap.turn(math.inf)


def show(society: Which = None) -> None:
    """Print the running society, with every change so far, as a society file.

    Example: cams show > edited.toml
    """
    from cams._society.file import to_toml

    sys.stdout.write(to_toml(cams.connect(society).society()))
