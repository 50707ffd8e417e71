"""A run's folder: run.json, what the command printed, and the results that it wrote."""

import itertools
import os
from datetime import datetime
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import msgspec

from dca_nodes.console.runs.plans import AnyPlan
from dca_nodes.errors import Failure, writing
from dca_nodes.files import LOCK, Claim, Taken, is_claimed, read_json, write_atomically

VERSION = 1
RECORD, OUTPUT = "run.json", "output.log"
MAX_RECORD_BYTES = 1 << 20
MAX_OUTPUT_SHOWN = 16 << 10
FIX = "make room, or start the console with another --out"

Ending = Literal["ended", "stopped", "failed"]


class Record(msgspec.Struct, frozen=True):
    """The content of run.json."""

    version: int
    plan: AnyPlan
    started: Annotated[datetime, msgspec.Meta(tz=True)]
    directory: str
    """The one in which the command runs, and from which the plan's paths lead."""
    ending: Ending | None = None
    """None while it runs, and for good if the console was killed."""
    problem: str = ""


def new_folder(root: Path, kind: str) -> Path:
    """One that no other run has, even another console's."""
    with writing(root, FIX, Failure):
        root.mkdir(parents=True, exist_ok=True)
        numbers = (it.name.removeprefix(f"{kind}-") for it in root.glob(f"{kind}-*"))
        for number in itertools.count(max((int(it) for it in numbers if it.isdecimal()), default=0) + 1):
            try:
                (folder := root / f"{kind}-{number}").mkdir()
                break
            except FileExistsError:
                continue
    return folder


def read_record(folder: Path) -> Record:
    return read_json(folder / RECORD, Record, VERSION, MAX_RECORD_BYTES, "run's record", "remove that file")


def write_record(folder: Path, record: Record) -> None:
    with writing(folder, FIX, Failure):
        write_atomically(folder / RECORD, msgspec.json.format(msgspec.json.encode(record)))


def claim(folder: Path) -> Claim:
    """A console holds this while its command runs. That has its own claim, which outlasts the console."""
    refusal = f"{folder.name} is still running; wait for it to end"
    if is_running(folder):
        raise Taken(refusal)
    return Claim(folder / OUTPUT, refusal)


def is_running(folder: Path) -> bool:
    return is_claimed(folder / OUTPUT) or is_claimed(folder / LOCK)


def new_output(folder: Path) -> BinaryIO:
    with writing(folder, FIX, Failure):
        return (folder / OUTPUT).open("wb")


def last_output(folder: Path) -> str:
    try:
        with (folder / OUTPUT).open("rb") as output:
            if output.seek(max(0, output.seek(0, os.SEEK_END) - MAX_OUTPUT_SHOWN)):
                output.readline(MAX_OUTPUT_SHOWN // 2)  # It is only part of a line.
            return output.read(MAX_OUTPUT_SHOWN).decode(errors="replace")
    except OSError:
        return ""
