"""Orders from the map and take-over, asked for as the page asks."""

import json
import math

from msgspec.structs import replace

import cams
from dca_nodes.console.steering import Cancel
from dca_nodes.games.quake2.levels import ladder_level
from dca_nodes.games.quake2.server import Server
from dca_nodes.messages import Intent, IntentReport, Situation
from dca_nodes.nodes.guide import LIFETIME, RENEW_SECONDS, WITHDRAWAL, Guide, Order
from tests.cams.test_hosts import FarHost
from tests.console_support import line, patient, request
from tests.dca_support import wait_for
from tests.situations import percept

GO = Intent("go", (100.0, 0.0, 24.0), weight=10.0)


def steer(console, society, do, **fields):
    """The refusal, if there is one."""
    return json.loads(request(console.address, f"societies/{society}", {"do": do, **fields})[1]).get("error")


def guide_with(intent, number=0, before=None):
    guide = Guide.create(Order(intent=intent, episode=1, number=number), name="guide")
    guide.start()
    if before:
        guide.restore(before.save(), 1)
    return guide


def given(guide, time, episode=1):
    return guide.give(Situation(percept(time, episode=episode)))


def test_an_order_is_renewed_until_it_ends_and_a_restart_does_not_repeat_it():
    guide, met = guide_with(GO), IntentReport(replace(GO, sender="guide"), "met", "arrived")
    guide.hear_report(met)  # Of an earlier order.
    standing = replace(GO, lifetime=LIFETIME)
    assert [given(guide, time) for time in (0, 0.1, RENEW_SECONDS)] == [standing, None, standing]
    guide.hear_report(replace(met, intent=replace(GO, sender="tactics")))
    assert guide.status == "go: under way"
    guide.hear_report(met)
    assert (guide.status, given(guide, RENEW_SECONDS + 0.1)) == ("go: met, arrived", WITHDRAWAL)
    assert given(guide_with(GO, before=guide), 9) == WITHDRAWAL
    assert given(guide_with(GO, number=1, before=guide), 9) == standing


def test_an_order_is_not_carried_into_another_level():
    guide = guide_with(GO)
    assert (given(guide, 0, episode=2), guide.status) == (WITHDRAWAL, "go: dropped, the level has ended")


def test_a_planner_on_another_host_takes_orders(console, tmp_path):
    with FarHost(tmp_path / "far").serving() as far, Server(lockstep=False) as server:
        server.load("level", (level := ladder_level(1, 1)).bsp())
        hosts = {"game": cams.Host("127.0.0.1", local=True), "ai": cams.Host(far.address)}
        society = replace(patient("planner", server=server.address), hosts=hosts, host_timeout=240)
        with (
            cams.launch(society.edited("planner", host="ai")) as live,
            line(console.address, "source=live/planner") as page,
        ):
            episode, start = page.until("frame")["episode"], level.features[0].position

            def order(kind, place):
                return steer(console, "planner", "order", kind=kind, place=place, episode=episode)

            def outcome():
                return live.client.ps().node("guide").status

            assert "no order to cancel" in steer(console, "planner", "cancel")
            assert "needs a place" in order("go", None)
            assert "within a million" in order("go", (1e9, 0, 0))
            assert order("hold", start) is None
            page.until("mind", lambda it: it["action"]["layer"] == "hold")
            page.until("frame", lambda it: math.dist(it["me"]["position"], start) < 64)
            assert order("go", (9000, 9000, 24)) is None
            wait_for(lambda: outcome() == "go: failed, there is no way there", "the failure")
            assert live.client.ps().node("guide").host == "ai"
            with far.being_there():  # As a console on that host does.
                Cancel().apply(cams.connect("planner"))
            wait_for(lambda: outcome() == "cancelled", "the far order")


def test_take_over_leaves_full_as_focus_had_it(console):
    with Server(lockstep=False) as server:
        server.load("level", ladder_level(90, 1).bsp())
        with (
            cams.launch(patient("full", server=server.address)) as live,
            line(console.address, "source=live/full") as page,
        ):
            client, episode = live.client, page.until("frame")["episode"]

            def until_bpnn(state):
                wait_for(lambda: client.ps().node("bpnn").state == state, f"bpnn to be {state}")

            def paused():
                society = client.society()
                return {name for name in society.nodes if society.is_paused(name)}

            def take_over_and_hand_back():
                before = paused()
                assert steer(console, "full", "takeover") is None
                while page.topics["mind"]["action"]["winners"].get("move") != "human":
                    page.say("press", keys={"episode": episode})
                    page.receive()
                since = page.topics["frame"]["time"]
                page.until("frame", lambda it: it["time"] > since + 1)  # Long enough for focus to feel lost.
                assert paused() == {"reflex", "role", "tactics", "weapon", "planner", "bpnn", "focus"}
                assert "hand back" in steer(console, "full", "order", kind="hold", episode=episode)

                assert steer(console, "full", "handback") is None
                wait_for(lambda: paused() == before, "the society to be as it was")
                assert "bpnn" not in client.society().held
                page.until("mind", lambda it: it["action"]["winners"].get("move") != "human")

            assert not live.was_changed
            assert steer(console, "full", "order", kind="hold", episode=episode) is None
            page.until("mind", lambda it: it["action"]["layer"] == "hold")
            until_bpnn("paused")
            assert client.ps().changes == 1, "the order counts, and what focus did does not"
            take_over_and_hand_back()
            client.pause("planner")
            until_bpnn("running")
            take_over_and_hand_back()
            client.resume("planner")
            until_bpnn("paused")


def test_a_take_over_that_an_earlier_release_saved_can_be_handed_back(console):
    nodes = {
        "reflex": cams.Node("reflex", paused=True),
        "human": cams.Node("human", {"relieves": ["reflex"]}),
    }
    with cams.launch(cams.Society.of(nodes, [])) as live:
        assert steer(console, "society", "handback") is None
        assert live.client.society().nodes == {"reflex": cams.Node("reflex")}
