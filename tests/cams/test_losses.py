"""Nothing that was learned is lost, or else the user is told. On one host; test_far.py has the rest."""

import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import cams
from cams._node.core import INBOX_LIMIT
from cams._society.file import to_toml
from cams._state import kept_path, write_state
from tests.cams.agents import Abstainer, Bearer, Counter, Faulty, Flood, Knock, Learner
from tests.cams.support import ROOT, command, is_unbroken, next_action, node, society, started, until

FREE = {"period": 0.02}


def kept(**counter):
    return society(world=FREE, **counter).with_node("counter", keep=True, checkpoint=0.05)


def kept_knocks():
    saved = cams.saved_state("society", "counter")
    return saved.state["knocks"] if saved else []


def file_of(built, folder):
    (folder / "society.toml").write_text(to_toml(built))
    return folder / "society.toml"


@pytest.mark.parametrize(
    ("first", "second"), [(cams.launch, cams.Runner), (cams.Runner, cams.launch), (cams.Runner, cams.Runner)]
)
def test_a_second_writer_of_kept_state_is_refused_until_the_first_has_ended(first, second):
    refusal = "another run of society is keeping what counter learns, in .*state.cams"
    with first(kept()), pytest.raises(cams.SocietyError, match=refusal), second(kept()):
        pass
    with second(kept()) as live:
        assert live.running


def test_a_second_launch_says_that_it_keeps_nothing():
    with cams.launch(kept()), cams.launch(kept()) as second:
        assert "what counter learns is not kept" in until(lambda: second.client.ps().problems)[0]


def test_a_runner_saves_as_it_goes_and_names_the_file_that_it_cannot_write():
    with cams.Runner(kept()) as live:
        until(lambda: live.step(0.1) or kept_knocks())
    shutil.rmtree(folder := kept_path("society", "counter").parent)
    with pytest.raises(cams.CamsError, match=r"counter was not saved: .*state.cams"), cams.Runner(kept()):
        shutil.rmtree(folder)
        folder.write_text("in the way")


@pytest.fixture
def small_disk(cams_home):
    cams_home.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=2m", "none", cams_home], capture_output=True
    ).returncode:
        assert not os.environ.get("CI"), "CI must be able to mount a tmpfs"
        pytest.skip("a disk to fill needs root")
    yield cams_home
    subprocess.run(["umount", "--lazy", cams_home], check=True)


def test_a_full_disk_is_named_by_the_launcher_ps_logs_and_stop(small_disk, tmp_path):
    file = file_of(kept(counter=node(Learner, ballast=50_000)), tmp_path)
    complaint = "the state of counter was not saved: cannot write"
    with started("run", file, cwd=ROOT) as launcher:
        until(kept_knocks)

        def fill():
            subprocess.run(f"cat /dev/zero >> {small_disk}/filler", shell=True, capture_output=True)
            return any(complaint in each for each in cams.connect().ps().problems)

        until(fill)
        assert next(line for line in launcher.stderr if line.startswith(f"cams: {complaint}"))
        assert "No space left" in command("ps").stdout
        assert complaint in command("logs").stderr
        until(fill)
        stopped = command("stop")
        assert (stopped.returncode, complaint in stopped.stderr, launcher.wait(60)) == (1, True, 1)
    assert complaint in command("logs").stderr
    assert is_unbroken(kept_knocks())


@pytest.mark.parametrize("seconds", [0.001, 0.1])
def test_a_node_that_is_behind_is_saved_swapped_and_stopped_with_all_that_it_handled(seconds, tmp_path):
    count, tally = 90_000, tmp_path / "tally"
    nodes = {"flood": node(Flood, count=count), "bearer": node(Bearer, seconds=seconds, tally=str(tally))}
    behind = cams.Society.of(nodes, ["flood -> bearer"]).with_node("bearer", keep=True, checkpoint=0.1)
    with cams.launch(behind, paused=True) as live:
        live.client.resume("bearer")
        live.client.resume("flood")
        until(lambda: live.client.ps().node("flood").sent == count)
        before = len(live.client.state("bearer").state)
        until(lambda: len(cams.saved_state("society", "bearer").state) > before)
        live.client.swap("bearer")
        stopped = command("stop")
    handled = cams.saved_state("society", "bearer").state
    assert handled == list(range(1, int(tally.read_text()) + 1))
    assert (stopped.returncode, stopped.stderr) == (
        0,
        f"bearer stopped with {count - len(handled):,} events unhandled\n",
    )


@pytest.mark.parametrize(("count", "size"), [(20_000, 4000), (INBOX_LIMIT + 2690, 0)])
def test_a_paused_node_hands_over_all_that_it_holds_and_counts_what_it_could_not_hold(count, size):
    built = cams.Society.of(
        {"flood": node(Flood, count=count, size=size), "bearer": Bearer}, ["flood -> bearer"]
    )
    with cams.launch(built, paused=True) as live:
        client = live.client
        client.resume("flood")
        until(lambda: client.ps().node("flood").sent == count)
        client.swap("bearer")
        client.resume("bearer")
        status = until(lambda: (it := client.ps().node("bearer")).handled + it.dropped >= count and it)
        assert (status.handled, status.dropped) == (min(count, INBOX_LIMIT), max(0, count - INBOX_LIMIT))
        assert is_unbroken(client.state("bearer").state)


def test_the_events_that_a_node_held_when_it_died_count_as_dropped():
    built = cams.Society.of({"flood": node(Flood, count=300), "bearer": Bearer}, ["flood -> bearer"])
    with cams.launch(built, paused=True) as live:
        live.client.resume("flood")
        until(lambda: live.client.ps().node("flood").sent == 300)
        for priority in (1, 2):  # Each is acknowledged by a report.
            live.client.priority("bearer", priority)
            live.client.deadline("bearer", priority / 100)
        os.kill(live.client.ps().node("bearer").pid, signal.SIGKILL)
        until(lambda: live.client.ps().node("bearer").restarts)
        assert live.client.ps().node("bearer").dropped == 300


class Stubborn(Counter):
    """Hangs in the call after the file named by `text` appears."""

    patience = 3600

    def hear(self, knock: Knock) -> None:
        super().hear(knock)
        if Path(self.config.text).exists():
            Path(self.config.text).unlink()
            os.kill(os.getpid(), signal.SIGSTOP)
            os._exit(9)


def test_a_kept_node_that_dies_before_its_last_save_is_named(tmp_path, caplog):
    built = kept(counter=node(Stubborn, text=str(tmp_path / "hang")))
    lost = "what counter learned after its last checkpoint was not saved"
    for strict in (False, True):
        try:
            with cams.launch(built, strict=strict):
                (tmp_path / "hang").touch()
                until(lambda: not (tmp_path / "hang").exists())
        except cams.CamsError as error:
            assert (strict, lost in str(error)) == (True, True)
        else:
            assert (strict, lost in caplog.text) == (False, True)


class Forgetful(Counter):
    def save(self):
        if Path(self.config.text).exists():
            raise OSError("no state today")
        return super().save()


def test_a_removal_whose_last_save_fails_says_so_and_so_does_the_end(tmp_path):
    built = kept(counter=node(Forgetful, text=str(tmp_path / "fail"))).with_node("counter", checkpoint=3600)
    with pytest.raises(cams.CamsError, match="was not saved"), cams.launch(built, strict=True):
        until(kept_knocks)
        (tmp_path / "fail").touch()
        removed = command("remove", "counter")
        assert (removed.returncode, "was not saved: OSError: no state today" in removed.stderr) == (1, True)


def test_a_node_whose_kept_state_another_run_holds_is_not_added():
    with cams.Runner(kept()), cams.launch(society(world=FREE, mute=Abstainer)) as live:
        with pytest.raises(cams.SocietyError, match="another run of society"):
            live.client.add("counter", Counter, links=("relay -> counter -> action",), keep=True)
        assert live.client.society().nodes == live.society.nodes


def test_attention_outwaits_a_disk_that_is_slower_than_its_own_patience(cams_home):
    with cams.launch(kept().with_node("counter", checkpoint=3600)) as live, ThreadPoolExecutor() as pool:
        before = until(kept_knocks)
        attention = live.client.ps().attention.pid
        last = next_action(live, lambda action: action.number > before[-1]).number
        # The writer reads the checkpoint that it replaces, and a pipe holds it there.
        (path := kept_path("society", "counter")).unlink()
        os.mkfifo(path)
        stopping = pool.submit(live.client.stop, strict=True)
        with path.open("wb"):
            hung_at = time.monotonic() + 7
            until(lambda: time.monotonic() > hung_at or not psutil.pid_exists(attention))
            assert psutil.pid_exists(attention)
        stopping.result()
    assert last in kept_knocks()


def test_a_bootstrap_that_is_killed_as_the_society_stops_is_a_failure(tmp_path):
    stuck = node(Faulty, when="stop", fault="hang")
    with started("run", file_of(kept(stuck=stuck, counter=Counter), tmp_path), cwd=ROOT) as launcher:
        launcher.stdout.readline()
        counter, [bootstrap] = (
            cams.connect().ps().node("counter").pid,
            psutil.Process(launcher.pid).children(),
        )
        launcher.send_signal(signal.SIGINT)
        until(lambda: not psutil.pid_exists(counter))
        bootstrap.kill()
        assert (launcher.wait(60), "killed as it stopped" in launcher.stderr.read()) == (1, True)


def test_a_run_in_which_a_node_failed_for_good_exits_with_1(tmp_path):
    faulty = node(Faulty, trigger=str(tmp_path / "crash"))
    with started("run", file_of(society(world=FREE, faulty=faulty), tmp_path), cwd=ROOT) as launcher:
        launcher.stdout.readline()
        (tmp_path / "crash").touch()
        until(lambda: cams.connect().ps().node("faulty").state == "failed")
        launcher.send_signal(signal.SIGINT)
        assert launcher.wait(60) == 1
        assert "cams: faulty has failed for good: ZeroDivisionError" in launcher.stderr.read()


def test_falling_back_to_the_checkpoint_before_is_logged():
    path = kept_path("society", "counter")
    for _ in range(2):
        write_state(path, cams.SavedState("Counter", 1, b"\x81\xa6knocks\x91\x07"))
    path.write_bytes(path.read_bytes()[:-1])
    with cams.launch(kept()) as live:
        assert live.client.state("counter").state["knocks"][0] == 7
        until(lambda: any(f"{path} is damaged or missing; using the" in line for line in live.client.logs()))
