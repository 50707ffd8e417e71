"""What all pages share: the templates, and the players' colours."""

import itertools
from collections.abc import Iterator

import jinja2

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc4fa0", "#c99700", "#7048d8", "#14a5c4", "#8c5a2b")


def new_templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )


def player_colours() -> Iterator[str]:
    # Steps of the golden angle keep the further hues apart, however many there are.
    further = (f"hsl({step * 137.5 % 360:.0f} 70% {(30, 62)[step % 2]}%)" for step in itertools.count())
    return itertools.chain(COLOURS, further)
