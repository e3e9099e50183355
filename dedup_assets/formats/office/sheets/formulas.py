"""One spelling of a spreadsheet's formulas, whichever format stores them."""

import re

from dedup_assets.formats.office.sheets.grid import column_number

_STRING = r'"(?:[^"]|"")*+"'
_QUOTED = r"'(?:[^']|'')*+'"
_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?\d{1,7}"
_TOKEN = re.compile(
    rf"{_STRING}|{_QUOTED}|(?P<sheet>[\w.]++)(?=!)"
    rf"|(?P<cells>{_COLUMN}{_ROW}|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(\[!])"
    r"|[\w.]++|\s*+(?P<operator>[-+*/^&=<>,])\s*+|\s++"
)
_COORDINATE = re.compile(r"(\$?)(?:([A-Z]+)|(\d+))")
_PLACE = rf"(?:\$?({_QUOTED}|[^.'\]\[:]++))?\.([$A-Z\d]++)"
_OPEN_FORMULA = re.compile(rf"{_STRING}|\[{_PLACE}(?::{_PLACE})?\]|#REF!|COM\.MICROSOFT\.|[;\[{{~!']")
_IN_EXCEL = {";": ",", "COM.MICROSOFT.": "_xlfn.", "#REF!": "#REF!"}


def relative(formula: str, row: int, column: int) -> str:
    """Excel's spelling, with references counted from this cell. A formula that is filled down then stays the same."""

    def coordinate(found: re.Match[str]) -> str:
        axis, at, own = ("C", column_number(found[2]), column) if found[2] else ("R", int(found[3]) - 1, row)
        return f"{axis}[${at + 1}]" if found[1] else f"{axis}[{at - own:+}]"

    def token(found: re.Match[str]) -> str:
        if found["cells"]:
            return _COORDINATE.sub(coordinate, found["cells"])
        return f"'{found['sheet']}'" if found["sheet"] else found["operator"] or found[0]

    return _TOKEN.sub(token, formula.strip())


def from_open_formula(formula: str) -> str | None:
    """An OpenDocument formula as Excel spells it. None if it has arrays, unions, other files or spans of sheets."""
    understood = True

    def token(found: re.Match[str]) -> str:
        nonlocal understood
        sheet, first, last_sheet, last = found.groups()
        if first and last_sheet in (None, sheet):
            return (f"{sheet}!" if sheet else "") + first + (f":{last}" if last else "")
        understood = understood and (found[0] in _IN_EXCEL or found[0].startswith('"'))
        return _IN_EXCEL.get(found[0], found[0])

    spelled = _OPEN_FORMULA.sub(token, formula.removeprefix("of:").removeprefix("="))
    return spelled if understood else None
