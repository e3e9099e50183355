"""Compares all that two invoices' files say beyond the six fields. Only what docs/invoices.md lists is ignored."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from msgspec import msgpack

from dedup_assets.invoices.comparison.alignment import tokens_of
from dedup_assets.invoices.comparison.difference import Difference, only_in
from dedup_assets.invoices.comparison.einvoices import added, xml_differences
from dedup_assets.invoices.comparison.links import link_differences
from dedup_assets.invoices.comparison.pages import page_differences
from dedup_assets.invoices.comparison.printouts import printout_differences, unprinted_values
from dedup_assets.invoices.comparison.wording import Wording, unpack
from dedup_assets.invoices.comparison.words import shape
from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.spelling import compact


def beyond_fields(a: Invoice, b: Invoice) -> list[Difference]:
    """Those that open a review come first."""
    return sorted(
        [*_doubts(a, b), *_in_files(msgpack.encode(a), msgpack.encode(b))], key=lambda each: each.review is None
    )


@lru_cache(maxsize=64)
def _in_files(one: bytes, other: bytes) -> tuple[Difference, ...]:
    """Takes packed invoices, which can be hashed: the judge asks about one pair several times."""
    a, b = (msgpack.decode(each, type=Invoice) for each in (one, other))
    first, second = unpack(a.evidence.wording), unpack(b.evidence.wording)
    found = [*_new_accounts(0, a, first, b, second), *_new_accounts(1, b, second, a, first)]
    if (first.cells or first.values) and (second.cells or second.values):
        found += _in_wording(a, first, b, second)
    else:
        found.append(Difference("A file was not read as an invoice, so its words could not be compared."))
    return tuple(dict.fromkeys(found))


def _doubts(a: Invoice, b: Invoice) -> Iterator[Difference]:
    if a.fields_only or b.fields_only:
        yield Difference("One is on the list of invoices already paid.", "already_paid")
    if a.stack or b.stack:
        yield Difference("One file holds further invoices.", "stack")
    if conflicts := ", ".join(sorted({*a.conflicts, *b.conflicts})):
        yield Difference(f"A page disagrees with its XML or the given fields on {conflicts}.", "page_disagrees")


def _new_accounts(side: int, invoice: Invoice, own: Wording, other: Invoice, theirs: Wording) -> Iterator[Difference]:
    """Those that the other file names nowhere. XML often gives only one of the accounts that are printed."""
    spell = shape if invoice.evidence.ocr or other.evidence.ocr else str
    ours, known = ({spell(compact(each)) for each in one.evidence.accounts} for one in (invoice, other))
    if ours <= known or not other.evidence.wording or (own.cells and not theirs.cells and ours & known):
        return
    text = spell(compact("".join([*(cell.text for cell in theirs.cells), *(value.text for value in theirs.values)])))
    for account in invoice.evidence.accounts:
        if spell(compact(account)) not in text:
            yield only_in(side, "names the bank account", account, "other_bank_account")


def _in_wording(a: Invoice, first: Wording, b: Invoice, second: Wording) -> Iterator[Difference]:
    scanned = a.evidence.ocr or b.evidence.ocr
    if first.values and second.values:
        yield from xml_differences(first, second, a.currency)
    if first.cells and second.cells:
        yield from page_differences(a, first, b, second)
    for side, (invoice, printed, stated) in enumerate([(a, first, second), (b, second, first)]):
        if printed.cells and not stated.cells:
            yield from printout_differences(stated, invoice, printed, side)
        elif stated.values and not printed.values:
            tokens = tokens_of(printed, invoice.currency)
            yield from (added(1 - side, value) for value in unprinted_values(stated, invoice, tokens))
    yield from link_differences(first, second, both_can_link=bool(first.cells and second.cells and not scanned))
    if unread := sorted({entry.partition(" ")[0] for entry in set(first.unread) ^ set(second.unread)}):
        attached = "attachment" in unread
        yield Difference("They have different attachments." if attached else "They differ in something besides text.")
    elif not scanned and _verbatim(first) == _verbatim(second):
        # The proofs that come first would have joined these two, had they not seen something else.
        yield Difference("Their words are the same, but something else differs, such as a stroke or a picture.")


def _verbatim(wording: Wording) -> tuple[str, Counter[str]]:
    texts = [cell.text for cell in wording.cells] or [value.text for value in wording.values]
    return "" if wording.cells else wording.syntax, Counter(word for text in texts for word in text.split())
