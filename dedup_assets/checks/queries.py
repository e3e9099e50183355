"""What the checks ask of the ledger. None of it trusts the claims, which are what is being checked."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, case, exists, func, literal, or_, select

from dedup_assets.records import NO_OWNER, DocumentState, Outcome, Scope
from dedup_assets.store.documents import LIVE
from dedup_assets.store.publishing.outbox import ENDINGS, ChangeKind
from dedup_assets.store.schema.base import has_flag
from dedup_assets.store.schema.documents import AGAIN, UNCHECKED, documents, reviews
from dedup_assets.store.schema.intake import content_leads, contents, deliveries, inline_bytes
from dedup_assets.store.schema.outbox import changes, consumers
from dedup_assets.store.sql.bulk import KEYS, for_keys, scalars_for_keys
from dedup_assets.store.sql.scope import deliveries_in, documents_in

# Joining an empty string keeps the planner from entering by an index that would read every document.
_JUDGED = documents.c.judged.concat("")
_OF_CONTENT = contents.c.id == deliveries.c.content
_OF_DOCUMENT = documents.c.id == deliveries.c.document


_CLAIMING = and_(
    LIVE,
    _JUDGED.not_in((AGAIN, UNCHECKED)),
    deliveries.c.owner != NO_OWNER,
    deliveries.c.same_as.is_(None),
    ~has_flag(deliveries.c.flags, "forced"),
    ~has_flag(deliveries.c.flags, "split"),
    ~has_flag(documents.c.flags, "split"),
)
_twin = deliveries.alias()
# Most files come once and share no blocking key. One look into an index says so, and spares sorting them all.
_CAME_AGAIN = exists().where(_twin.c.content == deliveries.c.content, _twin.c.id != deliveries.c.id)
_own, _other = content_leads.alias(), content_leads.alias()
_WITH_LEADS = select(content_leads.c.content).where(content_leads.c.lead.in_(KEYS))


def sharing_bytes(connection: Connection, scope: Scope) -> list[set[int]]:
    """Each set holds live documents whose deliveries have one owner and one SHA-256."""
    suspects = select(deliveries.c.content).where(deliveries_in(scope), _CAME_AGAIN)
    statement = select(deliveries.c.document, deliveries.c.content).join(documents, _OF_DOCUMENT)
    return _sharing(connection, statement, set(connection.scalars(suspects)))


def sharing_variant(connection: Connection, scope: Scope, rules: str, normaliser: str) -> list[set[int]]:
    """Likewise for contents that are proved to be copies. Those of other versions are left out."""
    shared_keys = (
        select(_own.c.lead)
        .join_from(deliveries, _own, _own.c.content == deliveries.c.content)
        .where(deliveries_in(scope), exists().where(_other.c.lead == _own.c.lead, _other.c.content != _own.c.content))
    )
    suspects = scalars_for_keys(connection, _WITH_LEADS, set(connection.scalars(shared_keys)))
    statement = (
        select(deliveries.c.document, contents.c.variant, contents.c.owner)
        .join_from(deliveries, contents, _OF_CONTENT)
        .join(documents, _OF_DOCUMENT)
        .where(literal(rules) == _JUDGED, contents.c.normaliser == normaliser)
    )
    return _sharing(connection, statement, suspects)


def _sharing(connection: Connection, statement: Select[*tuple[Any, ...]], suspects: Collection[int]) -> list[set[int]]:
    """Groups the documents that hold these contents by the statement's further columns.

    The suspects are given as keys. Were they a subquery, the planner might begin with every document of all days.
    """
    claiming = statement.where(_CLAIMING, deliveries.c.content.in_(KEYS)).distinct()
    holders: dict[tuple[Any, ...], set[int]] = defaultdict(set)
    for document, *key in for_keys(connection, claiming, sorted(suspects)):
        holders[tuple(key)].add(document)
    return [ids for ids in holders.values() if len(ids) > 1]


class InvoiceDocument(NamedTuple):
    id: int
    owner: str
    flags: str
    invoices: bytes


_INVOICES = select(*documents.c[InvoiceDocument._fields]).where(LIVE, documents.c.invoices.is_not(None))


def invoices_in(connection: Connection, scope: Scope, rules: str) -> list[InvoiceDocument]:
    """Live documents with invoice fields that a delivery in scope points to."""
    statement = _INVOICES.where(literal(rules) == _JUDGED)
    if scope != Scope():
        statement = statement.where(documents.c.id.in_(select(deliveries.c.document).where(deliveries_in(scope))))
    return [InvoiceDocument(*row) for row in connection.execute(statement)]


def invoices_at(connection: Connection, ids: Collection[int], rules: str) -> list[InvoiceDocument]:
    statement = _INVOICES.where(literal(rules) == _JUDGED, documents.c.id.in_(KEYS))
    return [InvoiceDocument(*row) for row in for_keys(connection, statement, ids)]


def unaccounted_deliveries(connection: Connection, scope: Scope, reasons: Collection[str]) -> list[str]:
    outcome, reason = deliveries.c.outcome.concat(""), func.coalesce(deliveries.c.reason, "")
    points = and_(
        documents.c.owner == deliveries.c.owner,
        contents.c.owner == deliveries.c.owner,
        documents.c.state != DocumentState.MERGED.value,
    )
    no_pointer = deliveries.c.document.is_(None)
    sound = or_(
        outcome == Outcome.PENDING.value,
        and_(outcome == Outcome.NEW.value, points, deliveries.c.document == deliveries.c.id),
        and_(
            outcome == Outcome.DUPLICATE.value,
            points,
            deliveries.c.document != deliveries.c.id,
            reason.in_(list(reasons)),
        ),
        and_(outcome == Outcome.UNPACKED.value, no_pointer, contents.c.owner == deliveries.c.owner),
        and_(outcome.in_((Outcome.SKIPPED.value, Outcome.FAILED.value)), no_pointer, reason != ""),
    )
    statement = (
        select(deliveries.c.delivery_id)
        .outerjoin(documents, _OF_DOCUMENT)
        .outerjoin(contents, _OF_CONTENT)
        .where(deliveries_in(scope), sound.is_not(True))
    )
    return list(connection.scalars(statement))


def unaccounted_documents(connection: Connection, scope: Scope) -> list[str]:
    """Those that their first delivery has lost, or whose successor or principal is not a document of their owner."""
    successor, principal = documents.alias("successor"), documents.alias("principal")
    sound = and_(
        or_(~LIVE, _JUDGED == AGAIN, deliveries.c.document == documents.c.id),
        or_(documents.c.successor.is_(None), successor.c.owner == documents.c.owner),
        or_(documents.c.principal.is_(None), _regrouping(), principal.c.owner == documents.c.owner),
    )
    statement = (
        select(documents.c.document_id)
        .outerjoin(deliveries, deliveries.c.id == documents.c.id)
        .outerjoin(successor, successor.c.id == documents.c.successor)
        .outerjoin(principal, principal.c.id == documents.c.principal)
        .where(documents_in(scope), sound.is_not(True))
    )
    return list(connection.scalars(statement))


def _regrouping() -> ColumnElement[bool]:
    return func.coalesce(documents.c.grouped, AGAIN) == AGAIN


def misreported_in_outbox(connection: Connection, scope: Scope) -> list[str]:
    """Settled documents whose changes in the outbox have a gap, or do not add up to the document's state."""
    endings = [kind.value for kind in ENDINGS]
    step = case((changes.c.kind == ChangeKind.ADDED.value, 1), (changes.c.kind.in_(endings), -1), else_=0)
    excess = func.coalesce(func.sum(step), 0) - case((LIVE, 1), else_=0)
    sound = and_(
        func.count(changes.c.number) == documents.c.changes,
        func.coalesce(func.max(changes.c.number), 0) == documents.c.changes,
        # The user had a baseline's documents already, so they were never added.
        or_(excess == 0, and_(excess == -1, has_flag(documents.c.flags, "baseline"))),
        or_(~LIVE, documents.c.published.is_not(None)),
    )
    statement = (
        select(documents.c.document_id)
        .outerjoin(changes, changes.c.document == documents.c.id)
        .where(documents_in(scope), ~documents.c.dirty)
        .group_by(documents.c.day, documents.c.id)
        .having(~sound)
    )
    return list(connection.scalars(statement))


def document_days(connection: Connection, scope: Scope) -> list[str]:
    return list(connection.scalars(select(documents.c.day).where(documents_in(scope)).distinct()))


class LoadState(NamedTuple):
    id: int
    document_id: str
    dirty: bool


def loaded_on(connection: Connection, day: str) -> list[LoadState]:
    """The day's documents that are live, or about to be loaded again."""
    statement = select(*documents.c[LoadState._fields]).where(documents.c.day == day, LIVE | documents.c.dirty)
    return list(map(LoadState._make, connection.execute(statement)))


def consumer_problems(connection: Connection, names: Collection[str]) -> dict[str, str]:
    statement = select(*consumers.c["name", "problem"]).where(consumers.c.name.in_(names))
    return {name: problem for name, problem in connection.execute(statement) if problem}


def unchecked(connection: Connection) -> list[str]:
    return list(connection.scalars(select(documents.c.document_id).where(documents.c.judged == UNCHECKED)))


def of_other_version(connection: Connection, column: str, version: str, most: int) -> list[str]:
    """Live documents whose `judged` or `grouped` names another version. Two ranges use the index."""
    marked = documents.c[column]
    statement = select(documents.c.document_id).where(LIVE, marked.not_in((AGAIN, UNCHECKED))).limit(most)
    return [name for side in (marked < version, marked > version) for name in connection.scalars(statement.where(side))]


def readers(connection: Connection, scope: Scope) -> dict[tuple[str, str], str]:
    """One live document for each media type and reader's version that has any."""
    statement = (
        select(*contents.c["media_type", "reader"], func.min(documents.c.document_id).label("document"))
        .join_from(documents, contents, contents.c.id == documents.c.content)
        .where(documents_in(scope), LIVE, contents.c.reader.is_not(None))
        .group_by(contents.c.media_type, contents.c.reader)
    )
    return {(row.media_type, row.reader): row.document for row in connection.execute(statement)}


def similarities(connection: Connection, scope: Scope) -> dict[str, float]:
    """How like its principal each member of a group is, by document id."""
    statement = select(*documents.c["document_id", "similarity"]).where(documents.c.similarity.is_not(None))
    return dict(connection.execute(statement.where(documents_in(scope), LIVE)).all())


def open_reviews(connection: Connection) -> dict[str, float]:
    """When each was opened, by review id, the oldest first."""
    statement = select(*reviews.c["review_id", "opened_at"]).where(reviews.c.decision.is_(None))
    return dict(connection.execute(statement.order_by(reviews.c.opened_at)).all())


class FileToVerify(NamedTuple):
    content: int
    owner: str
    sha256: bytes
    inline: bytes | None
    delivery_id: str
    """One of its deliveries."""


def stored_files(connection: Connection, scope: Scope, after: int, limit: int) -> list[FileToVerify]:
    named = select(deliveries.c.delivery_id).where(_OF_CONTENT, deliveries_in(scope)).limit(1).scalar_subquery()
    statement = (
        select(*contents.c["id", "owner", "sha256"], inline_bytes.c.data, named)
        .outerjoin(inline_bytes, inline_bytes.c.content == contents.c.id)
        .where(contents.c.id > after, named.is_not(None))
        .order_by(contents.c.id)
        .limit(limit)
    )
    return list(map(FileToVerify._make, connection.execute(statement)))


def sample_of_documents(connection: Connection, size: int) -> dict[str, int]:
    """The content of each, by document id: half are of the latest groups, and half the latest documents."""
    latest = select(*documents.c["document_id", "content"]).where(LIVE).limit(size // 2)
    grouped = latest.where(documents.c.principal.is_not(None)).order_by(documents.c.principal.desc())
    rows = [*connection.execute(grouped), *connection.execute(latest.order_by(documents.c.id.desc()))]
    return {row.document_id: row.content for row in rows}
