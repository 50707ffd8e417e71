"""Which host has a node's own files, and when they must be packed there. Pure functions."""

from pathlib import Path

from msgspec.structs import replace

from cams._attention.desired import Desired, Observed, Origin, Placement
from cams._society.model import Node
from cams._society.tables import texts_in
from cams._wire.control import Fault, Packing


def origin_for(
    desired: Desired, name: str, node: Node, asker: Origin | None, is_named: bool
) -> Origin | None:
    """The host on which the node's agent was last named; for an installed agent, its settings."""
    current = desired.placements.get(name)
    if current is None or current.origin is None or asker is None:
        return asker
    old = desired.society.nodes[name]
    has_new_texts = not {*texts_in(node.config)} <= {*texts_in(old.config)}
    if asker.host == current.origin.host:
        return asker if asker.folder and (has_new_texts or is_named) else current.origin
    is_other_agent = (node.agent, node.command) != (old.agent, old.command)
    return asker if is_other_agent or (is_named if _has_own_code(node) else has_new_texts) else current.origin


def to_be_packed(placement: Placement) -> Placement:
    """Marked so, if it may have files and may have to run where they are not."""
    node, origin = placement.node, placement.origin
    may_have_files = _has_own_code(node) or any(texts_in([node.config, placement.inherited]))
    may_be_away = origin is not None and (placement.host != origin.host or bool(node.fallback))
    return replace(placement, awaits_packing=may_have_files and may_be_away)


def packing_for(host: str, desired: Desired) -> dict[str, Packing]:
    source = desired.change.target.source if desired.change else desired.society.source
    return {
        each.id: Packing(each.node, each.inherited, each.origin.folder, source and str(Path(source).parent))
        for each in desired.everything_placed()
        if each.awaits_packing and each.origin and each.origin.host == host
    }


def once_packed(placement: Placement, desired: Desired, observed: Observed) -> tuple[Placement, Fault | None]:
    """After a failure it has the files that it had before, if any."""
    if not (placement.awaits_packing and placement.origin):
        return placement, None
    name, host = placement.name, placement.origin.host
    if host in desired.lost:
        advice = "bring it back, or name an agent here"
        fault = Fault(f"the files of {name} are on host {host}, which is lost; {advice}")
        return replace(placement, awaits_packing=False), None if placement.files else fault
    packed = observed.hosts[host].packed.get(placement.id)
    if packed is None:
        return placement, None
    if packed.fault:
        text = f"{name} cannot take its files from host {host}: {packed.fault.text}"
        return replace(placement, awaits_packing=False), replace(packed.fault, text=text)
    return replace(placement, awaits_packing=False, files=packed.files), None


def _has_own_code(node: Node) -> bool:
    return bool(node.command) or ":" in node.agent
