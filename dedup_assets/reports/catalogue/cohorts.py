"""The rows that pass a list's filters, found without reading any: each cohort in the tallies names its own."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from operator import ge, gt, le, lt
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, func, select, tuple_

from dedup_assets.reports.catalogue.filters import TRAITS, Filters
from dedup_assets.store import tallies as counting
from dedup_assets.store.schema.reporting import BLOCK, tallies
from dedup_assets.store.tallies import Topic

Position = tuple[Any, int]
"""A row's sort key and its id, which breaks ties."""

# Adding zero keeps the planner off the index of blocks, which holds every owner's tallies.
_BLOCK = tallies.c.block + 0


class Cohorts:
    """The cohorts that pass these filters, in one snapshot."""

    def __init__(self, connection: Connection, filters: Filters) -> None:
        self._connection = connection
        owner, (first, last) = filters.selection.owner, filters.selection.days
        of_owner = tallies.c.owner == owner, tallies.c.topic == Topic.COHORT.value
        in_period = tallies.c.day.between(first, last)
        kind = tallies.c["subject", "feed"]
        counted = select(*kind, func.sum(case((in_period, tallies.c.count), else_=0))).where(*of_owner).group_by(*kind)
        fresh = counting.not_stored(connection, owner, [Topic.COHORT])
        kinds = [(row.subject, row.feed, int(row[-1])) for row in connection.execute(counted)]
        kinds += [(each.subject, each.feed, each.count * (first <= each.day <= last)) for each in fresh]

        values = {subject: found for subject in {each[0] for each in kinds} if (found := filters.values_of(subject))}
        taken = {subject for subject, found in values.items() if filters.takes(found)}
        passing = [each for each in kinds if each[0] in taken and filters.feed in (None, each[1]) and each[2]]
        self.total = sum(count for _, _, count in passing)
        self.choices = {name: sorted(set().union(*(each[name] for each in values.values()))) for name in TRAITS}
        """For each filter, the values that some row of this owner has."""
        self.choices["feed"] = sorted({feed for subject, feed, _ in kinds if subject in values})

        self._stored = [*of_owner, in_period, tallies.c.subject.in_({subject for subject, _, _ in passing})]
        self._stored += [] if filters.feed is None else [tallies.c.feed == filters.feed]
        self._fresh = [
            (each.day, each.block, each.places)
            for each in fresh
            if each.subject in taken and filters.feed in (None, each.feed) and first <= each.day <= last
        ]

    def row_ids(self) -> list[int]:
        return [row for _, row in self._positions([], by_day=False)]

    def near(self, start: Position | None, size: int, *, by_day: bool, descending: bool) -> Iterable[Position]:
        """Gives some rows, in no order, among which are the `size` that follow `start`.

        The sort key is the day, or else empty. Rows sort as their cohorts' days and blocks do, so it takes only
        the cohorts of the start's block and those of the next blocks, up to the one that makes enough rows.
        """
        columns = [tallies.c.day, _BLOCK] if by_day else [_BLOCK]
        past, up_to, from_on = (lt, ge, le) if descending else (gt, le, ge)
        slot, bounds = tuple_(*columns), []
        following = select(tallies.c.count, *columns).where(*self._stored)
        if start:
            own = (start[0], start[1] // BLOCK)[-len(columns) :]
            following = following.where(past(slot, own))
            bounds.append(from_on(slot, own))
        in_order = following.order_by(*(each.desc() if descending else each for each in columns))
        found = self._connection.execute(in_order.limit(size)).all()
        enough = (row[1:] for row, rows in zip(found, accumulate(row[0] for row in found), strict=True) if rows >= size)
        if last := next(enough, None):
            bounds.append(up_to(slot, last))
        return self._positions(bounds, by_day=by_day)

    def _positions(self, bounds: list[ColumnElement[bool]], *, by_day: bool) -> Iterator[Position]:
        stored = self._connection.execute(select(*tallies.c["day", "block", "places"]).where(*self._stored, *bounds))
        for day, block, places in (*stored, *self._fresh):
            yield from ((day if by_day else "", row) for row in counting.row_ids(block, places))
