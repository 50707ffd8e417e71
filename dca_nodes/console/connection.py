"""One page's socket. Updates are sent only as fast as the page says that it has dealt with them."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack, suppress

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from dca_nodes.console.rooms import Ack, Bulletin, Page, Press, Room, Saying, Topics
from dca_nodes.errors import BadInput

UNANSWERED_UPDATES = 4
"""Enough to keep frames flowing over a slow line, and so few that a slow tab never falls behind."""
MAX_SAYINGS_A_SECOND = 500

_decoder: msgspec.json.Decoder[Saying] = msgspec.json.Decoder(Saying)


class Connection:
    def __init__(self, socket: WebSocket, page: Page, room: Room, also: Sequence[Bulletin]) -> None:
        self._socket = socket
        self._page = page
        self._room = room
        self._own = Bulletin()
        self._bulletins = [self._own, *also, room.bulletin]
        self._changed = asyncio.Event()
        self._credit = asyncio.BoundedSemaphore(UNANSWERED_UPDATES)

    async def serve(self, role: str) -> None:
        loop = asyncio.get_running_loop()
        self._own.post(role=role)
        await self._socket.accept()
        with ExitStack() as stack:
            for bulletin in self._bulletins:
                stack.enter_context(bulletin.read_by(lambda: loop.call_soon_threadsafe(self._changed.set)))
            self._room.enter(self._page)
            stack.callback(self._room.leave, self._page)
            stack.callback(asyncio.create_task(self._tell()).cancel)
            await self._listen()

    async def _tell(self) -> None:
        sent: Topics = {}
        with suppress(WebSocketDisconnect, RuntimeError):  # Either means that the socket has closed.
            while True:
                await self._credit.acquire()
                while not (news := self._news(sent)):
                    await self._changed.wait()
                    self._changed.clear()
                sent |= news
                await self._socket.send_text(msgspec.json.encode(news).decode())

    def _news(self, sent: Topics) -> Topics:
        return {
            name: value
            for bulletin in self._bulletins
            for name, value in bulletin.topics.items()
            if sent.get(name) is not value
        }

    async def _listen(self) -> None:
        clock = asyncio.get_running_loop().time
        second, count = 0, 0
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            second, count = int(clock()), count + 1 if int(clock()) == second else 1
            if count > MAX_SAYINGS_A_SECOND:
                await asyncio.sleep(1 - clock() % 1)
            try:
                await self._hear(_decoder.decode(message.get("text") or message.get("bytes") or b""))
            except (BadInput, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                self._own.post(refusal={"text": str(error), "second": second})

    async def _hear(self, said: Saying) -> None:
        if isinstance(said, Ack):
            with suppress(ValueError):  # More answers than updates earn nothing.
                self._credit.release()
        elif isinstance(said, Press):
            self._room.hear(self._page, said)
        else:
            await run_in_threadpool(self._room.hear, self._page, said)
