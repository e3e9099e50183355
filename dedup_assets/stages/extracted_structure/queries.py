"""Deliveries of mails and archives whose members have yet to become deliveries."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, func, select

from dedup_assets.records import Outcome, Scope, State
from dedup_assets.store import documents
from dedup_assets.store.schema.intake import contents, deliveries, members
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.scope import rows_in

_OF_CONTENT = contents.c.id == deliveries.c.content
_PACKED = (
    select(deliveries.c.id)
    .join(contents, _OF_CONTENT)
    .where(deliveries.c.outcome == Outcome.PENDING, contents.c.members > 0, ~deliveries.c.unpacked)
)
_PARENTS = (
    select(deliveries, contents.c.container)
    .join(contents, _OF_CONTENT)
    .where(deliveries.c.id.in_(KEYS), ~deliveries.c.unpacked)
    .order_by(deliveries.c.id)
)
_MEMBERS = (
    select(members, contents.c.size)
    .outerjoin(contents, contents.c.id == members.c.content)
    .where(members.c.container.in_(KEYS))
    .order_by(members.c.position)
)
_TOTALS = (
    select(deliveries.c.root, func.count(), func.coalesce(func.sum(contents.c.size), 0))
    .outerjoin(contents, _OF_CONTENT)
    .where(deliveries.c.root.in_(KEYS))
    .group_by(deliveries.c.root)
)


def packed(connection: Connection, scope: Scope) -> list[int]:
    return sorted(delivery for (delivery,) in rows_in(connection, _PACKED, scope))


def parents(connection: Connection, ids: Collection[int]) -> list[Any]:
    """Whole rows of `deliveries`, with their content's `container`."""
    return for_keys(connection, _PARENTS, ids)


def members_of(connection: Connection, containers: Collection[int]) -> dict[int, list[Any]]:
    """Whole rows of `members`, with their content's `size`."""
    found: dict[int, list[Any]] = {}
    for row in for_keys(connection, _MEMBERS, containers):
        found.setdefault(row.container, []).append(row)
    return found


def totals(connection: Connection, roots: Collection[int]) -> dict[int, tuple[int, int]]:
    """How many parts, of how many bytes, each outermost delivery has been unpacked into."""
    return {root: (count, int(size)) for root, count, size in for_keys(connection, _TOTALS, roots)}


def save_unpacked(connection: Connection, rows: Collection[Any]) -> None:
    """A mail stays pending, for its own text. An archive is done; if it stood as an unreadable document, that ends."""
    bulk.update(connection, deliveries, ("unpacked",), [(True, row.id) for row in rows])
    done = [row for row in rows if row.container]
    columns = ("outcome", "reason", "document")
    bulk.update(connection, deliveries, columns, [(Outcome.UNPACKED, None, None, row.id) for row in done])
    documents.end(connection, State.RETIRED, {row.document: None for row in done if row.document})


def save_refused(connection: Connection, delivery: int, flags: str, detail: str) -> None:
    bulk.update(connection, deliveries, ("unpacked", "flags", "detail"), [(True, flags, detail, delivery)])
