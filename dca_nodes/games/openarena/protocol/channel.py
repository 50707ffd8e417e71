"""Numbered, scrambled messages in datagrams, and the commands that each side repeats until they arrive."""

import struct
from collections.abc import Sequence

from dca_nodes.games.openarena.protocol.decoder import Command, Decoder, Gamestate, Part
from dca_nodes.games.openarena.protocol.moves import Controls, write_moves
from dca_nodes.games.openarena.protocol.reader import Malformed, Reader, scrambled
from dca_nodes.games.openarena.protocol.writer import Writer

FRAGMENT_BYTES = 1300
MAX_MESSAGE_BYTES = 65536

_FRAGMENTED = 1 << 31
_SEQUENCE, _CLIENT_HEADER, _PLACE = struct.Struct("<I"), struct.Struct("<IH"), struct.Struct("<HH")
_MOVES, _MOVES_AND_NO_DELTA, _COMMAND, _END = 2, 3, 4, 5
_CLEAR_FROM_SERVER, _CLEAR_TO_SERVER = 4, 12
_KEPT_COMMANDS = 64


def datagrams_of(sequence: int, qport: int, message: bytes) -> list[bytes]:
    if len(message) < FRAGMENT_BYTES:
        return [_CLIENT_HEADER.pack(sequence, qport) + message]
    header = _CLIENT_HEADER.pack(sequence | _FRAGMENTED, qport)
    pieces = {at: message[at : at + FRAGMENT_BYTES] for at in range(0, len(message) + 1, FRAGMENT_BYTES)}
    return [header + _PLACE.pack(at, len(piece)) + piece for at, piece in pieces.items()]


class Channel:
    """One connection's traffic. The keys of both directions depend on the commands that have arrived."""

    def __init__(self, qport: int, challenge: int) -> None:
        self.server_id = 0
        self.received = 0
        """The number of the newest message that could be read."""
        self.wants_full_snapshot = True
        self._qport, self._challenge = qport, challenge
        self._decoder = Decoder()
        self._sent = self._checksum_feed = 0
        self._fragments_of, self._fragments = 0, b""
        self._ours = {0: ""}  # our commands by number, from the last that the server has confirmed
        self._confirmed = 0
        self._theirs = {0: ""}
        self._their_last = 0

    @property
    def is_waiting(self) -> bool:
        """Whether a command of ours has yet to be confirmed."""
        return len(self._ours) > 1

    def queue(self, command: str) -> None:
        self._ours[max(self._ours) + 1] = command

    def wrap(self, moves: Sequence[Controls] = ()) -> list[bytes]:
        writer, their_text = Writer(), self._theirs.get(self._their_last, "")
        for value in self.server_id, self.received, self._their_last:
            writer.number(value, 32)
        for number, command in self._ours.items():
            if number > self._confirmed:
                writer.number(_COMMAND, 8)
                writer.number(number, 32)
                writer.text(command)
        if moves:
            writer.number(_MOVES_AND_NO_DELTA if self.wants_full_snapshot else _MOVES, 8)
            write_moves(writer, moves, self._checksum_feed ^ self.received, their_text)
        writer.number(_END, 8)
        key = self._challenge ^ self.server_id ^ self.received
        self._sent += 1
        return datagrams_of(
            self._sent, self._qport, scrambled(writer.message(), _CLEAR_TO_SERVER, key, their_text)
        )

    def unwrap(self, datagram: bytes) -> tuple[bytes, list[Part]] | None:
        """The plain message and what is new in it. None for a fragment, or if it is old. Raises Malformed."""
        if len(datagram) < _SEQUENCE.size:
            raise Malformed("a datagram is too short")
        (header,), message = _SEQUENCE.unpack_from(datagram), datagram[_SEQUENCE.size :]
        sequence = header & ~_FRAGMENTED
        if sequence <= self.received:
            return None
        if header & _FRAGMENTED and not (message := self._join(sequence, message)):
            return None
        confirmed = Reader(message).number(32)
        if confirmed not in self._ours:
            raise Malformed(f"the server confirms command {confirmed}, which it cannot have")
        message = scrambled(message, _CLEAR_FROM_SERVER, self._challenge ^ sequence, self._ours[confirmed])
        parts = self._decoder.read(sequence, message)
        self.received = sequence
        if confirmed != self._confirmed:
            self._confirmed = confirmed
            self._ours = {number: text for number, text in self._ours.items() if number >= confirmed}
        return message, [part for part in parts if self._note(part)]

    def overhear(self, datagram: bytes) -> None:
        """Learn the commands in a datagram that another channel sent, to read the answers to it."""
        message = datagram[_CLIENT_HEADER.size :]
        reader = Reader(message)
        server_id, received, their_last = (reader.number(32) for _ in range(3))
        key = self._challenge ^ server_id ^ received
        reader.data = Reader(scrambled(message, _CLEAR_TO_SERVER, key, self._theirs.get(their_last, ""))).data
        while reader.number(8) == _COMMAND:
            number = reader.number(32)
            self._ours[number] = reader.text()

    def _join(self, sequence: int, fragment: bytes) -> bytes:
        """The whole message if this is its last fragment. The loss of one loses them all."""
        if len(fragment) < _PLACE.size:
            raise Malformed("a fragment is too short")
        (offset, length), piece = _PLACE.unpack_from(fragment), fragment[_PLACE.size :]
        if length != len(piece) or offset + length > MAX_MESSAGE_BYTES:
            raise Malformed("a fragment has the wrong length")
        if sequence != self._fragments_of:
            self._fragments_of, self._fragments = sequence, b""
        if offset != len(self._fragments):
            return b""
        self._fragments += piece
        return self._fragments if length < FRAGMENT_BYTES else b""

    def _note(self, part: Part) -> bool:
        """Whether the part is new."""
        if isinstance(part, Command):
            if part.number <= self._their_last:
                return part.text.startswith("disconnect")  # for which a server takes its numbers back
            self._their_last, self._theirs[part.number] = part
            if len(self._theirs) > _KEPT_COMMANDS:
                del self._theirs[next(iter(self._theirs))]
        elif isinstance(part, Gamestate):
            self._their_last, self._checksum_feed = part.last_command, part.checksum_feed
            self.wants_full_snapshot = True
        else:
            self.wants_full_snapshot = part.frame is None or not part.active
        return True
