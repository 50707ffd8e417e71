"""The module that the Gymnasium id `dca_nodes.evaluation.environment:Ladder-v0` names."""

from dca_nodes.envs.ladder import LadderEnv as LadderEnv
