"""Spells a spreadsheet's numbers and dates as their format codes show them, in English.

Fractions, exponents, conditions and calendars other than the Gregorian are not rendered: `render` gives None.
"""

import math
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from xlrd.formatting import std_format_strings

BUILT_IN: dict[int, str] = {
    **{key: std_format_strings[key] for key in (*range(5), 9, 10, 11, *range(15, 22), 45, 46, 49)},
    **dict.fromkeys((37, 38), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40), "#,##0.00;(#,##0.00)"),
    # These follow the reader's locale, so they are spelled in the one way that is not ambiguous.
    **dict.fromkeys((14, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58), "yyyy-mm-dd"),
    22: "yyyy-mm-dd h:mm",
}
MAX_CODE = 255

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|y+|m+|d+|h+|s+|e[+-]|.', re.IGNORECASE | re.DOTALL)
_DATE_PART = re.compile(r"[ymdhs]+|\[[hms]+\]|am/pm", re.IGNORECASE)
_MODIFIER = re.compile(r"\[[^$]")
_DIGITS = frozenset("0#?")
_WIDE = Context(prec=1000, rounding=ROUND_HALF_UP)


def general(value: float) -> str:
    """Spells a number with the 15 digits that a spreadsheet keeps."""
    return f"{value:.15g}"


def render(value: float, code: str, since_1904: bool = False) -> str | None:
    if not (sections := _sections(code)):
        return None
    tokens, sign = _section_for(value, sections), "-" if value < 0 and len(sections) == 1 else ""
    if any(_DATE_PART.fullmatch(token) for token in tokens):
        return _date(value, tokens, since_1904) if 0 <= value < 2_950_000 else None
    return None if "/" in tokens else sign + _number(abs(value), tokens).strip()


def effects(value: float | None, code: str) -> str:
    """What the code does to a number beyond what `render` spells, such as `[red]`; or to a text, for None."""
    if code == "General":
        return ""
    if value is None:
        return _around_text(code)
    if not math.isfinite(value) or not render(value, code):
        return code.replace("\\ ", " ")
    tokens = _section_for(value, _sections(code))
    return "".join(each.lower() for each in tokens if _MODIFIER.match(each) and not _DATE_PART.fullmatch(each))


@lru_cache(maxsize=1024)
def _around_text(code: str) -> str:
    tokens = _TOKEN.findall(code)
    last = tokens[len(tokens) - tokens[::-1].index(";") :] if ";" in tokens else tokens
    if "@" not in last and tokens.count(";") < 3:
        return ""
    spelled = "".join(each.lower() if _MODIFIER.match(each) else _literal(each) for each in last).strip()
    return "" if spelled == "@" else spelled or "hidden"


def _section_for(value: float, sections: list[list[str]]) -> list[str]:
    return sections[1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0]


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[list[str]]:
    """The tokens for positive numbers, negative ones and zero; none if the code is not understood."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[: MAX_CODE + 1]):
        if len(code) > MAX_CODE or token.lower().startswith(("[<", "[>", "[=", "e+", "e-")):
            return []
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [section for section in sections if section is sections[0] or "@" not in section]


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if len(token) == 1:
        return token
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": " "}.get(token[0], "")


def _number(value: float, tokens: list[str]) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS or token == "."]
    if not places:
        return "".join(general(value) if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    start, end = places[0], places[-1] + 1
    point = tokens.index(".") if "." in tokens else end
    thousands = len(tokens[end:]) - len("".join(token[0] for token in tokens[end:]).lstrip(","))
    fraction = [token for token in tokens[point:end] if token in _DIGITS]
    scaled = Decimal(general(value)).scaleb(2 * tokens.count("%") - 3 * thousands)
    whole, _, decimals = f"{scaled.quantize(Decimal(1).scaleb(-len(fraction)), context=_WIDE):f}".partition(".")
    digits = _whole_part(whole.lstrip("0"), tokens[start:point])
    if point < end:
        digits += "." + decimals.rstrip("0").ljust(fraction.count("0"), "0")
    return "".join(map(_literal, tokens[:start])) + digits + "".join(map(_literal, tokens[end + thousands :]))


def _whole_part(digits: str, tokens: list[str]) -> str:
    digits = digits.zfill(tokens.count("0"))
    if "," in tokens:
        return re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    left, pieces = list(digits), []
    for token in reversed(tokens):  # a code such as 000-0000 has text between its digits
        pieces.append(_literal(token) if token not in _DIGITS else left.pop() if left else "")
    return "".join(left + pieces[::-1])


def _date(value: float, tokens: list[str], since_1904: bool) -> str:
    # Spreadsheets count a 29 February 1900, which never was.
    epoch = datetime(1904, 1, 1) if since_1904 else datetime(1899, 12, 30 if value >= 60 else 31)
    seconds = round(value * 86_400)
    moment = epoch + timedelta(seconds=seconds)
    codes = [token.lower() for token in tokens if _DATE_PART.fullmatch(token)]
    parts = iter(_date_part(moment, seconds, codes, index) for index in range(len(codes)))
    return "".join(next(parts) if _DATE_PART.fullmatch(token) else _literal(token) for token in tokens).strip()


def _date_part(moment: datetime, seconds: int, codes: list[str], index: int) -> str:
    code = codes[index]
    letter, width = code.strip("[")[0], len(code.strip("[]"))
    if code == "am/pm":
        return "AM" if moment.hour < 12 else "PM"
    if code.startswith("["):
        return str(seconds // {"h": 3600, "m": 60, "s": 1}[letter]).zfill(width)
    if letter == "y":
        return str(moment.year)[-2 if width < 3 else 0 :]
    if letter in "md" and width > 2:
        name = moment.strftime("%B" if letter == "m" else "%A")
        return name[:3] if width == 3 else name
    is_minute = (index > 0 and "h" in codes[index - 1]) or "s" in "".join(codes[index + 1 : index + 2])
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in codes else moment.hour
    count = {"d": moment.day, "m": moment.minute if is_minute else moment.month, "h": hour, "s": moment.second}
    return str(count[letter]).zfill(min(width, 2))
