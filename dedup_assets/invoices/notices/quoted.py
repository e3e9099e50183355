"""Whether the invoices that a reminder, a statement or a mail is about are known."""

from collections.abc import Iterable

from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.notices.references import quoted_numbers, same_series
from dedup_assets.invoices.notices.wording import sentences_of
from dedup_assets.invoices.numbers import loose_key
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import LEGAL_FORMS, supplier_words
from dedup_assets.records import Structure

_MAX_NUMBERS = 500
_NAME_WORDS = 2


class QuotedInvoices:
    """All that could be an invoice's number in a file, and the text in which its supplier has to be named."""

    def __init__(self, structure: Structure, reading: Invoice | None) -> None:
        sentences = sentences_of(structure.blocks)
        own = [reading.number] if reading and reading.number else []
        self.numbers = list(dict.fromkeys([*own, *quoted_numbers(sentences)]))[:_MAX_NUMBERS]
        self._text = "".join(word for each in sentences for word in supplier_words(each.text))

    def are_among(self, invoices: Iterable[Invoice], *, since_first: bool = False) -> bool:
        """Whether it quotes one of these invoices, and no other of the same series.

        With `since_first`, numbers before the first known one pass: a statement also lists what was paid long ago.
        """
        keys = {loose_key(each.number) for each in invoices if each.number and self._names(each.supplier)}
        # A ledger may have keyed a number without its letters.
        known = [each for each in self.numbers if {loose_key(each), loose_key(_without_letters(each))} & keys]
        missing = [each for each in self.numbers if each not in known and any(same_series(each, k) for k in known)]
        first = min(map(_place_in_series, known), default=None)
        return first is not None and all(since_first and _place_in_series(each) < first for each in missing)

    def _names(self, supplier: str | None) -> bool:
        words = [word for word in supplier_words(supplier or "") if word not in LEGAL_FORMS and word != "the"]
        return bool(words) and compact("".join(words[:_NAME_WORDS])) in self._text


def _without_letters(number: str) -> str:
    return "".join(character for character in number if not character.isalpha())


def _place_in_series(number: str) -> tuple[int, str]:
    return len(number), number
