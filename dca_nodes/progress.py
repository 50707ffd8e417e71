"""The progress bar, alike in every command and download."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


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
