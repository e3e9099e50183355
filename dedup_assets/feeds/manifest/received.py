"""Reads a manifest's `received` column, as people and programs write it."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo

from dedup_assets.invoices.columns.cells import DAY_ZERO, shown_date_order
from dedup_assets.text.dates import MONTHS, DateOrder, find_dates, order_of_country, parse_locale
from dedup_assets.text.folding import fold

_YEAR_FIRST_LANGUAGES = {"JA", "ZH", "KO", "HU", "LT", "MN", "SV"}
_HOURS_FROM_UTC = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_UNIX_TIME = re.compile(r"(?!20\d{10})(1\d{9}|[2-9]\d{8})(?:\d{3}){0,3}(?:\.\d+)?")
# To dateutil, as in POSIX, GMT+1 would lie west of Greenwich.
_FILLER = re.compile(r"\b(?:de|del|le|um|uhr)\b|\(.*\)$|(?:GMT|UTC)(?=[+-]\d)|[日일]", re.IGNORECASE)


class UnclearDateError(ValueError):
    """Says what is wrong with a value, and how to mend it."""


class ReceivedDateParser:
    """Turns the cells of one column into days. It never guesses whether day or month comes first."""

    def __init__(self, timezone: ZoneInfo, locale: str | None, column: Callable[[], Iterable[object]]) -> None:
        """`column` gives all the cells; it is called only if one of them is ambiguous."""
        self._timezone, self._column = timezone, column
        self._language, self._country = parse_locale(locale)
        self._parse_cached = lru_cache(maxsize=4096)(self._parse)

    def day(self, cell: object) -> date:
        try:
            moment = self._parse_cached(" ".join(str(cell)[:100].split()).lstrip("'"))
            return (moment.astimezone(self._timezone) if moment.tzinfo else moment).date()
        except UnclearDateError:
            raise
        except (ValueError, OverflowError, OSError) as error:
            raise UnclearDateError("is no date: write it as YYYY-MM-DD") from error

    def _parse(self, text: str) -> datetime:
        if re.fullmatch(r"\d{5}([.,]\d+)?", text):
            return datetime.fromordinal(DAY_ZERO + int(text[:5]))
        if seconds := _UNIX_TIME.fullmatch(text):
            return datetime.fromtimestamp(int(seconds[1]), self._timezone)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        for written in find_dates(fold(text))[:1]:
            if written.year_first and self._language in _YEAR_FIRST_LANGUAGES:
                day: date | None = written.year_first
            elif not (day := written.resolve(self._order if len(written.readings) > 1 else None)):
                fix = "write YYYY-MM-DD, or set the feed's locale"
                raise UnclearDateError(f"could have the day or the month first: {fix}")
            text = f"{text[: written.start]} {day} {text[written.end :].lstrip('.')}"
        return _parse_timestamp(_FILLER.sub(" ", text))

    @cached_property
    def _order(self) -> DateOrder | None:
        """What the column's other values show, else the locale. A column that has both orders shows nothing."""
        if shown := shown_date_order(self._column()):
            return shown
        return order_of_country(self._country) if self._country or self._language == "EN" else DateOrder.DAY_FIRST


def _parse_timestamp(text: str) -> datetime:
    """Reads the weekday, time and zone around a date whose order is beyond doubt."""
    from dateutil import parser

    if not re.search(r"^\D*\d{4}|\d{4}-\d\d-", text) and MONTHS.keys().isdisjoint(re.findall("[a-z]+", fold(text))):
        raise ValueError("nothing shows which number is the month")
    zones = {name: hours * 3600 for name, hours in _HOURS_FROM_UTC.items()}
    # dateutil takes a missing part from the default, so a whole date is one that comes out the same under two.
    one, other = (parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=zones) for n in (1, 3))
    if one.date() != other.date() or re.fullmatch(r"\d{4,7}", text):
        raise UnclearDateError("is not a whole date: write it as YYYY-MM-DD")
    return one
