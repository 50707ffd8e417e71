"""A runtime for real-time societies of agents. It knows no game.

Names beyond those that an agent needs are imported on first use, so that `import cams` stays light.
"""

import importlib
from typing import TYPE_CHECKING

from cams._agent import (
    Age as Age,
    Agent as Agent,
    Config as Config,
    HostPath as HostPath,
    every as every,
    gather as gather,
    on as on,
    think as think,
)
from cams._errors import CamsError as CamsError, Fatal as Fatal, SocietyError as SocietyError
from cams._ids import id_of as id_of, stable_id as stable_id
from cams._messages import (
    Answer as Answer,
    Event as Event,
    Message as Message,
    Retained as Retained,
    Seen as Seen,
)

if TYPE_CHECKING:
    from cams._attention.requests import (
        LateTick as LateTick,
        NodeStatus as NodeStatus,
        Status as Status,
        TimedCall as TimedCall,
        Timeline as Timeline,
    )
    from cams._bridge import Bridge as Bridge
    from cams._client import Client as Client, connect as connect, running_societies as running_societies
    from cams._conformance import check_agent as check_agent
    from cams._debugging import debug as debug
    from cams._export import export as export
    from cams._filesync.used import used_files as used_files
    from cams._launch import Launched as Launched, launch as launch
    from cams._live import Live as Live, Tap as Tap
    from cams._recording import Recorder as Recorder, Recording as Recording
    from cams._replay import Difference as Difference, replay as replay
    from cams._runner.exchange import exchange as exchange
    from cams._runner.lateness import Lateness as Lateness
    from cams._runner.runner import Runner as Runner
    from cams._runner.simulated import SimulatedRunner as SimulatedRunner
    from cams._runs import socket_folder as socket_folder
    from cams._society.file import load_society as load_society, shipped_societies as shipped_societies
    from cams._society.model import Host as Host, Node as Node
    from cams._society.society import Society as Society
    from cams._state import SavedState as SavedState, read_state as read_state, saved_state as saved_state
else:
    _EXPORTS = {
        "_agent": ("Age", "Agent", "Config", "HostPath", "every", "gather", "on", "think"),
        "_attention.requests": ("LateTick", "NodeStatus", "Status", "TimedCall", "Timeline"),
        "_bridge": ("Bridge",),
        "_client": ("Client", "connect", "running_societies"),
        "_conformance": ("check_agent",),
        "_debugging": ("debug",),
        "_errors": ("CamsError", "Fatal", "SocietyError"),
        "_filesync.used": ("used_files",),
        "_export": ("export",),
        "_ids": ("id_of", "stable_id"),
        "_launch": ("Launched", "launch"),
        "_live": ("Live", "Tap"),
        "_messages": ("Answer", "Event", "Message", "Retained", "Seen"),
        "_recording": ("Recorder", "Recording"),
        "_replay": ("Difference", "replay"),
        "_runner.exchange": ("exchange",),
        "_runner.lateness": ("Lateness",),
        "_runner.runner": ("Runner",),
        "_runner.simulated": ("SimulatedRunner",),
        "_runs": ("socket_folder",),
        "_society.file": ("load_society", "shipped_societies"),
        "_society.model": ("Host", "Node"),
        "_society.society": ("Society",),
        "_state": ("SavedState", "read_state", "saved_state"),
    }
    __all__ = [name for names in _EXPORTS.values() for name in names]

    def __getattr__(name):
        for module, names in _EXPORTS.items():
            if name in names:
                found = globals()[name] = getattr(importlib.import_module(f"cams.{module}"), name)
                return found
        raise AttributeError(f"module 'cams' has no attribute {name!r}")
