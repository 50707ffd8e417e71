"""What the program that runs a game leaves in a society's folder, for every console on this host."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

import cams
from dca_nodes.drafts import drafted

Posted = TypeVar("Posted", bound=msgspec.Struct)


class Result(msgspec.Struct, frozen=True):
    """How a game ended, in words."""

    text: str = ""
    problem: str = ""
    """Empty after a normal end."""


def post(client: cams.Client, notice: msgspec.Struct) -> None:
    """Replace the last notice of this type. A full disk costs the notice, and not the game."""
    path, data = _path(client, type(notice)), msgspec.json.encode((client.run.id, notice))
    with suppress(OSError), drafted(path, data, durable=False) as draft:
        draft.replace(path)


def posted(client: cams.Client, kind: type[Posted]) -> Posted | None:
    """The folder outlives a run, so a notice names the run that it is for."""
    with suppress(OSError, msgspec.DecodeError):
        run, notice = msgspec.json.decode(_path(client, kind).read_bytes(), type=tuple[str, msgspec.Raw])
        if run == client.run.id:
            return msgspec.json.decode(notice, type=kind)
    return None


@contextmanager
def posting_result(client: cams.Client, summary: Callable[[], str]) -> Iterator[None]:
    """Post a `Result` when the block ends. Ctrl-C and SIGTERM are normal ends."""
    problem = ""
    try:
        yield
    except Exception as error:
        problem = str(error) or repr(error)
        raise
    finally:
        post(client, Result(summary(), problem))


def _path(client: cams.Client, kind: type[msgspec.Struct]) -> Path:
    return Path(client.run.folder, f"{kind.__name__.lower()}.json")
