"""Amounts in local spellings: 1,284.00, 1.284,00, 1 284,00, 1'284.00, 7,08,000.00, 12,- and their negatives."""

import re
from decimal import Decimal
from typing import NamedTuple

_FIGURE = re.compile(
    r"""(?<![\d])(?<!\d[.,:/'])
    (?P<figure>
        [1-9]\d{0,2}(?P<group>[.,' ])\d{3}(?:(?P=group)\d{3}){0,4}(?:(?!(?P=group))[.,]\d{1,4})?
      | [1-9]\d?(?:,\d\d){1,5},\d{3}(?:\.\d\d?)?
      | \d{1,13}(?:[.,]\d{1,4})?
    )
    (?P<dash>[.,]--?|/-)?(?!\d|[.,:/']\d)""",
    re.VERBOSE,
)
_GROUPED = re.compile(r"(?!0)\d{1,3}[.,]\d{3}")
_UNIT = r"(?:[a-z]{0,3}[^\w\s()-]|[a-z]{2,3}\.?)"
# A dash with a space on both sides parts a label from its amount as often as it is a sign: see `Figure.dashed`.
_MINUS_BEFORE = re.compile(rf"(?:(?<![\w-])-{_UNIT} ?|(?<![\d-])-|(?:^|[:€$£¥]) ?- {_UNIT}? ?)$")
_DASH_BEFORE = re.compile(rf" - {_UNIT}? ?$")
_MINUS_AFTER = re.compile(r"-(?![\w-])| ?cr\b")
_OPENS, _CLOSES = re.compile(rf"\({_UNIT}? ?$"), re.compile(rf" ?{_UNIT}?\)")


class Figure(NamedTuple):
    """A number as it is written. What it is worth can depend on the writer's decimal mark."""

    start: int
    end: int
    digits: str
    negative: bool = False
    dashed: bool = False
    """A dash stands before it that may or may not be a minus sign."""
    whole: bool = False
    """Written like `12,-`."""

    @property
    def decimal_mark(self) -> str | None:
        """The mark that stands before exactly two decimals, as it does in most money."""
        return self.digits[-3] if self.digits[-3:-2] in (".", ",") else None

    def touches(self, start: int, end: int) -> bool:
        """Whether that span of its line stands next to it, allowing for a space and a sign."""
        return 0 <= self.start - end <= 2 or 0 <= start - self.end <= 1

    def value(self, mark: str | None = None) -> Decimal:
        """The signed amount. `1.284` is over a thousand, unless the point is the writer's decimal `mark`."""
        match = re.fullmatch(r"(.+)([.,])(\d+)", self.digits)
        grouped = _GROUPED.fullmatch(self.digits) and self.digits[-4] != mark
        whole, fraction = match.group(1, 3) if match and match[2] not in match[1] and not grouped else (self.digits, 0)
        amount = Decimal(f"{''.join(filter(str.isdigit, whole))}.{fraction}")
        return -amount if self.negative else amount


def find_figures(folded: str) -> list[Figure]:
    """The numbers in a folded line, from left to right, without percentages."""
    found = []
    for match in _FIGURE.finditer(folded):
        start, end = match.span()
        before, after = folded[max(start - 8, 0) : start], folded[end : end + 8]
        if after.lstrip().startswith("%"):
            continue
        negative = _MINUS_BEFORE.search(before) or _MINUS_AFTER.match(after)
        negative = negative or (_OPENS.search(before) and _CLOSES.match(after))
        dashed = not negative and _DASH_BEFORE.search(before)
        found.append(Figure(start, end, match["figure"], bool(negative), bool(dashed), bool(match["dash"])))
    return found


def to_minor(amount: Decimal, decimals: int) -> int | None:
    """The amount in minor units, or None if the currency cannot have it, such as half a yen."""
    if not amount.is_finite() or amount.adjusted() > 14:
        return None
    minor = amount.scaleb(decimals)
    return int(minor) if minor == minor.to_integral_value() else None
