"""The documents, claims and reviews that one batch can meet, held in memory while the batch is judged."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Self

import msgspec
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.records import DocumentState
from dedup_assets.stages.unique_documents.rules import KeyedInvoice, MatchRules, decode_invoices, is_exempt
from dedup_assets.store import claims, documents, reviews
from dedup_assets.store.claims import ClaimKey
from dedup_assets.store.documents import StoredDocument

MOST_RELATED = 20
"""An invoice is compared with this many of the newest under each blocking key, so a large block stays linear."""


class LiveDocument(msgspec.Struct, eq=False):
    id: int
    document_id: str
    owner: str
    flags: set[str]
    invoices: list[KeyedInvoice] = []
    """The distinct readings of its deliveries, those with a key first."""
    released: bool = False
    """A person has let it go to payables, whatever its flags."""

    @classmethod
    def from_row(cls, row: StoredDocument, rules: MatchRules) -> Self:
        invoices = [KeyedInvoice(each, rules.invoice_key(row.owner, each)) for each in decode_invoices(row.invoices)]
        return cls(row.id, row.document_id, row.owner, set(row.flags.split()), invoices, row.released)

    def is_exempt(self) -> bool:
        return is_exempt(self.owner, " ".join(self.flags))

    def invoice_keys(self) -> set[ClaimKey]:
        return {each.key for each in self.invoices if each.key}

    def encoded(self) -> tuple[str, bytes | None]:
        """Returns the columns `flags` and `invoices`."""
        packed = msgspec.msgpack.encode([each.fields for each in self.invoices]) if self.invoices else None
        return " ".join(sorted(self.flags)), packed


class WorkingSet:
    """Answers a batch's lookups, which see its own changes at once. `save` writes those changes to the ledger."""

    def __init__(self, connection: Connection, rules: MatchRules, rejudged: set[int]) -> None:
        """`rejudged` are the documents whose deliveries are in the batch."""
        self._connection, self.rules, self.rejudged = connection, rules, rejudged
        earlier = reviews.of_documents(connection, rejudged)
        self._open_reviews = [review for review in earlier if review.decision is None]
        self.both_stand = {frozenset(review.documents) for review in earlier if review.decision is not None}
        self.in_review_with: defaultdict[int | None, set[int]] = defaultdict(set)
        for review in self._open_reviews:
            for document in review.documents:
                self.in_review_with[document] |= review.documents - {document}
        self.live: dict[int, LiveDocument] = {}
        self.holders: dict[ClaimKey, int] = {}
        self.invoice_index: dict[bytes, list[int]] = {}
        self._new_claims: dict[ClaimKey, int] = {}
        self._new_index_rows: list[tuple[bytes, int]] = []
        self._new_reviews: dict[str, reviews.StoredReview] = {}

    def load(self, keys: Collection[ClaimKey], probes: Collection[bytes], others: Iterable[int]) -> None:
        """Loads the live documents that claim these keys, are indexed under these probes or are among `others`."""
        self.holders = claims.holders(self._connection, keys)
        self.invoice_index = claims.invoices_with_keys(self._connection, probes, MOST_RELATED)
        needed = set(others).union(self.holders.values(), *self.invoice_index.values(), *self.in_review_with.values())
        rows = documents.rows(self._connection, needed - self.rejudged).values()
        self.live = {row.id: LiveDocument.from_row(row, self.rules) for row in rows if row.state == DocumentState.LIVE}

    def claim(self, key: ClaimKey, document: LiveDocument) -> LiveDocument:
        """Gives the key to the document unless another has it, and returns the holder."""
        if key not in self.holders:
            self.holders[key] = self._new_claims[key] = document.id
        return self.live[self.holders[key]]

    def index_invoice(self, invoice: KeyedInvoice, document: LiveDocument) -> None:
        for key in self.rules.index_keys(document.owner, invoice.fields):
            self.invoice_index.setdefault(key, []).append(document.id)
            self._new_index_rows.append((key, document.id))

    def open_review(self, kind: str, detail: str, document: LiveDocument, other: LiveDocument | None = None) -> None:
        """Opens a review of one document or of a pair. A pair has one at most, for the first reason found."""
        review_id = ids.review_id(document.document_id, other.document_id if other else kind)
        first, second = (min(document.id, other.id), max(document.id, other.id)) if other else (document.id, None)
        review = reviews.StoredReview(review_id, document.owner, kind, first, second, detail, time.time())
        self._new_reviews.setdefault(review_id, review)

    def save(self, unchecked: set[int]) -> None:
        """Writes claims and reviews. An open review that was not found again lapses, unless it is of `unchecked`."""
        claims.add(self._connection, self._new_claims, self._new_index_rows)
        due = self._new_reviews
        lapsed = [each for each in self._open_reviews if each.review_id not in due and not each.documents & unchecked]
        reviews.save(self._connection, list(due.values()))
        affected = reviews.withdraw(self._connection, lapsed).union(*(each.documents for each in due.values()))
        documents.mark_dirty(self._connection, affected)
