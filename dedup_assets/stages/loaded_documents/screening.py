"""Which documents are screened for bills that were not read as invoices, and when they are screened again.

Owners without payables pay nothing for this: none of their files is opened, and the screen is not even imported.
"""

from collections.abc import Collection, Sequence
from datetime import date

from sqlalchemy import ColumnElement, Connection, Select, delete, func, or_, select, text, true

from dedup_assets import ids
from dedup_assets.invoices.notices.signs import ABOUT_OTHER_INVOICES, BillSign
from dedup_assets.records import POSSIBLE_BILL
from dedup_assets.settings import Settings
from dedup_assets.stages.unique_documents.rules import MatchRules
from dedup_assets.store import documents, schema
from dedup_assets.store.publishing.outbox import Loadable
from dedup_assets.store.schema.base import counters
from dedup_assets.store.schema.documents import HELD_WITHOUT_REVIEW
from dedup_assets.store.schema.intake import deliveries, origins
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, scalars_for_keys

VERSION = "1"
"""Raise it when the same file is screened with another result."""

_SCREENED = "screened"
"""The row of `counters` with the digest of the `Screening` that the stored documents have had."""
_DOCUMENT = schema.documents.documents.c
_HELD = select(_DOCUMENT.id).where(
    text(HELD_WITHOUT_REVIEW), documents.LIVE, _DOCUMENT.published.contains(f'"{POSSIBLE_BILL}"', autoescape=True)
)
_AWAITING_INVOICE = _HELD.where(
    _DOCUMENT.owner.in_(KEYS),
    or_(*(_DOCUMENT.published.contains(f'"bill_sign":"{sign}"', autoescape=True) for sign in ABOUT_OTHER_INVOICES)),
)
_EXPECTING = select(origins.c.id).where(origins.c.settings.contains('"expects":"invoices"')).order_by(origins.c.id)


class Screening:
    """Whose documents are screened: those of owners with a payables consumer, and of feeds that expect invoices."""

    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection, self._settings = connection, settings
        self._owners = {each.owner for each in settings.consumers if each.view == "payables"}
        self._origins = list(connection.scalars(_EXPECTING))

    def signs(self, rows: Sequence[Loadable]) -> dict[int, BillSign]:
        """Screens those of the documents that it covers, and returns the sign of each that may be a bill."""
        expected: set[int] = set()
        if self._origins:
            statement = self._delivered().where(deliveries.c.document.in_(KEYS))
            expected = scalars_for_keys(self._connection, statement, [row.id for row in rows])
        if not (covered := [row for row in rows if row.id in expected or self._owners & {None, row.owner}]):
            return {}
        from dedup_assets.stages.loaded_documents.possible_bills import find_signs

        return find_signs(self._connection, MatchRules(self._settings), covered, expected)

    def awaiting_invoices(self, owners: Collection[str]) -> set[int]:
        """Returns these owners' reminders and the like that are held because their invoice has not come."""
        return scalars_for_keys(self._connection, _AWAITING_INVOICE, owners if self._digest() else [])

    def is_current(self) -> bool:
        """Whether the stored documents were screened under these consumers and feeds, and this version."""
        return self._connection.scalar(select(counters.c.value).filter_by(name=_SCREENED)) == self._digest()

    def stale_day(self) -> date | None:
        """Returns a day whose run screens the stored documents, if they were screened under other settings."""
        if self.is_current():
            return None
        day = self._connection.scalar(select(func.max(_DOCUMENT.day)))
        return date.fromisoformat(day) if day else None

    def mark_stale(self) -> None:
        """Marks the stored documents dirty that a change of consumers, feeds or version may hold or release."""
        covered = self._of_owners() | _DOCUMENT.id.in_(self._delivered())
        screened = self._connection.scalars(select(_DOCUMENT.id).where(documents.LIVE, covered)).all()
        documents.mark_dirty(self._connection, {*screened, *self._connection.scalars(_HELD)})
        self._connection.execute(delete(counters).filter_by(name=_SCREENED))
        if digest := self._digest():
            bulk.insert(self._connection, counters, ("name", "value"), [(_SCREENED, digest)])

    def _of_owners(self) -> ColumnElement[bool]:
        return true() if None in self._owners else _DOCUMENT.owner.in_(self._owners)

    def _delivered(self) -> Select[int]:
        return select(deliveries.c.document).where(deliveries.c.origin.in_(self._origins))

    def _digest(self) -> int | None:
        covered = [*sorted(map(repr, self._owners)), *self._origins]
        return int(ids.digest(VERSION, *covered)[:15], 16) if covered else None
