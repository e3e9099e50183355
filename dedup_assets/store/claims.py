"""The claims table, which defines "already stored", and the blocking keys under which live invoices are indexed."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select

from dedup_assets.records import SAME_INVOICE
from dedup_assets.store.schema.documents import claims, leads
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class ClaimKey(NamedTuple):
    """What a live document claims: its bytes, its variant or its invoice. One document at most holds each key."""

    key: bytes
    owner: str
    proof: str
    version: str


_HOLDERS = select(claims).where(claims.c.key.in_(KEYS))
_RELEASE = [delete(table).where(table.c.document.in_(KEYS)) for table in (claims, leads)]
_INDEXED = select(leads).where(leads.c.lead.in_(KEYS))
_RANK = func.row_number().over(partition_by=leads.c.lead, order_by=leads.c.document.desc()).label("rank")
_RANKED = select(leads, _RANK).where(leads.c.lead.in_(KEYS)).subquery()
_NEWEST = select(_RANKED.c.lead, _RANKED.c.document).where(_RANKED.c.rank <= bindparam("most"))


def holders(connection: Connection, keys: Collection[ClaimKey]) -> dict[ClaimKey, int]:
    """Returns the document that claims each key. Other owners' claims on the same bytes may be among them."""
    return {ClaimKey(*key): document for *key, document in for_keys(connection, _HOLDERS, {key.key for key in keys})}


def invoices_with_keys(connection: Connection, probes: Collection[bytes], most: int | None) -> dict[bytes, list[int]]:
    """Returns the `most` newest invoices under each blocking key, or all, earliest first."""
    found: dict[bytes, list[int]] = {}
    rows = for_keys(connection, _INDEXED, probes) if most is None else for_keys(connection, _NEWEST, probes, most=most)
    for key, document in sorted(rows):
        found.setdefault(key, []).append(document)
    return found


def add(connection: Connection, claimed: Mapping[ClaimKey, int], indexed: Sequence[tuple[bytes, int]]) -> None:
    """Stores documents' claims and blocking keys. A key that is claimed already fails the whole transaction."""
    rows = [(*key, document) for key, document in claimed.items()]
    bulk.insert(connection, claims, claims.c.keys(), sorted(rows))
    bulk.insert(connection, leads, ("lead", "document"), indexed, on_conflict="ignore")


def release(connection: Connection, documents: Collection[int]) -> None:
    for statement in _RELEASE:
        for_keys(connection, statement, documents)


def release_invoices(connection: Connection, documents: Collection[int]) -> None:
    """Releases only the claims on invoices, which are for documents that can be paid."""
    for_keys(connection, delete(claims).where(claims.c.document.in_(KEYS)).filter_by(proof=SAME_INVOICE), documents)
