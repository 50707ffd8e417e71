"""Two hosts that share no files, joined by a slow link. The society is launched on `ai`."""

import json
import os
import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from msgspec.structs import replace

import cams
from cams._society.file import to_toml
from tests.cams.agents import Counter, Learner
from tests.cams.support import CAMS, PACKAGE, ROOT, is_unbroken, node, society, until, write_files
from tests.link_support import two_namespaces

MB = 10**6


class Machine:
    """A namespace with a folder and a home, in which the other machine's are hidden."""

    def __init__(self, side, folder, hidden):
        self.folder, self.home = folder / "work", folder / "home"
        self.folder.mkdir(parents=True)
        self._prefix = side.hiding(hidden).command(*CAMS)
        self._options = {
            "cwd": self.folder,
            "env": os.environ | {"CAMS_HOME": str(self.home), "PYTHONPATH": str(ROOT)},
            "text": True,
        }

    def cams(self, *words, code=0):
        ended = subprocess.run(
            [*self._prefix, *map(str, words)], capture_output=True, timeout=200, **self._options
        )
        assert ended.returncode == code, ended.stdout + ended.stderr
        return ended.stderr if code else ended.stdout

    @contextmanager
    def started(self, *words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*self._prefix, *words], **pipes, **self._options) as process:
            try:
                assert process.stdout.readline(), process.stderr.read()
                yield process
            finally:
                process.terminate()

    def ps(self):
        return json.loads(self.cams("ps", "--json"))

    def node(self, name):
        return next(each for each in self.ps()["nodes"] if each["name"] == name)

    def proposal(self):
        return json.loads(self.cams("echo", "counter", "-n", 1))["message"]

    def state(self, name="state.cams"):
        return cams.read_state(self.home / "saved/society/counter" / name).state


class Pair:
    def __init__(self, stack, folder, *, ipv6=False, **conditions):
        self._stack = stack
        self.link = link = stack.enter_context(two_namespaces(**conditions))
        self.game = Machine(link.game, folder / "game", folder / "ai")
        self.ai = Machine(link.ai, folder / "ai", folder / "game")
        self.game.cams("keys", "trust", "ai", self.ai.cams("keys"))
        self.ai.cams("keys", "trust", "game", self.game.cams("keys"))
        game, ai = (side.address6 if ipv6 else side.address for side in (link.game, link.ai))
        self.hosts = {"game": cams.Host(game), "ai": cams.Host(ai, local=True)}
        self.host = stack.enter_context(self.game.started("host", game))

    def launch(self, counter, **keys):
        built = replace(society(budget=0.08, world={"period": 0.1}), hosts=self.hosts)
        built = replace(built, nodes=built.nodes | {"counter": replace(counter, **keys)})
        (self.ai.folder / "society.toml").write_text(to_toml(built.edited("world", host="game")))
        return self._stack.enter_context(self.ai.started("run", "society.toml"))


@pytest.fixture
def pair(tmp_path):
    with ExitStack() as stack:
        yield lambda **options: Pair(stack, tmp_path, **options)


def test_a_package_that_one_host_alone_has_is_run_edited_swapped_and_moved(pair):
    hosts = pair(delay=20)
    game, ai, link = hosts.game, hosts.ai, hosts.link
    write_files(ai.folder, PACKAGE)
    (ai.folder / "weights.bin").write_bytes(b"light" + random.Random(1).randbytes(4 * MB).hex().encode())
    hosts.launch(cams.Node("mybot.agent:Hunter", {"weights": "weights.bin"}), host="game", keep=True)
    assert ai.proposal()["text"] == "one table beside light"
    copies = {each.name for each in (game.home / "files/nodes").rglob("*.*")}
    assert ({"helper.py", "weights.bin"} <= copies, {".env", "unused.bin"} & copies) == (True, set())

    (ai.folder / "mybot/helper.py").write_text("WORD = 'two'")
    before = link.bytes_carried()
    game.cams("swap", "counter")
    assert link.bytes_carried() - before < 2 * MB
    assert game.proposal()["text"] == "two table beside light"
    for host in ("ai", "game"):
        ai.cams("move", "counter", host)
        game.cams("swap", "counter", "mybot.agent:Hunter")  # Naming it where it is not leaves its origin.
        assert (game.node("counter")["host"], ai.proposal()["text"]) == (host, "two table beside light")

    (ai.folder / "mybot/helper.py").write_text("import absent_library")
    complaint = ai.cams("swap", "counter", code=2)
    assert "on host game" in complaint
    assert "the library absent_library is not installed" in complaint

    # The other way round: code that only the far host has, named there.
    write_files(game.folder, PACKAGE | {"mybot/helper.py": "WORD = 'six'", "weights.bin": "heavy"})
    game.cams("swap", "counter", "mybot/agent.py:Hunter")
    ai.cams("move", "counter", "ai")
    assert ai.proposal()["text"] == "six table beside heavy"
    assert not any((game.home / "files/nodes").iterdir())
    game.cams("stop")
    assert is_unbroken(ai.state()["knocks"])


def test_every_command_works_from_the_far_host_over_ipv6_and_ps_shows_the_distance(pair):
    hosts = pair(delay=300, ipv6=True)
    game, launcher = hosts.game, hosts.launch(node(Counter))
    status = until(lambda: (it := game.ps())["ticks"]["age"] and it)
    trips = {host["name"]: host["round_trip"] for host in status["hosts"]}
    assert (trips["ai"], trips["game"] >= 0.3, status["ticks"]["age"] >= 0.3) == (None, True, True)
    assert "round trip to host game" in game.cams("top", "--for", 0)
    game.cams("configure", "counter", "text=afar")
    assert (game.proposal()["text"], 'text = "afar"' in game.cams("show")) == ("afar", True)
    assert "did you mean 'counter'" in game.cams("pause", "conter", code=2)
    assert "recorded" in game.cams("record", "play.mcap", "--for", 1)
    until(lambda: "counter is now" in game.cams("logs", "attention"))

    missed = hosts.ai.ps()["ticks"]["missed"]
    hosts.link.set(stall=True)
    until(lambda: hosts.ai.ps()["hosts"][1]["state"] == "lost")
    hosts.link.set(stall=False)
    status = until(lambda: (it := hosts.ai.ps())["ticks"]["missed"] > missed + 10 and it)
    assert status["nodes"][2]["late"] == 0
    game.cams("stop")
    assert launcher.wait(60) == 0
    assert "counter is now" in game.cams("logs")
    assert "no society is running" in game.cams("ps", code=1)


def test_state_crosses_once_in_a_move_and_ctrl_c_waits_for_all_of_it(pair):
    hosts = pair(delay=20, rate=10)
    ai, link = hosts.ai, hosts.link
    launcher = hosts.launch(node(Learner, ballast=4 * MB), keep=True, checkpoint=3600)
    before = link.bytes_carried()
    ai.cams("move", "counter", "game")
    assert 4 * MB < link.bytes_carried() - before < 7 * MB
    link.set(rate=2.5)  # Longer than any fixed wait.
    last = hosts.game.proposal()["number"]
    launcher.send_signal(signal.SIGINT)
    assert launcher.wait(200) == 0
    assert "fetching the state of counter from game: " in launcher.stderr.read()
    assert is_unbroken(ai.state()["knocks"])
    assert last in ai.state()["knocks"]


def test_a_node_whose_state_changes_little_plays_on_while_it_is_sent(pair):
    hosts = pair(delay=20, rate=2)
    ai, link = hosts.ai, hosts.link
    hosts.launch(node(Learner, ballast=4 * MB, text="steady"), checkpoint=0.1)
    ai.proposal()
    before = link.bytes_carried()
    with ThreadPoolExecutor() as pool:
        moving = pool.submit(ai.cams, "move", "counter", "game")
        until(lambda: link.bytes_carried() - before > MB)
        assert (ai.node("counter")["state"], ai.node("counter")["host"]) == ("running", "ai")
        link.set(rate=20)
        moving.result()
    assert link.bytes_carried() - before < 7 * MB


def test_state_that_cannot_cross_is_named_and_left_on_its_host(pair):
    hosts = pair(rate=2)
    launcher = hosts.launch(node(Learner, ballast=8 * MB), keep=True, host="game")
    last = hosts.game.proposal()["number"]
    launcher.send_signal(signal.SIGINT)
    next(line for line in launcher.stderr if "fetching the state" in line)
    assert "is still saving" in hosts.ai.cams("run", "society.toml", code=2)
    hosts.link.set(stall=True)
    assert launcher.wait(200) == 1
    assert "what counter learned after its last checkpoint was not saved: host game" in launcher.stderr.read()
    hosts.host.terminate()
    assert "unsent.cams" in hosts.host.stderr.read()
    assert last in hosts.game.state("unsent.cams")["knocks"]


def test_a_host_that_is_stopped_first_sends_its_last_state(pair):
    hosts = pair(delay=20)
    hosts.launch(node(Counter), keep=True, checkpoint=3600, host="game")
    last = until(lambda: (number := hosts.game.proposal()["number"]) > 20 and number)
    hosts.host.terminate()
    assert hosts.host.wait(60) == 0
    until(lambda: last in hosts.ai.state()["knocks"])
