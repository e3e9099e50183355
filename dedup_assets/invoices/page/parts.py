"""Splits a file into the documents that it holds: an invoice, its delivery note, the next invoice of a stack."""

import re
from collections.abc import Iterable
from functools import cached_property

from dedup_assets.invoices.invoice import PAYABLE, InvoiceKind
from dedup_assets.invoices.numbers import skeleton
from dedup_assets.invoices.page.amount_labels import SUMS, Role
from dedup_assets.invoices.page.header import NAMED, OWN, PLAIN, find_issue_dates, find_numbers
from dedup_assets.invoices.page.layout import PageLines
from dedup_assets.invoices.page.parties import read_parties
from dedup_assets.invoices.page.sums import Amount, find_amounts
from dedup_assets.invoices.page.titles import ALONE, OPENING, PAPERWORK, find_titles, read_kind
from dedup_assets.invoices.stamps import PAGE
from dedup_assets.invoices.suppliers import nearly_same

_LATER_PAGE = re.compile(rf"\b(?:{'|'.join(PAGE)}|pag|side)\W{{0,3}}(?:[2-9]|\d\d)|continued|^[2-9] ?/ ?\d$")
_TIME = re.compile(r"\b\d\d?[:h]\d\d(?!\d)")
_MAX_PROSE_BEFORE = 900
"""Characters of running text above the title. An invoice comes to the point; a manual that shows one does not."""
_MAX_UNNUMBERED_LINES = 250


class ParsedPage:
    """One page with the titles, numbers, dates and amounts that were found on it."""

    def __init__(self, page: PageLines) -> None:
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
            return self._is_till_receipt() and self._has_little_prose()
        if self.kind.value in PAPERWORK:
            return any(each.kind == InvoiceKind.INVOICE for each in self.numbers) and self._has_little_prose()
        priced = any(amount.figure.decimal_mark or amount.role in SUMS for amount in self.amounts)
        if self.number:
            shown = (self.titled and (priced or bool(self.dates))) or (priced and bool(self.dates))
            # The total of a long invoice is pages away.
            shown = shown or (self.number.rank >= OWN and any(each.rank >= OWN for each in self.dates))
        elif self.titled and len(self.page.lines) < _MAX_UNNUMBERED_LINES:
            alone = self.titles[0].weight >= ALONE
            money = any(line.prices for line in self.page.lines)
            # In a contract, `Invoices` heads a late section.
            on_top = all(self.titles[0].line.top < amount.line.top for amount in self.amounts)
            shown = on_top and sum(map(bool, (self.totals, self.dates, alone and money))) >= 2
        else:
            shown = self._is_till_receipt()
        return shown and self._has_little_prose()

    def _is_till_receipt(self) -> bool:
        """Whether it has a total and two of a time of day, a number and money handed over. It needs no title."""
        if not (self.dates and len(self.page.lines) < _MAX_UNNUMBERED_LINES):
            return False
        timed = any(_TIME.search(line.text) for line in self.page.lines)
        tendered = any(amount.role is Role.TENDER and amount.figure.decimal_mark for amount in self.amounts)
        # A restaurant prints its numbered check before anything is paid.
        signs = timed + tendered + (self.number is not None)
        net = tendered and any(amount.role is Role.NET for amount in self.amounts)
        return signs >= 2 and (net or bool(self.totals))

    def _has_little_prose(self) -> bool:
        anchors = [each.line.top for each in (self.kind, self.number) if each]
        top = min(anchors, default=self.page.lines[-1].top)
        prose = (line.text for line in self.page.lines if line.top < top and line.text.count(" ") >= 8)
        return sum(map(len, prose)) <= _MAX_PROSE_BEFORE

    def holds_several(self) -> bool:
        """Whether it shows invoices side by side or one under the other, each with its own number and total."""
        own = [each for each in self.numbers if each.rank >= NAMED and each.rank == self.numbers[0].rank]
        sums = [amount for amount in self.amounts if amount.role in SUMS]
        return len({skeleton(each.value or "") for each in own}) > 1 and len(sums) > 1


def split(pages: Iterable[ParsedPage]) -> list[list[ParsedPage]]:
    parts: list[list[ParsedPage]] = []
    for parsed in pages:
        if parts and not _starts_another(parts[-1], parsed):
            parts[-1].append(parsed)
        else:
            parts.append([parsed])
    return parts


def _other_issuer(first: ParsedPage, later: ParsedPage) -> bool:
    if later.continues or not first.totals:
        return False
    a, b = read_parties(first.page).supplier, read_parties(later.page).supplier
    return a is not None and b is not None and a.sure and b.sure and not nearly_same(a.value, b.value)


def _starts_another(part: list[ParsedPage], parsed: ParsedPage) -> bool:
    first = part[0]
    if not parsed.payable and parsed.titles[0].weight >= ALONE:
        return first.kind is None or first.kind.value != parsed.titles[0].kind
    if not parsed.opens_document:
        return False
    if not (first.opens_document and first.payable):
        return parsed.payable and (parsed.titled or not first.opens_document)
    if first.titled and parsed.titled and parsed.totals and _other_issuer(first, parsed):
        return True
    if first.number and parsed.number and first.number.value and parsed.number.value:
        if skeleton(first.number.value) != skeleton(parsed.number.value):
            return parsed.titled or parsed.number.rank >= first.number.rank
        if not parsed.titled:
            return False
    # Without numbers to go by, a fresh heading after a total starts a document if its date, kind or total is new.
    if not (parsed.totals and parsed.dates and first.dates):
        return False
    earlier = next((each.totals for each in reversed(part) if each.totals), None)
    if earlier is None:
        return False
    other_kind = parsed.titled and first.kind and parsed.kind and first.kind.value != parsed.kind.value
    other_day = not first.dates[0].written.readings & parsed.dates[0].written.readings
    return bool(other_kind or other_day or (earlier.isdisjoint(parsed.totals) and not parsed.continues))
