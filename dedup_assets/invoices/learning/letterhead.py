"""Tells whether two invoices have one layout and one issuer.

Suppliers who use the same program share every caption. So the layout only nominates, and the issuer has to agree in all
that could tell two of them apart: accounts, tax ids, contacts, addresses and the first lines.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Self

from msgspec import Struct

from dedup_assets.invoices.learning.sheet import Sheet, fixed_words
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.spelling import compact

_HEAD_LINES = 3
_LEAST_SHARED = 0.6
"""Of the smaller form's lines, in one layout."""
_MAX_LINES, _MAX_LINE = 300, 300
_MAIL_OR_SITE = re.compile(r"(?<![\w.+-])(?:[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?:www\.|https?://)[\w-]+(?:\.[\w-]+)+)")
_LONG_NUMBER = re.compile(r"\d(?:[ ()./-]{0,2}\d){6,}")
_PHONE = re.compile(r"(?:^|\s)(?:\+\d|\(\d{2,5}\) ?\d)")
_ADDRESS = re.compile(
    r"(?:^|[,:·•] )\d[\d-]{0,5}[a-z]?,? [^\W\d]{2}"  # a house number or a postcode before a name
    r"|[^\W\d]{3}[.,]? \d{1,5} ?[a-z]?(?:,|$| [-·•])"  # or after one
    r"|\b[a-z]{1,2}\d[a-z\d]? \d[a-z][a-z\d]\b|\b[a-z]{2},? \d{4,5}\b|^\d{4} ?[a-z]{2} "
)
_OF_ISSUER = Term.CONTACT, Term.TAX_ID, Term.REGISTER
_OF_THIS_INVOICE = Term.NUMBER, Term.REFERENCE, Term.ORDER, Term.DOCUMENT, Term.INVOICE, Term.DUE, Term.OTHER

_Texts = tuple[str, ...]


class Letterhead(Struct, frozen=True, array_like=True):
    """What stays the same from one of a supplier's invoices to the next."""

    form: _Texts
    """The fixed words of each line outside the tables of prices."""
    head: _Texts
    """Those of the first lines, where a name may stand that the reader has missed."""
    opening: _Texts
    """Those of the lines above the prices, where a title may stand that the reader does not know."""
    accounts: _Texts
    tax_id: str | None
    marks: _Texts
    """Addresses, contacts and registration numbers."""
    buyer_marks: _Texts
    """Those of them that are, or may be, the buyer's."""

    @classmethod
    def of(cls, sheet: Sheet) -> Self:
        page, invoice = sheet.first, sheet.invoice
        form = {line: words for line in sheet.form[:_MAX_LINES] if (words := _caption_or_text(page, line))}
        untitled = [words for line, words in form.items() if not (line.dates or any(each.kind for each in line.words))]
        prices = page.rows[sheet.tables[-1].start][0].top if sheet.tables else float("inf")
        marks = [(line, mark) for line in page.lines[:_MAX_LINES] for mark in _marks(sheet, line)]
        buyers = _buyer_lines(sheet)
        return cls(
            form=_sorted(form.values()),
            head=tuple(untitled[:_HEAD_LINES]),
            opening=_sorted(words for line, words in form.items() if line.top < prices),
            accounts=_sorted(invoice.evidence.accounts),
            tax_id=invoice.details.supplier_tax_id,
            marks=_sorted(mark for _, mark in marks),
            buyer_marks=_sorted(mark for line, mark in marks if line in buyers),
        )

    @property
    def identifies(self) -> bool:
        """Whether it has anything that is the supplier's own. A letterhead that is one picture has not."""
        return bool(self.accounts or set(self.marks) - set(self.buyer_marks))

    def has_layout_of(self, other: "Letterhead") -> bool:
        shared = set(self.form) & set(other.form)
        return len(shared) >= _LEAST_SHARED * max(min(len(self.form), len(other.form)), 1)

    def has_issuer_of(self, other: "Letterhead") -> bool:
        if (self.accounts, self.tax_id) != (other.accounts, other.tax_id):
            return False
        # Goods go to changing addresses. Only an account shows that what the reader took for those is not the issuer's.
        tolerated = {*self.buyer_marks, *other.buyer_marks} if self.accounts else set()
        same_marks = set(self.marks) ^ set(other.marks) <= tolerated
        return same_marks and set(self.head) <= set(other.form) and set(other.head) <= set(self.form)


def _caption_or_text(page: PageLines, line: TextLine) -> str:
    """The line's fixed words. What follows a caption with a colon is a value, though it has no digit."""
    before = page.left_of(line)
    if before and before.text.endswith(":") and ":" not in line.text:
        return ""
    return fixed_words(line.folded[:_MAX_LINE].partition(": ")[0])


def _marks(sheet: Sheet, line: TextLine) -> Iterator[str]:
    text = line.folded[:_MAX_LINE]
    yield from _MAIL_OR_SITE.findall(text)
    number = compact(sheet.invoice.number or "")
    if not line.has_digits or line.dates or any(map(line.is_priced, line.figures)) or compact(text) == number:
        return
    before = sheet.first.left_of(line) if not fixed_words(text) else None
    words = [*line.words, *(before.words if before else ())]
    if _PHONE.search(text) or any(word.means(*_OF_ISSUER) for word in words):
        yield from map(compact, _LONG_NUMBER.findall(text))
    is_captioned = any(word.means(*_OF_THIS_INVOICE) or word.kind for word in words)
    if not is_captioned and line in sheet.form and _is_address(line):
        yield compact(text)


def _buyer_lines(sheet: Sheet) -> set[TextLine]:
    """A reader that finds no buyer may have taken it for the supplier, and the only address is then the buyer's."""
    lines = sheet.first.lines
    if sheet.buyer_texts:
        return {line for line in lines if line.text in sheet.buyer_texts}
    name = compact(sheet.invoice.supplier or "")
    named = next((line for line in lines if name and name in compact(line.text)), None)
    if named:
        return {named, *sheet.first.column(named, 6)}
    # A buyer's address has a name above it. One that has none belongs to the logo.
    buyers: set[TextLine] = set()
    for line in filter(_is_address, lines):
        if (over := sheet.first.above(line)) and (over in buyers or not _is_address(over)):
            buyers.add(line)
    return buyers


def _is_address(line: TextLine) -> bool:
    return bool(_ADDRESS.search(line.folded[:_MAX_LINE]))


def _sorted(texts: Iterable[str]) -> _Texts:
    return tuple(sorted(set(texts)))
