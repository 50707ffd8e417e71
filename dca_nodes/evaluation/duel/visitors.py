"""Who is on a duel's server besides its own players."""

from collections.abc import Iterable, Sequence


def visitors_among(names: Iterable[str], own: Sequence[str]) -> list[str]:
    """Each of `own` accounts for one name, since on a shared server another duel has a player "1-" too."""
    others = list(names)
    for name in own:
        # A game may shorten or tidy a name, but it keeps the number in front.
        alike = [it for it in others if it.startswith(f"{name.partition('-')[0]}-")]
        if alike:
            others.remove(max(alike, key=lambda it: name.startswith(it) * len(it)))
    return others
