"""Two channel ends, joined by a link whose delay, rate and losses exist only as numbers."""

import heapq
import itertools
import random

import msgspec
import pytest
from hypothesis import given, strategies as st

from cams._wire.channel import Channel, ChannelMessage
from cams._wire.packets import encode
from cams._wire.window import QUEUE_TARGET

MB = 10**6


class Line:
    def __init__(self, round_trip=0.04, bits=10 * MB):
        self.now, self.bytes, self.waits = 0.0, 0, []
        self.round_trip, self.bits = round_trip, bits
        self.loses, self.extra_delay, self.arrivals = lambda: False, lambda: 0.0, [0.0, 0.0]
        self.delivered = ([], [])
        self.free_at, self.events, self.order = [0.0, 0.0], [], itertools.count()
        self.ends = [
            Channel(
                lambda it, side=side: self.post(side, it),
                self.delivered[side].append,
                lambda: self.now,
                is_local=False,
            )
            for side in (0, 1)
        ]

    def post(self, side, message):
        frame = encode(message)
        self.bytes += len(frame)
        self.waits.append(max(0.0, self.free_at[side] - self.now))
        self.free_at[side] = max(self.free_at[side], self.now) + 8 * len(frame) / self.bits
        if not self.loses():
            arrival = self.free_at[side] + self.round_trip / 2 + self.extra_delay()
            arrival = self.arrivals[side] = max(arrival, self.arrivals[side])
            heapq.heappush(self.events, (arrival, next(self.order), 1 - side, frame))

    def run(self, seconds):
        for until in [self.now + seconds * step / 10 for step in range(1, 11)]:
            while self.events and self.events[0][0] <= until:
                self.now, _, side, frame = heapq.heappop(self.events)
                self.ends[side].receive(msgspec.msgpack.decode(frame, type=ChannelMessage))
            self.now = until
            for end in self.ends:
                end.advance()

    def carry(self, frame, side=0):
        """Returns the seconds and the bytes that it took."""
        began, before = self.now, self.bytes
        delivery = self.ends[side].send("node", frame, is_urgent=True)
        while not delivery.is_done:
            assert self.now < began + 3600
            self.run(0.1)
        assert self.delivered[1 - side][-1] == frame
        return self.now - began, self.bytes - before


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


@pytest.mark.parametrize(
    ("round_trip", "bits"), [(0.001, 2), (0.001, 1000), (0.04, 10), (0.12, 10), (0.2, 20)]
)
def test_state_crosses_once_near_the_links_rate_and_leaves_its_queue_short(round_trip, bits):
    line = Line(round_trip, bits * MB)
    seconds, size = line.carry(noise(8 * MB))
    assert size < 1.1 * 8 * MB
    assert seconds < 1.1 * 64 / bits + 3
    assert sorted(line.waits)[len(line.waits) * 3 // 4] < 2 * QUEUE_TARGET


def test_jitter_and_the_pauses_in_which_tcp_repeats_a_packet_are_not_taken_for_a_queue():
    line, chance = Line(), random.Random(1)
    line.extra_delay = lambda: chance.uniform(-0.02, 0.02) + 0.08 * (chance.random() < 0.04)
    assert line.carry(noise(8 * MB))[0] < 2 * 6.4


def test_only_what_has_changed_crosses_again_in_either_direction():
    line, state = Line(), noise(8 * MB)
    line.carry(state)
    assert line.carry(b"longer" + state[: 4 * MB] + b"inserted" + state[4 * MB :], side=1)[1] < MB / 2


def test_checkpoints_that_come_faster_than_the_link_do_not_queue_and_the_last_overtakes_them():
    line = Line(bits=2 * MB)
    for number in range(30):
        line.ends[0].send("node", bytes([number]) + noise(MB, number), is_routine=True)
        line.run(1)
    numbers = [frame[0] for frame in line.delivered[1]]
    assert 5 <= len(numbers) <= 8
    assert numbers == sorted(numbers)
    assert numbers[-1] > 20
    assert line.carry(noise(MB, 99))[0] < 5
    line.run(30)
    assert len(line.delivered[1]) == len(numbers) + 1


def test_a_transfer_resumes_where_a_broken_connection_left_it():
    line, state = Line(), noise(8 * MB)
    delivery = line.ends[0].send("node", state)
    line.run(3)
    [transfer] = line.ends[1].transfers
    assert 0 < transfer.done < transfer.total == len(state)
    line.loses = lambda: True
    line.run(20)
    assert line.ends[0].transfers == line.ends[1].transfers == []
    line.loses = lambda: False
    line.run(40)
    assert (delivery.is_done, line.delivered[1], line.ends[1].transfers) == (True, [state], [])
    assert line.bytes < 1.1 * len(state)


@given(
    st.lists(st.tuples(st.sampled_from([b"a", b"b"]), st.sampled_from([9, 20_000, 150_000]), st.booleans())),
    st.randoms(use_true_random=True),
)
def test_whatever_is_lost_each_key_gets_its_messages_in_order_once_and_its_last(sends, chance):
    line, sent = Line(), []
    line.loses = lambda: chance.random() < 0.03
    for number, (key, size, is_routine) in enumerate(sends):
        sent.append((key + number.to_bytes(2) + noise(size, number), is_routine))
        line.ends[0].send(key.decode(), sent[-1][0], is_routine=is_routine)
        line.run(0.05)
    line.run(50)
    line.loses = lambda: False
    for _ in range(10):
        line.run(20)
    for key in (b"a", b"b"):
        arrived = [frame for frame in line.delivered[1] if frame.startswith(key)]
        own = [each for each in sent if each[0].startswith(key)]
        assert arrived == sorted(set(arrived))
        assert {frame for frame, is_routine in own if not is_routine or frame is own[-1][0]} <= set(arrived)
        assert set(arrived) <= {frame for frame, _ in own}
