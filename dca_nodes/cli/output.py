"""Progress bars, tables and JSON, alike in every command."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cams.commands import printable
from dca_nodes.progress import progress_bar as progress_bar

if TYPE_CHECKING:
    from dca_nodes.evaluation.lateness import Lateness


def print_table(*rows: Iterable[object]) -> None:
    """The first column to the left, and the rest to the right. Names from files cannot steer the terminal."""
    table = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for label, *cells in table:
        print(label.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")


def print_lateness(counts: "Iterable[Lateness]") -> None:
    for it in counts:
        print(printable(f"In real time, {it.name} would have been late in {it}."))


def print_notes(notes: Iterable[str]) -> None:
    """On standard error, so that they are seen beside JSON too."""
    sys.stdout.flush()
    for note in notes:
        print(f"dca: {printable(note)}", file=sys.stderr)


def traces_of(paths: Sequence[Path]) -> list[Path]:
    """The traces there. Says who has not played, and what was dropped."""
    from dca_nodes.evaluation.trials.participants import find_runs

    traces, people = find_runs(paths)
    for note in (note for person in people for note in person.notes()):
        print(printable(note), file=sys.stderr)
    return traces


def print_json(value: object, **more: object) -> None:
    import msgspec

    # Unlike msgspec, json can write the name of a file that is not UTF-8.
    print(json.dumps(msgspec.to_builtins(value) | msgspec.to_builtins(more, enc_hook=str)))
