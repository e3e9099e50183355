"""Lists and counts for people who look around: owners and groups."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select

from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import origins

_step = select(func.min(documents.c.owner).label("owner")).cte(recursive=True)
_following = select(func.min(documents.c.owner)).where(documents.c.owner > _step.c.owner).scalar_subquery()
_steps = _step.union_all(select(_following).where(_step.c.owner.is_not(None)))
_OWNERS = select(_steps.c.owner).where(_steps.c.owner.is_not(None))


def owners(connection: Connection, limit: int) -> list[str]:
    """Lists the first owners that have documents, NO_OWNER among them. Each costs one step in the index."""
    return list(connection.scalars(_OWNERS.limit(limit)))


def feeds(connection: Connection) -> list[str]:
    return list(connection.scalars(select(origins.c.feed).distinct()))


def principals(connection: Connection, owner: str | None, offset: int, size: int) -> list[int]:
    """Lists the groups by their principals, the newest first."""
    is_principal = documents.c.principal.is_not(None) & (documents.c.principal == documents.c.id + 0)
    # Joining an empty string keeps the planner off the owner's index, through which it would read every document.
    of_owner = [] if owner is None else [documents.c.owner.concat("") == owner]
    statement = select(documents.c.id).where(is_principal, LIVE, *of_owner)
    return list(connection.scalars(statement.order_by(documents.c.principal.desc()).offset(offset).limit(size)))


def group_sizes(connection: Connection, principals: Collection[int]) -> dict[int, tuple[int, float | None]]:
    """Counts each group's documents, and finds the lowest similarity of one to the principal."""
    sizes = select(documents.c.principal, func.count(), func.min(documents.c.similarity))
    rows = connection.execute(sizes.where(documents.c.principal.in_(principals), LIVE).group_by(documents.c.principal))
    return {principal: (size, lowest) for principal, size, lowest in rows}


def members(connection: Connection, principal: int, offset: int, size: int, after: int = 0) -> list[int]:
    """Lists a group's documents without its principal, in order of arrival."""
    others = select(documents.c.id).filter_by(principal=principal).where(LIVE, documents.c.id != principal)
    page = others.where(documents.c.id > after).order_by(documents.c.id).offset(offset).limit(size)
    return list(connection.scalars(page))


def newest_members(connection: Connection, principal: int, offset: int, size: int) -> list[int]:
    """Lists a group's documents with its principal, the newest first."""
    found = select(documents.c.id).filter_by(principal=principal).where(LIVE)
    newest = found.order_by(documents.c.day.concat("").desc(), documents.c.id.desc())
    return list(connection.scalars(newest.offset(offset).limit(size)))
