"""Breakpoints, `cams debug` on a real terminal, log levels and timelines."""

import json
import logging
import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from msgspec.structs import replace

import cams
from tests.cams.agents import Counter, Frame, Proposal
from tests.cams.support import CAMS, is_unbroken, is_whole, knocks, next_action, node, society, until
from tests.cams.test_hosts import FarHost


class Stopper(Counter):
    """Does what the file `orders` says, once."""

    class Config(Counter.Config):
        orders: str = ""

    def start(self):
        self.log.debug("drew %s", self.random.random())

    def decide(self, frame: Frame) -> Proposal:
        orders = Path(self.config.orders)
        if orders.exists() and orders.read_text() == "always":
            breakpoint()
        elif sys.stdin.isatty() and orders.exists() and (order := orders.read_text()):
            orders.unlink()
            if order == "break":
                breakpoint()
            assert order != "raise", "told to fail"
        return Proposal(frame.number, self.config.text)


class Talker(Counter):
    def decide(self, frame: Frame) -> Proposal:
        self.log.info("info of %s", self.name)
        self.log.debug("debug of %s", self.name)
        return Proposal(frame.number)


class Staller(Counter):
    """Holds frame 5 until it is let go."""

    class Config(cams.Config):
        gate: str

    def decide(self, frame: Frame) -> Proposal:
        if frame.number == 5:
            until(Path(self.config.gate).exists)
        return Proposal(frame.number)

    def save(self):
        return None


class Terminal:
    def __init__(self, process, descriptor):
        self.process, self.descriptor, self.text = process, descriptor, ""

    def expect(self, text):
        def has_come():
            with suppress(OSError):  # The other end has gone.
                if select.select([self.descriptor], [], [], 0)[0]:
                    self.text += os.read(self.descriptor, 1 << 16).decode()
            return text in self.text

        try:
            until(has_come)
        except AssertionError:
            pytest.fail(f"no {text!r} in {self.text!r}")
        self.text = self.text.partition(text)[2]

    def type(self, text):
        os.write(self.descriptor, text.encode())


@contextmanager
def debugging(live, name):
    ours, theirs = pty.openpty()
    command = ["setsid", "--ctty", *CAMS, "debug", name]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd="/") as process:
        os.close(theirs)
        try:
            until(lambda: live.client.ps().node(name).state == "debugging")
            assert live.client.ps().node(name).pid == process.pid
            yield Terminal(process, ours)
        finally:
            process.kill()
            with suppress(OSError):
                os.close(ours)


@pytest.fixture
def orders(tmp_path):
    return tmp_path / "orders"


def stopping(orders):
    stopper = node(Stopper, 5, text="stopper", orders=str(orders))
    return society(0.05, {"period": 0.05}, stopper=stopper, other=Counter)


def is_back(client):
    return is_whole(client) and client.ps().node("stopper").restarts == 0


def test_a_breakpoint_with_no_terminal_is_passed_with_one_line_of_advice(orders):
    orders.write_text("always")
    with cams.launch(stopping(orders)) as live:
        until(lambda: live.client.ps().node("stopper").sent > 3)
        status = live.client.ps()
        assert status.node("stopper").restarts == 0
        assert "run `cams debug stopper`" in status.problems[0]
        [line] = live.client.logs("stopper")
        assert "test_debugging.py:" in line


def test_a_node_stops_in_the_terminal_with_its_state_while_the_rest_plays_on(orders):
    with cams.launch(stopping(orders).with_node("stopper", patience=2)) as live:
        client = live.client
        until(lambda: knocks(client, "stopper"))
        with debugging(live, "stopper") as terminal:
            orders.write_text("break")
            terminal.expect("(Pdb)")
            terminal.type("p 'first knock', self.knocks[0]\n")
            terminal.expect("('first knock', 1)")
            outlasted = client.ps().ticks.total + 65  # Longer than its patience.
            client.priority("other", 1)
            with pytest.raises(cams.CamsError, match="stopped in a debugger"):
                client.swap("stopper")
            until(lambda: client.ps().ticks.total > outlasted)
            next_action(live, lambda action: action.by == ("other",))
            terminal.type("self.config = self.Config('edited', orders=self.config.orders)\ncontinue\n")
            next_action(live, lambda action: action.text == "edited")
            assert is_unbroken(knocks(client, "stopper"))
            orders.write_text("break")
            terminal.expect("(Pdb)")
            terminal.type("q\n")
            terminal.expect("stopper has left this terminal")
            assert terminal.process.wait(30) == 0
        assert until(lambda: is_back(client)) and knocks(client, "stopper")[0] == 1
        next_action(live, lambda action: action.text == "stopper")


def test_the_node_is_given_back_however_the_terminal_ends(orders):
    with cams.launch(stopping(orders)) as live:
        client = live.client
        with debugging(live, "stopper") as terminal:
            had = until(lambda: knocks(client, "stopper"))
            terminal.type("\x03")
            assert terminal.process.wait(30) == 0
        until(lambda: is_back(client))
        assert knocks(client, "stopper")[: len(had)] == had
        with debugging(live, "stopper") as terminal:
            orders.write_text("break")
            terminal.expect("(Pdb)")
            os.close(terminal.descriptor)
            terminal.process.wait(30)
        until(lambda: is_back(client))
        with debugging(live, "stopper") as terminal:
            orders.write_text("raise")
            terminal.expect("told to fail")
            terminal.expect("(Pdb)")
            until(lambda: is_back(client))
            terminal.type("p order * 2\n")
            terminal.expect("raiseraise")
        with debugging(live, "stopper") as terminal:
            terminal.process.send_signal(signal.SIGKILL)
        until(lambda: is_back(client))
        with debugging(live, "stopper") as terminal:
            client.stop(strict=True)
            assert terminal.process.wait(30) == 0


def test_log_levels_are_set_at_the_launch_and_changed_live(call, monkeypatch):
    monkeypatch.setenv("CAMS_LOG", "warning, a=INFO")
    with cams.launch(society(a=Talker, b=Talker)) as live:

        def said():
            return {line.partition(": ")[2] for line in live.client.logs()}

        until(lambda: knocks(live.client, "b") and "info of a" in said())
        assert said() == {"info of a"}
        call("log-level", "debug", "b")
        until(lambda: "debug of b" in said())
        assert "debug of a" not in said()
        assert "did you mean 'debug'" in call("log-level", "debg", code=2)
        assert "unknown node" in call("log-level", "debug", "c", code=2)


def test_a_level_for_a_node_that_is_not_there_is_refused(call, monkeypatch):
    monkeypatch.setenv("CAMS_LOG", "")  # The command sets it, and this puts it back.
    assert "did you mean 'reflex'" in call("run", "reflex", "--log", "reflx=debug", code=2)


def test_a_runner_s_nodes_log_to_standard_error_unless_the_program_has_set_logging_up(
    capsys, caplog, monkeypatch
):
    def play():
        with cams.Runner(cams.Society.of({"a": Talker}, name="bot")) as live:
            live.inject("a", Frame(1))
        return tuple(capsys.readouterr())

    with monkeypatch.context() as bare:
        bare.setattr(logging.root, "handlers", [])
        assert play() == ("", "bot/a: info of a\n")
        logging.getLogger("cams").setLevel(logging.WARNING)
        try:
            assert play() == ("", "")
        finally:
            logging.getLogger("cams").setLevel(logging.NOTSET)
        bare.setenv("CAMS_LOG", "debug")
        cams.check_agent(Talker, [Frame(1)])
        assert "alone/Talker: debug of Talker" in capsys.readouterr().err
        assert play() == ("", "bot/a: info of a\nbot/a: debug of a\n")
        bare.setenv("CAMS_LOG", "loud")
        with pytest.raises(cams.SocietyError, match="CAMS_LOG: unknown log level 'loud'"):
            play()
    assert (play(), caplog.messages) == (("", ""), [])
    with caplog.at_level(logging.INFO):
        assert (play(), caplog.messages) == (("", ""), ["info of a"])


def test_a_stall_is_listed_and_its_tick_shows_who_worked_and_who_waited(tmp_path, call):
    gate = tmp_path / "gate"
    with cams.launch(society(0.1, {"period": 0.1}, slow=node(Staller, gate=str(gate)))) as live:
        client = live.client
        until(lambda: client.ps().ticks.total > 9)
        gate.touch()
        until(
            lambda: any(
                it.tick == 5 and "slow worked past its deadline" in it.reasons for it in client.late_ticks()
            )
        )
        calls = {(each.node, each.handler): each for each in client.timeline(5).calls if each.tick == 5}
        stall = calls["slow", "decide"]
        assert stall.sender == "relay"
        assert stall.worked > 0.3 > stall.deadline == 0.1
        assert calls["relay", "relay"].ended <= stall.got < calls["action", "choose"].got
        skipped = client.timeline(7)
        assert "slow did not answer in time" in skipped.reasons
        assert ("slow", 5) in {(each.node, each.tick) for each in skipped.calls}
        assert "of tick 5" in call("timeline", 7)
        assert "tick 5 at " in call("timeline", "-n", 100)
        shown = json.loads(call("timeline", 5, "--json"))
        assert shown["timeline"]["tick"] == 5 in [each["tick"] for each in shown["late"]]
        assert "is not known" in call("timeline", 10**6, code=2)


def test_late_ticks_outlast_the_others_and_another_host_s_clock_is_not_believed():
    from cams._attention.history import REPORTS, History
    from cams._wire.control import Activity, Span
    from cams._wire.packets import encode

    built = society().edited("counter", host="far")
    history, skew = History(), 500.0
    for tick in range(10, 10 * (REPORTS + 20), 10):
        at, lapses = float(tick), [(20, "overran", "counter")] * (tick == 20)
        opening = Span(tick, "beat", "", at, 0.0, None, at, at + 0.25)
        far = Span(tick, "decide", "relay", at + skew, 0.5, at + 0.5, at + skew + 0.75, at + skew + 2)
        history.add("world", Activity(tick, tick, encode([opening])))
        history.add("counter", Activity(tick, tick, encode([far]), lapses))
    assert history.timeline(100, built, "world") is None
    call = history.timeline(20, built, "world").calls[-1]
    assert (call.node, call.got, call.waited, call.worked) == ("counter", 0.5, 0.25, 1.25)


def test_a_far_node_has_the_seed_a_timeline_and_a_debugger_on_its_own_host(
    tmp_path, orders, call, monkeypatch
):
    with FarHost(tmp_path / "far").serving() as far:
        hosts = {"game": cams.Host("127.0.0.1", local=True), "ai": cams.Host(far.address)}
        built = replace(stopping(orders), hosts=hosts).with_node("stopper", host="ai").with_seed(3)
        monkeypatch.setenv("CAMS_LOG", "debug")
        with cams.launch(built) as live:
            client = live.client
            drawn = str(Stopper.create(name="stopper", seed=3).random.random())
            until(lambda: any(drawn in line for line in client.logs("stopper")))
            tick = until(lambda: client.state_and_tick("stopper")[1])
            until(lambda: client.ps().ticks.total > tick + 25)
            assert "stopper" in [each.node for each in client.timeline(tick).calls]
            assert "cams move stopper game" in call("debug", "stopper", code=2)
            with far.being_there(), debugging(live, "stopper") as terminal:
                orders.write_text("break")
                terminal.expect("(Pdb)")
                terminal.type("q\n")
                assert terminal.process.wait(30) == 0
            until(lambda: is_back(client))
