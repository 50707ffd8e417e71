"""One run's command, as a process that never outlives the console."""

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from dca_nodes.console.runs.folder import Ending, Record, claim, last_output, new_output, write_record
from dca_nodes.errors import Failure

COMMAND = "dca_nodes.cli.attached"
_INTERRUPTED = {code for it in (signal.SIGINT, signal.SIGTERM) for code in (-it, 128 + it)}
_COMPLAINT = re.compile(r"^(?:dca: |Error: |(?=Traceback ))", re.MULTILINE)


class Child:
    """`record` gets its ending once the command is over, and then `on_end` is called."""

    def __init__(self, folder: Path, record: Record, on_end: Callable[[], None]) -> None:
        self.record = replace(record, ending=None, problem="")
        self.is_stopping = False
        self._folder, self._on_end = folder, on_end
        with ExitStack() as cleanup:
            cleanup.enter_context(claim(folder))
            output = cleanup.enter_context(new_output(folder))
            write_record(folder, self.record)
            try:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", COMMAND, *record.plan.arguments(folder)],
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    cwd=record.directory,
                    env=os.environ | {"PYTHONUNBUFFERED": "1"},
                    start_new_session=True,  # Ctrl-C is for the console, which then stops this once.
                )
            except OSError as error:
                raise Failure(f"cannot run dca in {record.directory}: {error.strerror}") from None
            self._claim = cleanup.pop_all()
        self.pid = self._process.pid
        self._waiter = threading.Thread(target=self._await_end, name="run", daemon=True)
        self._waiter.start()

    def stop(self) -> None:
        """As Ctrl-C does. Asking again changes nothing."""
        self.is_stopping = True
        assert self._process.stdin
        self._process.stdin.close()

    def wait(self) -> None:
        self._waiter.join()

    def _await_end(self) -> None:
        ending, problem = _ending(self._process.wait(), last_output(self._folder))
        ended = replace(self.record, ending=ending, problem=problem)
        with self._claim:
            try:
                write_record(self._folder, ended)
            except Failure as error:
                ended = replace(ended, problem=f"{problem}\n{error}".strip())
        self.record = ended
        self.stop()
        self._on_end()


def _ending(code: int, output: str) -> tuple[Ending, str]:
    """With a failure, the command's last complaint."""
    if code == 0:
        return "ended", ""
    if code in _INTERRUPTED:
        return "stopped", ""
    if code < 0:
        return "failed", f"the command was ended by signal {-code} ({signal.strsignal(-code)})"
    _, *complaints = _COMPLAINT.split(output)
    return "failed", complaints[-1].strip() if complaints else f"the command ended with status {code}"
