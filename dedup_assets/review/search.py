"""Why is this not in the system? Asked by a name, a link, an id or the file itself."""

from starlette.datastructures import UploadFile
from starlette.responses import Response
from starlette.routing import Route

from dedup_assets.errors import UsageError
from dedup_assets.reports.explain import Explanation, explain, search
from dedup_assets.review.lists import listed_by_name
from dedup_assets.review.visit import FORM_BYTES, PAGE, Visit, form, page
from dedup_assets.settings import MB, Limits

UPLOAD_BYTES = 100 * MB


def upload_limit(limits: Limits) -> int:
    return min(UPLOAD_BYTES, limits.file_size)


def show_search(visit: Visit) -> Response:
    """Several hits are listed, and a single one is explained. Text is never taken for a file on this machine."""
    query = visit.query("q").strip()
    hits = search(visit.home, query, visit.owner, PAGE + 1)
    if len(hits) == 1:
        return _answer(visit, query, explain(visit.home, hits[0].delivery_id, visit.owner))
    # A path or link that nothing matches may still lie within a feed, whose settings say why it has not come.
    if not hits and "/" in query:
        return _answer(visit, query, explain(visit.home, query, visit.owner))
    with visit.home.ledger.read() as connection:
        documents = listed_by_name(connection, {hit.document_id for hit in hits if hit.document_id})
    limit = upload_limit(visit.home.settings.limits)
    return visit.render("search.html", subject=query, hits=hits, documents=documents, answer=None, limit=limit)


def look_up_file(visit: Visit) -> Response:
    """The file is compared and forgotten."""
    file = visit.form.get("file")
    if not isinstance(file, UploadFile) or not file.filename:
        raise UsageError("choose a file to look up")
    return _answer(visit, file.filename, explain(visit.home, file.file.read(), visit.owner))


def _answer(visit: Visit, subject: str, answer: Explanation) -> Response:
    with visit.home.ledger.read() as connection:
        documents = listed_by_name(
            connection, [each.document_id for each in answer.documents] + [each.document_id for each in answer.near]
        )
    limit = upload_limit(visit.home.settings.limits)
    return visit.render("search.html", subject=subject, hits=[], documents=documents, answer=answer, limit=limit)


def routes(limits: Limits) -> list[Route]:
    return [page("/search", show_search), form("/search", look_up_file, upload_limit(limits) + FORM_BYTES)]
