"""Noticing that a node's files have been saved, for `cams swap --watch`."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cams._filesync.usage import code_files, files_under, paths_named
from cams._society.sources import Source
from cams._society.tables import texts_in

_POLL_EVERY = 0.2
_ECHO_WITHIN = 1.0
_ECHOES = 3


def saves(
    source: Source, settings_now: Callable[[], dict[str, Any]], go_on: Callable[[], bool]
) -> Iterator[None]:
    """Yields at once, and then whenever a file has changed and an editor has finished with it."""
    echoes: Counter[Path] = Counter()
    seen = last = _stamps(source, settings := settings_now())
    yield
    swapped_at = time.monotonic()
    while go_on():
        time.sleep(_POLL_EVERY)
        before, settings = settings, settings_now()
        earlier, last = last, _stamps(source, settings)
        if settings != before:  # Whoever changed them has swapped the node already.
            seen = last | seen
        changed = {file for file in last if last[file] != seen.get(file) and echoes[file] < _ECHOES}
        if not any(last[file] == earlier.get(file) for file in changed):
            continue
        # What the node itself writes as it starts would swap it for ever.
        for file in changed:
            is_echo = file.suffix != ".py" and time.monotonic() - swapped_at < _ECHO_WITHIN
            echoes[file] = echoes[file] + 1 if is_echo else 0
            if echoes[file] == _ECHOES:
                print(f"cams: {file} changes after every swap, and is no longer watched", file=sys.stderr)
        seen = last
        yield
        swapped_at = time.monotonic()


def _stamps(source: Source, settings: dict[str, Any]) -> dict[Path, tuple[int, int]]:
    named = paths_named(texts_in(settings), [Path.cwd(), source.file.parent, source.root])
    stamps = {}
    for file in [*code_files(source, Path.cwd()), *(file for path in named for file in files_under(path))]:
        with suppress(OSError):
            stamps[file] = ((found := file.stat()).st_mtime_ns, found.st_size)
    return stamps
