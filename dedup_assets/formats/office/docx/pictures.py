"""Tells a plain picture in a Word file from any other drawing."""

from dedup_assets.formats.office.marks import picture_marks, position_marks
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.themes import EMU_PER_POINT
from dedup_assets.formats.office.xml import Element, attributes, is_on, local_name, to_int
from dedup_assets.formats.writer import TextRun

_OF_A_PLAIN_PICTURE = (
    "drawing inline anchor extent effectExtent docPr cNvGraphicFramePr graphicFrameLocks graphic graphicData pic "
    "nvPicPr cNvPr cNvPicPr picLocks blipFill blip extLst ext useLocalDpi srcRect stretch fillRect spPr xfrm off "
    "prstGeom avLst noFill ln simplePos positionH positionV posOffset align wrapNone wrapSquare wrapTopAndBottom "
    "sizeRelH sizeRelV pctWidth pctHeight miter round headEnd tailEnd"
).split()
_CHANGING_IT = ("rot", "flipH", "flipV", "hidden", "simplePos")
_ORIGINS = {"column": "paragraph", "character": "char"}


def plain_picture(drawing: Element, package: ZipPackage, part: str) -> TextRun | None:
    """None unless the drawing is one embedded picture, shown whole, upright and without effects."""
    named = {local_name(each.tag): attributes(each) for each in drawing.iter()}
    if named.keys() - _OF_A_PLAIN_PICTURE or named.get("prstGeom", {}).get("prst", "rect") != "rect":
        return None
    cropped = any(is_on(side) for each in drawing.iter("{*}srcRect", "{*}fillRect") for side in each.values())
    changed = any(is_on(each.get(name)) for each in drawing.iter() for name in _CHANGING_IT)
    sources = package.referred_to(part, *drawing.iter("{*}blip"))
    if cropped or changed or len(sources) != 1 or not package.has_part(sources[0].target):
        return None
    size = tuple(to_int(named.get("extent", {}).get(side)) / EMU_PER_POINT for side in ("cx", "cy"))
    marks = picture_marks(size, *map(named.get("docPr", {}).get, ("title", "descr")))
    if "anchor" in named:
        axes = list(drawing.iter("{*}positionH", "{*}positionV"))
        marks |= position_marks(
            tuple(to_int(each.findtext("{*}posOffset")) / EMU_PER_POINT for each in axes),
            [each.text or "" for each in drawing.iter("{*}align")],
            [_ORIGINS.get(origin := each.get("relativeFrom", ""), origin) for each in axes],
            "wrapNone" in named and not is_on(named["anchor"].get("behindDoc")),
        )
    return TextRun("", marks, package.content(sources[0].target))
