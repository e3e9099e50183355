"""Compares all that two invoices' files say beyond the six fields. Only what docs/invoices.md lists is ignored."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from msgspec import msgpack

from dedup_assets.invoices.comparison.einvoices import compare_page_with_xml, compare_xml, unprinted_values
from dedup_assets.invoices.comparison.pages import compare_pages
from dedup_assets.invoices.comparison.sides import InvoiceSide
from dedup_assets.invoices.contents import UNREAD_WRITING, InvoiceContents
from dedup_assets.invoices.invoice import Discrepancy, Invoice
from dedup_assets.invoices.spelling import compact, ocr_key
from dedup_assets.invoices.stamps import is_payment_link
from dedup_assets.text.folding import fold

_SCHEME = re.compile(r"^(?:https?://|mailto:|tel:)(?:www\.)?")


def compare_files(a: Invoice, b: Invoice) -> list[Discrepancy]:
    """The discrepancies between two files. Those that open a review come first."""
    return sorted(_compare_packed(msgpack.encode(a), msgpack.encode(b)), key=lambda each: each.review is None)


@lru_cache(maxsize=64)
def _compare_packed(one: bytes, other: bytes) -> tuple[Discrepancy, ...]:
    """Compares packed invoices, which can be hashed: the judge asks about one pair several times."""
    a, b = (msgpack.decode(each, type=Invoice) for each in (one, other))
    return tuple(dict.fromkeys(_compare(InvoiceSide(a), InvoiceSide(b, is_second=True))))


def _compare(a: InvoiceSide, b: InvoiceSide) -> Iterator[Discrepancy]:
    if a.invoice.fields_only or b.invoice.fields_only:
        yield Discrepancy("One is on the list of invoices already paid.", "already_paid")
    if a.invoice.stack or b.invoice.stack:
        yield Discrepancy("One file holds further invoices.", "stack")
    if conflicts := ", ".join(sorted({*a.invoice.conflicts, *b.invoice.conflicts})):
        yield Discrepancy(
            f"A page disagrees with its XML, its QR code or given fields on {conflicts}.", "page_disagrees"
        )
    yield from _extra_accounts(a, b)
    yield from _extra_accounts(b, a)
    first, second = a.contents, b.contents
    if not ((first.cells or first.values) and (second.cells or second.values)):
        yield Discrepancy("A file was not read as an invoice, so its words could not be compared.")
        return
    if first.values and second.values:
        yield from compare_xml(a, b)
    if first.cells and second.cells:
        yield from compare_pages(a, b)
    for ours, theirs in (a, b), (b, a):
        if ours.contents.cells and not theirs.contents.cells:
            yield from compare_page_with_xml(ours, theirs)
        elif theirs.contents.values and not ours.contents.values:
            yield from map(theirs.extra_value, unprinted_values(ours, theirs))
    yield from _compare_links(a, b)
    yield from _compare_transfers(a, b)
    if UNREAD_WRITING in (*first.unread, *second.unread):
        yield Discrepancy("A scan has writing that OCR could not read.")
    elif unread := {entry.partition(" ")[0] for entry in set(first.unread) ^ set(second.unread)}:
        attached = "attachment" in unread
        yield Discrepancy("They have different attachments." if attached else "They differ in something besides text.")
    elif not (a.scanned or b.scanned) and _verbatim(first) == _verbatim(second):
        # The proofs that come first would have joined these two, had they not seen something else.
        yield Discrepancy("Their words are the same, but something else differs, such as a stroke or a picture.")


def _extra_accounts(ours: InvoiceSide, theirs: InvoiceSide) -> Iterator[Discrepancy]:
    """Reports the accounts that the other file names nowhere. XML often gives only one of those that are printed."""
    spell = ocr_key if ours.scanned or theirs.scanned else str
    own, known = ({spell(compact(each)): each for each in side.invoice.evidence.accounts} for side in (ours, theirs))
    one_of_several = ours.contents.cells and not theirs.contents.cells and own.keys() & known
    if own.keys() <= known.keys() or not theirs.invoice.evidence.wording or one_of_several:
        return
    pieces = (each.text for pieces in (theirs.contents.cells, theirs.contents.values) for each in pieces)
    text = spell(compact("".join(pieces)))
    extra = [own[key] for key in own if key not in text and key not in known]
    if theirs.scanned and not theirs.contents.transfers:
        # The scan may have the same code, too blurred to decode.
        printed = compact("".join(cell.text for cell in ours.contents.cells)).upper()
        extra = [each for each in extra if each in printed or each not in " ".join(ours.contents.transfers)]
    yield from (ours.only("names the bank account", account, "other_bank_account") for account in extra)


def _compare_transfers(a: InvoiceSide, b: InvoiceSide) -> Iterator[Discrepancy]:
    """Reports payment codes that differ. A file in which none was decoded may still have them."""
    for ours, theirs in (a, b), (b, a):
        if theirs.contents.transfers:
            extra = (each for each in ours.contents.transfers if each not in theirs.contents.transfers)
            yield from (ours.only("has a QR code for", transfer) for transfer in extra)


def _compare_links(a: InvoiceSide, b: InvoiceSide) -> Iterator[Discrepancy]:
    """Reports the links that only one has. A changed one may lead to a payment. A scan or XML has lost none."""
    both_can_link = all(side.contents.cells and not side.scanned for side in (a, b))
    extra = _extra_links(a.contents, b.contents), _extra_links(b.contents, a.contents)
    for side, links in zip((a, b), extra, strict=True):
        for link in links:
            doubted = all(extra) or (both_can_link and is_payment_link(link))
            yield side.only("links to", link, "other_payment_link" if doubted else None)


def _extra_links(ours: InvoiceContents, theirs: InvoiceContents) -> list[str]:
    """The links that the other file neither has nor prints, which is all that printing leaves of a link."""
    words = (word for cell in theirs.cells for word in fold(cell.text).split() if "." in word)
    printed = {compact(_SCHEME.sub("", word)) for word in words}
    return [
        link for link in sorted({*ours.links} - {*theirs.links}) if compact(_SCHEME.sub("", fold(link))) not in printed
    ]


def _verbatim(contents: InvoiceContents) -> tuple[str, Counter[str]]:
    words = Counter(word for each in contents.cells or contents.values for word in each.text.split())
    return "" if contents.cells else contents.syntax, words
