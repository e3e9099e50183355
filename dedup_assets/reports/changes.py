"""Changes in their public form, as every kind of consumer gets them."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import starmap
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.home import Home
from dedup_assets.reports.change_sources import SourceLister
from dedup_assets.reports.views import PAGE, PAGE_CHARACTERS, Document, documents_of
from dedup_assets.store import documents as stored_documents
from dedup_assets.store import outbox, views
from dedup_assets.store.outbox import ChangeKind
from dedup_assets.store.sql.bulk import weighed
from dedup_assets.store.views import DocumentRow

EXPORT = "export"
"""The consumer in the keys of changes that are read, not sent."""

_SOURCE_CHARACTERS = 500
_CROWD = 100
"""A group of this size is worth remembering from one page to the next."""


class Group(Struct, frozen=True):
    group_id: str
    principal_id: str
    newest_id: str
    size: int


class Change(Struct, kw_only=True):
    cursor: int
    idempotency_key: str
    replaces: str | None = None
    """The key of the message that this one takes the place of, for a consumer that is sent its changes."""
    kind: ChangeKind
    at: datetime
    document_id: str
    owner: str | None
    body_changed: bool
    """False if the body is that of the previous change, or of the document that this one supersedes."""
    supersedes: list[str]
    group: Group | None
    document: Document | None
    """Its state, flags, holds and invoice as of this change; the rest as it is now. None once it is purged."""
    sources_complete: bool = True
    """False if `document.sources` holds only the first delivery, and those that are new or changed."""
    sources_removed: list[str] = []
    """Where the sources are not complete: the ids of the deliveries that the document has lost."""


class _Row(Struct, gc=False):
    """Of the outbox."""

    cursor: int
    document: int
    number: int
    kind: str
    at: float
    body_changed: bool
    published: str


class ChangeReader:
    """Serves one walk through the outbox. A large group is counted again only once a change has been written."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._crowds: dict[int | None, Group] = {}
        self._counted_at: int | None = None

    def page(self, connection: Connection, outbox_rows: Sequence[Any], afresh: Container[int] = ()) -> list[Change]:
        """With the keys of `EXPORT`. Where their documents are large, only the first of the rows are taken.

        `afresh` holds the cursors at which the consumer takes a document in anew. Like `added`, they have all sources.
        """
        rows = list(starmap(_Row, outbox_rows))
        stored = views.document_rows(connection, {row.document for row in rows})
        rows = _fitting(rows, lambda row: stored[row.document].length if row.document in stored else 0)
        published = {row.cursor: outbox.parse(row.published) for row in rows}
        lister = SourceLister(connection, stored.keys() & {row.document for row in rows})
        wanted = {
            row.cursor: lister.wanted(
                row.document, published[row.cursor], whole=row.kind == ChangeKind.ADDED or row.cursor in afresh
            )
            for row in rows
        }
        rows = _fitting(rows, lambda row: _SOURCE_CHARACTERS * wanted[row.cursor].size)
        listings = lister.read([wanted[row.cursor] for row in rows])
        stored = {row.document: stored[row.document] for row in rows if row.document in stored}
        documents = documents_of(self._home, connection, stored, with_sources=False)
        groups = self._groups(connection, stored.values())
        related = {other for each in published.values() for other in (each.successor, *each.replaces) if other}
        named = stored_documents.rows(connection, related.union(row.document for row in rows) - stored.keys()) | stored
        changes = []
        for row, listing in zip(rows, listings, strict=True):
            then = published[row.cursor]
            document_id, owner = named[row.document].document_id, named[row.document].owner
            if document := documents.get(row.document):
                successor = named[then.successor].document_id if then.successor in named else None
                document = replace(
                    document,
                    state=then.state,
                    successor_id=successor,
                    flags=then.flags,
                    held=then.held,
                    invoice=then.invoice,
                    sources=listing.sources,
                )
            changes.append(
                Change(
                    cursor=row.cursor,
                    idempotency_key=ids.idempotency_key(EXPORT, "1", document_id, row.number),
                    kind=ChangeKind(row.kind),
                    at=datetime.fromtimestamp(row.at, UTC),
                    document_id=document_id,
                    owner=owner or None,
                    body_changed=row.body_changed,
                    supersedes=[named[each].document_id for each in then.replaces if each in named],
                    group=groups.get(stored[row.document].principal) if document else None,
                    document=document,
                    sources_complete=listing.complete,
                    sources_removed=listing.removed,
                )
            )
        return changes

    def _groups(self, connection: Connection, members: Iterable[DocumentRow]) -> dict[int | None, Group]:
        if (latest := views.latest_cursor(connection)) != self._counted_at:
            self._crowds, self._counted_at = {}, latest
        names = {row.principal: row.principal_id for row in members if row.principal and row.principal_id}
        groups = dict(self._crowds)
        for principal, newest, size in views.groups(connection, names.keys() - groups.keys()):
            groups[principal] = group = Group(ids.group_id(names[principal]), names[principal], newest, size)
            if size >= _CROWD:
                self._crowds[principal] = group
        return groups


def _fitting(rows: list[_Row], characters: Callable[[_Row], int]) -> list[_Row]:
    """The first rows that fill a page, given the size of each."""
    return next(weighed(rows, characters, len(rows), PAGE_CHARACTERS), [])


def change_pages(home: Home, after: int = 0, owner: str | None = None, size: int = PAGE) -> Iterator[list[Change]]:
    """Every change after a cursor, in commit order. No transaction is held between pages."""
    reader = ChangeReader(home)
    while True:
        with home.ledger.read() as connection:
            page = reader.page(connection, outbox.changes_after(connection, after, size, owner))
        if not page:
            return
        yield page
        after = page[-1].cursor
