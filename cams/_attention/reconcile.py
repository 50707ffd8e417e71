"""Attention's decisions: pure functions of what is wanted and what is seen, tested without sockets."""

from msgspec.structs import replace

from cams._attention import changes
from cams._attention.changes import Revisions, all_linked, is_alive
from cams._attention.desired import Desired, HostView, Observed, Placement
from cams._attention.leases import end_leases
from cams._attention.wishes import grant_wishes
from cams._errors import Notice
from cams._wire.control import Ending, Fault

BUSY_FACTOR = 5
"""A silent host whose kernel still answers is only busy, and gets this many times the timeout."""


def reconcile(desired: Desired, observed: Observed, revisions: Revisions) -> Desired:
    """One step. The caller works out the plans again, and repeats until nothing changes."""
    if desired.ending:
        return desired
    rules = _end_if_over, _follow_sessions, _follow_losses, _learn_addresses, changes.take_packed_files
    for rule in (*rules, grant_wishes, end_leases):
        if (following := rule(desired, observed)) != desired:
            return following
    return changes.advance(desired, observed, revisions)


def to_start(desired: Desired, observed: Observed, revisions: Revisions) -> list[Placement]:
    """The ready nodes that should now get a handover made from their last checkpoint."""
    waiting, change = list(desired.placements.values()), desired.change
    if change and change.phase == "handing":  # No predecessor will hand over to these.
        unable = [each.name for each in waiting if _cannot_hand_over(desired, observed, each)]
        waiting += [change.candidates[name] for name in unable if name in change.candidates]
    waiting = [each for each in waiting if observed.report(each).state == "ready"]
    if desired.ending or not waiting or not all_linked(desired, observed, revisions, waiting):
        return []
    others = [each for each in waiting if not each.opens_ticks]
    if change and change.phase == "settling" and others:
        return others  # The first tick waits until all can answer it.
    return waiting


def has_ended(desired: Desired, observed: Observed) -> bool:
    timeout, home = desired.society.host_timeout, observed.hosts[desired.society.home]
    is_busy = any(view.processes and not _is_lost(view, timeout) for view in observed.hosts.values())
    is_stuck = observed.change_age > changes.PHASE_LIMIT
    return desired.ending is not None and bool(home.session) and (is_stuck or not is_busy)


def end(desired: Desired, observed: Observed, fault: Fault | None = None) -> Desired:
    """Begin to stop, and note the nodes that have failed for good before they are forgotten."""
    reports = {name: observed.report(each) for name, each in desired.placements.items()}
    notices = tuple(
        Notice(f"{name} has failed for good: {report.fault.summary}")
        for name, report in reports.items()
        if report.state == "failed" and report.fault and not (fault and report.fault.text in fault.text)
    )
    for host in desired.lost:
        if names := [name for name, each in desired.placements.items() if each.host == host]:
            notices += (Notice(f"host {host} was lost, and with it {', '.join(names)}"),)
    return replace(desired, ending=Ending(fault, notices))


def unsaved(desired: Desired, observed: Observed) -> list[Notice]:
    """At the end: the kept state that never came from its host."""
    notices = []
    for name, each in desired.placements.items():
        view = observed.hosts[each.host]
        is_missing = each.id in view.processes or view.session != desired.sessions.get(each.host)
        if is_missing and desired.society.nodes[name].keep and each.interface and each.interface.saves:
            text = (
                f"what {name} learned after its last checkpoint was not saved: host {each.host} "
                "was lost. If `cams host` still runs there, it will say where it has left that state"
            )
            notices.append(Notice(text, is_unsaved_state=True))
    return notices


def _cannot_hand_over(desired: Desired, observed: Observed, placement: Placement) -> bool:
    is_down = placement.host in desired.lost or observed.report(placement).state == "failed"
    return is_down or bool(placement.node.command)


def _end_if_over(desired: Desired, observed: Observed) -> Desired:
    if observed.hosts[desired.society.home].closing:
        return end(desired, observed)
    for name, placement in desired.placements.items():
        report = observed.report(placement)
        if report.state == "finished":
            return end(desired, observed)
        if report.state == "failed" and report.fault:
            if report.fault.kind == "fatal":
                return end(desired, observed, report.fault)
            if placement.opens_ticks:
                text = f"{name}, which opens the ticks, has failed for good: {report.fault.text}"
                return end(desired, observed, Fault(text))
    return desired


def _follow_sessions(desired: Desired, observed: Observed) -> Desired:
    """A bootstrap with a new session has lost its processes, so each needs a new generation."""
    for host, view in observed.hosts.items():
        known = desired.sessions.get(host)
        if not view.session or view.session == known:
            continue
        desired = replace(desired, sessions=desired.sessions | {host: view.session})
        if known is not None:
            if change := desired.pending:
                desired = changes.conclude(desired, change.id, Fault(f"host {host} restarted; try again"))
            for name in [name for name, each in desired.placements.items() if each.host == host]:
                desired = _place_again(desired, name, host)
    return desired


def _is_lost(view: HostView, timeout: float) -> bool:
    return view.silence > timeout * (BUSY_FACTOR if view.connected else 1)


def _follow_losses(desired: Desired, observed: Observed) -> Desired:
    society = desired.society
    lost = tuple(
        host
        for host, view in observed.hosts.items()
        if host != society.home
        and (_is_lost(view, society.host_timeout) or (host in desired.lost and not view.session))
    )
    desired = replace(desired, lost=lost)
    for name, placement in desired.placements.items():
        fallback = society.nodes[name].fallback
        usable = [host for host in fallback if host not in lost and observed.hosts[host].session]
        if placement.host in lost and usable:
            others = [host for host in fallback if host not in (usable[0], placement.host)]
            moved = desired.society.edited(name, host=usable[0], fallback=(placement.host, *others))
            desired = replace(desired, society=moved, revision=desired.revision + 1)
            desired = _place_again(desired, name, usable[0])
    return desired


def _place_again(desired: Desired, name: str, host: str) -> Desired:
    old = desired.placements[name]
    desired, placement = changes.renew(desired, old, desired.society.nodes[name], host)
    placement = replace(placement, awaits_packing=old.awaits_packing)
    change = desired.change
    if change and change.phase == "settling" and name in change.candidates:
        change = replace(change, candidates=change.candidates | {name: placement})
    return replace(desired, placements=desired.placements | {name: placement}, change=change)


def _learn_addresses(desired: Desired, observed: Observed) -> Desired:
    placements = dict(desired.placements)
    for name, placement in placements.items():
        report = observed.report(placement)
        if is_alive(desired, observed, placement) and report.address and report.address != placement.address:
            interface = report.interface or placement.interface
            placements[name] = replace(placement, address=report.address, interface=interface)
    return replace(desired, placements=placements)
