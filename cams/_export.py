"""A recording as Foxglove reads it: JSON in MCAP, with a topic of its own for each field that is an image."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from mcap.writer import IndexType, Writer

from cams._arrays import is_array
from cams._drafts import drafted
from cams._errors import CamsError, SocietyError, explained
from cams._json_shapes import Shape, is_image, raw_image
from cams._recording import EXPORT, Recorded, Recording

FORMAT = 1
_RAW_IMAGE = "foxglove.RawImage"
_INDEXES = IndexType.CHUNK | IndexType.MESSAGE | IndexType.METADATA
"""With no attachments, their index would be an empty group, which strict readers refuse."""


def export(recording: Recording, path: str | os.PathLike[str], *, overwrite: bool = False) -> int:
    """Write a file that Foxglove opens, and return the number of its messages."""
    path = Path(path)
    if path.exists() and path.samefile(recording.path):
        raise SocietyError(
            f"{path} is the recording itself, which an export cannot replace; choose another name"
        )
    if path.exists() and not (overwrite and path.is_file()):
        raise SocietyError(f"{path} exists; choose another name" + ", or add --overwrite" * path.is_file())
    with explained(f"a message in {recording.path} is nested too deeply", RecursionError):
        shapes: dict[str, Shape] = {}
        count = 0
        for topic, _, _, value in _messages(recording):
            shapes.setdefault(topic, Shape()).learn(value)
            count += 1
        with (
            explained(f"cannot write {path}", OSError, raises=CamsError),
            drafted(path, b"") as draft,
        ):
            with draft.open("wb") as file:
                _write(Writer(file, index_types=_INDEXES), recording, shapes, count)
            draft.replace(path)
    return count


def _write(writer: Writer, recording: Recording, shapes: dict[str, Shape], count: int) -> None:
    """`count` is how many messages the shapes were learned from. The recording may have grown since."""
    writer.start(library="cams")
    writer.add_metadata(EXPORT, {"version": str(FORMAT), "society": recording.society.name})
    schemas: dict[tuple[str, bytes], int] = {}
    channels: dict[str, int] = {}
    for _, (topic, name, entry, value) in zip(range(count), _messages(recording), strict=False):
        if topic not in channels:
            schema = msgspec.json.encode(shapes[topic].schema())
            if (name, schema) not in schemas:
                # Foxglove knows a schema by its name alone.
                is_taken = any(name == each for each, _ in schemas)
                known_as = f"{entry.node}.{name}" if is_taken else name
                schemas[name, schema] = writer.register_schema(known_as, "jsonschema", schema)
            channels[topic] = writer.register_channel(topic, "json", schemas[name, schema])
        data = msgspec.json.encode(shapes[topic].fitted(value))
        writer.add_message(channels[topic], _nanoseconds(entry.time), data, _nanoseconds(entry.sent_at))
    writer.finish()  # type: ignore[no-untyped-call]


def _messages(recording: Recording) -> Iterator[tuple[str, str, Recorded, dict[str, Any]]]:
    """Each with its topic, the name of its schema, and what it was made from."""
    for entry in recording:
        name, message = entry.type.partition("/")[0], entry.message
        topic = f"/{entry.node}/{name}"
        remaining = None if entry.tick is None else entry.remaining
        yield topic, name, entry, {"tick": entry.tick, "remaining": remaining, "message": message}
        for where, image in _images(topic, message):
            yield where, _RAW_IMAGE, entry, raw_image(image, entry.node, _nanoseconds(entry.time))


def _images(where: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _images(f"{where}/{key}", each)
    elif is_array(value) and is_image(value):
        yield where, value


def _nanoseconds(seconds: float) -> int:
    return min(round(seconds * 1e6) * 1000, 2**64 - 1)
