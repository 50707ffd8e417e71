"""The examples of the runtime print what they promise."""

import re
import subprocess
import sys

from tests.cams.support import ROOT


def run(name, *arguments, typed=""):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    done = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_cartpole_stays_up_and_its_printer_gets_no_state():
    printed = run("cartpole.py")
    assert re.search(r"a reading was [\d.]+ ms old", printed)
    assert "printer: Ended(steps=200, has_fallen=False)" in printed
    assert "State" not in printed


def test_simulated_time():
    assert run("simulated_time.py").splitlines() == [
        "60 frames in 3600 s",
        "at 15 ms a step: depth 3, at 1.050 s",
        "at 200 ms a step: reflex, with 1 tick late",
    ]


def test_debugging_finds_the_stall_and_stops_there():
    printed = run("debugging.py", "--debug", typed="p frame.number % 10, self.name\nq\n")
    assert re.search(r"planner .* LATE", printed)
    assert "planning afresh at frame" in printed
    assert printed.count("passed the breakpoint") == 1
    assert "(0, 'planner')" in printed
