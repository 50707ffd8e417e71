"""Links between societies: in one thread, as processes, and between two machines."""

import itertools
import json
import os
import socket
import subprocess
from contextlib import ExitStack

import psutil
import pytest

import cams
from cams._society.file import to_toml
from tests.cams import agents
from tests.cams.agents import Knock, Radio, Word
from tests.cams.support import CAMS, PATIENT, ROOT, node, started, until
from tests.link_support import two_namespaces


def talker(name, world=None, **config):
    """world -> radio -> action -> world, where the radio says a word for each knock."""
    nodes = {
        "world": node(agents.World, **(world or {"period": 0.05})),
        "radio": node(Radio, name=name, **config),
        "ear": agents.Ear,
        "action": agents.Chooser,
    }
    links = ["world -> radio -> ear -> action -> world", "world -> ear"]
    return cams.Society.of(nodes, links, name=name, budget=PATIENT)


def lone_radio(name, **config):
    return cams.Society.of({"radio": node(Radio, name=name, **config)})


@pytest.mark.parametrize("order", list(itertools.permutations("abc"))[::2])
def test_runners_hear_their_own_group_at_the_next_exchange_in_any_order(order):
    with ExitStack() as stack:
        groups = {"a": "red", "b": "red", "c": "blue"}
        lives = {it: stack.enter_context(cams.Runner(lone_radio(it, group=groups[it]))) for it in order}
        taps = {name: live.tap({"radio": [Word]}) for name, live in lives.items()}
        for number in (1, 2):
            for live in lives.values():
                live.inject("radio", Knock(number), tick=number)
            assert not any(tap.receive() for tap in taps.values())
            cams.exchange(lives.values())
            assert {name: tap.receive() for name, tap in taps.items()} == {
                "a": [cams.Seen("radio", None, Word("b", number))],
                "b": [cams.Seen("radio", None, Word("a", number))],
                "c": [],
            }


def hears(live, name):
    """A word of that society's, from now on. No other's may come before it."""
    with live.tap({"radio": [Word]}) as tap:
        seen = until(lambda: tap.receive(0.2))
    assert {(each.message.name, each.tick) for each in seen} == {(name, None)}
    return seen[-1].message


def test_societies_on_one_host_find_each_other_again_and_no_tick_waits(cams_home):
    with cams.launch(talker("a")) as a, cams.launch(talker("other", group="blue")):
        with cams.launch(talker("b")) as b:
            assert hears(a, "b") and hears(b, "a")
            for live, other, name in [(a, b, "b"), (b, a, "a")]:
                psutil.Process(pid := live.client.ps().node("radio").pid).kill()
                until(lambda live=live, pid=pid: live.client.ps().node("radio").pid not in (pid, None))
                assert hears(live, name) and hears(other, live.name)
            a.client.swap("radio", name="renamed")
            until(lambda: b.client.ps().node("radio").status == "hears 1")
            assert hears(a, "b") and hears(b, "renamed")

            (frozen := psutil.Process(a.client.ps().node("radio").pid)).suspend()
            before = {live: live.client.ps().ticks for live in (a, b)}
            for live, ticks in before.items():
                until(lambda live=live, ticks=ticks: live.client.ps().ticks.total > ticks.total + 5)
                with live.tap({"action": [agents.Action]}) as tap:
                    assert until(lambda tap=tap: tap.receive(0.2), PATIENT / 6)
            frozen.resume()
        until(lambda: a.client.ps().node("radio").status == "hears 0")
        with cams.launch(talker("late")):
            assert hears(a, "late")
    assert list((cams_home / "run" / ".bridges").iterdir()) == []


def test_two_machines_talk_only_once_each_trusts_the_other_and_after_a_swap(tmp_path):
    with two_namespaces(delay=20) as link, ExitStack() as stack:
        sides = {"game": link.game, "ai": link.ai}

        def options(name):
            return {"env": os.environ | {"CAMS_HOME": str(tmp_path / name)}, "cwd": ROOT}

        def ask(name, *words):
            command = sides[name].command(*CAMS, *words)
            return subprocess.run(command, capture_output=True, text=True, timeout=60, **options(name))

        def status(name):
            nodes = json.loads(ask(name, "ps", "--json").stdout or "{}").get("nodes", ())
            return next((each["status"] for each in nodes if each["name"] == "radio"), "")

        public = {name: ask(name, "keys").stdout.strip() for name in sides}
        ask("game", "keys", "trust", "ai", public["ai"])
        for name, other in itertools.permutations(sides):
            peers = [f"{other}@{sides[other].address}:7500"] * (name == "game")
            society = talker(name, listen=f"{sides[name].address}:7500", peers=peers)
            (file := tmp_path / f"{name}.toml").write_text(to_toml(society))
            stack.enter_context(started("run", file, program=sides[name].command(*CAMS), **options(name)))
        until(lambda: "refused 10.74.0.1" in ask("ai", "logs", "radio").stdout)
        assert status("game") == "hears 0, not ai@10.74.0.2:7500"

        ask("ai", "keys", "trust", "game", public["game"])
        swapped = ask("ai", "swap", "radio", "--set", "name=anew", "--set", 'peers=["game@10.74.0.1:7500"]')
        assert swapped.returncode == 0, swapped.stderr
        assert "anew" in ask("game", "echo", "radio", "--count", 1).stdout
        assert "game" in ask("ai", "echo", "radio", "--count", 1).stdout


@pytest.mark.parametrize(
    ("config", "text"),
    [
        ({"group": "../x"}, "will not do as a group"),
        ({"listen": "127.0.0.1"}, "not an address with a port"),
        ({"peers": ["127.0.0.1:7500"]}, "as in bob@10.0.0.2:7500"),
        ({"peers": ["bob@127.0.0.1:7500"] * 65}, "up to 64 peers"),
    ],
)
def test_a_bad_setting_is_refused_before_the_launch(config, text):
    with pytest.raises(cams.SocietyError, match=rf"nodes\.radio\.config.*{text}"):
        lone_radio("a", **config)


def test_a_launch_names_a_missing_key_and_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        for config, text in [
            ({"peers": [f"bob@{address}"]}, "trust bob KEY"),
            ({"listen": address}, "in use"),
        ]:
            with pytest.raises(cams.CamsError, match=text), cams.launch(lone_radio("a", **config)):
                pass


def test_a_bridge_hears_only_events():
    class Relay(cams.Bridge):
        outputs = (agents.Frame,)

    with pytest.raises(cams.SocietyError, match=r"derive Frame from cams\.Event"):
        cams.Society.of({"relay": Relay})
