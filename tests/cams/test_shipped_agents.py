"""Every registered agent passes the conformance check, on messages from real play."""

import cams
from cams._society.interface import input_types, output_types
from cams._society.loading import load_agent, registered
from dca_nodes.messages import Moved, Terrain
from tests.cams.support import collect


def test_every_shipped_agent_conforms(subtests):
    society = cams.load_society("planner")
    with cams.Runner(society) as live:
        tap = live.tap({name: output_types(load_agent(node.agent)) for name, node in society.nodes.items()})
        seen = collect(tap, lambda seen: sum(isinstance(each.message, Moved) for each in seen) >= 10)
    assert any(isinstance(each.message, Terrain) for each in seen)
    for name in registered("cams.agents"):
        with subtests.test(name):
            agent = load_agent(name)
            taken = tuple(input_types(agent))
            messages = [each.message for each in seen if isinstance(each.message, taken)]
            cams.check_agent(agent, messages, start=name != "ut2004-body")  # It would dial a game at once.
