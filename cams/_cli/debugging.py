"""Commands for finding out what a node does, and why a tick was late."""

import sys
import time
import traceback
from typing import Annotated

from typer import Argument, Exit, Option

import cams
from cams._cli.options import AsJson, NodeName, Which, print_json
from cams.commands import printable


def debug(node: NodeName, society: Which = None) -> None:
    """Run one node of the running society in this terminal, where breakpoint() and debuggers work.

    It has its state, and the others play on. Ctrl-C, or `q` in the debugger, gives it back.

    Example: cams debug planner
    """
    import pdb

    cams.connect(society).society().node(node)
    print(f"taking {node} into this terminal; Ctrl-C gives it back", file=sys.stderr, flush=True)
    try:
        cams.debug(node, society)
    except cams.CamsError:
        raise
    except Exception as error:
        traceback.print_exception(error)
        print(f"cams: {node} raised that, and has gone back to a process of its own", file=sys.stderr)
        if sys.stdin.isatty():
            pdb.post_mortem(error.__traceback__)
        raise Exit(1) from None
    print(f"{node} has left this terminal", file=sys.stderr)


def log_level(
    level: Annotated[str, Argument(metavar="debug|info|warning|error", help="The least that is logged.")],
    nodes: Annotated[list[str] | None, Argument(metavar="[NODE]...", help="Default: every node.")] = None,
    society: Which = None,
) -> None:
    """Set how much the nodes of the running society write to `cams logs`.

    Example: cams log-level debug planner
    """
    cams.connect(society).log_level(level, *nodes or ())
    print(f"{', '.join(nodes or ['every node'])}: logging from {level.strip().lower()} up")


def timeline(
    tick: Annotated[int | None, Argument(min=1, help="Default: where the last stall began.")] = None,
    count: Annotated[int, Option("--count", "-n", min=1, help="How many late ticks to list.")] = 10,
    society: Which = None,
    as_json: AsJson = False,
) -> None:
    """List the latest late ticks, and show one tick node by node.

    Example: cams timeline 1234
    """
    client = cams.connect(society)
    late = client.late_ticks()
    shown = client.timeline(tick)
    if as_json:
        print_json({"late": late, "timeline": shown})
        return
    from cams._cli.table import console, render_timeline

    if tick is None:
        for each in late[-count:]:
            when = (
                ""
                if each.opened_at is None
                else time.strftime(" at %H:%M:%S", time.localtime(each.opened_at))
            )
            print(printable(f"tick {each.tick}{when}: {'; '.join(each.reasons)}"))
        print("" if late else "no tick has been late; this is a recent one\n")
    console().print(render_timeline(shown))
