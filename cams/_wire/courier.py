"""Reliable delivery between attention and a bootstrap, for messages of any size. No I/O.

A small message goes whole. A large one is offered as a list of chunks, and the receiver pulls those that
it lacks, so state crosses a link once and afterwards only where it has changed. The receiver keeps so few
bytes under way that the link's queue stays short, and ticks do not wait behind them.
"""

import hashlib
import math
import secrets
from collections import deque
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from cams._wire.control import Control
from cams._wire.window import Window

WHOLE_LIMIT = 8 << 10
_OFFER_AGAIN_AFTER = (2.0, 16.0)
_STALLED_AFTER = 16.0
_CHUNK = (8 << 10, 128 << 10)
_CHUNK_MARK = b"\x5a\xc3"
"""Cutting where the content says, not at fixed places, keeps chunks alike after an insertion."""

_Chunks = dict[bytes, bytes | memoryview]


class Offer(Control):
    serial: int
    key: str
    whole: bytes | None = None
    chunks: tuple[tuple[bytes, int], ...] = ()
    """The digest and the size of each."""
    is_routine: bool = False
    is_urgent: bool = False


class Pull(Control):
    serial: int
    offset: int
    size: int
    progress: tuple[int, int]


class Piece(Control):
    serial: int
    offset: int
    data: bytes


class Receipt(Control):
    serial: int


CourierMessage = Offer | Pull | Piece | Receipt


class Transfer(NamedTuple):
    key: str
    done: int
    total: int
    is_incoming: bool


class Shipment:
    """One message, until it has been delivered, superseded or cancelled."""

    def __init__(self, key: str, frame: bytes, is_routine: bool, is_urgent: bool) -> None:
        self.key = key
        self.frame = frame
        self.is_routine = is_routine
        self.is_urgent = is_urgent
        self.is_done = False
        self.offer: Offer | None = None
        self.progress = (0, 0)
        self.offer_at = self.pulled_at = -math.inf
        self.wait = _OFFER_AGAIN_AFTER[0]


class _Assembly:
    """One large message on its way in."""

    def __init__(self, offer: Offer, known: _Chunks) -> None:
        self.offer, self.known, self.done = offer, known, 0
        missing: dict[bytes, range] = {}
        offset = 0
        for digest, size in offer.chunks:
            if digest not in known:
                missing.setdefault(digest, range(offset, offset + size))
            offset += size
        self.total = sum(map(len, missing.values()))
        self._unasked = deque(missing.items())
        self._asked: deque[tuple[bytes, range, bool, float]] = deque()
        """Each piece's chunk, its place, whether it completes the chunk, and when it was asked for."""
        self._under_way = 0
        self._partial = bytearray()
        self._window = Window(is_urgent=offer.is_urgent)

    def pulls(self, now: float) -> Iterator[Pull]:
        while self._unasked and self._under_way < self._window.size:
            digest, span = self._unasked.popleft()
            size = min(len(span), self._window.piece)
            if size < len(span):
                self._unasked.appendleft((digest, span[size:]))
            self._asked.append((digest, span[:size], size == len(span), now))
            self._under_way += size
            yield Pull(self.offer.serial, span.start, size, (self.done, self.total))

    def take(self, piece: Piece, now: float) -> None:
        """Pieces come in order. After a loss none fits, until the offer is repeated."""
        if not self._asked or self._asked[0][1] != range(piece.offset, piece.offset + len(piece.data)):
            return
        digest, span, completes, asked_at = self._asked.popleft()
        self._under_way -= len(span)
        self.done += len(span)
        self._window.measure(now - asked_at, len(span))
        self._partial += piece.data
        if completes:
            self.known[digest], self._partial = bytes(self._partial), bytearray()


class Courier:
    """One end. Messages with one key arrive in order, each once.

    The chunks of each key's last message are kept, unless the key begins with `~`.
    """

    def __init__(
        self,
        post: Callable[[CourierMessage], object],
        deliver: Callable[[bytes], None],
        clock: Callable[[], float],
        *,
        is_local: bool,
    ) -> None:
        self._post, self._deliver, self._clock = post, deliver, clock
        self._whole_limit = math.inf if is_local else WHOLE_LIMIT
        self._shipments: list[Shipment] = []
        self._large: Shipment | None = None
        self._assembly: _Assembly | None = None
        self._known: dict[str, _Chunks] = {}
        self._delivered: deque[int] = deque(maxlen=1024)
        self._piece_due_at = math.inf

    @property
    def transfers(self) -> list[Transfer]:
        """The large messages under way that someone is waiting for."""
        found, large, assembly = [], self._large, self._assembly
        if large and not large.is_routine and self._clock() < large.pulled_at + _STALLED_AFTER:
            found.append(Transfer(large.key, *large.progress, is_incoming=False))
        if assembly and not assembly.offer.is_routine and self._clock() < self._piece_due_at:
            found.append(Transfer(assembly.offer.key, assembly.done, assembly.total, is_incoming=True))
        return found

    def send(self, key: str, frame: bytes, *, is_routine: bool = False, is_urgent: bool = False) -> Shipment:
        """A routine message gives way to all others, and the next with its key supersedes it.

        One routine message does not cut another short, or on a slow link none would ever arrive.
        An urgent one, for which a node stands still, may crowd a jittery link a little more.
        """
        for each in list(self._shipments):
            if each.key == key and each.is_routine and not (is_routine and each.offer):
                self._finish(each)
        self._shipments.append(shipment := Shipment(key, frame, is_routine, is_urgent))
        self.advance()
        return shipment

    def pending(self, key: str) -> list[Shipment]:
        return [each for each in self._shipments if each.key == key]

    def cancel(self, shipment: Shipment) -> None:
        if not shipment.is_done:
            self._finish(shipment)
            self.advance()

    def keep_only(self, keys: Collection[str]) -> None:
        self._known = {key: chunks for key, chunks in self._known.items() if key in keys}

    def resend(self) -> None:
        """Repeat every offer at once, as after a new connection."""
        for shipment in self._shipments:
            shipment.offer_at = -math.inf
        self.advance()

    def advance(self) -> None:
        """Offer what is due. Call it now and then, so that what was lost is repeated."""
        firsts: dict[str, Shipment] = {}
        for shipment in self._shipments:
            firsts.setdefault(shipment.key, shipment)
        large = [each for each in firsts.values() if len(each.frame) > self._whole_limit]
        chosen = min(large, key=lambda each: (each.is_routine, each is not self._large), default=None)
        if chosen and chosen is not self._large:
            chosen.offer_at = -math.inf
        self._large, now = chosen, self._clock()
        for shipment in firsts.values():
            if shipment.offer_at <= now and (shipment is chosen or shipment not in large):
                shipment.offer = shipment.offer or self._offer_of(shipment)
                shipment.offer_at = now + shipment.wait
                shipment.wait = min(2 * shipment.wait, _OFFER_AGAIN_AFTER[1])
                self._post(shipment.offer)

    def receive(self, message: CourierMessage) -> None:
        match message:
            case Offer() if message.serial in self._delivered:
                self._post(Receipt(message.serial))
            case Offer(whole=bytes(whole)):
                self._accept(message, whole)
            case Offer():
                self._assembly = _Assembly(message, self._chunks_of(message.key))
                self._pull(self._assembly)
            case Piece() if self._assembly and self._assembly.offer.serial == message.serial:
                self._assembly.take(message, self._clock())
                self._pull(self._assembly)
            case Pull(serial, offset, size) if (
                shipment := self._offered(serial)
            ) and shipment is self._large:
                shipment.wait, shipment.progress = _OFFER_AGAIN_AFTER[0], message.progress
                shipment.pulled_at = self._clock()
                shipment.offer_at = shipment.pulled_at + shipment.wait
                self._post(Piece(serial, offset, shipment.frame[offset : offset + size]))
            case Receipt(serial) if shipment := self._offered(serial):
                self.cancel(shipment)

    def _offer_of(self, shipment: Shipment) -> Offer:
        offer = Offer(
            secrets.randbits(63), shipment.key, is_routine=shipment.is_routine, is_urgent=shipment.is_urgent
        )
        if len(shipment.frame) <= self._whole_limit:
            offer.whole = shipment.frame
        else:
            chunks = [(hashlib.sha256(chunk).digest()[:16], chunk) for chunk in _cut(shipment.frame)]
            offer.chunks = tuple((digest, len(chunk)) for digest, chunk in chunks)
            self._remember(shipment.key, dict(chunks))
        return offer

    def _pull(self, assembly: _Assembly) -> None:
        now, offer = self._clock(), assembly.offer
        self._piece_due_at = now + _STALLED_AFTER  # The sender may have cancelled it.
        for pull in assembly.pulls(now):
            self._post(pull)
        if assembly.done == assembly.total:
            self._assembly = None
            self._remember(offer.key, {digest: assembly.known[digest] for digest, _ in offer.chunks})
            self._accept(offer, b"".join(assembly.known[digest] for digest, _ in offer.chunks))

    def _accept(self, offer: Offer, frame: bytes) -> None:
        self._delivered.append(offer.serial)
        self._post(Receipt(offer.serial))
        self._deliver(frame)

    def _chunks_of(self, key: str) -> _Chunks:
        """With those of a transfer that was broken off, so that it resumes."""
        if self._assembly and self._assembly.offer.key == key:
            return self._assembly.known
        return {} if key.startswith("~") else self._known.setdefault(key, {})

    def _remember(self, key: str, chunks: _Chunks) -> None:
        if not key.startswith("~"):
            self._known[key] = chunks

    def _offered(self, serial: int) -> Shipment | None:
        return next((each for each in self._shipments if each.offer and each.offer.serial == serial), None)

    def _finish(self, shipment: Shipment) -> None:
        self._shipments.remove(shipment)
        shipment.is_done, shipment.frame, shipment.offer = True, b"", None


def _cut(frame: bytes) -> Iterator[memoryview]:
    view, start = memoryview(frame), 0
    while start < len(frame):
        end = frame.find(_CHUNK_MARK, start + _CHUNK[0], start + _CHUNK[1])
        end = start + _CHUNK[1] if end < 0 else end
        yield view[start:end]
        start = end
