"""Why are these two not one document, or why are they?"""

import hashlib
from pathlib import Path

from sqlalchemy import Connection

from dedup_assets.errors import UsageError
from dedup_assets.home import Home
from dedup_assets.proofs import REASONS
from dedup_assets.reports.differences import PairSide, compare, stored_side
from dedup_assets.reports.entities import Document, best_invoice, load_documents
from dedup_assets.reports.explain import MOST_TRAILS, Explanation
from dedup_assets.reports.lookup import unstored_file
from dedup_assets.reports.queries.search import DeliveryFinder, as_stored
from dedup_assets.reports.steps import EXEMPT_FLAGS
from dedup_assets.store.views import JoinedDelivery, delivery_rows, document_rows

Subject = str | Path | bytes


def explain_pair(home: Home, first: Subject, second: Subject, owner: str | None = None) -> Explanation:
    """Compares two files, and stores nothing. Only a Path is opened: text names a delivery or a document."""
    sides, documents = zip(*(_side(home, each, owner) for each in (first, second)), strict=True)
    found = compare(home, *sides)
    known = list({each.document_id: each for each in documents if each}.values())
    return Explanation(
        verdict=_verdict(found.proof, *documents), documents=known, proof=found.proof, differences=found.differences
    )


def find_subject(home: Home, connection: Connection, subject: Subject, owner: str | None) -> JoinedDelivery | bytes:
    """Returns the one stored delivery that the subject names or has the bytes of, or else those bytes."""
    if isinstance(subject, Path) and subject.stat().st_size > home.settings.limits.file_size:
        raise UsageError(f"{subject} is too large to be read (limits.file_size)")
    data = subject.read_bytes() if isinstance(subject, Path) else subject
    if isinstance(data, bytes):
        found = DeliveryFinder(connection, owner, 1).by_sha256(hashlib.sha256(data).digest())
    else:
        name = as_stored(data)
        found, _ = DeliveryFinder(connection, owner, MOST_TRAILS + 1).by_name(name) if name else ([], [])
    delivery = _the_one(subject, delivery_rows(connection, found))
    if delivery is not None and delivery.sha256 is not None:
        return delivery
    if isinstance(data, bytes):
        return data
    raise UsageError(f"there is no file {data}, and no stored delivery has that id, link or name")


def _side(home: Home, subject: Subject, owner: str | None) -> tuple[PairSide, Document | None]:
    with home.ledger.read() as connection:
        if isinstance(delivery := find_subject(home, connection, subject, owner), bytes):
            return PairSide(unstored_file(home, delivery, owner or "")), None
        rows = document_rows(connection, [delivery.document or 0])
        invoice = next((best_invoice(row.invoices) for row in rows.values() if row.content == delivery.content), None)
        document = load_documents(home, connection, rows, text=False).get(delivery.document)
        return stored_side(home, connection, delivery.content, invoice), document


def _the_one(subject: Subject, deliveries: list[JoinedDelivery]) -> JoinedDelivery | None:
    """Picks a document's first delivery, or an item's latest."""
    items, documents = {(each.owner, each.location) for each in deliveries}, {each.document for each in deliveries}
    if len(items) > 1 and len(documents) > 1:
        raise UsageError(f"several deliveries go by {subject!r}: name one by its id, as `explain` shows it")
    if isinstance(subject, str) and any(each.document_id == subject for each in deliveries):
        return next((each for each in deliveries if each.outcome == "new"), deliveries[0])
    return deliveries[-1] if deliveries else None


def _verdict(proof: str | None, first: Document | None, second: Document | None) -> str:
    if first is None or second is None:
        return f"They would be one document, by {REASONS[proof]}." if proof else "They would be two documents."
    if first.document_id == second.document_id:
        if proof:
            return f"They are one document, {first.document_id}, by {REASONS[proof]}."
        why = "by a decision, through a third copy, or by an earlier release's proofs, which `reprocess` mends"
        return f"They are one document, {first.document_id}, although no proof holds between them: {why}."
    apart = f"They are two documents, {first.document_id} and {second.document_id}"
    if proof is None:
        return f"{apart}."
    if first.owner != second.owner:
        why = "they have different owners"
    elif flags := sorted(EXEMPT_FLAGS.intersection([*first.flags, *second.flags])):
        why = f"one is flagged {flags[0]}"
    elif ended := [each.state for each in (first, second) if each.state != "live"]:
        why = f"one is {ended[0]}"
    else:
        why = "a person has decided that both stand, or one differs from another copy of the other"
    return f"{apart}, although they have {REASONS[proof]}: {why}."
