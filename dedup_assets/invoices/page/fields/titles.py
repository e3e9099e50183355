"""What kind of document a page says it is. Its title competes with the other documents that it mentions."""

import re

from dedup_assets.invoices.invoice import InvoiceKind
from dedup_assets.invoices.page.captions import Caption
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.scoring import Candidate, Weights, clues_that_hold
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.page.words import Word

PAPERWORK = frozenset({InvoiceKind.DELIVERY_NOTE, InvoiceKind.QUOTE, InvoiceKind.ORDER, InvoiceKind.STATEMENT})
"""Invoices refer to these all the time, so only a real heading makes a page one of them."""
HEADINGS = frozenset({"alone", "opens_line"})
WEIGHTS = Weights(
    confirming={"alone": 8, "opens_line": 7, "invoice_caption": 6},
    circumstantial={"caption": 5, "mention": 3, "large": 2, "says_more": 1, "under_invoice": -4, "receipt": 0},
    doubting=("vague", "dunning"),
)

_DUNNING = re.compile(
    r"overdue|past due|not (?:yet )?been paid|remains? unpaid|remind|erinner|mahn(?:ung|geb)|uberfallig|impaye|relance|"
    r"impagad|vencid[ao]|herinner|achterstall|sollecit|scadut|insolut"
)
_AND = frozenset({"and", "cum", "und", "et", "y", "en", "e"})
_MAX_WORDS = 14


def find_titles(page: PageLines) -> list[Candidate[InvoiceKind]]:
    found: list[Candidate[InvoiceKind]] = []
    for line in page.lines:
        named = [word for word in line.words if word.kind] if len(line.words) <= _MAX_WORDS else []
        titles = [
            Candidate(word.kind, line, clues) for word in named if word.kind and (clues := _clues(page, line, word))
        ]
        # In `Invoice (corrected)` the kind that says more counts, and in `Delivery note / Invoice` the invoice.
        headed = {each.value for each in titles if each.clues & HEADINGS}
        special = {each.value for each in titles if "says_more" in each.clues and (each.clues & HEADINGS or not headed)}
        kept = special or (headed - PAPERWORK)
        under_invoice = any(each.value == InvoiceKind.INVOICE and each.clues & HEADINGS for each in found)
        found += [
            each._replace(clues=each.clues | clues_that_hold(under_invoice=under_invoice and each.value in PAPERWORK))
            for each in titles
            if not kept or each.value in kept
        ]
    # A letter that asks for payment has the captions of the invoice that it quotes, but not its heading.
    if not any(each.clues & HEADINGS for each in found) and any(_DUNNING.search(line.folded) for line in page.lines):
        return [each._replace(clues=each.clues | {"dunning"}) for each in found]
    return found


def _clues(page: PageLines, line: TextLine, title: Word) -> frozenset[str]:
    stance = _stance(line, title)
    large = page.is_large(line)
    if not stance or (title.kind != InvoiceKind.INVOICE and not large and _is_reference(page, line, title, stance)):
        return frozenset()
    # `Statement` heads many a bill, and a wrong guess would leave that bill unpaid.
    vague = line.folded[title.start : title.end] == "statement"
    leads = title is line.words[0] and (title.kind == InvoiceKind.INVOICE or title.kind in PAPERWORK)
    if (
        stance == "mention"
        and large
        and not vague
        and (leads or title is line.words[-1] or title.kind == InvoiceKind.REMINDER)
    ):
        stance = "opens_line"
    elif stance == "mention" and title.kind in PAPERWORK:
        return frozenset()
    if stance == "caption" and title.kind == InvoiceKind.INVOICE:
        stance = "invoice_caption"
    return clues_that_hold(
        **{stance: True},
        large=large,
        says_more=title.kind != InvoiceKind.INVOICE and title.kind not in PAPERWORK,
        receipt=title.means(Term.RECEIPT),
        vague=vague,
        dunning=title.kind == InvoiceKind.INVOICE and stance in HEADINGS and _DUNNING.search(line.folded),
    )


def _stance(line: TextLine, title: Word) -> str | None:
    """How the word stands in its line: as a heading, in the caption of a number, or in passing."""
    at = line.words.index(title)
    plain = [
        word
        for word in line.words
        if not word.means(Term.TITLE, Term.NEUTRAL)
        and line.folded[word.start : word.end] not in _AND
        and not re.match(r"[-/_]?\d", line.text[word.end : word.end + 2])
    ]
    before, after = (
        [word for word in plain if word.end <= title.start],
        [word for word in plain if word.start >= title.end],
    )
    rest = line.folded[title.end :]
    if len(before) > 4 or (before and Caption(line.words, line).is_quoting(at)) or "not " in line.folded[: title.start]:
        return None
    numbered = any(word.means(Term.NUMBER) for word in (title, *after[:1], *before[-3:]))
    if not title.means(Term.TITLE) or (numbered and (before or ":" in rest or not re.search(r"\d", rest))):
        return "caption" if numbered else None
    if not before and not after and not re.search(r"[:\d]", rest):
        return "alone"
    goes_on = re.match(r" ?[(/]| [-–] |[\s:#.-]*(?:[a-z]{1,5} )?\S*\d", rest) or (after and after[0].means(Term.FROM))
    if not before and (not after or numbered or goes_on):
        return "opens_line"
    return "mention" if len(before) + len(after) <= 4 and not rest.endswith(".") else None


def _is_reference(page: PageLines, line: TextLine, title: Word, stance: str) -> bool:
    """Whether a title in ordinary type is an item, a column's heading, or the caption of another document's number."""
    row, right = page.row(line), page.right_of(line)
    if any(other.prices for other in row if other.left >= line.left):
        return True
    if stance == "mention":
        return title is not line.words[-1]
    if title.kind not in PAPERWORK:
        return False
    if stance == "alone":
        return len(row) > 2 or bool(right and right[0].figures and len(right[0].text) < 16)
    return (stance == "caption" and len(row) > 2) or (stance == "opens_line" and (":" in line.text or len(row) > 1))
