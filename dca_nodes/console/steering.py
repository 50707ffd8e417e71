"""The changes that a page may ask of a running society. Each is a call of the command line's own client."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import msgspec

import cams
from dca_nodes.console.studies.marks import watch_only
from dca_nodes.errors import BadInput, Failure
from dca_nodes.messages import Action, Intent, IntentKind, IntentReport, Proposal, Situation, Vector
from dca_nodes.nodes import guide
from dca_nodes.nodes.human import KeysSocket

HIGHEST_PRIORITY = 1000
GUIDE = "dca_nodes.nodes.guide:Guide"
STAND_IN = "human"
"""The name of the node that a take-over adds."""
LEASE_SECONDS = 6.0
"""A take-over outlasts its page by this long, which is enough for a reload."""
START_SECONDS = 30.0
"""How long a change waits for a society that is starting."""


class Roles(NamedTuple):
    """A running society, and the names of the types that each of its started nodes gives and takes."""

    society: cams.Society
    outputs: dict[str, set[str]]
    inputs: dict[str, set[str]]

    @classmethod
    def of(cls, society: cams.Society, interfaces: Mapping[str, Any]) -> Self:
        started = [node for node in society.nodes if node in interfaces]
        outputs = {it: {name for port in interfaces[it].outputs for name in port.lineage} for it in started}
        return cls(society, outputs, {it: {port.name for port in interfaces[it].inputs} for it in started})

    def senders(self, message_type: type[cams.Message]) -> list[str]:
        return [node for node, names in self.outputs.items() if cams.id_of(message_type) in names]

    def takers(self, message_type: type[cams.Message]) -> list[str]:
        return [node for node, names in self.inputs.items() if cams.id_of(message_type) in names]

    @property
    def guide(self) -> str | None:
        """The node that holds a person's orders."""
        return next((name for name, node in self.society.nodes.items() if node.agent == GUIDE), None)

    @property
    def stand_in(self) -> str | None:
        """The human node of a take-over."""
        humans = {name: self.society.nodes[name] for name in self.senders(KeysSocket)}
        return next(
            (name for name, node in humans.items() if node.lease or node.config.get("relieves")), None
        )

    @property
    def deciders(self) -> list[str]:
        """The bot's own nodes that give proposals or intents."""
        return [it for it in dict.fromkeys(self.senders(Proposal) + self.senders(Intent)) if it != self.guide]

    @property
    def directors(self) -> list[str]:
        """Nodes such as `focus`, which follow the deciders and act only through attention."""
        return [node for node in self.takers(Proposal) if not self.outputs[node]]


class Change(msgspec.Struct, frozen=True, tag_field="do", tag=str.lower, forbid_unknown_fields=True):
    def apply(self, client: cams.Client) -> None:
        """Call the client's method of the same name, with the fields in order."""
        getattr(client, str(self.__struct_config__.tag))(*msgspec.structs.astuple(self))


class Swap(Change, frozen=True):
    node: str
    agent: str | None = None


class MoveNode(Change, frozen=True, tag="move"):
    node: str
    host: str


class Pause(Change, frozen=True):
    node: str


class Resume(Change, frozen=True):
    node: str


class Restart(Change, frozen=True):
    node: str


class Link(Change, frozen=True):
    sender: str
    receiver: str


class Unlink(Change, frozen=True):
    sender: str
    receiver: str


class Priority(Change, frozen=True):
    node: str
    priority: int


class Deadline(Change, frozen=True):
    node: str
    seconds: float | None


class TakeOver(Change, frozen=True):
    """Lease the body to a human node. The deciders are paused meanwhile, and keep what they have learned."""

    def apply(self, client: cams.Client) -> None:
        roles = Roles.of(client.society(), client.interfaces())
        if humans := roles.senders(KeysSocket):
            raise BadInput(f"the node {humans[0]} takes a person's keys already; play, or hand back first")
        if not (roles.senders(Situation) and roles.senders(Action)):
            raise BadInput(f"{roles.society.name} has no memory and action nodes for a person to sit between")
        if STAND_IN in roles.society.nodes:
            raise BadInput("a node that is not a person's is named human; rename it")
        client.add(
            STAND_IN,
            "human",
            links=(f"{roles.senders(Situation)[0]} -> {STAND_IN} -> {roles.senders(Action)[0]}",),
            priority=HIGHEST_PRIORITY,
            lease=LEASE_SECONDS,
            # A director would take the deciders' silence for a fault, and wake a reserve.
            relieves=(*roles.deciders, *roles.directors),
        )


class HandBack(Change, frozen=True):
    def apply(self, client: cams.Client) -> None:
        if (node := Roles.of(client.society(), client.interfaces()).stand_in) is None:
            raise BadInput("nobody has taken over; to replace a human node, swap it for another agent")

        def edit(society: cams.Society) -> cams.Society:
            paused = society.node(node).config.get("relieves", ())  # By an earlier release's take-over.
            return society.paused([it for it in paused if it in society.nodes], False).without(node)

        client.edit(edit)


class Order(Change, frozen=True):
    """A click on the map. The first adds a guide node, which stays."""

    kind: IntentKind
    episode: int
    place: Vector | None = None
    thing: int | None = None

    def apply(self, client: cams.Client) -> None:
        try:
            intent = Intent(self.kind, self.place, self.thing, weight=guide.WEIGHT, why="a click on the map")
        except ValueError as error:
            raise BadInput(str(error)) from None
        roles = Roles.of(client.society(), client.interfaces())
        planner = _planner_to_order(roles)
        if roles.guide:
            _give(client, roles, intent=intent, episode=self.episode)
        elif "guide" in roles.society.nodes:
            raise BadInput("a node that takes no orders is named guide; rename it")
        else:
            links = (f"{roles.senders(Situation)[0]} -> guide -> {planner} -> guide",)
            config = msgspec.to_builtins(guide.Order(intent=intent, episode=self.episode))
            client.add("guide", GUIDE, links=links, config=config, host=roles.society.nodes[planner].host)


class Cancel(Change, frozen=True):
    def apply(self, client: cams.Client) -> None:
        _give(client, Roles.of(client.society(), client.interfaces()), intent=guide.WITHDRAWAL)


def _planner_to_order(roles: Roles) -> str:
    society = roles.society
    planners = [node for node in roles.takers(Intent) if node in roles.senders(IntentReport)]
    if not (planners and roles.senders(Situation)):
        raise BadInput(f"no node of {society.name} takes intents; play a society such as planner or full")
    for node in planners[0], roles.guide:
        if node and society.is_paused(node):
            raise BadInput(f"{node} is paused, so no order can be carried out; hand back, or resume it")
    return planners[0]


def _give(client: cams.Client, roles: Roles, **order: object) -> None:
    if roles.guide is None:
        raise BadInput("there is no order to cancel; click on the map to give one")
    client.configure(
        roles.guide, number=roles.society.nodes[roles.guide].config.get("number", 0) + 1, **order
    )


_NodeChange = Swap | MoveNode | Pause | Resume | Restart | Link | Unlink | Priority | Deadline
AnyChange = _NodeChange | TakeOver | HandBack | Order | Cancel


def check_steerable(client: cams.Client) -> None:
    """Comes before every change from a page. It waits for a society that is starting."""
    give_up_at = time.monotonic() + START_SECONDS
    while (status := client.ps()).is_starting and not status.purpose:
        if time.monotonic() > give_up_at:
            raise Failure(f"{status.society} is still starting; try again when its nodes run")
        time.sleep(0.1)
    if refusal := watch_only(status):
        raise BadInput(f"{refusal} To steer a bot, start one with dca play.")
