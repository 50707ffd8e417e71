"""The `dca` command. Each subcommand has a module, which imports what is slow only when it runs."""

import errno
import sys
from collections.abc import Callable

import typer

import cams
from cams import commands
from dca_nodes.cli.console import console
from dca_nodes.cli.doctor import conform, doctor
from dca_nodes.cli.duel import duel
from dca_nodes.cli.experiment import experiment
from dca_nodes.cli.import_demo import import_demo
from dca_nodes.cli.levels import levels
from dca_nodes.cli.play import play
from dca_nodes.cli.report import report
from dca_nodes.cli.rules import rules
from dca_nodes.cli.server import server
from dca_nodes.cli.setup import setup
from dca_nodes.cli.signals import handle_termination
from dca_nodes.cli.tournament import tournament
from dca_nodes.cli.train import train
from dca_nodes.cli.trial import trial
from dca_nodes.errors import BadInput, Failure

app = typer.Typer(
    help="Minds that play first-person games.\n\nExample: dca play planner --level 40",
    epilog="`dca --version` prints the version.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)
command: Callable[..., None]
for command in play, console, trial, duel, tournament, report, experiment:
    app.command()(command)
for command in rules, levels, doctor, conform, server, setup:
    app.command()(command)
app.command("import")(import_demo)
app.add_typer(train, name="train")


def main() -> None:
    handle_termination()
    try:
        commands.run(app, "dca")
    except (BadInput, Failure, cams.CamsError) as error:
        print(f"dca: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput | cams.SocietyError) else 1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        what = error.filename or "a file"
        sys.exit(f"dca: cannot write {what}: {error.strerror}; make room, and repeat the command")
