"""The pages of one document and of two side by side, with their pictures and original files."""

import json
from collections.abc import Iterator
from functools import partial
from typing import IO
from urllib.parse import quote

from sqlalchemy import Connection, select
from starlette.responses import Response, StreamingResponse

from dedup_assets.actions import decision_log, decisions
from dedup_assets.errors import NotFoundError, UsageError
from dedup_assets.formats.previews import PlacedWord, estimated_words, pdf_words, render_page
from dedup_assets.reports.differences import compare, stored_file, stored_side
from dedup_assets.reports.queries import browsing
from dedup_assets.reports.queries.document_parts import is_cut
from dedup_assets.review import document_parts, paths
from dedup_assets.review.document_view import DocumentView, field_pairs
from dedup_assets.review.file_names import download_name
from dedup_assets.review.visit import Visit
from dedup_assets.stages.boilerplate.bodies import PackedTexts
from dedup_assets.stages.boilerplate.queries import content_and_source
from dedup_assets.stages.jobs import FileTask
from dedup_assets.store import blobs, reviews
from dedup_assets.store.decisions import newest
from dedup_assets.store.schema.intake import contents
from dedup_assets.store.views import DocumentRow, document_rows, public_document_ids
from dedup_assets.text.diff import diff

PICTURE_WIDTH = 1_100
THUMBNAIL_WIDTH = 96
ROWS_SHOWN = 20
"""Of each list on a document's page."""
MOST_WORDS = 5_000
"""Of one page, to pick from."""

_CHUNK = 1 << 20


def show_document(visit: Visit) -> Response:
    row = visit.document()
    made = decisions.history(visit.home, document_ids=[row.document_id])
    with visit.home.ledger.read() as connection:
        view = DocumentView(visit.home, connection, row)
        seen = decision_log.state_token(connection, [row])
        in_review = reviews.open_of_documents(connection, [row.id])
        pairs = [each for each in in_review if each.second]
        sides = document_rows(connection, (side for each in pairs[:ROWS_SHOWN] for side in each.documents))
        starts = {name: part(visit, connection, row, None, ROWS_SHOWN) for name, part in document_parts.PARTS.items()}
        text, cut = document_parts.text(connection, row), is_cut(connection, row.id)
    return visit.render(
        "document.html",
        view=view,
        seen=seen,
        text=text,
        starts=starts,
        is_cut=cut,
        alone=[each for each in in_review if each.second is None],
        pairs=[(each, sides[each.first], sides[each.second]) for each in pairs[:ROWS_SHOWN]],
        further_pairs=max(0, len(pairs) - ROWS_SHOWN),
        decisions=made,
        documents=visit.document_rows(name for each in made for name in each.document_ids),
        then=_position(visit),
    )


def show_part(visit: Visit) -> Response:
    """Pages through a document's versions, relations, deliveries or passages."""
    row, name = visit.document(), visit.path("part")
    if name not in document_parts.PARTS:
        raise NotFoundError(f"a document has {', '.join(document_parts.PARTS)}")
    with visit.home.ledger.read() as connection:
        part = document_parts.PARTS[name](visit, connection, row, *visit.window)
        seen = decision_log.state_token(connection, [row])
    return visit.render("document_part.html", row=row, name=name, part=part, seen=seen)


def show_text(visit: Visit) -> Response:
    row = visit.document()
    with visit.home.ledger.read() as connection:
        text = document_parts.text(connection, row, visit.page_number)
    return visit.render("document_part.html", row=row, name="text", text=text)


def show_pair(visit: Visit) -> Response:
    rows = [visit.document(paths.document_id(visit.path(side))) for side in ("left", "right")]
    with visit.home.ledger.read() as connection:
        if rows[0].id == rows[1].id or not _are_comparable(visit, *rows):
            raise UsageError("name two different documents of one owner, or of one company group")
        left, right = (DocumentView(visit.home, connection, row) for row in rows)
        places = content_and_source(connection, [row.id for row in rows])
        (a, a_model), (b, b_model) = PackedTexts.load(connection, [places[row.id] for row in rows])
        pair = sorted(row.id for row in rows)
        seen = decision_log.state_token(connection, rows)
        standing = (each for each in newest(connection, pair[:1], undone_at=None) if sorted(each.documents) == pair)
        made = next(standing, None)
        review = next(
            (each for each in reviews.open_of_documents(connection, pair[:1]) if [each.first, each.second] == pair),
            None,
        )
        then = _position(visit) or _next_member(visit, connection, *rows)
        sides = [stored_side(visit.home, connection, each.row.content, each.invoice) for each in (left, right)]
    return visit.render(
        "compare.html",
        left=left,
        right=right,
        fields=field_pairs(visit.home, left, right),
        diff=diff(a, b, a_model, b_model),
        why=compare(visit.home, *sides),
        review=review,
        decision_made=decision_log.decision(visit.home, made.id) if made else None,
        seen=seen,
        then=then,
    )


def _are_comparable(visit: Visit, one: DocumentRow, other: DocumentRow) -> bool:
    groups = {each.owner: each.group for each in visit.home.settings.invoices.companies if each.group}
    return one.owner == other.owner or (one.owner in groups and groups[one.owner] == groups.get(other.owner))


def _position(visit: Visit) -> str:
    """Says where to go after a decision, for someone who is working through the queue."""
    return "" if (at := visit.number("at")) is None else visit.link(f"/reviews/at/{at}")


def _next_member(visit: Visit, connection: Connection, principal: DocumentRow, member: DocumentRow) -> str:
    if member.principal != principal.id:
        return ""
    following = public_document_ids(connection, browsing.members(connection, principal.id, 0, 1, after=member.id))
    return visit.link(paths.path_of(principal.document_id, *following.values()) if following else "/groups")


def send_picture(visit: Visit) -> Response:
    return _picture(visit, visit.path("number"), PICTURE_WIDTH, kept_seconds=600)


def send_thumbnail(visit: Visit) -> Response:
    return _picture(visit, 1, THUMBNAIL_WIDTH, kept_seconds=7 * 86_400)


def _picture(visit: Visit, number: int, width: int, kept_seconds: int) -> Response:
    """Draws a page in a worker, since a file can crash or hang the library that draws it."""
    with visit.home.ledger.read() as connection:
        task = stored_file(visit.home, connection, visit.document().content)
    ((_, picture),) = visit.home.workers.map(partial(_draw, number, width), [task], [task.job.size])
    if not isinstance(picture, bytes):
        raise NotFoundError("there is no picture of that page")
    return Response(picture, 200, {"Cache-Control": f"private, max-age={kept_seconds}", "Vary": "Cookie"}, "image/png")


def _draw(number: int, width: int, task: FileTask) -> bytes | None:
    try:
        return render_page(task.read(), number, task.options, width)
    except FileNotFoundError:
        return None


def send_words(visit: Visit) -> Response:
    """Sends the words of a page with their places, from which a person picks a field's value."""
    row, number, words = visit.document(), visit.path("number"), []
    with visit.home.ledger.read() as connection:
        task = stored_file(visit.home, connection, row.content)
        structure = blobs.load_structures(connection, [row.content]).get(row.content)
    if structure and structure.media_type == "application/pdf" and number not in structure.ocr_pages:
        ((_, found),) = visit.home.workers.map(partial(_read_words, number), [task], [task.job.size])
        words = found if isinstance(found, list) else []
    if structure and not words:
        words = estimated_words(block for block in structure.blocks if block.page == number)
    placed = [(text, [round(edge, 1) for edge in box]) for text, box in words[:MOST_WORDS]]
    return Response(json.dumps(placed), media_type="application/json")


def _read_words(number: int, task: FileTask) -> list[PlacedWord]:
    try:
        return pdf_words(task.read(), number, task.options)
    except FileNotFoundError:
        return []


def send_file(visit: Visit) -> Response:
    """Sends a delivery's bytes as a download of no known type, so that a browser never shows or runs it."""
    delivery = visit.delivery()
    with visit.home.ledger.read() as connection:
        task = stored_file(visit.home, connection, delivery.content)
        media_type = connection.scalar(select(contents.c.media_type).filter_by(id=delivery.content))
    name = quote(download_name(delivery, media_type)[-150:], safe="", errors="replace")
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
