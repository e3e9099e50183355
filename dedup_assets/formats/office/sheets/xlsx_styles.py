"""The styles of an XLSX file's cells, with their colours looked up in its palette and theme."""

from functools import cache

from xlrd.formatting import excel_default_palette_b8

from dedup_assets.formats.office.marks import BLACK, SHIFTS, SIDES, WHITE, as_marks, font_marks, normalise_colour
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.sheets.cell_styles import CellStyle, cell_layout, cell_paint
from dedup_assets.formats.office.sheets.number_formats import BUILT_IN
from dedup_assets.formats.office.themes import Theme, with_luminance
from dedup_assets.formats.office.xml import (
    Element,
    Vocabulary,
    child_value,
    find,
    find_all,
    inherited,
    is_on,
    to_float,
    to_int,
)
from dedup_assets.formats.writer import Marks

FONT_RULES = """
    font rPr: name rFont sz color b i u strike vertAlign outline shadow family* charset* scheme* condense* extend*;
    name rFont sz b i u strike vertAlign: @val;  outline shadow: @val=0;
    color fgColor bgColor tabColor: @rgb @indexed @theme @tint @auto;
"""
_KNOWN = Vocabulary(
    f"""{FONT_RULES}
    xf: @numFmtId @fontId @fillId @borderId @xfId @quotePrefix @pivotButton=0 @applyNumberFormat @applyFont @applyFill
        @applyBorder @applyAlignment @applyProtection alignment protection*;
    alignment: @horizontal @vertical @indent @textRotation @wrapText @shrinkToFit @readingOrder=0|1 @relativeIndent=0
        @justifyLastLine=0;
    fill: patternFill;  patternFill: @patternType=none|solid fgColor bgColor;
    border: @diagonalUp=0 @diagonalDown=0 left right top bottom diagonal*;  left right top bottom: @style color;
    """
)
_PALETTE = dict(enumerate(bytes(rgb).hex() for rgb in (*excel_default_palette_b8[:8], *excel_default_palette_b8)))
_PALETTE |= {64: BLACK, 65: WHITE, 32767: BLACK}
_THEME_SLOTS = dict(enumerate(("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")))
_SWITCHES = {"b": "bold", "i": "italic", "strike": "struck"}


class XlsxStyles:
    def __init__(self, package: ZipPackage) -> None:
        self._theme, roots = Theme(package, package.main), package.related_xml(package.main, "styles")[:1]
        own = [each.get("rgb", "")[-6:] for each in find_all(roots, "colors/indexedColors/*")]
        self._palette = _PALETTE | dict(enumerate(own[:64]))
        codes = {to_int(each.get("numFmtId")): each.get("formatCode", "") for each in find_all(roots, "numFmts/*")}
        self._codes = BUILT_IN | codes
        self._entries = dict(enumerate(find_all(roots, "cellXfs/*")))
        self._parts = {name: dict(enumerate(find_all(roots, f"{name}s/*"))) for name in ("font", "fill", "border")}
        self.of = cache(self._of)

    def font(self, font: Element | None) -> Marks:
        underline = child_value(font, "u")
        marks = {
            **font_marks(child_value(font, "name") or child_value(font, "rFont")),
            "size": to_float(child_value(font, "sz"), 11.0),
            "colour": normalise_colour(self.colour(find([font], "color"))),
            **{kind: is_on(child_value(font, name)) for name, kind in _SWITCHES.items()},
            "underline": {"true": "single", "none": ""}.get(underline, underline),
            "shift": SHIFTS.get(child_value(font, "vertAlign")),
        }
        return as_marks(marks)

    def colour(self, element: Element | None) -> str:
        if element is None or is_on(element.get("auto")):
            return ""
        rgb, tint = element.get("rgb", "")[-6:], to_float(element.get("tint"))
        if slot := element.get("theme"):
            rgb = self._theme.colours.get(_THEME_SLOTS.get(to_int(slot), ""), f"theme colour {slot}")
        elif index := element.get("indexed"):
            rgb = rgb or self._palette.get(to_int(index), f"colour {index}")
        return with_luminance(rgb, 1 - abs(tint), max(tint, 0)) if tint else rgb.lower()

    def _of(self, index: str | None) -> CellStyle:
        if (entry := self._entries.get(to_int(index))) is None:
            return CellStyle(unknown="a style that is missing" * bool(self._entries))
        font, fill, border = (parts.get(to_int(entry.get(f"{name}Id"))) for name, parts in self._parts.items())
        pattern, alignment = find_all([fill], "patternFill"), find_all([entry], "alignment")
        rgb = self.colour(find(pattern, "fgColor")) or BLACK if inherited(pattern, "patternType") == "solid" else None
        lines = (find_all([border], side) for side in SIDES)
        borders = ((inherited(line, "style") or "none", self.colour(find(line, "color"))) for line in lines)
        across, down, indent, turn = (
            inherited(alignment, name) for name in ("horizontal", "vertical", "indent", "textRotation")
        )
        layout = cell_layout(across, down, to_int(indent), to_int(turn))
        unknown = _KNOWN.first_unknown(entry, font, fill, border)
        if (code := self._codes.get(to_int(entry.get("numFmtId")))) is None:
            unknown = unknown or "a number format that depends on the country"
        return CellStyle(code or "General", self.font(font), layout, cell_paint(rgb, borders), unknown)
