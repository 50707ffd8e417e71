"""Players that are neural networks. They run with numpy alone."""

from dca_nodes.nodes.bpnn.paper_player import PaperPlayer
from dca_nodes.nodes.bpnn.player import NeuralPlayer

__all__ = ["NeuralPlayer", "PaperPlayer"]
