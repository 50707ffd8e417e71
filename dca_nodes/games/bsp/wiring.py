"""Following `target` fields backwards, from a mechanism to whatever sets it going."""

from collections import defaultdict
from collections.abc import Iterator

from dca_nodes.errors import BadInput
from dca_nodes.games.bsp.entities import BspEntity, EntityMap
from dca_nodes.messages.graph import Switch

MAX_SWITCHES = 16384  # with timers and relays, each counted whenever it is followed

SWITCHES = ("trigger_multiple", "trigger_once", "func_button")
RELAYS = ("trigger_relay", "trigger_counter", "trigger_key", "func_door", "func_door_rotating")
_NOT_FOR_PLAYERS = 2
_KEY_NAMES = {
    "key_data_cd": "data cd",
    "key_blue_key": "blue key",
    "key_red_key": "red key",
    "key_power_cube": "power cube",
    "key_pyramid": "pyramid key",
    "key_data_spinner": "data spinner",
    "key_pass": "security pass",
    "key_airstrike_target": "airstrike marker",
    "key_commander_head": "commander's head",
}


class Wiring:
    def __init__(self, bsp: EntityMap) -> None:
        self._bsp = bsp
        self._callers_found = 0
        self._callers: dict[str, list[BspEntity]] = defaultdict(list)
        self._named: dict[str, BspEntity] = {}
        for entity in bsp.entities:  # The game compares names without regard to case.
            self._callers[entity.get("target", "").lower()].append(entity)
            self._named.setdefault(_name_of(entity), entity)
        self._callers.pop("", None)
        self._named.pop("", None)

    def target(self, entity: BspEntity, field: str = "target") -> BspEntity | None:
        return self._named.get(entity.get(field, "").lower())

    def switches(self, mechanism: BspEntity) -> tuple[Switch, ...]:
        return tuple(switch for _, switch in self.controls(mechanism))

    def controls(self, mechanism: BspEntity) -> Iterator[tuple[BspEntity, Switch]]:
        """The buttons and triggers by which a player works a mechanism."""
        for caller, key in self._causes(mechanism):
            if caller.model and caller.classname == "func_button":
                yield caller, Switch(self._bsp.box_of(caller), caller.number("health") > 0, key)
            elif caller.model and caller.classname in SWITCHES and not caller.flags & _NOT_FOR_PLAYERS:
                yield caller, Switch(self._bsp.box_of(caller), key=key)

    def delay(self, mechanism: BspEntity) -> float:
        """The least time that the last switch or relay before a mechanism lets pass."""
        callers = self._callers.get(_name_of(mechanism), ())
        return min((caller.number("delay") for caller in callers), default=0.0)

    def fires_by_itself(self, mechanism: BspEntity) -> bool:
        return bool(self.causes(mechanism, "func_timer", "trigger_always"))

    def causes(self, mechanism: BspEntity, *classnames: str) -> list[BspEntity]:
        return [caller for caller, _ in self._causes(mechanism) if caller.classname in classnames]

    def _causes(self, mechanism: BspEntity) -> Iterator[tuple[BspEntity, str | None]]:
        """What fires a mechanism through any relays, each with the key that a lock on the way wants."""
        pending: list[tuple[str, str | None]] = [(_name_of(mechanism), None)]
        followed = set()
        while pending:
            name, key = pending.pop()
            if name in followed:
                continue
            followed.add(name)
            for caller in self._callers.get(name, ()):
                self._callers_found += 1
                if self._callers_found > MAX_SWITCHES:
                    raise BadInput(f"the map's doors have over {MAX_SWITCHES:,} switches; use a simpler map")
                if caller.classname in RELAYS:
                    item = caller.get("item", "").lower() if caller.classname == "trigger_key" else ""
                    pending.append((_name_of(caller), _KEY_NAMES.get(item, item) or key))
                else:
                    yield caller, key


def _name_of(entity: BspEntity) -> str:
    return entity.get("targetname", "").lower()
