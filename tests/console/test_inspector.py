"""Steering from the page and reading 3,000 rules, in a real Chromium at 1,280 pixels."""

import re

import numpy as np
from msgspec.structs import replace
from playwright.sync_api import expect

import cams
from dca_nodes.games.quake2.levels import ladder_level
from dca_nodes.games.quake2.server import Server
from dca_nodes.learning.falcon import save
from dca_nodes.nodes.falcon import network_in
from dca_nodes.nodes.falcon.learner import shipped_network
from tests.browser_support import labels_cut_off, loose_links, open_wide, until_topic
from tests.console_support import patient
from tests.dca_support import wait_for

RULES = 3000
BROKEN = """
import os

import cams
from dca_nodes.messages import Action, Proposal, Situation

class Broken(cams.Agent):
    @cams.on(Action)
    def note(self, action: Action) -> None:
        pass

    @cams.on(Situation)
    def decide(self, seen: Situation) -> Proposal:
        if os.path.exists(__file__ + ".fail"):
            raise RuntimeError("<b>no idea</b> " + "at all " * 40)
        return Proposal("idle")
"""
BROKEN_ARBITER = """
import os

import cams
from dca_nodes.messages import Action, Proposal
from dca_nodes.nodes.action import arbitrate

class Broken(cams.Agent):
    @cams.gather(Proposal)
    def choose(self, answers: list[cams.Answer[Proposal]]) -> Action:
        assert not os.path.exists(__file__ + ".fail")
        return arbitrate(answers)
"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def enter(page, label, text):
    page.get_by_label(label).fill(text)
    page.get_by_label(label).press("Enter")


def choose(page, node):
    page.locator(f"[data-node={node}]").click()
    expect(page.locator("#inspector h2 b")).to_have_text(node)


def places(page):
    """Of every control of the inspector, and of every card."""
    script = "(all) => [...document.querySelectorAll(all)].map((it) => it.getBoundingClientRect().toJSON())"
    return page.evaluate(script, "#inspector :is(button, input, select), .node")


def point_at(control):
    control.hover()
    box = control.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def write_large_network(path):
    """The shipped rules, and then newer ones that are too narrow ever to fire. Returns the former's count."""
    network = shipped_network("falcon-behaviour")
    old, vocabulary = len(network), network.vocabulary
    rows = np.tile(network.art.weights[0], (RULES - old, 1))
    inputs = len(vocabulary.inputs)
    rows[:, :inputs] = np.random.default_rng(1).uniform(0.3, 0.7, (RULES - old, inputs))
    rows[:, vocabulary.state_units - inputs : vocabulary.state_units] = 1 - rows[:, :inputs]
    network.extend(rows)
    save(network, path)
    return old


def test_a_mind_with_3000_rules_is_read_and_steered(console, tabs, tmp_path):
    old_rules, level = write_large_network(tmp_path / "large.safetensors"), ladder_level(5, 1)
    with Server(lockstep=False) as server:
        server.load(level.name, level.bsp())
        society = patient("falcon", server=server.address)
        society = society.configure("behaviour", network=str(tmp_path / "large.safetensors"), frozen=True)
        with cams.launch(society) as live:
            page, client = open_wide(tabs, console.address), live.client
            expect(page.locator("[data-node=behaviour]")).to_have_text(re.compile("falcon-behaviourall but"))
            expect(page.locator("#place")).to_have_text(f"level 5 ({level.title})")
            assert labels_cut_off(page) == []
            every_rule_can_be_reached(page, client, old_rules)
            double_clicks_act_once_and_are_undone(page, client)
            fields_keep_what_is_typed(page, client)
            links_and_restarts_take_effect(page, client)
            no_winner_is_named_without_an_action(page, client)
            a_swap_is_undone_and_a_failure_moves_nothing(page, client, tmp_path / "broken.py")
            a_failed_action_node_names_no_winner(page, client, tmp_path / "broken_arbiter.py")
    expect(page.locator("#inspector .outcome")).to_contain_text("has ended")
    expect(button(page, "Swap")).to_be_disabled()
    expect(page.locator("#inspector .wires")).not_to_contain_text(" ms")

    console.__exit__()
    expect(page.locator("#source")).to_be_disabled()
    links_follow_cards_that_are_made_anew(page)
    page.get_by_role("link", name="Learning").click()
    expect(page.locator("[data-network=behaviour] ol")).to_contain_text("cannot be read without the console")
    expect(page.locator("#networks .error")).to_have_count(0)


def every_rule_can_be_reached(page, client, old_rules):
    page.get_by_role("link", name="Learning").click()
    panel, handled = page.locator("[data-network=behaviour]"), client.ps().node("behaviour").handled
    numbers, words = panel.locator(".number"), panel.get_by_label("Find rules")
    expect(panel.locator("h2")).to_contain_text("3,000 rules")
    expect(numbers).to_have_text([str(RULES - n) for n in range(100)])
    panel.get_by_label("Page").select_option("Page 30 of 30")
    expect(numbers).to_have_text([str(100 - n) for n in range(100)])
    words.fill("1234")
    expect(numbers).to_have_text(["1234"])
    rule = network_in(client.state("behaviour")).rule(1776).text
    words.fill(rule.upper())
    expect(numbers).to_have_text(["1777"])
    expect(panel.locator("h2")).to_contain_text("1 of 3,000 rules")

    def find_the_firing_rule():
        panel.get_by_role("button", name="Find the firing rule").press("Enter")
        return panel.locator("[aria-current=true] .number").all_text_contents()

    assert int(wait_for(find_the_firing_rule, "the firing rule")[-1]) <= old_rules < RULES - 300
    until_topic(page, "networks", "JSON.stringify(networks).length < 200")
    wait_for(lambda: client.ps().node("behaviour").handled > handled, "the play to go on")
    client.pause("behaviour")
    expect(panel.locator(".firing")).to_contain_text("nothing: behaviour is paused")
    expect(panel.locator("[aria-current=true]")).to_have_count(0)
    client.resume("behaviour")
    page.get_by_role("link", name="Watch").click()


def double_clicks_act_once_and_are_undone(page, client):
    before, outcome = client.society(), page.locator("#inspector .outcome")
    page.mouse.dblclick(*point_at(page.locator("[data-node=memory]")))
    expect(page.locator("#inspector h2 b")).to_have_text("memory")

    def twice(name, words, *, slowly):
        """The slow second click comes only when the page has shown the first one's outcome."""
        at = point_at(button(page, name))
        still = places(page)
        page.mouse.click(*at, click_count=1 if slowly else 2)
        expect(outcome).to_contain_text(words)
        if slowly:
            expect(button(page, name)).to_be_disabled()
            page.mouse.click(*at)
        assert places(page) == still

    twice("Unlink memory from behaviour", "Unlinked memory → behaviour", slowly=True)
    twice("Unlink memory from weapon", "Unlinked memory → weapon", slowly=False)
    twice("Pause", "Paused memory", slowly=True)
    assert len(client.society().links) == len(before.links) - 2 and client.society().nodes["memory"].paused
    twice("Undo", "Unlinked memory → weapon", slowly=False)
    twice("Undo the unlinking of memory from weapon", "Unlinked memory → behaviour", slowly=False)
    # Two clicks that the system does not count as a double one.
    script = """([x, y]) => {
        const click = () => document.elementFromPoint(x, y)
            .dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1, clientX: x, clientY: y }));
        return [click(), click(), document.querySelector("#inspector h2 b").textContent].at(-1);
    }"""
    assert page.evaluate(script, point_at(page.locator("[data-node=weapon]"))) == "weapon"
    page.reload()
    button(page, "Undo").press("Enter")
    expect(outcome).to_contain_text("No change")
    assert client.society() == before


def fields_keep_what_is_typed(page, client):
    error, deadline = page.locator("#inspector .error"), page.get_by_label("Deadline")
    still = places(page)
    enter(page, "Deadline", "-5")
    expect(error).to_contain_text("“-5” will not do as a deadline; give a number of ms above 0")
    enter(page, "Priority", "1.5")
    expect(error).to_contain_text("give a whole number from -1000 to 1000")
    deadline.fill("2500")
    enter(page, "Priority", "50")
    expect(page.locator("[data-node=weapon]")).to_contain_text("▲50")
    expect(page.get_by_label("Priority")).to_be_focused()
    expect(deadline).to_have_value("2500")
    deadline.press("Enter")
    expect(page.locator("#inspector .held")).to_have_text("Held to 2000 ms by the tick's budget.")
    expect(deadline).to_have_value("2500")
    expect(deadline).to_be_focused()
    assert client.society().nodes["weapon"].deadline == 2.5 and places(page) == still
    button(page, "Undo").press("Enter")
    expect(deadline).to_have_value("")


def links_follow_cards_that_are_made_anew(page):
    """A new order of the nodes leaves the whole drawing's size as it was."""
    page.evaluate("""async () => {
        const { publish, topics: { status } } = await import("./link.js");
        publish({ status: { ...status, nodes: status.nodes.toReversed() } });
        await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    }""")
    assert loose_links(page) == []


def links_and_restarts_take_effect(page, client):
    before, mover = client.society(), page.locator("[data-part=move] .winner")
    enter(page, "Agent", "reflx")
    expect(page.locator("#inspector .error")).to_contain_text("reflex")
    enter(page, "Agent", "reflex")
    expect(mover).to_have_text("weapon")  # It has priority 50 by now.
    button(page, "Unlink weapon from action").click()
    expect(mover).to_have_text("behaviour")
    page.get_by_label("Send to").select_option("action")
    button(page, "Link").click()
    expect(mover).to_have_text("weapon")
    links = sorted(before.links, key=lambda link: link[0] == "memory")  # So that these close the cycle.
    client.apply(replace(client.society(), links=tuple(links)))
    page.reload()
    expect(page.locator(".node").first).to_have_attribute("data-node", "body")
    pid = client.ps().node("weapon").pid
    button(page, "Restart").click()
    wait_for(lambda: client.ps().node("weapon").pid not in (pid, None), "the restart")
    button(page, "Pause").click()
    expect(mover).to_have_text("behaviour")
    button(page, "Resume").click()
    expect(mover).to_have_text("weapon")
    with page.expect_response(lambda it: '"do":"move"' in (it.request.post_data or "")) as answer:
        button(page, "Move").click()  # To the host that it is on.
    assert answer.value.ok
    expect(button(page, "Move")).to_be_enabled()
    expect(page.locator("#inspector .error")).to_be_empty()
    client.apply(before)


def no_winner_is_named_without_an_action(page, client):
    def expect_nobody(reason):
        expect(page.locator("#silence")).to_contain_text(reason)
        expect(page.locator("#parts .winner")).to_have_text(["nobody"] * 4)
        expect(page.locator(".winning")).to_have_count(0)

    def expect_a_winner():
        expect(page.locator("[data-part=move]")).to_contain_text("behaviour")
        expect(page.locator("#silence")).to_be_hidden()

    before = client.society()
    for society, reason in [
        (before.paused(["action"], True), "action is paused"),
        (before.unlinked([("action", "effector")]), "no link leads from action to body"),
        (before.unlinked([it for it in before.links if it[1] == "action"]), "no decider is linked to action"),
    ]:
        expect_a_winner()
        client.apply(society)
        expect_nobody(reason)
        if "body" not in reason:  # There the deciders are still heard.
            expect(page.locator("#proposals li")).to_have_count(0)
            expect(page.locator("#chain p")).to_have_text(["none"] * 4)
        client.apply(before)
    expect_a_winner()


def a_swap_is_undone_and_a_failure_moves_nothing(page, client, file):
    choose(page, "behaviour")
    before, still = client.society(), places(page)
    file.write_text("def load():\n    raise RuntimeError('not yet')\n\nload()\n")
    enter(page, "Agent", f"{file}:Broken")
    expect(page.locator("#inspector .error")).to_contain_text("not yet")
    expect(page.locator("#inspector pre")).to_contain_text("in load")
    assert places(page) == still
    file.write_text(BROKEN)
    enter(page, "Agent", f"{file}:Broken")
    expect(page.locator("#inspector .outcome")).to_contain_text("Swapped behaviour")
    expect(page.locator("[data-node=behaviour]")).to_contain_text("Broken")
    assert client.society().nodes["behaviour"].config != before.nodes["behaviour"].config
    file.with_suffix(".py.fail").touch()
    expect(page.locator("#inspector h2 .chip")).to_have_text("failed")
    expect(page.locator("#problems")).to_contain_text("behaviour")
    page.locator("#inspector summary").press("Enter")
    assert page.locator("#inspector pre").inner_text().count("\n") > 2
    expect(page.locator("#inspector summary")).to_contain_text("RuntimeError: <b>no idea</b>")
    page.locator("#side").evaluate("side => side.scrollTop = 0")
    expect(button(page, "Swap")).to_be_in_viewport()
    assert places(page) == still
    page.locator("main").evaluate("main => main.scrollTop = main.scrollHeight")
    at = point_at(button(page, "Undo"))
    still = places(page)
    page.mouse.click(*at)
    expect(page.get_by_label("Agent")).to_have_value("falcon-behaviour")
    expect(page.locator("#problems")).to_be_hidden()
    assert places(page) == still, "a bar that goes away moves nothing, even at the foot of the page"
    assert client.society() == before
    assert len(network_in(client.state("behaviour"))) == RULES


def a_failed_action_node_names_no_winner(page, client, file):
    file.write_text(BROKEN_ARBITER)
    client.swap("action", f"{file}:Broken")
    expect(page.locator(".node.winning").first).to_be_visible()
    file.with_suffix(".py.fail").touch()
    expect(page.locator("#silence")).to_contain_text("action has failed")
    expect(page.locator(".winning")).to_have_count(0)
