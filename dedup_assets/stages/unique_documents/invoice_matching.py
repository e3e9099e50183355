"""The invoice half of judging: which deliveries are the same invoice, which document is paid, and who reviews what."""

from dedup_assets.invoices import MatchVerdict
from dedup_assets.records import INVOICE_COPY, DocumentState
from dedup_assets.stages.unique_documents.queries import DeliveryFacts
from dedup_assets.stages.unique_documents.rules import KeyedInvoice, MatchRules
from dedup_assets.stages.unique_documents.working_set import MOST_RELATED, LiveDocument, WorkingSet
from dedup_assets.store import outbox
from dedup_assets.store.documents import StoredDocument

_MOST_READINGS = 20


def find_same_invoice(state: WorkingSet, delivery: DeliveryFacts, invoice: KeyedInvoice) -> LiveDocument | None:
    """Returns the document whose fields are equal and which says neither more nor less, if there is exactly one."""
    related = _related(state, delivery, invoice) if state.rules.same_invoice else []
    comparable = (each for each in related if not each.is_exempt())
    same = [each for each in comparable if _verdicts(state.rules, each, invoice) == {MatchVerdict.SAME}]
    return same[0] if len(same) == 1 else None


def add_invoice(
    state: WorkingSet,
    delivery: DeliveryFacts,
    invoice: KeyedInvoice,
    document: LiveDocument,
    before: StoredDocument | None,
) -> None:
    """Adds a delivery's invoice to its document, decides whether that is paid, and opens the reviews that are due.

    `before` is the row that the document had, if it is being judged again.
    """
    if invoice in document.invoices or len(document.invoices) == _MOST_READINGS:
        return
    rules, earlier_keys = state.rules, document.invoice_keys()
    _add_reading(document, invoice)
    related = [each for each in _related(state, delivery, invoice) if each is not document]
    verdicts = {each: _verdicts(rules, each, invoice) for each in related}
    comparable = rules.same_invoice and _is_comparable(document)
    one_payment = [each for each in related if comparable and _is_comparable(each) and _one_payment(verdicts[each])]
    others = [each for each in related if each not in one_payment]
    for other in others:
        _review_pair(state, document, invoice, other)
    if invoice.key and invoice.key not in earlier_keys:
        rivals = [each for each in one_payment if frozenset((document.id, each.id)) not in state.both_stand]
        if _is_paid_elsewhere(rules, invoice, rivals, before):
            document.flags.add(INVOICE_COPY)
        if earlier_keys and not delivery.same_as:
            state.open_review("fields_disagree", "Its deliveries give different invoice fields.", document)
    disputed = any(MatchVerdict.REVIEW in verdicts[other] for other in others)
    if invoice.key and comparable and not disputed and INVOICE_COPY not in document.flags:
        state.claim(invoice.key, document)
    state.index_invoice(invoice, document)


def _add_reading(document: LiveDocument, invoice: KeyedInvoice) -> None:
    """Keeps the reading, and flags the document as `stack` or `incomplete` if even its best reading is that."""
    document.invoices = sorted([*document.invoices, invoice], key=lambda each: each.key is None)
    best, key = document.invoices[0]
    document.flags -= {"stack", "incomplete"}
    if best.stack:
        document.flags.add("stack")
    elif best.payable and not best.fields_only and key is None:
        document.flags.add("incomplete")


def _related(state: WorkingSet, delivery: DeliveryFacts, invoice: KeyedInvoice) -> list[LiveDocument]:
    """Returns the documents that may be this invoice. One in review with it is among them, however large the block."""
    found = {state.holders.get(invoice.key, 0) if invoice.key else 0, *state.in_review_with[delivery.document]}
    for probe in state.rules.lookup_keys(delivery.owner, invoice.fields):
        found.update(state.invoice_index.get(probe, [])[-MOST_RELATED:])
    return [state.live[each] for each in sorted(found) if each in state.live]


def _verdicts(rules: MatchRules, document: LiveDocument, invoice: KeyedInvoice) -> set[MatchVerdict]:
    """Compares the invoice with those of the document's readings that have the same key."""
    same_key = (own.fields for own in document.invoices if own.key and own.key == invoice.key)
    return {rules.matcher.compare(document.owner, own, invoice.fields).verdict for own in same_key}


def _one_payment(verdicts: set[MatchVerdict]) -> bool:
    return bool(verdicts) and verdicts <= {MatchVerdict.SAME, MatchVerdict.PAY_ONCE}


def _is_comparable(document: LiveDocument) -> bool:
    return "unchecked" not in document.flags and not document.is_exempt()


def _review_pair(state: WorkingSet, document: LiveDocument, invoice: KeyedInvoice, other: LiveDocument) -> None:
    """Opens a review of the two documents, unless all readings of the other are unrelated to this invoice."""
    comparisons = [state.rules.matcher.compare(other.owner, each.fields, invoice.fields) for each in other.invoices]
    if related := [each for each in comparisons if each.verdict != MatchVerdict.UNRELATED]:
        gravest = min(related, key=lambda each: each.verdict != MatchVerdict.REVIEW)
        state.open_review(gravest.kind or "equal_fields", gravest.detail, document, other)


def _is_paid_elsewhere(
    rules: MatchRules, invoice: KeyedInvoice, rivals: list[LiveDocument], before: StoredDocument | None
) -> bool:
    """Of the documents that are one invoice the first is paid, and judging them again never swaps their roles."""
    if before is None or before.state == DocumentState.MERGED:
        return bool(rivals)
    if INVOICE_COPY in before.flags.split():
        # The document that was paid may have ended, or be waiting its turn in this very batch.
        unchanged = invoice.key in LiveDocument.from_row(before, rules).invoice_keys()
        return bool(rivals) or (rules.same_invoice and unchanged)
    restored = before.published is not None and outbox.parse(before.published).state != DocumentState.LIVE
    return any(INVOICE_COPY not in each.flags or (restored and each.released) for each in rivals)
