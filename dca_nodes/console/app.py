"""The console's addresses, all below a token."""

import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket

import cams
from dca_nodes.console.botprize.ratings import Minutes, new_ratings
from dca_nodes.console.connection import Connection
from dca_nodes.console.hub import Hub
from dca_nodes.console.rooms import Page
from dca_nodes.console.steering import AnyChange
from dca_nodes.errors import BadInput, Failure

MAX_REQUEST_BYTES = 64 << 10
MAX_UPLOAD_BYTES = 512 << 20


class _NewTrial(msgspec.Struct, forbid_unknown_fields=True):
    participant: str
    levels: str = "all"
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 1


class _NewContest(msgspec.Struct, forbid_unknown_fields=True):
    judges: list[str]
    confederates: list[str]
    bots: list[str]
    map: str
    minutes: Minutes


def make_app(hub: Hub) -> Starlette:
    async def connect(socket: WebSocket) -> None:
        page = Page(scripted="scripted" in socket.query_params)
        if seat := socket.scope["grant"].seat:
            await Connection(socket, page, seat, []).serve("participant")
        else:
            room = await run_in_threadpool(hub.room, socket.query_params.get("source", ""))
            await Connection(socket, page, room, [hub.lobby]).serve("organiser")

    async def steer(request: Request) -> None:
        order = await _read(request, AnyChange)
        room = await run_in_threadpool(hub.live_room, request.path_params["name"])
        await run_in_threadpool(order.apply, room.client)
        room.refresh()

    async def begin_trial(request: Request) -> str:
        asked = await _read(request, _NewTrial)
        return await run_in_threadpool(hub.begin_trial, asked.participant, asked.levels, asked.seed)

    async def begin_contest(request: Request) -> None:
        asked = await _read(request, _NewContest)
        ratings = new_ratings(asked.judges, asked.confederates, asked.bots, asked.map, asked.minutes)
        await run_in_threadpool(hub.begin_contest, ratings)

    async def open_upload(request: Request) -> str:
        name = request.query_params.get("name", "")[:100] or "upload"
        with tempfile.TemporaryFile() as file:  # With no name, so that a kill leaves nothing.
            path = f"/proc/self/fd/{file.fileno()}"
            async for chunk in _chunks(request, MAX_UPLOAD_BYTES, "name the file to `dca console` instead"):
                file.write(chunk)
            file.flush()
            try:
                return await run_in_threadpool(hub.open, Path(path), name)
            except (BadInput, cams.SocietyError) as error:
                raise BadInput(str(error).replace(path, name)) from None

    routes = [
        WebSocketRoute("/socket", connect),
        _for_organiser("/societies/{name}", steer),
        _for_organiser("/trials", begin_trial),
        _for_organiser("/contests", begin_contest),
        _for_organiser("/files", open_upload),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(routes=[Mount("/{token}", routes=routes)])


def _for_organiser(path: str, handler: Callable[[Request], Awaitable[object]]) -> Route:
    async def endpoint(request: Request) -> Response:
        if request.scope["grant"].seat:
            return JSONResponse({"error": "a participant's link can play, but not steer"}, 403)
        try:
            return JSONResponse({"result": await handler(request)})
        except (BadInput, cams.SocietyError, ClientDisconnect) as error:
            return JSONResponse({"error": str(error)}, 400)
        except (Failure, cams.CamsError, OSError) as error:
            return JSONResponse({"error": str(error)}, 409)

    return Route(path, endpoint, methods=["POST"])


async def _chunks(request: Request, limit: int, remedy: str) -> AsyncIterator[bytes]:
    size, promised = 0, int(request.headers.get("content-length", 0))
    async for chunk in request.stream():
        size += len(chunk)
        if max(size, promised) > limit:
            raise BadInput(f"this is over {limit:,} bytes, the limit; {remedy}")
        yield chunk


async def _read(request: Request, shape: Any) -> Any:
    body = b"".join([chunk async for chunk in _chunks(request, MAX_REQUEST_BYTES, "shorten it")])
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadInput(f"that will not do: {error}") from None
