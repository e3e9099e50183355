"""The pages of what is left out of each source's documents."""

import re

from starlette.responses import Response

from dedup_assets.errors import NotFoundError
from dedup_assets.reports.queries import boilerplate
from dedup_assets.review.visit import Visit

_SOURCE_ID = re.compile(r"-?[0-9]{1,19}")


def show_sources(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        sources = boilerplate.list_sources(connection, visit.owner, *visit.window)
    return visit.render("boilerplate.html", sources=sources)


def show_source(visit: Visit) -> Response:
    name, (offset, size) = visit.path("source"), visit.window
    with visit.home.ledger.read() as connection:
        is_id = _SOURCE_ID.fullmatch(name) and -(2**63) <= int(name) < 2**63
        source = boilerplate.find_source(connection, int(name)) if is_id else None
        if source is None or not visit.may_see(source.owner):
            raise NotFoundError("there is no such source")
        found, sampled = boilerplate.left_out(connection, source.id)
    return visit.render("source.html", source=source, paragraphs=found[offset : offset + size], sampled=sampled)
