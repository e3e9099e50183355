"""Chooses the documents that stand for their groups in a table."""

from collections.abc import Container, Hashable

from sqlalchemy import Connection, select

from dedup_assets.reports.choices import Keep
from dedup_assets.reports.entities import best_invoice
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents
from dedup_assets.store.views import EXPORTED, Selection

_BEST_FIRST = {
    "earliest": (documents.c.day, documents.c.id),
    "newest": (documents.c.day.desc(), documents.c.id.desc()),
    "longest": (contents.c.length.desc(), documents.c.day, documents.c.id),
}


def left_out(connection: Connection, selection: Selection, keep: Keep, among: Container[int] | None = None) -> set[int]:
    """Finds the row ids of the documents that another one stands for. That one is selected too, so no group is lost.

    Only the documents `among` these row ids count, if any are given.
    """
    rows = connection.execute(
        select(*documents.c["id", "principal", "invoices"])
        .join_from(documents, contents, contents.c.id == documents.c.content)
        .where(EXPORTED, documents.c.principal.is_not(None), *selection.of(documents))
        .order_by(*_BEST_FIRST[keep])
    )
    keys = {
        row_id: (principal, _invoice_key(row_id, invoices))
        for row_id, principal, invoices in rows
        if among is None or row_id in among
    }
    kept = {key: row_id for row_id, key in reversed(keys.items())}
    return keys.keys() - kept.values()


def _invoice_key(row_id: int, invoices: bytes | None) -> Hashable:
    """Makes the key that members have to share to stand for each other. It is None for those that are no invoices.

    Bills on one template are near-duplicates, yet each is owed. One that is not surely identified stands alone.
    """
    invoice = best_invoice(invoices)
    if invoice is None or (invoice.number is None and not invoice.payable):
        return None
    if all(map(invoice.sure, ("supplier", "number", "kind"))) and not invoice.stack:
        return invoice.supplier, invoice.number, invoice.kind
    return row_id
