"""What pages are shown of a society that has ended."""

from msgspec.structs import replace

import cams
from dca_nodes.match.notices import Result, posted


def ending_topics(client: cams.Client, status: cams.Status | None) -> dict[str, object]:
    """`status` is the last from before the society began to stop."""
    result, ending = posted(client, Result) or Result(), client.run.ending()
    failure = result.problem or (ending.fault.text if ending.fault else "")
    troubles = [notice.text for notice in ending.notices if notice.is_failure and notice.text not in failure]
    if status:
        nodes = [
            replace(it, state="failed" if it.state == "failed" else "ended", rate=0.0) for it in status.nodes
        ]
        hosts = [replace(it, state="", round_trip=None) for it in status.hosts]
        status = replace(
            status, nodes=nodes, hosts=hosts, links=[replace(it, up=True) for it in status.links]
        )
    return {"ended": Result(result.text, failure), "status": status, "problems": troubles, "mind": None}
