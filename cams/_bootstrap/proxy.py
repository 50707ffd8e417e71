"""What lets commands on a far host find a society: a run folder, and a socket that stands for attention's."""

import os
import shutil
from collections.abc import Callable

import msgspec
import zmq

from cams._attention.requests import Reply
from cams._runs import claim, socket_folder
from cams._wire.channel import Channel
from cams._wire.control import Ending, Fault, LogLines, Orders, Relayed
from cams._wire.network import Network
from cams._wire.packets import encode

CUT_OFF_AFTER = 10.0


class AttentionProxy:
    def __init__(
        self, network: Network, orders: Orders, channel: Channel, silence: Callable[[], float]
    ) -> None:
        sockets = socket_folder()
        try:
            self.run, self._lock = claim(orders.name, sockets, orders.run, orders.home)
        except OSError:
            shutil.rmtree(sockets)
            raise
        self._network = network
        self._channel = channel
        self._silence = silence
        self._clients = network.socket(zmq.ROUTER, router_mandatory=1, linger=200)
        self._clients.bind(self.run.attention)
        network.loop.read(self._clients, self._pass_on)

    def receive(self, message: Relayed | LogLines) -> None:
        if isinstance(message, Relayed):
            self._network.send(self._clients, msgspec.Raw(message.frame), message.client)
            return
        if message.are_all:
            self.run.clear_log()
        self.run.append_to_log("".join(f"{line}\n" for line in message.lines))

    def close(self, outcome: Ending) -> None:
        self.run.write_ending(outcome)
        self._network.loop.discard(self._clients)
        shutil.rmtree(self.run.sockets, ignore_errors=True)
        os.close(self._lock)

    def _pass_on(self) -> None:
        client, *_, frame = self._clients.recv_multipart()
        if (silence := self._silence()) > CUT_OFF_AFTER:
            host = f"host {self.run.home}, which launched {self.run.name},"
            fault = Fault(f"{host} has been silent for {silence:.0f} s; check it and the network")
            self._network.send(self._clients, Reply(fault), client)
        elif not self._channel.pending(key := f"~{client.hex()}"):  # Clients repeat themselves.
            self._channel.send(key, encode(Relayed(client, frame)))
