"""What is drawn opaque hides things, though it stops nothing and the server says nothing of it."""

from itertools import permutations

import cams
from dca_nodes.angles import pitch_to, yaw_to
from dca_nodes.games.openarena.maps import find_map, read_bsp
from dca_nodes.games.openarena.messages import Level, View
from dca_nodes.games.openarena.protocol import EntityKind, EntityState, Frame, PlayerState, Trajectory
from dca_nodes.messages import Percept
from dca_nodes.messages.solids import Matter


def test_an_item_behind_a_veil_is_not_seen():
    data = find_map("am_lavaarena", []).bsp
    bsp = read_bsp(data)
    geometry, places = bsp.geometry(), [it.origin for it in bsp.entities if any(it.origin)]
    lines = [
        it for it in permutations(places[:80], 2) if it[0] != it[1] and geometry.clear(*it, Matter.SOLID)
    ]
    veiled = next(it for it in lines if not geometry.clear(*it))
    plain = next(it for it in lines if geometry.clear(*it))
    with cams.Runner(cams.Society.of({"percept": "openarena-percept"}, [])) as runner:
        tap = runner.tap({"percept": [Percept]})
        runner.inject("percept", Level(1, "level", "level", data))
        for eye, place in veiled, plain:
            player = PlayerState(origin=eye, view_angles=(-pitch_to(eye, place), yaw_to(eye, place), 0.0))
            item = EntityState(70, EntityKind.ITEM, pos=Trajectory(base=place), model=1)
            runner.inject("percept", View(1, 0.0, Frame(0, player, (item,))))
        assert [len(seen.message.things) for seen in tap.receive()] == [0, 1]
