"""Commands that let machines work together."""

import logging
from typing import Annotated

from typer import Argument, Context, Option, Typer

from cams._cli.options import AsJson, print_json

keys_app = Typer(rich_markup_mode=None)
HostName = Annotated[str, Argument(help="The other machine's name in society files.")]


def host(
    bind: Annotated[
        str, Argument(metavar="ADDRESS[:PORT]", help="Where to listen; 0.0.0.0 or :: is every interface.")
    ],
    ports: Annotated[str, Option(metavar="FIRST-LAST", help="The ports for nodes; any by default.")] = "",
) -> None:
    """Run nodes here for societies that trusted machines launch, until Ctrl-C.

    A trusted machine can run any code here, as this user. The port is 7400 by default.

    Example: cams host 10.0.0.2 --ports 7401-7499
    """
    from cams._addresses import join_address, split_address
    from cams._bootstrap.process import RemoteBootstrap
    from cams._runs import socket_folder
    from cams._society.checks import parse_ports
    from cams._society.model import DEFAULT_PORT
    from cams._wire import keys

    interface, port = split_address(bind)
    parse_ports(ports)
    trusted = ", ".join(keys.trusted()) or "no one yet (see `cams keys`)"
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    RemoteBootstrap(socket_folder(), interface, ports).serve(
        DEFAULT_PORT if port is None else port,
        lambda port: print(f"listening on {join_address(interface, port)}, trusting {trusted}", flush=True),
    )


@keys_app.callback(invoke_without_command=True)
def show(context: Context) -> None:
    """Print this machine's public key, making it first if need be.

    Example: cams keys trust ai "$(ssh ai cams keys)"
    """
    from cams._wire import keys

    if context.invoked_subcommand is None:
        print(keys.public_key())


@keys_app.command()
def trust(name: HostName, key: Annotated[str, Argument(help="What `cams keys` prints there.")]) -> None:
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
