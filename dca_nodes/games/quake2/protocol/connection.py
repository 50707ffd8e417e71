"""One connection to a server, from its acceptance to its end: loading levels and playing them.

    LOADING --precache, map at hand--> SPAWNING --first frame--> PLAYING --changing--> LOADING
       '--precache--> DOWNLOADING --last piece--^

A server drives these steps with console commands, which `orders.py` reads.
"""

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
from dca_nodes.games.quake2.protocol.endings import Cause, Ending
from dca_nodes.games.quake2.protocol.happenings import (
    FRAME_RATE,
    ZERO,
    ConfigIndex,
    Frame,
    Happening,
    Inventory,
    LevelEntered,
    LevelLeft,
    Motion,
    Print,
    Sound,
    Stat,
    Vector,
)
from dca_nodes.games.quake2.protocol.orders import (
    ChangeLevel,
    Connect,
    Leave,
    Order,
    OrderReader,
    Page,
    Precache,
    Send,
)
from dca_nodes.games.quake2.protocol.reader import Malformed

MAX_INTERMISSION_SECONDS = 600
"""Longer than a tournament's time-out, which looks the same."""
LONG_INTERMISSION_SECONDS = 12
"""The game takes a key after five."""

_NOTICE, _MAX_WORDS = 2, 300
_MAX_FRAMELESS = 50  # datagrams in a row
_ITEM_CHANNEL = 3
_WATCHING = Motion.SPECTATOR, Motion.FROZEN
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

    def __init__(self, channel: Channel, maps: MapSource, orders: OrderReader) -> None:
        self.channel = channel
        self.decoder = Decoder()
        self.stage = Stage.LOADING
        self.frame: Frame | None = None
        self.inventory: dict[str, int] = {}
        self.fetch: MapFetch | None = None
        self.malformed = 0
        self.frames = 0
        self.film = ""  # the film or picture that the server shows instead of a level
        self.ending: Ending | None = None
        self.owes_goodbye = False  # whether the end is our doing, so that the server has yet to hear of it
        self._maps, self._orders = maps, orders
        self._welcome: ServerData | None = None
        self._entity = 0
        self._spawn_count = ""
        self._frameless = self._frozen = 0
        self._words = ""
        self._recount_in = self._reply_due_in = 0
        self._usercmds = deque([encode_usercmd(Move(msec=0), ZERO)] * 3, maxlen=3)
        self._sent: deque[tuple[int, Move, Vector]] = deque(maxlen=_MAX_UNCONFIRMED)
        channel.queue("new")

    @property
    def is_frozen(self) -> bool:
        return self.frame is not None and self.frame.player.motion == Motion.FROZEN

    @property
    def is_long_frozen(self) -> bool:
        return self._frozen > LONG_INTERMISSION_SECONDS * FRAME_RATE

    def receive(self, payload: bytes) -> list[Happening]:
        happenings: list[Happening] = []
        frame_before, expects_frame = self.frame, self.stage in (Stage.SPAWNING, Stage.PLAYING)
        if self.stage is Stage.PLAYING:
            self._words = ""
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
        # An intermission lasts until some player presses a key.
        self._usercmds.append(encode_usercmd(move, self.frame.player.delta_angles, any_key=self.is_frozen))
        self._sent.append((self.channel.sequence, move, self.frame.player.delta_angles))
        return self.channel.wrap(encode_move(self._usercmds, self.decoder.last_frame, self.channel.sequence))

    def unconfirmed(self) -> tuple[Move, ...]:
        """The moves that `frame` does not show yet, oldest first, as the server will take them.

        A spawn or a teleport turns the view, and with it every move that was sent before we knew.
        """
        if not self._sent or self._sent[-1][0] <= self.channel.acknowledged:
            return ()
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

    def end(self, cause: Cause, address: str = "") -> list[Happening]:
        self.ending = Ending(cause, self._words, self.frames, address)
        return self._leave_level(cause.value, Stage.OVER)

    def _leave_level(self, reason: str, stage: Stage) -> list[Happening]:
        was_playing = self.stage is Stage.PLAYING
        self.stage, self.frame, self.inventory = stage, None, {}
        self._frameless = self._frozen = self._reply_due_in = 0
        self._sent.clear()
        return [LevelLeft(reason)] if was_playing else []

    def _handle(self, message: Happening | ControlMessage, happenings: list[Happening]) -> None:
        match message:
            case Frame():
                if self.stage is Stage.PLAYING:
                    self._keep_inventory_fresh(message)
                    self.frame, self._frameless = message, 0
                    self._count_frame()
                    happenings.append(message)
            case LevelEntered():
                if self.stage is Stage.SPAWNING and self.fetch and self.fetch.bsp:
                    self.stage, self._entity = Stage.PLAYING, message.entity
                    happenings.append(replace(message, bsp=self.fetch.bsp))
            case Print():
                if message.level == _NOTICE or (message.level > _NOTICE and self.stage is not Stage.PLAYING):
                    self._words = " ".join(f"{self._words} {message.text}".split())[-_MAX_WORDS:]
                happenings.append(message)
            case Inventory():
                self._reply_due_in = 0
                if self.stage is Stage.PLAYING and message.items != self.inventory:
                    self.inventory = message.items
                    happenings.append(message)
            case StuffText():
                for order in self._orders.read(message.text):
                    if self.ending is None:
                        happenings += self._obey(order)
            case ServerData():
                happenings += self._leave_level("the level changed", Stage.LOADING)
                self._welcome, self._words = message, ""
                self.film = (message.title[:64] or "a film") if message.slot < 0 else ""
                if message.slot < 0:
                    self.channel.queue(f"nextserver {message.spawn_count}")  # skip the film
            case Download():
                if self.stage is Stage.DOWNLOADING and self.fetch:
                    self.fetch.add(message)
                    self._spawn_or_download(self.fetch, "nextdl")
            case Disconnect():
                happenings += self.end(Cause.RESTART if message.restarting else Cause.DROP)
            case _:
                if self.stage is Stage.PLAYING:
                    happenings.append(message)

    def _obey(self, order: Order) -> list[Happening]:
        match order:
            case Send(command):
                self.channel.queue(command)
            case Page(table, spawn_count, start) if self.stage is Stage.LOADING:
                if self._welcome and spawn_count == self._welcome.spawn_count:
                    self.channel.queue(f"{table} {spawn_count} {start}")
            case Precache(spawn_count) if self.stage is Stage.LOADING:
                self._spawn_count = spawn_count
                path = self.decoder.configstrings.get(ConfigIndex.MAP, "")
                self.fetch = MapFetch(path, self.decoder.map_checksum, self._maps)
                self._spawn_or_download(self.fetch, f"download {path}")
            case ChangeLevel(is_ready):
                if is_ready:
                    self.channel.queue("new")
                return self._leave_level("the level changed", Stage.LOADING)
            case Connect(address) if not self._welcome:  # Later, it could only lead away from this game.
                self.owes_goodbye = True
                return self.end(Cause.REDIRECT, address)
            case Leave():
                self.owes_goodbye = True
                return self.end(Cause.DROP)
        return []

    def _count_frame(self) -> None:
        self.frames += 1
        self._frozen = self._frozen + 1 if self.is_frozen else 0
        if self._frozen > MAX_INTERMISSION_SECONDS * FRAME_RATE:
            raise Failure(
                f"the server has stood in an intermission for {MAX_INTERMISSION_SECONDS} s; "
                "check that it has its next map"
            )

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

    def _is_of_an_item(self, sound: Sound) -> bool:
        return sound.entity == self._entity and sound.channel == _ITEM_CHANNEL

    def _keep_inventory_fresh(self, frame: Frame) -> None:
        """A server sends the inventory only when its screen is opened, so open it when it may differ."""
        now, before = frame.player, self.frame.player if self.frame else None
        if (
            before is None
            or now.motion != before.motion
            or now.stats[Stat.PICKUP] != before.stats[Stat.PICKUP]
            or (frame.sounds and any(self._is_of_an_item(sound) for sound in frame.sounds))
        ):
            self._recount_in = 0
        elif now.stats[Stat.AMMO] != before.stats[Stat.AMMO]:
            self._recount_in = min(self._recount_in, _RECOUNT_WHILE_FIRING if now.stats[Stat.AMMO] else 0)
        if before and before.motion in _WATCHING and now.motion == Motion.NORMAL:
            self._reply_due_in = 0  # A mod answers one who only watches with a menu, or not at all.
        self._recount_in -= 1
        self._reply_due_in -= 1
        # One request at a time: three replies at once overflow the server's buffer, and it drops us.
        if self._recount_in < 0 and self._reply_due_in < 0:
            self._recount_in, self._reply_due_in = _RECOUNT_ANYWAY, _RECOUNT_IF_IGNORED
            self.channel.queue("inven")
            self.channel.queue("putaway")
