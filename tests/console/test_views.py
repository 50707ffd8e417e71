import json

import msgspec
import numpy as np
import pytest

from dca_nodes.console.connection import UNANSWERED_UPDATES
from dca_nodes.console.curves import MAX_CURVE_STEPS, Course, chart_of
from dca_nodes.console.opening import read_replay
from dca_nodes.console.topics import place_of
from dca_nodes.games.quake2.drawing import mesh_of
from dca_nodes.games.quake2.levels import ladder_level
from dca_nodes.games.quake2.maps import load_map, read_bsp
from dca_nodes.games.registry import find_game
from tests.console_support import line, write_trace


def check_mesh(bsp):
    mesh = mesh_of(bsp)
    triangles = np.frombuffer(mesh.vertices, "<f4").reshape(-1, 3, 8)
    a, b, c = triangles[:, :, :3].transpose(1, 0, 2)
    clockwise_areas = (np.cross(c - a, b - a) * triangles[:, 0, 3:6]).sum(axis=1) / 2
    # Compilers round vertices, which may turn a sliver over.
    assert clockwise_areas.sum() > 0.9999 * abs(clockwise_areas).sum() > 100_000
    assert sum(batch.count for batch in mesh.batches) == 3 * len(triangles)
    assert {len(mesh.textures[batch.texture]) for batch in mesh.batches} == {3 * mesh.texture_size**2}
    return mesh


def test_a_level_faces_its_viewer_and_keeps_its_door_apart():
    mesh = check_mesh(ladder_level(5, 1).bsp())
    assert {batch.model > 0 for batch in mesh.batches if batch.texture == "door"} == {True}


def test_a_map_from_the_games_own_compiler_is_drawn_too(public_data):
    check_mesh(load_map(str(next(public_data.glob("quake2/maps/**/backup.bsp"))))[1])


def test_a_map_with_damaged_faces_says_so():
    bsp = ladder_level(1, 1).bsp()
    edges = read_bsp(bsp).face_edges.tobytes()
    place = json.loads(bytes(place_of(find_game(), "broken", bsp.replace(edges, b"\x7f" * len(edges)))))
    assert place["mesh"] is None and "damaged" in place["problem"]


def test_a_long_curve_widens_its_steps_and_loses_no_kill():
    chart = chart_of([Course("long", end=50_000, kills=list(range(10, 50_001, 10)))])
    (curve,) = chart.players
    assert MAX_CURVE_STEPS / 2 <= len(curve.kills) <= MAX_CURVE_STEPS
    assert sum(curve.kills) == 5000
    assert set(curve.kills[:-1]) == {chart.step / 10}


def test_a_tab_that_stops_answering_is_sent_no_more_and_then_only_the_newest(console):
    with line(console.address) as page:
        for number in range(UNANSWERED_UPDATES):
            console.hub.lobby.post(count=number)
            while json.loads(page.socket.recv(timeout=60)).get("count") != number:
                page.say("ack")
        for number in range(1000):
            console.hub.lobby.post(count=number)
        assert page.socket.ping().wait(60)
        with pytest.raises(TimeoutError):
            page.socket.recv(timeout=0)
        page.say("ack")
        assert json.loads(page.socket.recv(timeout=60))["count"] == 999


def test_a_trace_whose_map_is_missing_still_opens(tmp_path):
    path = write_trace(tmp_path / "trace.jsonl")
    header, rest = path.read_text().split("\n", 1)
    path.write_text(json.dumps(json.loads(header) | {"map_id": "quake2-00000000"}) + "\n" + rest)
    replay = read_replay(path, "trace")
    assert len(replay.frames) == 50
    assert "--maps" in msgspec.json.decode(replay.frames[0]["place"])["problem"]
