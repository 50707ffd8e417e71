import os
import pty
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import cams
from dca_nodes import societies
from dca_nodes.games.quake2.install import find_server
from dca_nodes.messages import Percept
from tests.dca_support import BIN, alive, needs_ipv6, read_until, run, run_json, started, wait_for

ROLES = ["body", "percept", "memory", "reflex", "action", "effector"]


def test_six_processes_find_the_cd_in_level_after_level_beside_another_society():
    with started("dca", "play", "reflex", "--level", 99, "--seed", 7) as other:
        read_until(other, "entered level 99")
        society = cams.connect().society()
        assert society.seed == society.node("reflex").config["seed"] == 7
        status = run_json("cams", "ps")
        assert [node["name"] for node in status["nodes"]] == ROLES
        assert len({other.pid, status["attention"]["pid"], *(node["pid"] for node in status["nodes"])}) == 8

        output = run("dca", "play", "reflex", "--levels", "1-2", "--for", 100).stdout
        assert re.search(r"level 1 .*found the CD.*level 2 .*found the CD", output, re.DOTALL)
        assert "found the CD in 2 of 2" in output.splitlines()[-1]
        assert "\x1b" not in output

        run("cams", "stop")
        assert other.wait() == 0


def on_the_screen(arguments, parts):
    """Plays until all `parts` have been shown, and returns what is printed after the screen's end."""
    terminal, far_end = pty.openpty()
    size = {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "30"}
    missing, shown = set(parts), b""
    with started("dca", "play", *arguments, stdout=far_end, env=os.environ | size) as play:
        os.close(far_end)
        while missing:
            shown = shown[-100:] + os.read(terminal, 65536)
            missing = {part for part in missing if part.encode() not in shown}
        play.terminate()
        with suppress(OSError):  # How a terminal says that the other end has closed.
            while chunk := os.read(terminal, 65536):
                shown += chunk
        os.close(terminal)
    return shown.rpartition(b"\x1b[?1049l")[2].decode()


def test_a_terminal_shows_the_map_the_layer_and_the_nodes():
    parts = "plays level 99", "░", "reflex / ", "action age", "p99", "drop", "percept  ", "effector  "
    assert "ticks" in on_the_screen(["reflex", "--level", 99], parts), "the summary follows the screen's end"


@pytest.fixture
def broken(tmp_path):
    """A society whose decider always raises."""
    (tmp_path / "broken.py").write_text(
        "from dca_nodes.messages import Proposal\n"
        "from dca_nodes.nodes.reflex import Reflex\n"
        "class Broken(Reflex):\n"
        "    def decide(self, seen) -> Proposal: 1 / 0\n"
    )
    text = (Path(societies.__file__).parent / "reflex.toml").read_text()
    (path := tmp_path / "broken.toml").write_text(text.replace('"reflex"', '"broken.py:Broken"'))
    return path


def test_a_node_that_has_failed_for_good_is_on_the_screen_and_named_after_it(broken):
    assert "problem: reflex has failed" in on_the_screen([broken], ["reflex has failed: ZeroDivisionError"])


def test_plain_lines_name_a_failed_node_once_and_the_run_does_not_end_with_0(broken):
    with started("dca", "play", broken) as play:
        read_until(play, "problem: reflex has failed: ZeroDivisionError")
        assert "problem: reflex has failed" not in read_until(play, "no decider has answered")
        subprocess.run([BIN / "cams", "stop"], capture_output=True)
        assert "dca: " in play.stdout.read()
        assert play.wait() == 1


@pytest.fixture
def scratch(monkeypatch):
    """A temporary folder that an unprivileged server can enter."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        monkeypatch.setenv("TMPDIR", folder)
        yield folder


def of_this_test(scratch):
    """Told by their environment or arguments, which also finds one that was born as its parent died."""
    return [it for it in psutil.process_iter(["environ", "cmdline"]) if scratch in str(it.info)]


@pytest.mark.parametrize(
    ("sent", "children"),
    [(signal.SIGKILL, 1), (signal.SIGINT, 2), (signal.SIGKILL, 6), (signal.SIGTERM, 9)]
    + [(sent, None) for sent in (signal.SIGINT, signal.SIGHUP, signal.SIGKILL)],
)
def test_no_signal_at_any_moment_leaves_a_process_behind(scratch, sent, children):
    with started("dca", "play", "reflex", "--level", 99) as play:
        launcher = psutil.Process(play.pid)
        if children:
            wait_for(lambda: len(launcher.children(recursive=True)) >= children, "start-up to get that far")
        else:
            read_until(play, "reflex / ")
        family = launcher.children(recursive=True)
        assert children or "q2ded" in [it.name() for it in of_this_test(scratch)]
        play.send_signal(sent)
        assert play.wait() == (-sent if sent == signal.SIGKILL else 128 + sent)
        wait_for(lambda: not alive(family + of_this_test(scratch)), "every process to end", timeout=30)
        assert "Traceback" not in play.stdout.read()


def test_on_another_server_a_killed_body_rejoins_and_a_second_player_is_told_it_is_full():
    with started("dca", "server", "--level", 4, "--port", 0) as server:
        address = re.search(r"127\.0\.0\.1:\d+", read_until(server, "Serving")).group()
        with started("dca", "play", "reflex", "--server", address) as play:
            read_until(play, "reflex / ")
            assert "full" in run("dca", "play", "reflex", "--server", address, status=1).stderr

            client = cams.connect()
            tap = client.tap({"percept": [Percept]})
            episode = wait_for(lambda: tap.receive(1), "a percept")[-1].message.episode
            os.kill(client.ps().node("body").pid, signal.SIGKILL)
            wait_for(lambda: any(it.message.episode != episode for it in tap.receive(1)), "a new life")
            tap.close()
            wait_for(lambda: client.ps().node("body").restarts == 1, "the restart to be counted")


@needs_ipv6
def test_a_server_on_ipv6_passes_the_doctor_and_is_played_on():
    with started("dca", "server", "--level", 4, "--bind", "[::1]", "--port", 0) as server:
        address = re.search(r"\[::1\]:\d+", read_until(server, "Serving")).group()
        run("dca", "doctor", "--server", address)
        with started("dca", "play", "reflex", "--server", address) as play:
            read_until(play, "reflex / ")


def test_long_paths_as_clusters_set_them_hold_up_no_node_and_no_server(scratch, monkeypatch):
    (long := Path(scratch, "t" * (184 - len(scratch)))).mkdir(0o755)
    monkeypatch.setenv("DCA_Q2DED", str(find_server()))  # The new cache would have to fetch it.
    for name, folder in ("TMPDIR", long), ("CAMS_HOME", long / ("h" * 200)), ("DCA_CACHE", long / "cache"):
        monkeypatch.setenv(name, str(folder))
    with started("dca", "play", "human") as play:
        read_until(play, "entered level 1")
        run("cams", "stop")
        assert play.wait() == 0
    assert {path.name for path in long.iterdir()} == {"h" * 200, "cache"}


def test_a_damaged_memory_ends_the_run_with_its_name(cams_home):
    (path := cams_home / "saved/reflex/memory/memory.sqlite").parent.mkdir(parents=True)
    whole = (Path(__file__).parents[1] / "samples/memory-v1.sqlite").read_bytes()
    path.write_bytes(damaged := whole[:-4096] + bytes(4096))
    said = run("dca", "play", "reflex", status=1).stderr
    assert f"{path} is damaged" in said and "Traceback" not in said
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--level", 2, "--map", "x.bsp"], "give one of them"),
        (["--level", 101], "1 to 100"),
        (["--server", "127.0.0.1:http"], "HOST:PORT"),
        (["--game", "ut2004"], "add --server"),
        (["--game", "doom", "--server", "127.0.0.1"], "choose one of quake2, openarena, ut2004"),
        (["--game", "ut2004", "--server", "127.0.0.1:http"], "HOST:PORT"),
        (["--ut2004", "127.0.0.1", "--maps", "."], "leave out --maps"),
        (["--for", 0], "above 0"),
    ],
)
def test_bad_options_are_refused(arguments, complaint):
    assert complaint in run("dca", "play", "reflex", *arguments, status=2).stderr


def test_with_no_server_named_the_body_hosts_the_ladder():
    with cams.Runner(cams.load_society("reflex")) as runner:
        tap, levels = runner.tap({"percept": [Percept]}), set()
        wait_for(
            lambda: levels.update(it.message.level for it in tap.receive(1)) or len(levels) >= 2, "level 2"
        )
