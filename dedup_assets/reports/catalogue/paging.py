"""One page of a list. It begins beside a row, not at an offset, so that new rows shift nothing."""

import heapq
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from dedup_assets.reports.catalogue.cohorts import Cohorts, Position
from dedup_assets.reports.catalogue.filters import Filters
from dedup_assets.store import tallies
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql.bulk import KEYS, for_keys

ARRIVAL, DAY = "arrival", "day"
"""The orders that the tallies give."""
MOST_SORTED = 10_000
"""Any other order reads a key of every row, so a longer list is given by arrival."""

SortKeys = Callable[[Connection, Collection[int]], Mapping[int, Any]]
"""Gives each of these rows a key that can be compared with the others'."""

_NAMES = select(*deliveries.c["id", "source_id", "location"]).where(deliveries.c.id.in_(KEYS))
_SIZES = (
    select(deliveries.c.id, func.coalesce(contents.c.size, 0))
    .outerjoin(contents, contents.c.id == deliveries.c.content)
    .where(deliveries.c.id.in_(KEYS))
)


class Order(NamedTuple):
    by: str = ARRIVAL
    descending: bool = True
    keys: SortKeys | None = None
    """None for ARRIVAL and DAY."""


class Cursor(NamedTuple):
    row: int
    day: str
    backwards: bool = False
    """The page ends before this row. Otherwise it begins after it."""


class Page(NamedTuple):
    rows: list[int]
    has_previous: bool
    has_next: bool
    total: int
    choices: dict[str, list[str]]
    order: Order
    """The one that was used."""


def read_page(ledger: Ledger, filters: Filters, size: int, order: Order, cursor: Cursor | None = None) -> Page:
    """Reads the row ids of one page. The cursor's row need not be in the list any more."""
    tallies.refresh(ledger)
    with ledger.read() as connection:
        cohorts = Cohorts(connection, filters)
        if order.keys and cohorts.total > MOST_SORTED:
            order = Order()
        backwards = bool(cursor and cursor.backwards)
        descending = order.descending != backwards
        start, candidates = _candidates(connection, cohorts, order._replace(descending=descending), cursor, size + 1)
        past = [each for each in candidates if start is None or (each < start if descending else each > start)]
    found = [row for _, row in (heapq.nlargest if descending else heapq.nsmallest)(size + 1, past)]
    rows, more = found[:size], len(found) > size
    if backwards:
        return Page(rows[::-1], more, True, cohorts.total, cohorts.choices, order)
    return Page(rows, cursor is not None, more, cohorts.total, cohorts.choices, order)


def _candidates(
    connection: Connection, cohorts: Cohorts, order: Order, cursor: Cursor | None, size: int
) -> tuple[Position | None, Iterable[Position]]:
    if order.keys is None:
        start = (cursor.day if order.by == DAY else "", cursor.row) if cursor else None
        return start, cohorts.near(start, size, by_day=order.by == DAY, descending=order.descending)
    rows = cohorts.row_ids()
    keys = order.keys(connection, {*rows, cursor.row} if cursor else rows)
    start = (keys[cursor.row], cursor.row) if cursor and cursor.row in keys else None
    return start, [(keys[row], row) for row in rows]


def names(connection: Connection, rows: Collection[int]) -> list[Any]:
    """Reads the `id`, `source_id` and `location` of these deliveries."""
    return list(for_keys(connection, _NAMES, rows))


def sizes(connection: Connection, rows: Collection[int]) -> dict[int, int]:
    return dict(for_keys(connection, _SIZES, rows))
