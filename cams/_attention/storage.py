"""The file in which what attention wants outlasts attention."""

from pathlib import Path

import msgspec

from cams._attention.desired import Desired
from cams._files import write_atomically
from cams._runs import Run
from cams._wire.packets import encode


def save_desired(run: Run, desired: Desired) -> None:
    write_atomically(Path(run.folder, "desired"), encode(desired), durable=False)


def load_desired(run: Run) -> Desired:
    return msgspec.msgpack.decode(Path(run.folder, "desired").read_bytes(), type=Desired)
