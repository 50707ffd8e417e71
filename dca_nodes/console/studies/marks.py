"""Societies whose play is being measured. Each is launched with a purpose, such as "a trial"."""

import cams


def watch_only(status: cams.Status) -> str | None:
    """Why no console may change this society, if none may."""
    if not status.purpose:
        return None
    return f"{status.society} is playing in {status.purpose}, so it is only to be watched."
