"""One connection, from the server's greeting to its end, and the rules for making the next."""

import math
from typing import NamedTuple

from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.ut2004.protocol.commands import MAX_TEXT, Command, command, safe_text
from dca_nodes.games.ut2004.protocol.decoder import Decoder
from dca_nodes.games.ut2004.protocol.happenings import Happening, Over, Welcome
from dca_nodes.games.ut2004.protocol.lines import Line

PING_AFTER_SECONDS = 2.0

_SHORTEST_RETRY, _LONGEST_RETRY = 0.25, 5.0


class Port(NamedTuple):
    name: str
    usual: int
    greeting: str


BOT_PORT = Port("bot", 3000, "HELLO_BOT")
CONTROL_PORT = Port("control", 3001, "HELLO_CONTROL_SERVER")
_PORTS = {port.greeting: port for port in (BOT_PORT, CONTROL_PORT, Port("observer", 3002, "HELLO_OBSERVER"))}


class ConnectionState:
    """Feed it bytes and the time in seconds; send what it leaves in `outbox`.

    `connected` starts each connection, which `retry_at` says when to make. `timeout` bounds the wait to be
    let in and the wait for an answer to PING; `patience` bounds the wait to be let in again.
    Raises Failure when trying again would not help.
    """

    def __init__(
        self, address: str, port: Port, password: str, *, now: float, timeout: float, patience: float
    ) -> None:
        if safe_text(password) != password:
            raise BadInput(f"a GameBots password is at most {MAX_TEXT} ASCII characters, without braces")
        self.outbox = bytearray()
        self.decoder = Decoder()
        self.welcome: Welcome | None = None
        self.retry_at: float | None = now  # None while a connection is open
        self._address = address
        self._port = port
        self._password = password
        self._timeout = timeout
        self._patience = patience
        self._was_welcome = self._greeted = False
        self._give_up_at = math.inf
        self._retry_after = _SHORTEST_RETRY
        self._heard_at = now
        self._pinged_at: float | None = None
        self._last_error = ""

    def connected(self, now: float) -> None:
        if self._give_up_at == math.inf:  # our owner may have been slow to make the first try
            self._give_up_at = now + self._timeout
        self.decoder, self.retry_at = Decoder(), None
        self._greeted, self._heard_at, self._pinged_at = False, now, None

    def send(self, order: Command) -> None:
        self.outbox += order.encode()

    def receive(self, data: bytes, now: float) -> list[Happening]:
        self._heard_at, self._pinged_at = now, None
        happenings: list[Happening] = []
        for message in self.decoder.read(data):
            if isinstance(message, Line):
                if reason := self._answer(message):
                    return happenings + self.lost(reason, now)
            elif self._greeted:
                if isinstance(message, Welcome):
                    self.welcome, self._was_welcome, self._retry_after = message, True, _SHORTEST_RETRY
                happenings.append(message)
        if not self._greeted and (self.decoder.malformed or self.decoder.unknown):
            raise Failure(f"what answers at {self._address} is not GameBots2004; {self._right_port}")
        return happenings

    def lost(self, reason: str, now: float) -> list[Happening]:
        """The connection has ended, or could not be made."""
        was_in, self.welcome, self._last_error = self.welcome is not None, None, reason
        self.outbox.clear()
        self.retry_at = now + self._retry_after
        self._retry_after = min(2 * self._retry_after, _LONGEST_RETRY)
        if not was_in:
            return []
        self._give_up_at = now + self._patience
        return [Over(reason)]

    def advance(self, now: float) -> list[Happening]:
        """Tell silence from death: no batch comes while the bot is dead or the game paused, but PONG does."""
        silence = now - self._heard_at
        if self.welcome is None:
            is_arriving = self.retry_at is None and self._greeted
            if now > self._give_up_at + (self._patience if is_arriving and silence < self._timeout else 0):
                raise Failure(self._failure_message())
            if self.retry_at is None and silence > self._timeout:
                return self.lost("it fell silent", now)
        elif self._pinged_at is None:
            if silence > PING_AFTER_SECONDS:
                self._pinged_at = now
                self.send(command("PING"))
        elif now - self._pinged_at > self._timeout:
            return self.lost("the server does not answer PING", now)
        return []

    def _answer(self, line: Line) -> str | None:
        """Returns why the connection is over, if it is."""
        server = f"the UT2004 server at {self._address}"
        if line.type in ("MAPCHANGE", "FIN"):
            return "the map changed" if line.type == "MAPCHANGE" else "the match is over"
        if self.welcome:  # only another player's text could bring a greeting or a challenge now
            return None
        if found := _PORTS.get(line.type):
            if found != self._port:
                raise Failure(f"{self._address} is GameBots' {found.name} port; {self._right_port}")
            if line.attributes.get("serverfull", "").lower() == "true":
                if not self._was_welcome:
                    raise Failure(f"{server} is full; wait for a free place, or remove a bot")
                return "it is full"
            self._greeted = True
            self.send(command("READY"))
        elif line.type == "PASSWORD":
            if not self._password:
                raise Failure(f"{server} needs a password; give its password")
            self.send(command("PASSWORD", Password=self._password))
        elif line.type == "PASSWDWRONG":
            raise Failure(f"{server} refused the password; check it, and mind its case")
        return None

    @property
    def _right_port(self) -> str:
        name, usual, _ = self._port
        return f"use the {name} port that the server's log names, usually {usual}"

    def _failure_message(self) -> str:
        if self._was_welcome:
            return f"the UT2004 server at {self._address} has not come back ({self._last_error}); restart it"
        if self._greeted:
            return f"the UT2004 server at {self._address} did not finish its handshake; see its log"
        error = self._last_error or "no greeting came"
        return f"no GameBots2004 server answers at {self._address} ({error}); {self._right_port}"
