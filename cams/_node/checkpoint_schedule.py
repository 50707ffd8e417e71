"""When a node's next checkpoint is due. No I/O, and time is passed in."""

import math

from cams._state import CHECKPOINT_SHARE

FIRST_CHECKPOINT = 0.2


class CheckpointSchedule:
    def __init__(self, period: float) -> None:
        self.due_at = math.inf
        """Never, until `begin`."""
        self.is_put_off = False
        self._period = period
        self._took = 0.0

    def begin(self, now: float) -> None:
        self.due_at = now + min(self._period, FIRST_CHECKPOINT)

    def put_off(self, now: float, lull: float) -> bool:
        """Just after the work a tick is still under way, so a quick checkpoint waits for the lull, once."""
        if self.is_put_off or lull <= self._took:
            return False
        self.is_put_off, self.due_at = True, now + lull - self._took
        return True

    def note_checkpoint(self, began: float, ended: float) -> None:
        if self.due_at < math.inf:
            self._took, self.is_put_off = ended - began, False
            self.due_at = ended + max(self._period, self._took / CHECKPOINT_SHARE)
