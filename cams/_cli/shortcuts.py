"""What `cams` and `dca` answer without parsing. To read even one option, typer loads pydantic, slowly."""

import atexit
import gc
import sys
from typing import Any

import typer.main

HELP_OPTIONS = ["-h", "--help"]


def run(app: typer.Typer, program: str) -> None:
    """Run the command line. A request for help goes straight to its command, past the groups above it."""
    words = sys.argv[1:]
    atexit.register(gc.freeze)  # Spares the last collection, which is slow after heavy imports.
    if words == ["--version"]:
        from importlib.metadata import version

        print(program, version("cams-dca"))
        return
    root: Any = typer.main.get_command(app)
    if words and words[-1] in HELP_OPTIONS:
        command = root
        for word in words[:-1]:
            command = getattr(command, "commands", {}).get(word)
        if command:
            command(words[-1:], " ".join([program, *words[:-1]]), help_option_names=HELP_OPTIONS)
    root(words, program, help_option_names=HELP_OPTIONS)
