"""Strict readers of one cell or form field. Each reads the whole of it, or gives None.

A page is searched for values among other words. A cell is not: the `3` of `1.20050E+03` is no amount.
"""

import re
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from functools import lru_cache

from dedup_assets.invoices.amounts import to_minor
from dedup_assets.invoices.currencies import OF_COUNTRY, SIGNS, minor_units
from dedup_assets.invoices.numbers import normalise_number
from dedup_assets.invoices.spelling import compact
from dedup_assets.text.dates import DateOrder, find_dates, parse_date
from dedup_assets.text.folding import fold

_POINT_COUNTRIES = frozenset(
    "GB IE MT US PR AU NZ SG HK MX CH LI IN PK LK MY PH TH JP CN KR TW NG KE EG AE SA QA KW BH OM JO IL".split()
)
_POINT_CURRENCIES = frozenset(OF_COUNTRY[country] for country in _POINT_COUNTRIES) - {"EUR"}
_NO_VALUE = frozenset({"", "na", "none", "null", "nan", "unknown", "tbd"})
_SPOILT = re.compile(r"#(?:[A-ZÄÖÜ/0_¡¿]+[!?]|N/?[AV]|#+)|Err:\d+|\d(?:[.,]\d+[Ee]\+?|[Ee]\+)\d\d?")
_KEPT_AS_TEXT = re.compile(r"""'(?=\d)(.*)|="(.*)\"""")
_PLAIN = dict.fromkeys(range(32), " ") | {code + 0xFEE0: chr(code) for code in range(33, 127)}
"""Control characters pad fixed-width exports, and East Asian keyboards type full-width letters and digits."""
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*")
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[Ee][+-]?\d{1,2}")
_AROUND_FIGURE = re.compile(r"(\D*?)((?<![^\W\d])[.,]?\d.*?(?<=\d)|\d.*?(?<=\d))(?:[.,]--?|/-)?(\D*)")
_FIGURE = re.compile(
    r"""(?P<whole> [1-9]\d{0,2} (?P<group>[.,' ]) \d{3} (?:(?P=group)\d{3})* | [1-9]\d?(?:,\d\d)+,\d{3} | \d* )
        (?: (?P<mark>[.,]) (?P<fraction>\d+) )?""",
    re.VERBOSE,
)
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SIGN = re.compile(r"[-+()]|\b[CD][Rr]\b|\b[cd]r\b")
_NEGATIVE_BY_SIGNS = {"": False, "+": False, "dr": False, "-": True, "()": True, "cr": True}
_PLAIN_SIGNS = str.maketrans("‐‑‒–—−’´", "------''")
_DAY_NUMBER = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?")
DAY_ZERO = date(1899, 12, 30).toordinal()
"""The day from which spreadsheets count."""
_WEEKDAY = re.compile(r"(?:[a-z]{2,10}[.,]* )?")
_TIME = re.compile(r"\.?(?:[ ,t]*\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)?)? ?(?:z|utc|gmt|[+-]\d\d:?\d\d|日|일)?")


def cell_text(value: object) -> str:
    """The text of a cell. Spreadsheets and data frames turn whole numbers into floats, and dates into timestamps."""
    if isinstance(value, str):
        text = " ".join(value[:300].translate(_PLAIN).split())
        kept = _KEPT_AS_TEXT.fullmatch(text)
        return kept[1] or kept[2] if kept else text
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, date):
        return value.isoformat()[:10]
    return "" if value is None or value != value else str(value)[:300]


def is_spoilt(value: object) -> bool:
    """Whether a spreadsheet has put an error in a cell, or has rounded the digits of a code to `1.23E+11`."""
    return bool(_SPOILT.fullmatch(cell_text(value)))


def read_name(value: object) -> str | None:
    """A name or a code, unless it is a placeholder or is spoilt."""
    text = cell_text(value)
    if compact(text) in _NO_VALUE or _SPOILT.fullmatch(text):
        return None
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def read_vendor_code(value: object) -> str | None:
    """A ledger's code for a vendor, without the thousands separators that a spreadsheet has given it."""
    text = read_name(value)
    grouped = _GROUPED.fullmatch(text or "")
    return grouped[0].replace(grouped[1], "") if grouped else text


def read_code(value: object) -> str | None:
    """A bank account or a tax id, as letters and digits alone, in upper case."""
    code = compact(read_name(value) or "").upper()
    return code if any(map(str.isdigit, code)) else None


def read_number(value: object) -> str | None:
    """An invoice number. `1.23E+11` is none, as its digits are lost."""
    return normalise_number(read_name(value) or "")


def read_date(value: object, order: DateOrder | None) -> date | None:
    """A date, perhaps with a weekday and a time, or a spreadsheet's day number. None if `order` leaves two readings."""
    return _read_date(fold(cell_text(value)), order)


@lru_cache(maxsize=8192)
def _read_date(text: str, order: DateOrder | None) -> date | None:
    if number := _DAY_NUMBER.fullmatch(text):
        return date.fromordinal(DAY_ZERO + int(number[1]))
    around = ((text[: each.start], text[each.end :]) for each in find_dates(text))
    is_whole = all(_WEEKDAY.fullmatch(before) and _TIME.fullmatch(after) for before, after in around)
    return parse_date(text, order) if is_whole else None


def read_amount(value: object, decimals: int, mark: str | None) -> Decimal | None:
    """An amount, perhaps with a currency and any usual sign. `decimals` are the currency's.

    `1.284` needs the writer's decimal `mark`, unless the currency has no decimals. `1.2E+03` is refused, since a
    spreadsheet has rounded it, but `1.20050E+03` has all its digits.
    """
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        amount = Decimal(str(round(value, 6) if isinstance(value, float) else value))
        return amount if amount.is_finite() else None
    if not (parts := _amount_parts(cell_text(value))):
        return None
    figure, negative, _ = parts
    unsigned = _figure_value(figure, decimals, mark)
    return -unsigned if unsigned and negative else unsigned


def read_minor(value: object, decimals: int, mark: str | None, *, certain: bool = False) -> int | None:
    """An amount in minor units, if the currency can have it.

    In pounds, `453.600` is as likely a slip, or thousands in another country's way, as it is 453.60. So it is refused,
    unless the `mark` is `certain`.
    """
    amount = read_amount(value, decimals, mark)
    if amount is None or (isinstance(value, str) and not certain and amount.as_tuple().exponent == -3 != -decimals):
        return None
    return to_minor(amount, decimals)


def read_currency(value: object, likely: Iterable[str | None] = ()) -> str | None:
    """A currency's code or sign, alone or beside an amount. A sign that several have is the first that is `likely`."""
    text = cell_text(value)
    parts = _amount_parts(text)
    # Xero and QuickBooks spell the name out after the code.
    codes = _currencies(parts[2] if parts else re.sub(r"^([A-Z]{3}) (?:- )?[A-Z][a-z]\D*$", r"\1", text))
    return codes[0] if len(codes) == 1 else next((code for code in likely if code in codes), None)


def shown_date_order(column: Iterable[object]) -> DateOrder | None:
    """The order that a column's dates prove their writer to use. One that has both orders shows nothing."""
    texts = {str(cell)[:100] for cell in column}
    shown = {written.order for text in texts for written in find_dates(fold(text)) if written.order}
    return shown.pop() if len(shown) == 1 else None


def shown_decimal_mark(value: object) -> str | None:
    """The decimal mark that an amount proves its writer to use."""
    parts = _amount_parts(cell_text(value)) if isinstance(value, str) else None
    if not parts or _TWO_READINGS.fullmatch(parts[0]) or not (match := _FIGURE.fullmatch(parts[0])):
        return None
    return match["mark"] or {".": ",", ",": "."}.get(match["group"])


def usual_decimal_mark(country: str | None, currency: str | None = None) -> str | None:
    """The country's decimal mark, or else the one with which the currency is written everywhere."""
    if country and country != "CA":
        return "." if country in _POINT_COUNTRIES else ","
    return "." if currency in _POINT_CURRENCIES else None


@lru_cache(maxsize=64)
def _amount_parts(text: str) -> tuple[str, bool, str] | None:
    """The figure, whether it is negative, and the currency as written. None if the cell has anything else."""
    if not (match := _AROUND_FIGURE.fullmatch(text.translate(_PLAIN_SIGNS))):
        return None
    around = f"{match[1]} {match[3]}"
    negative = _NEGATIVE_BY_SIGNS.get("".join(_SIGN.findall(around)).lower())
    units = _SIGN.sub(" ", around).split()
    if negative is None or len(units) > 2 or not all(map(_currencies, units)):
        return None
    return match[2], negative, min(units, key=lambda unit: len(_currencies(unit)), default="")


def _currencies(unit: str) -> tuple[str, ...]:
    if unit and unit.upper() in minor_units():
        return (unit.upper(),)
    return SIGNS.get(unit.lower().rstrip("."), ())


def _figure_value(figure: str, decimals: int, mark: str | None) -> Decimal | None:
    if _SCIENTIFIC.fullmatch(figure):
        amount = Decimal(figure.replace(",", "."))
        return amount if int(amount.as_tuple().exponent) <= -decimals else None
    if _TWO_READINGS.fullmatch(figure):
        if figure[-4] == mark:
            return Decimal(figure.replace(",", "."))
        return Decimal(figure[:-4] + figure[-3:]) if mark or not decimals else None
    match = _FIGURE.fullmatch(figure)
    if not match or (match["mark"] and match["mark"] in match["whole"]):
        return None
    return Decimal(f"0{''.join(filter(str.isdigit, match['whole']))}.{match['fraction'] or ''}")
