"""A report as one page that needs no other file, with its figures beside it as CSV."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from dca_nodes.errors import writing
from dca_nodes.evaluation.exports import as_csv
from dca_nodes.evaluation.metrics import clustering
from dca_nodes.evaluation.report import plans
from dca_nodes.evaluation.report.comparison import LevelReport, Report
from dca_nodes.evaluation.report.style import new_templates, player_colours
from dca_nodes.files import write_atomically
from dca_nodes.games.maps import Map
from dca_nodes.games.registry import game_named
from dca_nodes.games.traces import Author

Row = Sequence[object]

REFERENCE_COLOUR = "#66707f"


def write_report(report: Report, page: Path, maps: Sequence[Map] = ()) -> list[Path]:
    """Write the page and its tables, and return their paths. `maps` are further ones to draw the paths on."""
    files = {page: _page(report, maps).encode(errors="replace")}  # a file's name may not be text
    tables = {"summary": _summary, "levels": _levels, "distances": _distances, "motion": _motion}
    for name, rows in tables.items():
        files[page.with_name(f"{page.stem}-{name}.csv")] = as_csv(rows(report))
    for path, content in files.items():
        with writing(path, "choose another --out"):
            write_atomically(path, content)
    return list(files)


def _page(report: Report, maps: Sequence[Map]) -> str:
    def drawing(level: LevelReport) -> tuple[str, plans.Plan]:
        header, game = level.header, game_named(level.header.game)
        played = game.find_map(header.map_id, header.map, header.level, header.seed, maps)
        floors = game.floors(played.data) if played else ()
        return played.title if played else header.map, plans.plan_of(level, floors)

    templates = new_templates()
    templates.globals.update(colours=_colours(report), drawing=drawing, search=clustering)
    templates.globals.update(outline=plans.outline, arrows=plans.arrows, labelled=plans.labelled)
    numbers = {level: number for number, level in enumerate(report.levels, 1)}
    return templates.get_template("page.html").render(report=report, numbers=numbers)


def _colours(report: Report) -> dict[Author, str]:
    references = {row.player for table in report.tables for row in table.rows if row.is_reference}
    hues = player_colours()
    return {
        player: REFERENCE_COLOUR if player in references or player.kind == "human" else next(hues)
        for player in report.players
    }


def _summary(report: Report) -> Iterator[Row]:
    yield (
        "kind", "player", "compared_with", "is_reference", "finished", "played",
        "within_range", "within_range_of", "similar", "similar_of",
    )  # fmt: skip
    for table in report.tables:
        for player, is_reference, finished, within_range, similar in table.rows:
            yield player.kind, player.name, table.basis, is_reference, *finished, *within_range, *similar


def _levels(report: Report) -> Iterator[Row]:
    yield (
        "map", "level", "seed", "kind", "player", "compared_with", "is_reference", "verdict", "seconds",
        "health", "time_score", "within_range", "similar", "clusters", "spread", "cluster",
    )  # fmt: skip
    for level in report.levels:
        place = level.header.map, level.header.level, level.header.seed
        for attempt, is_reference, within_range, similar, clusters, spread in level.standings:
            player = attempt.player
            own = "; ".join(it.name for cluster in clusters if player in cluster for it in cluster)
            yield (
                *place, player.kind, player.name, level.basis, is_reference, attempt.verdict, attempt.seconds,
                attempt.health, attempt.score, within_range, similar, len(clusters) or None, spread, own,
            )  # fmt: skip


def _distances(report: Report) -> Iterator[Row]:
    yield "map", "kind", "player", "other_kind", "other_player", "edit_distance"
    for level in report.levels:
        players = [(it.player.kind, it.player.name) for it in level.graphed]
        for one, other in itertools.combinations(range(len(players)), 2):
            yield level.header.map, *players[one], *players[other], float(level.distances[one, other])


def _motion(report: Report) -> Iterator[Row]:
    yield "kind", "player", "seconds", "speed", "turn_rate", "pauses", "jumps", "strafing", "gap_from_humans"
    for player, motion, gap in report.motions:
        yield player.kind, player.name, motion.seconds, *motion.figures, gap
