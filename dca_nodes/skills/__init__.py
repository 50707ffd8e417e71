"""What any decider can call: choosing a target, aiming, dodging, valuing items and going somewhere."""

from dca_nodes.skills.aiming import Aim, lead_target
from dca_nodes.skills.dodging import Dodging
from dca_nodes.skills.items import item_worth
from dca_nodes.skills.locomotion import Locomotion
from dca_nodes.skills.targets import Priorities, choose_target

__all__ = ["Aim", "Dodging", "Locomotion", "Priorities", "choose_target", "item_worth", "lead_target"]
