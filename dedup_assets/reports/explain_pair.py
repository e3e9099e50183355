"""Why are these two not one document, or why are they?"""

import hashlib
from pathlib import Path

from dedup_assets.errors import UsageError
from dedup_assets.home import Home
from dedup_assets.proofs import REASONS
from dedup_assets.reports.differences import Side, compare, stored_side
from dedup_assets.reports.explain import Explanation, deliveries_of
from dedup_assets.reports.lookup import unstored_file
from dedup_assets.reports.queries import finding
from dedup_assets.reports.views import Delivery, Document, deliveries_at, documents_at, find_documents
from dedup_assets.stages.unique_documents.rules import readings_of
from dedup_assets.store import contents

Subject = str | Path | bytes

_EXEMPT = {"forced", "split", "no_owner", "unchecked"}


def explain_pair(home: Home, first: Subject, second: Subject, owner: str | None = None) -> Explanation:
    """Nothing is stored or fetched. Only a Path is opened: text names a delivery or a document."""
    sides, documents = zip(*(_side(home, each, owner) for each in (first, second)), strict=True)
    found = compare(home, *sides)
    known = list({each.document_id: each for each in documents if each}.values())
    return Explanation(
        verdict=_verdict(found.proof, *documents), documents=known, proof=found.proof, differences=found.differences
    )


def _side(home: Home, subject: Subject, owner: str | None) -> tuple[Side, Document | None]:
    if isinstance(subject, Path) and subject.stat().st_size > home.settings.limits.file_size:
        raise UsageError(f"{subject} is too large to be read (limits.file_size)")
    data = subject.read_bytes() if isinstance(subject, Path) else subject
    with home.ledger.read() as connection:
        if isinstance(data, bytes):
            rows = finding.by_sha256(connection, hashlib.sha256(data).digest(), owner, 1)
        else:
            rows = deliveries_of(connection, data, owner)
        delivery = _the_one(subject, deliveries_at(connection, rows))
        if delivery is None or delivery.sha256 is None:
            if isinstance(data, bytes):
                return Side(unstored_file(home, data, owner or "")), None
            raise UsageError(f"there is no file {data}, and no stored delivery has that id, link or name")
        key = (delivery.owner or "", bytes.fromhex(delivery.sha256))
        content = contents.find(connection, [key[1]])[key]
        if delivery.document_id is None:
            return stored_side(home, connection, content), None
        (row,) = find_documents(connection, [delivery.document_id])
        invoice = next(iter(readings_of(row.invoices)), None) if row.content == content else None
        document = documents_at(home, connection, [row.id], text=False).get(row.id)
        return stored_side(home, connection, content, invoice), document


def _the_one(subject: Subject, deliveries: list[Delivery]) -> Delivery | None:
    """Of a document its first delivery, and of an item its latest."""
    if (
        len({(each.owner, each.location) for each in deliveries}) > 1
        and len({each.document_id for each in deliveries}) > 1
    ):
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
    elif flags := sorted(_EXEMPT.intersection([*first.flags, *second.flags])):
        why = f"one is flagged {flags[0]}"
    elif ended := [each.state for each in (first, second) if each.state != "live"]:
        why = f"one is {ended[0]}"
    else:
        why = "a person has decided that both stand, or one differs from another copy of the other"
    return f"{apart}, although they have {REASONS[proof]}: {why}."
