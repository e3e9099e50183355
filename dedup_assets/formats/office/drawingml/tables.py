"""A table on a slide, with what its style gives to each cell."""

from collections.abc import Iterator

from dedup_assets.formats.office import shapes
from dedup_assets.formats.office.drawingml.canvas import Canvas, points
from dedup_assets.formats.office.drawingml.text import TextDefaults, has_text, text_anchor, write_text
from dedup_assets.formats.office.marks import SIDES, as_marks
from dedup_assets.formats.office.xml import Element, attributes, find, find_all, inherited, is_on, to_int
from dedup_assets.formats.writer import Marks, TableCell
from dedup_assets.records import Kind

_Regions = dict[Element, set[str]]
"""The parts of a table's style that hold for a cell, the strongest first, each with the sides where that part ends."""


def write_table(canvas: Canvas, element: Element, defaults: TextDefaults) -> None:
    writer = canvas.writer
    canvas.check(element)
    style_id = element.findtext("{*}tblPr/{*}tableStyleId")
    style = canvas.table_styles.get(style_id or "")
    if (style_id and style is None) or find([style], "tblBg") is not None:
        writer.unknown("a table's style")
    options = {name for name, value in attributes(find([element], "tblPr")).items() if is_on(value)}
    rows, widths = element.findall("{*}tr"), [points([each], "w") for each in element.iter("{*}gridCol")]
    shapes.write_grid(writer, widths, [points([each], "h") for each in rows])
    table = writer.table()
    for row, cells in enumerate(rows):
        for column, each in enumerate(cells.iterfind("{*}tc")):  # merged cells keep their places
            if is_on(each.get("hMerge")) or is_on(each.get("vMerge")):
                if not has_text(each):
                    continue
                writer.unknown("text in a cell that is merged away")
            cell = TableCell(row, column, to_int(each.get("rowSpan"), 1), to_int(each.get("gridSpan"), 1))
            if row + cell.rows > len(rows) or column + cell.columns > len(cells):
                cell = TableCell(row, column)
                writer.unknown("a cell that is larger than its table")
            own, regions = find_all([each], "tcPr"), _regions(style, options, cell, len(rows), len(widths))
            canvas.check(*regions, *find_all([each], "txBody/lstStyle"))
            with writer.cell(table, cell):
                fill = canvas.fill([*own, *find_all(regions, "tcStyle/fill")])
                shapes.write_cell_paint(writer, fill, text_anchor(own), _borders(canvas, own, regions))
                write_text(canvas, each, defaults._replace(kind=Kind.CELL, marks=_text_marks(canvas, regions)))


def _regions(style: Element | None, options: set[str], cell: TableCell, height: int, width: int) -> _Regions:
    ends = (cell.row == 0, cell.row + cell.rows == height, cell.column == 0, cell.column + cell.columns == width)
    edges = {side for side, is_end in zip(SIDES, ends, strict=True) if is_end}
    names = ("firstRow", "lastRow", "firstCol", "lastCol")
    top, bottom, left, right = (is_end and name in options for name, is_end in zip(names, ends, strict=True))
    of_row, of_column = edges | {"top", "bottom"}, edges | {"left", "right"}
    column_band, row_band = cell.column - ("firstCol" in options), cell.row - ("firstRow" in options)
    candidates = (
        ("n" * top + "s" * bottom + "w" * left + "e" * right + "Cell", True, set(SIDES)),
        *zip(names, (top, bottom, left, right), (of_row, of_row, of_column, of_column), strict=True),
        (f"band{column_band % 2 + 1}V", "bandCol" in options and not (left or right), of_column),
        (f"band{row_band % 2 + 1}H", "bandRow" in options and not (top or bottom), of_row),
        ("wholeTbl", True, edges),
    )
    return {region: sides for name, holds, sides in candidates if holds for region in find_all([style], name)}


def _borders(canvas: Canvas, own: list[Element], regions: _Regions) -> Iterator[str]:
    for side, inside in zip(SIDES, ("insideH", "insideH", "insideV", "insideV"), strict=True):
        lines = find_all(own, f"ln{side[0].upper()}")
        for region, edges in regions.items():
            lines += find_all([region], f"tcStyle/tcBdr/{side if side in edges else inside}/ln")
        yield canvas.line(lines)


def _text_marks(canvas: Canvas, regions: _Regions) -> Marks:
    styles = find_all(regions, "tcTxStyle")
    fonts = [find(styles, "font", "fontRef")]
    font = canvas.theme.typeface(inherited([find(fonts, "latin")], "typeface") or inherited(fonts, "idx"))
    bold, italic = (is_on(inherited(styles, name)) for name in "bi")
    colour = next(filter(None, map(canvas.colour, styles)), "")
    return as_marks({"bold": bold, "italic": italic, "colour": colour, "font": font})
