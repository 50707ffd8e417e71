"""`Foresight`, where the first release listed it."""

from dca_nodes.skills.foresight import Foresight as Foresight
