"""A process that runs the jobs it is sent over a socket, and ends with whoever holds the other end."""

import os
import select
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec

from dca_nodes.evaluation.pools import decode_job, run_job


def _end_with_the_owner(descriptor: int) -> None:
    poller = select.poll()
    poller.register(descriptor, select.POLLHUP)
    poller.poll()
    os._exit(0)


def serve(descriptor: int) -> None:
    threading.Thread(target=_end_with_the_owner, args=(descriptor,), daemon=True).start()
    os.set_inheritable(descriptor, False)
    with Connection(descriptor) as owner, suppress(EOFError, ConnectionError):
        while True:
            job = decode_job(owner.recv_bytes())
            owner.send_bytes(msgspec.msgpack.encode(run_job(job)))


if __name__ == "__main__":
    serve(int(sys.argv[1]))
