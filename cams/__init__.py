"""A runtime for real-time societies of agents. It knows no game.

Names beyond those that an agent needs are imported on first use, so that `import cams` stays light.
"""

import importlib
from typing import TYPE_CHECKING

from cams._agent import Agent, Config, HostPath, every, gather, on
from cams._errors import CamsError, Fatal, SocietyError
from cams._ids import id_of, stable_id
from cams._messages import Answer, Event, Message, Retained, Seen

if TYPE_CHECKING:
    from cams._attention.requests import NodeStatus, Status
    from cams._client import Client, connect, running_societies
    from cams._conformance import check_agent
    from cams._launch import Launched, launch
    from cams._live import Live, Tap
    from cams._recording import Recorder, Recording
    from cams._replay import Difference, replay
    from cams._runner import Runner
    from cams._runs import socket_folder
    from cams._society.file import load_society, shipped_societies
    from cams._society.model import Host, Node
    from cams._society.society import Society
    from cams._state import SavedState, read_state, saved_state

__all__ = [
    "Agent",
    "Answer",
    "CamsError",
    "Client",
    "Config",
    "Difference",
    "Event",
    "Fatal",
    "Host",
    "HostPath",
    "Launched",
    "Live",
    "Message",
    "Node",
    "NodeStatus",
    "Recorder",
    "Recording",
    "Retained",
    "Runner",
    "SavedState",
    "Seen",
    "Society",
    "SocietyError",
    "Status",
    "Tap",
    "check_agent",
    "connect",
    "every",
    "gather",
    "id_of",
    "launch",
    "load_society",
    "on",
    "read_state",
    "replay",
    "running_societies",
    "saved_state",
    "shipped_societies",
    "socket_folder",
    "stable_id",
]

_LAZY = {
    "_attention.requests": ("NodeStatus", "Status"),
    "_client": ("Client", "connect", "running_societies"),
    "_conformance": ("check_agent",),
    "_recording": ("Recorder", "Recording"),
    "_replay": ("Difference", "replay"),
    "_launch": ("Launched", "launch"),
    "_live": ("Live", "Tap"),
    "_runner": ("Runner",),
    "_runs": ("socket_folder",),
    "_society.file": ("load_society", "shipped_societies"),
    "_society.model": ("Host", "Node"),
    "_society.society": ("Society",),
    "_state": ("SavedState", "read_state", "saved_state"),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _LAZY.items():
            if name in names:
                return getattr(importlib.import_module(f"cams.{module}"), name)
        raise AttributeError(f"module 'cams' has no attribute {name!r}")
