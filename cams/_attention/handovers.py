"""Takes in what nodes have saved, and gives each new process what it is to begin with."""

import logging
from collections.abc import Mapping

from msgspec.structs import replace

from cams._attention.checkpoints import Checkpoints
from cams._attention.desired import Desired, Observed, Placement
from cams._attention.hosts import HostLink
from cams._errors import CamsError
from cams._society.society import Society
from cams._state import SavedState
from cams._wire.channel import Delivery
from cams._wire.control import Checkpoint, Counts, Envelope, Handover, HostReport, Save

_AHEAD = "ahead"
_log = logging.getLogger("cams")


class Handovers:
    def __init__(self, checkpoints: Checkpoints, links: Mapping[str, HostLink]) -> None:
        self.refused: dict[str, str] = {}
        """Why a process cannot be given its state, by its id."""
        self._checkpoints = checkpoints
        self._links = links
        self._counts: dict[str, tuple[str, Counts]] = {}
        self._leaving: dict[str, tuple[Society, str]] = {}
        """Removed nodes whose last checkpoint is still to be kept, by id."""
        self._sent: dict[str, tuple[str, Delivery]] = {}
        self._sent_ahead: dict[str, tuple[str, Delivery]] = {}
        self._asked: set[str] = set()
        self._examined: set[str] = set()

    def follow(self, before: Desired, desired: Desired) -> None:
        for name, old in before.placements.items():
            if name not in desired.placements:
                self._checkpoints.forget(name)
                self._counts.pop(name, None)
                if before.society.nodes[name].keep:
                    self._leaving[old.id] = (before.society, name)
        wanted = set() if desired.ending else {each.id for each in desired.everything_placed()}
        for sent in (self._sent, self._sent_ahead):
            for name in sent.keys() - wanted:
                host, delivery = sent.pop(name)
                self._links[host].channel.cancel(delivery)
        self._asked &= wanted
        self._examined &= wanted
        self.refused = {name: text for name, text in self.refused.items() if name in wanted or desired.ending}
        for link in self._links.values():
            link.channel.keep_only(desired.placements)

    def send_ahead(self, desired: Desired) -> bool:
        """Send a moving node's state while it still plays, so that it is frozen only for what then changes.

        State that changes throughout would cross twice, and is not sent ahead. True while any is under way.
        """
        change, home = desired.change, desired.society.home
        if change is None or change.phase not in ("starting", "linking") or desired.ending:
            return False
        for name, candidate in change.candidates.items():
            old = desired.placements.get(name)
            if old is None or candidate.host in (old.host, home) or candidate.id in self._sent_ahead:
                continue
            if old.host == home and candidate.id not in self._asked:
                self._asked.add(candidate.id)
                self._links[home].send_to_node("~save", old, Save(_AHEAD))
            saved = self._checkpoints.steady(name)
            if change.phase == "linking" and saved and saved.agent in candidate.state_ids:
                delivery = self._links[candidate.host].send_to_node(name, candidate, Checkpoint(saved))
                self._sent_ahead[candidate.id] = (candidate.host, delivery)
        return not all(delivery.is_done for _, delivery in self._sent_ahead.values())

    def count(self, desired: Desired, host_report: HostReport) -> None:
        for name, process in host_report.processes.items():
            current = desired.placements.get(process.name)
            if current and current.id == name and process.report.state in ("running", "failed"):
                self._counts[process.name] = (name, process.report.counts)

    def receive(self, desired: Desired, observed: Observed, envelope: Envelope) -> Checkpoint | None:
        """Returns the content if it answers a caller's request for state."""
        content, change = envelope.content, desired.change
        if isinstance(content, Save):
            return None
        if envelope.id in self._leaving and content.state:
            self._checkpoints.put(*self._leaving[envelope.id], content.state)
        placements = list(desired.placements.values())
        if change and change.phase == "proving" and desired.ending:  # They never failed.
            placements += [each for each in change.candidates.values() if each.follows]
        placement = next((each for each in placements if envelope.id in (each.id, each.follows)), None)
        if placement is None:
            return None  # From a stale copy.
        is_superseded = envelope.id != placement.id and observed.report(placement).state == "running"
        if content.state and not (is_superseded and content.state.agent in placement.state_ids):
            has_worked = isinstance(content, Checkpoint) and content.has_worked
            self._checkpoints.put(desired.society, placement.name, content.state, has_worked=has_worked)
        if isinstance(content, Handover) and change and change.phase == "handing" and not desired.ending:
            successor = change.candidates.get(placement.name)
            if successor and successor.id == content.successor:
                self.hand_over(desired, successor, content)
        return content if isinstance(content, Checkpoint) and content.token not in ("", _AHEAD) else None

    def refusal(self, desired: Desired, candidate: Placement) -> str | None:
        """Why it cannot have its state, if so. A node that is added is examined before it is committed."""
        change, is_unexamined = desired.change, not candidate.follows and candidate.id not in self._examined
        if change and change.phase == "linking" and is_unexamined:
            self._examined.add(candidate.id)
            self._stored(change.target, candidate)
        return self.refused.get(candidate.id)

    def hand_over(self, desired: Desired, placement: Placement, handover: Handover | None = None) -> None:
        """Pass on a predecessor's handover, or make one from the last checkpoint. Each process gets one."""
        if placement.id in self._sent or placement.id in self.refused:
            return
        if handover is None:
            counted, counts = self._counts.get(placement.name, (placement.id, Counts()))
            handover = Handover(counts=replace(counts) if counted == placement.id else counts.after_crash())
        # An agent that is swapped back in finds its own state again, and so cannot overwrite it with none.
        if handover.state is None or handover.state.agent not in placement.state_ids:
            handover.state = self._stored(desired.society, placement)
            if placement.id in self.refused:
                return
        delivery = self._links[placement.host].send_to_node(placement.name, placement, handover)
        self._sent[placement.id] = (placement.host, delivery)

    def _stored(self, society: Society, placement: Placement) -> SavedState | None:
        try:
            return self._checkpoints.get(society, placement.name, *placement.state_ids)
        except (CamsError, OSError) as error:
            self.refused[placement.id] = f"{placement.name} cannot start: {error}"
            _log.error("%s", self.refused[placement.id])
            return None
