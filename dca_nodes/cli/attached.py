"""`dca`, for a program that runs it. It stops, as at Ctrl-C, once its standard input closes.

That happens however the program ends, so no kill leaves the command running.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from dca_nodes.cli import main

SAVING_SECONDS = 120
RETRY_SECONDS = 0.1


class _Stopper:
    """Python drops an interrupt that lands in a finaliser or a compiler's callback. Then it sends another."""

    def __init__(self) -> None:
        self._command, self._is_due = threading.get_ident(), True

    def note_dropped(self, dropped: "sys.UnraisableHookArgs") -> None:
        if isinstance(dropped.exc_value, KeyboardInterrupt):
            self._is_due = True
        else:
            sys.__unraisablehook__(dropped)

    def stop_with_the_owner(self) -> None:
        while os.read(0, 1):
            pass
        until = time.monotonic() + SAVING_SECONDS
        while time.monotonic() < until:
            if self._is_due:
                self._is_due = False
                signal.pthread_kill(self._command, signal.SIGINT)
            time.sleep(RETRY_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)


def run(command: Callable[[], None]) -> None:
    # A job that a script put in the background inherits a SIGINT that is ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    stopper = _Stopper()
    sys.unraisablehook = stopper.note_dropped
    with suppress(KeyboardInterrupt):
        threading.Thread(target=stopper.stop_with_the_owner, daemon=True).start()
        command()
    sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    run(main)
