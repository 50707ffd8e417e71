"""Recordings and traces, as the topics that a live society would have given at each frame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

import cams
from dca_nodes.console.display import MIND, SHOWN, Display
from dca_nodes.console.networks import network_of
from dca_nodes.console.rooms import Page, PageMessage, Room, Seek, Topics, encoded
from dca_nodes.console.steering import Roles
from dca_nodes.console.topics import Mind, Place, ScreenFrame, place_of
from dca_nodes.errors import BadInput
from dca_nodes.evaluation import traces
from dca_nodes.games.api import Game
from dca_nodes.games.registry import game_named, game_of
from dca_nodes.games.traces import Header
from dca_nodes.messages import Action, Proposal

MAX_FRAMES = 108_000
"""Three hours of Quake II, or half that of OpenArena."""


class Replay(NamedTuple):
    frames: list[Topics]
    """The topics that change with time. Frames share the values that they have in common."""
    fixed: Topics


class ReplayRoom(Room):
    """Each page has its own, since each has its own place in time."""

    def __init__(self, replay: Replay) -> None:
        super().__init__()
        self._frames = replay.frames
        self.store.post(**replay.fixed, **replay.frames[0])

    def receive(self, page: Page, message: PageMessage) -> None:
        if isinstance(message, Seek):
            self.store.post(**self._frames[min(message.frame, len(self._frames) - 1)])
        else:
            super().receive(page, message)


class _Timeline:
    """Collects topics as they change."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._frames: list[Topics] = []
        self._current = encoded({"mind": None, "endings": []})
        self._track: list[tuple[int, int, int]] = []
        self._period = 0.0
        self.lines: list[str] = []

    def add(self, topics: dict[str, object]) -> None:
        self._current = self._current | encoded(topics)
        if isinstance(frame := topics.get("frame"), ScreenFrame):
            if len(self._frames) == MAX_FRAMES:
                raise BadInput(f"{self._path} has over {MAX_FRAMES:,} frames; record shorter stretches")
            self._frames.append(self._current | encoded({"position": len(self._frames)}))
            self._track.append((frame.episode, round(frame.me.position[0]), round(frame.me.position[1])))
            self._period = frame.period
            self.lines += [f"{_clock(frame.time)} game: {it.text}" for it in frame.notices if it.text]
        elif self._frames:  # A decision follows the frame that it answers.
            self._frames[-1] |= {name: self._current[name] for name in ("mind", "endings") if name in topics}

    def replay(self, about: str, **fixed: object) -> Replay:
        if not self._frames:
            raise BadInput(f"{self._path} holds no frame of a game; record while a body is playing")
        timeline = {"about": about, "frames": len(self._frames), "period": self._period, "track": self._track}
        return Replay(self._frames, encoded({"timeline": timeline, "logs": self.lines, **fixed}))


def _clock(seconds: float) -> str:
    return f"{seconds // 60:.0f}:{seconds % 60:04.1f}"


def read_recording(path: Path) -> Replay:
    recording, timeline, sent = cams.Recording(path), _Timeline(path), Counter[str]()
    roles = Roles.of(recording.society, recording.interfaces)
    game = game_of(recording.society, roles.senders)
    spectator, display = game.spectator(), Display(game)
    for seen in _messages(recording, (*spectator.types, *SHOWN, *MIND), sent):
        timeline.add(display.take(spectator.annotate([seen])))
    networks = {node: it for node in roles.deciders if (it := network_of(recording.first_state(node)[0]))}
    status = _status(recording.society, sent, display.curve.seconds)
    return timeline.replay(f"A recording of {recording.society.name}", status=status, networks=networks)


def _messages(
    recording: cams.Recording, types: Sequence[type[cams.Message]], sent: Counter[str]
) -> Iterator[cams.Seen]:
    """Those that pages show. `sent` counts each node's packets."""
    decoders = {cams.id_of(each): msgspec.msgpack.Decoder(each) for each in types}
    first_senders: dict[str, str] = {}
    packet = None
    for entry in recording.as_known_to(types):
        sent[entry.node] += entry.packet != packet
        packet = entry.packet
        name = next((name for name in entry.type.split("/") if name in decoders), "")
        is_first_sender = name and first_senders.setdefault(name, entry.node) == entry.node
        if is_first_sender or name == cams.id_of(Proposal):
            try:
                yield cams.Seen(entry.node, entry.tick, decoders[name].decode(entry.data))
            except msgspec.DecodeError as error:
                raise BadInput(f"a {name} in {recording.path} does not fit its type: {error}") from None


def _status(society: cams.Society, sent: Counter[str], seconds: float) -> dict[str, object]:
    """As much of `cams.Status` as a recording holds."""
    hosts = dict.fromkeys(map(society.host_of, society.nodes))
    return {
        "society": society.name,
        "budget": society.budget,
        "hosts": [{"name": name} for name in hosts],
        "links": [{"sender": a, "receiver": b, "types": [], "up": True} for a, b in society.links],
        "nodes": [
            {
                "name": name,
                "agent": node.agent or " ".join(node.command),
                "host": society.host_of(name),
                "state": "recorded",
                "priority": node.priority,
                "deadline": node.deadline or society.budget,
                "rate": sent[name] / max(seconds, 1.0),
            }
            for name, node in society.nodes.items()
        ],
    }


def read_trace(path: Path, maps: Sequence[Path] = ()) -> Replay:
    trace, timeline = traces.read_trace(path), _Timeline(path)
    header, game = trace.header, game_named(trace.header.game)
    timeline.add({"place": _place(game, header, maps)})
    weapons = tuple(weapon.name for weapon in game.weapons)
    for it in trace.frames:
        frame = ScreenFrame(0, it.time, 1 / header.rate, it.player, it.objects, it.movers, weapons)
        timeline.add({"frame": frame, "mind": Mind(it.action or Action())})
    timeline.lines += [f"{_clock(touch.time)} game: Touched {touch.feature}" for touch in trace.touches]
    if end := trace.end:
        ended_at = _clock(end.frames / header.rate)
        timeline.lines.append(f"{ended_at} game: {end.verdict}, with {end.health} health")
    return timeline.replay(f"A trace of {header.player.name} ({header.player.kind})")


def _place(game: Game, header: Header, folders: Sequence[Path]) -> object:
    """A trace holds no map. One of the game's own is generated again, and any other is looked for."""
    if played := game.find_map(header.map_id, header.map, header.level, header.seed):
        return place_of(game, played.title, played.data)
    if data := game.search_map(header.map_id, header.map, folders):
        return place_of(game, header.map, data)
    return Place(
        header.map, problem="This map is not here. Give its folder or archive to dca console --maps."
    )
