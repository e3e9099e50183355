"""The forms that an invoice number takes when it is retyped, shortened or reissued. They find reviews, never copies."""

import re
from functools import lru_cache

from msgspec import Struct

from dedup_assets.invoices.numbers import loose_key
from dedup_assets.text.folding import fold

_SEGMENT = re.compile(r"[0-9]+|[^\W0-9_]+")
_DIGITS = re.compile(r"[0-9]+")
_SUFFIX = re.compile(r"(.*?[0-9])(?:[\W_]*[^\W0-9_][^0-9]*[0-9]{0,2}|[\W_]+(?:[0-9]{1,2}|20[1-4][0-9]))\W*")
_YEAR = re.compile(r"^20[1-4][0-9](?=[0-9]{2}|$)")
_COMMON_SERIAL = re.compile(r"[0-9]{0,3}|10+[0-9]{2}")
"""Many suppliers start counting at 1, 1000 or 10000."""


class NumberForms(Struct, frozen=True):
    """The comments give the forms of `INV-2026-0042-A`."""

    text: str
    spellings: frozenset[str]
    """Without separators, and with or without leading zeros: `inv20260042a`, `inv202642a`."""
    unprefixed: frozenset[str]
    """The spellings of `2026-0042-A`, `0042-A` and `2026-0042`."""
    unsuffixed: frozenset[str]
    """The spellings of `INV-2026-0042`, `2026-0042` and `0042`."""
    runs: tuple[str, ...]
    """`2026`, `42`."""
    digits: str
    """`20260042`."""
    serial: str
    """The digits without a year: `42`."""

    @property
    def distinctive(self) -> bool:
        """Whether two suppliers are unlikely to have it both."""
        return not _COMMON_SERIAL.fullmatch(self.serial)

    @property
    def may_restart(self) -> bool:
        """Whether it is so short that the supplier may use it again each year."""
        return len(self.digits) < 3

    def swaps(self) -> set[str]:
        """The digits with two neighbours swapped. One of them may be a leading zero."""
        padded = f"0{self.digits}"
        swapped = (padded[:at] + padded[at + 1] + padded[at] + padded[at + 2 :] for at in range(len(self.digits)))
        return {each.lstrip("0") for each in swapped} - {self.digits}

    def neighbours(self) -> set[str]:
        """The serials of the numbers before and after it."""
        return {str(int(self.serial) + step) for step in (-1, 1)} if self.serial else set()


@lru_cache(maxsize=4096)
def number_forms(number: str) -> NumberForms:
    text = fold(number)
    segments, runs = _SEGMENT.findall(text), _DIGITS.findall(text)
    spellings = _spellings(segments)
    head = _SEGMENT.findall(suffixed[1]) if (suffixed := _SUFFIX.fullmatch(text)) else []
    return NumberForms(
        text=number,
        spellings=frozenset(spellings),
        unprefixed=frozenset(_without_prefix(segments) - spellings),
        unsuffixed=frozenset((_spellings(head) | _without_prefix(head)) - spellings),
        runs=tuple(run.lstrip("0") for run in runs),
        digits="".join(runs).lstrip("0"),
        serial="".join(_YEAR.sub("", run) for run in runs).lstrip("0") or "".join(runs).lstrip("0"),
    )


def _spellings(segments: list[str]) -> set[str]:
    if len(segments) == 1:
        return {segments[0].lstrip("0")} - {""}
    return {loose_key("".join(segments)), "".join(each.lstrip("0") for each in segments)} - {""}


def _without_prefix(segments: list[str]) -> set[str]:
    """The spellings from the first, the second and the last run of digits onwards, and of the digits alone."""
    starts = [at for at, segment in enumerate(segments) if segment.isdigit()]
    tails = [segments[at:] for at in {*starts[:2], *starts[-1:]} if at]
    return set().union(*map(_spellings, [*tails, [segments[at] for at in starts]]))
