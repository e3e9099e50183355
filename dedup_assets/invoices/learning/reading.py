"""Applies lessons to an invoice. A field is taken only if all the lessons that speak of it agree."""

from collections.abc import Mapping
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from dedup_assets.invoices.amounts import to_minor
from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.invoices.invoice import FieldOrigin, FieldSource
from dedup_assets.invoices.learning import anchors
from dedup_assets.invoices.learning.learned import Learned
from dedup_assets.invoices.learning.lessons import Lesson, is_printed
from dedup_assets.invoices.learning.letterhead import Letterhead
from dedup_assets.invoices.learning.sheet import Sheet
from dedup_assets.invoices.suppliers import normalise_supplier

_ORDER = ("supplier", "number", "issued_on", "currency", "total_minor", "kind")
"""The currency says how many decimals the total has."""
_MOST_CORRECTIONS = 10
"""Of one field in one issuer's layout, only the latest count."""
_FROM_PAGE = FieldOrigin.PAGE, FieldOrigin.OCR
_NOWHERE = FieldSource(FieldOrigin.LEARNED)


class _Answer(NamedTuple):
    value: Any
    place: FieldSource = _NOWHERE


def read_by_lessons(sheet: Sheet, lessons: Mapping[int, Lesson]) -> Learned | None:
    """What the lessons change in the sheet's invoice, if anything. They are keyed by document, the newest first."""
    reader = _LessonReader(sheet, lessons)
    for field in _ORDER:
        place = sheet.invoice.places.get(field)
        if place is None or place.origin in _FROM_PAGE:
            reader.read(field)
    return reader.result()


class _LessonReader:
    def __init__(self, sheet: Sheet, lessons: Mapping[int, Lesson]) -> None:
        self._sheet, self._invoice, self._letterhead = sheet, sheet.invoice, Letterhead.of(sheet)
        self._alike = {key: each for key, each in lessons.items() if each.letterhead.has_layout_of(self._letterhead)}
        self._fitting = {key: each for key, each in self._alike.items() if self._has_issuer_of(each)}
        self._answers: dict[str, _Answer] = {}
        self._doubted: list[str] = []
        self._teachers: set[int] = set()

    def read(self, field: str) -> None:
        """A person's word counts before the reader's, and that before an earlier invoice's."""
        corrections = ((key, each) for key, each in self._fitting.items() if field in each.corrected)
        if taught := dict(islice(corrections, _MOST_CORRECTIONS)):
            self._follow_people(field, taught)
        elif warning := [key for key, each in self._alike.items() if field in each.misread]:
            # The reader names the same supplier as on an invoice of this layout that it got wrong.
            self._doubt(field, warning)
        elif not self._invoice.sure(field):
            self._follow_precedents(field)

    def result(self) -> Learned | None:
        read = self._invoice
        if "currency" in self._answers and "total_minor" not in self._answers and read.total_minor is not None:
            total = Decimal(read.total_minor).scaleb(-decimals_of(read.currency))
            minor = to_minor(total, decimals_of(self._answers["currency"].value))
            if minor != read.total_minor:
                self._answers["total_minor"] = _Answer(minor, read.places.get("total_minor", _NOWHERE))
                self._doubted += ["total_minor"] * ("total_minor" in read.unsure)
        if not (self._answers or self._doubted):
            return None
        return Learned(
            **{field: answer.value for field, answer in self._answers.items()},
            places={field: answer.place for field, answer in self._answers.items()},
            doubted=tuple(self._doubted),
            teachers=tuple(sorted(self._teachers)),
        )

    def _follow_people(self, field: str, taught: Mapping[int, Lesson]) -> None:
        answers = self._ask(field, taught)
        misread = [key for key, each in taught.items() if field in each.misread]
        if (answer := _agreed(field, answers)) is None:
            # Another title or another currency sign makes another kind or currency, on which the reader is believed.
            if answers or field not in ("kind", "currency"):
                self._doubt(field, list(answers) or misread)
        elif not self._invoice.sure(field):
            self._take(field, answer, answers)
        elif answer.value != getattr(self._invoice, field):
            self._take(field, answer, answers)
            # Sums that add up outweigh one correction, which may have been an exception.
            details = self._invoice.details
            adds_up = field == "total_minor" and details.tax_minor and details.net_minor
            if len(answers.keys() & misread) < (2 if adds_up else 1):
                self._doubted.append(field)

    def _follow_precedents(self, field: str) -> None:
        """Fills a gap, or confirms the reader's guess. Of a date that has two readings, it may choose the other."""
        answers = self._ask(field, {key: each for key, each in self._fitting.items() if each.covers(field)})
        if (answer := _agreed(field, answers)) is None:
            return
        guess = getattr(self._invoice, field)
        same_day = field == "issued_on" and guess and {guess.day, guess.month} == {answer.value.day, answer.value.month}
        if guess is None or same_day or _key(field, guess) == _key(field, answer.value):
            self._take(field, answer, answers)

    def _take(self, field: str, answer: _Answer, teachers: Mapping[int, _Answer]) -> None:
        self._answers[field] = answer
        self._teachers.update(teachers)

    def _doubt(self, field: str, teachers: list[int]) -> None:
        if teachers and self._invoice.sure(field):
            self._doubted.append(field)
            self._teachers.update(teachers)

    def _has_issuer_of(self, lesson: Lesson) -> bool:
        named = lesson.is_name_printed and is_printed(self._sheet, lesson.supplier or "")
        is_known = named if lesson.is_name_printed else lesson.letterhead.identifies
        return is_known and lesson.letterhead.has_issuer_of(self._letterhead)

    def _ask(self, field: str, lessons: Mapping[int, Lesson]) -> dict[int, _Answer]:
        return {key: answer for key, each in lessons.items() if (answer := self._answer(field, each))}

    def _answer(self, field: str, lesson: Lesson) -> _Answer | None:
        sheet, read = self._sheet, self._invoice
        if field == "supplier":
            return _Answer(lesson.supplier)
        if field == "currency":
            signs = sheet.currency_signs
            as_before = (signs, read.currency) == (lesson.currency_signs, lesson.currency_as_read)
            fits = not read.sure(field) and signs and all(lesson.currency in codes for codes in signs)
            return _Answer(lesson.currency) if as_before or fits else None
        if field == "kind":
            as_before = (read.kind, (read.total_minor or 0) < 0) == (lesson.kind_as_read, lesson.is_negative)
            same_title = self._letterhead.opening == lesson.letterhead.opening
            return _Answer(lesson.kind) if as_before and same_title else None
        if field == "number":
            spots = anchors.numbers(sheet, lesson.number_shape)
        elif field == "issued_on":
            spots = anchors.dates(sheet, lesson.date_order)
        else:
            spots = anchors.amounts(sheet, lesson.decimal_mark)
        if (spot := anchors.find(sheet, lesson.anchors[field], spots)) is None:
            return None
        value: object = spot.value
        if isinstance(value, Decimal):
            currency = self._answers["currency"].value if "currency" in self._answers else read.currency
            value = to_minor(value, decimals_of(currency))
        return None if value is None else _Answer(value, replace(spot.line.source, origin=FieldOrigin.LEARNED))


def _agreed(field: str, answers: Mapping[int, _Answer]) -> _Answer | None:
    values = {_key(field, answer.value) for answer in answers.values()}
    return next(iter(answers.values())) if len(values) == 1 else None


def _key(field: str, value: Any) -> object:
    return normalise_supplier(value) if field == "supplier" else value
