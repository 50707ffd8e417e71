"""The table of `cams ps` and `cams top`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from cams._attention.requests import NodeStatus, Status, TimedCall, Timeline
from cams.commands import printable

_STYLES = {"running": "green", "failed": "bold red", "lost": "bold red"}


class _Column(NamedTuple):
    title: str
    cell: Callable[[NodeStatus], object]
    from_width: int = 0
    """Narrower terminals leave it out."""
    is_text: bool = False


_COLUMNS = (
    _Column("node", lambda node: node.name, is_text=True),
    _Column("agent", lambda node: Path(node.agent).name, 110, is_text=True),
    _Column("host", lambda node: node.host, is_text=True),
    _Column("pid", lambda node: node.pid or "", 120),
    _Column("state", lambda node: node.state, is_text=True),
    _Column("prio", lambda node: node.priority),
    _Column("rate/s", lambda node: f"{node.rate:.0f}"),
    _Column("p50 ms", lambda node: f"{1000 * node.latency.p50:.2f}"),
    _Column("p99 ms", lambda node: f"{1000 * node.latency.p99:.2f}"),
    _Column("late", lambda node: node.late),
    _Column("skipped", lambda node: node.skipped + node.stale, 130),
    _Column("dropped", lambda node: node.dropped),
    _Column("restarts", lambda node: node.restarts),
    _Column("cpu", lambda node: f"{node.cpu:.0%}", 90),
    _Column("MB", lambda node: f"{node.memory / 1e6:.0f}"),
)


def console() -> Console:
    screen = Console()
    return screen if screen.is_terminal else Console(width=200)


def render(status: Status, width: int) -> Group:
    ticks, budget = status.ticks, f"{1000 * status.budget:g} ms"
    heading = f"{status.society}: {ticks.total:,} ticks of {budget}, {ticks.missed:,} missed"
    if ticks.age is not None:
        heading += f"; actions are {_ms(ticks.age)} old"
    hidden = "host" if len(status.hosts) < 2 else ""
    columns = [each for each in _COLUMNS if width >= each.from_width and each.title != hidden]
    table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1), header_style="dim")
    for column in columns:
        table.add_column(column.title, justify="left" if column.is_text else "right", no_wrap=True)
    for node in status.nodes:
        style = {"state": _STYLES.get(node.state, "yellow")}
        table.add_row(*(Text(printable(str(each.cell(node))), style.get(each.title, "")) for each in columns))
    return Group(Text(heading, "bold"), table, *_footnotes(status))


def render_timeline(timeline: Timeline) -> Group:
    heading = f"tick {timeline.tick}, of {_ms(timeline.budget)}: {'; '.join(timeline.reasons) or 'in time'}"
    table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1), header_style="dim")
    for title in ("node", "call", "got", "waited", "worked", "ended", "deadline", ""):
        table.add_column(title, justify="left" if title in ("node", "call", "") else "right")
    for call in timeline.calls:
        is_own = call.tick == timeline.tick
        times = [
            f"{1000 * each:.1f}" for each in (call.got, call.waited, call.worked, call.ended, call.deadline)
        ]
        cells = [
            call.node,
            call.handler + (call.sender and f" < {call.sender}"),
            *times,
            _remark(call, is_own),
        ]
        style = "dim" if not is_own else "red" if call.is_late else ""
        table.add_row(*(Text(printable(each), style) for each in cells))
    notes = ["times are in ms, from the opening of the tick"]
    notes += [f"no call in this tick: {', '.join(timeline.silent)}"] if timeline.silent else []
    return Group(Text(printable(heading), "bold"), table, *(Text(printable(each), "dim") for each in notes))


def _remark(call: TimedCall, is_own: bool) -> str:
    if is_own:
        return "late" if call.is_late else ""
    return "outside ticks" if call.tick is None else f"of tick {call.tick}"


def _footnotes(status: Status) -> list[Text]:
    trips = {f"host {host.name}": host.round_trip for host in status.hosts}
    trips["the game"] = status.ticks.round_trip
    notes = [f"round trip to {name}: {_ms(trip)}" for name, trip in trips.items() if trip is not None]
    notes += [f"link {link.sender} -> {link.receiver} is idle" for link in status.links if link.idle]
    for link in status.links:
        if link.only:
            notes.append(f"link {link.sender} -> {link.receiver} carries only {', '.join(link.only)}")
    doings = [f"{node.name}: {node.status}" for node in status.nodes if node.status]
    problems = list(status.problems)
    problems += [f"{node.name}: {node.error.splitlines()[-1]}" for node in status.nodes if node.error]
    problems += [f"host {host.name} is {host.state}" for host in status.hosts if host.state != "up"]
    if not any(node.state in ("stopping", "stopped") for node in status.nodes):
        problems += [f"link {link.sender} -> {link.receiver} is down" for link in status.links if not link.up]
    styled = {"": notes, "dim": doings, "red": problems}
    return [Text(printable(line), style) for style, lines in styled.items() for line in lines]


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"
