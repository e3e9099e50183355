"""One of two invoices under comparison, and the discrepancies that it can show against the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dedup_assets.invoices.comparison.words import WordToken, normalise_words
from dedup_assets.invoices.contents import InvoiceContents, PageCell, XmlValue, Zone, unpack
from dedup_assets.invoices.invoice import Discrepancy, Invoice
from dedup_assets.invoices.stamps import is_notice, is_payment_link, is_stamp

_REVIEW_OF_ZONE = {Zone.BUYER: "other_buyer", Zone.ITEMS: "other_lines"}
_LONGEST_QUOTE = 80


@dataclass
class InvoiceSide:
    invoice: Invoice
    is_second: bool = False

    @property
    def scanned(self) -> bool:
        return self.invoice.evidence.ocr

    @cached_property
    def contents(self) -> InvoiceContents:
        return unpack(self.invoice.evidence.wording)

    @cached_property
    def tokens(self) -> list[WordToken]:
        """The words of the pages."""
        return [
            WordToken(value, written, cell)
            for cell in self.contents.cells
            for value, written in normalise_words(cell.text, self.invoice.currency, self.contents.month_first)
        ]

    @cached_property
    def values(self) -> list[tuple[XmlValue, tuple[str, ...]]]:
        """Each value of the XML with its words, but for stamps and the invoice's own currency."""
        found = []
        for value in self.contents.values:
            words = tuple(word for word, _ in normalise_words(value.text, self.invoice.currency))
            if words and not is_stamp(words, value.text):
                found.append((value, words))
        return found

    def changed(self, own: str, other: str, zone: Zone, page: int = 0) -> Discrepancy:
        """Reports that each side says something else in one place."""
        first, second = texts = self._quotes(own, other)
        review = _REVIEW_OF_ZONE.get(zone, "other_reference")
        return Discrepancy(f"One says “{first}” where the other says “{second}”.", review, page or None, texts)

    def only(self, verb: str, text: str, review: str | None = None, page: int = 0) -> Discrepancy:
        """Reports a text that only this side has."""
        texts = self._quotes(text, "")
        return Discrepancy(f"Only one {verb} “{''.join(texts)}”.", review, page or None, texts)

    def notice(self, cells: Sequence[PageCell]) -> Discrepancy | None:
        """Reports the first notice or payment link among cells that only this side has."""
        for cell in cells:
            if is_notice(cell.text, enclosed=cell.zone is Zone.ENCLOSURE):
                return self.only("says", cell.text, "other_reference", cell.page)
            if is_payment_link(cell.text):
                return self.only("has the payment link", cell.text, "other_payment_link", cell.page)
        return None

    def extra_cells(self, cells: Sequence[PageCell]) -> Discrepancy:
        verb = "encloses" if cells[0].zone is Zone.ENCLOSURE else "says"
        return self.notice(cells) or self.only(verb, " ".join(cell.text for cell in cells), page=cells[0].page)

    def extra_value(self, value: XmlValue) -> Discrepancy:
        return self.notice([PageCell(value.text, page=0, row=0)]) or self.only(f"has {value.path}", value.text)

    def _quotes(self, own: str, other: str) -> tuple[str, str]:
        own, other = (
            text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}…" for text in (own, other)
        )
        return (other, own) if self.is_second else (own, other)
