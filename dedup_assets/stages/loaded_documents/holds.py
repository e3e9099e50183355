"""Decides why documents may not go to payables."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from dedup_assets.invoices.invoice import FieldOrigin, Invoice, NotOwed
from dedup_assets.invoices.notices.signs import BillSign
from dedup_assets.records import INVOICE_COPY, POSSIBLE_BILL, RECEIPT, DocumentState
from dedup_assets.settings import Settings
from dedup_assets.stages.loaded_documents.screening import Screening
from dedup_assets.stages.unique_documents.invoice_copies import sent_to_payables
from dedup_assets.stages.unique_documents.rules import decode_invoices
from dedup_assets.store import documents, reviews
from dedup_assets.store.publishing import outbox
from dedup_assets.store.publishing.outbox import Loadable

_HOLDING_FLAGS = ("incomplete", "unchecked", "no_owner", "stack", INVOICE_COPY)


class Standing(NamedTuple):
    """What a document is to payables."""

    invoice: Invoice | None
    held: list[str]
    bill_sign: BillSign | None
    """Why it may be a bill. It stays after a release, so that `explain` can say what was let go."""


def standings(
    connection: Connection, settings: Settings, screening: Screening, rows: Sequence[Loadable]
) -> dict[int, Standing]:
    readings = {row.id: decode_invoices(row.invoices) for row in rows}
    payable = {key for key, invoices in readings.items() if invoices and invoices[0].payable}
    receipts = {row.id for row in rows if RECEIPT in row.flags.split()}
    released = _standing_releases(connection, rows, payable - receipts)
    open_reviews = reviews.open_of_documents(connection, readings)
    in_review = {side for review in open_reviews for side in (review.first, review.second)}
    marked_paid = [key for key in payable if any(NotOwed.PAID in each.not_owed for each in readings[key])]
    sent = sent_to_payables(connection, settings, marked_paid)
    others = [row for row in rows if row.id not in payable and _is_screened(row, readings[row.id])]
    signs = screening.signs(others)

    found = {}
    for row in rows:
        held = ["review"] * (row.id in in_review)
        if row.id in payable and row.id not in released and row.id not in receipts:
            flags = row.flags.split()
            held += [flag for flag in _HOLDING_FLAGS if flag in flags]
            # A copy is not paid in any case, and history has been. Neither needs a person for what it says.
            if INVOICE_COPY not in flags and "baseline" not in flags:
                held += _not_owed(readings[row.id], sent=row.id in sent)
        elif row.id in payable and row.id in released and _is_empty(readings[row.id][0]):
            held.append("incomplete")
        elif row.id in signs and row.id not in released:
            held.append(POSSIBLE_BILL)
        found[row.id] = Standing(next(iter(readings[row.id]), None), held, signs.get(row.id))
    return found


def _standing_releases(connection: Connection, rows: Sequence[Loadable], payable: set[int]) -> set[int]:
    """Returns the released documents. A release of what was no invoice lapses when that becomes one."""
    released = [row for row in rows if row.released]
    known = (row for row in released if row.id in payable and row.published)
    lapsed = {row.id for row in known if not outbox.parse(row.published or "").payable}
    documents.change(connection, ("released",), [(False, key) for key in lapsed])
    return {row.id for row in released} - lapsed


def _is_empty(invoice: Invoice) -> bool:
    """No release sends such an invoice on, as a ledger could post nothing for it."""
    return invoice.total_minor is None and invoice.number is None


def _not_owed(readings: Sequence[Invoice], *, sent: bool) -> list[str]:
    """What any of a document's copies says counts. But `PAID` on an invoice that has gone out is our own stamp."""
    reasons = {why for each in readings for why in each.not_owed if not (sent and why is NotOwed.PAID)}
    return [why.value for why in NotOwed if why in reasons]


def _is_screened(row: Loadable, readings: Sequence[Invoice]) -> bool:
    """History and receipts are not, and nor is what was taken for an invoice until a person gave it another kind."""
    if row.state != DocumentState.LIVE or not {"baseline", RECEIPT}.isdisjoint(row.flags.split()):
        return False
    place = readings[0].places.get("kind") if readings else None
    if place and place.origin is FieldOrigin.REVIEWER and row.published:
        return outbox.parse(row.published).bill_sign is not None
    return True
