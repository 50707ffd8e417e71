"""Changing a society of real processes while it runs."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from msgspec.structs import replace

import cams
from tests.cams.agents import Abstainer, Acted, Action, Counter, Endless, Faulty, Frame, Proposal
from tests.cams.support import (
    code_blocks,
    collect,
    is_unbroken,
    is_whole,
    knocks,
    next_action,
    node,
    society,
    until,
)

PACED = {"lockstep": True, "period": 0.005}
EDITABLE = """\
from tests.cams import agents

class Counter(agents.Counter):
    def decide(self, frame) -> agents.Proposal:
        return agents.Proposal(frame.number, "one " + self.config.text)
"""


def test_a_hundred_swaps_in_a_row_miss_no_tick_answer_none_twice_and_lose_no_event():
    with (
        cams.launch(society(world=PACED | {"period": 0.02}), paused=True) as live,
        ThreadPoolExecutor() as pool,
    ):
        client, tap = live.client, live.tap({"world": [Acted], "counter": [Proposal]})
        live.resume()
        swaps = pool.submit(lambda: [client.swap(("counter", "relay", "action")[n % 3]) for n in range(100)])
        seen = collect(tap, lambda _: swaps.done(), timeout=280)
        swaps.result()
        heard, status = knocks(client), client.ps()
    actions = [each.message.action for each in seen if each.node == "world"]
    assert is_unbroken([0] + [action.number for action in actions])
    assert is_unbroken(
        [0, *sorted(each.message.number for each in seen if each.node == "counter")][: len(actions)]
    )
    assert is_unbroken([0, *heard])
    assert len(heard) >= len(actions) > 100  # Each verification takes ticks, however fast the machine.
    assert (status.ticks.missed, sum(each.dropped + each.stale + each.restarts for each in status.nodes)) == (
        0,
        0,
    )


def test_no_event_is_lost_when_neighbours_are_swapped_together_under_a_source_that_does_not_wait():
    with cams.launch(society(world={"period": 0.001})) as live:
        for number in range(5):
            target = live.client.society().configure("counter", text=str(number))
            live.client.apply(target.with_node("relay", checkpoint=number + 10))
        assert is_unbroken([0, *knocks(live.client)])
        assert next_action(live, lambda action: action.by).text == "4"


def test_a_swap_loads_edited_code_with_the_state_and_a_bad_edit_leaves_the_old_node_playing(tmp_path):
    file = tmp_path / "edited.py"
    with cams.launch(society(world=PACED, counter=node(Counter, text="kept"))) as live:
        client = live.client
        for word in ("one", "two"):
            file.write_text(EDITABLE.replace("one", word))
            client.swap("counter", f"{file}:Counter")
            assert next_action(live).text == f"{word} kept"
        pid = client.ps().node("counter").pid
        for addition, complaint in [
            ("1 / 0", r'edited.py", line 6.*ZeroDivisionError'),
            ("    def start(self): [][1]", r"line 6, in start.*IndexError"),
            ("    def restore(self, state, version): state['absent']", r"line 6, in restore.*KeyError"),
            ("Counter = agents.Chooser", "no type in common"),
        ]:
            file.write_text(EDITABLE + addition)
            with pytest.raises(cams.CamsError, match=f"(?s){complaint}"):
                client.swap("counter")
            assert next_action(live).text == "two kept"
        with pytest.raises(cams.SocietyError, match="did you mean 'text'"):
            client.swap("counter", Counter, txet="x")
        assert client.ps().node("counter").pid == pid
        assert is_unbroken([0, *knocks(client)])
        assert until(lambda: client.ps().node("counter").status) == "meadow"


def test_what_a_node_learned_outlasts_a_stand_in_and_its_removal():
    with cams.launch(society(world=PACED).with_node("counter", keep=True, checkpoint=1000)) as live:
        client = live.client
        before = until(lambda: knocks(client))
        client.swap("counter", Abstainer)
        client.swap("counter", Counter)
        assert knocks(client)[: len(before)] == before
        last = next_action(live, lambda action: action.by).number
        client.remove("counter")
    assert last in cams.saved_state("society", "counter").state["knocks"]


def test_each_operation_holds_when_it_returns():
    with cams.launch(society(world=PACED)) as live:
        client = live.client

        def now():
            """An action from a tick that opened after this call."""
            first = next_action(live)
            return next_action(live, lambda action: action.number > first.number + 1)

        def has_joined(name):
            """Until a newcomer has ended a tick it is waited for only briefly, so it may miss some."""
            return is_whole(client) and next_action(live, lambda action: name in action.by)

        client.add("rival", Counter, links=("relay -> rival -> action",), priority=5, config={"text": "new"})
        assert has_joined("rival")
        assert (now().by, now().text) == (("rival", "counter"), "new")
        client.priority("rival", -5)
        assert now().by == ("counter", "rival")
        client.pause("counter")
        assert (now().by, client.ps().node("counter").state) == (("rival",), "paused")
        client.configure("counter", text="changed while paused")
        client.resume("counter")
        assert has_joined("counter")
        assert now().text == "changed while paused"
        assert is_unbroken([0, *knocks(client)])
        client.unlink("counter", "action")
        assert now().by == ("rival",)
        client.link("counter", "action")
        assert has_joined("counter")
        assert now().by == ("counter", "rival")
        before = client.ps()
        client.apply(client.society().without("rival"))
        assert now().by == ("counter",)
        assert [each.pid for each in client.ps().nodes] == [each.pid for each in before.nodes[:-1]]
        assert not psutil.pid_exists(before.node("rival").pid)
        with pytest.raises(cams.SocietyError, match="no type in common"):
            client.link("action", "counter")
        with pytest.raises(cams.SocietyError, match="did you mean 'counter'"):
            client.remove("countre")


def test_events_that_arrive_with_the_order_to_pause_outlive_a_swap():
    with cams.launch(society(budget=0.05, world={"period": 0.01})) as live, ThreadPoolExecutor() as pool:
        client = live.client
        pid = client.ps().node("counter").pid
        os.kill(pid, signal.SIGSTOP)
        next_action(live, lambda action: not action.by)
        pausing = pool.submit(client.pause, "counter")
        until(lambda: client.society().nodes["counter"].paused)
        for _ in range(3):  # Time for the order to reach the stopped process.
            next_action(live)
        os.kill(pid, signal.SIGCONT)
        pausing.result()
        client.swap("counter")
        client.resume("counter")
        next_action(live, lambda action: action.by)
        assert is_unbroken([0, *knocks(client)])


def test_changes_made_at_the_same_time_all_hold():
    with cams.launch(society(world={"period": 0.1})) as live, ThreadPoolExecutor() as pool:
        names = list(live.society.nodes)
        list(pool.map(live.client.priority, names, range(1, 5)))
        assert [each.priority for each in live.client.ps().nodes] == [1, 2, 3, 4]


def test_an_endless_decider_is_cut_off_at_its_deadline_and_its_best_answer_used():
    with cams.launch(society(world=PACED, endless=Endless).with_node("endless", deadline=0.05)) as live:
        assert int(next_action(live, lambda action: action.by and action.text != "1").text) > 1


def test_a_hung_decider_holds_up_no_tick_is_counted_late_and_is_restarted(tmp_path):
    trigger = tmp_path / "hang"
    hanging = replace(node(Faulty, 9, fault="hang", trigger=str(trigger)), patience=3600, deadline=0.2)
    with cams.launch(society(world=PACED, counter=Counter, faulty=hanging)) as live:
        pid = live.client.ps().node("faulty").pid
        trigger.touch()
        until(lambda: live.client.ps().node("faulty").late >= 3)
        assert next_action(live, lambda action: action.by).by == ("counter",)
        assert live.client.ps().node("faulty").pid == pid
        trigger.unlink()
        live.client.apply(live.client.society().with_node("faulty", patience=2.0))
        until(lambda: live.client.ps().node("faulty").restarts)
        assert next_action(live, lambda action: action.text == "faulty")
        assert live.client.ps().node("faulty").late > 0
        assert any("restarting faulty: it hung" in line for line in live.client.logs())


def test_a_hog_is_suspended_only_while_its_priority_is_the_lower():
    everywhere = os.sched_getaffinity(0)
    hogs = society(world=PACED, budget=0.2, first=Endless, second=Endless)
    os.sched_setaffinity(0, [min(everywhere)])
    try:
        with cams.launch(hogs.configure("world", lockstep=False)) as live:
            first, second = (psutil.Process(live.client.ps().node(name).pid) for name in ("first", "second"))
            for high, priority, low in (("first", 1, second), ("second", 2, first)):
                live.client.priority(high, priority)
                until(lambda low=low: low.status() == psutil.STATUS_STOPPED)
                until(lambda low=low: low.status() != psutil.STATUS_STOPPED)
    finally:
        os.sched_setaffinity(0, everywhere)


def test_the_manuals_node_of_pyzmq_and_msgpack_alone_plays_is_restarted_and_is_swapped(tmp_path):
    program = tmp_path / "doubler.py"
    program.write_text(code_blocks("wire-protocol.md", "python")[0])
    doubler = cams.Node(command=(sys.executable, str(program)), inputs=("Frame",), outputs=("Proposal",))
    with cams.launch(society(world={"period": 0.02}, doubler=doubler, mute=Abstainer)) as live:
        tap = live.tap({"action": [Action], "world": [Frame]})
        seen = collect(tap, lambda seen: any(each.node == "action" and each.message.by for each in seen))
        assert all(
            each.message.number == 2 * each.tick for each in seen if each.node == "action" and each.message.by
        )
        os.kill(live.client.ps().node("doubler").pid, signal.SIGKILL)
        until(lambda: live.client.ps().node("doubler").restarts and is_whole(live.client))
        live.client.swap("doubler")
        assert next_action(live, lambda action: action.by == ("doubler",))
