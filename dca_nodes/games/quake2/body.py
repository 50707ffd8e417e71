"""The body: holds the one connection that a player has, so that the rest of the mind may come and go."""

import secrets
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated

import msgspec

import cams
from dca_nodes.games.address import parse_address
from dca_nodes.games.body import BaseBody, BodyConfig
from dca_nodes.games.ladder import DEFAULT_SEED
from dca_nodes.games.quake2.catalogue import WEAPONS
from dca_nodes.games.quake2.client import DEFAULT_PORT, TIMEOUT, Client
from dca_nodes.games.quake2.messages import ConfigStrings, Controls, Effects, Level, View
from dca_nodes.games.quake2.protocol import (
    FRAME_RATE,
    FRAME_SECONDS,
    ConfigString,
    Frame,
    LevelEntered,
    LevelLeft,
    Move,
    Print,
    Stat,
)
from dca_nodes.games.quake2.protocol.commands import SKIN, userinfo
from dca_nodes.games.quake2.recording import DemoRecorder
from dca_nodes.games.spectator import USUAL_SLOTS, Joining
from dca_nodes.messages import Moved

FRAMES_PER_PING = 10


class Body(BaseBody[Controls]):
    class Config(BodyConfig):
        skin: str = SKIN
        """MODEL/SKIN. On a server with teams by model or by skin, it chooses the team."""
        slots: tuple[int, ...] = USUAL_SLOTS
        """Which weapon is behind each slot, for experiments that hide it from the mind."""
        slots_from: Annotated[float, msgspec.Meta(ge=0)] = 0.0
        """The game time from which `slots` holds; before it, the usual order does."""

        def __post_init__(self) -> None:
            userinfo(self.name, self.password, self.skin)
            if self.server:
                parse_address(self.server, DEFAULT_PORT)
            if sorted(self.slots) != list(USUAL_SLOTS):
                raise ValueError(f"slots must hold each of 0 to {len(WEAPONS) - 1} once, not {self.slots}")

    config: Config
    outputs = (Joining, Level, ConfigStrings, Effects, View, Moved)

    def start(self) -> None:
        super().start()
        self._client: Client | None = None
        self._follow: Callable[[View], None] = lambda view: None
        self._episode = 0
        self._first_frame: int | None = None
        self._slots, self._last_move = USUAL_SLOTS, Move()
        self._ping_due_at = 0.0
        self._server_info: Mapping[str, str] = {}

    @cams.on(Controls)
    def act(self, controls: Controls) -> None:
        self._offer(controls)

    def _open_newest_frame(self) -> None:
        if self._client and self._client.frame:
            self._open_frame(self._client, self._client.frame)

    def _on_datagram(self) -> None:
        info = self._server_info
        self._listen()
        # The server's info is no word of the handshake, and lockstep must not take it for one.
        if self._client and self._client.frame is None and self._server_info is info:
            self.emit(Joining(self._client.status))

    def _connect(self) -> Client:
        config = self.config
        recorder = DemoRecorder(Path(config.demos).expanduser(), config.author or config.name)
        self._owned.callback(recorder.close)
        self._client = self._owned.enter_context(
            Client(
                config.server or self._host_the_ladder(),
                name=config.name,
                password=config.password,
                skin=config.skin,
                map_paths=[Path(path).expanduser() for path in config.maps],
                timeout=self._timeout(TIMEOUT),
                patience=config.patience,
                ticket=self._ticket,
                listener=recorder.take if config.demos else None,
            )
        )
        self._ticket, self._server_info = self._client.ticket, self._client.server_info
        self.watch(self._client, self._on_datagram)
        self.emit(Joining(self._client.status))
        return self._client

    def _host_the_ladder(self) -> str:
        """With no `Match` around it, as under `cams run`, the body holds the session and its referee."""
        # The level generator is a big import for a body.
        from dca_nodes.games.api import Hosting
        from dca_nodes.games.quake2.game import Quake2
        from dca_nodes.games.quake2.spectator import snapshot_of
        from dca_nodes.games.referee import Referee

        game = Quake2("quake2")
        maps = (game.ladder_map(level, DEFAULT_SEED) for level in game.parse_levels("all"))
        session = self._owned.enter_context(game.host(first := next(maps), Hosting()))
        referee = Referee(session, first, maps)

        def follow(view: View) -> None:
            if outcome := referee.follow(snapshot_of(view)):
                self.log.info("%s", outcome)
                if referee.is_over:
                    self.finish()

        self._follow = follow
        return session.address

    def _receive(self) -> None:
        client = self._client or self._connect()
        newest, renamed = None, False
        for happening in client.poll():
            match happening:
                case Frame():
                    newest = happening
                    sounds, flashes, effects = newest.sounds, newest.flashes, newest.temp_entities
                    if sounds or flashes or effects:
                        self.emit(Effects(self._episode, sounds, flashes, effects))
                case LevelEntered():
                    self._episode, self._first_frame, renamed = secrets.randbits(31), None, True
                    self._tell("entered %r", happening.map_name)
                    self.emit(level := Level(self._episode, happening))
                    self._unsurveyed = level.id if self.config.awaits_terrain else None
                case LevelLeft():
                    newest = None
                    self._pacer.leave()
                    self._tell("left the level: %s", happening.reason)
                case ConfigString():
                    renamed = True
                case Print():
                    self.log.debug("the server says %r", happening.text)
        self.status = client.status
        if client.round_trip is not None:
            self.report_round_trip(client.round_trip)
        known, self._server_info = self._server_info, client.server_info
        if renamed or (self._server_info != known and client.frame):
            self.emit(ConfigStrings(dict(client.configstrings), dict(client.server_info)))
        if newest and not self._unsurveyed:
            self._open_frame(client, newest)

    def _send_controls(self, controls: Controls, moved: Moved) -> None:
        assert self._client
        if controls.slot is not None:
            self._client.command(f"use {WEAPONS[self._slots[controls.slot]].name}")
        self._client.move(controls.move)
        self._last_move = controls.move
        self.emit(moved)

    def _release_keys(self, client: Client, frame: Frame) -> None:
        """The dead-man stop: no keys held, but gravity and friction still need a move."""
        pitch, yaw, _ = frame.player.view_angles
        if under_way := client.unconfirmed:
            pitch, yaw = under_way[-1].pitch, under_way[-1].yaw
        self._last_move = Move(yaw=yaw, pitch=pitch)
        client.move(self._last_move)

    def _ping(self, client: Client) -> None:
        """Only a server that keeps real time: one in lockstep would answer when it is next stepped."""
        now, period = time.monotonic(), FRAMES_PER_PING * FRAME_SECONDS
        if abs(now - self._ping_due_at) < period / 10:
            client.ping()
        self._ping_due_at = now + period

    def _open_frame(self, client: Client, frame: Frame) -> None:
        if self._first_frame is None:
            self._first_frame = frame.number
        game_time = (frame.number - self._first_frame) / FRAME_RATE
        stops_nearby = False
        if self._pacer.is_overdue:
            stops_nearby = not client.unconfirmed
            self._release_keys(client, frame)
        self._pacer.begin(game_time)
        if frame.number % FRAMES_PER_PING == 0:
            self._ping(client)
        self._slots = self.config.slots if game_time >= self.config.slots_from else USUAL_SLOTS
        pickup, awaited = frame.player.stats[Stat.PICKUP], self._pacer.expected
        view = View(
            self._episode,
            game_time,
            Frame(frame.number, frame.player, frame.entities),
            dict(client.inventory),
            client.configstrings.get(pickup, "") if pickup else "",
            self._slots,
            () if stops_nearby and not awaited else client.unconfirmed,  # A stop alone is no delay.
            awaited,
            self._last_move if awaited else None,
        )
        self._open(game_time, view)
        self._follow(view)
