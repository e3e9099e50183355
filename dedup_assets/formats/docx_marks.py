"""Sorts Word's properties into marks, the inert and the unknown."""

from collections.abc import Iterator

from dedup_assets.formats import office_marks
from dedup_assets.formats.docx_lists import TWIPS_PER_POINT
from dedup_assets.formats.docx_styles import Properties, value_of
from dedup_assets.formats.model import Value
from dedup_assets.formats.office_marks import ON, colour, font_marks
from dedup_assets.formats.ooxml import is_on, number

INERT = frozenset(
    # The names of styles, proofing, and the fine spacing of letters.
    "rStyle pStyle tblStyle cnfStyle tblLook tblStyleRowBandSize tblStyleColBandSize divId lang noProof webHidden "
    "kern w spacing ligatures numForm numSpacing cntxtAlts szCs snapToGrid "
    # Where lines and pages break.
    "keepNext keepLines widowControl pageBreakBefore contextualSpacing suppressAutoHyphens suppressLineNumbers "
    "kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN adjustRightInd textAlignment mirrorIndents "
    "cantSplit tblHeader noWrap "
    # The size of pages, tables and cells.
    "pgSz pgMar cols type docGrid paperSrc formProt noEndnote pgNumType vAlign "
    "tblW tblInd tblLayout tblCellMar tblCellSpacing tblOverlap trHeight wBefore wAfter gridAfter tcW tcMar hideMark".split()
)
_MODELLED = frozenset(
    ["b", "bCs", "i", "iCs", "cs", "rtl", "strike", "dstrike", "u", "color", "highlight", "shd", "vanish", "caps", "smallCaps", "vertAlign", "position", "sz", "rFonts", "jc", "ind", "tabs", "pBdr", "numPr", "outlineLvl", "bidi", "rPr", "sectPr", "headerReference", "footerReference", "titlePg", "tblBorders", "tcBorders", "gridSpan", "gridBefore", "vMerge"]
)
_DEFAULTS = ("0", "false", "off", "none", "nil", "lrTb", "auto")
_SWITCHES = {"strike": "struck", "dstrike": "struck", "vanish": "hidden", "smallCaps": "small capitals"}
_SHIFTS = {"superscript": "raised", "subscript": "lowered"}
_SHIFTED = 4
"""Half-points by which text is moved off its line before it reads as an exponent or an index."""
_ALIGNMENTS = {"center": "centre", "right": "right", "end": "right"}
_SIDES = {"top": "top", "bottom": "bottom", "left": "left", "start": "left", "right": "right", "end": "right"}
_HIGHLIGHTS = dict(
    zip(
        ["yellow", "green", "cyan", "magenta", "blue", "red", "darkBlue", "darkCyan", "darkGreen", "darkMagenta", "darkRed", "darkYellow", "darkGray", "lightGray", "black", "white"],
        ["ffff00", "00ff00", "00ffff", "ff00ff", "0000ff", "ff0000", "000080", "008080", "008000", "800080", "800000", "808000", "808080", "c0c0c0", "000000", "ffffff"],
        strict=True,
    )
)


def unknown_in(properties: Properties) -> Iterator[str]:
    """Those that are neither modelled, nor inert, nor switched off."""
    for name, attributes in properties.items():
        group, _, side = name.partition("/")
        listed = (group in _MODELLED or group in INERT) and side not in ("tl2br", "tr2bl", "ins")
        if not listed and attributes.get("val") not in _DEFAULTS:
            yield name


def run_marks(properties: Properties, theme_fonts: dict[str, str]) -> dict[str, Value]:
    def value(name: str) -> str | None:
        return value_of(properties, name)

    script = "Cs" * (is_on(value("rtl")) or is_on(value("cs")))
    switches = _SWITCHES | {f"b{script}": "bold", f"i{script}": "italic"}
    fonts, height = properties.get("rFonts", {}), number(value("position"))
    moved = "raised" if height >= _SHIFTED else "lowered" if height <= -_SHIFTED else None
    marks = {
        "colour": colour(value("color"), "000000"),
        "shade": colour(_HIGHLIGHTS.get(value("highlight") or ""), "ffffff") or shade(properties),
        "underline": is_on(value("u")) and properties["u"].get("val"),
        "shift": _SHIFTS.get(value("vertAlign") or "", moved),
        "size": number(value("sz"), 20) / 2,
        **{kind: ON for name, kind in switches.items() if is_on(value(name))},
        **font_marks(theme_fonts.get(fonts.get("asciiTheme", "")[:5]) or fonts.get("ascii", "")),
    }
    return {kind: each for kind, each in marks.items() if each}


def paragraph_marks(properties: Properties, has_tab: bool) -> dict[str, Value]:
    sides = borders(properties, "pBdr")
    marks = {
        "alignment": _ALIGNMENTS.get(value_of(properties, "jc") or ""),
        "border": " ".join(f"{side} {each}" for side, each in sorted(sides.items()) if each),
        "direction": is_on(value_of(properties, "bidi")) and "right to left",
        "shade": shade(properties),
        "tab stops": has_tab and _tab_stops(properties),
    }
    return {kind: each for kind, each in marks.items() if each}


def _tab_stops(properties: Properties) -> tuple[float, ...]:
    stops = (each for name, each in properties.items() if name.startswith("tabs/") and each.get("val") != "clear")
    return tuple(sorted(number(each.get("pos")) / TWIPS_PER_POINT for each in stops))


def indent(properties: Properties) -> float:
    """In points, to where the first line begins."""
    stated = properties.get("ind", {})
    first = -number(stated["hanging"]) if "hanging" in stated else number(stated.get("firstLine"))
    return (number(stated.get("left") or stated.get("start")) + first) / TWIPS_PER_POINT


def shade(properties: Properties) -> str | None:
    stated = properties.get("shd", {})
    pattern, fill = stated.get("val", "clear"), colour(stated.get("fill"), "ffffff")
    if pattern in ("clear", "nil"):
        return fill if pattern == "clear" else None
    return colour(stated.get("color"), "ffffff") if pattern == "solid" else f"{pattern} {stated.get('color')} {fill}"


def borders(properties: Properties, group: str) -> dict[str, str]:
    """By side. One that is switched off is empty."""
    return {
        _SIDES.get(side, side): office_marks.border(style, number(each.get("sz")) / 8, each.get("color"))
        if (style := each.get("val", "nil")) not in _DEFAULTS
        else ""
        for name, each in properties.items()
        if (side := name.removeprefix(f"{group}/")) != name
    }
