"""The moves between feature points that a level's shape allows."""

from collections import defaultdict
from itertools import permutations

from dca_nodes.games.features import Feature
from dca_nodes.games.shapes import Box, Spot

from .partition import Cell, Partition

ORIGIN_HEIGHT = 24  # Of a standing player, above its feet.
LAST_STRIDE = 34
"""A teleporter takes the player between two frames, so it counts as touched from this far."""


def touch_box(box: Box, margin: int = 2) -> Box:
    """Where a standing player's origin is when the player is within `margin` of `box`."""
    return box.grown(16 + margin).spanning(2, box.z0 - 32 - margin, box.z1 + ORIGIN_HEIGHT + margin)


def find_transitions(partition: Partition, features: list[Feature]) -> list[tuple[str, str]]:
    """The ordered pairs of features with no door, lift, ladder or teleporter that must come between them."""
    neighbours: dict[Cell, list[Cell]] = {cell: [] for cell in partition.cells if not cell.solid}
    for _, front, back, _ in partition.contacts:
        if not front.solid and not back.solid:
            neighbours[front].append(back)
            neighbours[back].append(front)
    region_of = _regions(neighbours)
    beside: dict[str, set[int]] = defaultdict(set)
    for cell, others in neighbours.items():
        if cell.fill.gate:
            beside[cell.fill.gate].update(region_of[other] for other in others)

    def regions(feature: Feature, point: Spot) -> set[int]:
        return beside.get(feature.id) or {region_of.get(partition.cell_at(point), -1)}

    entered_from = {feature.id: regions(feature, feature.position) for feature in features}
    left_into = {it.id: entered_from[it.id] | regions(it, it.leads_to or it.position) for it in features}
    return [
        (one.id, other.id)
        for one, other in permutations(features, 2)
        if one.kind != "goal" and left_into[one.id] & entered_from[other.id]
    ]


def _regions(neighbours: dict[Cell, list[Cell]]) -> dict[Cell, int]:
    """Numbers the connected stretches of open space, which gates divide."""
    region_of: dict[Cell, int] = {}
    for region, first in enumerate(neighbours):
        waiting = [first]
        while waiting:
            cell = waiting.pop()
            if cell not in region_of:
                region_of[cell] = region
                waiting += [other for other in neighbours[cell] if other.fill.gate == cell.fill.gate]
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
