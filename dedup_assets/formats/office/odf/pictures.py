"""Tells a plain picture in an OpenDocument file from any other frame."""

import re

from dedup_assets.formats.model import Value
from dedup_assets.formats.office.marks import position_marks
from dedup_assets.formats.office.odf.package import Package, attributes, name_of
from dedup_assets.formats.office.odf.styles import Properties, Styles, points
from dedup_assets.formats.office.ooxml import Element
from dedup_assets.formats.writer import Run

_OF_A_PLAIN_FRAME = {"style-name", "text-style-name", "name", "id", "layer", "anchor-type", "z-index"}
_OF_A_PLAIN_FRAME |= {"x", "y", "width", "height", "rel-width", "rel-height"}
_CHANGING_IT = re.compile(r"mirror|clip|luminance|contrast|red|green|blue|color-(?:inversion|mode)|border-.*|shadow")
_UNCHANGED = re.compile(r"none|false|standard|auto|hidden|0%|rect\((?:0(?:in|cm|mm|pt)[, ]*){4}\)")


def picture_in(frame: Element, package: Package, styles: Styles) -> Run | None:
    """None unless the frame is one embedded picture, shown whole, upright and without effects."""
    stated, names = attributes(frame), [name_of(each) for each in frame]
    if [each for each in names if each not in ("svg:title", "svg:desc")] != ["drawing:image"]:
        return None
    image, style = frame[names.index("drawing:image")], styles.of("graphic", stated.get("style-name"), "graphic")
    source = attributes(image).get("href", "")
    if stated.keys() - _OF_A_PLAIN_FRAME or _is_changed(style) or "".join(image.itertext()).strip():
        return None
    if not package.has(source):
        return None
    marks: dict[str, Value] = {"picture": (points(stated.get("width")), points(stated.get("height")))}
    if description := " ".join(filter(None, (frame.findtext("{*}title"), frame.findtext("{*}desc")))):
        marks["description"] = description
    if stated.get("anchor-type") != "as-char":
        places = {axis: style.get(f"{way}-pos", "from-") for axis, way in (("x", "horizontal"), ("y", "vertical"))}
        offsets = tuple(points(stated.get(axis)) * how.startswith("from-") for axis, how in places.items())
        aligned = [how.replace("middle", "center") for how in places.values() if not how.startswith("from-")]
        origins = [style.get(f"{way}-rel", "paragraph") for way in ("horizontal", "vertical")]
        covers = style.get("wrap") == "run-through" and style.get("run-through") != "background"
        marks |= position_marks(offsets, aligned, [each.replace("page-content", "margin") for each in origins], covers)
    return Run("", marks, package.content(source))


def _is_changed(style: Properties) -> bool:
    faded = any(style.get(name, "100%") != "100%" for name in ("gamma", "image-opacity"))
    return faded or any(_CHANGING_IT.fullmatch(name) and not _UNCHANGED.fullmatch(each) for name, each in style.items())
