"""A table on a slide, with what its style gives to each cell."""

from collections.abc import Iterator, Mapping

from dedup_assets.formats.model import Value
from dedup_assets.formats.office import shapes
from dedup_assets.formats.office.drawingml.paint import PAINT_RULES, Canvas, each_of, first, inherited, points
from dedup_assets.formats.office.drawingml.text import Setting, anchor_of, has_text, write_text
from dedup_assets.formats.office.marks import ON
from dedup_assets.formats.office.ooxml import Element, is_on, number
from dedup_assets.formats.office.vocabulary import Vocabulary
from dedup_assets.formats.writer import TableCell
from dedup_assets.records import Kind

_KNOWN = Vocabulary(
    PAINT_RULES
    + """
    tbl: tblPr tblGrid tr;  tblGrid: gridCol;  gridCol: @w extLst;  tr: @h tc extLst;
    tblPr: @firstRow @lastRow @firstCol @lastCol @bandRow @bandCol @rtl=0 noFill tableStyleId;
    tc: @gridSpan @rowSpan @hMerge @vMerge txBody tcPr;  txBody: bodyPr* lstStyle p*;
    tcPr: @marL @marR @marT @marB @anchor @anchorCtr=0 @vert=horz @horzOverflow noFill solidFill lnL lnR lnT lnB;
    wholeTbl band1H band2H band1V band2V firstRow lastRow firstCol lastCol nwCell neCell swCell seCell:
        tcTxStyle tcStyle;
    tcTxStyle: @b=on|off @i=on|off font* fontRef*;  tcStyle: tcBdr fill;  fill: noFill solidFill;
    tcBdr: left right top bottom insideH insideV;  left right top bottom insideH insideV: ln;
    """
)
_SIDES = {
    "top": ("lnT", "insideH"),
    "bottom": ("lnB", "insideH"),
    "left": ("lnL", "insideV"),
    "right": ("lnR", "insideV"),
}


def write_table(canvas: Canvas, element: Element, setting: Setting, styles: Mapping[str, Element]) -> None:
    writer = canvas.writer
    _KNOWN.check(element, writer.unknown)
    style_id = element.findtext("{*}tblPr/{*}tableStyleId")
    style = styles.get(style_id or "")
    if (style_id and style is None) or first([style], "tblBg") is not None:
        writer.unknown("a table's style")
    options = {name for each in each_of([element], "tblPr") for name, value in each.items() if is_on(value)}
    rows, widths = element.findall("{*}tr"), [points(each.get("w")) for each in element.iter("{*}gridCol")]
    shapes.write_grid(writer, widths, [points(each.get("h")) for each in rows])
    table = writer.table()
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells.iterfind("{*}tc")):  # merged cells keep their places
            if is_on(cell.get("hMerge")) or is_on(cell.get("vMerge")):
                if not has_text(cell):
                    continue
                writer.unknown("text in a cell that is merged away")
            placed = TableCell(row, column, number(cell.get("rowSpan"), 1), number(cell.get("gridSpan"), 1))
            if row + placed.rows > len(rows) or column + placed.columns > len(cells):
                placed = TableCell(row, column)
                writer.unknown("a cell that is larger than its table")
            regions = list(_regions(style, options, placed, len(rows), len(widths)))
            for region, _ in regions:
                _KNOWN.check(region, writer.unknown)
            own = each_of([cell], "tcPr")
            fills = each_of(each_of([region for region, _ in regions], "tcStyle"), "fill")
            marks = _text_marks(canvas, each_of([region for region, _ in regions], "tcTxStyle"))
            with writer.cell(table, placed):
                shapes.write_cell(writer, canvas.fill([*own, *fills]), anchor_of(own), _borders(canvas, own, regions))
                write_text(canvas, cell, setting._replace(kind=Kind.CELL, marks=marks))


_Region = tuple[Element, set[str]]
"""A part of a table's style, and the sides on which the cell is at the edge of that part."""


def _regions(style: Element | None, options: set[str], cell: TableCell, height: int, width: int) -> Iterator[_Region]:
    """Those that hold for the cell, the strongest first."""
    ends = (cell.row == 0, cell.row + cell.rows == height, cell.column == 0, cell.column + cell.columns == width)
    edges = {side for side, is_end in zip(_SIDES, ends, strict=True) if is_end}
    names = ("firstRow", "lastRow", "firstCol", "lastCol")
    top, bottom, left, right = (is_end and name in options for name, is_end in zip(names, ends, strict=True))
    of_row, of_column = edges | {"top", "bottom"}, edges | {"left", "right"}
    corner = "n" * top + "s" * bottom + "w" * left + "e" * right
    column_band, row_band = cell.column - ("firstCol" in options), cell.row - ("firstRow" in options)
    for name, holds, sides in (
        (f"{corner}Cell", True, set(_SIDES)),
        ("firstRow", top, of_row),
        ("lastRow", bottom, of_row),
        ("firstCol", left, of_column),
        ("lastCol", right, of_column),
        (f"band{column_band % 2 + 1}V", "bandCol" in options and not (left or right), of_column),
        (f"band{row_band % 2 + 1}H", "bandRow" in options and not (top or bottom), of_row),
        ("wholeTbl", True, edges),
    ):
        if holds and (region := first([style], name)) is not None:
            yield region, sides


def _borders(canvas: Canvas, own: list[Element], regions: list[_Region]) -> Iterator[str]:
    for side, (name, inside) in _SIDES.items():
        paths = ((region, side if side in edges else inside) for region, edges in regions)
        styled = (region.find(f"{{*}}tcStyle/{{*}}tcBdr/{{*}}{which}/{{*}}ln") for region, which in paths)
        yield canvas.line([first(own, name), *styled])


def _text_marks(canvas: Canvas, styles: list[Element]) -> dict[str, Value]:
    fonts = first(styles, "font", "fontRef")
    face = inherited([first([fonts], "latin")], "typeface")
    marks = {
        "bold": ON * is_on(inherited(styles, "b") or None),
        "italic": ON * is_on(inherited(styles, "i") or None),
        "colour": next(filter(None, map(canvas.colour, styles)), ""),
        "font": canvas.theme.typeface(face or inherited([fonts], "idx")),
    }
    return {kind: value for kind, value in marks.items() if value}
