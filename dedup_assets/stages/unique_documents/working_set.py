"""The documents, claims and reviews that one batch can meet, held in memory while the batch is judged."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Self

import msgspec
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.invoices.invoice import RelationKind
from dedup_assets.records import INVOICE_COPY, DocumentState
from dedup_assets.stages.unique_documents.account_book import AccountBook
from dedup_assets.stages.unique_documents.rules import KeyedInvoice, MatchRules, decode_invoices, is_exempt
from dedup_assets.store import claims, documents, relations, reviews
from dedup_assets.store.claims import ClaimKey
from dedup_assets.store.documents import StoredDocument
from dedup_assets.store.relations import StoredRelation
from dedup_assets.store.sql.bulk import batched

MOST_RELATED = 20
"""The search of a block, from its newest invoice, ends at so many matches. That keeps a block of copies linear."""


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

    def is_copy(self) -> bool:
        """Whether its invoice is paid through another document alone."""
        return INVOICE_COPY in self.flags and not self.released

    def is_history(self) -> bool:
        """Whether it is only a row in a list of invoices already paid."""
        return "fields_only" in self.flags and "baseline" in self.flags and len(self.invoices) == 1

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
        self.accounts = AccountBook(connection, rules, rejudged)
        self.relations: set[StoredRelation] = set()
        self.invoice_index: dict[bytes, list[int]] = {}
        """The invoices under each blocking key, earliest first. Of `_cut_blocks`, only the newest are loaded."""
        self._probed: set[bytes] = set()
        self._cut_blocks: set[bytes] = set()
        self._new_index_rows: list[tuple[bytes, int]] = []
        self._new_claims: dict[ClaimKey, int] = {}
        self._new_reviews: dict[str, reviews.StoredReview] = {}

    def load(self, keys: Collection[ClaimKey], probes: Collection[bytes], others: Iterable[int]) -> None:
        """Loads the live documents that claim these keys, are indexed under these probes or are among `others`."""
        # A batch that is loaded unchecked has no keys, and must not depend on a lookup that may be what has failed.
        self.holders = claims.holders(self._connection, keys) if keys else {}
        blocks = self._load_blocks(probes)
        self._load_documents(set(others).union(self.holders.values(), *blocks, *self.in_review_with.values()))

    def blocks(self, probes: set[bytes]) -> list[Iterator[LiveDocument]]:
        """Returns the invoices under each probe that has any, the newest first. They are loaded as they are reached."""
        if missing := probes - self._probed:
            self._load_blocks(missing)
        return [self._block(each) for each in probes if each in self.invoice_index]

    def _block(self, probe: bytes) -> Iterator[LiveDocument]:
        block = self.invoice_index[probe]
        yield from self._newest_first(block)
        if probe in self._cut_blocks:
            self._cut_blocks.remove(probe)
            stored = claims.invoices_with_keys(self._connection, [probe], None)[probe]
            older = [each for each in stored if each < block[0]]
            self.invoice_index[probe] = older + block
            yield from self._newest_first(older)

    def _newest_first(self, ids: list[int]) -> Iterator[LiveDocument]:
        for page in batched(reversed(ids), MOST_RELATED):
            self._load_documents(page)
            yield from (self.live[each] for each in page if each in self.live)

    def _load_blocks(self, probes: Collection[bytes]) -> Iterable[list[int]]:
        found = claims.invoices_with_keys(self._connection, probes, MOST_RELATED)
        self._probed.update(probes)
        self.invoice_index |= {probe: block + self.invoice_index.get(probe, []) for probe, block in found.items()}
        self._cut_blocks.update(probe for probe, block in found.items() if len(block) == MOST_RELATED)
        return found.values()

    def _load_documents(self, ids: Iterable[int]) -> None:
        missing = {each for each in ids if each not in self.live and each not in self.rejudged}
        rows = documents.rows(self._connection, missing).values()
        self.live |= {row.id: LiveDocument.from_row(row, self.rules) for row in rows if row.state == DocumentState.LIVE}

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
        """Writes what was found. An open review that was not found again lapses, unless it is of `unchecked`."""
        claims.add(self._connection, self._new_claims, sorted(self._new_index_rows))
        relations.forget(self._connection, self.rejudged, list(RelationKind))
        relations.add(self._connection, self.relations)
        self.accounts.save()
        due = self._new_reviews
        lapsed = [each for each in self._open_reviews if each.review_id not in due and not each.documents & unchecked]
        reviews.save(self._connection, list(due.values()))
        affected = reviews.withdraw(self._connection, lapsed).union(*(each.documents for each in due.values()))
        documents.mark_dirty(self._connection, affected)
