"""What a client may say. The server drops a wrong command without a word, so each is checked here."""

import math
from collections.abc import Sequence

import msgspec

MAX_TEXT = 256

_ATTRIBUTES = {
    "READY": "",
    "PASSWORD": "Password",
    "PING": "",
    "QUIT": "",
    "INIT": "Name Team ManualSpawn AutoTrace Location Rotation Skin DesiredSkill ShouldLeadTarget",
    "CONF": "Id Name VisionTime AutoTrace ManualSpawn RotationRate SyncNavPointsOff DrawTraceLines",
    "RESPAWN": "Id StartLocation StartRotation",
    "MOVE": "FirstLocation SecondLocation FocusTarget FocusLocation",
    "CMOVE": "",
    "STOP": "",
    "TURNTO": "Target Rotation Location",
    "ROTATE": "Amount Axis",
    "JUMP": "DoubleJump Delay Force",
    "DODGE": "Direction Double Wall FocusPoint",
    "SETWALK": "Walk",
    "SETCROUCH": "Crouch",
    "SHOOT": "Target Location Alt",
    "STOPSHOOT": "",
    "CHANGEWEAPON": "Id",
    "GETPATH": "Id Target Location",
    "CHECKREACH": "Id Target Location",
    "TRACE": "Id From To TraceActors",
    "FTRACE": "Id From To",
    "ADDRAY": "Id Direction Length FastTrace TraceActors FloorCorrection",
    "REMOVERAY": "Id",
    "MESSAGE": "Text Global Id TeamIndex FadeOut",
    # On a control connection only:
    "ADDBOT": "Name Skill Team StartLocation StartRotation",
    "KICK": "Id",
    "CHANGEMAP": "MapName",
    "SETGAMESPEED": "Speed",
    "CONFGAME": "Restart GoalScore TimeLimit WeaponStay",
    "GETMAPS": "",
    "GETPLRS": "",
    "STARTPLRS": "",
    "ENDPLRS": "",
}


class Command(msgspec.Struct, frozen=True, array_like=True):
    name: str
    attributes: dict[str, str]

    def encode(self) -> bytes:
        """One line, whatever the values hold."""
        known = _ATTRIBUTES.get(self.name)
        if known is None or not set(self.attributes) <= set(known.split()):
            raise ValueError(f"GameBots has no command {self.name} with {', '.join(self.attributes)}")
        pairs = "".join(f" {{{name} {safe_text(value)}}}" for name, value in self.attributes.items())
        return f"{self.name}{pairs}\r\n".encode("ascii")


def command(name: str, **attributes: str | float | Sequence[float] | None) -> Command:
    """Such as `command("SHOOT", Location=(0, 90, 40), Alt=True)`. An attribute of None is left out."""
    values = {key: _written(value) for key, value in attributes.items() if value is not None}
    if name == "TURNTO" and values.get("Rotation") == "0,0,0":
        values["Rotation"] = "0,1,0"  # the server reads zeros as "absent", and turns to the map's origin
    return Command(name, values)


def safe_text(text: str) -> str:
    """The protocol has no escapes, so whatever could end a value or a line becomes an underscore."""
    return "".join(char if " " <= char <= "~" and char not in "{}" else "_" for char in text[:MAX_TEXT])


def _written(value: str | float | Sequence[float]) -> str:
    if isinstance(value, str | int):
        return str(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"a GameBots command needs finite numbers, not {value}")
        return f"{value:.2f}"
    return ",".join(map(_written, value))
