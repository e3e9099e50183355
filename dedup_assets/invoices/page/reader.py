"""Puts the fields of a file's pages together."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from dedup_assets.invoices.amounts import to_minor
from dedup_assets.invoices.comparison.wording import Wording, pack
from dedup_assets.invoices.currencies import country_of_locale, decimals_of
from dedup_assets.invoices.dates import Order
from dedup_assets.invoices.invoice import Evidence, Invoice, InvoiceKind
from dedup_assets.invoices.page.accounts import read_accounts
from dedup_assets.invoices.page.cells import cells_of, zones_of
from dedup_assets.invoices.page.header import number_beside, only_date, read_date, read_number
from dedup_assets.invoices.page.layout import Page, Reading, lay_out
from dedup_assets.invoices.page.parties import Parties, read_parties
from dedup_assets.invoices.page.parts import Sheet, split
from dedup_assets.invoices.page.region import countries_in, date_order, read_currency, year_may_lead
from dedup_assets.invoices.page.sums import decimal_mark
from dedup_assets.invoices.page.titles import ALONE
from dedup_assets.invoices.page.totals import read_total
from dedup_assets.invoices.recognition import OPENING_PAGES
from dedup_assets.records import Block, Kind, Structure

MAX_LINES = 20_000
"""A line counts once more for each 200 characters. Of a longer file only this much is read, and its total is unsure."""
_MAX_OPENING_LINES = 400
_ATTACHED = re.compile(r"attach|enclosed|anbei|anhang|anlage|ci-joint|piece jointe|adjunt|bijlage|bijgevoegd|allegat")
_COMMA_CURRENCIES = frozenset({"TND", "LYD"})


def read_pages(structure: Structure, locale: str | None) -> Invoice | None:
    """The first payable document in the file, or else the first document that quotes an invoice."""
    blocks = shown_blocks(structure)
    parts = _parts(structure, blocks)
    documents = [part for part in parts if part[0].opens_document]
    if not any(sheet.titled or sheet.amounts for part in documents for sheet in part):
        return None
    payables = [part for part in documents if part[0].payable]
    part = (payables or documents)[0]
    stack = len(payables) > 1 or any(sheet.payable and sheet.holds_several() for sheet in part)
    everything = [sheet.page for each in parts for sheet in each]
    invoice = _read_part(part, everything, country_of_locale(locale))
    cut_short = blocks[-1] is not structure.blocks[-1] and not _is_mail(structure)
    if (structure.partial or cut_short) and invoice.total_minor is not None:
        invoice = replace(invoice, unsure=tuple(dict.fromkeys((*invoice.unsure, "total_minor"))))
    return replace(invoice, stack=stack)


def page_ranges(structure: Structure) -> list[tuple[int, int]]:
    """Pages that are no invoice stay with the invoice before them, so that every page is in one range."""
    parts = _parts(structure, shown_blocks(structure))
    starts = [part[0].page.number for part in parts if part[0].opens_document and part[0].payable]
    if len(starts) < 2:
        return []
    last = max(len(structure.page_sizes), structure.blocks[-1].page)
    return list(zip([1, *starts[1:]], [*(start - 1 for start in starts[1:]), last], strict=True))


def shown_blocks(structure: Structure) -> list[Block]:
    """A mail's subject and sender are not a title and a supplier."""
    blocks, room = [], MAX_LINES
    for block in structure.blocks:
        room -= block.text.count("\n") + 1 + len(block.text) // 200
        if room < 0:
            break
        if not (block.kind is Kind.FIELD and _is_mail(structure)):
            blocks.append(block)
    return blocks


def _parts(structure: Structure, blocks: list[Block]) -> list[list[Sheet]]:
    """Nothing, unless a document opens within the first pages: the rest of a manual is never looked at."""
    head = blocks if blocks and blocks[0].page else blocks[:_MAX_OPENING_LINES]
    pages: Iterator[Page] = lay_out(head)
    opening = [Sheet(page) for page in islice(pages, OPENING_PAGES)]
    if not any(sheet.opens_document for sheet in opening) or (_is_mail(structure) and _only_mentions(opening[0])):
        return []
    if len(head) < len(blocks):
        opening, pages = [], lay_out(blocks)
    return split(chain(opening, map(Sheet, pages)))


def _is_mail(structure: Structure) -> bool:
    return structure.media_type.startswith(("message/", "application/vnd.ms-outlook"))


def _only_mentions(mail: Sheet) -> bool:
    """A mail is itself an invoice if it is headed as one, and points to no attachment that might be the real thing."""
    headed = bool(mail.titles) and mail.titles[0].weight >= ALONE
    return not (headed and mail.totals) or any(_ATTACHED.search(line.folded) for line in mail.page.lines)


def _read_part(part: list[Sheet], everything: list[Page], home: str | None) -> Invoice:
    first, pages = part[0], [sheet.page for sheet in part]
    lines = [line for page in pages for line in page.lines]
    parties = _parties(pages)
    countries = (
        countries_in(parties.supplier_lines)
        or countries_in([line for line in lines if line not in parties.buyer_lines])
        or countries_in(lines)
    )
    amounts, mark = [amount for sheet in part for amount in sheet.amounts], decimal_mark(pages)
    # The total shows the currency, and the currency says how to read the total's figure.
    rough = read_total(amounts, 2, mark)
    currency = read_currency(pages, rough[1] if rough else None, countries, home)
    code = currency.value if currency else None
    decimals = decimals_of(code)
    if decimals == 3:
        mark = mark or ("," if code in _COMMA_CURRENCIES else ".")
    total = found[0] if (found := read_total(amounts, decimals, mark)) else None
    minor = to_minor(total.value, decimals) if total else None
    dates = next((sheet.dates for sheet in part if sheet.dates), None) or only_date(first.page)
    order = date_order(lines, countries, code, home)
    readings: dict[str, Reading[Any] | None] = {
        "supplier": parties.supplier,
        "number": read_number(first.numbers or number_beside(first.page, dates)),
        "issued_on": read_date(dates, order, year_may_lead(lines, countries)),
        "total_minor": Reading(minor, total.line, total.sure) if total and minor is not None else None,
        "currency": currency,
        "kind": first.kind or Reading(InvoiceKind.INVOICE, first.page.lines[0]),
    }
    known = {field: reading for field, reading in readings.items() if reading}
    header = [known[field].line for field in ("number", "issued_on") if field in known]
    zones = zones_of(part, header, parties.buyer_lines, total.line if total else None)
    evidence = Evidence(
        accounts=read_accounts(everything),
        ocr=any(line.scanned for page in everything for line in page.lines),
        wording=pack(Wording(cells_of(everything, zones), month_first=order is Order.MONTH_FIRST)),
    )
    return Invoice(
        **{field: reading.value for field, reading in known.items()},
        places={field: reading.line.place for field, reading in known.items()},
        unsure=tuple(field for field, reading in known.items() if not reading.sure),
        evidence=evidence,
    )


def _parties(pages: list[Page]) -> Parties:
    """A supplier whose letterhead is a picture may still sign the last page."""
    parties = read_parties(pages[0])
    if parties.supplier is None and len(pages) > 1 and (signed := read_parties(pages[-1]).supplier):
        return parties._replace(supplier=Reading(signed.value, signed.line, sure=False))
    return parties
