"""Splits a file into the documents that it holds: an invoice, its delivery note, the next invoice of a stack."""

import re
from collections.abc import Iterable
from functools import cached_property

from dedup_assets.invoices.invoice import PAYABLE
from dedup_assets.invoices.numbers import skeleton
from dedup_assets.invoices.page.fields import dates, number, titles
from dedup_assets.invoices.page.fields.parties import read_parties
from dedup_assets.invoices.page.layout import PageLines
from dedup_assets.invoices.page.scoring import SURE, Candidate, FieldValue, choose
from dedup_assets.invoices.page.sums import SUMS, Amount, Role, find_amounts
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.stamps import PAGE
from dedup_assets.invoices.suppliers import nearly_same
from dedup_assets.text.dates import DateMatch

_LATER_PAGE = re.compile(rf"\b(?:{'|'.join(PAGE)}|pag|side)\W{{0,3}}(?:[2-9]|\d\d)|continued|^[2-9] ?/ ?\d$")
_ON_CREDIT = re.compile(
    r"pago (?:en parcialidades|diferido)|metodo de pago\W+ppd\b|venta a credito|account sale|charged? to account|"
    r"(?:kauf|zahlung|zahlart:?) auf rechnung|paiement differe"
)
"""A till also prints sales that are still to be paid."""
_TIME = re.compile(r"\b\d\d?[:h]\d\d(?!\d)")
_MAX_PROSE_BEFORE = 900
"""Characters of running text above the title. An invoice comes to the point; a manual that shows one does not."""
_MAX_UNNUMBERED_LINES = 250


class ParsedPage:
    """One page with its candidates, and with the fields as they would be read from this page alone."""

    def __init__(self, page: PageLines, file_title: str = "") -> None:
        self.page = page
        self._file_title = file_title
        self.titles = titles.find_titles(page)
        self.kind = choose(self.titles, titles.WEIGHTS)
        self.titled = self.kind is not None and bool(self.kind.clues & titles.HEADINGS)

    @cached_property
    def codes(self) -> list[number.Code]:
        return number.find_codes(self.page)

    @cached_property
    def numbers(self) -> list[Candidate[number.Code]]:
        return number.number_candidates(self.page, self.codes, self.kind, self._file_title)

    @cached_property
    def number(self) -> FieldValue[number.Code] | None:
        found = number.choose_number(self.numbers)
        return found if found and found.score >= SURE - 2 else None

    @cached_property
    def dates(self) -> list[dates.PrintedDate]:
        return dates.printed_dates(self.page)

    @cached_property
    def issue_dates(self) -> list[Candidate[DateMatch]]:
        return dates.issue_candidates(self.page, self.dates, self.kind, self.number)

    @cached_property
    def date(self) -> FieldValue[DateMatch] | None:
        found = choose(self.issue_dates, dates.WEIGHTS)
        return found if found and found.score >= SURE - 2 else None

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
        return self._shows_invoice() and self.prose_before <= _MAX_PROSE_BEFORE

    def _shows_invoice(self) -> bool:
        if self.kind is None:
            return self.is_till_receipt or self._is_untitled_bill()
        if self.kind.value in titles.PAPERWORK:
            quotes_invoice = any(
                each.clues & {"of_an_invoice", "of_another_invoice"} and "in_list" not in each.clues
                for each in self.numbers
            )
            return quotes_invoice or (not self.kind.sure and any(each.role is Role.TAX for each in self.amounts))
        priced = any(amount.role is not Role.UNKNOWN for amount in self.amounts)
        if self.number:
            # The total of a long invoice is pages away.
            named = "of_this_document" in self.number.clues and self.date and self.date.score > SURE + 1
            return (
                bool(named) or sum(map(bool, (self.titled, priced or (self.titled and self.amounts), self.date))) >= 2
            )
        if self.titled and len(self.page.lines) < _MAX_UNNUMBERED_LINES:
            # In a contract, `Invoices` heads a late section.
            on_top = all(self.kind.line.top < amount.line.top for amount in self.amounts if amount.role in SUMS[:2])
            signs = (
                self.totals,
                self.date,
                "alone" in self.kind.clues and self.amounts,
                "large" in self.kind.clues and self.amounts,
            )
            return on_top and sum(map(bool, signs)) >= 2
        return self.is_till_receipt or self._is_untitled_bill()

    @property
    def is_receipt(self) -> bool:
        """Whether it calls itself a receipt, and not an invoice as well."""
        headings = [each for each in self.titles if each.clues & titles.HEADINGS] or self.titles
        if headings:
            return all("receipt" in each.clues for each in headings)
        return self.is_till_receipt and not any(_ON_CREDIT.search(line.folded) for line in self.page.lines)

    @cached_property
    def is_till_receipt(self) -> bool:
        """Whether it has a total and two of a time of day, a number and money handed over. It needs no title."""
        if len(self.page.lines) >= _MAX_UNNUMBERED_LINES or not self.dates:
            return False
        tendered = any(amount.role is Role.TENDER and amount.figure.decimal_mark for amount in self.amounts)
        net = tendered and any(amount.role is Role.NET for amount in self.amounts)
        if not (net or self.totals):
            return False
        timed = any(_TIME.search(line.text) for line in self.page.lines)
        # A restaurant prints its numbered check before anything is paid.
        return timed + tendered + (self.number is not None) >= 2 and self.date is not None

    def _is_untitled_bill(self) -> bool:
        """Whether it has a date and a total on a line of its own, and two further signs that it asks for payment."""
        if len(self.page.lines) >= _MAX_UNNUMBERED_LINES or not self.dates:
            return False
        roles = {amount.role for amount in self.amounts if len(amount.caption.words) < 6 and not amount.may_be_year}
        if roles.isdisjoint(SUMS):
            return False
        signs = (
            Role.TAX in roles,
            Role.DUE in roles or any(each.is_due for each in self.dates),
            any("called_number" in each.clues for each in self.numbers),
            any(word.means(Term.BANK, Term.BANK_CODE, Term.PAYEE) for line in self.page.lines for word in line.words),
            any(line.folded.startswith(("bill to", "billed to", "invoice to", "sold to")) for line in self.page.lines),
        )
        return sum(signs) >= 2

    @cached_property
    def prose_before(self) -> int:
        """The characters of running text above its title and number, or on the whole page if it has neither."""
        anchors = [each.line.top for each in (self.kind, self.kind and self.number) if each]
        top = min(anchors, default=self.amounts[-1].line.top if self.amounts else self.page.lines[-1].bottom)
        return sum(len(line.text) for line in self.page.lines if line.top < top and line.text.count(" ") >= 8)

    def holds_several(self) -> bool:
        """Whether it shows invoices side by side or one under the other, each with its own number and total."""
        best = self.number
        own = [
            each
            for each in self.numbers
            if best and each.clues - {"repeated", "in_file_title"} == best.clues - {"repeated", "in_file_title"}
        ]
        sums = [amount for amount in self.amounts if amount.role in SUMS]
        return (
            len({skeleton(each.value.text) for each in own if "of_this_document" in each.clues}) > 1 and len(sums) > 1
        )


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
    a, b = read_parties([first.page]).supplier, read_parties([later.page]).supplier
    return a is not None and b is not None and a.sure and b.sure and not nearly_same(a.value, b.value)


def _starts_another(part: list[ParsedPage], parsed: ParsedPage) -> bool:
    first = part[0]
    if parsed.kind and not parsed.payable and "alone" in parsed.kind.clues:
        return first.kind is None or first.kind.value != parsed.kind.value
    if not parsed.opens_document:
        return False
    if not (first.opens_document and first.payable):
        return parsed.payable and (
            parsed.titled or (not first.opens_document and (first.payable or parsed.kind is not None))
        )
    if parsed.kind is None and not parsed.is_till_receipt:
        return False
    if first.titled and parsed.titled and parsed.totals and _other_issuer(first, parsed):
        return True
    if first.number and parsed.number:
        if skeleton(first.number.value.text) != skeleton(parsed.number.value.text):
            return parsed.titled or parsed.number.score >= first.number.score - 1
        if not parsed.titled:
            return False
    # Without numbers to go by, a fresh heading after a total starts a document if its date, kind or total is new.
    if not (parsed.totals and parsed.date and first.date):
        return False
    earlier = next((each.totals for each in reversed(part) if each.totals), None)
    if earlier is None:
        return False
    other_kind = parsed.titled and first.kind and parsed.kind and first.kind.value != parsed.kind.value
    other_day = not first.date.value.readings & parsed.date.value.readings
    return bool(other_kind or other_day or (earlier.isdisjoint(parsed.totals) and not parsed.continues))
