"""Replays of recordings, with the society as it was at each frame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

import cams
from dca_nodes.console.display import MIND, SHOWN, Display
from dca_nodes.console.networks import network_of, summaries
from dca_nodes.console.replay import Replay, Timeline
from dca_nodes.console.rooms import encoded
from dca_nodes.console.steering import Roles
from dca_nodes.errors import BadInput
from dca_nodes.games.registry import game_of
from dca_nodes.messages import Action, Proposal


@dataclass
class _Stretch:
    """Frames through which the society stayed the same."""

    roles: Roles
    first: int
    sent: Counter[str] = field(default_factory=Counter)
    """Each node's packets."""


def read_recording(path: Path) -> Replay:
    recording = cams.Recording(path)
    roles = Roles.of(recording.society, recording.interfaces)
    timeline = Timeline(path, recording.society.name)
    game = game_of(recording.society, roles.senders)
    spectator, display = game.spectator(), Display(game)
    changes = list(recording.changes())
    about = f"A recording of {recording.society.name}"
    if not changes:  # An earlier release made it. One that it launched began with every node paused.
        roles = roles._replace(society=roles.society.paused(roles.society.nodes, False))
        about += ", which holds no changes"
    stretches = [_Stretch(roles, 0)]
    for time, node, is_new_packet, seen in _messages(recording, (*spectator.types, *SHOWN, *MIND)):
        while changes and changes[0].time <= time:
            change = changes.pop(0)
            stretches.append(_Stretch(Roles.of(change.society, change.interfaces), len(timeline.frames)))
        stretches[-1].sent[node] += is_new_packet
        if seen:
            timeline.add(display.take(spectator.annotate([seen])))
    stretches += [_Stretch(Roles.of(it.society, it.interfaces), len(timeline.frames)) for it in changes]
    _add_society(timeline, stretches, [name for name, it in recording.interfaces.items() if it.opens_ticks])
    networks = {node: it for node in roles.deciders if (it := network_of(recording.first_state(node)[0]))}
    replay = timeline.replay(about, networks=summaries(networks), arbiters=roles.senders(Action))
    return replay._replace(networks=networks)


def _messages(
    recording: cams.Recording, types: Sequence[type[cams.Message]]
) -> Iterator[tuple[float, str, bool, cams.Seen | None]]:
    """For each: its time, its sender, whether it begins a packet, and itself if pages show it."""
    decoders = {cams.id_of(each): msgspec.msgpack.Decoder(each) for each in types}
    first_senders: dict[str, str] = {}
    packet = None
    for entry in recording.as_known_to(types):
        name, seen = next((name for name in entry.type.split("/") if name in decoders), ""), None
        is_first_sender = name and first_senders.setdefault(name, entry.node) == entry.node
        if is_first_sender or name == cams.id_of(Proposal):
            try:
                seen = cams.Seen(entry.node, entry.tick, decoders[name].decode(entry.data))
            except msgspec.DecodeError as error:
                raise BadInput(f"a {name} in {recording.path} does not fit its type: {error}") from None
        yield entry.time, entry.node, entry.packet != packet, seen
        packet = entry.packet


def _add_society(timeline: Timeline, stretches: Sequence[_Stretch], sources: list[str]) -> None:
    for stretch in stretches:  # No frame follows a pause of the body, so the last shows how things were left.
        stretch.first = min(stretch.first, len(timeline.frames) - 1)
    before, ends = stretches[0], [*(it.first for it in stretches[1:]), len(timeline.frames)]
    for stretch, end in zip(stretches, ends, strict=True):
        status = encoded({"status": _status(stretch, (end - stretch.first) * timeline.period, sources)})
        for frame in timeline.frames[stretch.first : end]:
            frame |= status
        for text in _differences(before.roles.society, stretch.roles.society) if stretch.first else ():
            timeline.log(stretch.first, "society", text)
        before = stretch


def _differences(old: cams.Society, new: cams.Society) -> Iterator[str]:
    yield from (f"{name} is removed" for name in old.nodes if name not in new.nodes)
    for name, node in new.nodes.items():
        if (was := old.nodes.get(name)) is None:
            yield f"{name} is added"
            continue
        deadline = 1000 * (node.deadline or new.budget)
        changed = {
            f"is now {_agent(node)}": _agent(was) != _agent(node),
            "has new settings": _agent(was) == _agent(node) and was.config != node.config,
            f"is now on {new.host_of(name)}": old.host_of(name) != new.host_of(name),
            "is paused" if new.is_paused(name) else "is resumed": old.is_paused(name) != new.is_paused(name),
            f"now has priority {node.priority}": was.priority != node.priority,
            f"now has a deadline of {deadline:g} ms": was.deadline != node.deadline,
        }
        yield from (f"{name} {words}" for words, holds in changed.items() if holds)
    yield from (f"{a} → {b} is unlinked" for a, b in old.links if (a, b) not in new.links)
    yield from (f"{a} → {b} is linked" for a, b in new.links if (a, b) not in old.links)


def _agent(node: cams.Node) -> str:
    return node.agent or " ".join(node.command)


def _status(stretch: _Stretch, seconds: float, sources: list[str]) -> dict[str, object]:
    """As much of `cams.Status` as a recording holds."""
    society, outputs, inputs = stretch.roles
    hosts = dict.fromkeys(map(society.host_of, society.nodes))
    types = {(a, b): sorted(outputs.get(a, set()) & inputs.get(b, set())) for a, b in society.links}
    return {
        "society": society.name,
        "budget": society.budget,
        "hosts": [{"name": name} for name in hosts],
        "links": [{"sender": a, "receiver": b, "types": types[a, b], "up": True} for a, b in society.links],
        "nodes": [
            {
                "name": name,
                "agent": _agent(node),
                "host": society.host_of(name),
                "state": "paused" if society.is_paused(name) else "recorded",
                "priority": node.priority,
                "opens_ticks": name in sources,
                "deadline": node.deadline or society.budget,
                "rate": stretch.sent[name] / max(seconds, 1.0),
            }
            for name, node in society.nodes.items()
        ],
    }
