"""The shapes, pictures and tables on a slide or over a sheet."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dedup_assets.formats.office.drawingml.paint import (
    PAINT_RULES,
    USUAL_SLOTS,
    Canvas,
    each_of,
    first,
    inherited,
    points,
)
from dedup_assets.formats.office.drawingml.tables import write_table
from dedup_assets.formats.office.drawingml.text import Setting, anchor_of, has_text, write_text
from dedup_assets.formats.office.ooxml import Element, Package, children, is_on, local_name, number
from dedup_assets.formats.office.shapes import Box, Shape, write_shape
from dedup_assets.formats.office.sheets.grid import cell_name
from dedup_assets.formats.office.themes import Theme
from dedup_assets.formats.office.vocabulary import Vocabulary
from dedup_assets.formats.writer import Writer
from dedup_assets.records import Kind

_KNOWN = Vocabulary(
    PAINT_RULES
    + """
    wsDr: @Ignorable twoCellAnchor oneCellAnchor;  from to: col colOff row rowOff;  ext: @cx @cy;
    twoCellAnchor oneCellAnchor: @editAs from to ext clientData* sp* cxnSp* pic*;
    spTree grpSp: nvGrpSpPr grpSpPr extLst grpSp sp* cxnSp* pic* graphicFrame*;  grpSpPr: @bwMode xfrm;
    sp cxnSp pic: @macro= @textlink= @useBgFill=0 nvSpPr nvCxnSpPr nvPicPr spPr style txBody blipFill extLst;
    nvSpPr nvCxnSpPr nvPicPr nvGrpSpPr nvGraphicFramePr:
        cNvPr nvPr cNvSpPr* cNvCxnSpPr* cNvPicPr* cNvGrpSpPr* cNvGraphicFramePr*;
    cNvPr: @id @name @descr @title= @hidden=0 extLst;  nvPr: @userDrawn @isPhoto ph* extLst;
    spPr: @bwMode xfrm prstGeom noFill solidFill ln effectLst extLst;
    xfrm: @rot @flipH @flipV off ext chOff chExt;  off chOff: @x @y;  chExt: @cx @cy;
    prstGeom: @prst avLst;  avLst: gd;  gd: @name @fmla;  style: lnRef fillRef effectRef fontRef;
    txBody: bodyPr lstStyle* p*;
    bodyPr: @anchor @anchorCtr=0 @rot=0 @vert=horz @numCol=1 @upright=0 @fromWordArt=0 @spcCol @rtlCol @wrap @lIns @tIns
        @rIns @bIns @spcFirstLastPara @vertOverflow @horzOverflow @forceAA @compatLnSpc
        noAutofit* normAutofit* spAutoFit* prstTxWarp;
    prstTxWarp: @prst=textNoShape avLst;
    blipFill: @rotWithShape @dpi blip srcRect stretch;  blip: @embed @cstate extLst;  stretch: fillRect;
    srcRect fillRect: @l=0 @t=0 @r=0 @b=0;
    graphicFrame: nvGraphicFramePr xfrm graphic extLst;  graphic: graphicData;  graphicData: @uri tbl*;
    """
)
_SHAPES = ("sp", "cxnSp", "pic", "graphicFrame")


class Placed(NamedTuple):
    """A shape, with what it has from outside itself."""

    element: Element
    setting: Setting
    layer: int = 0
    placeholders: Sequence[Element] = ()
    """Those of the layout and the master from which it inherits."""
    box: Box | None = None
    """If cells hold it."""


def shapes_in(canvas: Canvas, tree: Element) -> list[Element]:
    """In the order in which they lie on each other."""
    _KNOWN.check(tree, canvas.writer.unknown)
    for group in tree.iter("{*}nvGrpSpPr"):
        if inherited(group, "descr"):
            canvas.writer.unknown("the description of a group")
    return list(_within(tree))


def write_sheet_drawing(package: Package, part: str, writer: Writer) -> None:
    canvas = Canvas(package, part, writer, Theme(package, package.main), USUAL_SLOTS, "a drawing")
    writer.links += package.links(part)
    for layer, element in enumerate(shapes_in(canvas, package.xml(part))):
        write(canvas, Placed(element, Setting(Kind.PARAGRAPH), layer, box=_anchored(element.getparent())), {})


def write(canvas: Canvas, placed: Placed, table_styles: Mapping[str, Element]) -> None:
    element, chain = placed.element, [placed.element, *placed.placeholders]
    for each in chain:
        _KNOWN.check(each, canvas.writer.unknown)
    style = first(chain, "style")
    shape = _shape(canvas, placed, chain, style)
    table = element.find(".//{*}tbl")
    if shape.is_drawn or shape.description or table is not None or has_text(element):
        write_shape(canvas.writer, shape)
    if table is not None:
        write_table(canvas, table, placed.setting, table_styles)
        return
    font = first([style], "fontRef")
    marks = {"colour": canvas.colour(font), "font": canvas.theme.typeface(inherited([font], "idx"))}
    lists = [*each_of(each_of(chain, "txBody"), "lstStyle"), *placed.setting.lists]
    setting = placed.setting._replace(lists=lists, marks={kind: each for kind, each in marks.items() if each})
    if marks["colour"] and placed.placeholders:
        canvas.writer.unknown("a placeholder with a style")
    write_text(canvas, element, setting)
    for ids in element.iter("{*}relIds"):
        for relation in canvas.package.referred_to(canvas.part, ids):
            if relation.kind == "diagramData":
                write_text(canvas, canvas.package.xml(relation.target), setting)


def _within(parent: Element) -> Iterator[Element]:
    for name, element in children(parent):
        yield from [element] if name in _SHAPES else _within(element)


def _shape(canvas: Canvas, placed: Placed, chain: list[Element], style: Element | None) -> Shape:
    properties = each_of(chain, "spPr")
    canvas.check_effects(properties, first([style], "effectRef"))
    frame, preset = first([placed.element, *properties], "xfrm"), first(properties, "prstGeom")
    geometry = [
        "table" if local_name(placed.element.tag) == "graphicFrame" else inherited([preset], "prst") or "rect",
        *(f"{each.get('name')} {each.get('fmla')}" for listing in each_of([preset], "avLst") for each in listing),
        *(name for name in ("flipH", "flipV") if is_on(inherited([frame], name) or None)),
        *(f"turned by {turn}" for turn in [inherited([frame], "rot")] if turn not in ("", "0")),
    ]
    return Shape(
        placed.box or _on_the_slide(canvas, placed.element, frame),
        placed.layer,
        " ".join(geometry),
        canvas.fill(properties, first([style], "fillRef")),
        canvas.line(each_of(properties, "ln"), first([style], "lnRef")),
        anchor_of(each_of(each_of(chain, "txBody"), "bodyPr")) if has_text(placed.element) else "",
        inherited(placed.element.iterfind("*/{*}cNvPr"), "descr"),
        _picture(canvas, placed.element),
    )


def _picture(canvas: Canvas, element: Element) -> bytes:
    for blip in element.iterfind("{*}blipFill/{*}blip"):
        for relation in canvas.package.referred_to(canvas.part, blip):
            if not relation.external and canvas.package.has(relation.target):
                return canvas.package.content(relation.target)
        canvas.writer.unknown("a picture that is not in the file")
    return b""


def _box(frame: Element | None, corner: str = "off", size: str = "ext") -> Box:
    lengths = ((corner, "x"), (corner, "y"), (size, "cx"), (size, "cy"))
    left, top, width, height = (points(inherited([first([frame], name)], key)) for name, key in lengths)
    return Box(left, top, width, height)


def _on_the_slide(canvas: Canvas, element: Element, frame: Element | None) -> Box:
    """Each group around a shape moves and stretches it."""
    box = _box(frame)
    for group in each_of(each_of(element.iterancestors("{*}grpSp"), "grpSpPr"), "xfrm"):
        if any(map(is_on, group.values())):
            canvas.writer.unknown("a group that is turned")
        outer, inner = _box(group), _box(group, "chOff", "chExt")
        across = outer.width / inner.width if inner.width else 1
        down = outer.height / inner.height if inner.height else 1
        left, top = outer.left + (box.left - inner.left) * across, outer.top + (box.top - inner.top) * down
        box = Box(left, top, box.width * across, box.height * down)
    return box


def _anchored(anchor: Element) -> Box:
    corners = list(anchor.iterchildren("{*}from", "{*}to"))
    cells = (cell_name(number(each.findtext("{*}row")), number(each.findtext("{*}col"))) for each in corners)
    offsets = [points(each.findtext(f"{{*}}{axis}Off")) for each in corners for axis in ("col", "row")]
    left, top, width, height, *_ = (*offsets, *_box(anchor)[2:4], 0.0, 0.0)
    return Box(left, top, width, height, ":".join(cells))
