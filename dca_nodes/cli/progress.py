"""The progress bar of the commands that can be resumed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def progress_bar(out: Path, lines: int = 10) -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function of what is being done, how much of it is, and of how much.

    Away from a terminal it prints so many `lines` for each task. `out` is the folder with which to resume.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()

    def show(what: str, done: int, total: int) -> None:
        bar.update(task, description=what, completed=done, total=total)
        if not console.is_terminal and done * lines // total != (done - 1) * lines // total:
            print(f"{what}: {done} of {total}", file=sys.stderr, flush=True)

    try:
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("starting", total=None)
            yield show
    except (KeyboardInterrupt, SystemExit):
        print(f"Interrupted. To resume, repeat the command with --out {out}", file=sys.stderr)
        raise
