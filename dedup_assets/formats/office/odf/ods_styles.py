"""The cell styles, number formats, headers and footers of an OpenDocument spreadsheet, in Excel's terms."""

import re
from collections.abc import Callable

from dedup_assets.formats.office.marks import SIDES, as_marks
from dedup_assets.formats.office.odf.marks import KNOWN_OF_TEXT, text_marks, unknown_property
from dedup_assets.formats.office.odf.styles import OdfStyles, points
from dedup_assets.formats.office.sheets.cell_styles import CellStyle, cell_layout, cell_paint
from dedup_assets.formats.office.xml import Element, attribute, attributes, find, find_all, local_name, to_int

EXACT_INDENT = "indent in points"
"""A mark that only OpenDocument can state. Excel counts indents in steps."""

_KNOWN_OF_A_CELL = (
    r"(?:background-color|border-(?:top|bottom|left|right|line-width.*)|vertical-align|rotation-(?:angle|align)"
    r"|text-align-source|cell-protect|wrap-option|shrink-to-fit|padding.*|vertical-justify|decimal-places)=.*"
    r"|print-content=true|direction=ltr|[^=]*=(?:none|false)"
)
_LINES = {"0.06pt solid": "hair", "0.74pt solid": "thin", "1.76pt solid": "medium", "2.49pt solid": "thick"}
_LINES |= {"0.74pt dotted": "dotted", "0.74pt fine-dashed": "dashed", "1.76pt dashed": "mediumDashed"}
_LINES |= {"1.76pt double-thin": "double"}
_ALIGNMENTS = {"start": "left", "end": "right", "middle": "center", "automatic": "bottom"}
_STEP = 8.3
"""Points of indent that LibreOffice makes of one of Excel's steps, about."""

_DATA_STYLES = [f"{kind}-style" for kind in ("number", "currency", "percentage", "date", "time", "boolean", "text")]
_DATE_CODES = {"day": "d", "day-of-week": "ddd", "year": "yy", "month": "m"}
_DATE_CODES |= {"hours": "h", "minutes": "m", "seconds": "s"}
_FIXED_CODES = {"am-pm": "AM/PM", "text-content": "@", "boolean": "General", "fill-character": "* ", "map": ""}
_COLOURS = {"#ff0000": "Red", "#0000ff": "Blue", "#00ff00": "Green", "#000000": "Black", "#ffffff": "White"}
_USUAL_CONDITIONS: tuple[list[str], ...] = ([], [">=0"], [">0", "<0"], [">0", "<0", "=0"])
_MOST_DIGITS = 30

_REGIONS = {"region-left": "&L", "region-center": "&C", "region-right": "&R", "p": "", "span": ""}
_FIELDS = {"page-number": "&P", "page-count": "&N", "sheet-name": "&A", "date": "&D", "time": "&T", "title": "&F"}
_FIELDS |= {"file-name": "&Z&F", "s": " ", "tab": "\t", "line-break": "\n"}


def cell_style(styles: OdfStyles, name: str) -> CellStyle:
    cell, paragraph, text = (styles.of("table-cell", name, group) for group in ("table-cell", "paragraph", "text"))
    unknown = [unknown_property(cell, _KNOWN_OF_A_CELL)]
    unknown += [unknown_property(each, KNOWN_OF_TEXT) for each in (text, paragraph)]
    if find(styles.lineage("table-cell", name), "map") is not None:
        unknown.append("a conditional style")
    if paragraph.get("writing-mode") == "rl-tb":
        unknown.append("a cell that runs from right to left")
    code = _number_format(styles, styles.inherited("table-cell", name, "data-style-name") or "", unknown)
    across = "" if cell.get("text-align-source") == "value-type" else paragraph.get("text-align", "")
    down, indent = cell.get("vertical-align", ""), points(paragraph.get("margin-left"))
    turn = to_int(cell.get("rotation-angle"))
    turn = 450 - turn if turn >= 270 else -turn if turn > 90 else turn  # Excel counts downward turns on from 90.
    layout = cell_layout(_ALIGNMENTS.get(across, across), _ALIGNMENTS.get(down, down), round(indent / _STEP), turn)
    borders = (cell.get(f"border-{side}", "none").partition(" #") for side in SIDES)
    paint = cell_paint(cell.get("background-color"), ((_LINES.get(line, line), rgb) for line, _, rgb in borders))
    layout = as_marks({**layout, EXACT_INDENT: indent})
    return CellStyle(code, text_marks(text), layout, paint, next(filter(None, unknown), ""))


def header_code(element: Element, styles: OdfStyles, unknown: Callable[[str], None]) -> str:
    """Spells a header or a footer with Excel's codes."""
    pieces = [(element.text or "").replace("&", "&&")]
    for child in element:
        name = local_name(child.tag)
        if text_marks(styles.of_element(child, "text")).keys() - {"font", "size", "bold", "italic"}:
            unknown("a colour or an effect in a header or footer")
        if name not in _REGIONS | _FIELDS or attribute(child, "fixed") == "true":
            unknown(f"the element {name}")
        pieces.append(_FIELDS.get(name) or _REGIONS.get(name, "") + header_code(child, styles, unknown))
        pieces += ["\n" * (name == "p" and child.getnext() is not None), (child.tail or "").replace("&", "&&")]
    return "".join(pieces)


def _number_format(styles: OdfStyles, name: str, unknown: list[str]) -> str:
    """Each of Excel's sections is a style of its own here, and the last refers to the others."""
    if (style := styles.find(name, *_DATA_STYLES)) is None:
        return "General"
    maps = find_all([style], "map")
    conditions = [attribute(each, "condition").removeprefix("value()") for each in maps]
    others = (styles.find(attribute(each, "apply-style-name"), *_DATA_STYLES) for each in maps)
    sections = [_section(each, unknown) for each in (*others, style) if each is not None]
    if conditions not in _USUAL_CONDITIONS and (local_name(style.tag), len(maps)) != ("text-style", 1):
        sections[: len(maps)] = [f"[{each}]{section}" for each, section in zip(conditions, sections, strict=False)]
    return ";".join(sections)


def _section(style: Element, unknown: list[str]) -> str:
    values, pieces = attributes(style), [_piece(each, style, unknown) for each in style]
    if values.get("truncate-on-overflow") == "false":  # The first unit of a duration runs on.
        return re.sub(r"^(h+|m+|s+)", r"[\1]", "".join(pieces))
    units = sorted(each for each in pieces if each[:1].isalpha())
    if values.get("automatic-order") == "true" and re.fullmatch("dd?mm?y+", "".join(units)):
        return "yyyy-mm-dd"  # It follows the reader's country, as Excel's built-in date does, and is spelled alike.
    if "transliteration-format" in values:
        unknown.append("numerals of another script")
    return "".join(pieces)


def _piece(element: Element, style: Element, unknown: list[str]) -> str:
    name, values = local_name(element.tag), attributes(element)
    if name in ("text", "currency-symbol"):
        signs = "%" if local_name(style.tag) == "percentage-style" else ""
        return "".join(each if each in signs else f"\\{each}" for each in element.text or "")
    if (code := _DATE_CODES.get(name)) and values.get("calendar", "gregorian") == "gregorian":
        longer = ("yy" if name == "year" else code[0]) * (values.get("style") == "long")
        return code + longer + "mm" * (values.get("textual") == "true") + _decimals(values)
    if name in ("number", "scientific-number") and not len(element):
        return _digits(values) + ("E+" + _zeros(values, "min-exponent-digits") if name != "number" else "")
    if name == "text-properties" and values.keys() == {"color"}:
        return f"[{_COLOURS.get(values['color'], 'Color ' + values['color'])}]"
    if name not in _FIXED_CODES:
        unknown.append(f"the element {name} in a number format")
    return _FIXED_CODES.get(name, "?/?")  # An unknown number is spelled in full, as a fraction is.


def _digits(values: dict[str, str]) -> str:
    if "decimal-places" not in values:
        return "General"
    whole = _zeros(values, "min-integer-digits")
    whole = f"#,{whole.rjust(3, '#')}" if values.get("grouping") == "true" else whole or "#"
    return whole + _decimals(values) + "," * (values.get("display-factor", "").count("0") // 3)


def _decimals(values: dict[str, str]) -> str:
    most = _zeros(values, "decimal-places")
    least = _zeros(values, "min-decimal-places") if "min-decimal-places" in values else most
    return "." + least.ljust(len(most), "#") if most else ""


def _zeros(values: dict[str, str], name: str) -> str:
    return "0" * min(to_int(values.get(name)), _MOST_DIGITS)
