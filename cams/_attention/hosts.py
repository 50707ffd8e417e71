"""Attention's connection to one bootstrap."""

from collections.abc import Callable

import msgspec
import zmq

from cams._attention.desired import HostView
from cams._wire.control import PROTOCOL, Census, Control, Parcel
from cams._wire.network import Network
from cams._wire.packets import MALFORMED

_REDIAL_AFTER = 1.0
_UNTRUSTED = "does not trust this machine's key; run `cams keys` here, then `cams keys trust NAME KEY` there"
_WRONG_KEY = (
    "broke off the handshake: its key is not the one trusted here under that name, "
    "or it is no `cams host`; compare `cams keys` on both machines"
)
_decode = msgspec.msgpack.Decoder(Census | Parcel).decode


class HostLink:
    def __init__(
        self,
        network: Network,
        endpoint: str,
        key: str,
        clock: Callable[[], float],
        on_message: Callable[[Census | Parcel], None],
    ) -> None:
        self._view = HostView()
        self._network = network
        self._endpoint, self._key = endpoint, key
        self._clock = clock
        self._on_message = on_message
        self._heard_at = clock()
        self._must_redial = False
        self._broken_handshakes = 0
        self._dial()
        network.loop.every(_REDIAL_AFTER, self._redial)

    @property
    def view(self) -> HostView:
        self._view.silence = self._clock() - self._heard_at
        return self._view

    def send(self, message: Control) -> bool:
        return self._network.send(self._socket, message)

    def _dial(self) -> None:
        # With `immediate`, orders given while the host is away are dropped, not delivered late.
        self._socket = self._network.socket(zmq.DEALER, immediate=1, linger=200)
        self._monitor = self._network.monitor(self._socket, zmq.EVENT_ALL, self._on_event)
        self._network.connect(self._socket, self._endpoint, self._key)
        self._network.loop.read(self._socket, self._read)

    def _redial(self) -> None:
        """ZeroMQ never retries after a refusal."""
        if self._must_redial and not self._view.connected:
            self._socket.disable_monitor()
            self._network.loop.discard(self._monitor)
            self._network.loop.discard(self._socket)
            self._dial()
        self._must_redial = False

    def _on_event(self, event: int) -> None:
        view = self._view
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            view.connected, view.problem, self._broken_handshakes = True, "", 0
        elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            view.problem = _UNTRUSTED
        elif event in (zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL, zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL):
            self._broken_handshakes += 1
            if self._broken_handshakes > 1:  # One alone may be the network's doing.
                view.problem = _WRONG_KEY
        elif event == zmq.EVENT_DISCONNECTED:
            view.connected, self._must_redial = False, True

    def _read(self) -> None:
        try:
            message = _decode(self._socket.recv())
        except MALFORMED:
            self._view.problem = (
                "speaks another version of the protocol; install the same cams on both machines"
            )
            return
        if isinstance(message, Census):
            if message.protocol != PROTOCOL:
                self._view.problem = (
                    f"speaks version {message.protocol} of the protocol, not version {PROTOCOL}; "
                    "install the same cams on both"
                )
                return
            view = self._view
            view.session, view.processes, view.closing, view.problem = (
                message.session,
                message.processes,
                message.closing,
                "",
            )
        self._heard_at = self._clock()
        self._on_message(message)
