"""The relay that stands in for a real network."""

import json
import subprocess
import sys

import pytest

from deploy import link as relay
from deploy.link import Conditions, Lane
from tests.link_support import two_namespaces

PACKET = bytes(1250)

ECHO = """
import socket
with socket.create_server(("::", 7000), family=socket.AF_INET6, dualstack_ipv6=True) as server:
    print(flush=True)
    while True:
        with server.accept()[0] as caller:
            caller.sendall(caller.recv(50_000, socket.MSG_WAITALL))
"""
CALL = """
import socket, sys
with socket.create_connection((sys.argv[1], 7000)) as stream:
    stream.sendall(bytes(range(250)) * 200)
    assert stream.recv(50_000, socket.MSG_WAITALL) == bytes(range(250)) * 200
"""


def test_a_packet_takes_half_the_round_trip():
    lane = Lane(Conditions(delay=120), seed=1)
    lane.offer(PACKET, 5.0)
    assert lane.arrivals(5.059) == []
    assert lane.arrivals(5.061) == [PACKET]


def test_jitter_and_loss_follow_the_seed_and_keep_the_order():
    def numbers_through(seed):
        lane = Lane(Conditions(delay=40, jitter=20, loss=10), seed)
        for number in range(1000):
            lane.offer(number.to_bytes(2), number / 1000)
        return [int.from_bytes(packet) for packet in lane.arrivals(1.04)]

    arrived = numbers_through(1)
    assert arrived == sorted(arrived) == numbers_through(1) != numbers_through(2)
    assert 860 < len(arrived) < 940


def test_a_narrow_link_spaces_packets_out_and_drops_what_its_queue_cannot_hold():
    lane = Lane(Conditions(rate=10), seed=1)
    for _ in range(500):
        lane.offer(PACKET, 0.0)
    assert len(lane.arrivals(0.0505)) == 50
    assert len(lane.arrivals(10.0)) in (50, 51)
    assert lane.carried["overflowed"] + lane.carried["packets"] == 500


def test_a_stall_holds_packets_until_it_ends():
    lane = Lane(Conditions(stall=True), seed=1)
    for _ in range(1000):
        lane.offer(PACKET, 0.0)
    assert lane.arrivals(9.0) == []
    lane.change(Conditions(), 9.0)
    assert len(lane.arrivals(9.0)) == relay.HELD_PACKETS


def test_both_families_cross_a_bad_link_and_are_counted():
    with two_namespaces(delay=20, jitter=5, loss=1, rate=20) as link:
        with subprocess.Popen(link.ai.command(sys.executable, "-c", ECHO), stdout=subprocess.PIPE) as echo:
            try:
                echo.stdout.readline()
                for address in (link.ai.address, link.ai.address6):
                    subprocess.run(link.game.command(sys.executable, "-c", CALL, address), check=True)
            finally:
                echo.kill()
        assert link.bytes_carried() > 4 * 50_000

        setting = link.ai.command(sys.executable, relay.__file__, "set", link.game.namespace)
        report = json.loads(subprocess.check_output([*setting, "--stall"]))
        assert (report["stall"], report["delay"]) == (True, 20)
        with pytest.raises(ValueError, match="at most 100"):
            link.set(loss=101)
    assert not relay.control_path(link.game.namespace).exists()
    assert subprocess.run([sys.executable, relay.__file__, "set", link.game.namespace]).returncode == 2
