"""The shapes, pictures and tables on a slide or over a sheet."""

from collections.abc import Iterator

from dedup_assets.formats.office.drawingml.canvas import Canvas, points
from dedup_assets.formats.office.drawingml.tables import write_table
from dedup_assets.formats.office.drawingml.text import TextDefaults, has_text, text_anchor, write_text
from dedup_assets.formats.office.marks import as_marks
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.shapes import Shape, ShapeBox
from dedup_assets.formats.office.sheets.grid import cell_name
from dedup_assets.formats.office.themes import EMU_PER_POINT, Theme
from dedup_assets.formats.office.xml import Element, find, find_all, inherited, is_on, outermost, to_int
from dedup_assets.formats.writer import Writer
from dedup_assets.records import Kind


def shapes_in(canvas: Canvas, tree: Element) -> Iterator[Element]:
    """Yields the shapes of a tree in the order in which they lie on each other."""
    canvas.check(tree)
    if any(inherited(group, "descr") for group in tree.iter("{*}nvGrpSpPr")):
        canvas.writer.unknown("the description of a group")
    yield from outermost(tree, "sp", "cxnSp", "pic", "graphicFrame")


def write_sheet_drawing(package: ZipPackage, part: str, writer: Writer) -> None:
    canvas = Canvas(package, part, writer, Theme(package, package.main), "a drawing")
    writer.links += package.links(part)
    for layer, element in enumerate(shapes_in(canvas, package.xml(part))):
        write_shape(canvas, [element], layer, TextDefaults(Kind.PARAGRAPH), _anchor_box(element.getparent()))


def write_shape(
    canvas: Canvas, chain: list[Element], layer: int, defaults: TextDefaults, box: ShapeBox | None = None
) -> None:
    """`chain` is the shape and the placeholders from which it inherits. `box` is given if cells hold it."""
    element, style, properties = chain[0], [find(chain, "style")], find_all(chain, "spPr")
    canvas.check(*chain)
    if find(properties, "effectLst") is None:  # The theme may then give it a shadow.
        effects = canvas.theme.style("effectStyleLst", to_int(inherited([find(style, "effectRef")], "idx")))
        canvas.check(effects)
    frame = find([element, *properties], "xfrm")
    Shape(
        box or _slide_box(canvas, element, frame),
        layer,
        inherited(element.iterfind("*/{*}cNvPr"), "descr"),
        _geometry(element, find(properties, "prstGeom"), frame),
        canvas.fill(properties, find(style, "fillRef")),
        canvas.line(find_all(properties, "ln"), find(style, "lnRef")),
        text_anchor(find_all(chain, "txBody/bodyPr")) if has_text(element) else "",
        _picture(canvas, element),
    ).write(canvas.writer)
    if (table := element.find(".//{*}tbl")) is not None:
        write_table(canvas, table, defaults)
        return
    font = find(style, "fontRef")
    marks = as_marks({"colour": canvas.colour(font), "font": canvas.theme.typeface(inherited([font], "idx"))})
    if "colour" in marks and chain[1:]:
        canvas.writer.unknown("a placeholder with a style")
    defaults = defaults._replace(list_styles=[*find_all(chain, "txBody/lstStyle"), *defaults.list_styles], marks=marks)
    write_text(canvas, element, defaults)
    for smart_art in canvas.package.referred_to(canvas.part, *element.iter("{*}relIds")):
        if smart_art.kind == "diagramData":
            write_text(canvas, canvas.package.xml(smart_art.target), defaults)


def _geometry(element: Element, preset: Element | None, frame: Element | None) -> str:
    words = ["table" if element.find(".//{*}tbl") is not None else inherited([preset], "prst") or "rect"]
    words += [f"{each.get('name')} {each.get('fmla')}" for each in find_all([preset], "avLst/*")]
    words += [name for name in ("flipH", "flipV") if is_on(inherited([frame], name))]
    if is_on(turn := inherited([frame], "rot")):
        words.append(f"turned by {turn}")
    return " ".join(words)


def _picture(canvas: Canvas, element: Element) -> bytes:
    for blip in find_all([element], "blipFill/blip"):
        for source in canvas.package.referred_to(canvas.part, blip):
            if not source.external and canvas.package.has_part(source.target):
                return canvas.package.content(source.target)
        canvas.writer.unknown("a picture that is not in the file")
    return b""


def _box(frame: Element | None, corner_name: str = "off", size_name: str = "ext") -> ShapeBox:
    corner, size = find_all([frame], corner_name), find_all([frame], size_name)
    return ShapeBox(points(corner, "x"), points(corner, "y"), points(size, "cx"), points(size, "cy"))


def _slide_box(canvas: Canvas, element: Element, frame: Element | None) -> ShapeBox:
    """Each group around a shape moves and stretches it."""
    box = _box(frame)
    for group in find_all(element.iterancestors("{*}grpSp"), "grpSpPr/xfrm"):
        if any(map(is_on, group.values())):
            canvas.writer.unknown("a group that is turned")
        outer, inner = _box(group), _box(group, "chOff", "chExt")
        across = outer.width / inner.width if inner.width else 1
        down = outer.height / inner.height if inner.height else 1
        left, top = outer.left + (box.left - inner.left) * across, outer.top + (box.top - inner.top) * down
        box = ShapeBox(left, top, box.width * across, box.height * down)
    return box


def _anchor_box(anchor: Element) -> ShapeBox:
    """An anchor gives a corner in one cell, and then either a size or a corner in another cell."""
    corners, size = list(anchor.iterchildren("{*}from", "{*}to")), _box(anchor)
    cells = (cell_name(to_int(each.findtext("{*}row")), to_int(each.findtext("{*}col"))) for each in corners)
    offsets = [to_int(each.findtext(f"{{*}}{axis}Off")) / EMU_PER_POINT for each in corners for axis in ("col", "row")]
    left, top, width, height, *_ = (*offsets, size.width, size.height, 0.0, 0.0)
    return ShapeBox(left, top, width, height, ":".join(cells))
