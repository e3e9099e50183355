"""Tells a plain picture in an RTF file from any other drawing, and spells it as Word does."""

import re
from typing import NamedTuple

from lxml import etree

from dedup_assets.formats.office.marks import names
from dedup_assets.formats.office.ooxml import Element, number
from dedup_assets.formats.office.rtf.stories import add
from dedup_assets.formats.office.rtf.syntax import Group, printable
from dedup_assets.formats.office.rtf.words import BORDER_STYLES

_EMU_PER_TWIP = 635
_PICTURE_FRAME = "75"
_PLAIN_WORD = re.compile(
    r"pict|pic[wh](?:goal)?|picscale[xy]|(?:png|jpeg|emf)blip|wmetafile|dibitmap|bliptag|blipupi"
    r"|shp(?:inst|left|right|top|bottom|wrk?|b[xy]\w+|fhdr|fblwtxt|z|lid|lockanchor)"
)
_PLAIN_PROPERTIES = names(
    "shapeType wzName wzDescription pib pibName pibFlags posh posv posrelh posrelv fBehindDocument fLockAspectRatio "
    "fLockRotation fLockPosition fLayoutInCell fAllowOverlap fPreferRelativeResize fUseShapeAnchor dhgt "
    "dxWrapDistLeft dxWrapDistRight dyWrapDistTop dyWrapDistBottom"
)
"""Any other has to be 0."""
_ALIGNMENTS = {"h": {"1": "left", "2": "center", "3": "right"}, "v": {"1": "top", "2": "center", "3": "bottom"}}
_ORIGINS = {"0": "margin", "1": "page", "2": "paragraph", "3": "char"}
_IN_FRONT = 3


class Picture(NamedTuple):
    drawing: Element
    """Its last child is the `blip` that is to refer to the data."""
    data: bytes


def picture_in(group: Group, encoding: str) -> Picture | None:
    """Of a `pict` or a `shp`. None unless it is one picture, shown whole, upright and without effects."""
    shape = next(group.groups("shpinst"), group)
    pictures = [group] if group.name == "pict" else list(shape.find("pict"))
    if len(pictures) != 1 or next(shape.find("shptxt"), None):
        return None
    stated = {name: value or 0 for each in (shape, *pictures) for name, value in each.words().items()}
    properties = {
        "".join(each.text() for each in entry.groups("sn")): "".join(each.text(encoding) for each in entry.groups("sv"))
        for entry in shape.find("sp")
    }
    if (
        any(value and not _PLAIN_WORD.fullmatch(name) for name, value in stated.items())
        or any(value.strip() != "0" and name not in _PLAIN_PROPERTIES for name, value in properties.items())
        or properties.get("shapeType", _PICTURE_FRAME) != _PICTURE_FRAME
        or any(name in stated for name, style in BORDER_STYLES.items() if style != "nil")
    ):
        return None
    try:
        data = bytes.fromhex(pictures[0].text())
    except ValueError:
        return None
    drawing = etree.Element("drawing")
    if group.name == "pict":
        width, height = (
            (stated.get(f"pic{side}goal") or stated.get(f"pic{side}", 0) * 15)
            * stated.get(f"picscale{axis}", 100)
            // 100
            for side, axis in ("wx", "hy")
        )
    else:
        width, height = (
            stated.get(f"shp{a}", 0) - stated.get(f"shp{b}", 0) for a, b in (("right", "left"), ("bottom", "top"))
        )
        _anchor(drawing, stated, properties)
    add(drawing, "extent", cx=width * _EMU_PER_TWIP, cy=height * _EMU_PER_TWIP)
    add(drawing, "docPr", descr=printable(properties.get("wzDescription", "")).strip())
    add(drawing, "blip")
    return Picture(drawing, data)


def _anchor(drawing: Element, stated: dict[str, int], properties: dict[str, str]) -> None:
    anchor = add(drawing, "anchor", behindDoc=stated.get("shpfblwtxt") or number(properties.get("fBehindDocument")))
    if stated.get("shpwr") == _IN_FRONT:
        add(anchor, "wrapNone")
    for way, axis, side in (("h", "x", "left"), ("v", "y", "top")):
        origin = next((each for each in ("page", "margin") if f"shpb{axis}{each}" in stated), "paragraph")
        if own := properties.get(f"posrel{way}"):
            origin = _ORIGINS.get(own, f"origin {number(own)}")
        position = add(anchor, f"position{way.upper()}", relativeFrom=origin)
        if how := number(properties.get(f"pos{way}")):
            add(position, "align").text = _ALIGNMENTS[way].get(str(how), str(how))
        else:
            add(position, "posOffset").text = str(stated.get(f"shp{side}", 0) * _EMU_PER_TWIP)
