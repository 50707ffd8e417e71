"""What the runtime's tests share."""

import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import cams
from tests.cams import agents

ROOT = Path(__file__).parents[2]
AGENTS = Path(agents.__file__)
CAMS = [sys.executable, "-m", "cams._cli"]
PATIENT = 30.0
"""A budget, and a wait, that no load on the test machine uses up."""


def node(agent, priority=0, **config):
    return cams.Node(f"{agent.__module__}:{agent.__name__}", config, priority)


def society(budget=PATIENT, world=None, **deciders):
    """world -> relay -> each decider -> action -> world; in lockstep unless `world` says otherwise."""
    deciders = deciders or {"counter": agents.Counter}
    nodes = {
        "world": node(agents.World, **({"lockstep": True} if world is None else world)),
        "relay": agents.Relay,
        **deciders,
        "action": agents.Chooser,
    }
    return cams.Society.of(
        nodes, [f"world -> relay -> {', '.join(deciders)} -> action -> world"], budget=budget
    )


def until(condition, timeout=2 * PATIENT):
    """Wait for `condition` to give something true, and return that."""
    give_up_at = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < give_up_at, "the condition never came true"
        time.sleep(0.02)
    return result


def collect(tap, enough, timeout=2 * PATIENT):
    """Read a tap until `enough` is true of all that it has given."""
    seen = []
    until(lambda: seen.extend(tap.receive(0.2)) or enough(seen), timeout)
    return seen


def next_action(live, matching=lambda action: True):
    """The first action from now on that matches."""
    tap = live.tap({"action": [agents.Action]}, lossless=False)
    try:
        return until(
            lambda: next((each.message for each in tap.receive(0.2) if matching(each.message)), None)
        )
    finally:
        tap.close()


def knocks(client, name="counter"):
    return client.state(name).state["knocks"]


def is_unbroken(numbers):
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def is_whole(client):
    status = client.ps()
    return all(each.state == "running" for each in status.nodes) and all(link.up for link in status.links)


def processes_of(home):
    """Every live process that was started with this CAMS_HOME, whoever its parent is by now."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("CAMS_HOME") == str(home) and process != psutil.Process():
                found.append(process)
    return found


def command(*arguments, **options):
    return subprocess.run(
        [*CAMS, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )


@contextmanager
def started(*arguments, program=CAMS, **options):
    """A cams command in the background."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen([*program, *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.send_signal(signal.SIGCONT)  # A test that fails may have left it stopped.


def code_blocks(page, language, *, opening_only=False):
    text = (ROOT / "docs" / page).read_text()
    if opening_only:
        text = text.partition("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


HUNTER = """\
from pathlib import Path

import beside
import cams
from tests.cams import agents

from . import helper


class Hunter(agents.Counter):
    class Config(agents.Counter.Config):
        weights: str = ""
        log: cams.HostPath = ""

    @staticmethod
    def word():
        return helper.WORD

    def start(self):
        words = [helper.WORD, (Path(__file__).parent / "data" / "table.txt").read_text(), beside.WORD]
        words += [Path(self.config.weights).read_text()[:5]] if self.config.weights else []
        self.text = " ".join(words)
        print("hunting with", self.text)

    def decide(self, frame) -> agents.Proposal:
        return agents.Proposal(frame.number, self.text)
"""
PACKAGE = {
    "mybot/__init__.py": "",
    "mybot/agent.py": HUNTER,
    "mybot/helper.py": "WORD = 'one'\n",
    "mybot/data/table.txt": "table",
    "mybot/.env": "a password",
    "beside.py": "WORD = 'beside'",
    "weights.bin": "light",
    "unused.bin": "unused",
}
"""A user's project, whose agent proposes a word from each of the files that it uses."""


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
