"""A society on two hosts, in namespaces with a known delay between them and clocks that differ."""

import os
import re
import subprocess

from msgspec.structs import replace
from playwright.sync_api import expect

import cams
from cams._society.file import to_toml
from deploy.namespaces import serving
from tests.browser_support import labels_cut_off, loose_links, open_wide, until_topic
from tests.cams.support import CAMS, ROOT, is_unbroken, knocks, society
from tests.dca_support import wait_for
from tests.link_support import two_namespaces

NEAR_80 = re.compile(r"^([789]|1[01])\d ms$")
CLOCK_AHEAD = "import time\nreal = time.time\ntime.time = lambda: real() + 1000\n"


def pids_in(side):
    return set(map(int, subprocess.check_output(["ip", "netns", "pids", side.namespace]).split()))


def test_a_node_moves_to_another_host_and_back_and_its_links_show_the_delay(console, tabs, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(CLOCK_AHEAD)
    there = os.environ | {"CAMS_HOME": str(tmp_path / "far"), "PYTHONPATH": f"{tmp_path}:{ROOT}"}
    with two_namespaces(delay=160) as link, serving(link.game, there):
        hosts = {"ai": cams.Host(link.ai.address, local=True), "game": cams.Host(link.game.address)}
        built = replace(society(world={"period": 0.1}), hosts=hosts, host_timeout=240)
        for node in built.nodes:
            built = built.edited(node, patience=240)
        (tmp_path / "society.toml").write_text(to_toml(built))
        subprocess.run(
            link.ai.command(*CAMS, "run", tmp_path / "society.toml", "--detach"), cwd=ROOT, check=True
        )
        client = cams.connect()
        try:
            move_and_undo(open_wide(tabs, console.address), client, link)
        finally:
            client.stop()


def move_and_undo(page, client, link):
    before, first = client.society(), wait_for(lambda: knocks(client), "a knock")[0]
    page.locator("[data-host=ai] [data-node=counter]").click()
    page.locator("#inspector").get_by_label("Host").select_option("game")
    page.get_by_role("button", name="Move", exact=True).dblclick()
    expect(page.locator("#inspector .outcome")).to_contain_text("Moved counter to game")
    expect(page.locator("[data-host=game] [data-node]")).to_have_count(1)
    assert client.ps().node("counter").pid in pids_in(link.game)

    # The link takes 80 ms each way.
    expect(page.locator("#delays li")).to_have_count(2)
    for name in ("relay → counter", "counter → action"):
        expect(page.locator(f"[data-delay='{name}']")).to_have_text(NEAR_80)
        expect(page.locator("#inspector li", has_text=name).locator("small")).to_have_text(NEAR_80)
    until_topic(page, "status", "status.links[0].delay > 0 && status.links[0].delay < 0.04")
    assert labels_cut_off(page) == loose_links(page) == []
    heard = knocks(client)
    assert heard[0] == first and is_unbroken(heard)

    page.get_by_role("button", name="Undo", exact=True).click()
    expect(page.locator("#inspector .outcome")).to_contain_text("No change")
    expect(page.locator("#delays li")).to_have_count(0)
    assert client.society() == before and client.ps().node("counter").pid in pids_in(link.ai)
    assert knocks(client)[: len(heard)] == heard
