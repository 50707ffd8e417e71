"""The changes that a page may ask of a running society. Each is a call of the command line's own client."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import msgspec
from msgspec.structs import replace

import cams
from dca_nodes.errors import BadInput
from dca_nodes.messages import Action, Proposal, Situation
from dca_nodes.nodes.human import KeysSocket

HIGHEST_PRIORITY = 1000


class Roles(NamedTuple):
    """A running society, and the names of the types that each of its started nodes gives."""

    society: cams.Society
    outputs: dict[str, set[str]]

    @classmethod
    def of(cls, society: cams.Society, interfaces: Mapping[str, Any]) -> Self:
        started = (node for node in society.nodes if node in interfaces)
        outputs = {it: {name for port in interfaces[it].outputs for name in port.lineage} for it in started}
        return cls(society, outputs)

    def senders(self, message_type: type[cams.Message]) -> list[str]:
        return [node for node, names in self.outputs.items() if cams.id_of(message_type) in names]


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
    """Put a human node in the deciders' place. They are paused, so they keep what they have learned."""

    def apply(self, client: cams.Client) -> None:
        roles = Roles.of(client.society(), client.interfaces())
        society = roles.society
        if humans := roles.senders(KeysSocket):
            raise BadInput(f"the node {humans[0]} takes a person's keys already; play, or hand back first")
        if not (roles.senders(Situation) and roles.senders(Action)):
            raise BadInput(f"{society.name} has no memory and action nodes for a person to sit between")
        if "human" in society.nodes:
            raise BadInput("a node that is not a person's is named human; rename it")
        deciders = [node for node in roles.senders(Proposal) if not society.nodes[node].paused]
        human = cams.Node("human", {"relieves": deciders}, priority=HIGHEST_PRIORITY)
        links = (roles.senders(Situation)[0], "human"), ("human", roles.senders(Action)[0])
        society = replace(society, nodes=society.nodes | {"human": human}, links=society.links + links)
        client.apply(society.paused(deciders, True))


class HandBack(Change, frozen=True):
    def apply(self, client: cams.Client) -> None:
        roles = Roles.of(client.society(), client.interfaces())
        society = roles.society
        for human in roles.senders(KeysSocket):
            if relieved := society.nodes[human].config.get("relieves"):
                remaining = [node for node in relieved if node in society.nodes]
                client.apply(society.without(human).paused(remaining, False))
                return
        raise BadInput("nobody has taken over; to replace a human node, swap it for another agent")


AnyChange = (
    Swap | MoveNode | Pause | Resume | Restart | Link | Unlink | Priority | Deadline | TakeOver | HandBack
)
