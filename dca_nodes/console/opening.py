"""Tells what a file is by its content, since an upload has no name to go by, and reads it."""

import codecs
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from dca_nodes.console.recordings import read_recording
from dca_nodes.console.replay import Replay
from dca_nodes.console.traces import replay_traces
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.demos import import_demo
from dca_nodes.evaluation.traces import read_trace

Kind = Literal["recording", "trace", "demo", "ratings"]

_HEAD_BYTES = 1 << 20
_OPENS = "the console opens a recording (.mcap), a trace (.jsonl), a Quake II demo (.dm2) or a ratings.json"
_AS_MAPS = "give it to `dca console --maps`, and open a trace or a demo that was played on it"
# The importer has the words for multi-view demos, and for those of other protocols and of Quake I.
_DEMO = re.compile(rb"..[\0\1]\0\x0c..\0\0|MVD2|-1\n", re.DOTALL)
_OTHERS = {
    rb"\x89MCAP.{0,100}cams export": "is an export for Foxglove; open the recording that it was made from",
    rb"[IQ]BSP": f"is a map; {_AS_MAPS}",
    rb"PK\x03\x04|PACK": f"is an archive; unpack what you want to open, or if it holds a map, {_AS_MAPS}",
    rb"Rar!|7z\xbc\xaf|BZh\d|\xfd7zX|\x28\xb5\x2f\xfd|\x1f\x8b\x08": "is compressed; unpack it first",
    rb"\x89PNG|\xff\xd8\xff|GIF8": f"is a picture; {_OPENS}",
    rb"CAMSSTATE": f"is a node's checkpoint; {_OPENS}",
    rb"SQLite format": f"is a database, such as a bot's long-term memory; {_OPENS}",
    rb'..\0{6}\{"': f"is a saved network; {_OPENS}",
}


def kind_of(path: Path, name: str) -> Kind:
    """`name` only chooses the words for what cannot be opened. Raises `BadInput` with them."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}; {_OPENS}") from None
    if _DEMO.match(head) or _DEMO.match(_unpacked(head)):
        return "demo"
    if words := next((it for mark, it in _OTHERS.items() if re.match(mark, head, re.DOTALL)), None):
        raise BadInput(f"{path} {words}")
    if head.startswith(b"\x89MCAP"):
        return "recording"
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if (text := head.decode("utf-16" if is_wide else "utf-8-sig", "replace").lstrip()).startswith("{"):
        if re.search(r'"type"\s*:\s*"(header|frame)"', text):
            return "trace"
        if re.search(r'"(judge|confederate)"\s*:', text):
            return "ratings"
        if '"kill_times"' in text:
            raise BadInput(f"{path} holds a duel's scores; to watch the duel, open one of its traces")
    if re.search(r"\.dm_\d+$", name, re.IGNORECASE):
        raise BadInput(
            f"{path} is a demo of OpenArena or Quake III, which only the game itself plays; {_OPENS}"
        )
    raise BadInput(f"{path} {'is of no kind that is known here' if head else 'is empty'}; {_OPENS}")


def read_replay(path: Path, kind: Kind, maps: Sequence[Path] = ()) -> Replay:
    if kind == "recording":
        return read_recording(path)
    return replay_traces(path, list(import_demo(path)) if kind == "demo" else [read_trace(path)], maps, kind)


def _unpacked(head: bytes) -> bytes:
    """The start of what is gzipped."""
    with suppress(zlib.error):
        return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(head, 16)
    return b""
