"""The bank accounts that each supplier's invoices have named."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, text

from dedup_assets.records import DocumentState
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import bank_accounts, documents, reviews
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

NEW_BANK_ACCOUNT = "new_bank_account"
"""The kind of review by which a person confirms an account."""


class StoredAccount(NamedTuple):
    """A row of `bank_accounts`. The schema describes the columns."""

    supplier: bytes
    account: str
    document: int
    scanned: bool
    changed: bool


class AccountUse(NamedTuple):
    """An account as some of a supplier's invoices name it."""

    account: str
    scanned: bool
    changed: bool
    superseded: bool
    confirmed: bool


_ROW = bank_accounts.c
_OF_DOCUMENTS = select(bank_accounts).where(_ROW.document.in_(KEYS))
_ERASE = delete(bank_accounts).where(_ROW.document.in_(KEYS))
_REVIEW = select(reviews.c.review_id).where(reviews.c.first == _ROW.document, reviews.c.kind == NEW_BANK_ACCOUNT)
_CONFIRMED = _ROW.changed & _REVIEW.where(reviews.c.decision.is_not(None)).exists()
# What a person has deleted or rejected vouches for nothing.
_COUNTED = [state.value for state in (DocumentState.LIVE, DocumentState.RETIRED, DocumentState.SUPERSEDED)]
_USES = (
    select(*_ROW["account", "scanned", "changed"], documents.c.state == DocumentState.SUPERSEDED.value, _CONFIRMED)
    .join_from(bank_accounts, documents, documents.c.id == _ROW.document)
    .where(_ROW.supplier == bindparam("supplier"), documents.c.state.in_(_COUNTED))
    .distinct()
)
_TOUCHED = select(_ROW.supplier).where(_ROW.changed, _ROW.document.in_(select(documents.c.id).where(text("dirty"))))
_CHANGES = (
    select(*_ROW["supplier", "account", "document"], _REVIEW.exists().label("reviewed"))
    .join_from(bank_accounts, documents, documents.c.id == _ROW.document)
    .where(_ROW.supplier.in_(KEYS), _ROW.changed, LIVE, ~_CONFIRMED)
)


def uses(connection: Connection, supplier: bytes) -> set[AccountUse]:
    return {AccountUse(row[0], *map(bool, row[1:])) for row in connection.execute(_USES, {"supplier": supplier})}


def add(connection: Connection, rows: Collection[StoredAccount]) -> None:
    bulk.insert(connection, bank_accounts, StoredAccount._fields, sorted(rows), on_conflict="ignore")


def of_documents(connection: Connection, document_ids: Collection[int]) -> list[StoredAccount]:
    return list(map(StoredAccount._make, for_keys(connection, _OF_DOCUMENTS, document_ids)))


def erase(connection: Connection, document_ids: Collection[int]) -> None:
    for_keys(connection, _ERASE, document_ids)


def outdated_holds(connection: Connection) -> set[int]:
    """Finds the invoices that wait for an account which has just been confirmed, or relied on one that no longer is."""
    suppliers = set(connection.scalars(_TOUCHED))
    confirmed = {(each, use.account) for each in suppliers for use in uses(connection, each) if use.confirmed}
    changes = for_keys(connection, _CHANGES, suppliers)
    return {row.document for row in changes if ((row.supplier, row.account) in confirmed) == bool(row.reviewed)}
