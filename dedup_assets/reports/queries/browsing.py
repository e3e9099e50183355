"""Lists and counts for people who look around: owners, groups, sources and each day's deliveries."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, func, select, true

from dedup_assets.records import Outcome
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.similarity import sources
from dedup_assets.store.sql.bulk import KEYS, for_keys


class Brief(NamedTuple):
    """A document as a list shows it."""

    id: int
    document_id: str
    owner: str
    day: str
    published: str | None
    similarity: float | None
    title: str
    source_id: str
    feed: str


class Activity(NamedTuple):
    day: str
    feed: str
    delivered: int
    new: int
    duplicates: int
    failed: int


_BRIEFS = (
    select(*documents.c[Brief._fields[:6]], contents.c.title, *deliveries.c["source_id", "feed"])
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .join(deliveries, deliveries.c.id == documents.c.id)
    .where(documents.c.id.in_(KEYS))
)
_GROUP_SIZES = (
    select(documents.c.principal, func.count(), func.min(documents.c.similarity))
    .where(documents.c.principal.in_(KEYS), LIVE)
    .group_by(documents.c.principal)
)
_step = select(func.min(documents.c.owner).label("owner")).cte(recursive=True)
_following = select(func.min(documents.c.owner)).where(documents.c.owner > _step.c.owner).scalar_subquery()
_steps = _step.union_all(select(_following).where(_step.c.owner.is_not(None)))
_OWNERS = select(_steps.c.owner).where(_steps.c.owner.is_not(None))


def _of(table: Table, owner: str | None) -> ColumnElement[bool]:
    return true() if owner is None else table.c.owner == owner


def owners(connection: Connection, limit: int) -> list[str]:
    """The first few that have documents, NO_OWNER among them. Each costs a step in the index, however many it has."""
    return list(connection.scalars(_OWNERS.limit(limit)))


def briefs(connection: Connection, row_ids: Collection[int]) -> dict[int, Brief]:
    return {row.id: Brief(*row) for row in for_keys(connection, _BRIEFS, row_ids)}


def principals(connection: Connection, owner: str | None, offset: int, size: int) -> list[int]:
    """One for each group, the newest first."""
    leads = documents.c.principal.is_not(None) & (documents.c.principal == documents.c.id + 0)
    statement = select(documents.c.id).where(leads, LIVE, _of(documents, owner)).order_by(documents.c.principal.desc())
    return list(connection.scalars(statement.offset(offset).limit(size)))


def group_sizes(connection: Connection, principals: Collection[int]) -> dict[int, tuple[int, float | None]]:
    """How many documents each group has, and the lowest similarity of one to the principal."""
    return {principal: (size, lowest) for principal, size, lowest in for_keys(connection, _GROUP_SIZES, principals)}


def members(connection: Connection, principal: int, offset: int, size: int, after: int = 0) -> list[int]:
    """Without the principal, in order of arrival."""
    others = select(documents.c.id).filter_by(principal=principal).where(LIVE, documents.c.id != principal)
    page = others.where(documents.c.id > after).order_by(documents.c.id).offset(offset).limit(size)
    return list(connection.scalars(page))


def latest_day(connection: Connection, owner: str | None, until: str) -> str | None:
    days = select(deliveries.c.day).where(deliveries.c.day <= until, _of(deliveries, owner))
    return connection.scalar(days.order_by(deliveries.c.day.desc()).limit(1))


def activity(connection: Connection, owner: str | None, first_day: str, last_day: str) -> list[Activity]:
    counted = (Outcome.NEW, Outcome.DUPLICATE, Outcome.FAILED)
    counts = [func.count().filter(deliveries.c.outcome == outcome.value) for outcome in counted]
    statement = (
        select(*deliveries.c["day", "feed"], func.count(), *counts)
        .where(deliveries.c.day.between(first_day, last_day), _of(deliveries, owner))
        .group_by(*deliveries.c["day", "feed"])
    )
    return list(map(Activity._make, connection.execute(statement)))


def sources_with_boilerplate(connection: Connection, owner: str | None, offset: int, size: int) -> list[Any]:
    found = select(*sources.c["id", "owner", "name", "placed"]).where(sources.c.model.is_not(None), _of(sources, owner))
    return list(connection.execute(found.order_by(*sources.c["owner", "name"]).offset(offset).limit(size)))
