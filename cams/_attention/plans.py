"""From the desired society to each host's assignments. A pure function."""

import zlib
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from cams._addresses import join_address
from cams._attention.desired import Desired, Placement, known_interfaces
from cams._logs import level_of
from cams._society.society import Society
from cams._society.wiring import Wiring, wire
from cams._wire.control import Assignment, Peer, Plan
from cams._wire.packets import encode


def assignments(desired: Desired, keys: Mapping[str, str]) -> dict[str, list[Assignment]]:
    """`keys` has the public key of each host."""
    society, change, pending = desired.society, desired.change, desired.pending
    by_host: dict[str, list[Assignment]] = {host: [] for host in (society.home, *society.hosts)}
    if desired.ending:
        return by_host
    candidates = pending.candidates if pending else {}
    joining = candidates if pending and pending.phase != "starting" else {}
    outlets: dict[str, list[Placement]] = {}
    for placement in [*desired.placements.values(), *joining.values()]:
        if placement.address and placement.host not in desired.lost:
            outlets.setdefault(placement.name, []).append(placement)

    def plan(placement: Placement, wiring: Wiring, paused: bool) -> Plan:
        senders = [each for inlet in wiring.inlets for each in outlets.get(inlet.sender, [])]
        reached = peers(senders, placement.host, society, keys)
        return Plan(
            wiring,
            reached,
            keys=tuple(keys.values()),
            paused=paused,
            log_level=level_of(placement.name, society.log_levels),
        )

    def wire_target(new: dict[str, Placement]) -> dict[str, Wiring]:
        return wire(change.target if change else society, known_interfaces(desired.placements | new))

    wirings = wire(society, desired.interfaces)
    targeted = wire_target(joining) if joining else {}
    # Successors are verified in the new society, which nodes that are added have yet to join.
    successors = {name: each for name, each in candidates.items() if name in desired.placements}
    interim = wire_target(successors) if pending and pending.phase == "proving" else {}
    for name, placement in desired.placements.items():
        node = society.nodes[name]
        wiring = wirings.get(name) if name in successors else interim.get(name, wirings.get(name))
        made = plan(placement, wiring, society.is_paused(name)) if wiring else None
        if made and change and not pending and name in (*change.added, *change.restarts):
            made.verifying = not (made.paused or desired.is_launching)
        if made and pending and name in pending.welcomes:
            made.successor, made.welcomes = candidates[name].id, pending.welcomes[name]
        by_host[placement.host].append(_assignment(replace(placement, node=node), made, is_candidate=False))
    for name, placement in candidates.items():
        wiring = interim.get(name, targeted.get(name))
        made = plan(placement, wiring, pending.target.is_paused(name)) if wiring and pending else None
        if made:
            made.standby, made.verifying = name not in interim, name in interim and not made.paused
        by_host[placement.host].append(_assignment(placement, made, is_candidate=True))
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
            endpoint = f"tcp://{join_address(society.hosts[sender.host].advertised, sender.address.port)}"
            found.append(Peer(sender.name, sender.id, endpoint, keys[sender.host]))
    return tuple(found)


def _assignment(placement: Placement, plan: Plan | None, *, is_candidate: bool) -> Assignment:
    if plan:
        plan.generation = placement.generation
        plan.revision = zlib.crc32(encode(plan)) + 1
    at_origin = placement.origin if placement.origin and placement.origin.host == placement.host else None
    # A lease is attention's own affair, and a host of an earlier release could read no orders that held one.
    node = replace(placement.node, lease=None, relieves=())
    made = Assignment(placement.id, placement.name, placement.generation, node, placement.inherited)
    files = None if placement.awaits_packing else "" if at_origin else placement.files
    folder = at_origin.folder if at_origin else ""
    return replace(
        made, is_candidate=is_candidate, plan=plan, files=files, folder=folder, borrower=placement.borrower
    )
