"""Finds and loads the documents that await grouping, and stores their groups."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    CompoundSelect,
    Connection,
    Text,
    bindparam,
    delete,
    or_,
    select,
    union_all,
    update,
)

from dedup_assets.records import Scope
from dedup_assets.store.documents import LIVE, change
from dedup_assets.store.schema.documents import AGAIN, documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.similarity import fingerprints, placements, sources
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.scope import deliveries_in, documents_in, owned

_BACKLOG = 1_000
"""With more than this waiting, a run is at work, and a call for some deliveries leaves the others to it."""


class DocumentToGroup(NamedTuple):
    """All that a document's group depends on. It is read again before writing, to see that nothing has changed."""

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
_RANGES = _grouped.is_(None), _grouped < _version, _grouped > _version


def _not_current(*conditions: ColumnElement[bool]) -> CompoundSelect[int, str | None]:
    return union_all(*(select(documents.c.id, _grouped).where(each, *conditions) for each in _RANGES))


_FIRST_NOT_CURRENT = _not_current().limit(_BACKLOG + 1)
_INPUTS = (
    select(*documents.c[DocumentToGroup._fields[:7]], *contents.c[DocumentToGroup._fields[7:14]])
    .add_columns(deliveries.c.location, placements.c.source, sources.c.revision)
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .join(deliveries, deliveries.c.id == documents.c.id)
    .outerjoin(placements, placements.c.document == documents.c.id)
    .outerjoin(sources, sources.c.id == placements.c.source)
    .where(documents.c.id.in_(KEYS))
    .order_by(documents.c.id)
)
_SKETCHES = (
    select(*documents.c["id", "grouped", "principal"], fingerprints.c.sketch)
    .join_from(fingerprints, documents, documents.c.id == fingerprints.c.document)
    .where(fingerprints.c.document.in_(KEYS))
)
_SAMPLES = select(*fingerprints.c["document", "shingles", "sample"]).where(
    fingerprints.c.document.in_(KEYS), fingerprints.c.sample.is_not(None)
)
_PRINCIPALS = select(documents.c.id, documents.c.principal).where(documents.c.id.in_(KEYS))
_MEMBERS = select(documents.c.id, documents.c.principal).where(documents.c.principal.in_(KEYS))
_member = documents.alias("member")
_HAS_MEMBERS = (
    select(_member.c.id).where(_member.c.principal == documents.c.id, _member.c.id != documents.c.id).exists()
)
_UPDATE = update(documents).where(documents.c.id.in_(KEYS))
_PROMOTE = _UPDATE.where(documents.c.principal.is_(None), _HAS_MEMBERS).values(principal=documents.c.id, dirty=True)
_DEMOTE = _UPDATE.where(documents.c.principal == documents.c.id, ~_HAS_MEMBERS).values(principal=None, dirty=True)
_MARK_GROUPED = _UPDATE.values(grouped=_version)
_MARK_AGAIN = _UPDATE.where(_grouped.is_not(None)).values(grouped=AGAIN)
_REMOVE_FINGERPRINTS = delete(fingerprints).where(fingerprints.c.document.in_(KEYS))


def awaiting_grouping(connection: Connection, version: str, scope: Scope) -> list[int]:
    """Returns the new, changed and marked documents, and the stale ones of their owners and of those in scope."""
    own = owned(documents, scope)
    statement = _FIRST_NOT_CURRENT if scope.owners is None else _not_current(own).limit(_BACKLOG + 1)
    first = connection.execute(statement, {"version": version}).all()
    if len(first) <= _BACKLOG and all(grouped in (None, AGAIN) for _, grouped in first):
        return sorted(key for key, _ in first)
    fresh: ColumnElement[bool] = _grouped.is_(None) & own
    if scope.deliveries is not None and sum(grouped is None for _, grouped in first) > _BACKLOG:
        fresh &= or_(documents_in(scope), ~LIVE)
    ids = set(connection.scalars(select(documents.c.id).where(fresh)))
    other = _not_current(own).subquery()
    stale = select(documents.c.id).join(other, other.c.id == documents.c.id).where(other.c.grouped.is_not(None))
    if scope != Scope():
        in_scope = select(deliveries.c.owner).where(deliveries_in(scope))
        owners = union_all(in_scope, select(documents.c.owner).where(fresh).correlate(None))
        stale = stale.where(or_(other.c.grouped == AGAIN, documents.c.owner.in_(owners)))
    return sorted(ids.union(connection.scalars(stale, {"version": version})))


def load(connection: Connection, ids: Collection[int]) -> list[DocumentToGroup]:
    return list(map(DocumentToGroup._make, for_keys(connection, _INPUTS, ids)))


def sketches(connection: Connection, ids: Collection[int], version: str) -> list[tuple[int, int, bytes]]:
    """Returns, in order, the id, the principal (or again the id) and the sketch of those grouped under this version."""
    rows = for_keys(connection, _SKETCHES, ids)
    return sorted((key, principal or key, sketch) for key, grouped, principal, sketch in rows if grouped == version)


def samples(connection: Connection, ids: Collection[int]) -> list[tuple[int, int, bytes]]:
    """Returns, in order, the id, the number of shingles and the sample of those that have one."""
    return sorted(map(tuple, for_keys(connection, _SAMPLES, ids)))


def group_members(connection: Connection, ids: list[int], most: int) -> list[int]:
    """Returns up to `most` documents from the groups of these, taking the groups in the order given."""
    principals, found = dict(for_keys(connection, _PRINCIPALS, ids)), list[int]()
    for principal in dict.fromkeys(filter(None, map(principals.get, ids))):
        if len(found) < most:
            found += connection.scalars(select(documents.c.id).filter_by(principal=principal).limit(most - len(found)))
    return found


def remove_fingerprints(connection: Connection, ids: Collection[int]) -> None:
    for_keys(connection, _REMOVE_FINGERPRINTS, ids)


def mark_grouped(connection: Connection, ids: Collection[int], version: str) -> None:
    for_keys(connection, _MARK_GROUPED, ids, version=version)


def mark_for_regrouping(connection: Connection, ids: Collection[int]) -> None:
    """The next pass groups these documents again. They keep their groups until then."""
    for_keys(connection, _MARK_AGAIN, ids)


def save_groups(
    connection: Connection, batch: list[DocumentToGroup], joined: Mapping[int, tuple[int, float]], keep: Collection[int]
) -> list[int]:
    """Takes the batch out of its groups, and gives the documents in `joined` their principal and similarity.

    Other members of the batch's principals are marked for regrouping, and returned. Those of the principals in `keep`
    stay in their group until then. Only what has changed is written, so that nothing else is published again.
    """
    before = {each.id: (each.principal, each.similarity) for each in batch}
    principals = {each.id for each in batch if each.principal == each.id}
    kept = principals.intersection(keep) - joined.keys()
    members = {key: principal for key, principal in for_keys(connection, _MEMBERS, principals) if key not in before}
    leaving = [*(before.keys() - kept), *(key for key, principal in members.items() if principal not in kept)]
    after: dict[int, tuple[int | None, float | None]] = {**dict.fromkeys(leaving, (None, None)), **joined}
    moved = {key: group for key, group in after.items() if group != before.get(key)}
    change(connection, ("principal", "similarity"), [(*group, key) for key, group in moved.items()])
    touched = {principal for principal, _ in (*moved.values(), *before.values())} - {None}
    for statement in (_PROMOTE, _DEMOTE):
        for_keys(connection, statement, touched)
    mark_for_regrouping(connection, members)
    return list(members)
