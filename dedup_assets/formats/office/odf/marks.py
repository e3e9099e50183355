"""Sorts OpenDocument's properties into marks, the inert and the unknown."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dedup_assets.formats.model import Value
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office.marks import ON, TabStop, colour, font_marks
from dedup_assets.formats.office.odf.styles import SIDES, Properties, items_of, points
from dedup_assets.formats.office.ooxml import number

_INERT = (
    # Proofing, the description of fonts, and the fine spacing of letters.
    r"(?:language|country|script|rfc-language-tag|font-(?:name|family|family-generic|style-name|pitch|charset))"
    r"(?:-asian|-complex)?|(?:paragraph-)?rsid|letter-(?:spacing|kerning)|text-scale|hyphenat.*|theme-color|color-lum-.*"
    r"|char-complex-color|text-(?:underline|overline|line-through)-mode|char-shading-value"
    # Where lines and pages break.
    r"|margin-.*|padding.*|line-(?:height.*|spacing|break|number)|contextual-spacing|orphans|widows|keep-.*|break-.*"
    r"|page-number|justify-single-word|text-align-last|text-autospace|punctuation-wrap|font-independent-line-spacing"
    r"|register-true|snap-to-layout-grid|number-lines|join-border|vertical-align|border-line-width.*"
    # The size of tables and cells.
    r"|(?:rel-)?(?:column-)?width|(?:min-)?row-height|use-optimal-.*|border-model|may-break-between-rows"
)
_MODELLED = (
    r"font-(?:weight|style|size)(?:-asian|-complex)?|font-variant|color|use-window-font-color|text-position"
    r"|text-underline-(?:style|type|width)|text-line-through-(?:style|type|width|text)|background-(?:color|transparency)"
    r"|fill-color|text-align|text-indent|tab-stops|tab-stop-distance|align"
)
_LISTED = re.compile(f"{_INERT}|{_MODELLED}")
_DEFAULTS = ("", "none", "false", "auto", "font-color", "transparent")
_KNOWN_VALUES = {
    "display": ("true", "none"),
    "fill": ("none", "solid"),
    "opacity": ("0%", "100%"),  # LibreOffice writes 0% for the automatic colour
    "text-transform": ("none", "uppercase"),
    "text-rotation-angle": ("0",),
    "text-rotation-scale": ("line-height", "fixed"),
    "writing-mode": ("page", "lr-tb", "lr", "rl-tb"),
}
_UNDERLINES = {"solid": "single", "long-dash": "dashLong", "dot-dash": "dotDash", "dot-dot-dash": "dotDotDash"}
_SHIFTED = 15
"""Per cent of its height by which text is moved off its line before it reads as an exponent or an index."""
_ALIGNMENTS = {"center": "centre", "right": "right", "end": "right"}
_BORDER_STYLES = {"solid": "single", "double-thin": "double", "fine-dashed": "dashSmallGap"}
_LEADERS = {".": "dot", "-": "hyphen", "_": "underscore", "·": "middleDot", " ": ""}


def unknown_in(properties: Properties, *, with_borders: bool = True) -> Iterator[str]:
    """Those that are neither modelled, nor inert, nor switched off."""
    for name, value in properties.items():
        listed = _is_listed(name) or (with_borders and name.removeprefix("border-") in SIDES)
        if not listed and value not in _KNOWN_VALUES.get(name, _DEFAULTS):
            yield f"the property {name}"


@lru_cache(maxsize=1024)
def _is_listed(name: str) -> bool:
    return bool(_LISTED.fullmatch(name))


def text_marks(properties: Properties, script: str = "") -> dict[str, Value]:
    """`script` is `-asian` or `-complex` for letters that have a weight, a slant and a size of their own."""
    get = properties.get
    automatic = get("use-window-font-color") == "true"
    weight = get(f"font-weight{script}", "")
    marks = {
        "bold": (weight == "bold" or number(weight) >= 600) and ON,
        "italic": get(f"font-style{script}") in ("italic", "oblique") and ON,
        "colour": not automatic and colour(get("color"), "000000"),
        "shade": shade(properties),
        "underline": _underline(properties),
        "struck": get("text-line-through-style", "none") != "none" and ON,
        "hidden": (get("display") == "none" or (get("opacity") == "0%" and not automatic)) and ON,
        "small capitals": get("font-variant") == "small-caps" and ON,
        "shift": _shift(get("text-position", "").partition(" ")[0]),
        "size": points(get(f"font-size{script}")) or 12.0,
        **font_marks(re.split("[,;]", get("font-family", ""))[0].strip("'\"")),
    }
    return {kind: each for kind, each in marks.items() if each}


def _underline(properties: Properties) -> str | None:
    """In Word's terms."""
    if (style := properties.get("text-underline-style", "none")) == "none":
        return None
    double = "double" * (properties.get("text-underline-type") == "double")
    thick = "thick" * (properties.get("text-underline-width") in ("bold", "thick"))
    words = (_UNDERLINES.get(style, style), double, thick)
    return " ".join(filter(None, words)).removeprefix("single ")


def _shift(position: str) -> str | None:
    height = {"super": 33, "sub": -33}.get(position) or number(re.split("[.%]", position)[0])
    return "raised" if height >= _SHIFTED else "lowered" if height <= -_SHIFTED else None


def paragraph_marks(properties: Properties) -> dict[str, Value]:
    marks = {
        "alignment": _ALIGNMENTS.get(properties.get("text-align", "")),
        "border": office_marks.paragraph_border(borders(properties)),
        "direction": properties.get("writing-mode") == "rl-tb" and "right to left",
        "shade": shade(properties),
    }
    return {kind: each for kind, each in marks.items() if each}


def tab_stops(properties: Properties, origin: float) -> list[TabStop]:
    """`origin` is where the file measures them from, in points."""
    return [
        TabStop(
            origin + points(each.get("position")),
            {"char": "decimal"}.get(kind := each.get("type", "left"), kind),
            _LEADERS.get(leader := each.get("leader-text") or each.get("leader-style", " "), leader),
        )
        for each in items_of(properties, "tab-stops")
    ]


def shade(properties: Properties) -> str | None:
    filled = properties.get("fill") == "solid" and properties.get("fill-color")
    return colour(filled or properties.get("background-color"), "ffffff")


def borders(properties: Properties) -> dict[str, str]:
    """By side."""
    stated = {side: properties.get(f"border-{side}", "none").split() for side in SIDES}
    return {side: _border(words) for side, words in stated.items() if not {"none", "hidden"} & set(words)}


def _border(words: list[str]) -> str:
    rgb = next((each for each in words if each.startswith("#")), None)
    style = " ".join(each for each in words if each != rgb and not each[0].isdigit())
    # Word states the width of each of two lines, and OpenDocument that of both with their gap.
    width = max(map(points, words), default=0) / (3 if style == "double" else 1)
    return office_marks.border(_BORDER_STYLES.get(style, style), width, rgb)
