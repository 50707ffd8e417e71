"""The changes that pages have made to one run of a society, and how each is undone."""

import secrets
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

import cams
from dca_nodes.console import steering
from dca_nodes.errors import BadInput

MAX_CHANGES_KEPT = 50


class Undo(steering.Change, frozen=True):
    change: str
    """Its id, which no other run has."""


class _Keys(NamedTuple):
    """Some keys of a node's table."""

    node: str
    keys: tuple[str, ...]

    def read(self, society: cams.Society) -> dict[str, Any] | None:
        node = society.nodes.get(self.node)
        return None if node is None else {key: getattr(node, key) for key in self.keys}

    def restore(self, society: cams.Society, old: cams.Society) -> cams.Society:
        return society.edited(self.node, **self.read(old) or {})


class _Pausing(NamedTuple):
    """Whether a node is paused, and by whom: a user, an agent or a take-over."""

    node: str

    def read(self, society: cams.Society) -> object:
        if self.node not in society.nodes:
            return None
        return society.nodes[self.node].paused, self.node in society.held, society.is_paused(self.node)

    def restore(self, society: cams.Society, old: cams.Society) -> cams.Society:
        held = {*society.held} - {self.node} | ({*old.held} & {self.node})
        for name, node in society.nodes.items():
            if name in old.nodes and self.node in {*old.nodes[name].relieves} - {*node.relieves}:
                society = society.edited(name, relieves=(*node.relieves, self.node))
        return replace(society.edited(self.node, paused=old.node(self.node).paused), held=tuple(sorted(held)))


class _Wire(NamedTuple):
    """A link, with its filter and its place in the order of sending."""

    link: tuple[str, str]

    def read(self, society: cams.Society) -> tuple[str, ...] | None:
        return society.only().get(self.link, ()) if self.link in society.links else None

    def restore(self, society: cams.Society, old: cams.Society) -> cams.Society:
        society = society.unlinked([self.link])
        if self.link not in old.links:
            return society
        links, later = society.links, set(old.links[old.links.index(self.link) :])
        at = next((index for index, link in enumerate(links) if link in later), len(links))
        links = (*links[:at], self.link, *links[at:])
        only = old.only() | society.only()
        filtered = {*society.only(), *({self.link} & {*old.only()})}
        filters = tuple((*link, types) for link, types in only.items() if link in filtered)
        idle = society.idle + tuple(link for link in old.idle if link == self.link)
        return replace(society, links=links, filters=filters, idle=idle)


_Part = _Keys | _Pausing | _Wire


def _touched_by(change: steering.Change) -> tuple[_Part, str] | None:
    """What a change alters, and the change in words. None if there is no undoing it."""
    match change:
        case steering.Swap(node, agent):
            keys = ("agent", "config", "command", "inputs", "outputs")
            return _Keys(node, keys), f"Swapped {node} for {agent or 'its edited code'}"
        case steering.MoveNode(node, host):
            return _Keys(node, ("host", "fallback")), f"Moved {node} to {host}"
        case steering.Priority(node, priority):
            return _Keys(node, ("priority",)), f"Gave {node} priority {priority}"
        case steering.Deadline(node, seconds):
            time = "the whole tick" if seconds is None else f"a deadline of {1000 * seconds:g} ms"
            return _Keys(node, ("deadline",)), f"Gave {node} {time}"
        case steering.Pause(node) | steering.Resume(node):
            return _Pausing(node), f"{type(change).__name__}d {node}"
        case steering.Link(sender, receiver) | steering.Unlink(sender, receiver):
            return _Wire((sender, receiver)), f"{type(change).__name__}ed {sender} → {receiver}"
    return None


class Shown(msgspec.Struct, frozen=True):
    """One item of the topic `history`, in which the newest is last."""

    id: str
    words: str
    cut: tuple[str, str] | None
    """The link that it removed."""


class _Made(NamedTuple):
    shown: Shown
    part: _Part
    before: cams.Society
    after: cams.Society


class History:
    """`post` is given the topic whenever it changes."""

    def __init__(self, client: cams.Client, post: Callable[[list[Shown]], object]) -> None:
        self._client, self._post = client, post
        self._made: list[_Made] = []
        self._lock = threading.Lock()

    def carry_out(self, change: steering.Change) -> None:
        if isinstance(change, Undo):
            with self._lock:
                self._undo(change.change)
        elif touched := _touched_by(change):
            with self._lock:
                self._make(change, *touched)
        else:
            change.apply(self._client)

    def _make(self, change: steering.Change, part: _Part, words: str) -> None:
        before = self._client.society()
        change.apply(self._client)
        after = self._client.society()
        if part.read(before) != part.read(after):
            cut = (change.sender, change.receiver) if isinstance(change, steering.Unlink) else None
            self._keep([*self._made, _Made(Shown(secrets.token_hex(8), words, cut), part, before, after)])

    def _undo(self, wanted: str) -> None:
        made = next((each for each in self._made if each.shown.id == wanted), None)
        if made is None:
            raise BadInput("that change has been undone already, or was made to another society")
        part, others = made.part, [each for each in self._made if each is not made]

        def edit(society: cams.Society) -> cams.Society:
            if part.read(society) not in (part.read(made.after), part.read(made.before)):
                self._keep(others)  # Or it would bar the way to the changes before it.
                raise BadInput(f"“{made.shown.words}” was not undone: that has been changed again since")
            return part.restore(society, made.before)

        try:
            self._client.edit(edit)
        except cams.SocietyError:  # It no longer fits, as when a node at a link's end has gone.
            self._keep(others)
            raise
        self._keep(others)

    def _keep(self, made: list[_Made]) -> None:
        self._made = made[-MAX_CHANGES_KEPT:]
        self._post([each.shown for each in self._made])
