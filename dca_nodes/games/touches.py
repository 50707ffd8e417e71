"""Which interaction feature points a player touched, and when."""

import math
from collections.abc import Iterable, Iterator, Sequence

from dca_nodes.games.features import Feature
from dca_nodes.games.traces import Frame, Touch
from dca_nodes.messages import Hit, Kind, Vector


def find_touches(
    features: Sequence[Feature], frames: Sequence[Frame], hits: Iterable[Hit] = ()
) -> list[Touch]:
    """In order of time. Touching a feature again counts only after another one has been touched."""
    fixed = [feature for feature in features if feature.kind != "monster"]
    hits = list(hits)
    monsters = _monsters(features, frames) if hits else {}
    wounds = [Touch(hit.time, monsters[hit.victim]) for hit in hits if hit.victim in monsters]
    first_wounds = {touch.feature: touch for touch in reversed(wounds)}
    touches: list[Touch] = []
    for touch in sorted([*_arrivals(fixed, frames), *first_wounds.values()], key=lambda touch: touch.time):
        if not touches or touches[-1].feature != touch.feature:
            touches.append(touch)
    return touches


def _arrivals(features: Sequence[Feature], frames: Sequence[Frame]) -> Iterator[Touch]:
    inside: list[Feature] = []
    before: Vector | None = None
    for frame in frames:
        position = frame.player.position
        if position != before:
            now = [it for it in features if it.touched_by(position)]
            yield from (Touch(frame.time, feature.id) for feature in now if feature not in inside)
            inside, before = now, position


def _monsters(features: Sequence[Feature], frames: Sequence[Frame]) -> dict[int | None, str]:
    """Monsters move, so each is known by the feature nearest to where it first showed."""
    posts = [feature for feature in features if feature.kind == "monster"]
    first = {it.id: it.position for frame in frames[::-1] for it in frame.objects if it.kind is Kind.MONSTER}
    return {
        number: min(posts, key=lambda post: math.dist(post.position, position)).id
        for number, position in first.items()
        if posts
    }
