"""One page's socket. Updates are sent only as fast as the page says that it has dealt with them."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack, suppress

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from dca_nodes.console.rooms import Ack, AnyPageMessage, Page, Press, Room, Topics, TopicStore
from dca_nodes.errors import BadInput

UNANSWERED_UPDATES = 4
"""Enough to keep frames flowing over a slow line, and so few that a slow tab never falls behind."""
MAX_MESSAGES_A_SECOND = 500

_decoder: msgspec.json.Decoder[AnyPageMessage] = msgspec.json.Decoder(AnyPageMessage)


class Connection:
    def __init__(self, socket: WebSocket, page: Page, room: Room, also: Sequence[TopicStore]) -> None:
        self._socket = socket
        self._page = page
        self._room = room
        self._own = TopicStore()
        self._stores = [self._own, *also, room.store]
        self._changed = asyncio.Event()
        self._credit = UNANSWERED_UPDATES

    async def serve(self, role: str) -> None:
        loop = asyncio.get_running_loop()
        self._own.post(role=role)
        await self._socket.accept()
        with ExitStack() as stack:
            for store in self._stores:
                stack.enter_context(store.read_by(lambda: loop.call_soon_threadsafe(self._changed.set)))
            self._room.enter(self._page)
            stack.callback(self._room.leave, self._page)
            stack.callback(asyncio.create_task(self._send_updates()).cancel)
            await self._listen()

    async def _send_updates(self) -> None:
        sent: Topics = {}
        with suppress(WebSocketDisconnect, RuntimeError):  # Either means that the socket has closed.
            while "closed" not in sent:
                self._changed.clear()
                news = self._changes(sent)
                if news and (self._credit or "closed" in news):  # A hidden tab, too, is told of the end.
                    sent, self._credit = sent | news, self._credit - 1
                    await self._socket.send_text(msgspec.json.encode(news).decode())
                else:
                    await self._changed.wait()
            await self._socket.close()

    def _changes(self, sent: Topics) -> Topics:
        topics = (topic for store in self._stores for topic in store.topics.items())
        return {name: value for name, value in topics if sent.get(name) is not value}

    async def _listen(self) -> None:
        clock = asyncio.get_running_loop().time
        second, count = 0, 0
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            second, count = int(clock()), count + 1 if int(clock()) == second else 1
            if count > MAX_MESSAGES_A_SECOND:
                await asyncio.sleep(1 - clock() % 1)
            try:
                await self._receive(_decoder.decode(message.get("text") or message.get("bytes") or b""))
            except (BadInput, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                self._own.post(refusal={"text": str(error), "second": second})

    async def _receive(self, message: AnyPageMessage) -> None:
        if isinstance(message, Ack):
            self._credit = min(self._credit + 1, UNANSWERED_UPDATES)  # Spare answers earn nothing.
            self._changed.set()
        elif isinstance(message, Press):
            self._room.receive(self._page, message)
        else:
            await run_in_threadpool(self._room.receive, self._page, message)
