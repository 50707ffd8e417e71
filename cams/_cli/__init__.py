"""The `cams` command. Each command imports what it needs when it runs, so that help comes at once."""

import os
import sys
from typing import Annotated

import typer

from cams._cli import hosts, recordings, running, steering, watching
from cams._errors import CamsError, SocietyError

app = typer.Typer(
    help="Run a society of agents, watch it, and change it while it runs.\n\nExample: cams run reflex",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *running.COMMANDS,
    *watching.COMMANDS,
    *steering.COMMANDS,
    *recordings.COMMANDS,
    hosts.host,
):
    # So that a negative number, as in `cams priority hog -5`, is not taken for an option.
    app.command(context_settings={"ignore_unknown_options": command is steering.priority})(command)
app.add_typer(hosts.keys_app, name="keys")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"cams {version('cams-dca')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except CamsError as error:
        print(f"cams: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, SocietyError) else 1)
    except BrokenPipeError:
        os._exit(0)
