"""Gives a society a machine's aim or a person's, and refuses one that could get round the limits."""

from collections.abc import Iterable, Iterator

import cams
from dca_nodes.errors import BadInput
from dca_nodes.games.registry import game_of
from dca_nodes.messages import Action, Percept, Proposal

MACHINE, HUMAN, MIXED = "machine", "human", "mixed"


def with_aim(society: cams.Society, aim: str) -> cams.Society:
    """The society with "machine" or "human" aim, whatever it had. A person who plays alone gets no limits."""
    if (name := aim.strip().lower()) not in (MACHINE, HUMAN):
        raise BadInput(f"there is no aim {aim[:40]!r}; choose {HUMAN} or {MACHINE}")
    if name == MACHINE or _is_a_person(society):
        for node in _enforcers(society):
            config = {key: value for key, value in society.node(node).config.items() if key != "aim"}
            society = society.with_node(node, config=config)
        return society
    if loophole := next(_loopholes(society), None):
        raise BadInput(f"{society.name} cannot be held to human aim: {loophole}")
    for node in _enforcers(society):
        society = society.configure(node, aim=HUMAN)
    return society


def aim_of(societies: Iterable[cams.Society]) -> str:
    """For the record: "human" if all are held to it, "machine" if none has any limit, or else "mixed"."""
    aims = set[str]()
    for society in societies:
        if not _is_a_person(society):
            own = {society.node(node).config.get("aim", MACHINE) for node in _enforcers(society)}
            aims |= {MIXED} if HUMAN in own and any(_loopholes(society)) else own or {MACHINE}
    return MIXED if len(aims) > 1 else next(iter(aims), HUMAN)


def _roles(society: cams.Society) -> dict[str, str]:
    """For each node that runs one of the game's own four agents, which."""
    roles = {agent.lower(): role for role, agent in game_of(society).agents._asdict().items()}
    return {name: roles[it.agent.lower()] for name, it in society.nodes.items() if it.agent.lower() in roles}


def _enforcers(society: cams.Society) -> list[str]:
    """The game's own percept and effector, and any in their place that were given an aim."""
    roles = _roles(society)
    in_place = {*society.senders(Percept), *(a for a, b in society.links if roles.get(b) == "body")}
    return [
        name
        for name, node in society.nodes.items()
        if roles.get(name) in ("percept", "effector") or (name in in_place and "aim" in node.config)
    ]


def _is_a_person(society: cams.Society) -> bool:
    deciders = {society.node(node).agent.lower() for node in society.senders(Proposal)}
    arbiters = {society.node(node).agent.lower() for node in society.senders(Action)}
    return deciders == {"human"} and arbiters == {"action"}


def _loopholes(society: cams.Society) -> Iterator[str]:
    """Each with its fix."""
    game, roles = game_of(society), _roles(society)
    if not game.name:
        yield "its body is of no installed game; use one such as quake2-body"
    for role in ("body", "percept", "effector"):
        if role not in roles.values():
            yield f"its {role} is not the game's own; give that node the agent {getattr(game.agents, role)}"
    for node in _enforcers(society):
        if "aim" not in society.settings(node):
            yield f"the {roles[node]} of {game.title} has no setting `aim`; add one, or use machine aim"
    percepts, bridges = society.senders(Percept), society.bridges()
    for sender, receiver in society.links:
        start, end, fix = roles.get(sender), roles.get(receiver), f"remove the link {sender} -> {receiver}"
        if sender in bridges and end in ("body", "percept", "effector"):
            yield f"{sender} could let another society reach the {end}; {fix}"
        elif start == "body" and end is None:
            yield f"{receiver} could read the body's raw frames; {fix}, and link it to the percept"
        elif end == "body" and start is None:
            yield f"{sender} could send controls past the effector; {fix}, and let it propose"
        elif end == "percept" and start is None:
            yield f"{sender} could make up frames for the percept; {fix}"
        elif end == "effector" and start is None and sender in percepts:
            yield f"{sender} could hide enemies from the effector with a percept of its own; {fix}"
        elif start == "effector" and end is None:
            yield f"{receiver} could read the error of aim in time to correct it; {fix}"
