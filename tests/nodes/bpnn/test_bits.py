import pytest

from dca_nodes.messages import Action, Look, Move, Player
from dca_nodes.nodes.bpnn.bits import ACTIONS, action_bits, input_bits, perform

ME = Player((0.0, 0.0, 24.0), yaw=170.0, weapon=0, shots=(9, -1, 0, 5, *[-1] * 6))


def named(me, action):
    return {name for name, bit in zip(ACTIONS, action_bits(me, action, 0.1), strict=True) if bit}


def test_the_29_bits_are_x_y_and_heading():
    bits = "".join(str(int(bit)) for bit in input_bits(Player((-4096 + 5 * 8, 17.0, 0.0), yaw=-90.0)))
    assert (bits[:10], bits[10:20], bits[20:]) == (f"{5:010b}", f"{514:010b}", f"{270:09b}")


@pytest.mark.parametrize("name", sorted(set(ACTIONS) - {"look level", "wait", "back", "forward"}))
def test_an_action_is_read_back_as_it_was_performed(name):
    assert named(ME, perform(ME, {"forward", name}, 0.1)) == {"forward", name}


def test_a_game_may_have_fewer_weapons_than_there_are_slots():
    assert perform(Player(ME.position, weapon=1, shots=(9, 9)), {"change weapon"}, 0.1).weapon == 0


def test_several_bits_make_one_action():
    assert len(ACTIONS) == 17
    action = perform(ME, {"back", "step left", "turn left", "jump", "fire", "change weapon"}, 0.1)
    assert action == Action(Move(-40.0, 1.0, 1), Look(-175.0), True, 3)
    assert named(ME, perform(ME, {"forward", "back"}, 0.1)) == {"wait"}
    assert named(Player(ME.position, pitch=40.0), Action(look=Look(0.0))) == {"wait", "look level"}
