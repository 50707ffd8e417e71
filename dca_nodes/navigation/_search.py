"""The inner loops of route finding."""

import heapq

import numpy as np

from dca_nodes.navigation._compiled import compiled
from dca_nodes.navigation.arrays import Array


@compiled
def dijkstra(first_edge: Array, targets: Array, costs: Array, start: int, goal: int) -> tuple[Array, Array]:
    """Dijkstra's search: each node's cost and the edge that leads to it. It stops at `goal`, if any."""
    total = np.full(len(first_edge) - 1, np.inf)
    via = np.full(len(first_edge) - 1, -1, np.int32)
    total[start] = 0.0
    frontier = [(0.0, start)]
    while frontier:
        cost, node = heapq.heappop(frontier)
        if node == goal:
            break
        if cost > total[node]:
            continue
        for edge in range(first_edge[node], first_edge[node + 1]):
            target = int(targets[edge])
            if cost + costs[edge] < total[target]:
                total[target], via[target] = cost + costs[edge], edge
                heapq.heappush(frontier, (total[target], np.int64(target)))  # type: ignore[misc]
    return total, via


@compiled
def closest(positions: Array, x: float, y: float, z: float, count: int) -> Array:
    """The nodes nearest to a point, nearest first. Height counts double, as floors are hard to change."""
    count = min(count, len(positions))
    nodes, distances = np.zeros(count, np.int64), np.full(count, np.inf)
    for node in range(len(positions)):
        distance = (
            (positions[node, 0] - x) ** 2 + (positions[node, 1] - y) ** 2 + 4 * (positions[node, 2] - z) ** 2
        )
        if distance < distances[-1]:
            rank = count - 1
            while rank > 0 and distances[rank - 1] > distance:
                nodes[rank], distances[rank] = nodes[rank - 1], distances[rank - 1]
                rank -= 1
            nodes[rank], distances[rank] = node, distance
    return nodes
