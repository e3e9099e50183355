"""The colours, fills and lines of DrawingML, in which PowerPoint and Excel state their shapes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from dedup_assets.formats.office import shapes
from dedup_assets.formats.office.ooxml import Element, Package, local_name, number
from dedup_assets.formats.office.themes import Theme, lightened, mixed
from dedup_assets.formats.office.vocabulary import Vocabulary
from dedup_assets.formats.writer import Writer

EMU_PER_POINT = 12_700
USUAL_SLOTS = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
PAINT_RULES = """
    solidFill buClr highlight lnRef fillRef effectRef fontRef bgRef tcTxStyle: srgbClr schemeClr sysClr;
    srgbClr schemeClr sysClr: @val @lastClr lumMod lumOff tint shade alpha satMod;
    lumMod lumOff tint shade alpha satMod prstDash: @val;
    lnRef fillRef effectRef fontRef bgRef: @idx;  effectStyle: effectLst;
    ln lnL lnR lnT lnB: @w @cap @cmpd=sng @algn=ctr noFill solidFill prstDash headEnd tailEnd round* bevel* miter*;
    headEnd tailEnd: @type @w @len;
    extLst: ext;  ext: @uri creationId* useLocalDpi* wrappingTextBoxFlag* colId* rowId* modId*;
"""

_KNOWN = Vocabulary(PAINT_RULES)
_WHOLE = 100_000

Chain = Iterable[Element | None]
"""The elements from which something inherits, the nearest first."""


@dataclass(frozen=True)
class Canvas:
    """A part that holds shapes, with what gives their colours a meaning."""

    package: Package
    part: str
    writer: Writer
    theme: Theme
    slots: Mapping[str, str]
    """The theme's colour for a role such as `tx1`."""
    place: str = ""

    def colour(self, holder: Element | None, given: str = "") -> str:
        """`given` is the one with which a shape calls on a style of the theme."""
        if (stated := first([holder], "srgbClr", "schemeClr", "sysClr")) is None:
            return ""
        rgb = stated.get("lastClr") or stated.get("val", "")
        if local_name(stated.tag) == "schemeClr":
            rgb = given if rgb == "phClr" else self.theme.colours.get(self.slots.get(rgb, rgb), f"theme's {rgb}")
        changes = [(local_name(each.tag), number(each.get("val"), -1)) for each in stated]
        if any(amount < 0 and name != "lumOff" for name, amount in changes):
            self.writer.unknown("a change of colour")
        changes = [each for each in changes if each != ("alpha", _WHOLE)]
        if changes and [name for name, _ in changes] in (["lumMod"], ["lumMod", "lumOff"]):
            return lightened(rgb, changes[0][1] / _WHOLE, dict(changes).get("lumOff", 0) / _WHOLE)
        if len(changes) == 1 and changes[0][0] in ("tint", "shade"):
            return mixed(rgb, changes[0][1] / _WHOLE, changes[0][0] == "tint")
        return " ".join([rgb.lower(), *(f"{name} {amount}" for name, amount in changes)])

    def fill(self, chain: Chain, reference: Element | None = None) -> str:
        """`reference` calls on one of the theme's fills, which holds if the chain states none."""
        stated = first(chain, *FILLS)
        if stated is None and reference is not None:
            index = number(reference.get("idx"))
            stated = self.theme.style(*(("bgFillStyleLst", index - 1000) if index > 1000 else ("fillStyleLst", index)))
        if stated is None or (name := local_name(stated.tag)) == "noFill":
            return ""
        if name != "solidFill":
            self.writer.unknown(f"the element {name}")
        _KNOWN.check(stated, self.writer.unknown)
        return self.colour(stated, self.colour(reference))

    def line(self, chain: Chain, reference: Element | None = None) -> str:
        lines = [*chain, self.theme.style("lnStyleLst", number(inherited([reference], "idx")))]
        for each in lines:
            _KNOWN.check(each, self.writer.unknown)
        if not (rgb := self.colour(first(lines, *FILLS), self.colour(reference))):
            return ""
        details = (("prstDash", "val"), ("headEnd", "type"), ("tailEnd", "type"))
        stated = [(name, inherited([first(lines, name)], key)) for name, key in details]
        words = (f"{name} {value}" for name, value in stated if value not in ("", "solid", "none"))
        return " ".join([shapes.outline(rgb, points(inherited(lines, "w"))), *words])

    def check_effects(self, chain: Chain, reference: Element | None) -> None:
        """Shadows and the like are unknown."""
        if first(chain, "effectLst") is None:
            style = self.theme.style("effectStyleLst", number(inherited([reference], "idx")))
            _KNOWN.check(style, self.writer.unknown)


def first(chain: Chain, *names: str) -> Element | None:
    """The first child with one of these names."""
    tags = [f"{{*}}{name}" for name in names]
    return next((child for each in chain if each is not None for child in each.iterchildren(*tags)), None)


def each_of(chain: Chain, name: str) -> list[Element]:
    return [child for each in chain if (child := first([each], name)) is not None]


def inherited(chain: Chain, name: str) -> str:
    """An attribute."""
    return next((each.attrib[name] for each in chain if each is not None and name in each.attrib), "")


def points(length: str | None) -> float:
    return number(length) / EMU_PER_POINT
