"""Sorts OpenDocument's properties into marks, the inert and the unknown."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from dedup_assets.formats.office import marks
from dedup_assets.formats.office.odf.package import OdfPackage, qualified_name
from dedup_assets.formats.office.odf.styles import OdfProperties, OdfStyles, points
from dedup_assets.formats.office.xml import Element, attribute, attributes, to_int
from dedup_assets.formats.writer import Marks, TextRun

KNOWN_OF_TEXT = (
    # Modelled.
    r"(?:font-(?:weight|style|size)(?:-asian|-complex)?|font-variant|color|use-window-font-color|text-position"
    r"|text-underline-(?:style|type|width)|text-line-through-(?:style|type|width|text)|background-(?:color|transparency)"
    r"|fill-color|text-align|text-indent|tab-stops|tab-stop-distance|align"
    # Proofing, the description of fonts, and the fine spacing of letters.
    r"|(?:language|country|script|rfc-language-tag|font-(?:name|family|family-generic|style-name|pitch|charset))"
    r"(?:-asian|-complex)?|(?:paragraph-)?rsid|letter-(?:spacing|kerning)|text-scale|hyphenat.*|theme-color|color-lum-.*"
    r"|char-complex-color|text-(?:underline|overline|line-through)-mode|char-shading-value"
    # Where lines and pages break.
    r"|margin-.*|padding.*|line-(?:height.*|spacing|break|number)|contextual-spacing|orphans|widows|keep-.*|break-.*"
    r"|page-number|justify-single-word|text-align-last|text-autospace|punctuation-wrap|font-independent-line-spacing"
    r"|register-true|snap-to-layout-grid|number-lines|join-border|vertical-align|border-line-width.*"
    # The size of tables and cells.
    r"|(?:rel-)?(?:column-)?width|(?:min-)?row-height|use-optimal-.*|border-model|may-break-between-rows)=.*"
    # Known with some values. LibreOffice writes an opacity of 0% for the automatic colour.
    r"|display=(?:true|none)|fill=solid|opacity=(?:0|100)%|text-transform=uppercase|text-rotation-angle=0"
    r"|text-rotation-scale=(?:line-height|fixed)|writing-mode=(?:page|lr-tb|lr|rl-tb)"
    r"|(?!display=)[^=]*=(?:|none|false|auto|font-color|transparent)"
)
KNOWN_OF_A_BLOCK = rf"{KNOWN_OF_TEXT}|border-(?:top|bottom|left|right)=.*"

_OF_A_PLAIN_PICTURE = (
    r"(?:gamma|image-opacity)=100%|(?!(?:mirror|clip|luminance|contrast|red|green|blue|color-(?:inversion|mode)"
    r"|border-[^=]*|shadow|gamma|image-opacity)=).*"
    r"|(?!gamma|image-opacity)[^=]*=(?:none|false|standard|auto|hidden|0%|rect\((?:0(?:in|cm|mm|pt)[, ]*){4}\))"
)
_OF_A_PLAIN_FRAME = {"style-name", "text-style-name", "name", "id", "layer", "anchor-type", "z-index"}
_OF_A_PLAIN_FRAME |= {"x", "y", "width", "height", "rel-width", "rel-height"}
_AXES = {"x": "horizontal", "y": "vertical"}
_UNDERLINES = {"solid": "single", "long-dash": "dashLong", "dot-dash": "dotDash", "dot-dot-dash": "dotDotDash"}
_SHIFTED = 15
"""Per cent of its height by which text is moved off its line before it reads as an exponent or an index."""
_BORDER_STYLES = {"solid": "single", "double-thin": "double", "fine-dashed": "dashSmallGap"}
_LEADERS = {".": "dot", "-": "hyphen", "_": "underscore", "·": "middleDot", " ": ""}

_matches = lru_cache(maxsize=4096)(re.fullmatch)


def unknown_property(properties: OdfProperties, known: str) -> str:
    """Names the first whose `name=value` the pattern does not match."""
    return next((f"the property {key}" for key, each in properties.items() if not _matches(known, f"{key}={each}")), "")


def text_marks(properties: OdfProperties, script: str = "") -> Marks:
    """`script` is `-asian` or `-complex` for letters that have a weight, a slant and a size of their own."""
    get = properties.get
    is_automatic, weight = get("use-window-font-color") == "true", get(f"font-weight{script}")
    position = re.split("[ .%]", get("text-position", ""))[0]
    found = {
        "bold": weight == "bold" or to_int(weight) >= 600,
        "italic": get(f"font-style{script}") in ("italic", "oblique"),
        "colour": not is_automatic and marks.normalise_colour(get("color")),
        "shade": shade(properties),
        "underline": _underline(properties),
        "struck": get("text-line-through-style", "none") != "none",
        "hidden": get("display") == "none" or (get("opacity") == "0%" and not is_automatic),
        "small capitals": get("font-variant") == "small-caps",
        "shift": marks.baseline_shift({"super": 33, "sub": -33}.get(position) or to_int(position), _SHIFTED),
        "size": points(get(f"font-size{script}")) or 12.0,
        **marks.font_marks(re.split("[,;]", get("font-family", ""))[0].strip("'\"")),
    }
    return marks.as_marks(found)


def _underline(properties: OdfProperties) -> str:
    """Spells the underline in Word's terms."""
    if (style := properties.get("text-underline-style", "none")) == "none":
        return ""
    double = "double" * (properties.get("text-underline-type") == "double")
    thick = "thick" * (properties.get("text-underline-width") in ("bold", "thick"))
    return " ".join(filter(None, (_UNDERLINES.get(style, style), double, thick))).removeprefix("single ")


def tab_stops(properties: OdfProperties, origin: float) -> Iterator[marks.TabStop]:
    """`origin` is where the file measures them from, in points."""
    for each in json.loads(properties.get("tab-stops") or "[]"):
        kind, leader = each.get("type", "left"), each.get("leader-text") or each.get("leader-style", " ")
        position = origin + points(each.get("position"))
        yield marks.TabStop(position, "decimal" if kind == "char" else kind, _LEADERS.get(leader, leader))


def shade(properties: OdfProperties) -> str | None:
    filled = properties.get("fill") == "solid" and properties.get("fill-color")
    return marks.normalise_colour(filled or properties.get("background-color"), marks.WHITE)


def borders(properties: OdfProperties) -> dict[str, str]:
    found = {}
    for side in marks.SIDES:
        if not {"none", "hidden"} & set(words := properties.get(f"border-{side}", "none").split()):
            rgb = next((each for each in words if each.startswith("#")), None)
            style = " ".join(each for each in words if each != rgb and not each[0].isdigit())
            # Word states the width of each of two lines, and OpenDocument that of both with their gap.
            width = max(map(points, words), default=0) / (3 if style == "double" else 1)
            found[side] = marks.border(_BORDER_STYLES.get(style, style), width, rgb)
    return found


def plain_picture(
    frame: Element, package: OdfPackage, styles: OdfStyles, allowed: tuple[str, ...] = ()
) -> TextRun | None:
    """None unless the frame is one embedded picture, shown whole, upright and without effects.

    `allowed` are further attributes, which the caller models.
    """
    values, style = attributes(frame), styles.of_element(frame, "graphic")
    images = [each for each in frame if qualified_name(each) not in ("svg:title", "svg:desc")]
    if list(map(qualified_name, images)) != ["drawing:image"] or values.keys() - _OF_A_PLAIN_FRAME - set(allowed):
        return None
    source = attribute(images[0], "href")
    if (
        unknown_property(style, _OF_A_PLAIN_PICTURE)
        or "".join(images[0].itertext()).strip()
        or not package.has_part(source)
    ):
        return None
    size = points(values.get("width")), points(values.get("height"))
    found = marks.picture_marks(size, frame.findtext("{*}title"), frame.findtext("{*}desc"))
    if values.get("anchor-type") != "as-char":
        places = {axis: style.get(f"{way}-pos", "from-") for axis, way in _AXES.items()}
        found |= marks.position_marks(
            tuple(points(values.get(axis)) * how.startswith("from-") for axis, how in places.items()),
            [how.replace("middle", "center") for how in places.values() if not how.startswith("from-")],
            [style.get(f"{way}-rel", "paragraph").replace("page-content", "margin") for way in _AXES.values()],
            style.get("wrap") == "run-through" and style.get("run-through") != "background",
        )
    return TextRun("", found, package.content(source))
