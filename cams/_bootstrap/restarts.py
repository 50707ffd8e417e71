"""When a dead node is restarted, and when a silent one counts as hung. Time is passed in."""

STABLE_AFTER = 2.0
CRASH_LIMIT = 6
FIRST_BACK_OFF = 0.1
STARTUP_PATIENCE = 60.0


class RestartPolicy:
    """At once after a stable run; then after 0.1, 0.2, 0.4 ... seconds; then never."""

    def __init__(self) -> None:
        self._crashes = 0
        self._running_since: float | None = None

    def running(self, now: float) -> None:
        if self._running_since is None:
            self._running_since = now

    def delay_after_crash(self, now: float, last_heard_at: float) -> float | None:
        """Seconds to wait before the restart, or None to give up."""
        since, self._running_since = self._running_since, None
        # A node that hangs at once was not stable, however long it took to find that out.
        if since is not None and min(now, last_heard_at + STABLE_AFTER / 2) - since >= STABLE_AFTER:
            self._crashes = 0
        self._crashes += 1
        if self._crashes > CRASH_LIMIT:
            return None
        return 0.0 if self._crashes == 1 else FIRST_BACK_OFF * 2.0 ** (self._crashes - 2)


def allowed_silence(patience: float, heartbeat: float, *, starting: bool) -> float:
    """A call may begin just before a heartbeat is due, and imports may be slow."""
    return max(patience, STARTUP_PATIENCE) if starting else patience + heartbeat
