"""An agent's saved state, and the checkpoint file that holds it."""

import fcntl
import logging
import os
import re
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec

from cams._agent import Agent
from cams._arrays import NumpyMissing, decode_to_keep, encode
from cams._errors import MALFORMED, CamsError, SocietyError, explained
from cams._files import node_folder, write_atomically
from cams._ids import id_of, ids_of

STATE_LIMIT = 32 << 20
CHECKPOINT_SHARE = 0.02
"""The most of a node's time that its checkpoints take."""
RENAME_ADVICE = "give this society another `name`, in a copy of its file or with `cams run --name`"
_MAGIC = b"CAMSSTATE"
_FORMAT = 1
_log = logging.getLogger("cams")


class SavedState(msgspec.Struct, frozen=True):
    """What an agent's `save` returned."""

    agent: str
    """The id of the class: its `stable_id`, or else its name. State fits any class of that id."""
    version: int
    data: bytes

    @property
    def state(self) -> Any:
        """The value, as `restore` gets it."""
        return plain_values(self.data, f"the saved state of {self.agent}")


def plain_values(data: bytes | msgspec.Raw, what: str) -> Any:
    """Decode MessagePack that was stored. `what` names it in the error."""
    try:
        return decode_to_keep(data)
    except NumpyMissing as error:
        raise SocietyError(f"cannot read {what}: {error}") from None
    except MALFORMED as error:
        raise SocietyError(f"{what} is damaged ({error}); use another copy") from None


def has_state(agent_class: type[Agent]) -> bool:
    return agent_class.save is not Agent.save


def capture(agent: Agent) -> SavedState | None:
    if not has_state(type(agent)):
        return None
    name = type(agent).__name__
    state = agent.save()
    failure = f"{name}.save() must return plain values, bytes, arrays or Structs"
    with explained(failure, TypeError, OverflowError, raises=TypeError):
        data = encode(state)
    if len(data) > STATE_LIMIT:
        raise ValueError(f"{name}.save() gave {len(data):,} bytes; the limit is {STATE_LIMIT:,}")
    return SavedState(id_of(type(agent)), agent.state_version, data)


def restore_state(agent: Agent, saved: SavedState | None) -> None:
    """Restore `saved` if it fits; an agent of another id starts fresh."""
    if saved is None or saved.agent not in ids_of(type(agent)):
        return
    if saved.version > agent.state_version:
        raise CamsError(
            f"the state of {agent.name} has version {saved.version}, but this {saved.agent} reads only "
            f"up to version {agent.state_version}; use the newer code"
        )
    agent.restore(saved.state, saved.version)


def kept_path(society: str, node: str) -> Path:
    """Where a node with `keep = true` has its state between runs."""
    return node_folder(society, node) / "state.cams"


def lock_state(society: str, node: str, locks: ExitStack) -> None:
    """Take the right to write a node's kept state, until `locks` is closed or the process ends."""
    path = kept_path(society, node)
    with suppress(OSError):  # Then the state cannot be written either, which is reported.
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = locks.enter_context(path.with_name(".state.lock").open("ab"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            problem = f"another run of {society} is keeping what {node} learns, in {path}"
            raise SocietyError(f"{problem}; end that run first, or {RENAME_ADVICE}") from None


def write_state(path: Path, saved: SavedState) -> None:
    """Store a checkpoint, keeping the last good one beside it."""
    body = msgspec.msgpack.encode(saved)
    content = _MAGIC + bytes([_FORMAT]) + zlib.crc32(body).to_bytes(4) + body
    keep_as = None
    if last := _read_whole(path):
        # What another agent learned in this node is set aside, where no later checkpoint replaces it.
        keep_as = _previous(path) if last.agent == saved.agent else _aside(path, last.agent)
    write_atomically(path, content, keep_as=keep_as)


def read_state(path: Path) -> SavedState | None:
    """The checkpoint at `path`, or the one before it if that is torn. None if there never was one."""
    try:
        existed = path.exists()  # Asked first, since a running society may be about to write it.
        saved = _read_whole(path)
        if saved is None and (saved := _read_whole(_previous(path))):
            _log.warning("%s is damaged or missing; using the checkpoint before it", path)
    except OSError as error:
        raise SocietyError(f"cannot read {error.filename}: {error.strerror}; mend or move it") from None
    if saved is None and existed:
        raise SocietyError(f"{path} is damaged or is no cams checkpoint; move it away to start fresh")
    return saved


def read_state_of(agent: str, path: Path) -> SavedState | None:
    """The checkpoint that an agent of this id last left at `path`, even if another has had the node since."""
    saved = read_state(path)
    return saved if saved and saved.agent == agent else read_state(_aside(path, agent))


def saved_state(society: str, node: str) -> SavedState | None:
    """What a node with `keep = true` last stored, or None if it has not run yet."""
    return read_state(kept_path(society, node))


def _aside(path: Path, agent: str) -> Path:
    return path.with_name(f"{path.stem}.{re.sub(r'[^A-Za-z0-9_.-]', '_', agent)}.cams")


def _previous(path: Path) -> Path:
    return path.with_name(path.name + ".previous")


def _read_whole(path: Path) -> SavedState | None:
    try:
        with path.open("rb") as file:
            magic, version, checksum = file.read(len(_MAGIC)), file.read(1), file.read(4)
            body = file.read(min(os.fstat(file.fileno()).st_size, 2 * STATE_LIMIT))
    except FileNotFoundError:
        return None
    if magic != _MAGIC or not body:
        return None
    if version[0] > _FORMAT:
        raise SocietyError(f"{path} has format {version[0]}, from a newer cams; upgrade to read it")
    if zlib.crc32(body).to_bytes(4) != checksum:
        return None
    try:
        return msgspec.msgpack.decode(body, type=SavedState)
    except MALFORMED:
        return None
