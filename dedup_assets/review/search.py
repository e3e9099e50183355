"""Why is this not in the system? Asked by a name, a link, an id or the file itself."""

from collections.abc import Sequence
from typing import Any

from starlette.datastructures import UploadFile
from starlette.responses import Response

from dedup_assets.errors import UsageError
from dedup_assets.reports.entities import Delivery
from dedup_assets.reports.explain import Explanation, explain, search
from dedup_assets.review.visit import PAGE, Visit
from dedup_assets.settings import MB, Limits

UPLOAD_BYTES = 100 * MB


def upload_limit(limits: Limits) -> int:
    return min(UPLOAD_BYTES, limits.file_size)


def show_search(visit: Visit) -> Response:
    """Lists several hits, or explains a single one. Text is never taken for a file on this machine."""
    query = visit.query("q").strip()
    hits = search(visit.home, query, visit.owner, PAGE + 1)
    if len(hits) == 1:
        return _render(visit, query, explain(visit.home, hits[0].delivery_id, visit.owner))
    # A path or link that nothing matches may still lie within a feed, whose settings say why it has not come.
    if not hits and "/" in query:
        return _render(visit, query, explain(visit.home, query, visit.owner))
    return _render(visit, query, None, hits)


def look_up_file(visit: Visit) -> Response:
    """Explains an uploaded file, and does not keep it."""
    file = visit.form.get("file")
    if not isinstance(file, UploadFile) or not file.filename:
        raise UsageError("choose a file to look up")
    return _render(visit, file.filename, explain(visit.home, file.file.read(), visit.owner))


def _render(visit: Visit, subject: str, answer: Explanation | None, hits: Sequence[Delivery] = ()) -> Response:
    mentioned: Sequence[Any] = [*answer.documents, *answer.near] if answer else hits
    documents = visit.document_rows(each.document_id for each in mentioned)
    limit = upload_limit(visit.home.settings.limits)
    return visit.render("search.html", subject=subject, hits=hits, documents=documents, answer=answer, limit=limit)
