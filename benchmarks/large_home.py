"""A large home for little CPU time: SQL copies a small one's rows. It is for reading pages, not for further runs."""

from datetime import date, timedelta
from typing import Any

from sqlalchemy import Column, Connection, Table, Text, case, func, insert, literal, select, update

from dedup_assets.home import Home
from dedup_assets.store import tallies
from dedup_assets.store.schema import metadata
from dedup_assets.store.schema.base import counters
from dedup_assets.store.schema.intake import deliveries

RARE_OWNER, RARE_FEED, RARE_FLAG, RARE_TYPE = "rare-owner", "rare-feed", "repaired", "csv"

_DAYS = 365
_TYPES = ("application/pdf", "application/pdf", "text/html", "message/rfc822", "text/plain", "image/png", "text/plain")
_ROW_IDS = {
    "deliveries": ("id", "content", "document"),
    "contents": ("id", "variant"),
    "documents": ("id", "content", "principal"),
    "reviews": ("first", "second"),
    **dict.fromkeys(("texts", "structures", "inline_bytes"), ("content",)),
    **dict.fromkeys(("placements", "invoice_list"), ("document",)),
}
"""The tables that pages read, each with the columns that hold row ids."""


def multiply(home: Home, times: int, first_day: date) -> None:
    """Spreads the copies over a year, three owners and five types.

    A rare owner and a rare feed have one old copy each. A rare flag and a rare type have one row in every copy.
    """
    with home.ledger.read() as connection:
        step = connection.execute(select(func.max(deliveries.c.id))).scalar_one()
    for first in range(1, times, 50):
        with home.ledger.write() as connection:
            for copy in range(first, min(first + 50, times)):
                _copy(connection, copy, step, first_day + timedelta(copy * _DAYS // times))
    with home.ledger.write() as connection:
        connection.execute(update(counters).where(counters.c.name.in_(_ROW_IDS)).values(value=step * times))
        connection.execute(metadata.tables["tallies"].delete())
    tallies.refresh(home.ledger)
    if not home.ledger.on_sqlite:
        with home.ledger.autocommit() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


def _copy(connection: Connection, copy: int, step: int, day: date) -> None:
    for name, row_ids in _ROW_IDS.items():
        table = metadata.tables[name]
        values = [
            each + copy * step if each.name in row_ids else _value(connection, table, each, copy, day)
            for each in table.c
        ]
        connection.execute(
            insert(table).from_select(table.c.keys(), select(*values).where(table.c[row_ids[0]] <= step))
        )


def _value(connection: Connection, table: Table, column: Column[Any], copy: int, day: date) -> Any:
    mark = f"{copy:08x}"
    match table.name, column.name:
        case _, "owner":
            return literal(RARE_OWNER if copy == 1 else f"owner-{copy % 3}")
        case _, "feed" if copy == 2:
            return literal(RARE_FEED)
        case _, "day":  # Some come late.
            return case((table.c.id % 20 == 0, str(day - timedelta(3))), else_=str(day))
        case _, "document_id" | "delivery_id" | "review_id":
            return func.substr(column, 1, 4, type_=Text) + mark + func.substr(column, 13, type_=Text)
        case _, "item":
            return mark + func.substr(column, 9, type_=Text)
        case _, "source_id" | "location":
            return f"{copy}-" + column
        case "contents", "sha256":
            on_sqlite = connection.dialect.name == "sqlite"
            return func.randomblob(32) if on_sqlite else func.sha256(column.op("||")(mark.encode()))
        case "contents", "media_type":
            return case(
                (table.c.id == 9, "text/csv"), else_=case(dict(enumerate(_TYPES)), value=table.c.id % len(_TYPES))
            )
        case "documents", "flags":
            return case((table.c.id == 12, RARE_FLAG), ((table.c.id % 9 == 0) & (column == ""), "ocr"), else_=column)
    return column
