"""What the organiser may ask about studies."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.routing import Route

from dca_nodes.console.requests import for_organiser, read
from dca_nodes.console.studies.botprize.ratings import Minutes, Ratings, new_ratings
from dca_nodes.console.studies.studies import Studies

Asked = TypeVar("Asked")
Seed = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]


class _Study(msgspec.Struct, forbid_unknown_fields=True):
    path: str


class _NewTrial(msgspec.Struct, forbid_unknown_fields=True):
    participant: str
    levels: str | None = None
    seed: Seed | None = None


class _ChangedTrial(_Study):
    levels: str | None = None
    seed: Seed | None = None


class _NewContest(msgspec.Struct, forbid_unknown_fields=True):
    judges: list[str]
    confederates: list[str]
    bots: list[str]
    map: str
    minutes: Minutes

    def ratings(self) -> Ratings:
        return new_ratings(self.judges, self.confederates, self.bots, self.map, self.minutes)


class _ChangedContest(_NewContest):
    path: str


def _route(path: str, shape: type[Asked], do: Callable[[Asked], object]) -> Route:
    async def handle(request: Request) -> object:
        return await run_in_threadpool(do, await read(request, shape))

    return for_organiser(path, handle)


def study_routes(studies: Studies) -> list[Route]:
    return [
        _route("/trials", _NewTrial, lambda it: studies.begin_trial(it.participant, it.levels, it.seed)),
        _route("/trials/change", _ChangedTrial, lambda it: studies.change_trial(it.path, it.levels, it.seed)),
        _route("/contests", _NewContest, lambda it: studies.begin_contest(it.ratings())),
        _route("/contests/change", _ChangedContest, lambda it: studies.change_contest(it.path, it.ratings())),
        _route("/studies/resume", _Study, lambda it: studies.resume(it.path)),
        _route("/studies/cancel", _Study, lambda it: studies.cancel(it.path)),
    ]
