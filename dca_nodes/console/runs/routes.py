"""What the organiser may ask about runs."""

from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from dca_nodes.console.requests import for_organiser, read
from dca_nodes.console.runs.plans import AnyPlan
from dca_nodes.console.runs.runs import Runs
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.tournament.folder import MAX_BYTES
from dca_nodes.evaluation.tournament.output import PAGE
from dca_nodes.files import read_limited

REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
"""A report has its styles within it. Whatever else the file holds, it runs no script and loads nothing."""


def run_routes(runs: Runs) -> list[Route]:
    async def choices(request: Request) -> object:
        return await run_in_threadpool(runs.choices)

    async def start(request: Request) -> str:
        return await run_in_threadpool(runs.start, await read(request, AnyPlan))

    def of_a_run(action: Callable[[str], object]) -> Route:
        return for_organiser(
            f"/runs/{{name}}/{action.__name__}", lambda it: run_in_threadpool(action, it.path_params["name"])
        )

    def report(request: Request) -> Response:
        if request.scope["grant"].seat:
            return PlainTextResponse("A participant's link shows no results.", 403)
        try:
            page = read_limited(runs.folder(request.path_params["name"]) / PAGE, MAX_BYTES, "report")
        except BadInput as error:
            return PlainTextResponse(str(error), 404)
        return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})

    return [
        for_organiser("/runs", start),
        for_organiser("/runs/choices", choices),
        *map(of_a_run, (runs.details, runs.stop, runs.resume, runs.remove)),
        Route(f"/runs/{{name}}/{PAGE}", report),
    ]
