"""Running the installed commands as a user would."""

import contextlib
import json
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

BIN = Path(sys.executable).parent


def run(command, *arguments, status=0, **options):
    done = subprocess.run([BIN / command, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def run_json(command, *arguments, **options):
    return json.loads(run(command, *arguments, "--json", **options).stdout)


@contextlib.contextmanager
def started(command, *arguments, before=lambda: None, **options):
    """`before` runs in the new process, ahead of the command."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options

    def prepare():
        # A shell starts background jobs with Ctrl-C ignored, nohup ignores hang-ups, and both are inherited.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        before()

    options["preexec_fn"] = prepare
    with subprocess.Popen(
        [BIN / command, *map(str, arguments)], start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, what, timeout=120):
    until = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < until, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def read_until(process, text):
    lines = []
    for line in process.stdout:
        lines.append(line)
        if text in line:
            return "".join(lines)
    raise AssertionError(f"the output ended without {text!r}:\n{''.join(lines)}")


def alive(processes):
    def is_alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if is_alive(process)]


def _has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


needs_ipv6 = pytest.mark.skipif(not _has_ipv6(), reason="this machine's loopback has no IPv6")
