"""Spells RTF's styles, lists and pictures as Word's elements."""

import re

from lxml import etree

from dedup_assets.formats.office.numbering import LEVELS
from dedup_assets.formats.office.rtf.formatting import RtfFormatting, RtfHeader
from dedup_assets.formats.office.rtf.stories import add, add_properties
from dedup_assets.formats.office.rtf.syntax import ControlWord, RtfGroup, printable, text_of
from dedup_assets.formats.office.rtf.words import BORDER_STYLES, NUMERALS
from dedup_assets.formats.office.xml import Element

_OF_A_LEVEL = re.compile(r"listlevel|level(?!picture)\w+|lvltentative|jclisttab")
_OF_A_PLAIN_PICTURE = re.compile(
    r"pict|pic[wh](?:goal)?|picscale[xy]|(?:png|jpeg|emf)blip|wmetafile|dibitmap|bliptag|blipupi"
    # The properties of its shape.
    r"|wzName|wzDescription|pib|pibName|pibFlags|pos(?:rel)?[hv]|fBehindDocument|fLock(?:AspectRatio|Rotation|Position)"
    r"|fLayoutInCell|fAllowOverlap|fPreferRelativeResize|fUseShapeAnchor|dhgt|d[xy]WrapDist\w+"
)
"""Anything else has to be 0."""
_PICTURE_FRAME, _EMU_PER_TWIP = "75", 635


def styles_part(header: RtfHeader) -> Element:
    """Only the names of the styles, which tell headings: RTF repeats a style's formatting wherever it is used."""
    root = etree.Element("styles")
    for number, style in header.styles.items():
        name = re.sub(r"[^\w ]", "", re.split("[,;]", style.text(header.encoding))[0]).strip()
        add(add(root, "style", styleId=number), "name", val=name)
    return root


def numbering_part(document: RtfGroup, header: RtfHeader) -> Element:
    root = etree.Element("numbering")
    for definition in document.groups("listtable", "list"):
        abstract = add(root, "abstractNum", abstractNumId=definition.words().get("listid"))
        for at, level in enumerate(definition.groups("listlevel")[:LEVELS]):
            _add_level(abstract, at, level, header)
    for use in document.groups("listoverridetable", "listoverride"):
        instance = add(root, "num", numId=use.words().get("ls"))
        add(instance, "abstractNumId", val=use.words().get("listid"))
        for at, change in enumerate(use.groups("lfolevel")[:LEVELS]):
            override, values = add(instance, "lvlOverride", ilvl=at), change.words()
            for level in change.groups("listlevel"):
                _add_level(override, at, level, header)
                values = level.words() | values
            if "listoverridestartat" in values:
                add(override, "startOverride", val=values.get("levelstartat", 1))
    return root


def _add_level(parent: Element, at: int, level: RtfGroup, header: RtfHeader) -> None:
    element, values, formatting = add(parent, "lvl", ilvl=at), level.words(), RtfFormatting(header)
    formatting.of["run"] = {}
    for item in level.items:
        if isinstance(item, ControlWord) and not _OF_A_LEVEL.fullmatch(item.name):
            formatting.apply(item)
    add(element, "start", val=values.get("levelstartat", 1))
    add(element, "numFmt", val=NUMERALS.get(values.get("levelnfcn", values.get("levelnfc", 0)), "other"))
    add(element, "isLgl", val=values.get("levellegal", 0))
    add(element, "lvlRestart", val=0 if values.get("levelnorestart") else LEVELS)
    text = "".join(text_of(group.items, formatting.decode) for group in level.groups("leveltext"))
    # It begins with its length, and has the number of a level where that level's count is to stand.
    pattern = re.sub("[\0-\x08]", lambda found: f"%{ord(found[0]) + 1}", text[1 : 1 + ord(text[:1] or "\0")])
    add(element, "lvlText", val=printable(pattern))
    add_properties(element, "pPr", formatting.of["paragraph"])
    add_properties(element, "rPr", formatting.of["run"])


def picture_drawing(picture: RtfGroup, encoding: str) -> Element | None:
    """A drawing that lacks only its `blip`. None unless the picture is shown whole, upright and without effects."""
    values, properties = picture.words(), {}
    for entry in picture.find("sp"):
        name, value = ("".join(each.text(encoding) for each in entry.groups(part)) for part in ("sn", "sv"))
        properties[name] = value
    if properties.pop("shapeType", _PICTURE_FRAME) != _PICTURE_FRAME or values.keys() & BORDER_STYLES:
        return None
    in_use = (name for name, value in (values | properties).items() if str(value).strip() != "0")
    if not all(map(_OF_A_PLAIN_PICTURE.fullmatch, in_use)) or next(picture.find("shptxt"), None):
        return None
    drawing = etree.Element("drawing")
    extent = add(drawing, "extent")
    for side, axis in ("wx", "hy"):
        twips = values.get(f"pic{side}goal") or values.get(f"pic{side}", 0) * 15
        extent.set(f"c{axis}", str(twips * values.get(f"picscale{axis}", 100) // 100 * _EMU_PER_TWIP))
    add(drawing, "docPr", descr=printable(properties.get("wzDescription", "")).strip())
    return drawing
