"""Has the files of nodes packed, off the bootstrap's loop."""

import subprocess
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import msgspec

from cams._errors import MALFORMED
from cams._wire.control import Packed, Packing, Trouble
from cams._wire.loop import Loop
from cams._wire.packets import encode

_PATIENCE = 100.0
_GLANCE = 0.02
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
        def glance() -> None:
            self._on_change() if job.done() else self._loop.after(_GLANCE, glance)

        job = _threads.submit(_pack, packing)
        glance()
        return job


def _pack(packing: Packing) -> Packed:
    command = [sys.executable, "-c", "from cams._travel.packing import main; main()"]
    try:
        ended = subprocess.run(command, input=encode(packing), capture_output=True, timeout=_PATIENCE)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Packed(trouble=Trouble(str(error)))
    try:
        return msgspec.msgpack.decode(ended.stdout, type=Packed)
    except MALFORMED:
        return Packed(trouble=Trouble(ended.stderr.decode(errors="replace")[-2000:].strip()))
