"""Keeps the list of invoices in step with what is published."""

from collections.abc import Collection, Iterable
from enum import StrEnum

from sqlalchemy import Connection, delete

from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.records import INVOICE_COPY, DocumentState
from dedup_assets.store.publishing.outbox import Published
from dedup_assets.store.schema.invoice_list import NO_TOTAL, invoice_list
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

_LONGEST_KEY = 100
_ERASE = delete(invoice_list).where(invoice_list.c.document.in_(KEYS))


class InvoiceStatus(StrEnum):
    """What a live invoice is to payables. One that has ended has its document's state instead."""

    HELD = "held"
    HANDED_ON = "handed_on"
    PAID = "paid"
    COPY = "copy"
    NOT_PAYABLE = "not_payable"


def status_of(published: Published) -> str:
    if published.state != DocumentState.LIVE:
        return published.state.value
    if "baseline" in published.flags:
        return InvoiceStatus.PAID.value
    if published.held:
        return InvoiceStatus.COPY.value if published.held == [INVOICE_COPY] else InvoiceStatus.HELD.value
    return InvoiceStatus.HANDED_ON.value if published.payable else InvoiceStatus.NOT_PAYABLE.value


def sort_key(text: str | None) -> str:
    return (text or "").casefold()[:_LONGEST_KEY]


def save(connection: Connection, listed: Iterable[tuple[int, str, Published]]) -> None:
    """Takes each document's row id, owner and published state. Those without invoice fields are passed over."""
    rows = []
    for document, owner, published in listed:
        if fields := published.invoice:
            minor = fields["total_minor"]
            total = NO_TOTAL if minor is None else minor / 10 ** decimals_of(fields["currency"])
            codes = fields["kind"] or "", fields["currency"] or ""
            names = sort_key(fields["supplier"]), sort_key(fields["number"])
            rows.append((document, owner, status_of(published), *codes, *names, fields["issued_on"] or "", total))
    bulk.insert(connection, invoice_list, invoice_list.c.keys(), rows, on_conflict="update")


def erase(connection: Connection, documents: Collection[int]) -> None:
    for_keys(connection, _ERASE, documents)
