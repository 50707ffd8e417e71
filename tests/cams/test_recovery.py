"""Real processes that die, and what is left afterwards."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import cams
from cams._society.file import to_toml
from cams._tap import ProcessTap
from tests.cams.agents import Action, Counter, Faulty, Frame, World
from tests.cams.support import (
    ROOT,
    collect,
    is_unbroken,
    is_whole,
    knocks,
    next_action,
    node,
    processes_of,
    society,
    started,
    until,
)

FREE = {"period": 0.02}


@pytest.mark.parametrize("victim", ["node", "spawner", "zygote", "bootstrap"])
def test_a_killed_node_returns_with_its_state_settings_links_and_retained_input(victim, cams_home):
    with cams.launch(society(world=FREE, counter=node(Counter, text="mine", ballast=2 << 20))) as live:
        client = live.client
        before = until(lambda: knocks(client))
        file = cams_home / "run/society/checkpoints/counter/state.cams"
        until(lambda: (saved := cams.read_state(file)) and len(saved.state["knocks"]) >= len(before))
        process = psutil.Process(client.ps().node("counter").pid)
        [process, *process.parents()][["node", "spawner", "zygote", "bootstrap"].index(victim)].kill()
        until(lambda: client.ps().node("counter").pid not in (None, process.pid) and is_whole(client))
        assert next_action(live, lambda action: action.by).text == "mine"
        assert knocks(client)[: len(before)] == before
        until(lambda: client.ps().node("counter").status == "meadow")
        until(lambda: sum(each.name().startswith("cams:") for each in processes_of(cams_home)) == 5)
    until(lambda: not processes_of(cams_home))


def test_a_restarted_source_numbers_its_ticks_higher_and_they_are_answered():
    with cams.launch(society(world=FREE)) as live:
        tap = live.tap({"action": [Action]})
        os.kill(live.client.ps().node("world").pid, signal.SIGKILL)
        actions = collect(tap, lambda seen: sum(it.tick > 10**9 and bool(it.message.by) for it in seen) > 5)
        ticks = [each.tick for each in actions]
        assert ticks == sorted(ticks)


def test_play_goes_on_without_attention_which_returns_and_adopts_the_nodes():
    with cams.launch(society(world={"lockstep": True, "period": 0.005})) as live:
        before, tap = live.client.ps(), live.tap({"world": [Frame]})
        os.kill(before.attention.pid, signal.SIGSTOP)
        tap.receive()
        collect(tap, lambda seen: len(seen) > 20)
        os.kill(before.attention.pid, signal.SIGKILL)
        until(lambda: is_whole(live.client))
        after = live.client.ps()
        assert after.attention.restarts == 1
        assert [each.pid for each in after.nodes] == [each.pid for each in before.nodes]


def test_a_running_node_has_a_pid_however_slow_the_process_that_forked_it(tmp_path):
    gate, file = tmp_path / "gate", tmp_path / "quick.py"
    os.mkfifo(gate)
    file.write_text(
        "import os, pathlib, psutil\n"
        "from tests.cams.agents import Counter\n"
        "if psutil.Process().name() == 'keep:counter':\n"  # This process imports the file too.
        f"    os.register_at_fork(after_in_parent=pathlib.Path({str(gate)!r}).read_text)\n"
    )
    with cams.launch(cams.Society.of({"counter": f"{file}:Counter"})) as live, gate.open("w"):
        pid = live.client.ps().node("counter").pid
        assert pid and psutil.Process(pid).name() == "cams:counter"


def test_a_swap_is_finished_by_the_attention_that_replaces_a_killed_one(tmp_path):
    gate, file = tmp_path / "gate", tmp_path / "slow.py"
    os.mkfifo(gate)
    file.write_text(
        "from tests.cams import agents\n"
        "class Counter(agents.Counter):\n"
        "    def restore(self, state, version):\n"
        f"        open({str(gate)!r}).read()\n"
        "        super().restore(state, version)\n"
    )
    with cams.launch(society(world=FREE)) as live, ThreadPoolExecutor() as pool:
        swap = pool.submit(live.client.swap, "counter", f"{file}:Counter")
        with gate.open("w"):
            os.kill(live.client.ps().attention.pid, signal.SIGKILL)
        swap.result()
        assert live.client.ps().node("counter").agent.endswith("slow.py:Counter")
        assert is_unbroken([0, *knocks(live.client)])


def test_a_crash_loop_ends_in_failure_holds_up_no_tick_and_is_mended_by_a_restart(tmp_path):
    trigger = tmp_path / "crash"
    with cams.launch(
        society(world=FREE, counter=Counter, faulty=node(Faulty, 9, trigger=str(trigger)))
    ) as live:
        client = live.client
        trigger.touch()
        until(lambda: client.ps().node("faulty").state == "failed")
        assert client.ps().node("faulty").restarts == 6
        assert "ZeroDivisionError: fault in decide" in client.ps().node("faulty").error
        assert any("in misbehave" in line for line in client.logs("faulty"))
        assert next_action(live, lambda action: action.by).by == ("counter",)
        trigger.unlink()
        client.restart("faulty")
        assert next_action(live, lambda action: action.text == "faulty")


def test_kept_state_is_saved_at_the_end_and_restored_by_the_next_run():
    kept = society(world={"lockstep": True, "frames": 30}).with_node("counter", keep=True)
    for _ in range(2):
        with cams.launch(kept) as live:
            assert live.wait(60)
    assert cams.saved_state("society", "counter").state["knocks"] == 2 * list(range(1, 31))


@pytest.mark.parametrize(
    ("config", "error", "text"),
    [
        ({"when": "start"}, cams.CamsError, "(?s)faulty did not start: Traceback.*fault in start"),
        ({"when": "start", "fault": "exit"}, cams.CamsError, "exited with code 3"),
        ({"when": "decide", "fault": "fatal"}, cams.Fatal, "^the server is full$"),
    ],
)
def test_a_failure_reaches_the_launcher_and_leaves_no_process(config, error, text, cams_home):
    with pytest.raises(error, match=text), cams.launch(society(faulty=node(Faulty, **config))) as live:
        collect(live.tap({"world": [Frame]}), lambda seen: False)
    assert not processes_of(cams_home)


def test_a_failure_is_told_to_whoever_asks_after_the_end(tmp_path):
    faulty = node(Faulty, fault="fatal", trigger=str(tmp_path / "crash"))
    with cams.launch(society(world=FREE, faulty=faulty)) as live:
        (tmp_path / "crash").touch()
        until(lambda: not live.running)
        with pytest.raises(cams.Fatal, match="the server is full"):
            live.client.ps()
        with ProcessTap(live.client.run, {"world": [Frame]}, lossless=True) as tap, pytest.raises(cams.Fatal):
            tap.receive()


def test_a_node_that_will_not_stop_is_killed(cams_home):
    with cams.launch(cams.Society.of({"stubborn": node(Faulty, when="stop", fault="hang")})):
        assert processes_of(cams_home)
    assert not processes_of(cams_home)


@pytest.mark.parametrize(
    ("number", "processes"),
    [
        (signal.SIGKILL, 2),
        (signal.SIGKILL, 4),
        (signal.SIGKILL, 7),
        (signal.SIGKILL, 10),
        (signal.SIGINT, 3),
        (signal.SIGTERM, 10),
    ],
)
def test_no_process_outlives_a_launcher_that_is_ended_at_any_stage(number, processes, tmp_path, cams_home):
    file = tmp_path / "society.toml"
    file.write_text(
        to_toml(cams.Society.of({"world": node(World, child=True), "counter": Counter}, ["world -> counter"]))
    )
    with started("run", file, cwd=ROOT) as launcher:
        until(lambda: len(processes_of(cams_home)) >= processes)
        launcher.send_signal(number)
        assert launcher.wait(60) == (-number if number == signal.SIGKILL else 0)
    until(lambda: not processes_of(cams_home))
    assert cams.running_societies() == []


def test_whoever_asks_after_the_end_is_told_that_the_launcher_was_killed(tmp_path):
    (file := tmp_path / "society.toml").write_text(to_toml(cams.Society.of({"counter": Counter})))
    with started("run", file, cwd=ROOT) as launcher:
        until(cams.running_societies)
        until(lambda: not cams.connect().ps().is_starting)
        client = cams.connect()
        launcher.kill()
    while client.running:  # With no pause, since the cause must be known from the first moment.
        pass
    with pytest.raises(cams.CamsError, match="the command that ran it was killed"):
        client.ps()


def test_a_tmpdir_too_long_for_a_socket_is_passed_over(tmp_path, monkeypatch):
    (long := tmp_path / ("t" * 185)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long))
    with cams.launch(society(world=FREE)) as live:
        assert next_action(live, lambda action: action.by)


def test_societies_run_side_by_side_and_open_no_tcp_port():
    alone = cams.Society.of({"counter": Counter})
    with cams.launch(alone) as first, cams.launch(alone) as second:
        assert cams.running_societies() == [first.name, second.name] == ["society", "society-2"]
        assert not [
            each for child in psutil.Process().children(recursive=True) for each in child.net_connections()
        ]
        with pytest.raises(cams.SocietyError, match="--society"):
            cams.connect()
        cams.connect("society").stop()
        assert is_whole(cams.connect())
