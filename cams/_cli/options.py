"""Arguments and output that several commands share."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import msgspec
from typer import Argument, Option

NodeName = Annotated[str, Argument(metavar="NODE", help="The name of a node.")]
SocietyFile = Annotated[str, Argument(metavar="SOCIETY", help="A shipped name or a TOML file.")]
Which = Annotated[str | None, Option("--society", metavar="NAME", help="Which one, if several are running.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting of the agent; may be repeated.")
]
Duration = Annotated[float | None, Option("--for", metavar="SECONDS", min=0, help="Stop after this long.")]
AGENT_HELP = "A registered name, module:Class or file.py:Class."


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value).decode()))


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Ctrl-C, SIGTERM and a closed terminal all end the block in good order."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Respect nohup.
            signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
