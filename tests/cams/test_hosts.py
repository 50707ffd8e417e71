"""Two hosts on loopback, each with its own keys."""

import os
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import zmq
from msgspec.structs import replace
from zmq.utils.monitor import recv_monitor_message

import cams
from cams._wire import keys
from cams._wire.control import PROTOCOL, HostReport, Orders
from cams._wire.network import Network
from cams._wire.packets import encode
from tests.cams.agents import Counter, Faulty
from tests.cams.support import (
    PATIENT,
    ROOT,
    is_unbroken,
    is_whole,
    knocks,
    next_action,
    node,
    processes_of,
    society,
    started,
    until,
)


class FarHost:
    def __init__(self, home):
        self.home = home
        ours = keys.public_key()
        with self.being_there():
            keys.trust("game", ours)
            self.key = keys.public_key()
        keys.trust("ai", self.key)

    @contextmanager
    def being_there(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CAMS_HOME", str(self.home))
            yield

    @contextmanager
    def serving(self, **options):
        with started(
            "host", "127.0.0.2:0", cwd=ROOT, env=os.environ | {"CAMS_HOME": str(self.home)}, **options
        ) as process:
            self.process, self.address = process, re.search(r"127\S+\d", process.stdout.readline())[0]
            yield self


@pytest.fixture
def far(tmp_path):
    with FarHost(tmp_path / "far").serving() as host:
        yield host
    until(lambda: not processes_of(host.home))


def spread(address, **local):
    hosts = {"game": cams.Host("127.0.0.1", local=True, **local), "ai": cams.Host(address)}
    return replace(society(world={"period": 0.02}), hosts=hosts).with_node(
        "counter", host="ai", fallback=("game",)
    )


def handshake(address, kind, server_key, *, curve=True):
    """How a listener of ours meets a client whose key is new."""
    with zmq.Context() as context, context.socket(kind) as stranger:
        if curve:
            stranger.curve_serverkey = keys.parse_key(server_key)
            stranger.curve_publickey, stranger.curve_secretkey = zmq.curve_keypair()
        events = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_DISCONNECTED
        with stranger.get_monitor_socket(events) as monitor:
            stranger.linger = 0
            stranger.connect(f"tcp://{address.ip}:{address.port}")
            event = recv_monitor_message(monitor)["event"]
            stranger.disable_monitor()
            return event


def test_nodes_move_between_hosts_with_their_state_and_every_listener_refuses_a_stranger(far, cams_home):
    with cams.launch(spread(far.address, ports="21000-21999")) as live:
        client = live.client
        for name, host in [("counter", "game"), ("relay", "ai"), ("counter", "ai"), ("action", "ai")]:
            client.move(name, host)
            assert client.ps().node(name).pid in [
                each.pid for each in processes_of(far.home if host == "ai" else cams_home)
            ]
        assert is_unbroken([0, *knocks(client)])
        assert next_action(live, lambda action: action.by)
        listeners = [
            (each.laddr, key)
            for home, key in ((cams_home, keys.public_key()), (far.home, far.key))
            for process in processes_of(home)
            for each in process.net_connections()
            if each.status == psutil.CONN_LISTEN
        ]
        assert sorted(address.ip for address, _ in listeners) == ["127.0.0.1"] + 4 * ["127.0.0.2"]
        assert 21000 <= listeners[0][0].port <= 21999
        for address, key in listeners:
            kind = zmq.DEALER if f"{address.ip}:{address.port}" == far.address else zmq.SUB
            assert handshake(address, kind, key) == zmq.EVENT_HANDSHAKE_FAILED_AUTH
            assert handshake(address, kind, key, curve=False) == zmq.EVENT_DISCONNECTED
        until(lambda: any("refused 127.0.0" in line for line in client.logs("counter")))
    until(lambda: not [each for each in processes_of(far.home) if each.name().startswith(("cams:", "keep:"))])


def test_a_stalled_bootstrap_keeps_its_nodes_and_a_killed_ones_move_with_their_checkpoints(far):
    with cams.launch(replace(spread(far.address), host_timeout=PATIENT)) as live:
        client = live.client
        before = until(lambda: knocks(client))  # What attention passes on, it has kept.
        client.apply(replace(client.society(), host_timeout=2.0))
        far.process.send_signal(signal.SIGSTOP)
        ticks, timed_out_at = client.ps().ticks.total, time.monotonic() + 2.5
        until(lambda: client.ps().ticks.total > ticks and time.monotonic() > timed_out_at)
        assert client.ps().node("counter").host == "ai"
        far.process.kill()
        until(lambda: client.ps().node("counter").host == "game" and is_whole(client))
        assert knocks(client)[: len(before)] == before
        assert next_action(live, lambda action: action.by)


@pytest.mark.parametrize(
    ("address", "endpoint"),
    [
        ("fd00::2", "[fd00::2]:7400"),
        ("[FD00::2]:81", "[FD00::2]:81"),
        ("ai.test:81", "ai.test:81"),
        ("[::1]", "[::1]:7400"),
    ],
)
def test_an_address_is_a_name_or_either_kind_of_number(address, endpoint):
    assert spread(address).hosts["ai"].endpoint == f"tcp://{endpoint}"


@pytest.mark.parametrize("address", ["::", "[::]:7400", "[ai]:1", "fd00::2]:1", "ai:70000", "ai:0", "a b"])
def test_an_address_that_no_one_could_reach_is_refused(address):
    with pytest.raises(cams.SocietyError, match=r"hosts\.ai\.address: "):
        spread(address)


def is_ignoring_sigterm(pid):
    ignored = re.search(r"SigIgn:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(ignored, 16) >> (signal.SIGTERM - 1) & 1


def test_a_host_whose_lease_ran_out_serves_again_if_orders_return_while_its_nodes_stop(tmp_path):
    host, short_lease = FarHost(tmp_path / "far"), "from cams._bootstrap import process; process.LEASE = 2.0"
    code = f"{short_lease}; from cams._cli import main; main()"
    with host.serving(program=[sys.executable, "-c", code]):
        slow_to_stop = node(Faulty, when="stop", fault="hang")
        built = spread(host.address).edited(
            "counter", agent=slow_to_stop.agent, config=slow_to_stop.config, fallback=()
        )
        with cams.launch(built) as live:
            before = live.client.ps()
            stopping = psutil.Process(before.node("counter").pid)
            os.kill(before.attention.pid, signal.SIGSTOP)
            until(lambda: is_ignoring_sigterm(stopping.pid))
            with suppress(ProcessLookupError):
                os.kill(before.attention.pid, signal.SIGCONT)
            until(
                lambda: (
                    live.client.ps().node("counter").pid not in (None, stopping.pid) and is_whole(live.client)
                )
            )


def refusal(built):
    with pytest.raises(cams.CamsError) as raised, cams.launch(built):
        pass
    return str(raised.value)


def test_what_is_wrong_with_a_far_host_is_named(far):
    alone = replace(spread(far.address), nodes={"counter": spread(far.address).nodes["counter"]}, links=())
    missing = alone.with_node("counter", agent="absent:Agent")
    assert "counter did not start on host ai: there is no module absent" in refusal(missing)
    with far.being_there():
        keys.forget("game")
    assert f"host ai at {far.address} does not trust this machine's key" in refusal(alone)
    keys.trust("ai", keys.public_key())
    assert "its key is not the one trusted here" in refusal(alone)
    far.process.terminate()
    far.process.wait()
    assert "does not answer" in refusal(alone)
    keys.forget("ai")
    assert "no key for host ai" in refusal(alone)


def test_a_host_of_another_version_is_named():
    network = Network()
    newer = network.socket(zmq.ROUTER)
    port = network.listen(newer, "127.0.0.1", range(0))
    network.loop.read(
        newer, lambda: newer.send_multipart([newer.recv_multipart()[0], encode(HostReport(99, ""))])
    )
    keys.trust("ai", keys.public_key())
    hosts = {"game": cams.Host("127.0.0.1", local=True), "ai": cams.Host(f"127.0.0.1:{port}")}
    with ThreadPoolExecutor() as pool:
        text = pool.submit(
            refusal, replace(cams.Society.of({"n": Counter}), hosts=hosts).with_node("n", host="ai")
        )
        until(lambda: network.loop.turn(0) or text.done())
    network.close()
    assert "speaks version 99 of the protocol" in text.result()


def test_a_bootstrap_survives_nonsense_and_tells_another_version_its_own(far):
    network = Network()
    dealer = network.socket(zmq.DEALER)
    network.connect(dealer, f"tcp://{far.address}", far.key)
    for frame in (b"", b"\xc1", encode({"type": "orders"}), encode(Orders(99, "run", "name", "", []))):
        dealer.send(frame)
    assert dealer.poll(60_000)
    assert dealer.recv() == encode(HostReport(PROTOCOL, ""))
    network.close()
