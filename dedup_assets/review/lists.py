"""The list of decisions."""

from starlette.responses import Response

from dedup_assets.actions import decisions
from dedup_assets.review.visit import Visit


def show_decisions(visit: Visit) -> Response:
    offset, size = visit.window
    made = decisions.history(visit.home, owner=visit.owner, limit=offset + size)[offset:]
    documents = visit.document_rows(name for each in made for name in each.document_ids)
    return visit.render("decisions.html", decisions=made, documents=documents)
