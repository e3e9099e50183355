"""Scores the evidence that two invoices are one obligation, field by field.

A change of points can flag pairs that `blocking` does not find. Its property test then fails.
"""

from enum import Enum

from msgspec import Struct

from dedup_assets.invoices.matching.number_forms import NumberForms
from dedup_assets.invoices.matching.traits import Traits
from dedup_assets.invoices.numbers import misreadings, skeleton
from dedup_assets.invoices.spelling import compact

REVIEW_POINTS = 20
NEAR_DAYS = 27
"""Less than any month, so that monthly bills are never near each other."""
NUMBERING_RESTARTS_DAYS = 300
_TOTAL_POINTS, _LINES_POINTS, _DISTINCTIVE_POINTS = 8, 3, 2
_ORDER_POINTS = {True: 6, None: 0, False: -2}
_BILLED_TOGETHER = 10
"""Two equal sales that are billed on one day have numbers this close."""


class Grade(Enum):
    """How far a field agrees: its points, and a remark for the reviewer."""

    def __init__(self, points: int, remark: str) -> None:
        self.points, self.remark = points, remark


class SupplierGrade(Grade):
    SAME = 10, ""
    NAME = 8, "the names are nearly the same"
    TAX_ID = 8, "the tax id is the same"
    ACCOUNT = 8, "the bank account is the same"
    UNKNOWN = 1, "they may be the same"
    OTHER = -3, ""


class NumberGrade(Grade):
    SAME = 10, ""
    RESPELLED = 10, "only separators or leading zeros differ"
    UNPREFIXED = 10, "one lacks the prefix"
    SUFFIXED = 10, "one has a suffix"
    MISREAD = 6, "OCR may have misread one"
    SWAPPED = 6, "two digits are swapped"
    RELETTERED = 6, "only letters or the year differ"
    UNKNOWN = -2, "one is missing or may be misread"
    OTHER = -8, ""


class DateGrade(Grade):
    SAME = 6, ""
    POSTED = 6, "the later may be the day of posting"
    NEAR = 3, "they are less than a month apart"
    SWAPPED = 3, "day and month are swapped"
    UNKNOWN = 1, "one is missing or may be misread"
    YEAR = 0, "only the year differs"
    OTHER = 0, ""
    FAR = -8, "they are far apart"
    RESTARTED = -20, "the numbering has restarted"


ONE_SUPPLIER = frozenset({SupplierGrade.SAME, SupplierGrade.NAME, SupplierGrade.TAX_ID, SupplierGrade.ACCOUNT})
ONE_NUMBER = frozenset({NumberGrade.SAME, NumberGrade.RESPELLED, NumberGrade.UNPREFIXED})
_IN_PART = frozenset({NumberGrade.UNPREFIXED, NumberGrade.SUFFIXED})
_ONE_DAY = frozenset({DateGrade.SAME, DateGrade.POSTED})
_CLOSE = _ONE_DAY | {DateGrade.NEAR, DateGrade.SWAPPED, DateGrade.UNKNOWN}


class Agreement(Struct, frozen=True, kw_only=True):
    """How far two invoices agree. `total`, `order` and `lines` are None where one of the two lacks them."""

    supplier: SupplierGrade
    number: NumberGrade
    date: DateGrade
    total: bool | None
    order: bool | None
    lines: bool | None
    renumbered: bool
    """They read alike word for word but for their numbers, which lie apart. That counts as one order."""
    distinctive: bool
    """Both numbers are of a kind that suppliers seldom share."""
    may_restart: bool

    @property
    def points(self) -> int:
        points = self.supplier.points + self.number.points + self.date.points + _TOTAL_POINTS * bool(self.total)
        points += _DISTINCTIVE_POINTS * (self.distinctive and self.number.points > 0)
        # Recurring bills repeat their order and lines, so those count only within one day and total.
        if self.total and self.date is DateGrade.SAME:
            points += _ORDER_POINTS[self.renumbered or self.order] + _LINES_POINTS * bool(self.lines)
        return points

    @property
    def usual_in_a_run(self) -> bool:
        """Whether honest bills with one total and consecutive numbers agree like this."""
        may_differ = self.lines is False or (self.renumbered and not self.order)
        another_sale = self.number is NumberGrade.OTHER and may_differ
        return another_sale or self.number is NumberGrade.SWAPPED or (self.date is DateGrade.YEAR and self.may_restart)


def agreement(a: Traits, b: Traits) -> Agreement:
    numbers = [each for each in (a.number, b.number) if each]
    distinctive, may_restart = all(each.distinctive for each in numbers), any(each.may_restart for each in numbers)
    supplier, day, total = grade_suppliers(a, b), grade_dates(a, b, may_restart=may_restart), _equal(a.total, b.total)
    number = _grade_own_numbers(a, b, day if total else DateGrade.OTHER)
    # Two suppliers that count from 1 in different styles have not shortened each other's numbers. A clerk may have.
    keyed = a.invoice.fields_only or b.invoice.fields_only
    if supplier is SupplierGrade.OTHER and number in _IN_PART and not (distinctive or keyed):
        number = NumberGrade.OTHER
    return Agreement(
        supplier=supplier,
        number=number,
        date=day,
        total=total,
        order=_equal(a.order, b.order),
        lines=_equal(_lines(a), _lines(b)),
        renumbered=number is NumberGrade.OTHER and day is DateGrade.SAME and bool(total) and _is_renumbered(a, b),
        distinctive=distinctive,
        may_restart=may_restart,
    )


def grade_suppliers(a: Traits, b: Traits) -> SupplierGrade:
    if (a.vendor and a.vendor == b.vendor) or any(x.key == y.key for x in a.names for y in b.names):
        return SupplierGrade.SAME
    if a.tax_ids & b.tax_ids:
        return SupplierGrade.TAX_ID
    # Ids of two lengths may be of two registers, and so of one firm.
    if not any(len(x) == len(y) for x in a.tax_ids for y in b.tax_ids):
        if any(x.resembles(y) for x in a.names for y in b.names):
            return SupplierGrade.NAME
        if a.accounts & b.accounts:
            return SupplierGrade.ACCOUNT
    named = all(each.names and "supplier" not in each.invoice.unsure for each in (a, b))
    return SupplierGrade.OTHER if named or (a.vendor and b.vendor) else SupplierGrade.UNKNOWN


def grade_numbers(a: NumberForms, b: NumberForms) -> NumberGrade:
    """Whether one number is the other, in full or in part."""
    if a.text == b.text:
        return NumberGrade.SAME
    if a.spellings & b.spellings:
        regrouped = len(a.runs) == len(b.runs) and a.runs != b.runs  # `1/12` is not `11/2`.
        return NumberGrade.OTHER if regrouped else NumberGrade.RESPELLED
    if a.spellings & b.unsuffixed or b.spellings & a.unsuffixed:
        return NumberGrade.SUFFIXED
    if a.spellings & b.unprefixed or b.spellings & a.unprefixed:
        return NumberGrade.UNPREFIXED
    return NumberGrade.OTHER


def grade_dates(a: Traits, b: Traits, *, may_restart: bool) -> DateGrade:
    if a.day and a.day == b.day:
        return DateGrade.SAME
    if not (a.day and b.day) or "issued_on" in a.invoice.unsure or "issued_on" in b.invoice.unsure:
        return DateGrade.UNKNOWN
    first, last = (a, b) if a.day < b.day else (b, a)
    days = abs((a.day - b.day).days)
    if days <= NEAR_DAYS:
        # Between two rows of history, only a date that is known to be a posting's stands out.
        is_posted = last.invoice.date_is_posting if first.may_be_posted else last.may_be_posted
        return DateGrade.POSTED if is_posted and not first.invoice.date_is_posting else DateGrade.NEAR
    if (a.day.year, a.day.month, a.day.day) == (b.day.year, b.day.day, b.day.month):
        return DateGrade.SWAPPED
    if days <= NUMBERING_RESTARTS_DAYS:
        return DateGrade.OTHER
    if (a.day.month, a.day.day) == (b.day.month, b.day.day) and (a.total == b.total or not may_restart):
        return DateGrade.YEAR
    return DateGrade.RESTARTED if may_restart else DateGrade.FAR


def _grade_own_numbers(a: Traits, b: Traits, sale: DateGrade) -> NumberGrade:
    """`sale` is how the dates agree if the totals do. Any sequence has numbers that look like slips of each other."""
    if not (a.number and b.number):
        return NumberGrade.UNKNOWN
    if (grade := grade_numbers(a.number, b.number)) is not NumberGrade.OTHER:
        return grade
    if sale in _ONE_DAY and (_may_be_misread(a, b.number) or _may_be_misread(b, a.number)):
        return NumberGrade.MISREAD
    if sale in _CLOSE and a.number.digits and a.number.serial == b.number.serial:
        return NumberGrade.RELETTERED
    if sale in _CLOSE and a.number.digits in b.number.swaps():
        return NumberGrade.SWAPPED
    return NumberGrade.OTHER if a.invoice.sure("number") and b.invoice.sure("number") else NumberGrade.UNKNOWN


def _is_renumbered(a: Traits, b: Traits) -> bool:
    serials = [int(each.number.serial) for each in (a, b) if each.number and each.number.serial]
    return len(serials) == 2 and abs(serials[0] - serials[1]) > _BILLED_TOGETHER and bool(_equal(a.wording, b.wording))


def _may_be_misread(scan: Traits, number: NumberForms) -> bool:
    return scan.number_is_scanned and skeleton(number.text) in misreadings(scan.invoice.number or "")


def _lines(traits: Traits) -> list[tuple[str, int]] | None:
    return sorted((compact(line.description), abs(line.amount_minor)) for line in traits.invoice.details.lines) or None


def _equal(one: object, other: object) -> bool | None:
    return None if one is None or other is None else one == other
