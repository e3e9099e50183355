"""The deliveries that a change lists as its document's sources.

A document that is delivered in N runs has N changes. If each listed all sources, the output would grow with N
squared. So past a limit, a change lists only what is different.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from dedup_assets.reports.views import Delivery, delivery_of
from dedup_assets.store import views
from dedup_assets.store.outbox import Published

MOST_REPEATED = 20
"""Every change of a document with at most so many deliveries lists them all."""


class Wanted(NamedTuple):
    """The sources of one change, before they are read."""

    document: int | None
    """None if it has no sources to list."""
    deliveries: list[int] | None
    """Row ids, or None for all that it has."""
    size: int


class Listing(NamedTuple):
    sources: list[Delivery]
    complete: bool
    removed: list[str]


class SourceLister:
    """Serves one page of changes. It tells their sizes first, so that the page can be cut before anything is read."""

    def __init__(self, connection: Connection, documents: Collection[int]) -> None:
        self._connection = connection
        self._counts = views.source_counts(connection, documents)

    def wanted(self, document: int, change: Published, *, whole: bool) -> Wanted:
        count = self._counts.get(document)
        if count is None:
            return Wanted(None, None, 0)
        if whole or count.total <= MOST_REPEATED:
            return Wanted(document, None, count.total)
        # The first delivery is always there, since programs name a document by `sources[0]`.
        deliveries = sorted({count.first, *change.changed_deliveries})
        return Wanted(document, deliveries, len(deliveries))

    def read(self, wanted: Sequence[Wanted]) -> list[Listing]:
        """A listing for each, in order."""
        in_full = {each.document for each in wanted if each.document is not None and each.deliveries is None}
        all_of: dict[int | None, list[Delivery]] = {}
        for source in views.sources_of(self._connection, in_full):
            all_of.setdefault(source.document, []).append(delivery_of(source))
        named = {key for each in wanted for key in each.deliveries or ()}
        by_id = {source.id: source for source in views.sources(self._connection, named)}

        listings = []
        for document, deliveries, _ in wanted:
            if deliveries is None:
                listings.append(Listing(all_of.get(document, []), True, []))
                continue
            sources = [by_id[key] for key in deliveries if key in by_id]
            held = [delivery_of(each) for each in sources if each.document == document]
            listings.append(Listing(held, False, [each.delivery_id for each in sources if each.document != document]))
        return listings
