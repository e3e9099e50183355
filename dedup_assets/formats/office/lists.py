"""Counts and labels list items for every format, because "clause 5" and "clause 7" differ in nothing else."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypedDict

from dedup_assets.formats.inline import check_mark
from dedup_assets.formats.model import ANY
from dedup_assets.formats.office.numbering import format_list_number
from dedup_assets.formats.writer import BULLET, Marks, TextRun

MAX_LEVELS, MAX_LABEL = 10, 100

_COUNTER = re.compile(r"%(10|[1-9])%")
_NUMERALS = ("", "1", "01", "a", "A", "i", "I")
_TYPOGRAPHY = dict.fromkeys(("bold", "italic", "size", "font"), ANY)

ListCounts = dict[int, int]
"""The number of the last item at each level, from 0."""


class ListLevel(NamedTuple):
    pattern: str = BULLET
    """A bullet, or a label in which `%2%` stands for the count of the second level."""
    is_bullet: bool = True
    is_known: bool = False
    """False if programs show something other than the pattern, such as a picture."""
    numerals: str = "1"
    """The first of its kind, such as `a` or `I`. Empty if the count is not shown."""
    start: int = 1
    restarted_by: int = MAX_LEVELS
    """An item in one of so many outer levels restarts the count."""
    all_decimal: bool = False


class ListMarker(TypedDict, total=False):
    """The arguments by which `Writer.paragraph` takes a list item."""

    label: TextRun
    bullet: TextRun


def next_label(levels: Sequence[ListLevel], level: int, counts: ListCounts, unknown: Callable[[str], None]) -> str:
    """Counts an item, and gives its bullet or number."""
    for each in range(level + 1):
        counts[each] = counts[each] + (each == level) if each in counts else levels[each].start
    for deeper in [each for each in counts if level < min(each, levels[each].restarted_by)]:
        del counts[deeper]
    own = levels[level]
    if not own.is_known or len(own.pattern) > MAX_LABEL:
        unknown("a kind of list")

    def counter(found: re.Match[str]) -> str:
        each = int(found[1]) - 1
        if levels[each].numerals not in _NUMERALS:
            unknown("a kind of list")
        numerals = "1" if own.all_decimal else levels[each].numerals
        return numerals and format_list_number(counts.get(each, levels[each].start), numerals)

    return _COUNTER.sub(counter, own.pattern[:MAX_LABEL])


def list_marker(text: str, is_bullet: bool, marks: Marks) -> ListMarker:
    """A number is part of the text, and so is a bullet that is a tick, a cross or a box."""
    own = {kind: value for kind, value in marks.items() if kind != "symbol font"} | _TYPOGRAPHY
    if is_bullet and not check_mark(text):
        return {"bullet": TextRun(text, own)} if text.strip() else {}
    return {"label": TextRun(check_mark(text) if is_bullet else text, own)}
