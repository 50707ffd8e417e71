"""Games as environments, for those who bring their own learner. Importing this registers them."""

import gymnasium

from dca_nodes.envs.parallel import parallel_env
from dca_nodes.envs.rewards import frags
from dca_nodes.spaces.actions import Actions
from dca_nodes.spaces.observations import Observations

__all__ = ["Actions", "Observations", "frags", "parallel_env"]

gymnasium.register("Deathmatch-v0", entry_point=f"{__name__}.deathmatch:DeathmatchEnv")
gymnasium.register("Ladder-v0", entry_point=f"{__name__}.ladder:LadderEnv")
