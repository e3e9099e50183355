"""Puts the site together, and serves it."""

import socket
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from dedup_assets.errors import DedupError, FieldError, NotFoundError, OvertakenError, UsageError
from dedup_assets.home import Home
from dedup_assets.review import (
    attention,
    boilerplate,
    deciding,
    documents,
    groups,
    lists,
    overview,
    search,
    signing_in,
    wording,
)
from dedup_assets.review.access import Access, AccessMiddleware, Token, tokens_from_environment
from dedup_assets.review.background import BackgroundHandOff
from dedup_assets.review.indexing import BackgroundIndexer
from dedup_assets.review.payables import audit, invoices, queue
from dedup_assets.review.payables.audits import BackgroundAudits
from dedup_assets.review.visit import FORM_BYTES, Visit, form, page, wants_json
from dedup_assets.settings import Settings
from dedup_assets.stages.near_duplicate_groups.stage import warm_up

_STATUS: dict[type[Exception], int] = {NotFoundError: 404, OvertakenError: 409}

ROUTES = [
    page("/", overview.show_overview),
    page("/days/{day}", overview.show_day),
    page("/checks/{check}", attention.show_check),
    page("/documents", lists.show_documents),
    page("/deliveries", lists.show_deliveries),
    page("/boilerplate", boilerplate.show_sources),
    page("/boilerplate/{source}", boilerplate.show_source),
    page("/invoices", invoices.show_invoices),
    page("/audit", audit.show_audit),
    page("/reviews", queue.show_queue),
    page("/reviews/at/{position:int}", queue.go_to_position),
    page("/reviews/{review_id}", queue.go_to_review),
    page("/groups", groups.show_groups),
    page("/groups/{name}", groups.show_group),
    page("/decisions", lists.show_decisions),
    page("/documents/{document_id}", documents.show_document),
    page("/documents/{document_id}/pages/{number:int}.png", documents.send_picture),
    page("/documents/{document_id}/pages/{number:int}/words", documents.send_words),
    page("/documents/{document_id}/text", documents.show_text),
    page("/documents/{document_id}/all/{part}", documents.show_part),
    page("/documents/{document_id}/thumbnail.png", documents.send_thumbnail),
    page("/deliveries/{delivery_id}/file", documents.send_file),
    page("/compare/{left}/{right}", documents.show_pair),
    page("/search", search.show_search),
    form("/decisions", deciding.decide_on_pair),
    form("/decisions/several", queue.decide_several),
    form("/decisions/several/undo", queue.undo_several),
    form("/decisions/{decision_id:int}/undo", deciding.undo),
    form("/documents/{document_id}/correct", deciding.correct),
    form("/documents/{document_id}/release", deciding.release),
    form("/documents/{document_id}/reject", deciding.reject),
    form("/documents/{document_id}/delete", deciding.delete),
    form("/documents/{document_id}/restore", deciding.restore),
    form("/documents/{document_id}/parts", deciding.split_stack),
    form("/deliveries/{delivery_id}/split", deciding.split),
    form("/sign-out", signing_in.sign_out),
    Route("/sign-in", signing_in.sign_in, methods=["GET", "POST"], max_body_size=FORM_BYTES),
    Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
]


def create_app(home: Home, host: str = "127.0.0.1", tokens: Sequence[Token] | None = None) -> Starlette:
    """Builds the site for a server that listens on `host`. Tokens come from the environment by default."""
    access = Access(host, home.settings.review_url, tokens_from_environment() if tokens is None else tokens)
    hand_off, indexer = BackgroundHandOff(home), BackgroundIndexer(home)
    audits = BackgroundAudits(home)

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        indexer.start()
        yield
        indexer.finish()
        audits.stop()
        hand_off.finish()

    upload = form("/search", search.look_up_file, search.upload_limit(home.settings.limits) + FORM_BYTES)
    app = Starlette(
        routes=[*ROUTES, upload],
        middleware=[Middleware(AccessMiddleware, access)],
        exception_handlers={DedupError: _refuse, HTTPException: _refuse},
        lifespan=lifespan,
    )
    app.state.home, app.state.access, app.state.hand_off = home, access, hand_off
    app.state.indexer, app.state.audits = indexer, audits
    return app


def serve(settings: Settings, host: str = "127.0.0.1", port: int = 3001) -> None:
    """Runs until it is interrupted. Port 0 takes a free one."""
    with Home(settings) as home:
        app = create_app(home, host)
        # The workers start before there is a port or a request thread to inherit.
        list(home.workers.map(abs, [0], [0]))
        threading.Thread(target=warm_up, daemon=True).start()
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


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    else:
        status = _STATUS.get(type(error), 400)
        message = Visit(request).with_names(str(error)) if request.state.visitor else str(error)
    if isinstance(error, FieldError):
        message = f"{wording.label(error.field)}: {error.problem}"
    message = wording.sentence(message) + " Reload the page, and look again." * isinstance(error, OvertakenError)
    if wants_json(request):
        return JSONResponse({"error": message, "field": error.field if isinstance(error, FieldError) else None}, status)
    if request.state.visitor is None:
        return PlainTextResponse(message, status)
    return Visit(request).render("refused.html", status, message=message, missing=status == 404)
