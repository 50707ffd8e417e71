"""What was learned or scored is not lost, or the user is told: closed terminals, kills and full disks."""

import fcntl
import json
import os
import pty
import resource
import signal
import termios
from contextlib import contextmanager

import pytest

import cams
from dca_nodes.evaluation.duel.results import read_scores
from dca_nodes.evaluation.trials.results import read_results
from dca_nodes.learning.falcon import load
from dca_nodes.nodes.falcon import network_in
from tests.console_support import write_trace
from tests.dca_support import read_until, run, started, wait_for

LONG_DUEL = "dca", "duel", "falcon", "reflex", "--minutes", 10_000


def lessons(network):
    return sum(rule.updates for rule in network.rules())


def kept_lessons():
    return lessons(network_in(cams.saved_state("falcon", "behaviour")))


def written_lessons(folder):
    return lessons(load(folder / "1-falcon-behaviour.safetensors"))


def fill_the_disk(process):
    """For that process alone, and with no need of root: no file of its own may grow."""
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, 0))


@contextmanager
def in_a_terminal(*command, until):
    """Runs the command in a terminal of its own, which is closed once `until` holds."""
    terminal, far_end = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), far_end)

    def is_time():
        try:
            os.read(terminal, 65536)
        except BlockingIOError:
            assert process.poll() is None
        return until()

    with started(
        *command,
        before=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),
        env=os.environ | {"TERM": "xterm"},
        **streams,
    ) as process:
        os.close(far_end)
        os.set_blocking(terminal, False)
        wait_for(is_time, "the moment to close the terminal")
        os.close(terminal)
        yield process


@pytest.mark.parametrize("pace", [[], ["--real-time"]])
def test_closing_the_terminal_of_a_duel_keeps_its_results_and_its_learning(tmp_path, pace):
    command = *LONG_DUEL, *pace, "--keep", "--out", tmp_path
    with in_a_terminal(*command, until=(tmp_path / "scores.json").exists) as duel:
        wait_for((tmp_path / "curves.png").exists, "the last of the results")
        duel.send_signal(signal.SIGHUP)  # As when the shell ends in its turn.
        assert duel.wait() == 128 + signal.SIGHUP
    assert read_scores(tmp_path).minutes > 0
    assert kept_lessons() >= written_lessons(tmp_path) > 0


def test_closing_the_terminal_of_a_trial_ends_it_in_good_order(tmp_path):
    command = "dca", "trial", "reflex", "--limit", 5, "--jobs", 1, "--out", tmp_path
    with in_a_terminal(*command, until=(tmp_path / "results.json").exists) as trial:
        assert trial.wait() == 128 + signal.SIGHUP
    assert read_results(tmp_path / "results.json").levels


def test_under_nohup_a_duel_goes_on_and_a_kill_leaves_all_that_it_had_reported(tmp_path):
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    with started(*LONG_DUEL, "--out", tmp_path, before=nohup) as duel:
        read_until(duel, "minute 1:")
        duel.send_signal(signal.SIGHUP)
        minute = int(read_scores(tmp_path).minutes) + 1
        read_until(duel, f"minute {minute}:")
    assert read_scores(tmp_path).minutes >= minute
    assert written_lessons(tmp_path) > 0


def test_a_killed_duel_has_kept_what_it_learned_and_the_next_goes_on_from_there(tmp_path):
    with started(*LONG_DUEL, "--keep", "--out", tmp_path / "first") as duel:
        read_until(duel, "minute 1:")
        reported = written_lessons(tmp_path / "first")
        wait_for(
            lambda: cams.saved_state("falcon", "behaviour") and kept_lessons() >= reported, "a checkpoint"
        )
    run("dca", "duel", "falcon", "reflex", "--minutes", 0.05, "--keep", "--out", tmp_path / "next")
    assert written_lessons(tmp_path / "next") >= reported > 0


def test_while_falcon_plays_no_duel_may_keep_and_all_that_keeps_nothing_runs(tmp_path):
    brief_duel = "dca", "duel", "falcon", "reflex", "--minutes", 0.02, "--out", tmp_path / "duel"
    with started("dca", "play", "falcon", "--map", "courtyard") as play:
        read_until(play, "entered")
        for pace in [], ["--real-time"]:
            said = run(*brief_duel, "--keep", *pace, status=2).stderr
            assert "falcon" in said and "Traceback" not in said
            assert not (tmp_path / "duel").exists()
        run(*brief_duel)
        options = "--levels", "1-2", "--limit", 0.5, "--jobs", 2, "--out", tmp_path / "trial"
        run("dca", "trial", "falcon", "--processes", *options)
        assert "keeps nothing" in run("dca", "play", "falcon", "--for", 0.1).stdout
        run("cams", "stop")
        assert play.wait() == 0


def test_while_a_duel_keeps_falcons_learning_it_cannot_play(tmp_path):
    with started(*LONG_DUEL, "--keep", "--out", tmp_path) as duel:
        wait_for((tmp_path / "scores.json").exists, "the duel to be under way")
        assert "falcon" in run("dca", "play", "falcon", "--for", 1, status=2).stderr
        duel.terminate()
        assert duel.wait() == 128 + signal.SIGTERM
    assert kept_lessons() == written_lessons(tmp_path)


def test_trials_side_by_side_write_no_kept_state(tmp_path, cams_home):
    run("dca", "trial", "falcon", "--levels", "1-2", "--limit", 1, "--jobs", 2, "--out", tmp_path / "out")
    assert not list(cams_home.rglob("state*"))


def test_on_a_full_disk_a_duel_warns_plays_on_and_still_prints_its_scores(tmp_path):
    with started(*LONG_DUEL, "--out", tmp_path, "--json") as duel:
        read_until(duel, "minute 1:")
        fill_the_disk(duel)
        assert f"cannot write the result {tmp_path}" in read_until(duel, "The duel goes on")
        duel.terminate()
        said = duel.stdout.read().splitlines()
        assert duel.wait() == 1
    (report,) = (json.loads(line) for line in said if line.startswith("{"))
    assert report["minutes"] > read_scores(tmp_path).minutes >= 1
    assert any(line.endswith("make room, or choose another --out") for line in said)


def test_training_names_the_checkpoint_that_a_full_disk_refused(tmp_path):
    trace, out = write_trace(tmp_path / "walk.jsonl"), tmp_path / "out"
    with started(
        "dca", "train", "bpnn-paper", trace, "--epochs", 10_000, "--error", 0, "--out", out
    ) as train:
        wait_for((out / "checkpoint.safetensors").exists, "a checkpoint")
        fill_the_disk(train)
        said = train.stdout.read()
        assert train.wait() == 1
    assert f"cannot write {out}/checkpoint.safetensors" in said and "Traceback" not in said
