"""Documents that a person has rejected or superseded. They have ended, but are recognised when they come again.

Such a document keeps the claims on its files and its invoice's blocking keys, and is still judged when versions change.
What is proved to be a copy of it becomes its duplicate. What only may be its invoice stays a document, and is held.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select
from toolz import groupby

from dedup_assets.invoices import MatchVerdict
from dedup_assets.records import INVOICE_COPY, DocumentState
from dedup_assets.stages.unique_documents.invoice_matching import add_invoice, add_reading
from dedup_assets.stages.unique_documents.queries import DeliveryFacts
from dedup_assets.stages.unique_documents.rules import KeyedInvoice, MatchRules
from dedup_assets.stages.unique_documents.working_set import LiveDocument, WorkingSet
from dedup_assets.store import claims, documents
from dedup_assets.store.deliveries import without_flag
from dedup_assets.store.documents import StoredDocument
from dedup_assets.store.schema.documents import reviews

_REVIEW_KINDS: dict[str, str] = {
    DocumentState.REJECTED: "rejected_before",
    DocumentState.SUPERSEDED: "superseded_before",
}


class _Likeness(NamedTuple):
    """How an invoice compares with a withdrawn document's."""

    row: StoredDocument
    verdict: MatchVerdict
    agrees: bool
    """No field that both are sure of differs."""


class Withdrawn:
    """The withdrawn documents that one batch can meet."""

    def __init__(self, connection: Connection, state: WorkingSet) -> None:
        """`state` has been loaded."""
        met = set(state.holders.values()).union(*state.invoice_index.values()) - state.live.keys() - state.rejudged
        self._state = state
        self._rows = {key: row for key, row in documents.rows(connection, met).items() if row.is_withdrawn}
        self.documents = {key: LiveDocument.from_row(row, state.rules) for key, row in self._rows.items()}

    def find_same_invoice(self, delivery: DeliveryFacts, invoice: KeyedInvoice) -> LiveDocument | None:
        """Returns the withdrawn document whose fields are equal and which says neither more nor less."""
        alike = self._compare(delivery, invoice) if self._state.rules.same_invoice else ()
        return next((self.documents[each.row.id] for each in alike if each.verdict == MatchVerdict.SAME), None)

    def add_invoice(
        self, delivery: DeliveryFacts, invoice: KeyedInvoice, document: LiveDocument, before: StoredDocument | None
    ) -> None:
        """Adds an invoice to a live document as judging always does, unless it is like one that was withdrawn."""
        state = self._state
        alike = list(self._compare(delivery, invoice)) if delivery.id == document.id else []
        again = next((each for each in alike if each.agrees and each.verdict != MatchVerdict.REVIEW), None)
        if again is None and alike and not self._is_standing(delivery, invoice):
            again = next((each for each in alike if each.agrees), None)
        if again:
            # It meets no live invoice, since the one that stands would be held again for a question that is answered.
            add_reading(document, invoice)
            document.flags.add(INVOICE_COPY)
            was_payable = before is not None and INVOICE_COPY not in before.flags.split()
            if again.verdict == MatchVerdict.REVIEW or was_payable:
                self._open_review(document, again)
            return
        add_invoice(state, delivery, invoice, document, before)
        # Another version of a superseded invoice meets the one that stands. Of a rejected one, it would meet nothing.
        doubts = [each for each in alike if each.agrees or each.row.state == DocumentState.REJECTED]
        if doubts and INVOICE_COPY not in document.flags:
            self._open_review(document, doubts[0])

    def _related(self, delivery: DeliveryFacts, invoice: KeyedInvoice) -> list[int]:
        probes = self._state.rules.lookup_keys(delivery.owner, invoice.fields)
        return sorted(set().union(*(self._state.invoice_index.get(probe, ()) for probe in probes)))

    def _is_standing(self, delivery: DeliveryFacts, invoice: KeyedInvoice) -> bool:
        """Whether a live document has the very same fields, as one does that won against a forged bank account."""
        live = (self._state.live[each] for each in self._related(delivery, invoice) if each in self._state.live)
        return any(invoice.key in each.invoice_keys() for each in live)

    def _compare(self, delivery: DeliveryFacts, invoice: KeyedInvoice) -> Iterator[_Likeness]:
        for key in self._related(delivery, invoice) if self._rows else ():
            row = self._rows.get(key)
            # Rejecting a copy says nothing against the invoice, which is paid through another document.
            if row is None or INVOICE_COPY in row.flags.split() or self._was_decided(delivery.id, row):
                continue
            for own, _ in self.documents[key].invoices:
                result = self._state.rules.matcher.compare(row.owner, own, invoice.fields, delivery.owner)
                if result.verdict != MatchVerdict.UNRELATED:
                    differs = any(own.sure(field) and invoice.fields.sure(field) for field in result.fields)
                    yield _Likeness(row, result.verdict, not differs)

    def _was_decided(self, document: int, row: StoredDocument) -> bool:
        """Whether the document was in review with this one when it was withdrawn, or has taken its place since."""
        successors = [row.successor]
        while (heir := self._rows.get(successors[-1] or 0)) and heir.successor not in successors:
            successors.append(heir.successor)
        return document in successors or frozenset((document, row.id)) in self._state.both_stand

    def _open_review(self, document: LiveDocument, like: _Likeness) -> None:
        what = "the invoice" if like.agrees else "another version"
        detail = f"It may be {what} of {like.row.document_id}, which was {like.row.state}."
        self._state.open_review(_REVIEW_KINDS[like.row.state], detail, document)


def index_invoices(
    connection: Connection,
    rules: MatchRules,
    batch: Sequence[DeliveryFacts],
    read: Callable[[DeliveryFacts], KeyedInvoice | None],
) -> None:
    """Judges withdrawn documents again, given all their deliveries. Each stays whole, and only its keys are renewed."""
    joined = groupby(lambda delivery: delivery.document, batch)
    claims.release(connection, joined)
    for row in documents.rows(connection, joined).values():
        document = LiveDocument.from_row(row, rules)
        if readings := [invoice for each in joined[row.id] if rules.can_check(each) and (invoice := read(each))]:
            document.invoices = []
            for invoice in readings:
                add_reading(document, invoice)
        keys = {key for each in document.invoices for key in rules.index_keys(row.owner, each.fields)}
        claims.add(connection, {}, [(key, row.id) for key in keys])
        documents.change(connection, ("flags", "invoices", "judged"), [(*document.encoded(), rules.version, row.id)])


def claim_files(connection: Connection, rules: MatchRules, batch: Sequence[DeliveryFacts]) -> None:
    """Gives withdrawn documents the claims on their files, but for those that a live document has."""
    wanted = {key: each.document for each in batch if each.document for key in rules.file_keys(each)}
    taken = claims.holders(connection, wanted) if wanted else {}
    claims.add(connection, {key: document for key, document in wanted.items() if key not in taken}, [])


def reopen(connection: Connection, document: int) -> None:
    """Has the documents judged afresh that wait in a review because they are like this one, which is to live again."""
    (row,) = documents.rows(connection, [document]).values()
    waiting = select(reviews.c.first).filter_by(decision=None, kind=_REVIEW_KINDS.get(row.state), owner=row.owner)
    naming = waiting.where(reviews.c.detail.contains(row.document_id, autoescape=True))
    held = documents.rows(connection, connection.scalars(naming).all())
    cleared = [(without_flag(each.flags, INVOICE_COPY), key) for key, each in held.items()]
    documents.change(connection, ("flags",), cleared)
    documents.mark_for_judging(connection, held)
