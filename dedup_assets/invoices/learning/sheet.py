"""An invoice's lines as lessons see them: which belong to its form, and what they say without their values."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from dedup_assets.invoices.contents import Zone, unpack
from dedup_assets.invoices.currencies import IN_USE
from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.page.layout import PageLines, TextLine, lay_out, readable_blocks, shown_blocks
from dedup_assets.records import Structure
from dedup_assets.text.dates import MONTHS

_MAX_PAGES, _MAX_LINES = 20, 3_000
_MAX_GAP = 3
"""So many rows without a price may part two rows of one table."""
_TOKEN = re.compile(r"[^\s:#]+")
_LETTERS = re.compile(r"[^\W\d_]+")


class Sheet:
    """A file's lines, with what the page reader made of them."""

    def __init__(self, pages: list[PageLines], invoice: Invoice) -> None:
        self.pages, self.invoice = pages, invoice
        start = min((place.page or 0 for place in invoice.places.values()), default=0)
        self.first = next((page for page in pages if page.number >= start), pages[0])
        """The page on which the invoice starts."""

    @classmethod
    def of(cls, structure: Structure, invoice: Invoice) -> "Sheet | None":
        """None for a file that was not read whole, is very long, or is XML."""
        if structure.partial or readable_blocks(structure) < len(structure.blocks):
            return None
        pages = list(islice(lay_out(shown_blocks(structure)), _MAX_PAGES + 1))
        is_xml = structure.media_type.endswith("/xml")
        is_long = len(pages) > _MAX_PAGES or sum(len(page.lines) for page in pages) > _MAX_LINES
        return cls(pages, invoice) if pages and not (is_xml or is_long) else None

    def lines(self) -> Iterator[tuple[PageLines, TextLine]]:
        return ((page, line) for page in self.pages for line in page.lines)

    @cached_property
    def tables(self) -> list[range]:
        """The runs of rows with prices on the first page, by their positions in its `rows`."""
        runs: list[range] = []
        for at, row in enumerate(self.first.rows):
            if any(map(_is_amount, row)):
                joins = runs and at - runs[-1].stop <= _MAX_GAP
                runs.append(range(runs.pop().start if joins else at, at + 1))
        return runs

    @cached_property
    def form(self) -> list[TextLine]:
        """The first page's lines outside its tables of prices, from the top down."""
        in_tables = {at for table in self.tables for at in table}
        return [line for at, row in enumerate(self.first.rows) if at not in in_tables for line in row]

    @cached_property
    def buyer_texts(self) -> set[str]:
        return {cell.text for cell in unpack(self.invoice.evidence.wording).cells if cell.zone is Zone.BUYER}

    @cached_property
    def currency_signs(self) -> tuple[tuple[str, ...], ...]:
        """For each sign or code that it shows, the currencies for which that can stand."""
        signs = {codes for _, line in self.lines() for *_, codes in line.currencies if codes[0] in IN_USE}
        return tuple(sorted(signs))

    def is_where_read(self, field: str, line: TextLine) -> bool:
        place = self.invoice.places.get(field)
        return place is not None and place.box is not None and place == line.source


def fixed_words(folded: str) -> str:
    """The text without what changes from one invoice to the next: months, and any word with a digit in it."""
    plain = (token for token in _TOKEN.findall(folded) if not any(map(str.isdigit, token)))
    return " ".join(word for token in plain for word in _LETTERS.findall(token) if word not in MONTHS)


def _is_amount(line: TextLine) -> bool:
    return any(map(line.is_priced, line.figures))
