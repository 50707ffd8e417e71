from cams import Answer
from dca_nodes.messages import STAND, Action, Look, Move, Proposal
from dca_nodes.nodes.action import Arbiter, arbitrate

HIGH = Answer("gunner", 20, Proposal("aim", look=Look(10), trigger=False))
LOW = Answer("walker", 10, Proposal("walk", move=Move(90), look=Look(90), trigger=True, why="far"))


def test_each_part_goes_to_the_highest_priority_that_wants_it():
    assert arbitrate([HIGH, LOW]) == Action(
        Move(90),
        Look(10),
        trigger=False,
        winners={"move": "walker", "look": "gunner", "trigger": "gunner"},
        layer="walk",
        why="far",
    )


def test_with_no_wishes_the_player_stands():
    assert arbitrate([]) == arbitrate([Answer("idle", 0, Proposal("none"))]) == Action(STAND)


def test_intermixing_gives_the_lowest_priority_its_share():
    def share(intermix):
        arbiter = Arbiter.create(Arbiter.Config(intermix=intermix))
        arbiter.start()
        return sum(arbiter.choose([HIGH, LOW]).winners["look"] == "walker" for _ in range(1000)) / 1000

    assert (share(0), share(1)) == (0, 1)
    assert 0.16 < share(0.2) < 0.24
