"""Fusion ART and the FALCON family of reinforcement learners. See docs/falcon-library.md."""

from dca_nodes.learning.falcon.art import Channel, FusionART, complement_code
from dca_nodes.learning.falcon.network import Falcon, Settings
from dca_nodes.learning.falcon.reactive import ReactiveFalcon, ReactiveSettings
from dca_nodes.learning.falcon.rules import Rule, Vocabulary
from dca_nodes.learning.falcon.storage import from_bytes, load, save, to_bytes
from dca_nodes.learning.falcon.td import TDFalcon, TDSettings

__all__ = ["Channel", "FusionART", "complement_code"]
__all__ += ["Falcon", "ReactiveFalcon", "ReactiveSettings", "Settings", "TDFalcon", "TDSettings"]
__all__ += ["Rule", "Vocabulary", "from_bytes", "load", "save", "to_bytes"]
