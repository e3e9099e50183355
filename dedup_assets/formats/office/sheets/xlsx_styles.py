"""The styles of an XLSX file's cells, with their colours looked up in its palette and theme."""

from dedup_assets.formats.office.ooxml import Element, Package, is_on, number, real, setting
from dedup_assets.formats.office.sheets import cell_styles, number_formats
from dedup_assets.formats.office.sheets.workbook import SIDES, Style
from dedup_assets.formats.office.themes import Theme, lightened
from dedup_assets.formats.office.vocabulary import Vocabulary
from dedup_assets.formats.writer import Marks

FONT_RULES = """
    font rPr: name rFont sz color b i u strike vertAlign outline shadow family* charset* scheme* condense* extend*;
    name rFont sz b i u strike vertAlign: @val;  outline shadow: @val=0;
    color fgColor bgColor tabColor: @rgb @indexed @theme @tint @auto;
"""
_KNOWN = Vocabulary(
    FONT_RULES
    + """
    xf: @numFmtId @fontId @fillId @borderId @xfId @quotePrefix @pivotButton=0 @applyNumberFormat @applyFont @applyFill
        @applyBorder @applyAlignment @applyProtection alignment protection*;
    alignment: @horizontal @vertical @indent @textRotation @wrapText @shrinkToFit @readingOrder=0|1 @relativeIndent=0
        @justifyLastLine=0;
    fill: patternFill;  patternFill: @patternType=none|solid fgColor bgColor;
    border: @diagonalUp=0 @diagonalDown=0 left right top bottom diagonal*;  left right top bottom: @style color;
    """
)
_PALETTE = (
    "000000 ffffff ff0000 00ff00 0000ff ffff00 ff00ff 00ffff "
    * 2
    + "800000 008000 000080 808000 800080 008080 c0c0c0 808080 9999ff 993366 ffffcc ccffff 660066 ff8080 0066cc ccccff "
    "000080 ff00ff ffff00 00ffff 800080 800000 008080 0000ff 00ccff ccffff ccffcc ffff99 99ccff ff99cc cc99ff ffcc99 "
    "3366ff 33cccc 99cc00 ffcc00 ff9900 ff6600 666699 969696 003366 339966 003300 333300 993300 993366 333399 333333"
).split()
_SYSTEM_COLOURS = {64: cell_styles.BLACK, 65: cell_styles.WHITE, 32767: cell_styles.BLACK}
_THEME_SLOTS = dict(enumerate(("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")))
_USUAL_SIZE = 11.0
_SHIFTS = {"superscript": "raised", "subscript": "lowered"}


class Styles:
    def __init__(self, package: Package) -> None:
        self._theme = Theme(package, package.main)
        self._roots = package.related_xml(package.main, "styles")[:1]
        own = [each.get("rgb", "")[-6:] for each in self._all("colors/{*}indexedColors").values()]
        self._palette = dict(enumerate(_PALETTE)) | _SYSTEM_COLOURS | dict(enumerate(own[:64]))
        self._codes = number_formats.BUILT_IN | {
            number(each.get("numFmtId")): each.get("formatCode", "") for each in self._all("numFmts").values()
        }
        self._formats = self._all("cellXfs")
        self._parts = {name: self._all(f"{name}s") for name in ("font", "fill", "border")}
        self._styles: dict[str | None, Style] = {}

    def of(self, index: str | None) -> Style:
        if index not in self._styles:
            found = self._formats.get(number(index))
            missing = Style(unknown="a style that is missing" * bool(self._formats))
            self._styles[index] = missing if found is None else self._style(found)
        return self._styles[index]

    def font(self, font: Element | None) -> Marks:
        underline = setting(font, "u") or ""
        return cell_styles.font(
            setting(font, "name") or setting(font, "rFont") or "",
            real(setting(font, "sz"), _USUAL_SIZE),
            self.colour(_child(font, "color")),
            bold=is_on(setting(font, "b")),
            italic=is_on(setting(font, "i")),
            struck=is_on(setting(font, "strike")),
            underline={"true": "single", "none": ""}.get(underline, underline),
            shift=_SHIFTS.get(setting(font, "vertAlign") or "", ""),
        )

    def colour(self, element: Element | None) -> str | None:
        if element is None or is_on(element.get("auto")):
            return None
        if slot := element.get("theme"):
            rgb = self._theme.colours.get(_THEME_SLOTS.get(number(slot), ""), f"theme colour {slot}")
        elif index := element.get("indexed"):
            rgb = element.get("rgb", "")[-6:] or self._palette.get(number(index), f"colour {index}")
        else:
            rgb = element.get("rgb", "")[-6:]
        tint = real(element.get("tint"))
        return lightened(rgb, 1 - abs(tint), max(tint, 0)) if tint else rgb

    def _all(self, path: str) -> dict[int, Element]:
        return dict(enumerate(each for root in self._roots for each in root.iterfind(f"{{*}}{path}/*")))

    def _style(self, entry: Element) -> Style:
        font, fill, border = (parts.get(number(entry.get(f"{name}Id"))) for name, parts in self._parts.items())
        pattern, alignment = _child(fill, "patternFill"), _child(entry, "alignment")
        is_solid = pattern is not None and pattern.get("patternType") == "solid"
        rgb = self.colour(_child(pattern, "fgColor")) or cell_styles.BLACK
        paint = {"fill": cell_styles.fill(rgb) if is_solid else ""}
        for side in SIDES:
            line = _child(border, side)
            kind = "none" if line is None else line.get("style", "none")
            paint[f"{side} border"] = cell_styles.border(kind, self.colour(_child(line, "color")))
        placed = {} if alignment is None else dict(alignment.items())
        layout = cell_styles.layout(
            placed.get("horizontal", ""),
            placed.get("vertical", ""),
            number(placed.get("indent")),
            number(placed.get("textRotation")),
        )
        unknown = [_KNOWN.first_unknown(each) for each in (entry, font, fill, border) if each is not None]
        if (code := self._codes.get(number(entry.get("numFmtId")))) is None:
            unknown.append("a number format that depends on the country")
        return Style(code or "General", self.font(font), layout, paint, next(filter(None, unknown), ""))


def _child(element: Element | None, name: str) -> Element | None:
    return None if element is None else element.find(f"{{*}}{name}")
