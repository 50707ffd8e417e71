"""A relay on loopback that can lose, reorder or rewrite the datagrams between one client and a server."""

import random
import select
import socket
import threading


def unchanged(datagram):
    return [datagram]


class Unreliable:
    """Loses a share of the datagrams, and makes as many again swap places with the next."""

    def __init__(self, share, seed):
        self.share, self.random = share, random.Random(seed)
        self.lost = self.reordered = 0
        self.held = []

    def __call__(self, datagram):
        draw = self.random.random()
        if draw < self.share:
            self.lost += 1
            return []
        if draw < 2 * self.share and not self.held:
            self.reordered += 1
            self.held = [datagram]
            return []
        late, self.held = self.held, []
        return [datagram, *late]


class Proxy:
    """`up` and `down` turn each datagram into those to pass on. `sent` is all that the client sent."""

    def __init__(self, server_address, up=unchanged, down=unchanged):
        self.up, self.down, self.sent = up, down, []
        host, port = server_address.split(":")
        self._server = host, int(port)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._socket.getsockname()[1]}"
        self._running = True
        self._thread = threading.Thread(target=self._relay)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        self._socket.close()

    def _relay(self):
        client = None
        while self._running:
            if select.select([self._socket], [], [], 0.02)[0]:
                datagram, sender = self._socket.recvfrom(4096)
                if sender == self._server:
                    passed, destination = self.down(datagram), client
                else:
                    client = sender
                    self.sent.append(datagram)
                    passed, destination = self.up(datagram), self._server
                for each in passed:
                    self._socket.sendto(each, destination)
