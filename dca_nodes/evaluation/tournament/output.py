"""A tournament's results as JSON, as tables, and as one page that needs no other file."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from dca_nodes.errors import Failure, writing
from dca_nodes.evaluation.exports import as_csv
from dca_nodes.evaluation.report.style import new_templates, player_colours
from dca_nodes.evaluation.tournament.folder import RESULTS
from dca_nodes.evaluation.tournament.standings import Pair, Rating, Row, Standings
from dca_nodes.files import write_atomically

PAGE = "report.html"
MOST_TICKS = 6


class Axis(NamedTuple):
    """One that ends on round numbers."""

    ticks: range

    @classmethod
    def over(cls, values: Sequence[float]) -> "Axis":
        least, most = min(values), max(values)
        steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
        step = next(it for it in steps if (most - least) / it < MOST_TICKS)
        return cls(range(math.floor(least / step) * step, math.ceil(most / step) * step + 1, step))

    def at(self, value: float) -> str:
        return f"{100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.2f}%"


def write_standings(standings: Standings, folder: Path) -> None:
    files = {
        RESULTS: msgspec.json.format(msgspec.json.encode(standings)),
        PAGE: _page(standings).encode(errors="replace"),
    }
    tables = ("ratings", Rating), ("pairs", Pair), ("games", Row)
    for name, kind in tables:
        rows = map(msgspec.structs.astuple, getattr(standings, name))
        files[f"{name}.csv"] = as_csv([kind.__struct_fields__, *rows])
    with writing(folder, "mend that, and repeat the command", Failure):
        for name, content in files.items():
            write_atomically(folder / name, content)


def _page(standings: Standings) -> str:
    margins = defaultdict[tuple[str, str], Counter[int]](Counter)
    on_maps = defaultdict[tuple[str, str], Counter[int]](Counter)
    for row in (it for it in standings.games if it.counted):
        for name, other in (row.first, row.second), (row.second, row.first):
            margins[name, other][row.margin(name)] += 1
            on_maps[name, row.map][row.margin(name)] += 1
    drawn = [margin for it in standings.pairs for margin in margins[it.player, it.opponent]]
    templates = new_templates()
    templates.globals.update(
        colours=dict(zip((it.name for it in standings.players), player_colours(), strict=False))
    )
    return templates.get_template("tournament.html").render(
        it=standings,
        margins=margins,
        on_maps=on_maps,
        lateness={it.name: it for it in standings.lateness},
        rating_axis=Axis.over([1499, 1501, *(end for it in standings.ratings for end in (it.low, it.high))]),
        margin_axis=Axis.over([-1, 1, *drawn]),
    )
