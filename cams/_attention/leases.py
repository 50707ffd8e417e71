"""Nodes that stay only while someone renews their leases. No I/O."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import replace

from cams._attention.desired import Desired, Observed

V = TypeVar("V")


class Leases:
    """When each lease was last renewed. It is never saved, so a new attention gives each a whole term."""

    def __init__(self) -> None:
        self._renewed_at: dict[str, float] = {}

    def renew(self, node: str, now: float) -> None:
        if node in self._renewed_at:
            self._renewed_at[node] = now

    def ages(self, desired: Desired, now: float) -> dict[str, float]:
        """A lease begins when the change that added its node is over."""
        joining = desired.change.added if desired.change else ()
        leased = [name for name in desired.society.leased if name not in joining]
        self._renewed_at = {name: self._renewed_at.get(name, now) for name in leased}
        return {name: now - at for name, at in self._renewed_at.items()}


def end_leases(desired: Desired, observed: Observed) -> Desired:
    """A node that cannot work loses its lease at once. No change that is under way holds this up."""
    for name, age in observed.lease_ages.items():
        placement, term = desired.placements[name], desired.society.nodes[name].lease
        if placement.host in desired.lost:
            return _removed(desired, name, f"its host {placement.host} was lost")
        if observed.report(placement).state == "failed":
            return _removed(desired, name, "it failed for good")
        if term and age > term:
            return _removed(desired, name, f"its lease was not renewed for {term:g} s")
    return desired


def _removed(desired: Desired, name: str, why: str) -> Desired:
    if change := desired.change:  # Or its commit would bring the node back.
        change = replace(
            change,
            target=change.target.without(name) if name in change.target.nodes else change.target,
            candidates=_without(change.candidates, name),
            welcomes=_without(change.welcomes, name),
            restarts=tuple(each for each in change.restarts if each != name),
        )
    return replace(
        desired,
        society=desired.society.without(name),
        placements=_without(desired.placements, name),
        change=change,
        lapsed=desired.lapsed | {name: why},
        revision=desired.revision + 1,
    )


def _without(by_node: Mapping[str, V], name: str) -> dict[str, V]:
    return {key: value for key, value in by_node.items() if key != name}
