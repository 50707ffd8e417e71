"""Who may do what. Every address begins with a token, so each file, request and socket carries one."""

import hashlib
import secrets
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dca_nodes.console.player import PlayerRoom

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_OUTDATED = {
    "organiser": "This address is from an earlier run of the console. Open the new one, which the console "
    "printed in its terminal when it started. Your studies are kept, and are listed there.",
    "participant": "This link is from an earlier run of the console. Ask whoever invited you for your new "
    "link. All that you had finished is kept.",
}
_SECRET_DIGITS, _CHECK_DIGITS = 32, 8


class Grant(NamedTuple):
    """A participant's token gives one seat. The organiser's has none, and gives all else."""

    seat: PlayerRoom | None = None


class Tokens:
    def __init__(self) -> None:
        self._grants: dict[bytes, Grant] = {}

    def issue(self, grant: Grant) -> str:
        token = _with_check(
            secrets.token_hex(_SECRET_DIGITS // 2), "participant" if grant.seat else "organiser"
        )
        self._grants[_digest(token)] = grant
        return token

    def grant_of(self, token: str) -> Grant | None:
        return self._grants.get(_digest(token))


def _with_check(secret: str, role: str) -> str:
    """Check digits grant nothing. They tell a token that some console gave from a mistyped one."""
    return secret + _digest(role + secret).hex()[:_CHECK_DIGITS]


def _digest(token: str) -> bytes:
    """Looking up a digest takes no time that depends on how nearly right the token is."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


class AccessCheck:
    """Refuses what has no token, names another host or comes from another site. Sets `scope["grant"]`."""

    def __init__(self, app: ASGIApp, tokens: Tokens, hosts: Iterable[str]) -> None:
        self._app = app
        self._tokens = tokens
        self._hosts = {*LOOPBACK_NAMES, *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)  # A report has a policy of its own.
            await send(message)

        token = scope["path"].removeprefix("/").partition("/")[0]
        grant = self._tokens.grant_of(token)
        if (refusal := self._refusal(scope) or (None if grant else _unknown(token))) is None:
            await self._app({**scope, "grant": grant}, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await refusal(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if _name_in(host) not in self._hosts:
            fix = "Start it with --host NAME to allow one."
            return PlainTextResponse(f"The console does not answer to this host name. {fix}", 403)
        only_reads = scope["type"] == "http" and scope["method"] in ("GET", "HEAD")
        if origin not in (f"http://{host}", f"https://{host}") and not (origin is None and only_reads):
            return PlainTextResponse("Only the console's own page may ask this.", 403)
        return None


def _unknown(token: str) -> PlainTextResponse:
    for role, words in _OUTDATED.items():
        if token == _with_check(token[:_SECRET_DIGITS], role):
            return PlainTextResponse(words, 410)
    fix = "Open the whole address that you were given."
    return PlainTextResponse(f"This address lacks a valid token. {fix}", 403)


def _name_in(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
