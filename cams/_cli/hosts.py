"""Commands that let machines work together."""

import logging
import re
from typing import Annotated

import typer

from cams._cli.options import AsJson, print_json
from cams._errors import SocietyError

keys_app = typer.Typer(rich_markup_mode=None)
HostName = Annotated[str, typer.Argument(help="The other machine's name in society files.")]


def host(
    bind: Annotated[
        str, typer.Argument(metavar="ADDRESS[:PORT]", help="Where to listen; 0.0.0.0 is every interface.")
    ],
    ports: Annotated[
        str, typer.Option(metavar="FIRST-LAST", help="The ports for nodes; any by default.")
    ] = "",
) -> None:
    """Run nodes here for societies that trusted machines launch, until Ctrl-C.

    A trusted machine can run any code here, as this user. The port is 7400 by default.

    Example: cams host 10.0.0.2 --ports 7401-7499
    """
    from cams._bootstrap.process import FarBootstrap
    from cams._society.checks import parse_ports
    from cams._society.model import DEFAULT_PORT
    from cams._wire import keys

    match = re.fullmatch(r"([\w.-]+)(?::(\d{1,5}))?", bind)
    if not match or int(match[2] or 0) > 65535:
        raise SocietyError(f"{bind!r} is not an address; write it as 10.0.0.2 or 10.0.0.2:7400")
    parse_ports(ports)
    trusted = ", ".join(keys.trusted()) or "no one yet (see `cams keys`)"
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    bootstrap = FarBootstrap(match[1], int(match[2] or DEFAULT_PORT), ports)
    bootstrap.serve(lambda port: print(f"listening on {match[1]}:{port}, trusting {trusted}", flush=True))


@keys_app.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    """Print this machine's public key, making it first if need be.

    Example: cams keys trust ai "$(ssh ai cams keys)"
    """
    from cams._wire import keys

    if context.invoked_subcommand is None:
        print(keys.public_key())


@keys_app.command()
def trust(name: HostName, key: Annotated[str, typer.Argument(help="What `cams keys` prints there.")]) -> None:
    """Admit another machine. It takes effect at once.

    Example: cams keys trust ai "$(ssh ai cams keys)"
    """
    from cams._wire import keys

    keys.trust(name, key)
    print(f"{name} is trusted")


@keys_app.command()
def forget(name: HostName) -> None:
    """Refuse new connections from a machine.

    Example: cams keys forget ai
    """
    from cams._wire import keys

    keys.forget(name)
    print(f"{name} is no longer trusted")


@keys_app.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the machines that are trusted.

    Example: cams keys list
    """
    from cams._wire import keys

    if as_json:
        print_json(keys.trusted())
    else:
        print("\n".join(f"{name} {key}" for name, key in keys.trusted().items()) or "no machine is trusted")
