"""Reads a recipe's routes, and lays its rooms out on a grid.

A route names rooms and the passages between them in turn: `room@a door hall+guard*2+cd`.
`+thing` puts something in a room, `@a` labels the room, and a bare `a` refers to it again, for a
branch or a loop. A passage that climbs descends instead when it ends in `-`.
"""

import math
from dataclasses import dataclass, field
from random import Random

from dca_nodes.games.shapes import Heading


@dataclass(eq=False)
class Site:
    kind: str
    things: list[str] = field(default_factory=list)
    square: tuple[int, int] = (0, 0)


@dataclass(eq=False)
class Link:
    """A passage. If it changes height, `near` is its lower end."""

    kind: str
    near: Site
    far: Site

    @property
    def heading(self) -> Heading:
        step = self.far.square[0] - self.near.square[0], self.far.square[1] - self.near.square[1]
        return _HEADINGS[step]


_HEADINGS = {(1, 0): Heading.EAST, (0, 1): Heading.NORTH, (-1, 0): Heading.WEST, (0, -1): Heading.SOUTH}


def read_routes(routes: tuple[str, ...]) -> tuple[list[Site], list[Link]]:
    sites: list[Site] = []
    links: list[Link] = []
    labelled: dict[str, Site] = {}

    def site(word: str) -> Site:
        if word in labelled:
            return labelled[word]
        head, *things = word.split("+")
        kind, _, label = head.partition("@")
        sites.append(Site(kind))
        for thing in things:
            name, _, count = thing.partition("*")
            sites[-1].things += [name] * int(count or 1)
        if label:
            labelled[label] = sites[-1]
        return sites[-1]

    for route in routes:
        words = route.split()
        stops = [site(word) for word in words[::2]]
        for passage, before, after in zip(words[1::2], stops[:-1], stops[1:], strict=True):
            ends = (after, before) if passage.endswith("-") else (before, after)
            links.append(Link(passage.removesuffix("-"), *ends))
    return sites, links


def lay_out(sites: list[Site], links: list[Link], random: Random) -> None:
    """Give each site a square of a compact grid, beside every site that it is linked to."""
    widest = math.isqrt(len(sites) - 1) + 2
    neighbours: dict[Site, list[Site]] = {site: [] for site in sites}
    for link in links:
        neighbours[link.near].append(link.far)
        neighbours[link.far].append(link.near)
    placed = {sites[0]: (0, 0)}

    def fits(site: Site) -> bool:
        x, y = placed[site]
        beside = [placed[other] for other in neighbours[site] if other in placed]
        if any(abs(x - a) + abs(y - b) != 1 for a, b in beside):
            return False
        if site.kind == "corner" and len(beside) == 2:
            return beside[0][0] != beside[1][0] and beside[0][1] != beside[1][1]
        return True

    def place_the_rest() -> bool:
        if len(placed) == len(sites):
            return True
        site = sites[len(placed)]
        x, y = next(placed[other] for other in neighbours[site] if other in placed)
        free = [(x + dx, y + dy) for dx, dy in _HEADINGS if (x + dx, y + dy) not in placed.values()]
        random.shuffle(free)
        for square in free:
            placed[site] = square
            compact = all(max(line) - min(line) < widest for line in zip(*placed.values(), strict=True))
            if (
                compact
                and all(fits(one) for one in [site, *neighbours[site]] if one in placed)
                and place_the_rest()
            ):
                return True
            del placed[site]
        return False

    if not place_the_rest():
        raise ValueError("these routes fit no grid: a loop needs an even number of rooms")
    for site, square in placed.items():
        site.square = square
