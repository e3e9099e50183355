"""The pages of one document and of two side by side, with their pictures and original files."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Any
from urllib.parse import quote

from sqlalchemy import Connection
from starlette.responses import Response, StreamingResponse

from dedup_assets.actions import decisions
from dedup_assets.errors import NotFoundError, UsageError
from dedup_assets.formats.pages import page_picture
from dedup_assets.invoices import InvoiceKind
from dedup_assets.reports.differences import compare, stored_side
from dedup_assets.reports.queries import browsing
from dedup_assets.review import paths, wording
from dedup_assets.review.lists import listed, listed_by_name
from dedup_assets.review.sheets import differences, sheets
from dedup_assets.review.visit import Visit, page
from dedup_assets.stages import jobs
from dedup_assets.stages.boilerplate import queries as boilerplate
from dedup_assets.stages.boilerplate.bodies import texts_and_models
from dedup_assets.stages.unique_documents.rules import readings_of
from dedup_assets.store import contents, reviews, views
from dedup_assets.text.diff import diff

PICTURE_WIDTH = 1_100
TEXT_SHOWN = 100_000
"""Characters of a document's text on its page."""

_CHUNK = 1 << 20


def show_document(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        row = visit.named(connection)
        (sheet,) = sheets(visit.home, connection, [row], text=True)
        in_review = reviews.open_on(connection, [row.id])
        others = listed(connection, {side for each in in_review for side in (each.first, each.second) if side})
        made = decisions.history(visit.home, document_ids=[row.document_id])
        documents = listed_by_name(connection, {name for each in made for name in each.document_ids})
    return visit.render(
        "document.html",
        sheet=sheet,
        text_shown=TEXT_SHOWN,
        alone=[each for each in in_review if each.second is None],
        pairs=[(each, others[each.first], others[each.second]) for each in in_review if each.second],
        decisions=made,
        documents=documents,
        kinds=list(InvoiceKind),
        then=_position(visit),
    )


def show_pair(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        rows = [visit.named(connection, side) for side in ("left", "right")]
        if rows[0].owner != rows[1].owner or rows[0].id == rows[1].id:
            raise UsageError("name two different documents of one owner")
        left, right = sheets(visit.home, connection, rows)
        places = boilerplate.whereabouts(connection, [row.id for row in rows])
        (a, a_model), (b, b_model) = texts_and_models(connection, [places[row.id] for row in rows])
        pair = sorted(row.id for row in rows)
        review = next((each for each in reviews.on(connection, pair[:1]) if [each.first, each.second] == pair), None)
        then = _position(visit) or _next_member(visit, connection, *rows)
        sides = [
            stored_side(visit.home, connection, row.content, next(iter(readings_of(row.invoices)), None))
            for row in rows
        ]
    return visit.render(
        "compare.html",
        left=left,
        right=right,
        fields=differences(visit.home, left, right),
        diff=diff(a, b, a_model, b_model),
        why=compare(visit.home, *sides),
        review=review,
        settled=decisions.decision(visit.home, review.decision) if review and review.decision else None,
        kinds=list(InvoiceKind),
        then=then,
    )


def _position(visit: Visit) -> str:
    """Where to go after a decision, for someone who is working through the queue."""
    return "" if (at := visit.number("at")) is None else visit.link(f"/reviews/at/{at}")


def _next_member(visit: Visit, connection: Connection, principal: Any, member: Any) -> str:
    if member.principal != principal.id:
        return ""
    following = views.document_names(connection, browsing.members(connection, principal.id, 0, 1, after=member.id))
    return visit.link(paths.path_of(principal.document_id, *following.values()) if following else "/groups")


def send_picture(visit: Visit) -> Response:
    """Drawn in a worker, since a file can crash or hang the library that draws it."""
    with visit.home.ledger.read() as connection:
        task = _file_task(visit, connection, visit.named(connection).content)
    ((_, picture),) = visit.home.workers.map(partial(_draw, visit.path("number")), [task], [task.job.size])
    if not isinstance(picture, bytes):
        raise NotFoundError("there is no picture of that page")
    return Response(
        picture, media_type="image/png", headers={"Cache-Control": "private, max-age=600", "Vary": "Cookie"}
    )


def _draw(number: int, task: jobs.FileTask) -> bytes | None:
    try:
        return page_picture(task.read(), number, task.options, PICTURE_WIDTH)
    except FileNotFoundError:
        return None


def send_file(visit: Visit) -> Response:
    """Always as a download of no known type, so that a browser never shows or runs it."""
    with visit.home.ledger.read() as connection:
        delivery = visit.delivery(connection)
        task = _file_task(visit, connection, delivery.content)
    name = quote(wording.file_name(delivery.source_id)[-150:], safe="", errors="replace")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }
    try:
        path = task.files.path(task.job.owner, task.job.sha256)
        chunks = _chunks(visit.home.storage.open(path)) if task.inline is None else iter([task.read()])
    except FileNotFoundError:
        raise NotFoundError("its bytes are missing from the file store") from None
    return StreamingResponse(chunks, media_type="application/octet-stream", headers=headers)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK):
            yield chunk


def _file_task(visit: Visit, connection: Connection, content: int | None) -> jobs.FileTask:
    if not (found := contents.origins_of(connection, [content or 0])):
        raise NotFoundError("no file is stored for it")
    return jobs.file_tasks(visit.home, [found])[0]


ROUTES = [
    page("/documents/{document_id}", show_document),
    page("/documents/{document_id}/pages/{number:int}.png", send_picture),
    page("/deliveries/{delivery_id}/file", send_file),
    page("/compare/{left}/{right}", show_pair),
]
