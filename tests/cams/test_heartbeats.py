"""A libzmq peer with heartbeats, at the other end of each kind of socket that cams speaks itself."""

import tempfile
import threading
import time
from contextlib import closing

import pytest
import zmq

from cams._wire import zmtp
from cams._wire.control import Peer
from cams._wire.feed import Feed
from cams._wire.network import Network
from cams._wire.outlet import Outlet
from cams._wire.packets import Request

TIMEOUT_MS = 400


@pytest.fixture(params=["our XPUB", "our SUB"])
def linked(request):
    """The loop of our end, and the monitor on which the peer would tell of hanging up."""
    threads = set(threading.enumerate())
    with tempfile.TemporaryDirectory() as folder, closing(Network()) as network:
        endpoint, kind = f"ipc://{folder}/outlet", zmq.SUB if request.param == "our XPUB" else zmq.XPUB
        peer = network.socket(kind, heartbeat_ivl=100, heartbeat_timeout=TIMEOUT_MS)
        events = peer.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
        if kind == zmq.SUB:
            ours = Outlet(network, "sender", 0)
            ours.bind(endpoint)
            peer.connect(endpoint)
        else:
            peer.bind(endpoint)
            ours = Feed(network, Peer("node", "sender", endpoint), Request("reader/0", "sender"), print)
        with events, closing(ours):
            while not (events.poll(0) and set(threading.enumerate()) - threads):
                network.loop.turn(time.monotonic() + 0.01)
            events.recv_multipart()
            yield network.loop, events
            started = set(threading.enumerate()) - threads
        for thread in started:
            thread.join()


def test_an_idle_link_stays_up(linked, monkeypatch):
    loop, events = linked
    monkeypatch.setattr("cams._wire.pipes.pong", bytes)  # Only the loop may answer.
    until = time.monotonic() + 2 * TIMEOUT_MS / 1000
    while time.monotonic() < until:
        loop.turn(until)
    assert not events.poll(0)


def test_a_link_stays_up_while_a_handler_keeps_the_loop_from_turning(linked):
    assert not linked[1].poll(2 * TIMEOUT_MS)


def test_without_answers_the_same_peer_hangs_up(linked, monkeypatch):
    monkeypatch.setattr("cams._wire.pipes.pong", bytes)
    assert linked[1].poll(30_000)


@pytest.mark.parametrize("context", [b"", b"sixteen  letters", b"more than sixteen letters"])
def test_a_pong_echoes_up_to_16_bytes_of_its_ping(context):
    unframer, echoed = zmtp.Unframer(100), context[:16]
    ping = bytes([4, 7 + len(context)]) + b"\4PING\0\7" + context
    assert unframer.take(zmtp.opening(b"SUB") + ping + zmtp.framed(b"next")) == [b"next"]
    assert unframer.pongs == [bytes([4, 5 + len(echoed)]) + b"\4PONG" + echoed]
