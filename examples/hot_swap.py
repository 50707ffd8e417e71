"""A function plays as the node `policy`, and a new one takes over mid-game. ONNX files swap the same way."""

import cams
from dca_nodes.messages import Action


def walk(observation):
    """Forward, and turn left when a wall is near."""
    return [1, 0, 0, 7 if observation[11] < 0.3 else 0, 0, 0, 0]


def walk_and_fire(observation):
    return [*walk(observation)[:5], 1, 0]


def watch(live):
    tap = live.tap({"action": [Action]})
    actions = []
    while len(actions) < 10:
        actions += [it.message for it in tap.receive(1) if it.message.layer == "policy"]
    tap.close()
    print("the player", "fires" if actions[-1].trigger else "holds its fire")


if __name__ == "__main__":
    society = cams.load_society("reflex").with_agent("reflex", "policy")
    with cams.launch(society.configure("reflex", model=__file__, function="walk")) as live:
        watch(live)
        live.client.configure("reflex", function="walk_and_fire")
        watch(live)
