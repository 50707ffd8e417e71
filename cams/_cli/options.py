"""Arguments and output that several commands share."""

import signal
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import msgspec
import typer

from cams._errors import SocietyError

NodeName = Annotated[str, typer.Argument(metavar="NODE", help="The name of a node.")]
SocietyFile = Annotated[str, typer.Argument(metavar="SOCIETY", help="A shipped name or a TOML file.")]
Which = Annotated[
    str | None, typer.Option("--society", metavar="NAME", help="Which one, if several are running.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting of the agent; may be repeated."),
]
Duration = Annotated[
    float | None, typer.Option("--for", metavar="SECONDS", min=0, help="Stop after this long.")
]
AGENT_HELP = "A registered name, module:Class or file.py:Class."


def parse_settings(pairs: list[str] | None) -> dict[str, Any]:
    """Each value is read as TOML, and as plain text if it is none."""
    settings = {}
    for pair in pairs or ():
        key, equals, text = pair.partition("=")
        if not equals:
            raise SocietyError(f"{pair!r} has no value; write KEY=VALUE")
        try:
            settings[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            settings[key.strip()] = {"true": True, "false": False}.get(text.lower(), text)
    return settings


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value).decode()))


def printable(text: str) -> str:
    """What nodes say must not steer the terminal."""
    return "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in text.expandtabs())


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Ctrl-C, SIGTERM and a closed terminal all end the block in good order."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Respect nohup.
            signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
