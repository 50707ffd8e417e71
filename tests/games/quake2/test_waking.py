"""The library that ends the server's sleep changes nothing in the game, and may be missing."""

import shutil
from pathlib import Path

import pytest

from dca_nodes.games.quake2.client import Client
from dca_nodes.games.quake2.protocol import Frame, Move
from dca_nodes.games.quake2.server import Server
from dca_nodes.games.quake2.waking import waking_library
from dca_nodes.games.registry import find_game


def play():
    """Whether the server had the library, and its frames of a level with monsters."""
    played, frames = find_game().ladder_map(60, 1), []
    with Server(lockstep=True) as server:
        server.load(played.name, played.data)
        with Client(server.address) as client:
            server.join(client)
            for step in range(60):
                client.move(Move(yaw=step * 7, forward=300, attack=True))
                server.step()
                frames.append(client.wait_for(Frame))
        return "waking.so" in Path(f"/proc/{server.pid}/maps").read_text(), frames


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_game_is_the_same_without_a_compiler(monkeypatch, request):
    has_library, frames = play()
    assert has_library and all(frames)
    request.addfinalizer(waking_library.cache_clear)
    waking_library.cache_clear()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert waking_library() is None
    assert play() == (False, frames)
