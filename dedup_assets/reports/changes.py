"""Changes in their public form, as every kind of consumer gets them."""

from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from dedup_assets import ids
from dedup_assets.home import Home
from dedup_assets.invoices.record import with_all_keys
from dedup_assets.reports.entities import PAGE_CHARACTERS, PAGE_SIZE, Document, documents_from_rows, load_deliveries
from dedup_assets.reports.queries.relations import Relation, relations_by_document
from dedup_assets.store import views
from dedup_assets.store.publishing import outbox
from dedup_assets.store.publishing.outbox import ChangeKind, Published
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.schema.outbox import changes
from dedup_assets.store.sql.bulk import KEYS, batched_by_weight, for_keys

MOST_REPEATED = 20
"""Every change of a document with at most so many deliveries lists them all. Past that, a change lists only what is
different, or else the output for a document that is delivered in N runs would grow with N squared."""

_EXPORT = "export"
"""The consumer in the keys of changes that are read, not sent."""
_WITH_RELATIONS = {ChangeKind.ADDED, ChangeKind.REGROUPED, *outbox.ENDINGS}
_SOURCE_CHARACTERS = 500
_LARGE_GROUP = 100
"""A group of this size is cached from one page to the next."""

_NAMES = select(*documents.c["id", "document_id", "owner"]).where(documents.c.id.in_(KEYS))
_SOURCE_COUNTS = (
    select(deliveries.c.document, func.count(), func.min(deliveries.c.id))
    .where(deliveries.c.document.in_(KEYS))
    .group_by(deliveries.c.document)
)
_member = documents.alias()
_NEWEST = select(_member.c.document_id).filter_by(principal=documents.c.principal).correlate(documents)
_GROUPS = (
    select(
        documents.c.principal,
        _NEWEST.order_by(_member.c.day.desc(), _member.c.id.desc()).limit(1).scalar_subquery(),
        func.count(),
    )
    .where(documents.c.principal.in_(KEYS))
    .group_by(documents.c.principal)
)


class GroupSummary(Struct, frozen=True):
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
    group: GroupSummary | None
    document: Document | None
    """Its state, flags, holds and invoice as of this change; the rest as it is now. None once it is purged."""
    sources_complete: bool = True
    """False if `document.sources` holds only the first delivery, and those that are new or changed."""
    sources_removed: list[str] = []
    """Where the sources are not complete: the ids of the deliveries that the document has lost."""
    relations: list[Relation] | None = None
    """All that the document has now, on either side. None in a kind of change that cannot affect them."""


class _Entry(NamedTuple):
    """A row of the outbox, before its document's text and sources are read."""

    row: Any
    published: Published
    listed: list[int] | None
    """The row ids of the deliveries that the change lists, or None for all."""
    characters: int


class ChangeReader:
    """Turns rows of the outbox into changes, a page at a time."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._large_groups: dict[int | None, GroupSummary] = {}
        self._cached_at: int | None = None

    def page(self, connection: Connection, rows: Sequence[Any], afresh: Container[int] = ()) -> list[Change]:
        """Makes changes of as many of the first rows as fit in a page.

        `afresh` holds the cursors at which the consumer takes a document in anew. Like `added`, they have all sources.
        """
        stored = views.document_rows(connection, {row.document for row in rows})
        entries = _entries(connection, rows, stored, afresh)
        page = next(batched_by_weight(entries, lambda entry: entry.characters, len(rows), PAGE_CHARACTERS), [])
        stored = {row.document: stored[row.document] for row, *_ in page if row.document in stored}
        sourced = stored.keys() & {each.row.document for each in page if each.listed is None}
        loaded = documents_from_rows(self._home, connection, stored, sourced)
        sources = load_deliveries(connection, {key for each in page for key in each.listed or ()})
        groups = self._groups(connection, stored.values())
        related = {key for row, then, *_ in page for key in (row.document, then.successor, *then.replaces) if key}
        named = {row.id: row for row in for_keys(connection, _NAMES, related - stored.keys())} | stored
        relating = {row.cursor: row.document for row, *_ in page if row.kind in _WITH_RELATIONS or row.cursor in afresh}
        relations = relations_by_document(connection, set(relating.values()))
        made = []
        for row, then, listed, _ in page:
            document_id = named[row.document].document_id
            different = [sources[key] for key in listed or () if key in sources]
            if document := loaded.get(row.document):
                document = replace(
                    document,
                    state=then.state,
                    successor_id=named[then.successor].document_id if then.successor in named else None,
                    flags=then.flags,
                    held=then.held,
                    invoice=then.invoice and with_all_keys(then.invoice),
                    sources=[each for each in different if each.document_id == document_id]
                    if listed
                    else document.sources,
                )
            change = Change(
                cursor=row.cursor,
                idempotency_key=ids.idempotency_key(_EXPORT, "1", document_id, row.number),
                kind=ChangeKind(row.kind),
                at=datetime.fromtimestamp(row.at, UTC),
                document_id=document_id,
                owner=named[row.document].owner or None,
                body_changed=row.body_changed,
                supersedes=[named[each].document_id for each in then.replaces if each in named],
                group=groups.get(stored[row.document].principal) if document else None,
                document=document,
                sources_complete=listed is None,
                sources_removed=[each.delivery_id for each in different if each.document_id != document_id],
                relations=relations[row.document] if row.cursor in relating else None,
            )
            made.append(change)
        return made

    def _groups(self, connection: Connection, members: Iterable[views.DocumentRow]) -> dict[int | None, GroupSummary]:
        """Summarises groups by principal. That costs their size, so large ones are kept until a change is written."""
        if (latest := connection.scalar(select(func.max(changes.c.cursor)))) != self._cached_at:
            self._large_groups, self._cached_at = {}, latest
        names = {row.principal: row.principal_id for row in members if row.principal and row.principal_id}
        groups = dict(self._large_groups)
        for principal, newest, size in for_keys(connection, _GROUPS, names.keys() - groups.keys()):
            groups[principal] = GroupSummary(ids.group_id(names[principal]), names[principal], newest, size)
        self._large_groups = {principal: each for principal, each in groups.items() if each.size >= _LARGE_GROUP}
        return groups


def _entries(
    connection: Connection, rows: Sequence[Any], stored: dict[int, views.DocumentRow], afresh: Container[int]
) -> Iterator[_Entry]:
    """Decides which sources each change lists, and estimates its size."""
    counts = {document: (total, first) for document, total, first in for_keys(connection, _SOURCE_COUNTS, stored)}
    for row in rows:
        published, listed = outbox.parse(row.published), None
        total, first = counts.get(row.document, (0, 0))
        if total > MOST_REPEATED and row.kind != ChangeKind.ADDED and row.cursor not in afresh:
            # The first delivery is always there, since programs name a document by `sources[0]`.
            listed = sorted({first, *published.changed_deliveries})
        length = stored[row.document].length if row.document in stored else 0
        yield _Entry(row, published, listed, length + _SOURCE_CHARACTERS * (len(listed) if listed else total))


def change_pages(home: Home, after: int = 0, owner: str | None = None, size: int = PAGE_SIZE) -> Iterator[list[Change]]:
    """Yields every change after a cursor, in commit order. No transaction is held between pages."""
    reader = ChangeReader(home)
    while True:
        with home.ledger.read() as connection:
            page = reader.page(connection, outbox.changes_after(connection, after, size, owner))
        if not page:
            return
        yield page
        after = page[-1].cursor
