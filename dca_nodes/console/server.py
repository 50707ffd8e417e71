"""Serves the console from a thread of its own."""

import errno
import ipaddress
import socket
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import uvicorn

from dca_nodes.console.access import AccessCheck, Grant, Tokens
from dca_nodes.console.app import make_app
from dca_nodes.console.hub import Hub
from dca_nodes.console.player import PlayerRoom
from dca_nodes.errors import BadInput
from dca_nodes.games.address import Address, bare_host

USUAL_PORT = 7480
MAX_MESSAGE_BYTES = 4096


class Console:
    """Serves for the length of a `with` block. `address` is the organiser's, with its token.

    `port` None takes the usual one if it is free. `hosts` are further names to answer to, of which the
    first goes into participants' links. Studies are saved under `out`.
    """

    def __init__(
        self,
        society: str | None = None,
        *,
        bind: str = "127.0.0.1",
        port: int | None = None,
        hosts: Sequence[str] = (),
        out: Path = Path("studies"),
        maps: Sequence[Path] = (),
    ) -> None:
        self._society, self._out, self._maps = society, out, maps
        self._bind, self._port, self._hosts = bare_host(bind), port, list(map(bare_host, hosts))
        self._tokens = Tokens()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            listener = cleanup.enter_context(_listen(self._bind, self._port))
            bound, self._port = listener.getsockname()[:2]
            everywhere = ipaddress.ip_address(bound).is_unspecified
            self.is_private = ipaddress.ip_address(bound).is_loopback
            # A browser shortens an IPv6 address as `bound` does.
            self._hosts += [socket.gethostname()] if everywhere else [self._bind, bound]
            self.address = self._link("localhost" if everywhere else self._bind, Grant())
            self.hub = Hub(self._invitation, self._out, self._maps, self._society)
            cleanup.callback(self.hub.close)
            config = uvicorn.Config(
                AccessCheck(make_app(self.hub), self._tokens, self._hosts),
                lifespan="off",
                log_config=None,
                log_level="error",  # Lower levels would print addresses, and so tokens.
                access_log=False,
                proxy_headers=False,
                server_header=False,
                ws_max_size=MAX_MESSAGE_BYTES,
                ws_per_message_deflate=False,
                timeout_graceful_shutdown=2,
            )
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=[[listener]], name="console", daemon=True)
            thread.start()
            cleanup.callback(thread.join)
            cleanup.callback(setattr, server, "should_exit", True)
            cleanup.callback(self.hub.take_leave)
            cleanup.callback(self.hub.studies.close)  # First, or a dropped attempt would blame its page.
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _invitation(self, seat: PlayerRoom) -> str:
        return self._link(self._hosts[0], Grant(seat))

    def _link(self, host: str, grant: Grant) -> str:
        return f"http://{Address(host, self._port or 0)}/{self._tokens.issue(grant)}/"


def _listen(address: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        place = address, USUAL_PORT if port is None else port
        dualstack = address == "::" and socket.has_dualstack_ipv6()
        listener = socket.create_server(place, family=family, dualstack_ipv6=dualstack)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(address, 0)
        fix = "choose another --bind or --port"
        raise BadInput(f"cannot serve on {address}: {error.strerror}; {fix}") from None
    # Accepted sockets inherit this. Without it, a frame may wait for the last one to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
