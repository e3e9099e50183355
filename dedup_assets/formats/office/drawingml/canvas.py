"""The colours, fills and lines of DrawingML, in which PowerPoint and Excel state their shapes."""

from collections.abc import Mapping
from typing import NamedTuple

from dedup_assets.formats.office.drawingml.vocabulary import VOCABULARY
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.shapes import outline
from dedup_assets.formats.office.themes import EMU_PER_POINT, Theme, blend, with_luminance
from dedup_assets.formats.office.xml import Chain, Element, find, inherited, local_name, to_int
from dedup_assets.formats.writer import Writer

FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_USUAL_SLOTS = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
_WHOLE = 100_000


class Canvas(NamedTuple):
    """A part that holds shapes, with what gives their colours a meaning."""

    package: ZipPackage
    part: str
    writer: Writer
    theme: Theme
    place: str
    slots: Mapping[str, str] | None = None
    """The theme's colour for a role such as `tx1`."""
    table_styles: Mapping[str, Element] = {}

    def check(self, *elements: Element | None) -> None:
        self.writer.unknown(VOCABULARY.first_unknown(*elements))

    def colour(self, holder: Element | None, placeholder: str = "") -> str:
        """`placeholder` is the colour with which a shape calls on a style of the theme."""
        if (element := find([holder], "srgbClr", "schemeClr", "sysClr")) is None:
            return ""
        rgb = element.get("lastClr") or element.get("val", "")
        if local_name(element.tag) == "schemeClr":
            slot = (self.slots or _USUAL_SLOTS).get(rgb, rgb)
            rgb = placeholder if rgb == "phClr" else self.theme.colours.get(slot, f"theme's {rgb}")
        changes = [(local_name(each.tag), to_int(each.get("val"), -1)) for each in element]
        if any(amount < 0 and name != "lumOff" for name, amount in changes):
            self.writer.unknown("a change of colour")
        match changes := [each for each in changes if each != ("alpha", _WHOLE)]:
            case [("lumMod", factor)] | [("lumMod", factor), ("lumOff", _)]:
                return with_luminance(rgb, factor / _WHOLE, dict(changes).get("lumOff", 0) / _WHOLE)
            case [("tint" | "shade" as name, share)]:
                return blend(rgb, share / _WHOLE, name == "tint")
        return " ".join([rgb.lower(), *(f"{name} {amount}" for name, amount in changes)])

    def fill(self, chain: Chain, reference: Element | None = None) -> str:
        """`reference` calls on one of the theme's fills, which holds if the chain states none."""
        if (fill := find(chain, *FILLS)) is None:
            index = to_int(inherited([reference], "idx"))
            fill = self.theme.style(*(("bgFillStyleLst", index - 1000) if index > 1000 else ("fillStyleLst", index)))
        if fill is None or (name := local_name(fill.tag)) == "noFill":
            return ""
        self.writer.unknown(VOCABULARY.first_unknown(fill) if name == "solidFill" else f"the element {name}")
        return self.colour(fill, self.colour(reference))

    def line(self, chain: Chain, reference: Element | None = None) -> str:
        lines = [*chain, self.theme.style("lnStyleLst", to_int(inherited([reference], "idx")))]
        self.check(*lines)
        if not (rgb := self.colour(find(lines, *FILLS), self.colour(reference))):
            return ""
        keys = {"prstDash": "val", "headEnd": "type", "tailEnd": "type"}
        details = {name: inherited([find(lines, name)], key) for name, key in keys.items()}
        words = (f"{name} {value}" for name, value in details.items() if value not in ("", "solid", "none"))
        return " ".join([outline(rgb, points(lines, "w")), *words])


def points(chain: Chain, name: str) -> float:
    """The length in an inherited attribute."""
    return to_int(inherited(chain, name)) / EMU_PER_POINT
