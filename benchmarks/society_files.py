"""Variants of a society, as files that the commands take."""

from pathlib import Path

import cams
from cams._society.file import to_toml


def write_society(folder: Path, name: str, society: cams.Society) -> Path:
    """The society gets the name too, since its scores and demos are named after it."""
    path = folder / f"{name}.toml"
    path.write_text(to_toml(society.with_name(name)))
    return path
