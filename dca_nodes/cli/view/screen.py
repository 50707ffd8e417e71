"""The live screen: the map beside the bot's state, its nodes and the news."""

from collections.abc import Iterable

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.layout import Layout
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from cams.commands import printable
from dca_nodes import navigation
from dca_nodes.cli.view import minimap
from dca_nodes.cli.view.game import Game
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.messages.solids import Box, Pose

SIDE_WIDTH = 46
PROBLEM_LINES = 6


class Screen:
    def __init__(self, game: Game, address: str) -> None:
        self._game = game
        self._address = address
        self._map = _Map(game)

    def __rich__(self) -> Layout:
        game = self._game
        title = Text(f"{game.society} plays {game.title}" if game.title else game.society)
        side = Group(
            self._bot(), _lines(game.delays()), self._nodes(), Text(), _lines(reversed(game.news), "dim")
        )
        layout = Layout()
        layout.split_row(
            Layout(Panel(self._map, title=title, subtitle=minimap.LEGEND, padding=0)),
            Layout(Panel(side, subtitle="Ctrl-C stops"), size=SIDE_WIDTH),
        )
        page = Layout()
        page.split_column(layout)
        if problems := game.problems():
            page.add_split(
                Layout(Text("\n".join(problems), "bold red"), size=min(2 * len(problems), PROBLEM_LINES))
            )
        if self._address:
            page.add_split(Layout(_lines([f"Console: {self._address}"]), size=1))
        return page

    def _bot(self) -> RenderableType:
        game = self._game
        if (waiting := game.waiting()) or game.situation is None:
            return Text(waiting, "yellow")
        now = game.situation.now
        found = sum(outcome.verdict == "found" for outcome in game.outcomes)
        return Group(
            _lines([f"time {now.time:.0f} s   health {now.me.health}   armour {now.me.armour}"]),
            _lines([f"CDs {found}   kills {game.kills}   deaths {game.deaths}"]),
            Panel(Text(game.doing(), "bold cyan"), height=5, border_style="dim"),
        )

    def _nodes(self) -> Table:
        table = Table("node", box=None, padding=(0, 1, 0, 0), expand=True)
        for heading in "pid", "ms", "p99", "late", "drop":
            table.add_column(heading, justify="right")
        for node in self._game.status.nodes if self._game.status else ():
            well = node.state == "running"
            table.add_row(
                Text(node.name),
                str(node.pid) if well else node.state,
                f"{node.latency.p50 * 1000:.2f}",
                f"{node.latency.p99 * 1000:.1f}",
                str(node.late),
                str(node.dropped),
                style=None if well else "bold red" if node.state == "failed" else "yellow",
            )
        return table


class _Map:
    """Fills whatever room the layout gives it."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._level_id = ""
        self._shape: tuple[navigation.Geometry, Box] | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        level, seen = self._game.level, self._game.situation
        if seen is None:
            return
        if level and level.id == seen.now.level != self._level_id:
            bsp = read_bsp(level.entered.bsp)
            self._level_id, self._shape = level.id, (bsp.geometry(), bsp.bounds())
        if self._shape:
            self._shape[0].place({mover.model: Pose(mover.offset, mover.angles) for mover in seen.now.movers})
        yield minimap.draw(
            seen, self._game.action.route, self._shape, options.max_width, options.height or 20
        )


def _lines(lines: Iterable[str], style: str = "") -> Text:
    return Text("\n".join(map(printable, lines)), style, no_wrap=True, overflow="ellipsis")
