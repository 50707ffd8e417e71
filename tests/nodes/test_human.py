import socket
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import cams
from dca_nodes.messages import Percept, Player, Proposal, Situation
from dca_nodes.nodes.human import LET_GO, Keys, KeysSocket


class Desk:
    """A human node, with a way to press its keys and show it frames."""

    def __init__(self, live):
        self._live = live
        self._tap = live.tap({"human": [KeysSocket, Proposal]})
        (self.keys_socket,) = (seen.message for seen in self._tap.receive())

    def send(self, *states):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            for state in states:
                sender.sendto(
                    state if isinstance(state, bytes) else msgspec.msgpack.encode(state),
                    self.keys_socket.path,
                )

    def frame(self, episode=1):
        self._live.inject("human", Situation(Percept("level", episode, 0.0, Player((0, 0, 0)))))
        return next((seen.message for seen in self._tap.receive()), None)


@pytest.fixture
def desk():
    with cams.Runner(cams.Society.of({"human": "human"})) as live:
        made = Desk(live)
        assert Path(made.keys_socket.path).parent.stat().st_mode & 0o077 == 0
        yield made
    assert not Path(made.keys_socket.path).parent.exists()


@pytest.mark.parametrize(("forward", "left", "heading"), [(1, 0, 90), (1, 1, 135), (0, -1, 0), (-1, 0, -90)])
def test_keys_move_relative_to_the_view(desk, forward, left, heading):
    desk.send(Keys(1, yaw=90, pitch=10, forward=forward, left=left))
    proposal = desk.frame()
    assert (proposal.move.yaw, proposal.move.speed) == pytest.approx((heading, 1))
    assert (proposal.look.yaw, proposal.look.pitch) == (90, 10)


def test_a_click_between_two_frames_fires_once_where_it_was_aimed(desk):
    desk.send(Keys(1, yaw=10, fire=True, rise=1), Keys(1, yaw=50))
    first, second = desk.frame(), desk.frame()
    assert (first.trigger, first.move.rise, first.look.yaw) == (True, 1, 10)
    assert (second.trigger, second.move.rise, second.look.yaw) == (False, 0, 50)


def test_it_abstains_unless_a_page_is_playing_this_episode(desk):
    assert desk.frame() is None
    desk.send(Keys(1, forward=1))
    assert desk.frame(episode=2) is None
    desk.send(Keys(1, forward=1), LET_GO)
    assert desk.frame() is None
    desk.send(Keys(1, forward=1))
    answered = [desk.frame() is not None for _ in range(15)]
    assert all(answered[:10]) and not any(answered[12:])


def test_a_datagram_of_something_else_is_ignored(desk):
    desk.send(Keys(1, forward=1), b"\xc1", Keys(1, yaw=float("nan")))
    assert desk.frame().move.yaw == 0


def test_the_socket_of_a_killed_node_goes_when_the_next_starts_and_a_living_ones_stays(desk):
    code = (
        "import os, cams; from dca_nodes.nodes.human import KeysSocket\n"
        "with cams.Runner(cams.Society.of({'human': 'human'})) as live:\n"
        "    print(live.tap({'human': [KeysSocket]}).receive()[0].message.path, flush=True)\n"
        "    os._exit(0)"
    )
    left = Path(subprocess.check_output([sys.executable, "-c", code], text=True).strip())
    with cams.Runner(cams.Society.of({"human": "human"})):
        assert not left.parent.exists()
    assert Path(desk.keys_socket.path).exists()
