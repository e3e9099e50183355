"""Dates in local spellings. A date such as 03/04/2026 keeps both readings until something settles it."""

import re
from collections.abc import Iterator
from datetime import date
from enum import Enum

from msgspec import Struct

from dedup_assets.invoices.spelling import fold

_MONTH_NAMES = """
january januar janner janvier enero januari gennaio janeiro stycznia tammikuuta ledna ianuarie ocak gener
february februar fevrier febrero februari febbraio fevereiro lutego helmikuuta unora februarie subat febrer
march marz maerz mrz mars marzo maart mrt marco marca marts maaliskuuta brezna martie mart mac
april avril abril aprile kwietnia huhtikuuta dubna aprilie nisan
may mai mayo mei maggio maio maja maj toukokuuta kvetna mayis maig
june juni juin junio giugno junho czerwca kesakuuta cervna iunie haziran juny
july juli juillet julio luglio julho lipca heinakuuta cervence iulie temmuz juliol
august aout agosto augustus augusti sierpnia elokuuta srpna agustos agost ogos
september septembre septiembre setiembre settembre setembro wrzesnia syyskuuta zari septembrie eylul setembre
october oktober octobre octubre ottobre outubro pazdziernika lokakuuta rijna octombrie ekim
november novembre noviembre novembro listopada marraskuuta listopadu noiembrie kasim
december dezember decembre diciembre dicembre dezembro grudnia desember joulukuuta prosince decembrie aralik desembre
"""


def _months() -> dict[str, int]:
    """Each name, and each beginning of three letters or more that only one month has."""
    found: dict[str, set[int]] = {}
    for month, names in enumerate(_MONTH_NAMES.strip().splitlines(), 1):
        for name in names.split():
            for length in range(3, len(name) + 1):
                found.setdefault(name[:length], set()).add(month)
    return {name: min(months) for name, months in found.items() if len(months) == 1} | {"mar": 3}


MONTHS = _months()
_YEAR = r"(?:19|20)\d\d"
# OCR glues the time to the date, so a date may end in front of one.
_END = r"(?:(?=\d\d?:\d\d)|(?![\d:]|[./-]\d))"
_NAMED_YEAR = rf"(?P<y>{_YEAR}|\d\d(?![.,]\d))"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![\d/-])(?P<y>{_YEAR}) ?(?P<s>[-/.]) ?(?P<m>\d\d?) ?(?P=s) ?(?P<d>\d\d?){_END}",
        rf"(?P<y>{_YEAR}) ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?)",
        rf"(?<![\d/])(?<!\d[.-])(?P<a>\d\d?) ?(?P<s>[-/.]) ?(?P<b>\d\d?) ?(?P=s) ?(?P<y>{_YEAR}|\d\d){_END}",
        rf"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th|er|°|o\b)?[ ./-]{{0,2}}(?:de |of )?(?P<n>[a-z]{{3,12}})[ .,/'-]{{0,3}}"
        rf"(?:del? )?{_NAMED_YEAR}(?:(?=\d\d?:\d\d)|(?![\d:]))",
        rf"(?<![a-z])(?P<n>[a-z]{{3,12}})[ ./-]{{0,2}}(?P<d>\d\d?)(?:st|nd|rd|th)?[ ,./-]{{1,3}}(?P<y>{_YEAR})(?!\d)",
        r"(?<![a-z])(?P<n>[a-z]{3,12})[ ./-]{1,2}(?P<d>\d\d?)(?:[/-]|, ?'?)(?P<y>\d\d)(?![\d:]|[.,/-]\d)",
        rf"(?<!\d)(?P<y>{_YEAR})[ ./-]{{1,2}}(?P<n>[a-z]{{3,12}})[ ./-]{{1,2}}(?P<d>\d\d?)(?!\d)",
    )
]
_COMPACT = re.compile(rf"(?P<y>{_YEAR})(?P<m>\d\d)(?P<d>\d\d)")
_MONTH_FIRST_COUNTRIES = frozenset({"US", "PH", "PR"})


class Order(Enum):
    DAY_FIRST = "day first"
    MONTH_FIRST = "month first"
    YEAR_FIRST = "year first"


class WrittenDate(Struct, frozen=True):
    start: int
    end: int
    day_first: date | None
    month_first: date | None
    dotted: bool = False
    year_first: date | None = None
    """What `26/04/06` is to the few who write so. It is not among the `readings`."""

    @property
    def readings(self) -> set[date]:
        return {day for day in (self.day_first, self.month_first) if day}

    @property
    def order(self) -> Order | None:
        """The order that this date proves its writer to use."""
        if self.day_first and self.month_first:
            return None
        return Order.DAY_FIRST if self.day_first else Order.MONTH_FIRST

    @property
    def may_be_year_first(self) -> bool:
        """Whether that would give another day, and one recent enough for an invoice."""
        return self.year_first is not None and self.year_first.year >= 2015 and self.year_first not in self.readings

    def settle(self, order: Order | None) -> date | None:
        if order is Order.YEAR_FIRST and self.year_first:
            return self.year_first
        if len(self.readings) == 1:
            return self.day_first or self.month_first
        if order in (None, Order.YEAR_FIRST):
            # Those who put the month first do not write dates with dots.
            return self.day_first if self.dotted else None
        return self.day_first if order is Order.DAY_FIRST else self.month_first


def find_dates(folded: str) -> list[WrittenDate]:
    """The dates in a folded line, from left to right."""
    found: list[WrittenDate] = []
    for written in sorted(_candidates(folded), key=lambda each: (each.start, -each.end)):
        if not found or written.start >= found[-1].end:
            found.append(written)
    return found


def parse_date(text: str, order: Order | None) -> date | None:
    """The date in a cell or form field. None if there is none, or if it has two readings."""
    if match := _COMPACT.fullmatch(text.strip()):
        return _date(match["y"], match["m"], match["d"])
    found = find_dates(fold(text[:100]))
    return found[0].settle(order) if len(found) == 1 else None


def order_of_country(country: str | None) -> Order | None:
    """Canada writes both."""
    if country is None or country == "CA":
        return None
    return Order.MONTH_FIRST if country in _MONTH_FIRST_COUNTRIES else Order.DAY_FIRST


def _candidates(folded: str) -> Iterator[WrittenDate]:
    for spelling in _SPELLINGS:
        for match in spelling.finditer(folded):
            parts = match.groupdict()
            if "a" in parts:
                one, other = _date(parts["y"], parts["b"], parts["a"]), _date(parts["y"], parts["a"], parts["b"])
            else:
                one = other = _date(parts["y"], parts.get("m") or MONTHS.get(parts["n"], 0), parts["d"])
            if one or other:
                short = len(parts.get("a", "")) == len(parts["y"]) == 2
                year_first = _date(parts["a"], parts["b"], parts["y"]) if short else None
                yield WrittenDate(match.start(), match.end(), one, other, parts.get("s") == ".", year_first)


def _date(year: str, month: str | int, day: str) -> date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
