"""Sorts Word's properties into marks, the inert and the unknown."""

from collections.abc import Iterator
from functools import partial

from dedup_assets.formats.office import marks
from dedup_assets.formats.office.docx.properties import TWIPS_PER_POINT, WordProperties, value_of
from dedup_assets.formats.office.marks import BLACK, WHITE, TabStop, font_marks, normalise_colour
from dedup_assets.formats.office.themes import Theme
from dedup_assets.formats.office.xml import is_on, to_int
from dedup_assets.formats.writer import Marks

_KNOWN = frozenset(
    # Modelled.
    "b bCs i iCs cs rtl strike dstrike u color highlight shd vanish caps smallCaps vertAlign position sz szCs rFonts "
    "jc ind tabs pBdr numPr outlineLvl bidi rPr sectPr headerReference footerReference titlePg "
    "tblBorders tcBorders gridSpan gridBefore vMerge "
    # The names of styles, proofing, and the fine spacing of letters.
    "rStyle pStyle tblStyle cnfStyle tblLook tblStyleRowBandSize tblStyleColBandSize divId lang noProof webHidden "
    "kern w spacing ligatures numForm numSpacing cntxtAlts snapToGrid "
    # Where lines and pages break.
    "keepNext keepLines widowControl pageBreakBefore contextualSpacing suppressAutoHyphens suppressLineNumbers "
    "kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN adjustRightInd textAlignment mirrorIndents "
    "cantSplit tblHeader noWrap "
    # The size of pages, tables and cells.
    "pgSz pgMar cols type docGrid paperSrc formProt noEndnote pgNumType vAlign footnotePr endnotePr "
    "tblW tblInd tblLayout tblCellMar tblCellSpacing tblOverlap trHeight wBefore wAfter gridAfter tcW tcMar "
    "hideMark".split()
)
_UNKNOWN_IN_A_GROUP = ("tl2br", "tr2bl", "ins", "numberingChange")
_LOWEST_ROW = 100
"""Twips. A row of a fixed height below this shows no text."""
_DEFAULTS = ("0", "false", "off", "none", "nil", "lrTb", "auto")
_SWITCHES = {"strike": "struck", "dstrike": "struck", "vanish": "hidden", "smallCaps": "small capitals"}
_SHIFTED = 4
"""Half-points by which text is moved off its line before it reads as an exponent or an index."""
_SIDES = {"start": "left", "end": "right"}
_HIGHLIGHTS = {"yellow": "ffff00", "green": "00ff00", "cyan": "00ffff", "magenta": "ff00ff", "blue": "0000ff"}
_HIGHLIGHTS |= {"red": "ff0000", "darkBlue": "000080", "darkCyan": "008080", "darkGreen": "008000", "black": "000000"}
_HIGHLIGHTS |= {"darkMagenta": "800080", "darkRed": "800000", "darkYellow": "808000", "darkGray": "808080"}
_HIGHLIGHTS |= {"lightGray": "c0c0c0", "white": "ffffff", "none": ""}


def unknown_property(properties: WordProperties) -> str:
    """Names the first that is neither modelled, nor inert, nor switched off."""
    for name, values in properties.items():
        group, _, side = name.partition("/")
        is_listed = group in _KNOWN and side not in _UNKNOWN_IN_A_GROUP
        if (not is_listed and values.get("val") not in _DEFAULTS) or _is_unusual(name, values):
            return f"the property {name}"
    return ""


def _is_unusual(name: str, values: dict[str, str]) -> bool:
    """A known property in a use that no mark states, or that may hide text."""
    value = values.get("val")
    if name == "u":
        return is_on(value) and bool(normalise_colour(values.get("color")))
    if name == "trHeight":
        return values.get("hRule") == "exact" and to_int(value) < _LOWEST_ROW
    if name == "ind":
        return any(_has_unit(each) or (key.endswith("Chars") and is_on(each)) for key, each in values.items())
    if name in ("sz", "position") or name.startswith("tabs/"):
        return _has_unit(values.get("pos") or value or "0")
    return name.endswith("/numStart") and value != "1"


def _has_unit(length: str) -> bool:
    return not length.removeprefix("-").isdecimal()


def run_marks(properties: WordProperties, theme: Theme) -> Marks:
    value = partial(value_of, properties)
    script = "Cs" * (is_on(value("rtl")) or is_on(value("cs")))
    switches = _SWITCHES | {f"b{script}": "bold", f"i{script}": "italic"}
    fonts, highlight = properties.get("rFonts", {}), _HIGHLIGHTS.get(value("highlight"), value("highlight"))
    themed = theme.typeface(slot := fonts.get("asciiTheme", "")[:5]).removeprefix(slot)
    found = {
        "colour": normalise_colour(value("color")),
        "shade": normalise_colour(highlight, WHITE) if highlight else shade(properties),
        "underline": is_on(value("u")) and properties["u"].get("val"),
        "shift": marks.SHIFTS.get(value("vertAlign")) or marks.baseline_shift(to_int(value("position")), _SHIFTED),
        "size": to_int(value(f"sz{script}") or value("sz"), 20) / 2,
        **{kind: True for name, kind in switches.items() if is_on(value(name))},
        "symbol font": font_marks(fonts.get("hAnsi", "")).get("symbol font"),
        **font_marks(themed or fonts.get("ascii", "")),
    }
    return marks.as_marks(found)


def tab_stops(properties: WordProperties) -> Iterator[TabStop]:
    for name, values in properties.items():
        if name.startswith("tabs/") and (alignment := values.get("val", "left").replace("num", "left")) != "clear":
            leader = values.get("leader", "").removeprefix("none")
            yield TabStop(to_int(values.get("pos")) / TWIPS_PER_POINT, _SIDES.get(alignment, alignment), leader)


def shade(properties: WordProperties) -> str | None:
    values = properties.get("shd", {})
    pattern, fill = values.get("val", "clear"), normalise_colour(values.get("fill"), WHITE)
    ink = normalise_colour(values.get("color")) or BLACK
    return {"nil": None, "clear": fill, "solid": normalise_colour(ink, WHITE)}.get(pattern, f"{pattern} {ink} {fill}")


def borders(properties: WordProperties, group: str) -> dict[str, str]:
    """The borders in a group, by side. One that is switched off is empty."""
    found = {}
    for name, values in properties.items():
        if (side := name.removeprefix(f"{group}/")) != name:
            style, width = values.get("val", "nil"), to_int(values.get("sz")) / 8
            line = "" if style in _DEFAULTS else marks.border(style, width, values.get("color"))
            found[_SIDES.get(side, side)] = line
    return found
