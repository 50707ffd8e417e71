"""Traces from Quake II demos."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dca_nodes.games import traces
from dca_nodes.games.registry import find_game


def import_demo(
    path: str | Path, *, maps: Sequence[str] = (), player: traces.Author | None = None
) -> Iterator[traces.Trace]:
    """Yield a trace for each level of a demo. The last has no `end` if the demo was cut short.

    `maps` are those that were played, which give feature points; ladder levels need none.
    `player` says who played. It defaults to a human, under the name in the demo, and is never believed
    about a demo that one of our societies signed.
    """
    return find_game().import_demo(Path(path), maps, player)
