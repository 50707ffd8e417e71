import cams
from dca_nodes.evaluation.roles import on_server


def test_a_society_keeps_its_own_agents_and_password_unless_a_game_is_named():
    theirs = on_server(cams.load_society("falcon"), "127.0.0.1", "word", game="ut2004")
    moved = on_server(theirs, "127.0.0.2").nodes["body"]
    assert (moved.agent, moved.config) == ("ut2004-body", {"server": "127.0.0.2", "password": "word"})

    back = on_server(theirs, "127.0.0.3", game="quake2")
    assert back.nodes["body"].config == {"server": "127.0.0.3", "password": ""}
    assert [it.agent for it in back.nodes.values()] == [
        it.agent for it in cams.load_society("falcon").nodes.values()
    ]
