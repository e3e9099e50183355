"""Puts the fields of a file's pages together."""

import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TypeVar

from msgspec.structs import replace

from dedup_assets.invoices.amounts import to_minor
from dedup_assets.invoices.contents import InvoiceContents, pack
from dedup_assets.invoices.currencies import country_of_locale, decimals_of
from dedup_assets.invoices.invoice import Details, Evidence, Invoice, InvoiceKind
from dedup_assets.invoices.numbers import is_iban, normalise_number
from dedup_assets.invoices.page.cells import cells_of, zones_of
from dedup_assets.invoices.page.fields.accounts import read_accounts
from dedup_assets.invoices.page.fields.currency import read_currency
from dedup_assets.invoices.page.fields.dates import read_dates
from dedup_assets.invoices.page.fields.items import invoice_lines
from dedup_assets.invoices.page.fields.number import choose_number, read_order_number
from dedup_assets.invoices.page.fields.parties import read_parties
from dedup_assets.invoices.page.fields.tax_ids import read_tax_ids
from dedup_assets.invoices.page.fields.totals import Totals, read_totals
from dedup_assets.invoices.page.layout import PageLines, TextLine, is_mail, lay_out, readable_blocks, shown_blocks
from dedup_assets.invoices.page.parts import ParsedPage, split
from dedup_assets.invoices.page.region import countries_in
from dedup_assets.invoices.page.scoring import Candidate, FieldValue
from dedup_assets.invoices.recognition import opening_pages
from dedup_assets.records import Structure
from dedup_assets.settings import Company
from dedup_assets.text.dates import DateOrder

T = TypeVar("T")

_MAX_OPENING_LINES = 400
_HEADER_PAGES = 3
"""The number and the date are sought on so many of an invoice's pages."""
_MAX_COVER_PROSE = 3500
"""After more running text than this, an invoice may be an example in a manual or an exhibit to a contract."""
_ATTACHED = re.compile(r"attach|enclosed|anbei|anhang|anlage|ci-joint|piece jointe|adjunt|bijlage|bijgevoegd|allegat")
_COMMA_CURRENCIES = frozenset({"TND", "LYD"})


def read_pages(structure: Structure, locale: str | None, buyer: Company | None = None) -> Invoice | None:
    """The first payable document in the file, or else the first document that quotes an invoice."""
    parts = _parts(structure)
    documents = [part for part in parts if part[0].opens_document]
    if not any(parsed.titled or parsed.amounts for part in documents for parsed in part):
        return None
    payables = [part for part in documents if part[0].payable]
    part = (payables or documents)[0]
    everything = [parsed for each in parts for parsed in each]
    invoice = _read_part(
        part, [parsed.page for parsed in everything], country_of_locale(locale), buyer, structure.title
    )
    cut_short = structure.partial or readable_blocks(structure) < len(structure.blocks)
    buried = sum(parsed.prose_before for parsed in everything[: everything.index(part[0])]) > _MAX_COVER_PROSE
    doubted = ["total_minor"] * (cut_short and invoice.total_minor is not None) + ["kind"] * buried
    return replace(
        invoice,
        unsure=tuple(dict.fromkeys((*invoice.unsure, *doubted))),
        details=Details() if cut_short else invoice.details,
        stack=len(payables) > 1 or any(parsed.payable and parsed.holds_several() for parsed in part),
    )


def page_ranges(structure: Structure) -> list[tuple[int, int]]:
    """The first and last page of each invoice. Pages that are none stay with the invoice before them."""
    starts = [first.page.number for first, *_ in _parts(structure) if first.opens_document and first.payable]
    if len(starts) < 2:
        return []
    last = max(len(structure.page_sizes), structure.blocks[-1].page)
    return list(zip([1, *starts[1:]], [*(start - 1 for start in starts[1:]), last], strict=True))


def _parts(structure: Structure) -> list[list[ParsedPage]]:
    """The pages of each document. There are none unless one opens early: the rest of a manual is never looked at."""
    blocks = shown_blocks(structure)
    head = blocks if blocks and blocks[0].page else blocks[:_MAX_OPENING_LINES]
    pages = lay_out(head)
    opening = [ParsedPage(page, structure.title) for page in islice(pages, opening_pages(structure))]
    if not any(parsed.opens_document for parsed in opening) or (is_mail(structure) and _only_mentions(opening[0])):
        return []
    if len(head) < len(blocks):
        opening, pages = [], lay_out(blocks)
    return split(chain(opening, (ParsedPage(page, structure.title) for page in pages)))


def _only_mentions(mail: ParsedPage) -> bool:
    """Whether a mail is not headed as an invoice, or points to an attachment that might be the real one.

    What it says after its last amount counts only if it names the invoice: disclaimers speak of attachments too.
    """
    if not (mail.kind and mail.titled and mail.totals):
        return True
    itemised = len(mail.amounts) > 2
    if not ("alone" in mail.kind.clues or itemised):
        return True
    end = mail.amounts[-1].line.top
    pointing = (line for line in mail.page.lines if _ATTACHED.search(line.folded))
    return any(line.top < end or "pdf" in line.folded or any(word.kind for word in line.words) for line in pointing)


def _read_part(
    part: list[ParsedPage],
    everything: list[PageLines],
    locale_country: str | None,
    owner: Company | None,
    file_title: str,
) -> Invoice:
    first, pages = part[0], [parsed.page for parsed in part]
    lines = [line for page in pages for line in page.lines]
    parties = read_parties(pages, owner, file_title, first.kind is not None)
    countries = (
        countries_in(parties.supplier_lines)
        or countries_in(line for line in lines if line not in parties.buyer_lines)
        or countries_in(lines)
    )
    # The total shows the currency, and the currency says how to read the total's figure.
    mark = _decimal_mark(lines)
    totals = _totals(part, lines, mark)
    currency = read_currency(pages, totals.total.value if totals else None, countries, locale_country)
    code = currency.value if currency else None
    decimals = decimals_of(code)
    if decimals != 2:
        mark = (mark or ("," if code in _COMMA_CURRENCIES else ".")) if decimals else None
        totals = _totals(part, lines, mark)
    minor = to_minor(totals.total.value.signed, decimals) if totals else None
    header = part[:_HEADER_PAGES]
    number = choose_number(_pooled(parsed.numbers for parsed in header))
    printed = [each for parsed in header for each in parsed.dates]
    dates = read_dates(
        lines, printed, _pooled(parsed.issue_dates for parsed in header), countries, code, locale_country
    )
    untitled = FieldValue(InvoiceKind.INVOICE, lines[0], frozenset(), 0, sure=first.is_till_receipt)
    readings: dict[str, FieldValue[Any] | None] = {
        "supplier": parties.supplier,
        "number": number and _with_value(number, normalise_number(number.value.text)),
        "issued_on": dates.issued,
        "total_minor": totals and _with_value(totals.total, minor),
        "currency": currency,
        "kind": untitled
        if first.kind is None
        or (untitled.sure and "mention" in first.kind.clues and first.kind.value == untitled.value)
        else first.kind,
    }
    known = {field: reading for field, reading in readings.items() if reading}
    accounts = read_accounts(everything, parties.buyer_lines)
    supplier_id, buyer_id = read_tax_ids(pages, parties, owner)
    ocr = any(line.scanned for page in everything for line in page.lines)
    details = replace(
        _sums(totals, pages, mark, decimals) if totals and totals.total.sure else Details(),
        due_on=_if_sure(dates.due),
        order_number=_if_sure(read_order_number(first.page, first.codes)),
        bank_account=next((each for each in accounts[:1] if is_iban(each) or not (ocr or each[:2].isalpha())), None),
        supplier_tax_id=_if_sure(supplier_id),
        buyer=_if_sure(parties.buyer),
        buyer_tax_id=_if_sure(buyer_id),
    )
    heads = [known[field].line for field in ("number", "issued_on") if field in known]
    zones = zones_of(part, heads, parties.buyer_lines, totals.total.line if totals else None)
    contents = InvoiceContents(cells_of(everything, zones), month_first=dates.order is DateOrder.MONTH_FIRST)
    return Invoice(
        **{field: reading.value for field, reading in known.items()},
        places={field: reading.line.source for field, reading in known.items()},
        unsure=tuple(field for field, reading in known.items() if not reading.sure),
        details=details,
        receipt=first.is_receipt,
        evidence=Evidence(accounts=tuple(sorted(accounts)), ocr=ocr, wording=pack(contents)),
    )


def _pooled(pages: Iterable[list[Candidate[T]]]) -> list[Candidate[T]]:
    return [
        each._replace(clues=each.clues | {"later_page"}) if at else each
        for at, page in enumerate(pages)
        for each in page
    ]


def _with_value(reading: FieldValue[Any], value: T | None) -> FieldValue[T] | None:
    return None if value is None else reading._replace(value=value)


def _if_sure(reading: FieldValue[T] | None) -> T | None:
    return reading.value if reading and reading.sure else None


def _decimal_mark(lines: list[TextLine]) -> str | None:
    marks = [figure.decimal_mark for line in lines for figure in line.prices]
    return max(".,", key=marks.count) if marks else None


def _totals(part: list[ParsedPage], lines: list[TextLine], mark: str | None) -> Totals | None:
    amounts = [amount.valued(mark) for parsed in part for amount in parsed.amounts]
    return read_totals(amounts, lines)


def _sums(totals: Totals, pages: list[PageLines], mark: str | None, decimals: int) -> Details:
    sign = -1 if totals.total.value.signed < 0 else 1

    def minor(size: Decimal | None) -> int | None:
        return None if size is None else to_minor(sign * size, decimals)

    lines = invoice_lines(totals.items, pages, mark, decimals, sign) if totals.items else ()
    return Details(
        amount_due_minor=minor(totals.due), net_minor=minor(totals.net), tax_minor=minor(totals.tax), lines=lines
    )
