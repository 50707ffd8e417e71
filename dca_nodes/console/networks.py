"""The topic `networks`: the rules of each FALCON node."""

import msgspec

import cams
from dca_nodes.nodes.falcon import network_in

MAX_RULES_SHOWN = 300


class ShownRule(msgspec.Struct, frozen=True):
    text: str
    reward: float
    updates: int


class Network(msgspec.Struct, frozen=True):
    size: int
    rules: list[ShownRule]
    """The newest, oldest first."""


def network_of(saved: cams.SavedState | None) -> Network | None:
    """None if the state is not a FALCON node's."""
    if (network := network_in(saved)) is None:
        return None
    rules = map(network.rule, range(len(network))[-MAX_RULES_SHOWN:])
    return Network(len(network), [ShownRule(rule.text, rule.reward, rule.updates) for rule in rules])
