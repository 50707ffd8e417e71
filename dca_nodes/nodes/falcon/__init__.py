"""The deathmatch bot of Wang et al. 2009: one FALCON network for behaviour and one for weapons."""

from dca_nodes.nodes.falcon.behaviour import BehaviourSelector
from dca_nodes.nodes.falcon.learner import network_in
from dca_nodes.nodes.falcon.role import RoleSelector
from dca_nodes.nodes.falcon.tactics import TacticSelector
from dca_nodes.nodes.falcon.weapon import WeaponSelector

__all__ = ["BehaviourSelector", "RoleSelector", "TacticSelector", "WeaponSelector", "network_in"]
