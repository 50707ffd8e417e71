"""Tells every console on this host which running societies are being studied."""

from contextlib import suppress
from pathlib import Path

import cams


def mark_as_studied(client: cams.Client) -> None:
    _mark(client).write_text(client.run.id)


def is_studied(client: cams.Client) -> bool:
    """The folder outlives a run, so the mark names the run that it is for."""
    with suppress(FileNotFoundError):
        return _mark(client).read_text() == client.run.id
    return False


def _mark(client: cams.Client) -> Path:
    return Path(client.run.folder, "study")
