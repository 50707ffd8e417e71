"""From the desired society to each host's assignments. A pure function."""

import zlib
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from cams._attention.desired import Desired, Placement
from cams._society.model import Society
from cams._society.wiring import Wiring, wire
from cams._wire.control import Assignment, Peer, Plan
from cams._wire.packets import encode


def assignments(desired: Desired, keys: Mapping[str, str]) -> dict[str, list[Assignment]]:
    """`keys` has the public key of each host."""
    society, change = desired.society, desired.change
    by_host: dict[str, list[Assignment]] = {host: [] for host in (society.home, *society.hosts)}
    if desired.ending:
        return by_host
    pending = change if change and change.phase != "settling" else None
    candidates = pending.candidates if pending else {}
    joining = candidates if pending and pending.phase != "starting" else {}
    outlets: dict[str, list[Placement]] = {}
    for placement in [*desired.placements.values(), *joining.values()]:
        if placement.address and placement.host not in desired.lost:
            outlets.setdefault(placement.name, []).append(placement)

    def plan(placement: Placement, wiring: Wiring, paused: bool) -> Plan:
        senders = [each for inlet in wiring.inlets for each in outlets.get(inlet.sender, [])]
        return Plan(
            wiring, peers(senders, placement.host, society, keys), keys=tuple(keys.values()), paused=paused
        )

    wirings = _wire(society, desired.placements)
    for name, placement in desired.placements.items():
        node = society.nodes[name]
        made = plan(placement, wirings[name], node.paused) if name in wirings else None
        if made and pending and name in pending.welcomes:
            made.heir, made.welcomes = candidates[name].id, pending.welcomes[name]
        by_host[placement.host].append(_assignment(replace(placement, node=node), made, on_trial=False))
    wirings = _wire(pending.target, desired.placements | joining) if pending and joining else {}
    for name, placement in candidates.items():
        made = plan(placement, wirings[name], placement.node.paused) if name in wirings else None
        by_host[placement.host].append(_assignment(placement, made, on_trial=True))
    return by_host


def peers(
    senders: Iterable[Placement], reader_host: str, society: Society, keys: Mapping[str, str]
) -> tuple[Peer, ...]:
    """How a reader reaches each of these, leaving out any that does not listen where it could."""
    found = []
    for sender in senders:
        if sender.address and sender.host == reader_host:
            found.append(Peer(sender.name, sender.id, sender.address.ipc))
        elif sender.address and sender.address.port:
            endpoint = f"tcp://{society.hosts[sender.host].advertised}:{sender.address.port}"
            found.append(Peer(sender.name, sender.id, endpoint, keys[sender.host]))
    return tuple(found)


def _wire(society: Society, placements: Mapping[str, Placement]) -> dict[str, Wiring]:
    return wire(society, {name: each.interface for name, each in placements.items() if each.interface})


def _assignment(placement: Placement, plan: Plan | None, *, on_trial: bool) -> Assignment:
    if plan:
        plan.on_trial = on_trial
        plan.revision = zlib.crc32(encode(plan)) + 1
    return Assignment(
        placement.id,
        placement.name,
        placement.generation,
        placement.node,
        placement.inherited,
        on_trial,
        plan,
    )
