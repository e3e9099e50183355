"""What kind of document a page says it is. A title is scored against the other documents that the page mentions."""

import re
from typing import NamedTuple

from dedup_assets.invoices.invoice import InvoiceKind
from dedup_assets.invoices.kinds import KIND_OF_TITLE
from dedup_assets.invoices.page.labels import Label
from dedup_assets.invoices.page.layout import FieldValue, PageLines, TextLine
from dedup_assets.invoices.page.vocabulary import NEUTRAL, QUOTING, Meaning
from dedup_assets.invoices.spelling import compact

PAPERWORK = frozenset({InvoiceKind.DELIVERY_NOTE, InvoiceKind.QUOTE, InvoiceKind.ORDER, InvoiceKind.STATEMENT})
"""Invoices refer to these all the time, so only a real heading makes a page one of them."""
MENTION, OPENING, ALONE, LARGE = 1, 2, 3, 2
_PRECEDENCE = "self_billed correction pro_forma reminder credit_note invoice".split()
_RANKS = {InvoiceKind(kind): rank for rank, kind in enumerate(_PRECEDENCE)}
"""Among titles of one weight, the kind that says more than `invoice` wins, and paperwork loses."""
_CODE = re.compile(r"\b[a-z]+\d+\b")
_AND = re.compile(r"\b(?:and|cum|und|et|y|en|e)\b")
_DUNNING = re.compile(
    r"overdue|past due|not (?:yet )?been paid|remains? unpaid|remind|erinner|mahn(?:ung|geb)|uberfallig|impaye|relance|"
    r"impagad|vencid[ao]|herinner|achterstall|sollecit|scadut|insolut"
)
_WORDS = re.compile(r"[^\W\d_]+")


class Title(NamedTuple):
    kind: InvoiceKind
    weight: int
    line: TextLine


def find_titles(page: PageLines) -> list[Title]:
    """The titles on the page, the most prominent first."""
    titles = [
        Title(label.kind, weight, line)
        for line, label in page.labelled(Meaning.TITLE, Meaning.NUMBER)
        if label.kind and (weight := _weight(page, line, label))
    ]
    for line in page.lines:
        letter_spaced = len(line.text) < 60 and line.text.count(" ") >= max(len(line.text) // 2 - 1, 3)
        if letter_spaced and (kind := KIND_OF_TITLE.get(compact(line.text))):
            titles.append(Title(kind, ALONE + LARGE, line))
    return sorted(titles, key=lambda title: (-title.weight, _RANKS.get(title.kind, len(_RANKS))))


def read_kind(page: PageLines, titles: list[Title]) -> FieldValue[InvoiceKind] | None:
    if not titles:
        return None
    best = titles[0]
    rivals = [title for title in titles if title.kind != best.kind and title.line is not best.line]
    # `Statement` heads many a bill, and a wrong guess would leave that bill unpaid.
    vague = compact(best.line.text) == "statement" or (best.weight == MENTION and best.kind != InvoiceKind.INVOICE)
    # A letter that asks for payment has the labels of the invoice that it quotes, but not its heading.
    vague = vague or (best.weight == MENTION and any(_DUNNING.search(line.folded) for line in page.lines))
    contested = any(_contests(rival, best) for rival in rivals)
    return FieldValue(best.kind, best.line, not vague and not contested)


def _contests(rival: Title, best: Title) -> bool:
    if rival.kind == InvoiceKind.INVOICE:
        return rival.weight >= ALONE and rival.weight >= best.weight and best.kind != InvoiceKind.CORRECTION
    if rival.kind in PAPERWORK:
        return rival.weight >= best.weight and best.weight < ALONE and rival.line.top < best.line.top
    return rival.weight >= min(ALONE, best.weight)


def _weight(page: PageLines, line: TextLine, label: Label) -> int:
    text = _without_other_titles(line, label)
    before = [word for word in _WORDS.findall(_CODE.sub("", text[: label.start])) if word not in NEUTRAL]
    rest = text[label.end :]
    after = [word for word in _WORDS.findall(rest) if word not in NEUTRAL]
    if len(before) > 4 or len(after) > 9 or (before and label.after in QUOTING) or "not" in before:
        return 0
    if before and label.kind in PAPERWORK:
        return 0
    row = page.row(line)
    large = page.is_large(line)
    if label.meaning is Meaning.NUMBER:
        weight = OPENING if ":" not in rest and any(map(str.isdigit, rest)) and not before else MENTION
    elif not before and not after and ":" not in rest and not any(map(str.isdigit, rest)):
        weight = ALONE
    elif not before and (not after or _goes_on_as_title(line, label)):
        weight = OPENING
    elif len(before) + len(after) <= 4 and not rest.rstrip().endswith("."):
        weight = MENTION
    else:
        return 0
    if label.kind != InvoiceKind.INVOICE and not large:
        priced = any(other.prices for other in row if other.left >= line.left)
        right = page.right_of(line)
        is_label = weight < ALONE or len(row) > 2 or bool(right and right[0].figures and len(right[0].text) < 16)
        heads_page = weight == OPENING and ":" not in line.text and len(row) == 1
        if priced or (label.kind in PAPERWORK and is_label and not heads_page):
            return 0
        if weight == MENTION and label.meaning is Meaning.TITLE and after:
            return 0
    return weight + LARGE * large


def _without_other_titles(line: TextLine, label: Label) -> str:
    """The line with its other titles blanked, so that in `Delivery note / Invoice` each stands alone."""
    text = line.folded
    for each in line.labels:
        if each is not label and each.meaning is Meaning.TITLE:
            text = text[: each.start].ljust(each.end) + text[each.end :]
    return _AND.sub(lambda match: " " * len(match[0]), text) if text != line.folded else text


def _goes_on_as_title(line: TextLine, label: Label) -> bool:
    """Whether a number or a title follows, as in `Invoice INV-7` or `Facture / Invoice`, but not `Reminder: pay`."""
    rest = line.folded[label.end :]
    another = any(each.kind or each.meaning is Meaning.SELLER for each in line.labels if each.start > label.start)
    return another or bool(re.match(r" ?[(/]|[\s:#.-]*(?:[a-z]{1,5} )?\S*\d", rest))
