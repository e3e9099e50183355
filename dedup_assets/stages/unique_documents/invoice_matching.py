"""The invoice half of judging: which deliveries are the same invoice, which document is paid, and who reviews what."""

from dedup_assets.invoices import MatchVerdict
from dedup_assets.invoices.matching import MatchResult
from dedup_assets.records import INVOICE_COPY, RECEIPT, DocumentState
from dedup_assets.stages.unique_documents.invoice_relations import add_relations
from dedup_assets.stages.unique_documents.invoice_safeguards import check_addressee, check_bank_accounts
from dedup_assets.stages.unique_documents.queries import DeliveryFacts
from dedup_assets.stages.unique_documents.rules import KeyedInvoice, MatchRules
from dedup_assets.stages.unique_documents.working_set import MOST_RELATED, LiveDocument, WorkingSet
from dedup_assets.store.documents import StoredDocument
from dedup_assets.store.publishing import outbox

_MOST_READINGS = 20

_Candidates = dict[LiveDocument, MatchResult | None]
"""The documents that blocking found for an invoice, each with its gravest comparison unless all are unrelated."""


def find_same_invoice(state: WorkingSet, delivery: DeliveryFacts, invoice: KeyedInvoice) -> LiveDocument | None:
    """Returns the document whose fields are equal and which says neither more nor less, if there is exactly one."""
    candidates = _candidates(state, delivery, invoice) if state.rules.same_invoice else {}
    comparable = (each for each in candidates if not each.is_exempt())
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
    add_reading(document, invoice)
    document.released |= before is not None and before.released
    candidates = _candidates(state, delivery, invoice, document)
    verdicts = {each: _verdicts(rules, each, invoice) for each in candidates}
    comparable = rules.same_invoice and _is_comparable(document)
    one_payment = [each for each in candidates if comparable and _is_comparable(each) and _one_payment(verdicts[each])]
    if invoice.key and invoice.key not in earlier_keys:
        rivals = [each for each in one_payment if frozenset((document.id, each.id)) not in state.both_stand]
        if _is_paid_elsewhere(rules, invoice, rivals, before):
            document.flags.add(INVOICE_COPY)
        if earlier_keys and not delivery.same_as:
            state.open_review("fields_disagree", "Its deliveries give different invoice fields.", document)
    others = [each for each in candidates if each not in one_payment]
    for other in others:
        # The document that is paid answers for its copies, except where those contradict another by their own words.
        if (result := candidates[other]) and (verdicts[other] or not (document.is_copy() or other.is_copy())):
            _review_pair(state, document, invoice, other, result)
    add_relations(state, document, invoice.fields, others, before)
    to_be_paid = invoice.fields.payable and not document.is_copy() and RECEIPT not in document.flags
    if to_be_paid and invoice is document.invoices[0]:
        check_bank_accounts(state, document, invoice.fields, before)
        check_addressee(state, document, invoice.fields, before)
    disputed = any(MatchVerdict.REVIEW in verdicts[other] for other in others)
    if invoice.key and comparable and not disputed and document.flags.isdisjoint({INVOICE_COPY, RECEIPT}):
        state.claim(invoice.key, document)
    state.index_invoice(invoice, document)


def add_reading(document: LiveDocument, invoice: KeyedInvoice) -> None:
    """Keeps the reading, and flags the document as `stack` or `incomplete` if even its best reading is that."""
    document.invoices = sorted([*document.invoices, invoice], key=lambda each: each.key is None)
    best, key = document.invoices[0]
    document.flags -= {"stack", "incomplete"}
    if best.stack:
        document.flags.add("stack")
    elif best.payable and not best.fields_only and key is None:
        document.flags.add("incomplete")


def _candidates(
    state: WorkingSet, delivery: DeliveryFacts, invoice: KeyedInvoice, own: LiveDocument | None = None
) -> _Candidates:
    """Finds the documents that may be this invoice. Only matches end the search of a block, so none can hide one."""
    rules, owner = state.rules, delivery.owner
    is_history = own is not None and own.is_history()

    def is_other(document: LiveDocument) -> bool:
        # Nobody can unpay history, so what it holds twice is for the audit, and not for a review.
        return document is not own and not (is_history and document.is_history())

    known = {state.holders.get(invoice.key, 0) if invoice.key else 0, *state.in_review_with[delivery.document]}
    documents = (state.live[each] for each in known if each in state.live)
    found = {each: _compare(rules, each, owner, invoice) for each in documents if is_other(each)}
    for block in state.blocks(rules.lookup_keys(owner, invoice.fields)):
        matches = 0
        for other in filter(is_other, block):
            if other not in found:
                found[other] = _compare(rules, other, owner, invoice)
            matches += found[other] is not None and (not other.is_copy() or invoice.key in other.invoice_keys())
            if matches == MOST_RELATED:
                break
    return {each: found[each] for each in sorted(found, key=lambda each: each.id)}


def _compare(rules: MatchRules, other: LiveDocument, owner: str, invoice: KeyedInvoice) -> MatchResult | None:
    results = (rules.matcher.compare(other.owner, each.fields, invoice.fields, owner) for each in other.invoices)
    related = [each for each in results if each.verdict != MatchVerdict.UNRELATED]
    return min(related, key=lambda each: (each.verdict != MatchVerdict.REVIEW, each.unless_in_run), default=None)


def _verdicts(rules: MatchRules, document: LiveDocument, invoice: KeyedInvoice) -> set[MatchVerdict]:
    """Compares the invoice with those of the document's readings that have the same key."""
    same_key = (own.fields for own in document.invoices if own.key and own.key == invoice.key)
    return {rules.matcher.compare(document.owner, own, invoice.fields).verdict for own in same_key}


def _one_payment(verdicts: set[MatchVerdict]) -> bool:
    return bool(verdicts) and verdicts <= {MatchVerdict.SAME, MatchVerdict.PAY_ONCE}


def _is_comparable(document: LiveDocument) -> bool:
    return "unchecked" not in document.flags and not document.is_exempt()


def _review_pair(
    state: WorkingSet, document: LiveDocument, invoice: KeyedInvoice, other: LiveDocument, result: MatchResult
) -> None:
    sides = (document.owner, invoice.fields), (other.owner, other.invoices[0].fields)
    if not (result.unless_in_run and all(state.blocks(state.rules.neighbour_keys(*side)) for side in sides)):
        state.open_review(result.kind or "equal_fields", result.detail, document, other)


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
