"""Blocking keys: the lookup keys of one invoice meet the index keys of every other that it may be, or refers to.

Each key holds a number, or a total with its time, so that the bills of one supplier do not meet each other. Many keys
have two sides. A part of a number is indexed as a part and looked up as a whole, for one, so it meets the whole number
but not the same part of every other.
"""

from collections.abc import Iterator

from dedup_assets.invoices.matching.evidence import NEAR_DAYS
from dedup_assets.invoices.matching.number_forms import NumberForms, number_forms
from dedup_assets.invoices.matching.relations import PAYMENT_DAYS
from dedup_assets.invoices.matching.traits import Traits
from dedup_assets.invoices.numbers import misreadings, skeleton

_PERIOD_DAYS = max(NEAR_DAYS, PAYMENT_DAYS)
_MOST_REFERENCES = 200


def blocking_keys(traits: Traits, *, indexing: bool) -> Iterator[str]:
    invoice, marks = traits.invoice, traits.supplier_marks
    contexts = marks if traits.total is None else [*marks, f"total {traits.total}"]
    numbers = [number_forms(each.number) for each in invoice.references[:_MOST_REFERENCES]]
    # A reminder must not hold up the invoice that it quotes, so it has only the keys of its references.
    takes_part = invoice.payable or invoice.receipt
    if traits.number and takes_part:
        numbers.append(traits.number)
    for number in numbers:
        yield from (f"{form} {context}" for form in _number_keys(number, indexing) for context in contexts)
    if takes_part and traits.total is not None:
        yield from _slip_keys(traits, indexing)
        yield from _sale_keys(traits, marks, indexing)


def neighbour_keys(traits: Traits) -> list[str]:
    """The index keys of the invoices with the same total and the number before or after."""
    return [f"serial {each} {traits.total}" for each in traits.number.neighbours()] if traits.number else []


def _number_keys(number: NumberForms, indexing: bool) -> list[str]:
    wholes, parts = [f"whole {each}" for each in number.spellings], number.unprefixed | number.unsuffixed
    if indexing:
        return wholes + [f"part {each}" for each in parts]
    return wholes + [f"part {each}" for each in number.spellings] + [f"whole {each}" for each in parts]


def _slip_keys(traits: Traits, indexing: bool) -> list[str]:
    """Keys that meet for one total and numbers of which one may be a slip for the other."""
    if not (number := traits.number):
        return []
    own, opposite = _sides(indexing)
    keys = [f"serial {number.serial}", f"scan {own} {skeleton(number.text)}"]
    keys += [f"digits {each}" for each in ([number.digits] if indexing else number.swaps())]
    if traits.number_is_scanned:
        keys += [f"scan {opposite} {each}" for each in misreadings(number.text)]
    return [f"{key} {traits.total}" for key in keys]


def _sale_keys(traits: Traits, marks: list[str], indexing: bool) -> Iterator[str]:
    """Keys that meet for one total and time, if order or wording is the same, or one has no number to go by."""
    if not traits.day:
        return
    if traits.order:
        yield f"order {traits.order} {traits.total} {traits.day}"
    if wording := traits.wording:
        yield f"{wording} {traits.total} {traits.day}"
    invoice, (own, opposite) = traits.invoice, _sides(indexing)
    period = traits.day.toordinal() // _PERIOD_DAYS
    # Only the rarer side reaches into the periods around it. Receipts do not meet each other that way.
    times = [f"{'receipt' if invoice.receipt else 'bill'} {own} {period}"]
    sought = ["bill", "receipt"] if not invoice.sure("number") else ["bill"] if invoice.receipt else []
    times += [f"{kind} {opposite} {each}" for kind in sought for each in (period - 1, period, period + 1)]
    yield from (f"{time} {traits.total} {mark}" for time in times for mark in marks)


def _sides(indexing: bool) -> tuple[str, str]:
    return ("filed", "sought") if indexing else ("sought", "filed")
