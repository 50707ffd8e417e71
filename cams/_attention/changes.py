"""How a live society becomes another. Pure functions from what is wanted and seen to what is wanted next.

Launching, adding, swapping, reconfiguring and moving are all the same change:

    starting   each candidate process imports and starts its agent, and says what types it has
    linking    candidates read from their senders, and receivers read from them, beside the old nodes
    handing    each old node freezes between two ticks; its successor restores the handover
    proving    the successors act and are verified, while the old nodes stay frozen and hold what they read
    settling   the change is committed; new nodes begin, the old stop, and all take their new plans

A failure before the commit drops the candidates, and the old nodes run on from where they froze.
"""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from cams._addresses import join_address
from cams._attention.desired import Change, Desired, Observed, Origin, Placement, known_interfaces
from cams._attention.origins import once_packed, origin_for, to_be_packed
from cams._attention.requests import Apply
from cams._errors import SocietyError
from cams._society.checks import check_layout, check_links, idle_links
from cams._society.model import Node
from cams._society.society import Society
from cams._wire.control import Fault, Report

HOST_ANSWERS_WITHIN = 3.0
PHASE_LIMIT = 120.0
_REMEMBERED_RESULTS = 32
_BEFORE_PLAY = ("starting", "linking", "handing")
_ALIVE = ("ready", "running", "frozen")

Revisions = Mapping[str, int]
"""The revision of each placement's current plan, by id."""


def begin(desired: Desired, request: Apply, asker: Origin | None) -> Desired:
    """Start the smallest change that leads to the society that is asked for.

    Nodes in `swaps` get a new process even if their tables are unchanged, and keep the settings that fit.
    """
    target, swaps = request.society, request.swaps
    try:
        check_layout(target)
        if target.hosts != desired.society.hosts:
            raise SocietyError("hosts: these cannot change while the society runs; stop it and run it again")
        for name in swaps if request.borrower else ():
            if asker and (host := target.host_of(name)) != asker.host:
                advice = f"debug it there, or first `cams move {name} {asker.host}`"
                raise SocietyError(f"{name} runs on host {host}; {advice}")
    except SocietyError as error:
        return conclude(desired, request.id, Fault(str(error), "input"))
    paused = {name for name, node in target.nodes.items() if node.paused}
    held = tuple(sorted(paused & {*target.held, *desired.society.held}))
    target = replace(target, name=desired.society.name, seed=desired.society.seed, held=held)
    target = replace(target, log_levels=target.log_levels or desired.society.log_levels)
    candidates = {}
    for name, node in target.nodes.items():
        current = desired.placements.get(name)
        if current and name not in swaps and _same_process(desired.society, target, name):
            continue
        inherited = desired.society.nodes[name].config if current and name in swaps else {}
        desired, candidate = place(desired, name, node, target.host_of(name))
        origin = origin_for(desired, name, node, asker, name in request.named)
        if name in request.absent:
            origin = current.origin if current else Origin(candidate.host)
        follows = current.id if current else ""
        candidate = replace(candidate, inherited=inherited, follows=follows, origin=origin)
        if name in swaps:
            candidate = replace(candidate, borrower=request.borrower)
        if current and name not in swaps and current.node.agent == node.agent:
            candidate = replace(candidate, files=current.files)  # In case their host is lost.
        candidates[name] = to_be_packed(candidate)
    added = tuple(name for name in candidates if name not in desired.placements)
    restarts = tuple(name for name in request.restarts if name in target.nodes and name not in candidates)
    if not request.is_launchers and (candidates or restarts or _plays_otherwise(desired.society, target)):
        desired = replace(desired, outside_changes=desired.outside_changes + 1)
    desired = replace(
        desired, lapsed={name: why for name, why in desired.lapsed.items() if name not in added}
    )
    return replace(desired, change=Change(request.id, target, candidates, restarts, added=added))


def place(desired: Desired, name: str, node: Node, host: str) -> tuple[Desired, Placement]:
    generation = desired.generations.get(name, -1) + 1
    placement = Placement(f"{desired.run}/{name}/{generation}", name, generation, host, node)
    return replace(desired, generations=desired.generations | {name: generation}), placement


def renew(desired: Desired, old: Placement, node: Node, host: str) -> tuple[Desired, Placement]:
    """The next generation of the same agent, with the same files."""
    desired, new = place(desired, old.name, node, host)
    return desired, replace(new, interface=old.interface, origin=old.origin, files=old.files)


def advance(desired: Desired, observed: Observed, revisions: Revisions) -> Desired:
    """Take the current change one phase on, if it can go on."""
    change = desired.change
    if change is None:
        return desired
    if fault := _fault(desired, change, observed):
        return conclude(_without_added(desired, change), change.id, fault)
    reports = {name: observed.report(each) for name, each in change.candidates.items()}
    successors = [name for name in change.candidates if name in desired.placements]
    match change.phase:
        case "starting" if all(report.state == "ready" for report in reports.values()):
            return _check_and_link(desired, change, reports)
        case "linking" if observed.is_sending_ahead:
            pass
        case "linking" if all_linked(desired, observed, revisions, _concerned(desired, change)):
            welcomes = {name: reports[name].welcomes for name in successors}
            return replace(desired, change=replace(change, phase="handing", welcomes=welcomes))
        case "handing" if all(reports[name].state == "running" for name in successors):
            # A debugger may stop a borrowed node in its first tick, so that one is not verified.
            if all(change.candidates[name].borrower for name in successors):
                return _commit(desired, change)
            return replace(desired, change=replace(change, phase="proving"))
        case "proving" if all(_is_verified(change.candidates[it], observed, revisions) for it in successors):
            return _commit(desired, change)
        case "settling" if _has_settled(desired, change, observed, revisions):
            return conclude(desired, change.id, None)
    return desired


def conclude(desired: Desired, change_id: str, fault: Fault | None) -> Desired:
    results = dict(list(desired.results.items())[-_REMEMBERED_RESULTS:]) | {change_id: fault}
    if desired.change and desired.change.phase == "proving":
        desired = _renumber_sources(desired, desired.change)
    return replace(desired, change=None, results=results)


def take_packed_files(desired: Desired, observed: Observed) -> Desired:
    for placement in desired.everything_placed():
        packed, fault = once_packed(placement, desired, observed)
        if packed is not placement:
            change = desired.change
            change = change and replace(change, candidates=_updated(change.candidates, packed))
            desired = replace(desired, placements=_updated(desired.placements, packed), change=change)
            return conclude(desired, change.id, fault) if change and fault else desired
    return desired


def all_linked(
    desired: Desired, observed: Observed, revisions: Revisions, placements: Collection[Placement]
) -> bool:
    """Whether those of these that are alive have their plans, and read from every peer that is alive."""
    alive = {each.id for each in desired.everything_placed() if is_alive(desired, observed, each)}
    alive -= {each.id for each in desired.everything_placed() if _is_in_debugger(each, observed)}
    reports = [(each.id, observed.report(each)) for each in placements if each.id in alive]
    return all(it.plan == revisions.get(name) and alive.isdisjoint(it.unlinked) for name, it in reports)


def is_alive(desired: Desired, observed: Observed, placement: Placement) -> bool:
    return placement.host not in desired.lost and observed.report(placement).state in _ALIVE


def _is_in_debugger(placement: Placement, observed: Observed) -> bool:
    """No change waits for such a node. It takes its new plan when it goes on."""
    process = observed.process(placement)
    return process is not None and process.is_borrowed and process.is_stuck


def _updated(placements: Mapping[str, Placement], new: Placement) -> dict[str, Placement]:
    return {name: new if each.id == new.id else each for name, each in placements.items()}


def _is_verified(placement: Placement, observed: Observed, revisions: Revisions) -> bool:
    report = observed.report(placement)
    return report.state == "finished" or (report.plan == revisions[placement.id] and not report.is_unverified)


def _without_added(desired: Desired, change: Change) -> Desired:
    """Nodes that are added begin only after the commit, so their failure must be undone."""
    if change.phase != "settling" or desired.is_launching:
        return desired
    society, placements = desired.society, dict(desired.placements)
    for name in change.added:
        society = society.without(name)
        del placements[name]
    return replace(desired, society=society, placements=placements, revision=desired.revision + 1)


def _renumber_sources(desired: Desired, change: Change) -> Desired:
    """A source that goes on must number its ticks above those that its failed successor opened."""
    for name in change.candidates.keys() & desired.placements:
        old = desired.placements[name]
        if old.opens_ticks:
            desired, later = place(desired, name, old.node, old.host)
            renumbered = replace(old, generation=later.generation)
            desired = replace(desired, placements=desired.placements | {name: renumbered})
    return desired


def _plays_otherwise(old: Society, new: Society) -> bool:
    return replace(new, log_levels=old.log_levels, source=old.source) != old


def _same_process(old: Society, new: Society, name: str) -> bool:
    def process_keys(society: Society) -> object:
        node = replace(society.nodes[name], host=society.host_of(name), fallback=())
        node = replace(node, lease=None, relieves=())
        return replace(node, priority=0, deadline=None, patience=None, paused=False, keep=False)

    return process_keys(old) == process_keys(new)


def _concerned(desired: Desired, change: Change) -> list[Placement]:
    """The candidates, and the nodes that will read from them."""
    readers = {receiver for sender, receiver in desired.society.links if sender in change.candidates}
    source_changes = any(each.opens_ticks for each in change.candidates.values())
    current = [each for name, each in desired.placements.items() if source_changes or name in readers]
    return [*change.candidates.values(), *current]


def _fault(desired: Desired, change: Change, observed: Observed) -> Fault | None:
    for name, candidate in change.candidates.items():
        host, report = observed.hosts[candidate.host], observed.report(candidate)
        silent = not host.session and not host.connected and observed.change_age > HOST_ANSWERS_WITHIN
        if host.problem or silent or candidate.host in desired.lost:
            where = desired.society.hosts[candidate.host].endpoint.removeprefix("tcp://")
            advice = "does not answer; check the address, the firewall, and that `cams host` runs there"
            return Fault(f"host {candidate.host} at {where} {host.problem or advice}")
        old = desired.placements.get(name)
        if old and old.id != candidate.id and change.phase in _BEFORE_PLAY and _is_in_debugger(old, observed):
            return Fault(f"{name} is stopped in a debugger; continue or quit there first")
        if report.fault and report.fault.kind == "fatal":
            return report.fault
        is_new = name in change.restarts or not candidate.follows
        if report.fault and (report.state == "failed" or is_new):
            where = "" if candidate.host == desired.society.home else f" on host {candidate.host}"
            has_acted = change.phase == "proving" or (report.counts.handled and not desired.is_launching)
            what = "failed in its first ticks" if has_acted else "did not start"
            text = f"{name} {what}{where}: {report.fault.text}"
            if desired.society.hosts and (origin := candidate.origin) and report.fault.is_file_missing:
                text += f"\nits code, and the files in its settings, are taken from host {origin.host}"
            return replace(report.fault, text=text)
        if change.phase in ("handing", "proving") and old and old.id != candidate.follows:
            return Fault(f"{name} was moved off a lost host during the change; try again")
    if change.phase == "linking" and (blocked := _blocked_link(desired, change, observed)):
        return Fault(blocked)
    is_borrowed = change.phase != "settling" and any(each.borrower for each in change.candidates.values())
    if observed.change_age > PHASE_LIMIT and not is_borrowed:
        advice = "see `cams ps` and `cams logs`"
        return Fault(f"the change was still {change.phase} after {PHASE_LIMIT:g} s; {advice}")
    return None


def _blocked_link(desired: Desired, change: Change, observed: Observed) -> str:
    """A far sender that is alive but gives no welcome within its patience must be cut off."""
    alive = {each.id: each for each in desired.everything_placed() if is_alive(desired, observed, each)}
    for reader in _concerned(desired, change):
        for sender in (alive[name] for name in observed.report(reader).unlinked if name in alive):
            assert sender.interface is not None and sender.address is not None
            patience = sender.node.patience or sender.interface.patience
            if sender.host != reader.host and observed.change_age > patience + HOST_ANSWERS_WITHIN:
                where = join_address(desired.society.hosts[sender.host].advertised, sender.address.port)
                advice = "check that address and the firewall"
                return f"{reader.name} on {reader.host} cannot read from {sender.name} at {where}; {advice}"
    return ""


def _check_and_link(desired: Desired, change: Change, reports: Mapping[str, Report]) -> Desired:
    target, candidates = change.target, {}
    for name, report in reports.items():
        if report.config is not None:
            target = target.edited(name, config=report.config)
        candidate = replace(change.candidates[name], node=target.nodes[name])
        candidates[name] = replace(candidate, interface=report.interface, address=report.address)
    interfaces = known_interfaces(desired.placements | candidates)
    target = replace(target, idle=target.idle + desired.society.idle)
    target = replace(target, idle=idle_links(target, interfaces, desired.society.links, candidates))
    try:
        check_links(target, interfaces)
    except SocietyError as error:
        return conclude(desired, change.id, Fault(str(error), "input"))
    return replace(desired, change=replace(change, phase="linking", target=target, candidates=candidates))


def _commit(desired: Desired, change: Change) -> Desired:
    target, candidates = change.target, dict(change.candidates)
    for name in change.restarts:
        old = desired.placements[name]
        desired, fresh = renew(desired, old, target.nodes[name], old.host)
        candidates[name] = to_be_packed(replace(fresh, follows=old.id))
    placements = {name: candidates.get(name) or desired.placements[name] for name in target.nodes}
    for name, placement in placements.items():  # A node may have left a lost host since the change began.
        if placement.host != target.host_of(name):
            moved = desired.society.nodes[name]
            target = target.edited(name, host=moved.host, fallback=moved.fallback)
        elif target.nodes[name].fallback and not placement.node.fallback:
            placements[name] = to_be_packed(replace(placement, node=target.nodes[name]))
    change = replace(change, phase="settling", candidates=candidates)
    desired = replace(desired, society=target, revision=desired.revision + 1)
    return replace(desired, placements=placements, change=change)


def _has_settled(desired: Desired, change: Change, observed: Observed, revisions: Revisions) -> bool:
    wanted = {each.id for each in desired.placements.values()}
    reports = map(observed.report, change.candidates.values())
    reachable = [view for host, view in observed.hosts.items() if host not in desired.lost]
    return (
        all(report.state in ("running", "finished") and not report.is_unverified for report in reports)
        and all_linked(desired, observed, revisions, desired.placements.values())
        and all(wanted.issuperset(view.processes) for view in reachable)
    )
