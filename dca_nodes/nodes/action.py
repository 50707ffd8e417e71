"""The action node: one action a tick, from the deciders' proposals."""

from typing import Annotated

import msgspec

import cams
from dca_nodes.messages import Action, Proposal
from dca_nodes.skills.randomness import seeded_random

BODY_PARTS = ("move", "look", "trigger", "weapon")


def arbitrate(answers: list[cams.Answer[Proposal]]) -> Action:
    """Give each part of the body to the first answer that wants it."""
    parts, winners, lead = {}, {}, None
    for part in BODY_PARTS:
        for answer in answers:
            if (wish := getattr(answer.message, part)) is not None:
                parts[part], winners[part], lead = wish, answer.node, lead or answer.message
                break
    if lead is None:
        return Action()
    return Action(
        **parts,
        winners=winners,
        layer=lead.layer,
        why=lead.why,
        route=lead.route,
        intent=lead.intent,
    )


class Arbiter(cams.Agent):
    class Config(cams.Config):
        intermix: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
        """The share of ticks on which the lowest priority chooses first."""
        seed: int = 0

    config: Config

    def start(self) -> None:
        self._rolls = 0

    @cams.gather(Proposal, needed=True)
    def choose(self, answers: list[cams.Answer[Proposal]]) -> Action:
        if self.config.intermix:
            self._rolls += 1
            if seeded_random(self.config.seed, self._rolls).random() < self.config.intermix:
                answers = answers[::-1]
        return arbitrate(answers)

    def save(self) -> int:
        return self._rolls

    def restore(self, state: object, version: int) -> None:
        self._rolls = msgspec.convert(state, int)
