"""Which society a page shows, its curves, its end and its recording, in a real Chromium."""

import gzip
import json
import re
import signal
from contextlib import suppress

from playwright.sync_api import expect

import cams
from dca_nodes.console.counting import chart_for
from dca_nodes.errors import Failure
from dca_nodes.evaluation.duel.play import Duel, run_duel
from dca_nodes.games.registry import find_game
from dca_nodes.match.notices import posting_result
from tests.console_support import patient, request
from tests.dca_support import read_until, started, wait_for


def address_of(process):
    return re.search(r"http://[^\s#]+", read_until(process, "Console: "))[0]


def small(name):
    return cams.Society.of({"action": "action"}, [], name=name)


def source_of(live):
    return f"live/{live.name}/{live.client.run.id}"


def show(page, view):
    page.get_by_role("link", name=view, exact=True).click()


def test_the_address_keeps_a_page_to_one_run_until_the_console_dies(tabs, tmp_path):
    with started("dca", "console", "--port", 0, cwd=tmp_path) as console, cams.launch(small("one")) as one:
        address = address_of(console)
        page = tabs.open(address + "#studies")
        menu, node, banner = (
            page.locator("#source"),
            page.locator("[data-node=action]"),
            page.locator("#banner"),
        )
        expect(page.locator("#studies")).to_be_visible()
        expect(menu).to_have_value(source_of(one))
        with cams.launch(small("two")) as two:
            menu.select_option(source_of(two))
            show(page, "Watch")
            node.click()
            expect(page).to_have_url(f"{address}#watch?source={source_of(two)}&node=action")
            page.reload()
            page.get_by_role("button", name="Pause", exact=True).click()
            wait_for(lambda: two.client.society().nodes["action"].paused, "the pause")
            assert not one.client.society().nodes["action"].paused
            page.go_back()
            page.go_back()
            expect(menu).to_have_value(source_of(one))
            expect(page.locator("#studies")).to_be_visible()
            page.go_forward()
            page.go_forward()
            expect(node).to_have_attribute("data-state", "paused")
            expect(node).to_have_attribute("aria-pressed", "true")
            with suppress(Failure), posting_result(two.client, lambda: "two: 3 kills"):
                raise Failure("the server has stopped. It said:" + "\nmuch" * 30)

        with cams.launch(small("two")) as again:
            expect(banner.get_by_role("link", name="Go to the new two")).to_be_visible()
            page.reload()
            expect(banner).to_contain_text("two has failed")
            expect(banner.locator("summary")).to_have_text("the server has stopped. It said:")
            expect(banner.get_by_text("3 kills", exact=True)).to_be_in_viewport()
            expect(menu).to_have_value(source_of(two))
            expect(node).to_have_attribute("data-state", "ended")
            late = request(
                address, f"societies/two?run={two.client.run.id}", {"do": "pause", "node": "action"}
            )
            assert "that run of two has ended" in json.loads(late[1])["error"]
            assert not again.client.society().nodes["action"].paused

            for source, words in ("file/lost.mcap", "lost.mcap is gone"), ("live/two/0", "two is gone"):
                page.goto(f"{address}#watch?source={source}")
                expect(page.locator("#gone")).to_contain_text(words)
            page.get_by_role("link", name="Go to the new two").click()
            expect(node).to_have_attribute("data-state", "running")
            console.kill()
            expect(banner).to_contain_text("does not answer")
            expect(node).to_have_attribute("data-state", "unknown")
            expect(menu).to_be_disabled()


def move_as_news_arrives(page, fragment, news):
    """Change the address, and publish before the browser tells the page of the change."""
    page.evaluate(
        """async ([fragment, news]) => {
            const { publish } = await import("./link.js");
            location.hash = fragment;
            publish(news);
        }""",
        [fragment, news],
    )


def test_news_that_arrives_as_the_address_changes_does_not_undo_the_change(console, tabs):
    page = tabs.open(console.address)
    expect(page.locator("#nothing")).to_be_visible()
    listed = [{"source": "file/listed.mcap", "name": "listed.mcap", "state": "file"}]
    move_as_news_arrives(page, "#watch?source=file/lost.mcap", {"sources": listed})
    assert page.evaluate("location.hash") == "#watch?source=file/lost.mcap"
    expect(page.locator("#gone")).to_contain_text("lost.mcap is gone")

    for node, news in ("a", {"source": "file/lost.mcap"}), ("b", {"run": "newest"}), ("c", {"chosen": None}):
        fragment = f"#watch?source=file/{node}.mcap&node={node}"
        move_as_news_arrives(page, fragment, news)
        assert page.evaluate("location.hash") == fragment
        expect(page.locator("#gone")).to_contain_text(f"{node}.mcap is gone")


def test_a_duel_that_no_page_saw_has_all_its_curves_afterwards_and_so_has_its_demo(
    console, tabs, tmp_path, monkeypatch
):
    game, societies = find_game(), [patient("reflex"), patient("reflex")]
    duel = Duel(game, societies, game.read_map(game.arenas[0]), 10, real_time=True, demos=tmp_path / "demos")
    scores = run_duel(duel, lambda so_far: not any(it.kills for it in so_far.players)).scores
    totals = [rf"{it.kills} kills?, {it.deaths} deaths?" for it in scores.players]
    rooms = console.hub.societies.rooms
    wait_for(lambda: all(room.ended_at for room in rooms), "the end")

    page = tabs.open(f"{console.address}#learning?source={rooms[1].source}")
    lines = [re.compile(f"{it.name} {words}") for it, words in zip(scores.players, totals, strict=True)]
    expect(page.locator("#players li")).to_have_text(lines)
    expect(page.locator("#curve .kills")).to_have_count(2)
    expect(page.locator("#banner.calm")).to_contain_text(re.compile(f"has ended.*{totals[0]}"))
    page.get_by_role("link", name=scores.players[0].name).click()
    page.reload()
    expect(page.locator("#totals")).to_contain_text(re.compile(f"{scores.players[0].name}: {totals[0]}"))

    # Societies that merely share a server have no duel to keep their scores, so the console counts too.
    rooms[0].count.standing = None
    counted = chart_for(rooms[0].count, {room.client.run.id: room.count for room in rooms}).players
    assert {it.source for it in counted} == {room.source for room in rooms}
    assert sum(sum(it.kills) for it in counted) >= sum(it.kills for it in scores.players)

    killer = max(scores.players, key=lambda it: it.kills)
    for demo in sorted((tmp_path / "demos").iterdir()):
        name, packed = f"{demo.stem}.DM2.GZ", gzip.compress(demo.read_bytes())
        page.locator("#file").set_input_files({"name": name, "mimeType": "", "buffer": packed})
        expect(page.locator("#source")).to_have_value(f"file/{name}")
        expect(page.locator("#players li")).to_have_count(1)
        if not page.locator("#totals").inner_text().startswith("0 kills"):
            break
    expect(page.locator("#totals")).to_contain_text(f"{killer.kills} kill")
    page.locator("#file").set_input_files({"name": "a.dm2", "mimeType": "", "buffer": b"\x89PNG\r\n"})
    expect(page.locator("#banner")).to_contain_text("a.dm2 is a picture")

    monkeypatch.setattr("dca_nodes.console.societies.MAX_ENDED_SOCIETIES", 1)
    expect(page.locator("#source option", has_text="ended")).to_have_count(1)


def test_play_ends_calmly_with_its_result_and_its_recording_follows_the_slider(console, tabs, tmp_path):
    with started("dca", "play", "reflex", "--level", 40, "--console") as play:
        page = tabs.open(address_of(play) + "#logs")
        expect(page.locator("#lines")).to_contain_text("entered")
        record_changes(cams.connect(), tmp_path / "play.mcap")
        play.send_signal(signal.SIGINT)
        summary = read_until(play, "kills").splitlines()[-1].removeprefix("reflex: ")
        play.wait(120)
    for each in page, tabs.open(console.address + "#logs"):
        expect(each.locator("#banner.calm")).to_contain_text(f"reflex has ended. {summary}")
    show(page, "Watch")
    expect(page.locator("[data-node=body]")).to_have_attribute("data-state", "ended")
    page.locator("[data-node=body]").click()
    expect(page.locator("#inspector").get_by_role("button", name="Pause", disabled=False)).to_have_count(0)
    page.close()
    follow_recording(each, tmp_path / "play.mcap")


def record_changes(client, path):
    def record_frames():
        enough = client.ps().ticks.total + 8
        wait_for(lambda: recorder.record(0.2) and client.ps().ticks.total > enough, "some frames")

    with cams.Recorder(client, path) as recorder:
        record_frames()
        society = client.society().edited("reflex", agent="random", priority=7)
        client.apply(society.unlinked([("reflex", "action")]).paused(["memory"], True))
        record_frames()


def follow_recording(page, path):
    page.locator("#file").set_input_files(path)
    swap = page.locator("#lines li", has_text="reflex is now random")
    expect(swap).to_have_class("later")
    swap.get_by_role("button").click()
    expect(swap).not_to_have_class("later")
    expect(page.locator("#elapsed")).to_contain_text(swap.get_by_role("button").inner_text()[:-2] + " /")
    show(page, "Watch")
    reflex, memory = page.locator("[data-node=reflex]"), page.locator("[data-node=memory]")
    expect(reflex).to_contain_text(re.compile("▲7.*random|random.*▲7"))
    expect(memory).to_have_attribute("data-state", "paused")
    links = page.locator("#links path").count()
    page.locator("#slider").press("Home")
    expect(memory).to_have_attribute("data-state", "recorded")
    expect(reflex).not_to_contain_text("random")
    expect(page.locator("#links path")).to_have_count(links + 1)
