"""MCAP files (https://mcap.dev/spec) that have an index, and are readable however their writer ends.

The library's writer holds a chunk in memory until it is full, and a kill would lose it. Here records go
straight to the file, and the header of their chunk is brought up to date behind them.
"""

import io
import os
import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import MCAP0_MAGIC

from cams._errors import SocietyError, explained
from cams._wire.packets import FRAME_LIMIT

CHUNK_SIZE = 1 << 20
_CHUNK_HEADER = struct.Struct("<BQQQQIIQ")
"""Opcode, length, first and last time, size, CRC, the length of the compression's name, and size again."""
_RECORD_HEADER = 9
_SUMMARY = (
    Opcode.SCHEMA,
    Opcode.CHANNEL,
    Opcode.STATISTICS,
    Opcode.CHUNK_INDEX,
    Opcode.ATTACHMENT_INDEX,
    Opcode.METADATA_INDEX,
)


class _Chunk:
    def __init__(self, offset: int, first_time: int) -> None:
        self.offset = offset
        self.first_time = self.last_time = first_time
        self.size = self.crc = 0
        self.parts: list[bytes] = []
        self.places: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        """For each channel, the time and the offset of its messages."""

    def header(self) -> bytes:
        length, times = _CHUNK_HEADER.size - _RECORD_HEADER + self.size, (self.first_time, self.last_time)
        return _CHUNK_HEADER.pack(Opcode.CHUNK, length, *times, self.size, self.crc, 0, self.size)


class LiveWriter:
    """After each `flush` the file holds every message so far. `finish` adds the summary."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offset = self._crc = self._last_time = 0
        self._chunk: _Chunk | None = None
        self._is_flushed = True
        self._counts: Counter[int] = Counter()
        self._first_time = 0
        self._summary: dict[Opcode, list[records.McapRecord]] = {opcode: [] for opcode in _SUMMARY}
        self._write(MCAP0_MAGIC + _bytes_of(records.Header("", "cams")))

    def add_metadata(self, name: str, metadata: dict[str, str]) -> None:
        place = self._add(records.Metadata(name, metadata))
        self._summary[Opcode.METADATA_INDEX].append(records.MetadataIndex(*place, name))

    def add_attachment(self, name: str, media_type: str, data: bytes, time: int) -> None:
        place = self._add(records.Attachment(time, time, name, media_type, data))
        index = records.AttachmentIndex(*place, time, time, len(data), name, media_type)
        self._summary[Opcode.ATTACHMENT_INDEX].append(index)

    def add_channel(
        self, topic: str, encoding: str, metadata: dict[str, str], schema_name: str, json_schema: bytes
    ) -> int:
        number = len(self._summary[Opcode.CHANNEL]) + 1
        schema = records.Schema(id=number, data=json_schema, encoding="jsonschema", name=schema_name)
        channel = records.Channel(number, topic, encoding, metadata, number)
        for opcode, record in ((Opcode.SCHEMA, schema), (Opcode.CHANNEL, channel)):
            self._add(record)
            self._summary[opcode].append(record)
        return number

    def add_message(self, channel: int, time: int, sent_at: int, sequence: int, data: bytes) -> None:
        time = self._last_time = max(time, self._last_time)  # Viewers sort by it, and clocks are set back.
        self._first_time = self._first_time or time
        if (chunk := self._chunk) is None:
            chunk = self._chunk = _Chunk(self._offset, time)
            self._file.write(chunk.header())
        message = records.Message(
            channel_id=channel, log_time=time, data=data, publish_time=sent_at, sequence=sequence % 2**32
        )
        self._file.write(record := _bytes_of(message))
        chunk.places[channel].append((time, chunk.size))
        chunk.parts.append(record)
        chunk.size, chunk.crc, chunk.last_time = chunk.size + len(record), zlib.crc32(record, chunk.crc), time
        self._counts[channel] += 1
        self._is_flushed = False
        if chunk.size >= CHUNK_SIZE:
            self._end_chunk()

    def flush(self) -> None:
        """Until the header is written, the new messages lie after the chunk, where they are valid too."""
        self._file.flush()
        if self._chunk and not self._is_flushed:
            os.pwrite(self._file.fileno(), self._chunk.header(), self._chunk.offset)
        self._is_flushed = True

    def finish(self) -> None:
        self._end_chunk()
        self._add(records.DataEnd(self._crc))
        self._summary[Opcode.STATISTICS] = [self._statistics()]
        start, groups, offsets = self._offset, b"", b""
        for opcode, group in self._summary.items():
            if data := b"".join(map(_bytes_of, group)):
                offsets += _bytes_of(records.SummaryOffset(opcode, start + len(groups), len(data)))
                groups += data
        summary = groups + offsets + _bytes_of(records.Footer(start, start + len(groups), 0))[:-4]
        self._write(summary + zlib.crc32(summary).to_bytes(4, "little") + MCAP0_MAGIC)
        self._file.flush()

    def _statistics(self) -> records.Statistics:
        summary = self._summary
        return records.Statistics(
            attachment_count=len(summary[Opcode.ATTACHMENT_INDEX]),
            channel_count=len(summary[Opcode.CHANNEL]),
            channel_message_counts=self._counts,
            chunk_count=len(summary[Opcode.CHUNK_INDEX]),
            message_count=self._counts.total(),
            message_end_time=self._last_time,
            message_start_time=self._first_time,
            metadata_count=len(summary[Opcode.METADATA_INDEX]),
            schema_count=len(summary[Opcode.SCHEMA]),
        )

    def _end_chunk(self) -> None:
        if (chunk := self._chunk) is None:
            return
        self.flush()
        self._chunk = None
        for part in (chunk.header(), *chunk.parts):
            self._count(part)
        end = self._offset
        indexes = {it: self._add(records.MessageIndex(it, places))[0] for it, places in chunk.places.items()}
        index = records.ChunkIndex(
            chunk_length=end - chunk.offset,
            chunk_start_offset=chunk.offset,
            compression="",
            compressed_size=chunk.size,
            message_end_time=chunk.last_time,
            message_index_length=self._offset - end,
            message_index_offsets=indexes,
            message_start_time=chunk.first_time,
            uncompressed_size=chunk.size,
        )
        self._summary[Opcode.CHUNK_INDEX].append(index)

    def _add(self, record: records.McapRecord) -> tuple[int, int]:
        """Write a record outside chunks, and give its offset and its length."""
        self._end_chunk()
        offset = self._offset
        self._write(_bytes_of(record))
        return offset, self._offset - offset

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self._count(data)

    def _count(self, data: bytes) -> None:
        self._offset, self._crc = self._offset + len(data), zlib.crc32(data, self._crc)


def read_records(path: Path) -> Iterator[records.McapRecord]:
    """The records of a file and of its chunks, in order, up to where it was cut off."""
    with explained(f"cannot read the recording {path}", OSError):
        file = _ExactReader(io.FileIO(path))
    with file:
        read_to = 0
        try:
            try:
                for record in _stream(file, is_whole=True):
                    read_to = file.tell()
                    if not isinstance(record, records.Chunk):
                        yield record
                    elif record.compression:
                        raise SocietyError(f"{path} is compressed; use the file as `cams record` wrote it")
                    else:
                        yield from breakup_chunk(record, validate_crc=True)
            except EOFError:
                if read_to and file.was_finished():
                    raise McapError from None
                yield from _rest_of_chunk(file, read_to)
        except (McapError, struct.error, ValueError, OverflowError) as error:
            # A killed writer's file just stops. Anything else would silently hide the rest.
            if read_to:
                raise SocietyError(f"{path} is damaged by byte {file.tell():,}; use another copy") from error


def _rest_of_chunk(file: "_ExactReader", offset: int) -> Iterator[records.McapRecord]:
    file.seek(offset)
    with suppress(EOFError):
        opcode, *_, is_compressed, _ = _CHUNK_HEADER.unpack(file.read(_CHUNK_HEADER.size))
        if opcode == Opcode.CHUNK and not is_compressed:
            yield from _stream(file, is_whole=False)


def _stream(file: "_ExactReader", *, is_whole: bool) -> Iterator[records.McapRecord]:
    return StreamReader(
        file, skip_magic=not is_whole, emit_chunks=True, validate_crcs=is_whole, record_size_limit=FRAME_LIMIT
    ).records


def _bytes_of(record: records.McapRecord) -> bytes:
    record.write(builder := RecordBuilder())
    data: bytes = builder.end()  # type: ignore[no-untyped-call]
    return data


class _ExactReader(io.BufferedReader):
    """Makes a short read an error, so that half a message is never taken for a whole one."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size) if size and 0 < size <= FRAME_LIMIT else b""
        if len(data) != size:
            raise EOFError
        return data

    def was_finished(self) -> bool:
        end = os.fstat(self.fileno()).st_size - len(MCAP0_MAGIC)
        return os.pread(self.fileno(), len(MCAP0_MAGIC), end) == MCAP0_MAGIC
