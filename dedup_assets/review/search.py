"""Finds documents and deliveries by their words, and says what became of one, or of a file in hand."""

from starlette.datastructures import UploadFile
from starlette.responses import Response

from dedup_assets.errors import UsageError
from dedup_assets.reports.explain import Explanation, explain
from dedup_assets.reports.search.results import SearchResults, search, unquoted
from dedup_assets.review.visit import Visit
from dedup_assets.settings import MB, Limits, normalise_owner

UPLOAD_BYTES = 100 * MB


def upload_limit(limits: Limits) -> int:
    return min(UPLOAD_BYTES, limits.file_size)


def show_search(visit: Visit) -> Response:
    """Lists the matches, and explains a delivery that is the only one. Text is never taken for a file here."""
    if not (query := visit.query("q").strip()):
        return _render(visit, "", visit.owner)
    home, owner = visit.home, visit.owner and normalise_owner(visit.owner)
    visit.request.app.state.indexer.catch_up()
    found = search(home, query, owner, visit.page_number)
    answer = None
    if visit.page_number == 1 and len(found.deliveries) == 1:
        answer = explain(home, found.deliveries[0].delivery_id, owner)
    # A path or link that nothing matches may still lie within a feed, whose settings say why it has not come.
    elif visit.page_number == 1 and not (found.deliveries or found.documents) and "/" in query:
        answer = explain(home, unquoted(query), owner)
    return _render(visit, query, owner, answer, found)


def look_up_file(visit: Visit) -> Response:
    """Explains an uploaded file, and does not keep it."""
    file = visit.form.get("file")
    if not isinstance(file, UploadFile) or not file.filename:
        raise UsageError("choose a file to look up")
    owner = visit.owner
    if visit.visitor.owner is None and (typed := visit.field("owner").strip()):
        owner = normalise_owner(typed)
    return _render(visit, file.filename, owner, explain(visit.home, file.file.read(), owner, file.filename))


def _render(
    visit: Visit, subject: str, owner: str | None, answer: Explanation | None = None, found: SearchResults | None = None
) -> Response:
    found = found or SearchResults()
    named = [each.document_id for each in found.deliveries] + [each.document_id for each in found.documents]
    if answer:
        named += [each.document_id for each in answer.documents] + [each.document_id for each in answer.near]
        named += [each.document_id for each in answer.members]
    return visit.render(
        "search.html",
        subject=subject,
        searched_owner=owner,
        found=found,
        answer=answer,
        documents=visit.document_rows(named),
        limit=upload_limit(visit.home.settings.limits),
    )
