"""Attention's connection to one bootstrap."""

import statistics
import time
from collections import deque
from collections.abc import Callable

import msgspec
import zmq

from cams._attention.desired import HostView, Placement
from cams._errors import MALFORMED
from cams._filesync.exchange import FileExchange
from cams._runs import LogReader
from cams._wire import control
from cams._wire.channel import Channel, ChannelMessage, Delivery
from cams._wire.control import Checkpoint, Handover, Save
from cams._wire.network import UNLIMITED, Network
from cams._wire.packets import encode

_REDIAL_AFTER = 1.0
_CLOCK_SAMPLES = 16
_UNTRUSTED = "does not trust this machine's key; run `cams keys` here, then `cams keys trust NAME KEY` there"
_WRONG_KEY = (
    "broke off the handshake: its key is not the one trusted here under that name, "
    "or it is no `cams host`; compare `cams keys` on both machines"
)
_OTHER_VERSION = "speaks another version of the protocol; install the same cams on both machines"
_decode = msgspec.msgpack.Decoder(control.HostReport | control.Ping | ChannelMessage).decode
_decode_payload = msgspec.msgpack.Decoder(control.Payload).decode


class HostLink:
    def __init__(
        self,
        network: Network,
        endpoint: str,
        key: str,
        clock: Callable[[], float],
        on_message: Callable[[control.HostReport | control.Envelope | control.Relayed], None],
        open_log: Callable[[], LogReader],
    ) -> None:
        self._is_local = endpoint.startswith("ipc:")
        self.channel = Channel(self.send, self._take, clock, is_local=self._is_local)
        self.exchange = FileExchange(self.channel, clock)
        self._open_log = open_log
        self._log: LogReader | None = None
        self._round_trips: deque[float] = deque(maxlen=5)
        self._clock_leads: deque[tuple[float, float]] = deque(maxlen=_CLOCK_SAMPLES)
        self._view = HostView(clock_lead=0.0 if self._is_local else None)
        self._network = network
        self._endpoint, self._key = endpoint, key
        self._clock = clock
        self._on_message = on_message
        self._heard_at = clock()
        self._must_redial = False
        self._is_fresh = True
        self._broken_handshakes = 0
        self._dial()
        network.loop.every(_REDIAL_AFTER, self._redial)

    @property
    def view(self) -> HostView:
        self._view.silence = self._clock() - self._heard_at
        return self._view

    def send(self, message: control.Control) -> bool:
        return self._network.send(self._socket, message)

    def send_to_node(self, key: str, node: Placement, content: Handover | Save | Checkpoint) -> Delivery:
        frame = encode(control.Envelope(node.id.partition("/")[0], node.id, content))
        return self.channel.send(key, frame, is_urgent=isinstance(content, Handover))

    def heartbeat(self) -> None:
        """For a far host: measure the way there, and keep its copy of the log up to date."""
        self.send(control.Ping(time.monotonic()))
        if self._view.session and not self.channel.pending("~log"):
            self._send_log()

    def announce_end(self, outcome: control.Ending) -> Delivery:
        self._send_log()
        return self.channel.send("~log", encode(outcome), is_routine=True)

    def _send_log(self) -> None:
        are_all, self._log = self._log is None, self._log or self._open_log()
        if (lines := self._log.new_lines()) or are_all:
            self.channel.send("~log", encode(control.LogLines(lines, are_all)), is_routine=True)

    def _dial(self) -> None:
        # With `immediate`, orders given while the host is away are dropped, not delivered late.
        self._socket = self._network.socket(zmq.DEALER, immediate=1, linger=200)
        if self._is_local:
            self._socket.maxmsgsize = UNLIMITED
        self._network.monitor(self._socket, zmq.EVENT_ALL, self._on_event)
        self._network.connect(self._socket, self._endpoint, self._key)
        self._network.loop.read(self._socket, self._read)

    def _redial(self) -> None:
        """ZeroMQ never retries after a refusal."""
        if self._must_redial and not self._view.connected:
            self._network.discard(self._socket)
            self._dial()
        self._must_redial = False

    def _on_event(self, event: int) -> None:
        view = self._view
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            view.connected, view.problem, self._broken_handshakes = True, "", 0
            self._is_fresh = True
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
            self._view.problem = _OTHER_VERSION
            return
        if isinstance(message, control.HostReport) and message.protocol != control.PROTOCOL:
            versions = f"version {message.protocol} of the protocol, not version {control.PROTOCOL}"
            self._view.problem = f"speaks {versions}; install the same cams on both"
            return
        self._heard_at = self._clock()
        match message:
            case control.HostReport():
                self._take_report(message)
            case control.Ping(sent_at, answered_at):
                self._take_ping(time.monotonic() - sent_at, answered_at)
            case _:
                self.channel.receive(message)

    def _take_ping(self, round_trip: float, answered_at: float | None) -> None:
        """The answer counts as made halfway. That is least wrong for the quickest of the latest pings."""
        self._round_trips.append(round_trip)
        self._view.round_trip = statistics.median(self._round_trips)
        if answered_at is not None:
            self._clock_leads.append((round_trip, answered_at - (time.time() - round_trip / 2)))
            self._view.clock_lead = min(self._clock_leads)[1]

    def _take_report(self, report: control.HostReport) -> None:
        view = self._view
        if report.session != view.session:
            self._log = None
        view.session, view.processes, view.closing = report.session, report.processes, report.closing
        view.packed, view.notices, view.problem = report.packed, report.notices, ""
        if self._is_fresh:  # Only now does the bootstrap know whose connection this is.
            self._is_fresh = False
            self.channel.resend()
        self._on_message(report)

    def _take(self, frame: bytes) -> None:
        try:
            payload = _decode_payload(frame)
        except MALFORMED:
            self._view.problem = _OTHER_VERSION
            return
        if isinstance(payload, control.FileRequest | control.FileContents):
            self.exchange.receive(payload)
        elif isinstance(payload, control.Envelope | control.Relayed):
            self._on_message(payload)
