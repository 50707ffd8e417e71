"""What the organiser may ask about studies."""

from typing import Annotated

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.routing import Route

from dca_nodes.console.requests import for_organiser, read
from dca_nodes.console.studies.botprize.ratings import Minutes, new_ratings
from dca_nodes.console.studies.studies import Studies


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


def study_routes(studies: Studies) -> list[Route]:
    async def begin_trial(request: Request) -> str:
        asked = await read(request, _NewTrial)
        return await run_in_threadpool(studies.begin_trial, asked.participant, asked.levels, asked.seed)

    async def begin_contest(request: Request) -> None:
        asked = await read(request, _NewContest)
        ratings = new_ratings(asked.judges, asked.confederates, asked.bots, asked.map, asked.minutes)
        await run_in_threadpool(studies.begin_contest, ratings)

    return [for_organiser("/trials", begin_trial), for_organiser("/contests", begin_contest)]
