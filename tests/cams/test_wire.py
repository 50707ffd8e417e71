"""An outlet and a feed, joined by real sockets in one process."""

import gc
import math
import random
import time

import pytest
import zmq

from cams._wire import keys
from cams._wire.control import Peer
from cams._wire.feed import Feed
from cams._wire.network import Network
from cams._wire.outlet import Outlet
from cams._wire.packets import FRAME_LIMIT, MESSAGE_LIMIT, WELCOME, Decoders, Request, encode, topic_of
from tests.cams.agents import Frame, Knock, Proposal, Terrain

TYPES = (Frame, Knock, Proposal, Terrain)


class Link:
    def __init__(self):
        self.network = Network()
        self.outlet = Outlet(self.network, "sender", 0)
        self.outlet.socket.sndhwm = 5
        self.port = self.network.listen(self.outlet.socket, "127.0.0.1", range(0))
        self.messages = []

    def connect(self, port=None, sender="sender"):
        peer = Peer("node", sender, f"tcp://127.0.0.1:{port or self.port}", keys.public_key())
        request = Request("reader/0", sender, tuple(each.__name__ for each in TYPES))
        self.feed = Feed(self.network, peer, request, self.hear)

    def hear(self, feed, packet):
        messages = [Decoders(TYPES)[name](data) for name, data in packet.items]
        feed.count_events(packet, sum(isinstance(each, Knock) for each in messages))
        self.messages += messages

    def until(self, condition):
        give_up_at = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < give_up_at
            self.network.loop.turn(time.monotonic() + 0.05)

    def send(self, *messages):
        self.outlet.send(1, 0.0, False, messages)


@pytest.fixture
def link():
    link = Link()
    yield link
    link.network.close()


def test_a_late_reader_gets_what_is_retained_but_nothing_else_and_missed_events_are_counted(link):
    link.outlet.link({"reader": ["Knock"]})
    link.send(Terrain("old"), Terrain("new"), Knock(1), Frame(1))
    link.connect()
    link.until(lambda: link.feed.is_live)
    assert (link.messages, link.outlet.dropped) == ([Terrain("new")], 1)


def test_a_stalled_reader_never_blocks_the_sender_and_loses_state_but_no_event(link):
    link.connect()
    link.until(lambda: link.feed.is_live)
    for number in range(5000):
        link.send(Proposal(number, "x" * 10_000))
        if number % 100 == 0:
            link.send(Knock(number))
    link.until(lambda: link.messages and link.messages[-1].number == 4999)
    assert [each.number for each in link.messages if isinstance(each, Knock)] == list(range(0, 5000, 100))
    assert len(link.messages) < 4000
    assert link.feed.dropped == link.outlet.dropped == 0


def test_an_oversized_message_is_dropped_and_counted_and_its_neighbours_arrive(link, caplog):
    link.connect()
    link.until(lambda: link.feed.is_live)
    link.send(Knock(1), Proposal(1, "x" * MESSAGE_LIMIT), Knock(2))
    link.until(lambda: len(link.messages) == 2)
    assert (link.messages, link.outlet.dropped) == ([Knock(1), Knock(2)], 1)
    assert "dropped a Proposal" in caplog.text


def test_a_feed_counts_nonsense_and_lost_events_and_comes_back_after_an_oversized_frame(link):
    rogue, topic, rng = link.network.socket(zmq.XPUB, xpub_verbose=1), topic_of("reader/0"), random.Random(1)
    link.connect(link.network.listen(rogue, "127.0.0.1", range(0)))

    def is_subscribed():
        return rogue.poll(0) and rogue.recv() == b"\1" + topic

    link.until(is_subscribed)
    for frame in [rng.randbytes(rng.randrange(40)) for _ in range(200)] + [
        b"\x91" * 100_000,
        encode([0, 1, 0, 1, math.nan, 0, []]),
    ]:
        rogue.send(topic + frame)
    link.until(lambda: link.feed.dropped == 202)
    rogue.send(topic + bytes(FRAME_LIMIT))
    link.until(is_subscribed)
    rogue.send(topic + encode([0, 1, 4, None, 0.0, WELCOME, [["Knock", {"number": 4}]]]))
    link.until(lambda: link.feed.is_live)
    assert (link.messages, link.feed.dropped) == ([Knock(4)], 202 + 3)


def test_sockets_that_no_one_closed_are_closed_when_they_are_collected():
    link = Link()
    link.connect()
    socket = link.outlet.socket
    del link
    gc.collect()
    assert socket.closed


def test_an_unknown_subclass_arrives_as_its_base_and_a_known_one_as_itself():
    class Rap(Knock):
        loudness: int

    data = encode(Rap(1, 2))
    assert Decoders([Knock])["Rap/Knock"](data) == Rap(1, 2)
    assert Decoders([Knock])["Thump/Knock"](data) == Knock(1)


def test_the_secret_key_is_private_and_made_once(cams_home):
    assert keys.public_key() == keys.public_key()
    assert (cams_home / "keys" / "secret").stat().st_mode & 0o077 == 0
    keys.trust("ai", f" {keys.public_key().upper()}\r\n")
    assert keys.trusted() == {"ai": keys.public_key()}
