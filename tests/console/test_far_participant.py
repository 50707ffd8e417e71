"""A participant whose Chromium is in another network namespace. A script plays, and the files say so."""

import json
import shlex

from playwright.sync_api import expect
from typer.testing import CliRunner

from dca_nodes.cli import app
from dca_nodes.console import Console
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.games.traces import Author
from deploy.link import entered
from tests.browser_support import FLAGS, Tabs, chromium_path, until_topic
from tests.link_support import two_namespaces


def test_scripted_play_from_another_machine_is_kept_reported_and_trained_on(browser, tmp_path):
    with two_namespaces(delay=40) as link:
        (program := tmp_path / "chromium").write_text(
            f'#!/bin/sh\nexec {shlex.join(link.ai.command(chromium_path()))} "$@"\n'
        )
        program.chmod(0o700)
        flags = [flag.replace("127.0.0.1", link.game.address) for flag in FLAGS]
        with (
            browser.browser_type.launch(executable_path=program, args=flags) as far,
            entered(link.game.namespace),
            Console(bind=link.game.address, port=0, out=tmp_path) as console,
        ):
            console.hub.studies.begin_trial("P02", "1")
            tabs = Tabs(far)
            find_the_cd(tabs.open(console.hub.studies.begin_trial("P01", "1")))
            assert tabs.faults == []
        assert link.bytes_carried() > 50_000

    trace = read_trace(tmp_path / "trials/p01/traces/level-001.jsonl")
    assert trace.end.verdict == "found" and trace.touches[-1].feature == "cd-1"
    assert trace.header.player == Author("society", "scripted browser (P01)")

    def dca(*words):
        folders = map(str, sorted(tmp_path.glob("trials/*")))
        arguments = [*words, *folders, "--out", str(tmp_path / words[0]), "--json"]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    report = json.loads(dca("report").stdout)
    assert [(it["name"], it["finished"]["hits"]) for it in report["players"]] == [
        ("scripted browser (P01)", 1)
    ]
    assert [(it["name"], it["played"]) for it in report["participants"]] == [("P01", 1), ("P02", 0)]
    training = dca("train", "bpnn", "--epochs", "1")
    assert "P02 has not played" in training.stderr
    trained = json.loads(training.stdout)
    assert 0 < trained["held_out_examples"] < trained["examples"] <= len(trace.frames)


def find_the_cd(page):
    expect(page.locator("#overlay")).to_contain_text("Find the CD")
    expect(page.locator("#bar")).to_be_hidden()
    page.emulate_media(reduced_motion="no-preference")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#hud")).to_be_visible()
    # The CD lies by the wall ahead, to the left. Sliding along that wall finds it at any frame rate.
    page.keyboard.down("w")
    until_topic(page, "frame", "frame.me.position[1] < -190")
    page.keyboard.down("a")
    expect(page.locator("#overlay")).to_contain_text("You found the CD")
