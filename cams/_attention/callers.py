"""Attention's way to the commands that talk to it, on this host or through another's bootstrap."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import msgspec
import zmq

from cams._attention.hosts import HostLink
from cams._attention.requests import ClientRequest, Reply
from cams._errors import MALFORMED
from cams._wire.channel import WHOLE_LIMIT
from cams._wire.control import Control, Fault, Relayed
from cams._wire.network import Network
from cams._wire.packets import encode

_decode = msgspec.msgpack.Decoder(ClientRequest).decode


class Caller(NamedTuple):
    host: str
    client: bytes

    @property
    def token(self) -> str:
        return f"{self.host}/{self.client.hex()}"

    @classmethod
    def of_token(cls, token: str) -> "Caller":
        host, _, client = token.partition("/")
        return cls(host, bytes.fromhex(client))


class Callers:
    def __init__(
        self,
        network: Network,
        endpoint: str,
        home: str,
        links: Mapping[str, HostLink],
        on_request: Callable[[Caller, ClientRequest], None],
    ) -> None:
        self._network = network
        self._home = home
        self._links = links
        self._on_request = on_request
        self._socket = network.socket(zmq.ROUTER, router_mandatory=1, router_handover=1, linger=200)
        self._socket.bind(endpoint)
        network.loop.read(self._socket, self._read)

    def receive(self, caller: Caller, frame: bytes) -> None:
        try:
            request = _decode(frame)
        except MALFORMED as error:
            self.reply(caller, Reply(Fault(f"attention cannot read the request: {error}", "input")))
        else:
            self._on_request(caller, request)

    def reply(self, caller: Caller, message: Control) -> bool:
        """False if the caller is known to have gone."""
        if caller.host == self._home:
            return self._network.send(self._socket, message, caller.client)
        channel, key = self._links[caller.host].channel, f"~{caller.token}"
        # It repeats its request while a large reply is on its way.
        if all(len(each.frame) <= WHOLE_LIMIT for each in channel.pending(key)):
            channel.send(key, encode(Relayed(caller.client, encode(message))))
        return True

    def _read(self) -> None:
        client, *_, frame = self._socket.recv_multipart()
        self.receive(Caller(self._home, client), frame)
