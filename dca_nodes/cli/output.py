"""Progress bars, tables and JSON, alike in every command."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cams.commands import printable


@contextmanager
def progress_bar(
    resumable: Path | None = None, every: float | None = None
) -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function of what is being done, how many steps of it are done, and how many there are.

    Away from a terminal it prints a line `every` so many steps, or else ten for each task.
    `resumable` is the folder with which the user could go on after an interruption.
    """
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    console, last = Console(stderr=True), 0
    columns = *Progress.get_default_columns(), MofNCompleteColumn()

    def show(what: str, done: int, total: int) -> None:
        nonlocal last
        if console.is_terminal:
            bar.update(task, description=escape(what), completed=done, total=total)
        elif done // (step := every or total / 10) > (last if last <= done else 0) // step:
            print(f"{what}: {done} of {total}", file=sys.stderr, flush=True)
        last = done

    try:
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("starting", total=None)
            yield show
    except (KeyboardInterrupt, SystemExit):
        if resumable:
            print(f"Interrupted. To resume, repeat the command with --out {resumable}", file=sys.stderr)
        raise


def print_table(*rows: Iterable[object]) -> None:
    """The first column to the left, and the rest to the right. Names from files cannot steer the terminal."""
    table = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for label, *cells in table:
        print(label.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")


def print_json(value: object, **more: object) -> None:
    import msgspec

    # Unlike msgspec, json can write the name of a file that is not UTF-8.
    print(json.dumps(msgspec.to_builtins(value) | msgspec.to_builtins(more, enc_hook=str)))
