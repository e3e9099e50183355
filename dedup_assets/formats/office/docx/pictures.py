"""Tells a plain picture in a Word file from any other drawing."""

from collections.abc import Iterable

from lxml import etree

from dedup_assets.formats.model import Value
from dedup_assets.formats.office.marks import names, position_marks
from dedup_assets.formats.office.ooxml import Element, Package, attribute, is_on, local_name, number
from dedup_assets.formats.writer import Run

EMU_PER_POINT = 12_700

_OF_A_PLAIN_PICTURE = names(
    "drawing inline anchor extent effectExtent docPr cNvGraphicFramePr graphicFrameLocks graphic graphicData pic "
    "nvPicPr cNvPr cNvPicPr picLocks blipFill blip extLst ext useLocalDpi srcRect stretch fillRect spPr xfrm off "
    "prstGeom avLst noFill ln simplePos positionH positionV posOffset align wrapNone wrapSquare wrapTopAndBottom "
    "sizeRelH sizeRelV pctWidth pctHeight miter round headEnd tailEnd"
)
_CHANGING_IT = ("rot", "flipH", "flipV", "hidden", "simplePos")
_ORIGINS = {"column": "paragraph", "character": "char"}


def picture_in(drawing: Element, package: Package, part: str) -> Run | None:
    """None unless the drawing is one embedded picture, shown whole, upright and without effects."""
    elements = list(drawing.iter(etree.Element))
    named = {local_name(each.tag): each for each in elements}
    if "blip" not in named or not named.keys() <= _OF_A_PLAIN_PICTURE:
        return None
    cropped = any(is_on(side) for each in drawing.iter("{*}srcRect", "{*}fillRect") for side in each.values())
    if cropped or any(is_on(each.get(name)) for each in elements for name in _CHANGING_IT):
        return None
    sources = [each for blip in drawing.iter("{*}blip") for each in package.referred_to(part, blip)]
    if (
        len(sources) != 1
        or not package.has(sources[0].target)
        or attribute(named.get("prstGeom"), "prst") not in (None, "rect")
    ):
        return None
    marks: dict[str, Value] = {"picture": _points(attribute(named.get("extent"), side) for side in ("cx", "cy"))}
    if description := " ".join(filter(None, (attribute(named.get("docPr"), each) for each in ("title", "descr")))):
        marks["description"] = description
    if "anchor" in named:
        axes = list(drawing.iter("{*}positionH", "{*}positionV"))
        marks |= position_marks(
            _points(each.findtext("{*}posOffset") for each in axes),
            [each.text or "" for each in drawing.iter("{*}align")],
            [_ORIGINS.get(origin := each.get("relativeFrom", ""), origin) for each in axes],
            "wrapNone" in named and not is_on(named["anchor"].get("behindDoc")),
        )
    return Run("", marks, package.content(sources[0].target))


def _points(lengths: Iterable[str | None]) -> tuple[float, ...]:
    return tuple(number(each) / EMU_PER_POINT for each in lengths)
