import msgspec

from dca_nodes.games.quake2.levels import ladder_level
from dca_nodes.games.quake2.surveyor import terrain_of
from dca_nodes.messages import Terrain
from tests.quake2_support import hall


def test_the_terrain_tells_nothing_of_items_and_monsters():
    assert terrain_of("x", hall("cd", "blue_key", "medkit", monster="guard")) == terrain_of("x", hall())


def test_a_locked_door_comes_with_its_key_and_survives_the_wire():
    terrain = terrain_of("x", ladder_level(23, seed=1).bsp())
    (gate,) = (gate for gate in terrain.graph.gates if not gate.automatic)
    (lock,) = gate.switches
    assert lock.key in ("blue key", "red key")
    assert lock.nodes
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(terrain), type=Terrain) == terrain
