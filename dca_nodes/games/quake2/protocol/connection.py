"""One connection to a server, from its acceptance to its end: loading levels and playing them.

    LOADING --precache, map at hand--> SPAWNING --first frame--> PLAYING --changing--> LOADING
       '--precache--> DOWNLOADING --last piece--^

A server drives these steps with console commands. Only the few lines matched here mean anything to us, and
nothing of them but digits is ever sent back.
"""

import re
from collections import deque
from enum import Enum, auto

from msgspec.structs import replace

from dca_nodes.angles import wrap
from dca_nodes.errors import Failure
from dca_nodes.games.quake2.protocol.channel import Channel
from dca_nodes.games.quake2.protocol.commands import Move, encode_move, encode_usercmd
from dca_nodes.games.quake2.protocol.decoder import (
    ControlMessage,
    Decoder,
    Disconnect,
    Download,
    ServerData,
    StuffText,
)
from dca_nodes.games.quake2.protocol.download import MapFetch, MapSource
from dca_nodes.games.quake2.protocol.happenings import (
    ZERO,
    ConfigIndex,
    Frame,
    Happening,
    Inventory,
    LevelEntered,
    LevelLeft,
    Print,
    Stat,
    Vector,
)
from dca_nodes.games.quake2.protocol.reader import Malformed

_PAGE = re.compile(r"cmd ((?:configstrings|baselines) -?\d{1,10} \d{1,5})")
_PRECACHE = re.compile(r"precache (-?\d{1,10})")
_MAX_FRAMELESS = 50  # datagrams in a row
_ITEM_CHANNEL = 3
_MAX_UNCONFIRMED = 16
# Frames between requests for the inventory, which takes a third of a datagram.
_RECOUNT_WHILE_FIRING, _RECOUNT_ANYWAY, _RECOUNT_IF_IGNORED = 5, 50, 600


class Stage(Enum):
    LOADING = auto()
    DOWNLOADING = auto()
    SPAWNING = auto()
    PLAYING = auto()
    OVER = auto()


class Connection:
    """Takes the payloads that arrive on `channel`, and queues its answers there."""

    def __init__(self, channel: Channel, maps: MapSource) -> None:
        self.channel = channel
        self.decoder = Decoder()
        self.stage = Stage.LOADING
        self.frame: Frame | None = None
        self.inventory: dict[str, int] = {}
        self.fetch: MapFetch | None = None
        self.malformed = 0
        self._maps = maps
        self._entity = 0
        self._spawn_count = ""
        self._frameless = 0
        self._last_notice = ""
        self._recount_in = self._reply_due_in = 0
        self._usercmds = deque([encode_usercmd(Move(msec=0), ZERO)] * 3, maxlen=3)
        self._sent: deque[tuple[int, Move, Vector]] = deque(maxlen=_MAX_UNCONFIRMED)
        channel.queue("new")

    def receive(self, payload: bytes) -> list[Happening]:
        happenings: list[Happening] = []
        frame_before, expects_frame = self.frame, self.stage in (Stage.SPAWNING, Stage.PLAYING)
        self._last_notice = ""
        try:
            for message in self.decoder.read(payload):
                self._handle(message, happenings)
                if self.stage is Stage.OVER:
                    break
        except Malformed as error:
            self.malformed += 1
            if self.stage in (Stage.LOADING, Stage.DOWNLOADING):  # what was lost will not be sent again
                raise Failure(
                    f"the server's level cannot be read: {error}; use a protocol 34 server"
                ) from None
        if expects_frame and self.frame is frame_before:
            self._miss_frame(happenings)
        return happenings

    def move(self, move: Move) -> bytes | None:
        """The datagram for a move, or None outside a level."""
        if self.frame is None:
            return None
        self._usercmds.append(encode_usercmd(move, self.frame.player.delta_angles))
        self._sent.append((self.channel.sequence, move, self.frame.player.delta_angles))
        return self.channel.wrap(encode_move(self._usercmds, self.decoder.last_frame, self.channel.sequence))

    def unconfirmed(self) -> tuple[Move, ...]:
        """The moves that `frame` does not show yet, oldest first, as the server will take them.

        A spawn or a teleport turns the view, and with it every move that was sent before we knew.
        """
        pitch, yaw, _ = self.frame.player.delta_angles if self.frame else ZERO
        return tuple(
            replace(move, yaw=wrap(move.yaw + yaw - then[1]), pitch=wrap(move.pitch + pitch - then[0]))
            for sequence, move, then in self._sent
            if sequence > self.channel.acknowledged
        )

    def command(self, text: str) -> None:
        if self.stage is Stage.PLAYING:
            self.channel.queue(text)
            self._recount_in = 0

    def leave_level(self, reason: str, stage: Stage) -> list[Happening]:
        was_playing = self.stage is Stage.PLAYING
        self.stage, self.frame, self.inventory = stage, None, {}
        self._frameless = self._reply_due_in = 0
        self._sent.clear()
        return [LevelLeft(reason)] if was_playing else []

    def _handle(self, message: Happening | ControlMessage, happenings: list[Happening]) -> None:
        match message:
            case Frame():
                if self.stage is Stage.PLAYING:
                    self._keep_inventory_fresh(message)
                    self.frame, self._frameless = message, 0
                    happenings.append(message)
            case LevelEntered():
                if self.stage is Stage.SPAWNING and self.fetch and self.fetch.bsp:
                    self.stage, self._entity = Stage.PLAYING, message.entity
                    happenings.append(replace(message, bsp=self.fetch.bsp))
            case Print():
                self._last_notice = message.text.strip() if message.level == 2 else self._last_notice
                happenings.append(message)
            case Inventory():
                self._reply_due_in = 0
                if self.stage is Stage.PLAYING and message.items != self.inventory:
                    self.inventory = message.items
                    happenings.append(message)
            case StuffText():
                for line in message.text.splitlines():
                    happenings += self._answer(line.strip())
            case ServerData():
                happenings += self.leave_level("the level changed", Stage.LOADING)
                if message.slot < 0:
                    self.channel.queue(f"nextserver {message.spawn_count}")  # skip the film
            case Download():
                if self.stage is Stage.DOWNLOADING and self.fetch:
                    self.fetch.add(message)
                    self._spawn_or_download(self.fetch, "nextdl")
            case Disconnect():
                if not message.restarting and "kicked" in self._last_notice:
                    raise Failure(f"the server says {self._last_notice[:200]!r}; ask its operator why")
                reason = "the server restarted" if message.restarting else "the server closed the connection"
                happenings += self.leave_level(reason, Stage.OVER)
            case _:
                if self.stage is Stage.PLAYING:
                    happenings.append(message)

    def _answer(self, line: str) -> list[Happening]:
        if line in ("changing", "reconnect"):
            if line == "reconnect":
                self.channel.queue("new")
            return self.leave_level("the level changed", Stage.LOADING)
        if self.stage is Stage.LOADING:
            if page := _PAGE.fullmatch(line):
                self.channel.queue(page[1])
            elif precache := _PRECACHE.fullmatch(line):
                self._spawn_count = precache[1]
                path = self.decoder.configstrings.get(ConfigIndex.MAP, "")
                self.fetch = MapFetch(path, self.decoder.map_checksum, self._maps)
                self._spawn_or_download(self.fetch, f"download {path}")
        return []

    def _spawn_or_download(self, fetch: MapFetch, request: str) -> None:
        self.stage = Stage.DOWNLOADING if fetch.bsp is None else Stage.SPAWNING
        self.channel.queue(request if fetch.bsp is None else f"begin {self._spawn_count}")

    def _miss_frame(self, happenings: list[Happening]) -> None:
        """A frame that overflows its datagram is left out. Repeat the last, so that every step has one."""
        if self.stage not in (Stage.SPAWNING, Stage.PLAYING):
            return
        self._frameless += 1
        if self._frameless > _MAX_FRAMELESS:
            raise Failure(
                "the server sends no usable frames, as when more than about 100 entities are in view; "
                "use a map with fewer, or with visibility data"
            )
        if last := self.frame:
            stats = tuple(0 if at == Stat.FLASHES else stat for at, stat in enumerate(last.player.stats))
            entities = tuple(replace(entity, event=0) for entity in last.entities)
            self.frame = Frame(last.number + 1, replace(last.player, stats=stats), entities, repeated=True)
            happenings.append(self.frame)

    def _keep_inventory_fresh(self, frame: Frame) -> None:
        """A server sends the inventory only when its screen is opened, so open it when it may differ."""
        now, before = frame.player, self.frame.player if self.frame else None
        if (
            before is None
            or now.motion != before.motion
            or now.stats[Stat.PICKUP] != before.stats[Stat.PICKUP]
            or any(sound.entity == self._entity and sound.channel == _ITEM_CHANNEL for sound in frame.sounds)
        ):
            self._recount_in = 0
        elif now.stats[Stat.AMMO] != before.stats[Stat.AMMO]:
            self._recount_in = min(self._recount_in, _RECOUNT_WHILE_FIRING if now.stats[Stat.AMMO] else 0)
        self._recount_in -= 1
        self._reply_due_in -= 1
        # One request at a time: three replies at once overflow the server's buffer, and it drops us.
        if self._recount_in < 0 and self._reply_due_in < 0:
            self._recount_in, self._reply_due_in = _RECOUNT_ANYWAY, _RECOUNT_IF_IGNORED
            self.channel.queue("inven")
            self.channel.queue("putaway")
