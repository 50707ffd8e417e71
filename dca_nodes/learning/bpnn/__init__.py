"""Back-propagation neural networks. docs/bpnn.md describes them.

`paper` and `ring` run networks with numpy. `backpropagation` and `imitation` train them with torch.
"""

from dca_nodes.learning.bpnn.paper import PaperNetwork
from dca_nodes.learning.bpnn.ring import Examples, RingNetwork, RingShape

__all__ = ["Examples", "PaperNetwork", "RingNetwork", "RingShape"]
