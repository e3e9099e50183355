"""How the site spells codes, amounts, times and names for people."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from html import escape
from typing import Any, Literal

from markupsafe import Markup

from dedup_assets.formats import type_name
from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.invoices.notices.signs import SENTENCES
from dedup_assets.reports.wording import HOLDS, pluralise
from dedup_assets.review.file_names import file_name, full_name
from dedup_assets.store.views import DocumentRow
from dedup_assets.text.diff import DiffKind, DiffSpan

DOCUMENT_ID = re.compile(r"doc_[0-9a-f]+")
DECISIONS = {
    "same": "Same document",
    "both_stand": "Both stand",
    "supersedes": "One supersedes the other",
    "split": "Split off",
    "split_pages": "Split into parts",
    "correct": "Fields corrected",
    "release": "Released",
    "reject": "Rejected",
    "delete": "Deleted",
}
PASSIVE = {
    "replaces": "Replaced by",
    "credits": "Credited by",
    "settles": "Settled by",
    "contains": "Contained in",
    "replies_to": "Answered by",
}
"""Each kind of relation, as its other document has it."""
ADVICE = {
    "other_company": "Reject the one that its company is not to pay, or let both stand.",
    "paid_by_receipt": "Reject the invoice if it has been paid, or let both stand to pay it.",
    "replaced_invoice": "Let the replacement supersede the other, or let both stand to pay both.",
    "already_paid": "If it is the one that was paid, they are the same document.",
    "unknown_buyer": "Release it if it is yours to pay, and otherwise reject it.",
    "rejected_before": "Reject it too, or release it to pay it.",
    "superseded_before": "Reject it, or release it to pay it beside the one that stands.",
}
"""What the buttons mean, for the kinds of review where that is not plain."""
_LABELS = {
    "issued_on": "Date",
    "total_minor": "Total",
    "due_on": "Due date",
    "supplier_tax_id": "Supplier's tax id",
    "buyer_tax_id": "Buyer's tax id",
    "stack": "Stack of invoices",
    "paid": "Already paid",
    "advice": "Advice only",
    "ocr": "OCR",
    "needs_ocr": "Needs OCR",
    "xml": "XML",
    "qr_code": "QR code",
    "learned": "Learned from earlier invoices",
    "reviewer": "By a reviewer",
}
_ORDERS = {
    "arrival": ("First to arrive", "Last to arrive"),
    "day": ("Oldest day", "Newest day"),
    "name": ("Name, A to Z", "Name, Z to A"),
    "size": ("Smallest", "Largest"),
}
_PART = re.compile("[^/]+")


def label(code: str) -> str:
    return _LABELS.get(code) or code.removesuffix("_minor").replace("_", " ").capitalize()


def hold(code: str) -> str:
    """Says why a document is held. A reason without a sentence of its own is named."""
    return HOLDS.get(code) or f"{label(code)}."


def sentence(text: str) -> str:
    """Rewords a message that is written for a terminal, and that names fields as exports do."""
    text = text.replace("issued_on", "date").replace("total_minor", "total")
    if not text or text.startswith(("doc_", "dlv_")):
        return text
    return text[0].upper() + text[1:] + "." * (text[-1] not in ".?!")


def with_names(text: str, documents: Mapping[str, DocumentRow], before: str = "") -> str:
    """Puts file names for the ids of those documents that are at hand."""
    names = {document_id: f"{before}“{file_name(each)}”" for document_id, each in documents.items()}
    return DOCUMENT_ID.sub(lambda found: names.get(found[0], found[0]), text)


def marked(spans: list[DiffSpan], tag: Literal["del", "ins"]) -> Markup:
    """Renders one side of a diff's row. A loop in the template is too slow for two long, unlike texts."""
    around = {mark: (f'<{tag} class="{mark}">', f"</{tag}>") for mark in DiffKind} | {DiffKind.SAME: ("", "")}
    return Markup("".join([escape(text).join(around[mark]) for mark, text in spans]))


def amount(minor: int, currency: str | None) -> Decimal:
    return Decimal(minor).scaleb(-decimals_of(currency))


def short_names(paths: Collection[str]) -> dict[str, str]:
    """Gives each path the fewest of its last parts in which no other ends."""
    endings = {path: [path[found.start() :] for found in _PART.finditer(path)][::-1] for path in paths}
    users = Counter(ending.rstrip("/") for own in endings.values() for ending in own)
    unique = {path: (each for each in own if users[each.rstrip("/")] == 1) for path, own in endings.items()}
    return {path: next(own, path) for path, own in unique.items()}


def type_label(name: str) -> str:
    """Spells a document type. A short one is an abbreviation, unless it is a word."""
    return name.upper() if len(name) <= 4 and name not in ("text", "mail") else label(name)


def order_label(sort: str) -> str:
    name = sort.removeprefix("-")
    rising, falling = _ORDERS.get(name) or (f"{label(name)}, ascending", f"{label(name)}, descending")
    return falling if sort.startswith("-") else rising


def day(value: date | str) -> str:
    when = date.fromisoformat(value) if isinstance(value, str) else value
    return f"{when.day} {when:%b %Y}"


def age(since: float) -> str:
    seconds = datetime.now(UTC).timestamp() - since
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return pluralise(int(seconds // length), unit)
    return "under a minute"


def percent(share: float) -> str:
    """Spells a share, and never rounds it up to all or down to none."""
    if 0.995 <= share < 1:
        return "over 99%"
    return "under 1%" if 0 < share <= 0.005 else f"{share:.0%}"


FILTERS: dict[str, Callable[..., Any]] = {
    "advice": lambda kind: ADVICE.get(kind, ""),
    "age": age,
    "amount": amount,
    "counted": pluralise,
    "day": day,
    "decision": DECISIONS.get,
    "file_name": file_name,
    "full_name": full_name,
    "hold": hold,
    "bill_sign": lambda code: SENTENCES.get(code, ""),
    "invoice_state": lambda state: "Paid" if state == "paid" else label(state),
    "label": label,
    "marked": marked,
    "number": "{:,}".format,
    "order_label": order_label,
    "owner": lambda owner: owner or "No owner",
    "percent": percent,
    "rate": "{:.1%}".format,
    "sentence": sentence,
    "type_label": type_label,
    "type_name": type_name,
    "with_names": with_names,
}
