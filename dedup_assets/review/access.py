"""Who may use the site: tokens, sessions, and the checks that every request passes first."""

import getpass
import hashlib
import hmac
import os
import re
import secrets
import time
from collections.abc import Sequence
from ipaddress import ip_address
from urllib.parse import quote, unquote, urlsplit

from msgspec import Struct
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dedup_assets.errors import UsageError
from dedup_assets.settings import normalise_owner

TOKENS_VARIABLE = "DEDUP_ASSETS_REVIEW_TOKENS"
SHORTEST_SECRET = 16
SESSION_SECONDS = 12 * 3_600
COOKIE = "dedup_assets_session"

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)]|([\w.-]+))(?::\d+)?")


class Token(Struct, frozen=True):
    name: str
    """Recorded with each decision."""
    secret: str
    owner: str | None = None
    """The one owner whose documents it opens; None for all."""

    def __repr__(self) -> str:
        return f"Token({self.name!r}, owner={self.owner!r})"


class Visitor(Struct, frozen=True):
    name: str
    owner: str | None
    csrf: str | None
    """What forms must send back. None for a token in a header, which no other site can make a browser send."""
    expires: float = float("inf")


def tokens_from_environment() -> list[Token]:
    """Parses the tokens. Entries are `NAME:SECRET[:OWNER]`, parted by commas. No message quotes any part of one."""
    entries = [entry.strip() for entry in re.split("[,\n]", os.environ.get(TOKENS_VARIABLE, "")) if entry.strip()]
    tokens = []
    for number, entry in enumerate(entries, 1):
        parts = [part.strip() for part in entry.split(":", 2)]
        if len(parts) < 2 or not all(parts):
            raise UsageError(f"{TOKENS_VARIABLE}: entry {number} is not NAME:SECRET or NAME:SECRET:OWNER")
        if len(parts[1]) < SHORTEST_SECRET:
            raise UsageError(f"{TOKENS_VARIABLE}: the secret of entry {number} is under {SHORTEST_SECRET} characters")
        tokens.append(Token(parts[0], parts[1], normalise_owner(unquote(parts[2])) if parts[2:] else None))
    if len({token.secret for token in tokens}) < len(tokens):
        raise UsageError(f"{TOKENS_VARIABLE}: two entries have the same secret")
    return tokens


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def same_secret(one: str, other: str) -> bool:
    """Compares two secrets. It takes as long whatever the two have in common, their length included."""
    first, second = (hashlib.sha256(each.encode(errors="replace")).digest() for each in (one, other))
    return hmac.compare_digest(first, second)


class Access:
    """Authenticates requests. Without tokens, whoever is on this machine is let in. Sessions end with the process."""

    def __init__(self, host: str, public_url: str, tokens: Sequence[Token]) -> None:
        if not tokens and not is_loopback(host):
            raise UsageError(
                f"{host} is not a loopback address, so it needs a token: set {TOKENS_VARIABLE}=NAME:SECRET"
            )
        self.tokens = tokens
        self._on_loopback = is_loopback(host)
        self._public = urlsplit(public_url.lower())
        self._local = None if tokens else Visitor(_login_name(), None, secrets.token_urlsafe())
        self._sessions: dict[str, Visitor] = {}

    def sign_in(self, secret: str) -> str | None:
        """Starts a session and returns its id, if the secret is a token's."""
        if (token := self._token(secret)) is None:
            return None
        now, session = time.time(), secrets.token_urlsafe()
        self._sessions = {key: each for key, each in self._sessions.items() if each.expires > now}
        self._sessions[session] = Visitor(token.name, token.owner, secrets.token_urlsafe(), now + SESSION_SECONDS)
        return session

    def sign_out(self, request: Request) -> None:
        self._sessions.pop(request.cookies.get(COOKIE, ""), None)

    def visitor(self, request: Request) -> Visitor | None:
        if self._local:
            return self._local
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return Visitor(token.name, token.owner, None) if (token := self._token(secret)) else None
        visitor = self._sessions.get(request.cookies.get(COOKIE, ""))
        return visitor if visitor and visitor.expires > time.time() else None

    def refusal(self, request: Request) -> str | None:
        """Says why a request is turned away, whoever sent it."""
        host = request.headers.get("host", "").lower()
        if not self._is_allowed_host(host):
            return "This site does not answer under that host name. Behind a proxy, set review_url and a token."
        if self._local and request.client and _is_remote(request.client.host):
            return "Without a token, this site answers only on the machine that it runs on."
        if request.method not in ("GET", "HEAD") and not self._is_same_origin(request, host):
            return "This request came from another site."
        return None

    def _token(self, secret: str) -> Token | None:
        return next(iter([token for token in self.tokens if same_secret(token.secret, secret.strip())]), None)

    def _is_allowed_host(self, host: str) -> bool:
        """Checks the Host header against DNS rebinding, by which a foreign web page would reach a loopback site."""
        if (parts := _HOST.fullmatch(host)) is None:
            return False
        name = parts[1] or parts[2]
        return is_loopback(name) or not self._on_loopback or (bool(self.tokens) and name == self._public.hostname)

    def _is_same_origin(self, request: Request, host: str) -> bool:
        if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
            return False
        own = (f"http://{host}", f"https://{host}", f"{self._public.scheme}://{self._public.netloc}")
        return request.headers.get("origin", own[0]).lower() in (own if self.tokens else own[:2])


class AccessMiddleware:
    """Middleware that checks every request, so that a new route is closed until it is listed as open here."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refused = self._check(Request(scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send_with_headers)

    def _check(self, request: Request) -> Response | None:
        if refusal := self._access.refusal(request):
            return PlainTextResponse(refusal, 403)
        request.state.visitor = self._access.visitor(request)
        path = request.scope["path"]
        if request.state.visitor or path == "/sign-in" or path.startswith("/static/"):
            return None
        if request.method == "GET" and "authorization" not in request.headers:
            return RedirectResponse(f"/sign-in?then={quote(f'{path}?{request.url.query}'.rstrip('?'))}", 303)
        return PlainTextResponse("Sign in first: reload the page.", 401, {"WWW-Authenticate": "Bearer"})


def _is_remote(client: str) -> bool:
    try:
        return not ip_address(client).is_loopback
    except ValueError:  # A Unix socket or a test client has no address.
        return False


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "local"
