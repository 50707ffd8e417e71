"""A take-over as a lease, and societies that are only to be watched, in a real Chromium."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import cams
from dca_nodes.console.steering import AnyChange
from dca_nodes.games.quake2.levels import ladder_level
from dca_nodes.games.quake2.server import Server
from tests.browser_support import until_topic, without_webgl
from tests.cli.test_console import address_in
from tests.console.test_orders import steer
from tests.console_support import patient
from tests.dca_support import read_until, started, wait_for

NO_TIMERS = "setInterval = setTimeout = requestAnimationFrame = () => 0"


class Gate(cams.Agent):
    """Holds a launch up until its file is there."""

    class Config(cams.Config):
        file: str

    def start(self):
        while not Path(self.config.file).exists():
            time.sleep(0.05)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def paused(client):
    return {node.name for node in client.ps().nodes if node.state == "paused"}


def take_over(page, client):
    press(page, "Take over")
    expect(page.get_by_role("button", name="Take the controls")).to_be_visible()
    assert paused(client) == {"reflex", "gate"}


def until_the_bot_is_back(client):
    """The lease was long, so that a busy machine could not end it. Renewals would keep a short one too."""
    client.apply(client.society().edited("human", lease=1.5, relieves=("reflex",)))
    wait_for(lambda: "human" not in client.society().nodes, "the lease to end")
    assert paused(client) == {"gate"}


@pytest.fixture
def tabs(tabs):
    return without_webgl(tabs)


@pytest.fixture
def renewals(monkeypatch):
    made, renew = [], cams.Client.renew
    monkeypatch.setattr(cams.Client, "renew", lambda client, node: made.append(renew(client, node)))
    return made


def test_a_take_over_lasts_as_long_as_its_tab_and_no_longer(console, tabs, renewals, tmp_path):
    with Server(lockstep=False) as server, ExitStack() as stack, ThreadPoolExecutor() as pool:
        server.load("level", ladder_level(1, 1).bsp())
        society = patient("reflex", server=server.address)
        gate = cams.Node(f"{__name__}:Gate", {"file": str(tmp_path / "open")}, paused=True, patience=240)
        launch = pool.submit(
            stack.enter_context, cams.launch(replace(society, nodes=society.nodes | {"gate": gate}))
        )
        stack.callback((tmp_path / "open").touch)
        page = tabs.open(console.address + "#play")
        expect(page.get_by_text("The society is still starting")).to_be_visible()
        early = pool.submit(steer, console, "reflex", "takeover")
        (tmp_path / "open").touch()
        client = launch.result().client
        assert early.result() is None

        outlast_a_crash_a_reload_and_hiding(page, client, renewals)
        page = close_the_tab(page, tabs.open(console.address + "#play"), client)
        let_a_guest_leave(page, tabs, client)
        cut_the_network(page, client)
        page.close()
        kill_a_console(tabs, client, tmp_path)


def outlast_a_crash_a_reload_and_hiding(page, client, renewals):
    press(page, "Take the controls")
    os.kill(client.ps().node("human").pid, signal.SIGKILL)
    wait_for(lambda: (it := client.ps().node("human")).restarts and "is playing" in it.status, "the keys")
    page.keyboard.press("Escape")
    page.reload()
    until_topic(page, "people", "people.relieving")
    page.evaluate(NO_TIMERS)
    before = len(renewals)
    wait_for(lambda: len(renewals) > before + 2, "renewals from a tab whose timers stand still")
    assert paused(client) == {"reflex", "gate"}


def close_the_tab(holder, watcher, client):
    expect(watcher.get_by_role("button", name="Hand back to the bot")).to_be_visible()
    client.priority("reflex", 7)
    holder.close()
    until_the_bot_is_back(client)
    expect(watcher.locator("#overlay")).to_contain_text("has its body back: the page that had taken over was")
    assert client.society().nodes["reflex"].priority == 7
    until_topic(watcher, "mind", "mind.action.winners.move === 'reflex'")
    return watcher


def let_a_guest_leave(page, tabs, client):
    take_over(page, client)
    guest = tabs.open(page.get_by_role("link", name="Guest's page").get_attribute("href"))
    press(guest, "Take the controls")
    until_topic(page, "mind", "mind.action.winners.move === 'human'")
    guest.close()
    until_the_bot_is_back(client)
    expect(page.locator("#overlay")).to_contain_text("The bot has its body back: the guest left.")


def cut_the_network(page, client):
    with page.expect_worker() as pulse:
        take_over(page, client)
    pulse.value.evaluate("() => { WebSocket.prototype.send = () => {} }")
    until_the_bot_is_back(client)
    expect(page.locator("#overlay")).to_contain_text("nothing was heard from the page")


def kill_a_console(tabs, client, folder):
    with started("dca", "console", "--port", 0, cwd=folder) as process:
        page = tabs.open(address_in(read_until(process, "Ctrl-C"), "Console") + "#play")
        press(page, "Take over")
        until_topic(page, "people", "people.relieving")
        process.kill()
        expect(page.locator("#overlay")).to_contain_text("takes its body back by itself")
    wait_for(lambda: client.ps().lapsed == {"human": "its lease was not renewed for 6 s"}, "the lease to end")
    assert paused(client) == {"gate"}


def test_no_change_reaches_a_society_whose_result_counts(console, tabs):
    nodes = {name: name for name in ("memory", "reflex", "action")}
    with cams.launch(cams.Society.of(nodes, ["memory -> reflex -> action"]), purpose="a trial") as live:
        page = tabs.open(console.address + "#play")
        expect(page.locator("#overlay")).to_contain_text("playing in a trial, so it is only to be watched")
        expect(page.locator("#game").get_by_role("button")).to_have_count(0)
        page.get_by_role("link", name="Watch").click()
        expect(page.locator("#outcome")).to_contain_text("only to be watched")
        expect(page.get_by_label("Keep away")).to_be_hidden()
        page.locator("[data-node=reflex]").click()
        expect(page.locator("#inspector .outcome")).to_contain_text("only to be watched")
        expect(page.locator("#inspector").get_by_role("button", disabled=False)).to_have_text(["Close"])

        values = {"node": "reflex", "host": "local", "sender": "reflex", "receiver": "action", "priority": 1}
        values |= {"seconds": 0.01, "kind": "hold", "episode": 1}
        for change in get_args(AnyChange):
            fields = {name: values[name] for name in change.__struct_fields__ if name in values}
            assert "only to be watched" in steer(console, "society", change.__struct_config__.tag, **fields)
        assert not live.was_changed
        cams.connect("society").pause("reflex")
        cams.connect("society").resume("reflex")
        assert live.was_changed
    with cams.launch(cams.Society.of({"memory": "memory"}, [])) as later:
        assert (later.name, later.was_changed, live.was_changed) == (live.name, False, True)
        assert "takes intents" in steer(console, "society", "order", kind="hold", episode=1)
