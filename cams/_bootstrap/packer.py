"""Has the files of nodes packed, off the bootstrap's loop."""

import subprocess
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import msgspec

from cams._errors import MALFORMED
from cams._wire.control import Fault, Packed, Packing
from cams._wire.loop import Loop
from cams._wire.packets import encode

_PATIENCE = 100.0
_POLL_EVERY = 0.02
_threads = ThreadPoolExecutor(2)


class Packer:
    def __init__(self, loop: Loop, on_change: Callable[[], None]) -> None:
        self._loop = loop
        self._on_change = on_change
        self._jobs: dict[str, Future[Packed]] = {}

    @property
    def packed(self) -> dict[str, Packed]:
        return {name: job.result() for name, job in self._jobs.items() if job.done()}

    def follow(self, wanted: Mapping[str, Packing]) -> None:
        self._jobs = {name: self._jobs.get(name) or self._begin(each) for name, each in wanted.items()}

    def _begin(self, packing: Packing) -> Future[Packed]:
        def poll() -> None:
            self._on_change() if job.done() else self._loop.after(_POLL_EVERY, poll)

        job = _threads.submit(_pack, packing)
        poll()
        return job


def _pack(packing: Packing) -> Packed:
    command = [sys.executable, "-c", "from cams._filesync.packing import main; main()"]
    try:
        ended = subprocess.run(command, input=encode(packing), capture_output=True, timeout=_PATIENCE)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Packed(fault=Fault(str(error)))
    try:
        return msgspec.msgpack.decode(ended.stdout, type=Packed)
    except MALFORMED:
        return Packed(fault=Fault(ended.stderr.decode(errors="replace")[-2000:].strip()))
