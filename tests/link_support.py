"""A slow or lossy link between two hosts, for tests.

with two_namespaces(delay=120, rate=10) as link:    # ms of round trip; Mbit/s; also jitter, loss
    subprocess.run(link.ai.command(BIN / "cams", "host", link.ai.address))
    link.set(stall=True)
    link.bytes_carried()
"""

import os
import shutil
from pathlib import Path

import pytest

from deploy import namespaces


def require_namespaces():
    if not (os.geteuid() == 0 and shutil.which("ip") and Path("/dev/net/tun").exists()):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("a link between namespaces needs root, iproute2 and /dev/net/tun")


def two_namespaces(**conditions):
    require_namespaces()
    return namespaces.joined(**conditions)
