"""Which documents await grouping, what grouping needs to know of them, and the groups themselves."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Text, and_, bindparam, or_, select, union_all, update

from dedup_assets.records import Scope, State
from dedup_assets.store.schema.documents import AGAIN, documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.similarity import fingerprints, placements, sources
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.scope import deliveries_in, documents_in

_BACKLOG = 1_000
"""With more than this waiting, a run is at work, and a call for some deliveries leaves the others to it."""


class Document(NamedTuple):
    """All that a document's group depends on. Two equal readings mean that nothing has changed in between."""

    id: int
    owner: str
    state: str
    grouped: str | None
    principal: int | None
    similarity: float | None
    content: int
    media_type: str | None
    title: str
    flags: str
    length: int
    picture_hash: int | None
    reader: str | None
    normaliser: str | None
    location: str
    source: int | None
    revision: int | None


_grouped, _version = documents.c.grouped, bindparam("version", type_=Text)
# One index range each. Asked with OR or !=, the databases may read the whole table.
_UNSETTLED = union_all(
    *(
        select(documents.c.id, _grouped).where(each)
        for each in (_grouped.is_(None), _grouped < _version, _grouped > _version)
    )
)
_FIRST_UNSETTLED = _UNSETTLED.limit(_BACKLOG + 1)
_DOCUMENTS = (
    select(*documents.c[Document._fields[:7]], *contents.c[Document._fields[7:14]])
    .add_columns(deliveries.c.location, placements.c.source, sources.c.revision)
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .join(deliveries, deliveries.c.id == documents.c.id)
    .outerjoin(placements, placements.c.document == documents.c.id)
    .outerjoin(sources, sources.c.id == placements.c.source)
    .where(documents.c.id.in_(bulk.KEYS))
    .order_by(documents.c.id)
)
_SKETCHES = (
    select(documents.c.id, *documents.c["grouped", "principal"], fingerprints.c.sketch)
    .join_from(fingerprints, documents, documents.c.id == fingerprints.c.document)
    .where(fingerprints.c.document.in_(bulk.KEYS))
)
_of_principals = and_(documents.c.principal.in_(bulk.KEYS), documents.c.id != documents.c.principal)
_member = documents.alias("member")
_has_members = (
    select(_member.c.id).where(_member.c.principal == documents.c.id, _member.c.id != documents.c.id).exists()
)
_these = update(documents).where(documents.c.id.in_(bulk.KEYS))
_CROWN = _these.where(documents.c.principal.is_(None), _has_members).values(principal=documents.c.id, dirty=True)
_DEPOSE = _these.where(documents.c.principal == documents.c.id, ~_has_members).values(principal=None, dirty=True)
_MARK = _these.values(grouped=_version)


def waiting(connection: Connection, version: str, scope: Scope) -> list[int]:
    """Documents that are new, changed or sent back, and the stale ones of their owners and of those in scope."""
    first = connection.execute(_FIRST_UNSETTLED, {"version": version}).all()
    if len(first) <= _BACKLOG and all(grouped in (None, AGAIN) for _, grouped in first):
        return sorted(key for key, _ in first)
    fresh: ColumnElement[bool] = _grouped.is_(None)
    if scope.deliveries is not None and sum(grouped is None for _, grouped in first) > _BACKLOG:
        fresh &= or_(documents_in(scope), documents.c.state != State.LIVE.value)
    ids = set(connection.scalars(select(documents.c.id).where(fresh)))
    other = _UNSETTLED.subquery()
    stale = select(documents.c.id).join(other, other.c.id == documents.c.id).where(other.c.grouped.is_not(None))
    if scope != Scope():
        owners = union_all(
            select(deliveries.c.owner).where(deliveries_in(scope)),
            select(documents.c.owner).where(fresh).correlate(None),
        )
        stale = stale.where(or_(other.c.grouped == AGAIN, documents.c.owner.in_(owners)))
    return sorted(ids.union(connection.scalars(stale, {"version": version})))


def load(connection: Connection, ids: Collection[int]) -> list[Document]:
    return list(map(Document._make, bulk.for_keys(connection, _DOCUMENTS, ids)))


def sketches(connection: Connection, ids: Collection[int], version: str) -> list[tuple[int, int, bytes]]:
    """Of those that are settled under this version, in order: id, the id of its principal or its own, and sketch."""
    rows: list[Any] = bulk.for_keys(connection, _SKETCHES, ids)
    return sorted((key, principal or key, sketch) for key, grouped, principal, sketch in rows if grouped == version)


def mark(connection: Connection, ids: Collection[int], version: str) -> None:
    bulk.for_keys(connection, _MARK, ids, version=version)


def send_back(connection: Connection, ids: Collection[int]) -> None:
    """They are grouped again by the next pass, and keep their groups until then."""
    bulk.for_keys(connection, _these.where(_grouped.is_not(None)).values(grouped=AGAIN), ids)


def members(connection: Connection, principals: Collection[int]) -> list[tuple[int, int]]:
    """Each member's id, with its principal's."""
    return bulk.for_keys(connection, select(documents.c.id, documents.c.principal).where(_of_principals), principals)


def move(connection: Connection, rows: Sequence[tuple[int | None, float | None, int]]) -> None:
    """Takes (principal, similarity, id)."""
    bulk.update(connection, documents, ("dirty", "principal", "similarity"), [(True, *row) for row in rows])


def settle_principals(connection: Connection, ids: Collection[int]) -> None:
    """Those of them that have members become principals, and those that have none left cease to be."""
    for statement in (_CROWN, _DEPOSE):
        bulk.for_keys(connection, statement, ids)
