"""What is wrong with a running society, in lines for whoever watches it."""

import cams


def problems_of(status: cams.Status) -> list[str]:
    lines = list(status.problems)
    for node in status.nodes:
        if node.state == "failed":
            cause = node.error.strip().rpartition("\n")[2]
            lines.append(f"{node.name} has failed: {cause}; see `cams logs {node.name}`")
        elif node.status.startswith("cannot "):  # How a node that plays on tells of trouble, as memory does.
            lines.append(f"{node.name} {node.status}")
    return lines + [f"host {host.name} is {host.state}" for host in status.hosts if host.state != "up"]
