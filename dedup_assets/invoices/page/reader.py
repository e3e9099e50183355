"""Puts the fields of a file's pages together."""

import re
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from dedup_assets.invoices.amounts import to_minor
from dedup_assets.invoices.contents import InvoiceContents, pack
from dedup_assets.invoices.currencies import country_of_locale, decimals_of
from dedup_assets.invoices.invoice import Evidence, Invoice, InvoiceKind
from dedup_assets.invoices.page.accounts import read_accounts
from dedup_assets.invoices.page.cells import cells_of, zones_of
from dedup_assets.invoices.page.header import number_beside, only_date, read_date, read_number
from dedup_assets.invoices.page.layout import FieldValue, PageLines, is_mail, lay_out, shown_blocks
from dedup_assets.invoices.page.parties import read_parties
from dedup_assets.invoices.page.parts import ParsedPage, split
from dedup_assets.invoices.page.region import countries_in, date_order, read_currency, year_may_lead
from dedup_assets.invoices.page.titles import ALONE
from dedup_assets.invoices.page.totals import read_total
from dedup_assets.invoices.recognition import OPENING_PAGES
from dedup_assets.records import Structure
from dedup_assets.settings import Company
from dedup_assets.text.dates import DateOrder

_MAX_OPENING_LINES = 400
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
    stack = len(payables) > 1 or any(parsed.payable and parsed.holds_several() for parsed in part)
    everything = [parsed.page for each in parts for parsed in each]
    invoice = _read_part(part, everything, country_of_locale(locale))
    cut_short = shown_blocks(structure)[-1] is not structure.blocks[-1] and not is_mail(structure)
    if (structure.partial or cut_short) and invoice.total_minor is not None:
        invoice = replace(invoice, unsure=tuple(dict.fromkeys((*invoice.unsure, "total_minor"))))
    return replace(invoice, stack=stack)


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
    opening = [ParsedPage(page) for page in islice(pages, OPENING_PAGES)]
    if not any(parsed.opens_document for parsed in opening) or (is_mail(structure) and _only_mentions(opening[0])):
        return []
    if len(head) < len(blocks):
        opening, pages = [], lay_out(blocks)
    return split(chain(opening, map(ParsedPage, pages)))


def _only_mentions(mail: ParsedPage) -> bool:
    """Whether a mail is not headed as an invoice, or points to an attachment that might be the real one."""
    headed = bool(mail.titles) and mail.titles[0].weight >= ALONE
    return not (headed and mail.totals) or any(_ATTACHED.search(line.folded) for line in mail.page.lines)


def _read_part(part: list[ParsedPage], everything: list[PageLines], fallback: str | None) -> Invoice:
    first, pages = part[0], [parsed.page for parsed in part]
    lines = [line for page in pages for line in page.lines]
    parties = read_parties(first.page)
    # A supplier whose letterhead is a picture may still sign the last page.
    signed = read_parties(pages[-1]).supplier if parties.supplier is None and len(pages) > 1 else None
    countries = (
        countries_in(parties.supplier_lines)
        or countries_in([line for line in lines if line not in parties.buyer_lines])
        or countries_in(lines)
    )
    amounts = [amount for parsed in part for amount in parsed.amounts]
    marks = [figure.decimal_mark for line in lines for figure in line.prices]
    mark = max(".,", key=marks.count) if marks else None
    # The total shows the currency, and the currency says how to read the total's figure.
    rough = read_total(amounts, mark)
    currency = read_currency(pages, rough.value if rough else None, countries, fallback)
    code = currency.value if currency else None
    decimals = decimals_of(code)
    if decimals == 3:
        mark = mark or ("," if code in _COMMA_CURRENCIES else ".")
    total = read_total(amounts, mark if decimals else None)
    minor = to_minor(total.value.signed, decimals) if total else None
    dates = next((parsed.dates for parsed in part if parsed.dates), None) or only_date(first.page)
    order = date_order(lines, countries, code, fallback)
    readings: dict[str, FieldValue[Any] | None] = {
        "supplier": signed._replace(sure=False) if signed else parties.supplier,
        "number": read_number(first.numbers or number_beside(first.page, dates)),
        "issued_on": read_date(dates, order, year_may_lead(lines, countries)),
        "total_minor": FieldValue(minor, total.line, total.sure) if total and minor is not None else None,
        "currency": currency,
        "kind": first.kind or FieldValue(InvoiceKind.INVOICE, first.page.lines[0]),
    }
    known = {field: reading for field, reading in readings.items() if reading}
    header = [known[field].line for field in ("number", "issued_on") if field in known]
    zones = zones_of(part, header, parties.buyer_lines, total.line if total else None)
    evidence = Evidence(
        accounts=read_accounts(everything),
        ocr=any(line.scanned for page in everything for line in page.lines),
        wording=pack(InvoiceContents(cells_of(everything, zones), month_first=order is DateOrder.MONTH_FIRST)),
    )
    return Invoice(
        **{field: reading.value for field, reading in known.items()},
        places={field: reading.line.source for field, reading in known.items()},
        unsure=tuple(field for field, reading in known.items() if not reading.sure),
        evidence=evidence,
    )
