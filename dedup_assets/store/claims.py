"""Claims, which say what is already stored, and leads, by which related invoices find each other."""

from collections.abc import Collection, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select

from dedup_assets.store.schema.documents import claims, leads
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class Key(NamedTuple):
    key: bytes
    owner: str
    proof: str
    version: str


_HOLDERS = select(claims).where(claims.c.key.in_(KEYS))
_RELEASE = [delete(table).where(table.c.document.in_(KEYS)) for table in (claims, leads)]
_RANKED = (
    select(leads, func.row_number().over(partition_by=leads.c.lead, order_by=leads.c.document.desc()).label("rank"))
    .where(leads.c.lead.in_(KEYS))
    .subquery()
)
_FILED = select(_RANKED.c.lead, _RANKED.c.document).where(_RANKED.c.rank <= bindparam("most"))


def holders(connection: Connection, keys: Collection[Key]) -> dict[Key, int]:
    """The document that claims each key. Other owners' claims on the same bytes may be among them."""
    return {Key(*row[:4]): row[4] for row in for_keys(connection, _HOLDERS, {key.key for key in keys})}


def take(connection: Connection, taken: Mapping[Key, int]) -> None:
    """Fails, and so undoes the whole judgement, if a key has been claimed already."""
    rows = [(*key, document) for key, document in taken.items()]
    bulk.insert(connection, claims, claims.c.keys(), sorted(rows, key=itemgetter(0)))


def release(connection: Connection, documents: Collection[int]) -> None:
    for statement in _RELEASE:
        for_keys(connection, statement, documents)


def filed_under(connection: Connection, probes: Collection[bytes], most: int) -> dict[bytes, list[int]]:
    """The `most` newest documents under each lead, earliest first."""
    found: dict[bytes, list[int]] = {}
    for lead, document in sorted(for_keys(connection, _FILED, probes, most=most)):
        found.setdefault(lead, []).append(document)
    return found


def file(connection: Connection, rows: Sequence[tuple[bytes, int]]) -> None:
    bulk.insert(connection, leads, ("lead", "document"), rows, on_conflict="ignore")
