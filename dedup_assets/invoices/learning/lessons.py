"""Makes a lesson of an invoice: how its issuer is known, and where or what each of its fields is."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from msgspec import Struct

from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.invoices.invoice import FIELDS, PAYABLE, FieldOrigin, Invoice, InvoiceKind
from dedup_assets.invoices.learning import anchors
from dedup_assets.invoices.learning.anchors import Anchor, Spot
from dedup_assets.invoices.learning.letterhead import Letterhead
from dedup_assets.invoices.learning.sheet import Sheet
from dedup_assets.invoices.spelling import compact
from dedup_assets.text.dates import DateOrder

_OF_PRECEDENTS = ("supplier", "number", "issued_on", "currency")
"""A total or a kind that was sure before and is not now points to something that a person should see."""
_MAX_OCCURRENCES = 20


class Lesson(Struct, kw_only=True, omit_defaults=True):
    letterhead: Letterhead
    corrected: tuple[str, ...] = ()
    """The fields that a person has set or confirmed. On the others it only supports the reader."""
    misread: tuple[str, ...] = ()
    """Those of them where the reader was sure of another value."""
    supplier: str | None = None
    is_name_printed: bool = False
    currency: str | None = None
    currency_as_read: str | None = None
    currency_signs: tuple[tuple[str, ...], ...] = ()
    kind: InvoiceKind | None = None
    kind_as_read: InvoiceKind | None = None
    is_negative: bool = False
    anchors: dict[str, list[Anchor]] = {}
    """For the number, the date and the total."""
    number_shape: str = ""
    date_order: DateOrder | None = None
    decimal_mark: str | None = None

    def covers(self, field: str) -> bool:
        return field in self.anchors or getattr(self, field, None) is not None


def make_lesson(sheet: Sheet, right: Invoice) -> Lesson:
    """`right` is the sheet's invoice with a person's corrections, or as it was read if that is complete."""
    read = sheet.invoice
    by_person = [field for field, place in right.places.items() if place.origin is FieldOrigin.REVIEWER]
    known = {field for field in FIELDS if right.sure(field) and (field in by_person or field in _OF_PRECEDENTS)}
    lesson = Lesson(letterhead=Letterhead.of(sheet), is_negative=(read.total_minor or 0) < 0)
    if "supplier" in known:
        lesson.supplier, lesson.is_name_printed = right.supplier, is_printed(sheet, right.supplier or "")
    if "currency" in known:
        lesson.currency, lesson.currency_as_read = right.currency, read.currency
        lesson.currency_signs = sheet.currency_signs
    # To call a plain invoice something else is a remark on that one. And no lesson may hide an invoice from payables.
    if "kind" in known and right.kind in PAYABLE and not (read.sure("kind") and read.kind is InvoiceKind.INVOICE):
        lesson.kind, lesson.kind_as_read = right.kind, read.kind
    if "number" in known and right.number:
        lesson.number_shape = anchors.shape_of(right.number)
        _anchor(lesson, sheet, "number", right.number, anchors.numbers(sheet, lesson.number_shape))
    if "issued_on" in known and right.issued_on:
        lesson.date_order = _date_order(sheet, right.issued_on, by_person="issued_on" in by_person)
        _anchor(lesson, sheet, "issued_on", right.issued_on, anchors.dates(sheet, lesson.date_order))
    if "total_minor" in known and right.total_minor:
        total = Decimal(right.total_minor).scaleb(-decimals_of(right.currency))
        for lesson.decimal_mark in (None, ".", ","):
            if _anchor(lesson, sheet, "total_minor", total, anchors.amounts(sheet, lesson.decimal_mark)):
                break
    # A value that is nowhere on the page was the person's own knowledge, and says nothing of the next invoice.
    lesson.corrected = tuple(field for field in FIELDS if field in by_person and lesson.covers(field))
    believed = filter(read.sure, lesson.corrected)
    lesson.misread = tuple(field for field in believed if getattr(read, field) != getattr(right, field))
    return lesson


def is_printed(sheet: Sheet, name: str) -> bool:
    return any(compact(name) in compact(line.text) for _, line in sheet.lines())


def _anchor(lesson: Lesson, sheet: Sheet, field: str, value: object, candidates: Iterable[Spot]) -> bool:
    """Keeps the anchors that lead to the value and to no other. Which is the true one, only a later invoice shows."""
    spots = list(candidates)
    occurrences = [spot for spot in spots if spot.value == value][:_MAX_OCCURRENCES]
    if field == "total_minor":
        # The only item of an invoice without tax has the total's amount too.
        items = {line for table in sheet.tables if len(table) > 1 for line in sheet.first.rows[table.start]}
        occurrences = [spot for spot in occurrences if spot.line not in items] or occurrences
    else:
        occurrences = [spot for spot in occurrences if sheet.is_where_read(field, spot.line)] or occurrences
    possible = {anchors.anchor_of(sheet, spot): spot for spot in occurrences}
    clear = [anchor for anchor in possible if anchors.find(sheet, [anchor], spots)]
    # A sum whose caption stands twice may be the true total, and the one that is left only its subtotal.
    unclear = (spot for anchor, spot in possible.items() if anchor not in clear and (anchor.left or anchor.before))
    if not clear or (field == "total_minor" and any(map(_is_only_price, unclear))):
        return False
    lesson.anchors[field] = clear
    return True


def _is_only_price(spot: Spot) -> bool:
    return sum(len(line.prices) for line in spot.page.row(spot.line)) <= 1


def _date_order(sheet: Sheet, day: date, *, by_person: bool) -> DateOrder | None:
    """The order that the sheet's dates prove, or the only one that gives the day which a person has typed."""
    printed = [each for _, line in sheet.lines() for each in line.dates]
    if by_person and not any(day in each.readings for each in printed):
        return DateOrder.YEAR_FIRST
    orders = anchors.proven_orders(sheet)
    if by_person and not orders:
        ambiguous = [each for each in printed if len(each.readings) == 2]
        both = DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST
        orders = {order for order in both for each in ambiguous if each.resolve(order) == day}
    return orders.pop() if len(orders) == 1 else None
