"""A bridge's links to other societies: a second outlet, and a feed from each bridge that it hears.

On one host, each bridge leaves a symbolic link to that outlet in a folder that all of them read.
"""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cams._addresses import join_address
from cams._bridge import Bridge, split_peer, split_port
from cams._errors import MALFORMED, CamsError, explained
from cams._files import home
from cams._ids import id_of
from cams._messages import Event
from cams._wire import keys, pipes
from cams._wire.control import Birth, Peer
from cams._wire.feed import Feed
from cams._wire.network import Network
from cams._wire.outlet import Outlet
from cams._wire.packets import Decoders, Packet, Request

OUTLET_ID = "bridge"
_LOOK_EVERY = 0.2
_WARN_AFTER = 10.0


class Bridging:
    def __init__(self, bridge: Bridge, birth: Birth, network: Network, hear: Callable[[Event], None]) -> None:
        self.status = ""
        self._bridge, self._network, self._hear = bridge, network, hear
        self._decoders = Decoders(bridge.outputs)
        self._request = Request(f"~{os.urandom(8).hex()}", OUTLET_ID, tuple(map(id_of, bridge.outputs)))
        self._folder = home() / "run" / ".bridges"
        self._group = f"{bridge.config.group}@"
        # The processes of one node, of which a swap has two, do not hear each other.
        self._node = f"{self._group}{_digest(birth.id.partition('/')[0], birth.name)}@"
        self._socket = Path(f"{birth.address.ipc.removeprefix('ipc://')}b")
        self._entry = self._folder / f"{self._node}{_digest(str(self._socket))}"
        self._near: dict[str, Feed] = {}
        self._far = {peer: self._feed(_far_peer(peer)) for peer in dict.fromkeys(bridge.config.peers)}
        self._heard_at = dict.fromkeys(self._far, time.monotonic())
        self._warned: set[str] = set()
        self._must_listen = bool(bridge.config.listen)
        self._outlet = Outlet(network, OUTLET_ID, birth.incarnation)
        self._outlet.bind(f"ipc://{self._socket}")
        bridge._speak = lambda event: self._outlet.send(None, 0.0, 0, [event])
        with explained(
            f"cannot write in {self._folder}", OSError, advice="set CAMS_HOME to a folder of yours"
        ):
            self._look()
        network.loop.every(_LOOK_EVERY, self._look_again)

    def close(self) -> None:
        self._outlet.close()
        for path in (self._entry, self._socket):
            with suppress(OSError):
                path.unlink()

    def _look_again(self) -> None:
        try:
            self._look()
        except OSError as error:  # The links that are up still work.
            self.status = f"cannot use {self._folder}: {error.strerror}"

    def _look(self) -> None:
        members = self._members()
        if self._must_listen:
            self._listen(has_predecessor=any(name.startswith(self._node) for name in members))
        if not self._entry.is_symlink():
            self._entry.symlink_to(self._socket)
        for name in self._near.keys() - members.keys():
            self._near.pop(name).close()
        for name, endpoint in members.items():
            if name not in self._near and not name.startswith(self._node):
                self._near[name] = self._feed(Peer("a bridge on this host", OUTLET_ID, endpoint))
        self._report()

    def _members(self) -> dict[str, str]:
        """The endpoints of the group's other processes. The entry of one that was killed is removed."""
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        members = {}
        for entry in set(self._folder.glob(f"{self._group}*")) - {self._entry}:
            with suppress(OSError):  # It has just left.
                endpoint, feed = f"ipc://{entry.readlink()}", self._near.get(entry.name)
                if (feed and feed.is_live) or _answers(endpoint):
                    members[entry.name] = endpoint
                else:
                    entry.unlink()
        return members

    def _listen(self, *, has_predecessor: bool) -> None:
        """In a swap, the port is free only once the old process has gone."""
        interface, port = split_port(self._bridge.config.listen)
        try:
            self._network.listen(self._outlet.socket, interface, range(port, port + 1))
            self._must_listen = False
        except CamsError as error:
            if not (has_predecessor or self.status):
                raise
            if not has_predecessor:
                self._warn("listen", str(error))

    def _report(self) -> None:
        now, silent = time.monotonic(), [peer for peer, feed in self._far.items() if not feed.is_live]
        for peer in self._far:
            if peer not in silent:
                self._heard_at[peer] = now
                self._warned.discard(peer)
            elif now - self._heard_at[peer] > _WARN_AFTER:
                advice = (
                    "check that it listens there, the firewall, and that each machine trusts the other's key"
                )
                self._warn(peer, f"cannot hear {peer}; {advice}")
        count = sum(feed.is_live for feed in (*self._near.values(), *self._far.values()))
        self.status = f"hears {count}" + (f", not {', '.join(silent)}" if silent else "")
        if self._must_listen:
            self.status += f"; cannot listen on {self._bridge.config.listen} yet"

    def _feed(self, peer: Peer) -> Feed:
        return Feed(self._network, peer, self._request, self._read)

    def _read(self, feed: Feed, packet: Packet) -> None:
        for name, data in packet.items:
            try:
                event = self._decoders[name](data)
            except MALFORMED as error:
                self._warn(
                    feed.peer.endpoint, f"dropped a malformed {name:.80} from {feed.peer.node}: {error}"
                )
            else:
                assert isinstance(event, Event)
                self._hear(event)

    def _warn(self, subject: str, text: str) -> None:
        if subject not in self._warned:
            self._warned.add(subject)
            self._bridge.log.warning("%s", text)


def _far_peer(text: str) -> Peer:
    name, host, port = split_peer(text)
    return Peer(text, OUTLET_ID, f"tcp://{join_address(host, port)}", keys.key_of(name))


def _answers(endpoint: str) -> bool:
    if connection := pipes.dial(endpoint):
        connection.close()
    return connection is not None


def _digest(*texts: str) -> str:
    return hashlib.sha256(os.fsencode("/".join(texts))).hexdigest()[:16]
