"""Puts the site together, and serves it."""

import socket
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from dedup_assets.errors import DedupError, NotFoundError, UsageError
from dedup_assets.home import Home
from dedup_assets.review import deciding, documents, lists, overview, search, signing_in, wording
from dedup_assets.review.access import Access, Guard, Token, tokens_from_environment
from dedup_assets.review.courier import Courier
from dedup_assets.review.visit import Visit, wants_json
from dedup_assets.settings import Settings
from dedup_assets.stages.near_duplicate_groups.stage import warm_up


def create_app(home: Home, host: str = "127.0.0.1", tokens: Sequence[Token] | None = None) -> Starlette:
    """The site for a server that listens on `host`. Tokens come from the environment unless they are given."""
    access = Access(host, home.settings.review_url, tokens_from_environment() if tokens is None else tokens)
    courier = Courier(home)

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        yield
        courier.finish()

    app = Starlette(
        routes=[
            *(route for each in (overview, lists, documents, deciding, signing_in) for route in each.ROUTES),
            *search.routes(home.settings.limits),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        middleware=[Middleware(Guard, access)],
        exception_handlers={DedupError: _refuse, HTTPException: _refuse},
        lifespan=lifespan,
    )
    app.state.home, app.state.access, app.state.courier = home, access, courier
    return app


def serve(settings: Settings, host: str = "127.0.0.1", port: int = 3001) -> None:
    """Runs until it is interrupted. Port 0 takes a free one."""
    import uvicorn

    with Home(settings) as home:
        app = create_app(home, host)
        _warm_up(home)
        with _listen(host, port) as listener:
            address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            print(f"The review page is at {address}. Ctrl-C stops it.", file=sys.stderr, flush=True)
            # Addresses hold what people search for, so requests are not logged.
            config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False, ws="none")
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot listen on {host}, port {port}: {error}") from error


def _warm_up(home: Home) -> None:
    """The workers fork before there is a port or a request thread to inherit. The first decision finds numba loaded."""
    list(home.workers.map(abs, [0], [0]))
    threading.Thread(target=warm_up, daemon=True).start()


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    else:
        status, message = 404 if isinstance(error, NotFoundError) else 400, str(error)
    message = wording.sentence(message)
    if wants_json(request):
        return JSONResponse({"error": message}, status)
    if request.state.visitor is None:
        return PlainTextResponse(message, status)
    return Visit(request).render("refused.html", status, message=message, missing=status == 404)
