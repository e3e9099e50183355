"""What the judge reads and writes: deliveries with their keys, and the documents that they make."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from msgspec import Struct
from sqlalchemy import Connection, bindparam, select

from dedup_assets.records import Outcome, Scope, State
from dedup_assets.store.schema.documents import UNCHECKED, documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.scope import rows_in


class Case(Struct, gc=False):
    """A delivery, with all that is needed to judge it."""

    id: int
    delivery_id: str
    origin: str
    owner: str
    source_id: str
    day: str
    metadata: str
    flags: str
    parent: int | None
    same_as: int | None
    outcome: str
    reason: str | None
    document: int | None
    content: int
    sha256: bytes
    size: int
    content_flags: str
    members: int
    media_type: str
    reader: str
    normaliser: str | None
    leads: bytes | None
    variant: int | None
    proof: str | None
    invoice: bytes | None
    corrections: str | None


class Founded(NamedTuple):
    """A live document, as the judge leaves it."""

    id: int
    document_id: str
    owner: str
    day: str
    content: int
    flags: str
    invoices: bytes | None
    judged: str


_OF_CONTENT = contents.c.id == deliveries.c.content
_CASES = select(
    *deliveries.c[Case.__struct_fields__[:14]],
    *contents.c["sha256", "size", "flags", "members", "media_type", "reader", "normaliser"],
    *contents.c["leads", "variant", "proof", "invoice", "corrections"],
).join_from(deliveries, contents, _OF_CONTENT)
_CASES_BY_ID = _CASES.where(deliveries.c.id.in_(KEYS))
_CASES_BY_DOCUMENT = _CASES.join(documents, documents.c.id == deliveries.c.document).where(
    documents.c.id.in_(KEYS), documents.c.judged.is_not(None)
)
_READY = (
    select(*deliveries.c["day", "seen_at", "id", "owner"])
    .join_from(deliveries, contents, _OF_CONTENT)
    .where(
        deliveries.c.outcome == Outcome.PENDING,
        contents.c.normaliser.is_not(None),
        (contents.c.members == 0) | deliveries.c.unpacked,
    )
)
# Two ranges use the index, where "not equal" would read every document.
STALE = (documents.c.judged < bindparam("rules")) | (documents.c.judged > bindparam("rules"))
_STALE = select(*documents.c["id", "owner", "judged"]).where(STALE)
_DOCUMENTS_OF = select(deliveries.c.id, deliveries.c.document).where(deliveries.c.id.in_(KEYS))


def ready(connection: Connection, scope: Scope) -> dict[int, str]:
    """Pending deliveries that have passed the earlier stages, with their owners, in order of arrival."""
    return {row[2]: row[3] for row in sorted(map(tuple, rows_in(connection, _READY, scope)))}


def stale(connection: Connection, rules: str) -> list[Any]:
    """The `id`, `owner` and `judged` of live documents that were not judged under these rules, earliest first."""
    return sorted(connection.execute(_STALE, {"rules": rules}), key=lambda row: row.id)


def pending_cases(connection: Connection, ids: Sequence[int]) -> list[Case]:
    """In the order given, without those that another process has judged meanwhile."""
    found = {row[0]: Case(*row) for row in for_keys(connection, _CASES_BY_ID, ids)}
    return [found[each] for each in ids if each in found and found[each].outcome == Outcome.PENDING]


def cases_at(connection: Connection, ids: Collection[int]) -> list[Case]:
    """Those of the deliveries that have bytes, whatever their outcome."""
    return [Case(*row) for row in for_keys(connection, _CASES_BY_ID, ids)]


def cases_of(connection: Connection, ids: Collection[int]) -> list[Case]:
    """The deliveries of those of the documents that are live, in any order."""
    return [Case(*row) for row in for_keys(connection, _CASES_BY_DOCUMENT, ids)]


def documents_of(connection: Connection, ids: Collection[int]) -> dict[int, int | None]:
    return dict(for_keys(connection, _DOCUMENTS_OF, ids))


def save_outcomes(connection: Connection, rows: Sequence[tuple[str, str | None, int, int]]) -> None:
    """Each row is an outcome, a reason, the document and the delivery."""
    bulk.update(connection, deliveries, ("outcome", "reason", "document"), rows)


def save_documents(connection: Connection, founded: Sequence[Founded]) -> None:
    columns = (*Founded._fields, "state", "successor", "dirty")
    bulk.insert(
        connection, documents, columns, [(*row, State.LIVE, None, True) for row in founded], on_conflict="update"
    )


def save_readings(connection: Connection, rows: Sequence[tuple[str, bytes | None, int]]) -> None:
    """Each row is the flags and invoices of a document that has gained a delivery, and then the document."""
    bulk.update(connection, documents, ("flags", "invoices", "dirty"), [(*row[:2], True, row[2]) for row in rows])


def save_unchecked(connection: Connection, rows: Sequence[tuple[str, int]]) -> None:
    """Each row is the flags of a document that could not be judged again, and then the document."""
    bulk.update(connection, documents, ("judged", "dirty", "flags"), [(UNCHECKED, True, *row) for row in rows])
