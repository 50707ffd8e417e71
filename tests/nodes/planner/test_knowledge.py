from msgspec.structs import replace

from dca_nodes.messages import Flag
from dca_nodes.nodes.planner.knowledge import Knowledge
from tests.situations import percept


def test_flags_tell_of_rivals_but_a_side_alone_does_not():
    knowledge, alone = Knowledge("here", 1), percept(team="co-op")  # as on a level of the ladder
    knowledge.see(alone, None)
    assert not knowledge.has_met_a_player
    knowledge.see(replace(alone, flags=(Flag("red", (0.0, 0.0, 0.0)), Flag("blue", (9.0, 0.0, 0.0)))), None)
    assert knowledge.has_met_a_player
