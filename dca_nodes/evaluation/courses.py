"""Finds the map on which a demo or a trace was played."""

import re
from collections.abc import Sequence
from contextlib import suppress

from dca_nodes.errors import BadInput
from dca_nodes.games.quake2.campaign import Course, ladder_course, map_course
from dca_nodes.games.quake2.levels import ARENAS
from dca_nodes.games.quake2.messages import level_id
from dca_nodes.games.quake2.protocol import map_checksum


def ladder_place(map_name: str) -> tuple[int, int] | None:
    """The level and seed that a map's name claims."""
    match = re.fullmatch(r"ladder([0-9]{3})_s([0-9]{1,10})", map_name)
    return (int(match[1]), int(match[2])) if match else None


def find_course(map_name: str, map_id: str, given: Sequence[Course] = ()) -> Course | None:
    """The course with this very map: a ladder level, an arena, or one of those given."""
    candidates = list(given)
    if place := ladder_place(map_name):
        with suppress(BadInput):
            candidates.insert(0, ladder_course(*place))
    elif map_name in ARENAS:
        candidates.insert(0, map_course(map_name))
    return next((course for course in candidates if level_id(map_checksum(course.bsp)) == map_id), None)
