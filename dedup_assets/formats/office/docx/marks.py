"""Sorts Word's properties into marks, the inert and the unknown."""

from collections.abc import Iterator

from dedup_assets.formats.model import Value
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office.docx.properties import TWIPS_PER_POINT, Properties, value_of
from dedup_assets.formats.office.marks import ON, TabStop, colour, font_marks, names
from dedup_assets.formats.office.ooxml import is_on, number

INERT = names(
    # The names of styles, proofing, and the fine spacing of letters.
    "rStyle pStyle tblStyle cnfStyle tblLook tblStyleRowBandSize tblStyleColBandSize divId lang noProof webHidden "
    "kern w spacing ligatures numForm numSpacing cntxtAlts snapToGrid "
    # Where lines and pages break.
    "keepNext keepLines widowControl pageBreakBefore contextualSpacing suppressAutoHyphens suppressLineNumbers "
    "kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN adjustRightInd textAlignment mirrorIndents "
    "cantSplit tblHeader noWrap "
    # The size of pages, tables and cells.
    "pgSz pgMar cols type docGrid paperSrc formProt noEndnote pgNumType vAlign footnotePr endnotePr "
    "tblW tblInd tblLayout tblCellMar tblCellSpacing tblOverlap trHeight wBefore wAfter gridAfter tcW tcMar hideMark"
)
_MODELLED = names(
    "b bCs i iCs cs rtl strike dstrike u color highlight shd vanish caps smallCaps vertAlign position sz szCs rFonts "
    "jc ind tabs pBdr numPr outlineLvl bidi rPr sectPr headerReference footerReference titlePg "
    "tblBorders tcBorders gridSpan gridBefore vMerge"
)
_UNKNOWN_IN_A_GROUP = ("tl2br", "tr2bl", "ins", "numberingChange")
_LOWEST_ROW = 100
"""Twips. A row of a fixed height below this shows no text."""
_DEFAULTS = ("0", "false", "off", "none", "nil", "lrTb", "auto")
_SWITCHES = {"strike": "struck", "dstrike": "struck", "vanish": "hidden", "smallCaps": "small capitals"}
_SHIFTS = {"superscript": "raised", "subscript": "lowered"}
_SHIFTED = 4
"""Half-points by which text is moved off its line before it reads as an exponent or an index."""
_ALIGNMENTS = {"center": "centre", "right": "right", "end": "right"}
_SIDES = {"top": "top", "bottom": "bottom", "left": "left", "start": "left", "right": "right", "end": "right"}
_HIGHLIGHTS = {"yellow": "ffff00", "green": "00ff00", "cyan": "00ffff", "magenta": "ff00ff", "blue": "0000ff"}
_HIGHLIGHTS |= {"red": "ff0000", "darkBlue": "000080", "darkCyan": "008080", "darkGreen": "008000", "black": "000000"}
_HIGHLIGHTS |= {"darkMagenta": "800080", "darkRed": "800000", "darkYellow": "808000", "darkGray": "808080"}
_HIGHLIGHTS |= {"lightGray": "c0c0c0", "white": "ffffff", "none": ""}


def unknown_in(properties: Properties) -> Iterator[str]:
    """Those that are neither modelled, nor inert, nor switched off."""
    for name, attributes in properties.items():
        group, _, side = name.partition("/")
        value = attributes.get("val")
        listed = (group in _MODELLED or group in INERT) and side not in _UNKNOWN_IN_A_GROUP
        if (not listed and value not in _DEFAULTS) or _is_unusual(name, attributes):
            yield name


def _is_unusual(name: str, attributes: dict[str, str]) -> bool:
    """A known property in a use that no mark states, or that may hide text."""
    value = attributes.get("val")
    if name == "u":
        return is_on(value) and bool(colour(attributes.get("color"), "000000"))
    if name == "trHeight":
        return attributes.get("hRule") == "exact" and number(value) < _LOWEST_ROW
    if name == "ind":
        return any(key.endswith("Chars") and is_on(each) for key, each in attributes.items()) or _has_units(attributes)
    if name in ("sz", "position") or name.startswith("tabs/"):
        return _has_units({"length": attributes.get("pos") or value or "0"})
    return name.endswith("/numStart") and value != "1"


def _has_units(lengths: dict[str, str]) -> bool:
    return not all(each.removeprefix("-").isdecimal() for each in lengths.values())


def run_marks(properties: Properties, theme_fonts: dict[str, str]) -> dict[str, Value]:
    def value(name: str) -> str | None:
        return value_of(properties, name)

    script = "Cs" * (is_on(value("rtl")) or is_on(value("cs")))
    switches = _SWITCHES | {f"b{script}": "bold", f"i{script}": "italic"}
    fonts, height = properties.get("rFonts", {}), number(value("position"))
    highlight = _HIGHLIGHTS.get(value("highlight") or "none", value("highlight"))
    moved = "raised" if height >= _SHIFTED else "lowered" if height <= -_SHIFTED else None
    marks = {
        "colour": colour(value("color"), "000000"),
        "shade": colour(highlight, "ffffff") if highlight else shade(properties),
        "underline": is_on(value("u")) and properties["u"].get("val"),
        "shift": _SHIFTS.get(value("vertAlign") or "", moved),
        "size": number(value(f"sz{script}") or value("sz"), 20) / 2,
        **{kind: ON for name, kind in switches.items() if is_on(value(name))},
        "symbol font": font_marks(fonts.get("hAnsi", "")).get("symbol font"),
        **font_marks(theme_fonts.get(fonts.get("asciiTheme", "")[:5]) or fonts.get("ascii", "")),
    }
    return {kind: each for kind, each in marks.items() if each}


def paragraph_marks(properties: Properties) -> dict[str, Value]:
    marks = {
        "alignment": _ALIGNMENTS.get(value_of(properties, "jc") or ""),
        "border": office_marks.paragraph_border(borders(properties, "pBdr")),
        "direction": is_on(value_of(properties, "bidi")) and "right to left",
        "shade": shade(properties),
    }
    return {kind: each for kind, each in marks.items() if each}


def tab_marks(properties: Properties, default_width: str | None) -> dict[str, Value]:
    stops = (
        TabStop(
            number(each.get("pos")) / TWIPS_PER_POINT,
            _SIDES.get(alignment, alignment),
            each.get("leader", "").removeprefix("none"),
        )
        for name, each in properties.items()
        if name.startswith("tabs/") and (alignment := each.get("val", "left").replace("num", "left")) != "clear"
    )
    return office_marks.tab_marks(stops, number(default_width, 720) / TWIPS_PER_POINT)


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
    ink = colour(stated.get("color"), "000000") or "000000"
    return colour(ink, "ffffff") if pattern == "solid" else f"{pattern} {ink} {fill}"


def borders(properties: Properties, group: str) -> dict[str, str]:
    """By side. One that is switched off is empty."""
    return {
        _SIDES.get(side, side): office_marks.border(style, number(each.get("sz")) / 8, each.get("color"))
        if (style := each.get("val", "nil")) not in _DEFAULTS
        else ""
        for name, each in properties.items()
        if (side := name.removeprefix(f"{group}/")) != name
    }
