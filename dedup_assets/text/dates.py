"""Finds dates in local spellings. A date such as 03/04/2026 keeps both readings until an order is known."""

import re
from collections import Counter
from datetime import date
from enum import Enum, auto
from typing import NamedTuple

from dedup_assets.text.folding import fold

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
_PREFIXES = {
    (name[:length], month)
    for month, names in enumerate(_MONTH_NAMES.strip().splitlines(), 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_MONTHS_WITH = Counter(prefix for prefix, _ in _PREFIXES)
MONTHS = {prefix: month for prefix, month in _PREFIXES if _MONTHS_WITH[prefix] == 1} | {"mar": 3}
"""Each name, and each beginning of three letters or more that only one month has."""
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
COMPACT_DATE = re.compile(rf"({_YEAR})(0[1-9]|1[0-2])([0-3]\d)")
"""As in `20260814`. Most numbers of eight digits are no dates, so `find_dates` passes over it."""
_MONTH_FIRST_COUNTRIES = frozenset({"US", "PH", "PR", "GU", "AS", "VI", "FM", "MH"})


class DateOrder(Enum):
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    YEAR_FIRST = auto()


class DateMatch(NamedTuple):
    """The span of a date in a line, and the day that it is in each order."""

    start: int
    end: int
    day_first: date | None
    month_first: date | None
    year_first: date | None
    """What `26/04/06` is to the few who write so. It is not among the `readings`."""
    dotted: bool

    @property
    def readings(self) -> frozenset[date]:
        return frozenset(filter(None, (self.day_first, self.month_first)))

    @property
    def order(self) -> DateOrder | None:
        """The order that this date proves its writer to use."""
        if self.day_first and self.month_first:
            return None
        return DateOrder.DAY_FIRST if self.day_first else DateOrder.MONTH_FIRST

    def resolve(self, order: DateOrder | None) -> date | None:
        """The day that is meant, or None if `order` leaves two."""
        if order is DateOrder.YEAR_FIRST and self.year_first:
            return self.year_first
        if order is DateOrder.MONTH_FIRST:
            return self.month_first or self.day_first
        # Those who put the month first do not write dates with dots.
        clear = order is DateOrder.DAY_FIRST or self.dotted or len(self.readings) == 1
        return (self.day_first or self.month_first) if clear else None


def find_dates(folded: str) -> list[DateMatch]:
    """The dates in a folded line, from left to right."""
    if sum(map(str.isdigit, folded)) < 3:
        return []
    found: list[DateMatch] = []
    matches = (match for spelling in _SPELLINGS for match in spelling.finditer(folded))
    for match in sorted(matches, key=lambda each: (each.start(), -each.end())):
        written = _read(match)
        if written.readings and (not found or written.start >= found[-1].end):
            found.append(written)
    return found


def parse_date(text: str, order: DateOrder | None) -> date | None:
    """The date in a cell or form field. None if there is none, or if it has two readings."""
    if match := COMPACT_DATE.fullmatch(text.strip()):
        return _date(*match.groups())
    found = find_dates(fold(text[:100]))
    return found[0].resolve(order) if len(found) == 1 else None


def order_of_country(country: str | None) -> DateOrder | None:
    """Whether the country puts the day or the month first. None for Canada, which does both."""
    if country is None or country == "CA":
        return None
    return DateOrder.MONTH_FIRST if country in _MONTH_FIRST_COUNTRIES else DateOrder.DAY_FIRST


def parse_locale(locale: str | None) -> tuple[str, str | None]:
    """The language and country in upper case: `EN` and `GB` for `en_GB`, `en-gb` or `en_GB.UTF-8`."""
    language, *rest = re.split(r"[-_.@]", (locale or "en").strip().upper())
    return language, next((part for part in rest if len(part) == 2), None)


def _read(match: re.Match[str]) -> DateMatch:
    parts = match.groupdict()
    if "a" not in parts:
        day = _date(parts["y"], parts.get("m") or MONTHS.get(parts["n"], 0), parts["d"])
        return DateMatch(*match.span(), day, day, None, dotted=False)
    a, b, year = match.group("a", "b", "y")
    year_first = _date(a, b, year) if len(a) == len(year) == 2 else None
    return DateMatch(*match.span(), _date(year, b, a), _date(year, a, b), year_first, dotted=parts["s"] == ".")


def _date(year: str, month: str | int, day: str) -> date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
