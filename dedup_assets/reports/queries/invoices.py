"""Lists invoices by their fields."""

from datetime import date

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, select

from dedup_assets.stages.loaded_documents.invoice_list import sort_key
from dedup_assets.store.schema.invoice_list import NO_TOTAL, invoice_list

_COLUMNS = invoice_list.c


class InvoiceQuery(Struct, kw_only=True, frozen=True):
    """None selects all. Ranges include their ends, and leave out invoices whose field is unknown."""

    owner: str | None = None
    words: str = ""
    """Part of the supplier or the number, in any case."""
    status: str | None = None
    kind: str | None = None
    currency: str | None = None
    issued: tuple[date | None, date | None] = (None, None)
    total: tuple[float | None, float | None] = (None, None)
    """In units of each invoice's own currency."""
    sort: str = "document"
    descending: bool = True


def page(connection: Connection, query: InvoiceQuery, offset: int, size: int) -> list[int]:
    """Returns the row ids of documents."""
    order = [_COLUMNS[name] for name in dict.fromkeys((query.sort, "document"))]
    statement = select(_COLUMNS.document).where(*_conditions(query))
    statement = statement.order_by(*(column.desc() if query.descending else column for column in order))
    return list(connection.scalars(statement.offset(offset).limit(size)))


def _conditions(query: InvoiceQuery) -> list[ColumnElement[bool]]:
    equal = {"owner": query.owner, "status": query.status, "kind": query.kind, "currency": query.currency}
    found = [_COLUMNS[name] == value for name, value in equal.items() if value is not None]
    if words := sort_key(query.words):
        found.append(
            _COLUMNS.supplier.contains(words, autoescape=True) | _COLUMNS.number.contains(words, autoescape=True)
        )
    # A range on another index than that of the order would have all its rows sorted. An expression has no index.
    issued_on = _COLUMNS.issued_on if query.sort == "issued_on" else _COLUMNS.issued_on.concat("")
    total = _COLUMNS.total if query.sort == "total" else _COLUMNS.total + 0
    if any(query.issued):
        found.append(issued_on.between(str(query.issued[0] or date.min), str(query.issued[1] or date.max)))
    least, most = query.total
    if least is not None or most is not None:
        found.append(total.between(NO_TOTAL / 2 if least is None else least, -NO_TOTAL if most is None else most))
    return found
