"""`dca`, for a program that runs it. It stops, as at Ctrl-C, once its standard input closes.

That happens however the program ends, so no kill leaves the command running.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

from dca_nodes.cli import main

SAVING_SECONDS = 120


def _stop_with_the_owner(descriptor: int, command: int) -> None:
    while os.read(descriptor, 1):
        pass
    signal.pthread_kill(command, signal.SIGINT)
    time.sleep(SAVING_SECONDS)
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    # A job that a script put in the background inherits a SIGINT that is ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        threading.Thread(target=_stop_with_the_owner, args=(0, threading.get_ident()), daemon=True).start()
        main()
    sys.exit(128 + signal.SIGINT)
