"""Parts a file into the documents that it holds: an invoice, its delivery note, the next invoice of a stack."""

import re
from collections.abc import Iterable
from functools import cached_property

from dedup_assets.invoices.invoice import PAYABLE, InvoiceKind
from dedup_assets.invoices.numbers import skeleton
from dedup_assets.invoices.page.amount_labels import SUMS, Role
from dedup_assets.invoices.page.header import NAMED, OWN, PLAIN, find_issue_dates, find_numbers
from dedup_assets.invoices.page.layout import Page
from dedup_assets.invoices.page.parties import read_parties
from dedup_assets.invoices.page.sums import Amount, find_amounts
from dedup_assets.invoices.page.titles import ALONE, OPENING, PAPERWORK, find_titles, read_kind
from dedup_assets.invoices.suppliers import nearly_same

_LATER_PAGE = re.compile(
    r"\b(?:page|seite|blatt|pagina|pag|blad|strona|sida|side)\W{0,3}(?:[2-9]|\d\d)|continued|^[2-9] ?/ ?\d$"
)
_TIME = re.compile(r"\b\d\d?[:h]\d\d(?!\d)")
_MAX_PROSE_BEFORE = 900
"""Characters of running text above the title. An invoice comes to the point; a manual that shows one does not."""
_MAX_UNNUMBERED_LINES = 250


class Sheet:
    """One page, and what it says of itself."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.titles = find_titles(page)
        self.kind = read_kind(page, self.titles)
        kind = self.kind.value if self.kind else None
        self.numbers = find_numbers(page, kind, self.kind.line if self.kind else None)
        self.number = self.numbers[0] if self.numbers and self.numbers[0].rank >= PLAIN else None
        self.dates = find_issue_dates(page, kind, self.numbers[0] if self.numbers else None)
        self.titled = bool(self.titles) and self.titles[0].weight >= OPENING

    @cached_property
    def amounts(self) -> list[Amount]:
        return find_amounts(self.page)

    @property
    def totals(self) -> set[str]:
        return {amount.figure.digits for amount in self.amounts if amount.role in SUMS}

    @property
    def payable(self) -> bool:
        return self.kind is None or self.kind.value in PAYABLE or not self.kind.sure

    @property
    def continues(self) -> bool:
        """Whether it says that it is a later page."""
        carried = any(amount.role is Role.CARRIED for amount in self.amounts)
        return carried or any(_LATER_PAGE.search(line.folded) for line in self.page.lines)

    @cached_property
    def opens_document(self) -> bool:
        """Whether an invoice, or a document that could be taken for one, starts on this page."""
        if self.kind is None:
            return self._is_till_receipt()
        if self.kind.value in PAPERWORK:
            return any(each.kind == InvoiceKind.INVOICE for each in self.numbers) and self._comes_to_the_point()
        priced = any(amount.figure.decimal_mark or amount.role in SUMS for amount in self.amounts)
        if self.number:
            shown = (self.titled and (priced or bool(self.dates))) or (priced and bool(self.dates))
            # The total of a long invoice is pages away.
            shown = shown or (self.number.rank >= OWN and any(each.rank >= OWN for each in self.dates))
        elif self.titled and len(self.page.lines) < _MAX_UNNUMBERED_LINES:
            alone = self.titles[0].weight >= ALONE
            money = any(figure.decimal_mark for line in self.page.lines for figure in line.figures)
            # In a contract, `Invoices` heads a late section.
            on_top = all(self.titles[0].line.top < amount.line.top for amount in self.amounts)
            shown = on_top and sum(map(bool, (self.totals, self.dates, alone and money))) >= 2
        else:
            shown = self._is_till_receipt()
        return shown and self._comes_to_the_point()

    def _is_till_receipt(self) -> bool:
        """It needs no title: a total and two of a time of day, a number and the money handed over say enough."""
        if not (self.dates and len(self.page.lines) < _MAX_UNNUMBERED_LINES):
            return False
        timed = any(_TIME.search(line.text) for line in self.page.lines)
        tendered = any(amount.role is Role.TENDER and amount.figure.decimal_mark for amount in self.amounts)
        # A restaurant prints its numbered check before anything is paid.
        signs = timed + tendered + (self.number is not None)
        net = tendered and any(amount.role is Role.NET for amount in self.amounts)
        return signs >= 2 and (net or bool(self.totals)) and self._comes_to_the_point()

    def _comes_to_the_point(self) -> bool:
        anchors = [each.line.top for each in (self.kind, self.number) if each]
        top = min(anchors, default=self.page.lines[-1].top)
        prose = (line.text for line in self.page.lines if line.top < top and line.text.count(" ") >= 8)
        return sum(map(len, prose)) <= _MAX_PROSE_BEFORE

    def holds_several(self) -> bool:
        """Whether it shows invoices side by side or one under the other, each with its own number and total."""
        own = [each for each in self.numbers if each.rank >= NAMED and each.rank == self.numbers[0].rank]
        sums = [amount for amount in self.amounts if amount.role in SUMS]
        return len({skeleton(each.value or "") for each in own}) > 1 and len(sums) > 1


def split(sheets: Iterable[Sheet]) -> list[list[Sheet]]:
    parts: list[list[Sheet]] = []
    for sheet in sheets:
        if parts and not _starts_another(parts[-1], sheet):
            parts[-1].append(sheet)
        else:
            parts.append([sheet])
    return parts


def _other_issuer(first: Sheet, later: Sheet) -> bool:
    if later.continues or not first.totals:
        return False
    a, b = read_parties(first.page).supplier, read_parties(later.page).supplier
    return a is not None and b is not None and a.sure and b.sure and not nearly_same(a.value, b.value)


def _starts_another(part: list[Sheet], sheet: Sheet) -> bool:
    first = part[0]
    if not sheet.payable and sheet.titles[0].weight >= ALONE:
        return first.kind is None or first.kind.value != sheet.titles[0].kind
    if not sheet.opens_document:
        return False
    if not (first.opens_document and first.payable):
        return sheet.payable and (sheet.titled or not first.opens_document)
    if first.titled and sheet.titled and sheet.totals and _other_issuer(first, sheet):
        return True
    if first.number and sheet.number and first.number.value and sheet.number.value:
        if skeleton(first.number.value) != skeleton(sheet.number.value):
            return sheet.titled or sheet.number.rank >= first.number.rank
        if not sheet.titled:
            return False
    # Without numbers to go by, a fresh heading after a total starts a document if its date, kind or total is new.
    if not (sheet.totals and sheet.dates and first.dates):
        return False
    earlier = next((each.totals for each in reversed(part) if each.totals), None)
    if earlier is None:
        return False
    other_kind = sheet.titled and first.kind and sheet.kind and first.kind.value != sheet.kind.value
    other_day = not first.dates[0].written.readings & sheet.dates[0].written.readings
    return bool(other_kind or other_day or (earlier.isdisjoint(sheet.totals) and not sheet.continues))
