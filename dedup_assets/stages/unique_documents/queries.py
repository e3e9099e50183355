"""Finds and loads the deliveries that are to be judged."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from sqlalchemy import Connection, bindparam, select

from dedup_assets.records import Outcome, Scope
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.scope import of_owners, rows_in


class DeliveryFacts(Struct, gc=False):
    """A delivery and its content, with all that is needed to judge it. The schema describes the columns."""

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
    keeps_bytes: bool
    corrections: str | None
    learned: str | None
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
    same_as_document: int | None = None


_SAME_AS = deliveries.alias()
_OF_CONTENT = contents.c.id == deliveries.c.content
_DELIVERIES = select(
    *deliveries.c[DeliveryFacts.__struct_fields__[:17]],
    *contents.c["sha256", "size", "flags", "members", "media_type", "reader", "normaliser"],
    *contents.c["leads", "variant", "proof", "invoice"],
    select(_SAME_AS.c.document).filter_by(id=deliveries.c.same_as).scalar_subquery(),
).join_from(deliveries, contents, _OF_CONTENT)
_BY_ID = _DELIVERIES.where(deliveries.c.id.in_(KEYS))
_OF_DOCUMENTS = _DELIVERIES.where(deliveries.c.document.in_(KEYS))
_BY_DOCUMENT = _DELIVERIES.join(documents, documents.c.id == deliveries.c.document).where(
    documents.c.id.in_(KEYS), documents.c.judged.is_not(None)
)
_PENDING = (
    select(*deliveries.c["day", "seen_at", "id", "owner"])
    .join_from(deliveries, contents, _OF_CONTENT)
    .where(
        deliveries.c.outcome == Outcome.PENDING,
        contents.c.normaliser.is_not(None),
        (contents.c.members == 0) | deliveries.c.unpacked,
    )
)
# Two ranges use the index, where "not equal" would read every document.
_OTHER_RULES = (documents.c.judged < bindparam("rules")) | (documents.c.judged > bindparam("rules"))
_STALE = select(*documents.c["id", "owner", "judged"]).where(_OTHER_RULES)


def pending_owners(connection: Connection, scope: Scope) -> dict[int, str]:
    """Returns the owner of each pending delivery that has passed the earlier stages, in order of arrival."""
    return {key: owner for _, _, key, owner in sorted(map(tuple, rows_in(connection, _PENDING, scope)))}


def stale_documents(connection: Connection, rules: str, scope: Scope = Scope()) -> list[tuple[int, str, str]]:
    """Returns the `id`, `owner` and `judged` of the live or withdrawn documents that were judged by other rules."""
    return list(map(tuple, connection.execute(of_owners(_STALE, documents, scope), {"rules": rules})))


def load(connection: Connection, ids: Collection[int]) -> list[DeliveryFacts]:
    """Loads those of the deliveries that have bytes."""
    return [DeliveryFacts(*row) for row in for_keys(connection, _BY_ID, ids)]


def load_pending(connection: Connection, ids: Sequence[int]) -> list[DeliveryFacts]:
    """Loads deliveries in the order given, without those that another process has judged meanwhile."""
    found = {each.id: each for each in load(connection, ids) if each.outcome == Outcome.PENDING}
    return [found[each] for each in ids if each in found]


def load_of_documents(connection: Connection, document_ids: Collection[int]) -> list[DeliveryFacts]:
    """Loads the deliveries of these documents, whatever their state."""
    return [DeliveryFacts(*row) for row in for_keys(connection, _OF_DOCUMENTS, document_ids)]


def load_judged(connection: Connection, document_ids: Collection[int]) -> list[DeliveryFacts]:
    """Loads the deliveries of those of the documents that are live or withdrawn."""
    return [DeliveryFacts(*row) for row in for_keys(connection, _BY_DOCUMENT, document_ids)]
