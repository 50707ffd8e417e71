"""See `dca_nodes.compiled`."""

from dca_nodes.compiled import compiled as compiled
