"""The moves between feature points that a level's shape allows."""

from collections import defaultdict

from dca_nodes.games.features import Feature
from dca_nodes.games.shapes import Box, Spot

from .partition import Cell, Partition


def reach(box: Box, margin: int = 2) -> Box:
    """Where a standing player's origin is when the player is within `margin` of `box`."""
    return box.grown(16 + margin).spanning(2, box.z0 - 32 - margin, box.z1 + 24 + margin)


def find_transitions(partition: Partition, features: list[Feature]) -> list[tuple[str, str]]:
    """The ordered pairs of features with no door, lift, ladder or teleporter that must come between them."""
    region_of = _regions(partition)
    beside: dict[str, set[int]] = defaultdict(set)
    for contacts in partition.contacts.values():
        for front, back, _ in contacts:
            for cell, other in (front, back), (back, front):
                if cell.fill.gate and not other.solid:
                    beside[cell.fill.gate].add(region_of[other])

    def regions(feature: Feature, point: Spot) -> set[int]:
        return beside.get(feature.id) or {region_of.get(partition.cell_at(point), -1)}

    entered_from = {feature.id: regions(feature, feature.position) for feature in features}
    pairs = []
    for one in features:
        if one.kind != "goal":
            left_into = entered_from[one.id] | regions(one, one.leads_to or one.position)
            pairs += [
                (one.id, other.id)
                for other in features
                if other != one and left_into & entered_from[other.id]
            ]
    return pairs


def _regions(partition: Partition) -> dict[Cell, int]:
    """Numbers the connected stretches of open space, which gates divide."""
    neighbours: dict[Cell, list[Cell]] = {cell: [] for cell in partition.cells if not cell.solid}
    for contacts in partition.contacts.values():
        for front, back, _ in contacts:
            if not front.solid and not back.solid and front.fill.gate == back.fill.gate:
                neighbours[front].append(back)
                neighbours[back].append(front)
    region_of: dict[Cell, int] = {}
    for region, first in enumerate(neighbours):
        waiting = [first]
        while waiting:
            cell = waiting.pop()
            if cell not in region_of:
                region_of[cell] = region
                waiting += neighbours[cell]
    return region_of


def reachable(features: list[Feature], transitions: list[tuple[str, str]]) -> set[str]:
    """The ids that can be reached from a start, passing a locked door only after its opener."""
    needs = {feature.id: feature.needs for feature in features}
    reached = {feature.id for feature in features if feature.kind == "start"}
    while found := {
        to for at, to in transitions if at in reached and to not in reached and (needs[to] or at) in reached
    }:
        reached |= found
    return reached
