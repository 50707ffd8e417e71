"""Lets the societies of a side talk, whatever their files say."""

import math
import os

from msgspec.structs import replace

import cams
from dca_nodes.errors import BadInput
from dca_nodes.messages import Action, Percept, Situation, Told
from dca_nodes.nodes.talk import MAX_DELAY


def parse_talk(text: str, sides: int = 1) -> list[float | None]:
    """Each side's delay in game seconds, or None for no talk, from "on", "off", "0.5" or "on,off"."""
    words = text.lower().split(",")
    if len(words) not in (1, sides):
        advice = "give one" + (f", or one for each of the {sides} sides" if sides > 1 else "")
        raise BadInput(f"--talk has {len(words)} values; {advice}")
    return [_delay(word.strip()) for word in words] * (sides // len(words))


def new_group() -> str:
    """One that no other side has, in this match or in another on this machine."""
    return f"side-{os.urandom(6).hex()}"


def with_talk(
    society: cams.Society, group: str, delay: float | None = 0.0, **settings: object
) -> cams.Society:
    """The society with a talk node in this group, or with none if `delay` is None.

    `settings` are the node's others. A society with no memory node, which could not listen, gets none.
    """
    own = talk_nodes(society)
    if delay is None:
        for name in own:
            society = society.without(name)
        return society.checked()
    percepts = society.senders(Percept)
    memories = [name for name in society.senders(Situation) if name in society.receivers(Told)]
    if not own and percepts and memories:
        own = ["talk"]
        while own[0] in society.nodes:
            own[0] += "_"
        links = [(sender, own[0]) for sender in percepts[:1] + society.senders(Action)[:1]]
        links += [(own[0], memory) for memory in memories]
        nodes = society.nodes | {own[0]: cams.Node("talk")}
        society = replace(society, nodes=nodes, links=(*society.links, *links))
    for name in own:
        society = society.configure(name, group=group, delay=delay, **settings)
    return society


def talk_nodes(society: cams.Society) -> list[str]:
    return [name for name in society.bridges() if name in society.senders(Told)]


def _delay(word: str) -> float | None:
    if word in ("on", "off"):
        return 0.0 if word == "on" else None
    try:
        seconds = float(word)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds <= MAX_DELAY:
        raise BadInput(
            f"--talk takes on, off or a delay of 0 to {MAX_DELAY:g} game seconds, not {word[:40]!r}"
        )
    return seconds
