"""The body: holds the one connection that a player has, so that the rest of the mind may come and go."""

import secrets
from pathlib import Path
from typing import Literal

import cams
from dca_nodes.games.address import parse_address
from dca_nodes.games.body import BaseBody, BodyConfig
from dca_nodes.games.openarena.client import DEFAULT_PORT, TIMEOUT, Client, userinfo
from dca_nodes.games.openarena.maps import find_map, map_id
from dca_nodes.games.openarena.messages import ConfigStrings, Controls, Effects, Level, View
from dca_nodes.games.openarena.occurrences import new_occurrences
from dca_nodes.games.openarena.protocol import (
    ConfigString,
    Frame,
    LevelEntered,
    LevelLeft,
    Motion,
    Move,
    Print,
    prepare,
)
from dca_nodes.games.openarena.recording import DemoRecorder
from dca_nodes.games.spectator import Joining
from dca_nodes.messages import Moved

HOSTED_BOTS = 3


class Body(BaseBody[Controls]):
    class Config(BodyConfig):
        team: Literal["", "red", "blue"] = ""
        """The side to join in a team game. If empty, the server chooses."""

        def __post_init__(self) -> None:
            userinfo(self.name, self.password)
            if self.server:
                parse_address(self.server, DEFAULT_PORT)

    config: Config
    outputs = (Joining, Level, ConfigStrings, Effects, View, Moved)
    patience = 120.0  # A first use fetches the maps.

    @classmethod
    def prepare(cls) -> None:
        prepare()

    def start(self) -> None:
        super().start()
        self._client: Client | None = None
        self._episode, self._last_move = 0, Move()
        self._entered: LevelEntered | None = None
        self._first_time = 0
        self._last_frame: Frame | None = None

    @cams.on(Controls)
    def act(self, controls: Controls) -> None:
        self._offer(controls)

    def _on_datagram(self) -> None:
        self._listen()
        if self._client and self._client.frame is None:
            self.emit(Joining(self._client.status))

    def _connect(self) -> Client:
        config = self.config
        recorder = DemoRecorder(Path(config.demos).expanduser(), config.author or config.name)
        self._owned.callback(recorder.close)
        self._client = client = self._owned.enter_context(
            Client(
                config.server or self._host(),
                config.name,
                password=config.password,
                team=config.team,
                timeout=self._timeout(TIMEOUT),
                patience=config.patience,
                ticket=self._ticket,
                listener=recorder.take if config.demos else None,
            )
        )
        self._ticket = client.ticket
        self.watch(client, self._on_datagram)
        self.emit(Joining(client.status))
        return client

    def _host(self) -> str:
        """With no `Match` around it, as under `cams run`, the body holds the session."""
        from dca_nodes.games.api import Hosting
        from dca_nodes.games.openarena.game import OpenArena

        game = OpenArena("openarena")
        hosting = Hosting(players=1 + HOSTED_BOTS, password=self.config.password)
        session = self._owned.enter_context(game.host(game.read_map(game.arenas[0]), hosting))
        session.add_bots(HOSTED_BOTS)
        return session.address

    def _receive(self) -> None:
        client = self._client or self._connect()
        newest, renamed = None, False
        for happening in client.poll():
            match happening:
                case Frame():
                    newest = happening
                    self._note_frame(happening)
                case LevelEntered():
                    self._pacer.leave()
                    self._entered, self._last_frame, newest, renamed = happening, None, None, True
                case LevelLeft():
                    newest = None
                    self._pacer.leave()
                    self._tell("left the level: %s", happening.reason)
                case ConfigString():
                    renamed = True
                case Print():
                    self.log.debug("the server says %r", happening.text)
                    self.emit(Effects(self._episode, announcements=(happening.text,)))
        self.status = client.status
        if client.round_trip is not None and not self.config.lockstep:
            self.report_round_trip(client.round_trip)
        if renamed:
            self.emit(ConfigStrings(dict(client.configstrings)))
        if newest and not self._unsurveyed:
            self._open_newest_frame()

    def _note_frame(self, frame: Frame) -> None:
        before, self._last_frame = self._last_frame, frame
        if before is None:
            self._enter(frame)
        elif occurrences := tuple(new_occurrences(before, frame)):
            self.emit(Effects(self._episode, occurrences))

    def _enter(self, frame: Frame) -> None:
        """At the first frame, since only that tells the gravity."""
        assert self._entered
        name, mode = self._entered.map_name, self._entered.server_info.get("g_gametype", "")[:3]
        bsp = find_map(name, [Path(path).expanduser() for path in self.config.maps]).bsp
        self._episode, self._first_time = secrets.randbits(31), frame.time
        self._tell("entered %r", name)
        gravity = float(frame.player.gravity) if frame.player.gravity > 0 else 800.0
        self.emit(
            level := Level(
                self._episode, map_id(bsp), name, bsp, int(mode) if mode.isdecimal() else 0, gravity
            )
        )
        self._unsurveyed = level.id if self.config.awaits_terrain else None

    def _send_controls(self, controls: Controls, moved: Moved) -> None:
        self._send(controls.move)
        self.emit(moved)

    def _send(self, move: Move) -> None:
        assert self._client
        self._last_move = move
        self._client.move(move)

    def _open_newest_frame(self) -> None:
        client = self._client
        if client is None or (frame := client.frame) is None:
            return
        if frame.player.motion == Motion.INTERMISSION:  # The client says that we are ready for the next map.
            self._pacer.leave()
            return
        stops_nearby = False
        if self._pacer.is_overdue:  # The dead-man stop: no keys held, but gravity and friction need a move.
            stops_nearby = not client.unconfirmed
            pitch, yaw, _ = frame.player.view_angles
            if under_way := client.unconfirmed:
                pitch, yaw = under_way[-1].pitch, under_way[-1].yaw
            self._send(Move(yaw, pitch, weapon=self._last_move.weapon or frame.player.weapon))
        game_time = (frame.time - self._first_time) / 1000
        self._pacer.begin(game_time)
        awaited = self._pacer.expected
        unconfirmed = () if stops_nearby and not awaited else client.unconfirmed  # A stop alone is no delay.
        last_move = self._last_move if awaited else None
        self._open(game_time, View(self._episode, game_time, frame, unconfirmed, awaited, last_move))
