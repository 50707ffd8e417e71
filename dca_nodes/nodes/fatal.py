"""Ending a run over a file that a node cannot use."""

from collections.abc import Iterator
from contextlib import contextmanager

import cams
from dca_nodes.errors import BadInput, Failure


@contextmanager
def fatal_if_unusable(prefix: str = "") -> Iterator[None]:
    """A restart would meet the same file, so only the user can help."""
    try:
        yield
    except (BadInput, Failure) as error:
        raise cams.Fatal(f"{prefix}{error}") from None
