"""What pages are shown of a society that has ended."""

from msgspec.structs import replace

import cams
from dca_nodes.match.notices import Result, posted


class Outcome:
    """It keeps what it has read, since the next run of the name takes over the folder."""

    def __init__(self, client: cams.Client) -> None:
        self._client = client
        self._result: Result | None = None
        self._ending = client.run.ending()

    def topics(self, status: cams.Status | None) -> dict[str, object]:
        """`status` is the last from before the society began to stop."""
        if not (self._ending.fault or self._ending.notices):
            self._ending = self._client.run.ending()
        self._result = posted(self._client, Result) or self._result
        result, ending = self._result or Result(), self._ending
        failure = result.problem or (ending.fault.text if ending.fault else "")
        troubles = [it.text for it in ending.notices if it.is_failure and it.text not in failure]
        ended = Result(result.text, failure)
        return {"ended": ended, "status": status and _at_rest(status), "problems": troubles, "mind": None}


def _at_rest(status: cams.Status) -> cams.Status:
    return replace(
        status,
        nodes=[
            replace(it, state="failed" if it.state == "failed" else "ended", rate=0.0, pid=None)
            for it in status.nodes
        ],
        hosts=[replace(it, state="", round_trip=None) for it in status.hosts],
        links=[replace(it, up=True, delay=None) for it in status.links],
        ticks=replace(status.ticks, age=None, round_trip=None),
    )
