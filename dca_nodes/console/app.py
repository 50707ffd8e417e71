"""The console's addresses, all below a token."""

import tempfile
from pathlib import Path

import jinja2
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket

import cams
from dca_nodes.console.connection import Connection
from dca_nodes.console.history import Undo
from dca_nodes.console.hub import Hub
from dca_nodes.console.networks import Question, answer
from dca_nodes.console.requests import chunks, for_organiser, read
from dca_nodes.console.rooms import Page
from dca_nodes.console.runs.routes import run_routes
from dca_nodes.console.steering import AnyChange, check_steerable
from dca_nodes.console.studies.routes import study_routes
from dca_nodes.errors import BadInput

MAX_UPLOAD_BYTES = 512 << 20


def make_app(hub: Hub) -> Starlette:
    async def connect(socket: WebSocket) -> None:
        page = Page(scripted="scripted" in socket.query_params)
        if seat := socket.scope["grant"].seat:
            await Connection(socket, page, seat, []).serve("participant")
        else:
            room = await run_in_threadpool(hub.room, socket.query_params.get("source", ""))
            await Connection(socket, page, room, [hub.lobby]).serve("organiser")

    async def steer(request: Request) -> None:
        order = await read(request, AnyChange | Undo)
        name, run = request.path_params["name"], request.query_params.get("run", "")
        room = await run_in_threadpool(hub.live_room, name, run)
        await run_in_threadpool(check_steerable, room.client)
        await run_in_threadpool(room.history.carry_out, order)
        room.refresh()

    async def invite(request: Request) -> str:
        name, run = request.path_params["name"], request.query_params.get("run", "")
        return await run_in_threadpool(lambda: hub.live_room(name, run).entrance.invite(hub.link))

    async def find_rules(request: Request) -> object:
        question = await read(request, Question)
        return await run_in_threadpool(lambda: answer(question, hub.room(question.source).networks))

    async def open_upload(request: Request) -> str:
        name = request.query_params.get("name", "")[:100] or "upload"
        with tempfile.TemporaryFile() as file:  # With no name, so that a kill leaves nothing.
            path = f"/proc/self/fd/{file.fileno()}"
            async for chunk in chunks(request, MAX_UPLOAD_BYTES, "name the file to `dca console` instead"):
                file.write(chunk)
            file.flush()
            try:
                return await run_in_threadpool(hub.open, Path(path), name)
            except (BadInput, cams.SocietyError) as error:
                raise BadInput(str(error).replace(path, name)) from None

    page = jinja2.Environment(loader=jinja2.PackageLoader(__package__)).get_template("page.html").render()
    routes = [
        Route("/", lambda request: HTMLResponse(page)),
        WebSocketRoute("/socket", connect),
        for_organiser("/societies/{name}", steer),
        for_organiser("/societies/{name}/guests", invite),
        for_organiser("/rules", find_rules),
        *study_routes(hub.studies),
        *run_routes(hub.runs),
        for_organiser("/files", open_upload),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    return Starlette(routes=[Mount("/{token}", routes=routes)])
