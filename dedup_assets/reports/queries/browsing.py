"""Lists and counts for people who look around: owners, documents, groups and sources."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from dedup_assets.store import outbox
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.similarity import sources
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.views import Selection


class DocumentSummary(NamedTuple):
    """A document as a list shows it."""

    id: int
    document_id: str
    owner: str
    day: str
    similarity: float | None
    title: str
    source_id: str
    feed: str
    published: outbox.Published


_SUMMARIES = (
    select(*documents.c["id", "document_id", "owner", "day", "similarity"], contents.c.title)
    .add_columns(*deliveries.c["source_id", "feed"], documents.c.published)
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .join(deliveries, deliveries.c.id == documents.c.id)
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


def owners(connection: Connection, limit: int) -> list[str]:
    """Lists the first owners that have documents, NO_OWNER among them. Each costs one step in the index."""
    return list(connection.scalars(_OWNERS.limit(limit)))


def summaries(connection: Connection, keys: Iterable[object], column: str = "id") -> dict[Any, DocumentSummary]:
    """Loads documents by row id, or by the value of another column. None among the keys is passed over."""
    rows = for_keys(connection, _SUMMARIES.where(documents.c[column].in_(KEYS)), set(keys) - {None})
    found = (DocumentSummary._make((*row, outbox.parse(published or "{}"))) for *row, published in rows)
    return {getattr(each, column): each for each in found}


def principals(connection: Connection, owner: str | None, offset: int, size: int) -> list[int]:
    """Lists the groups by their principals, the newest first."""
    is_principal = documents.c.principal.is_not(None) & (documents.c.principal == documents.c.id + 0)
    statement = select(documents.c.id).where(is_principal, LIVE, *Selection(owner).of(documents))
    return list(connection.scalars(statement.order_by(documents.c.principal.desc()).offset(offset).limit(size)))


def group_sizes(connection: Connection, principals: Collection[int]) -> dict[int, tuple[int, float | None]]:
    """Counts each group's documents, and finds the lowest similarity of one to the principal."""
    return {principal: (size, lowest) for principal, size, lowest in for_keys(connection, _GROUP_SIZES, principals)}


def members(connection: Connection, principal: int, offset: int, size: int, after: int = 0) -> list[int]:
    """Lists a group's documents without its principal, in order of arrival."""
    others = select(documents.c.id).filter_by(principal=principal).where(LIVE, documents.c.id != principal)
    page = others.where(documents.c.id > after).order_by(documents.c.id).offset(offset).limit(size)
    return list(connection.scalars(page))


def sources_with_boilerplate(connection: Connection, owner: str | None, offset: int, size: int) -> list[Any]:
    found = select(*sources.c["id", "owner", "name", "placed"]).order_by(*sources.c["owner", "name"])
    found = found.where(sources.c.model.is_not(None), *Selection(owner).of(sources))
    return list(connection.execute(found.offset(offset).limit(size)))
