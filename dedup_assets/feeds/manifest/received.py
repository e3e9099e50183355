"""Reads a manifest's `received` column, as people and programs write it."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any
from zoneinfo import ZoneInfo

_NUMERIC = re.compile(r"(?<![\d:./-])(\d\d?) ?([./-]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[./年년] ?(\d\d?) ?[./月월] ?(\d\d?)[.日일]?")
_MONTH_FIRST_REGIONS = {"US", "PH", "PR", "GU", "AS", "VI", "FM", "MH"}
_YEAR_FIRST_LANGUAGES = {"ja", "zh", "ko", "hu", "lt", "mn", "sv"}
_EXCEL_EPOCH = date(1899, 12, 30)
_HOURS_FROM_UTC = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
# English, German, French, Spanish, Dutch and Italian, as far as it takes to tell the months apart.
_MONTHS = {
    "Jan": "jan|jän|ene|gen",
    "Feb": "feb|f[eé]v",
    "Mar": "m[aä]r|mrz|maa|mrt",
    "Apr": "apr|avr|abr",
    "May": "ma[yig]|mei",
    "Jun": "jun|juin|giu",
    "Jul": "jul|juil|lug",
    "Aug": "aug|ao[uû]|ago",
    "Sep": "se[pt]",
    "Oct": "o[ckt]t",
    "Nov": "nov",
    "Dec": "d[eé][cz]|dic",
}
_MONTH = re.compile("|".join(rf"(?P<{name}>\b(?:{starts})[^\W\d]*\.?)" for name, starts in _MONTHS.items()), re.I)


class UnclearDateError(ValueError):
    """Its message says what is wrong with the value, and how to mend it."""


class DayReader:
    """Turns the cells of one column into days. It never guesses whether day or month comes first."""

    def __init__(self, timezone: ZoneInfo, locale: str | None, column: Callable[[], Iterable[Any]]) -> None:
        """`column` gives all the cells; it is called only if one of them is ambiguous."""
        self._timezone, self._column = timezone, column
        self._language, _, self._region = (locale or "en").replace("-", "_").partition("_")
        self._day_of_text = lru_cache(maxsize=4096)(self._read_text)

    def day(self, cell: Any) -> date:
        try:
            if isinstance(cell, datetime):
                return self._local_day(cell)
            return cell if isinstance(cell, date) else self._day_of_text(" ".join(str(cell)[:100].split()))
        except UnclearDateError:
            raise
        except (ValueError, OverflowError, OSError) as error:
            raise UnclearDateError("is no date: write it as YYYY-MM-DD") from error

    def _local_day(self, moment: datetime) -> date:
        return (moment.astimezone(self._timezone) if moment.tzinfo else moment).date()

    def _read_text(self, text: str) -> date:
        text = text.lstrip("'")
        if re.fullmatch(r"\d{5}([.,]\d+)?", text):
            return _EXCEL_EPOCH + timedelta(days=int(text[:5]))
        if re.fullmatch(r"(1\d{9}|[2-9]\d{8})(\d{3}){0,3}(\.\d+)?", text) and not re.match(r"20\d{10}", text):
            digits = 10 if text[0] == "1" else 9
            return datetime.fromtimestamp(int(text[:digits]), self._timezone).date()
        with suppress(ValueError):
            return self._local_day(datetime.fromisoformat(text))
        text = _NUMERIC.sub(self._as_iso, _YEAR_FIRST.sub(r"\1-\2-\3", text), count=1)
        return self._local_day(_parse(_MONTH.sub(lambda month: f"{month.lastgroup} ", text)))

    def _as_iso(self, match: re.Match[str]) -> str:
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if year < 100 and self._language in _YEAR_FIRST_LANGUAGES:
            return date(2000 + first, second, year).isoformat()
        if first == second or max(first, second) > 12:
            day_first = first > 12
        elif self._day_first is not None:
            day_first = self._day_first
        elif match[2] == ".":
            day_first = True  # Nobody writes the month first with dots.
        else:
            raise UnclearDateError("could have the day or the month first: write YYYY-MM-DD, or set the feed's locale")
        day, month = (first, second) if day_first else (second, first)
        return date(year if year > 99 else year + (2000 if year < 69 else 1900), month, day).isoformat()

    @cached_property
    def _day_first(self) -> bool | None:
        """What the column's other values show, else the locale. A column that has both orders settles nothing."""
        matches = filter(None, (_NUMERIC.search(str(cell)[:100]) for cell in self._column()))
        orders = {int(each[1]) > 12 for each in matches if (int(each[1]) > 12) != (int(each[3]) > 12)}
        if len(orders) == 1:
            return orders.pop()
        if self._language == "en" and not self._region:
            return None
        return self._region[:2].upper() not in _MONTH_FIRST_REGIONS


def _parse(text: str) -> datetime:
    from dateutil import parser

    text = re.sub(r"\b(de|del|le|um|uhr)\b|\(.*\)$", " ", text, flags=re.IGNORECASE)
    # To dateutil, as in POSIX, GMT+1 lies west of Greenwich.
    text = re.sub(r"(GMT|UTC)(?=[+-]\d)", "", text)
    if not _MONTH.search(text) and not re.match(r"\D*\d{4}", text):
        raise ValueError("nothing shows which number is the month")
    zones = {name: hours * 3600 for name, hours in _HOURS_FROM_UTC.items()}
    # dateutil takes a missing part from the default, so a whole date is one that comes out the same under two.
    one, other = (parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=zones) for n in (1, 3))
    if one.date() != other.date() or re.fullmatch(r"\d{4,7}", text):
        raise UnclearDateError("is not a whole date: write it as YYYY-MM-DD")
    return one
