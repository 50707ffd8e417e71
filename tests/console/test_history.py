"""Undoing, and the wording of deadlines and priorities, with no browser."""

import json
import subprocess

import pytest

import cams
from dca_nodes.console.endings import Outcome
from dca_nodes.match.notices import Result, post, posting_result
from tests.cams.support import CAMS
from tests.console_support import line, request

NODES = {name: name for name in ("memory", "reflex", "action")}
SOCIETY = cams.Society.of(NODES, ["memory -[Situation]-> reflex -> action"], name="first")


class Steering:
    def __init__(self, console, name):
        self._console, self._name = console, name

    def refusal(self, do, **fields):
        _, text, _ = request(self._console.address, f"societies/{self._name}", {"do": do, **fields})
        return json.loads(text).get("error")

    def do(self, do, **fields):
        """Returns the id of the newest change."""
        assert self.refusal(do, **fields) is None
        with line(self._console.address, f"source=live/{self._name}") as page:
            history = page.until("history", lambda _: True)
        return history[-1]["id"] if history else None


def test_undo_restores_exactly_what_a_change_altered_and_only_in_its_own_run(console):
    page = Steering(console, "first")
    with cams.launch(SOCIETY) as live:
        client, before = live.client, live.client.society()
        for do, fields in [
            ("unlink", {"sender": "memory", "receiver": "reflex"}),
            ("link", {"sender": "memory", "receiver": "reflex"}),  # It takes the filter away.
            ("pause", {"node": "reflex"}),
            ("priority", {"node": "reflex", "priority": 7}),
            ("deadline", {"node": "reflex", "seconds": 0.5}),
        ]:
            change = page.do(do, **fields)
            assert client.society() != before
            assert page.do("undo", change=change) is None
            assert client.society() == before
            assert "undone already" in page.refusal("undo", change=change)
        assert page.do("resume", node="reflex") is None, "what alters nothing is not listed"

        client.pause("reflex")
        resumed, ranked = page.do("resume", node="reflex"), page.do("priority", node="reflex", priority=7)
        client.priority("reflex", 8)
        assert "changed again since" in page.refusal("undo", change=ranked)
        assert page.do("undo", change=resumed) is None
        assert client.society() == before.paused(["reflex"], True).edited("reflex", priority=8)

        check_the_command_line(client)
        left_over = page.do("priority", node="reflex", priority=0)
        post(client, Result("first"))
    (outcome := Outcome(client)).topics(None)
    with cams.launch(SOCIETY) as live:
        with posting_result(live.client, lambda: "second"):
            assert Outcome(live.client).topics(None)["ended"] == Result()
        assert Outcome(live.client).topics(None)["ended"] == Result("second")
        assert outcome.topics(None)["ended"] == Result("first"), "the next run takes no result away"
        assert "another society" in page.refusal("undo", change=left_over)
        assert live.client.society().nodes["reflex"].priority == 0


def check_the_command_line(client):
    def said(*words):
        ended = subprocess.run([*CAMS, *words], capture_output=True, text=True, check=False)
        return ended.stdout + ended.stderr

    assert "500 ms, but a tick has only 80 ms" in said("deadline", "reflex", "0.5")
    assert (client.ps().node("reflex").given_deadline, client.ps().node("reflex").deadline) == (0.5, 0.08)
    assert "-5.0 will not do: give a number of seconds that is above 0" in said("deadline", "reflex", "-5")
    with pytest.raises(cams.SocietyError, match="a whole number that is at least -1000 and at most 1000"):
        client.priority("reflex", 5000)
