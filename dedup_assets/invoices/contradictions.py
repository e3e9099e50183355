"""What shows that two invoices with equal fields may still be two obligations."""

from collections.abc import Iterator

from dedup_assets.invoices.descriptions import described_differently
from dedup_assets.invoices.invoice import Evidence, Invoice
from dedup_assets.invoices.numbers import skeleton
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import nearly_same

_SPARE_PAGES = 2
"""A cover letter and a page of terms. More than these may be a document in its own right."""


def contradictions(a: Invoice, b: Invoice) -> Iterator[tuple[str, str]]:
    """A review's kind and a clause for each. Evidence that only one of the two has contradicts nothing."""
    if a.fields_only or b.fields_only:
        yield "already_paid", "one is on the list of invoices already paid"
    if a.stack or b.stack:
        yield "stack", "one file holds further invoices"
    if conflicts := sorted({*a.conflicts, *b.conflicts}):
        yield "page_disagrees", f"the page disagrees with the XML or the given fields on {', '.join(conflicts)}"
    one, other = a.evidence, b.evidence
    if _accounts_differ(one, other):
        yield "other_bank_account", "they name different bank accounts"
    if one.pages and other.pages and abs(one.pages - other.pages) > _SPARE_PAGES:
        yield "stack", "one file has several more pages"
    if _amounts_differ(one, other) or _items_differ(one, other):
        yield "other_lines", "their line amounts differ"
    elif described_differently(one, other):
        yield "other_lines", "they describe an item differently"
    if one.buyer and other.buyer and _buyers_differ(one.buyer, other.buyer, one.ocr or other.ocr):
        yield "other_buyer", "they are addressed to different buyers"
    spell = skeleton if one.ocr or other.ocr else compact
    for name in sorted(one.references.keys() & other.references.keys()):
        if set(map(spell, one.references[name])).isdisjoint(map(spell, other.references[name])):
            yield "other_reference", f"the {name} differs"


def _accounts_differ(a: Evidence, b: Evidence) -> bool:
    if not (a.accounts and b.accounts):
        return False
    spell = skeleton if a.ocr or b.ocr else compact
    in_a, in_b = ({spell(account) for account in each.accounts} for each in (a, b))
    # XML often gives one account of those printed, and OCR may miss one.
    return _differ(in_a, in_b, a.ocr or not a.printed_amounts, b.ocr or not b.printed_amounts)


def _amounts_differ(a: Evidence, b: Evidence) -> bool:
    if a.line_amounts and b.line_amounts:
        return a.line_amounts != b.line_amounts
    if a.printed_amounts and b.printed_amounts:
        return _differ(set(a.printed_amounts), set(b.printed_amounts), _may_lack(a, b), _may_lack(b, a))
    lines, printed = a.line_amounts or b.line_amounts, a.printed_amounts or b.printed_amounts
    return bool(printed) and not set(lines) <= set(printed)


def _items_differ(a: Evidence, b: Evidence) -> bool:
    return any(set(a.items[wording]).isdisjoint(b.items[wording]) for wording in a.items.keys() & b.items.keys())


def _may_lack(scan: Evidence, other: Evidence) -> bool:
    """OCR misses an amount here and there, but not a third of them, nor a page."""
    most = 3 * (len(scan.printed_amounts) + 1) >= 2 * len(other.printed_amounts)
    return scan.ocr and most and scan.priced_pages >= other.priced_pages


def _differ(a: set[str] | set[int], b: set[str] | set[int], a_may_lack: bool, b_may_lack: bool) -> bool:
    return not (a == b or (a_may_lack and a < b) or (b_may_lack and b < a))


def _buyers_differ(a: str, b: str, ocr: bool) -> bool:
    """Branches and flats are often told apart by a figure alone, so figures must agree however alike the names."""
    figures_a, figures_b = ("".join(filter(str.isdigit, name)) for name in (a, b))
    return not nearly_same(a, b) or (not ocr and figures_a != figures_b)
