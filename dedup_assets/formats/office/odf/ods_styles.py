"""The styles of an OpenDocument spreadsheet's cells, in Excel's terms."""

import re

from dedup_assets.formats.office.odf import marks
from dedup_assets.formats.office.odf.package import attributes
from dedup_assets.formats.office.odf.styles import SIDES, Properties, Styles, points
from dedup_assets.formats.office.ooxml import Element, local_name, number
from dedup_assets.formats.office.sheets import cell_styles
from dedup_assets.formats.office.sheets.workbook import EXACT_INDENT, Style

_LISTED = re.compile(
    r"background-color|border-(?:top|bottom|left|right|line-width.*)|vertical-align|rotation-(?:angle|align)"
    r"|text-align-source|cell-protect|wrap-option|shrink-to-fit|padding.*|vertical-justify|decimal-places"
)
_USUAL = {"print-content": "true", "direction": "ltr"}
_LINES = {
    "0.06pt solid": "hair",
    "0.74pt solid": "thin",
    "1.76pt solid": "medium",
    "2.49pt solid": "thick",
    "0.74pt dotted": "dotted",
    "0.74pt fine-dashed": "dashed",
    "1.76pt dashed": "mediumDashed",
    "1.76pt double-thin": "double",
}
_ALIGNMENTS = {"start": "left", "end": "right", "middle": "center", "automatic": "bottom"}
_STEP = 8.3
"""Points of indent that LibreOffice makes of one of Excel's steps, about."""

_DATA_STYLES = ("number", "currency", "percentage", "date", "time", "boolean", "text")
_DATE_CODES = {
    "day": ("d", "dd"),
    "day-of-week": ("ddd", "dddd"),
    "year": ("yy", "yyyy"),
    "month": ("m", "mm"),
    "hours": ("h", "hh"),
    "minutes": ("m", "mm"),
    "seconds": ("s", "ss"),
}
_FIXED_CODES = {"am-pm": "AM/PM", "text-content": "@", "boolean": "General", "fill-character": "* "}
_COLOURS = {"#ff0000": "Red", "#0000ff": "Blue", "#00ff00": "Green", "#000000": "Black", "#ffffff": "White"}
_USUAL_CONDITIONS: tuple[list[str], ...] = ([], [">=0"], [">0", "<0"], [">0", "<0", "=0"])
_MOST_DIGITS = 30


def cell_style(styles: Styles, name: str | None) -> Style:
    cell, paragraph, text = (styles.of("table-cell", name, group) for group in ("table-cell", "paragraph", "text"))
    unknown = [
        f"the property {key}"
        for key, value in cell.items()
        if not _LISTED.fullmatch(key) and value not in ("none", "false", _USUAL.get(key))
    ]
    unknown += [*marks.unknown_in(text, with_borders=False), *marks.unknown_in(paragraph, with_borders=False)]
    if any(each.find("{*}map") is not None for each in styles.lineage("table-cell", name)):
        unknown.append("a conditional style")
    if paragraph.get("writing-mode") == "rl-tb":
        unknown.append("a cell that runs from right to left")
    code = _code(styles, styles.stated("table-cell", name, "data-style-name"), unknown)
    across = "" if cell.get("text-align-source") == "value-type" else paragraph.get("text-align", "")
    down, indent = cell.get("vertical-align", ""), points(paragraph.get("margin-left"))
    turn = number(cell.get("rotation-angle"))
    layout = cell_styles.layout(
        _ALIGNMENTS.get(across, across),
        _ALIGNMENTS.get(down, down),
        round(indent / _STEP),
        450 - turn if turn >= 270 else -turn if turn > 90 else turn,  # Excel counts downward turns on from 90.
    )
    paint = {"fill": cell_styles.fill(cell.get("background-color"))}
    paint |= {f"{side} border": _border(cell, side) for side in SIDES}
    layout = {**layout, EXACT_INDENT: indent} if indent else layout
    return Style(code, marks.text_marks(text), layout, paint, next(iter(unknown), ""))


def _border(cell: Properties, side: str) -> str:
    line, _, rgb = cell.get(f"border-{side}", "none").partition(" #")
    return cell_styles.border(_LINES.get(line, line), rgb)


def _code(styles: Styles, name: str | None, unknown: list[str]) -> str:
    """The number format. Each of Excel's sections is a style of its own here, and the last refers to the others."""
    if (style := _data_style(styles, name)) is None:
        return "General"
    maps = [attributes(each) for each in style.iterfind("{*}map")]
    conditions = [each.get("condition", "").removeprefix("value()") for each in maps]
    others = (_data_style(styles, each.get("apply-style-name")) for each in maps)
    sections = [_section(each, unknown) for each in (*others, style) if each is not None]
    if conditions in _USUAL_CONDITIONS or (local_name(style.tag) == "text-style" and len(maps) == 1):
        return ";".join(sections)
    stated = [*(f"[{each}]" for each in conditions), ""]
    return ";".join(condition + section for condition, section in zip(stated, sections, strict=False))


def _data_style(styles: Styles, name: str | None) -> Element | None:
    found = (styles.find(f"{kind}-style", name) for kind in _DATA_STYLES)
    return next((each for each in found if each is not None), None)


def _section(style: Element, unknown: list[str]) -> str:
    stated = attributes(style)
    pieces = [_piece(each, style, unknown) for each in style]
    if stated.get("truncate-on-overflow") == "false":  # The first unit of a duration runs on.
        return re.sub(r"^(h+|m+|s+)", r"[\1]", "".join(pieces))
    units = sorted(each for each in pieces if each[:1].isalpha())
    if stated.get("automatic-order") == "true" and re.fullmatch("dd?mm?y+", "".join(units)):
        return "yyyy-mm-dd"  # It follows the reader's country, as Excel's built-in date does, and is spelled alike.
    if "transliteration-format" in stated:
        unknown.append("numerals of another script")
    return "".join(pieces)


def _piece(element: Element, style: Element, unknown: list[str]) -> str:
    name, stated = local_name(element.tag), attributes(element)
    if name in ("text", "currency-symbol"):
        signs = "%" if local_name(style.tag) == "percentage-style" else ""
        return "".join(each if each in signs else f"\\{each}" for each in element.text or "")
    if name in _DATE_CODES and stated.get("calendar", "gregorian") == "gregorian":
        code = _DATE_CODES[name][stated.get("style") == "long"] + "mm" * (stated.get("textual") == "true")
        return code + _decimals(stated)
    if name in ("number", "scientific-number") and not len(element):
        exponent = "E+" + "0" * _count(stated, "min-exponent-digits") if name != "number" else ""
        return _digits(stated) + exponent
    if name == "text-properties" and stated.keys() == {"color"}:
        return f"[{_COLOURS.get(stated['color'], 'Color ' + stated['color'])}]"
    if name not in (*_FIXED_CODES, "map"):
        unknown.append(f"the element {name} in a number format")
        return "?/?"  # Such a number is spelled in full, as a fraction is.
    return _FIXED_CODES.get(name, "")


def _digits(stated: dict[str, str]) -> str:
    if "decimal-places" not in stated:
        return "General"
    whole = "0" * _count(stated, "min-integer-digits")
    whole = f"#,{whole.rjust(3, '#')}" if stated.get("grouping") == "true" else whole or "#"
    return whole + _decimals(stated) + "," * (stated.get("display-factor", "").count("0") // 3)


def _decimals(stated: dict[str, str]) -> str:
    most = _count(stated, "decimal-places")
    least = _count(stated, "min-decimal-places") if "min-decimal-places" in stated else most
    return "." + ("0" * least).ljust(most, "#") if most else ""


def _count(stated: dict[str, str], name: str) -> int:
    return min(number(stated.get(name)), _MOST_DIGITS)
