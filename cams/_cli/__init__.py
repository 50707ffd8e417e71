"""The `cams` commands, which are the public functions of the modules here.

Each imports what it needs when it runs, so that help comes at once.
"""

import os
import sys
from inspect import isfunction

import typer

from cams import commands
from cams._cli import debugging, hosts, recordings, running, steering, watching
from cams._errors import CamsError, SocietyError

app = typer.Typer(
    help="Run a society of agents, watch it, and change it while it runs.\n\nExample: cams run reflex",
    epilog="`cams --version` prints the version.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)
for module in (running, watching, steering, debugging, recordings):
    for name, command in vars(module).items():
        if isfunction(command) and command.__module__ == module.__name__ and not name.startswith("_"):
            # So that a negative number, as in `cams priority hog -5`, is not taken for an option.
            takes_numbers = command in (steering.priority, steering.deadline)
            app.command(context_settings={"ignore_unknown_options": takes_numbers})(command)
app.command()(hosts.host)
app.add_typer(hosts.keys_app, name="keys")


def main() -> None:
    try:
        commands.run(app, "cams")
    except CamsError as error:
        print(f"cams: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, SocietyError) else 1)
    except BrokenPipeError:
        os._exit(0)
