"""Recordings: every message of a society in an MCAP file that is readable however the writer ends."""

import io
import os
import struct
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from copy import copy
from pathlib import Path
from typing import Any, Self

import msgspec
from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC, IndexType, Writer
from msgspec.structs import replace

from cams._client import Client
from cams._errors import MALFORMED, CamsError, SocietyError, explained
from cams._ids import id_of, ids_of
from cams._messages import Message, message_bases
from cams._society.interface import Interface
from cams._society.society import Society
from cams._state import SavedState, plain_values
from cams._tap import RawTap
from cams._wire.packets import FRAME_LIMIT, Decoders, Packet, encode

FORMAT = 1


class _Header(msgspec.Struct):
    society: Society
    interfaces: dict[str, Interface]


class _Entry(msgspec.Struct):
    """The content of an MCAP message. Its channel's topic is `node/Type`."""

    tick: int | None
    remaining: float
    message: msgspec.Raw


class Recorded(msgspec.Struct, frozen=True):
    """One message in a recording."""

    node: str
    type: str
    """The type's id, then those of its bases, joined by slashes."""
    tick: int | None
    remaining: float
    data: msgspec.Raw
    time: float
    """When the recorder got it, in seconds since 1970."""
    packet: int
    """Shared by messages that were sent together."""

    @property
    def message(self) -> Any:
        """The fields, as plain values."""
        return plain_values(self.data, f"the recorded {self.type} of {self.node}")


class Recorder(AbstractContextManager["Recorder"]):
    """Writes what the nodes of a launched society send, for as long as `record` is called."""

    def __init__(self, client: Client, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        self.count = 0
        self._channels: dict[tuple[str, str], int] = {}
        self._packets = 0
        header = _Header(client.society(), client.interfaces())
        try:
            self._file = Path(path).open("wb" if overwrite else "xb")  # noqa: SIM115
        except FileExistsError:
            raise SocietyError(f"{path} exists; choose another name, or add --overwrite") from None
        except OSError as error:
            raise SocietyError(f"cannot write {path}: {error.strerror}") from None
        # Without chunks, each message is whole on disk as soon as it is flushed.
        self._writer = Writer(
            self._file, use_chunking=False, index_types=IndexType.NONE, enable_data_crcs=True
        )
        self._writer.start(library="cams")
        metadata = {"version": str(FORMAT), "header": msgspec.json.encode(header).decode()}
        self._writer.add_metadata("cams", metadata)
        self._raw_tap = RawTap(client.run, {"*": ["*"]}, self._write, lossless=True)
        for name, node in header.society.nodes.items():
            state, tick = client.state_and_tick(name) if node.agent else (None, 0)
            if state:
                data = encode((state, tick))
                self._writer.add_attachment(0, time.time_ns(), name, "application/msgpack", data)
        self._file.flush()

    def __exit__(self, *_: object) -> None:
        self.close()

    def record(self, seconds: float) -> bool:
        """Record for this long. False once the society has ended."""
        until = time.monotonic() + seconds
        advice = "what it holds is readable"
        with explained(f"cannot write {self._file.name}", OSError, advice=advice, raises=CamsError):
            while not self._raw_tap.has_ended:
                self._raw_tap.turn(until)
                self._file.flush()
                if time.monotonic() >= until:
                    break
        return not self._raw_tap.has_ended

    def close(self) -> None:
        self._raw_tap.close()
        with suppress(OSError), self._file:  # On a full disk it lacks only the summary.
            self._writer.finish()  # type: ignore[no-untyped-call]

    def _write(self, node: str, packet: Packet) -> None:
        now = time.time_ns()
        self._packets += 1
        for name, data in packet.items:
            if (node, name) not in self._channels:
                topic, metadata = f"{node}/{name.partition('/')[0]}", {"node": node, "type": name}
                self._channels[node, name] = self._writer.register_channel(topic, "msgpack", 0, metadata)
            entry = encode(_Entry(packet.tick, packet.remaining, data))
            self._writer.add_message(self._channels[node, name], now, entry, now, self._packets % 2**32)
            self.count += 1


class Recording:
    """A file that `Recorder` wrote. Iterating reads its messages in order, up to where it was cut off."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._renamed: dict[str, str] = {}
        found = (each for each in self._records() if isinstance(each, records.Metadata))
        metadata = next((each.metadata for each in found if each.name == "cams"), {})
        try:
            version = int(metadata["version"])
            if version > FORMAT:
                raise SocietyError(f"{path} has format {version}, from a newer cams; upgrade to read it")
            header = msgspec.json.decode(metadata["header"], type=_Header)
        except (KeyError, *MALFORMED):
            raise SocietyError(f"{path} is not a recording; `cams record` makes one") from None
        ports = [port for each in header.interfaces.values() for port in (*each.inputs, *each.outputs)]
        if not all(port.lineage for port in ports):
            raise SocietyError(f"{path} is damaged in its header; use another copy")
        self.society, self.interfaces = header.society, header.interfaces

    def __iter__(self) -> Iterator[Recorded]:
        channels: dict[int, dict[str, str]] = {}
        for record in self._records():
            if isinstance(record, records.Channel):
                channels[record.id] = record.metadata
            elif isinstance(record, records.Message):
                try:
                    entry = msgspec.msgpack.decode(record.data, type=_Entry)
                    channel = channels[record.channel_id]
                    origin = channel["node"], "/".join(self._current(channel["type"].split("/")))
                except (KeyError, *MALFORMED):
                    raise SocietyError(f"{self.path} is damaged at packet {record.sequence}") from None
                seen_at = record.log_time / 1e9
                yield Recorded(*origin, entry.tick, entry.remaining, entry.message, seen_at, record.sequence)

    def messages(self, types: Iterable[type[Message]]) -> Iterator[Message]:
        """Every message of these types, whoever sent it."""
        types = list(types)
        names, decoders = {id_of(each) for each in types}, Decoders(types)
        for entry in self.as_known_to(types):
            if names.intersection(entry.type.split("/")):
                with explained(f"a {entry.type} in {self.path} does not fit its type", *MALFORMED):
                    yield decoders[entry.type](entry.data)

    def as_known_to(self, types: Iterable[type[Message]]) -> Self:
        """A copy in which the former ids of these types, their bases and subclasses are the present ones."""
        related = [base for each in types for base in message_bases(each)]
        for each in related:
            related += each.__subclasses__()
        recorded = {name for each in self.interfaces.values() for out in each.outputs for name in out.lineage}
        known = copy(self)
        # If a type was recorded under its present id, a former one is another's by now.
        known._renamed = {
            old: id_of(each) for each in related if id_of(each) not in recorded for old in ids_of(each)[1:]
        }
        known.interfaces = {}
        for node, interface in self.interfaces.items():
            outputs = tuple(replace(out, lineage=known._current(out.lineage)) for out in interface.outputs)
            known.interfaces[node] = replace(interface, outputs=outputs)
        return known

    def first_state(self, node: str) -> tuple[SavedState | None, int]:
        """The node's state when the recording began, and the last tick that went into it."""
        for record in self._records():
            if isinstance(record, records.Attachment) and record.name == node:
                try:
                    return msgspec.msgpack.decode(record.data, type=tuple[SavedState, int])
                except MALFORMED:
                    raise SocietyError(f"{self.path} is damaged in the state of {node}") from None
        return None, 0

    def _current(self, ids: Iterable[str]) -> tuple[str, ...]:
        return tuple(self._renamed.get(each, each) for each in ids)

    def _records(self) -> Iterator[records.McapRecord]:
        with explained(f"cannot read the recording {self.path}", OSError):
            file = _ExactReader(io.FileIO(self.path))
        with file:
            reader = StreamReader(file, emit_chunks=True, validate_crcs=True, record_size_limit=FRAME_LIMIT)
            try:
                for record in reader.records:
                    if isinstance(record, records.Chunk):
                        raise SocietyError(f"{self.path} is chunked; use the file as `cams record` wrote it")
                    yield record
            except (McapError, struct.error, ValueError, EOFError) as error:
                # A killed writer's file just stops. Anything else would silently hide the rest.
                at = file.tell()
                if at > len(MCAP0_MAGIC) and (not isinstance(error, EOFError) or file.was_finished()):
                    raise SocietyError(f"{self.path} is damaged by byte {at:,}; use another copy") from None


class _ExactReader(io.BufferedReader):
    """Makes a short read an error, so that half a message is never taken for a whole one."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size) if size and 0 < size <= FRAME_LIMIT else b""
        if len(data) != size:
            raise EOFError
        return data

    def was_finished(self) -> bool:
        self.seek(-len(MCAP0_MAGIC), os.SEEK_END)
        return super().read() == MCAP0_MAGIC
