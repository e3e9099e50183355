"""The cells of a Word table: their places in the grid, and what the table's style gives each."""

from collections.abc import Iterator
from typing import NamedTuple

from dedup_assets.formats import docx_marks
from dedup_assets.formats.docx_styles import Properties, Styles, overlaid, properties_of, value_of
from dedup_assets.formats.ooxml import Element, is_on, nearest, number
from dedup_assets.formats.writer import TableCell

MAX_SPAN = 1_000

_LOOK_BITS = {"firstRow": 0x20, "lastRow": 0x40, "firstColumn": 0x80, "lastColumn": 0x100}
_LOOK_BITS |= {"noHBand": 0x200, "noVBand": 0x400}


class StyledCell(NamedTuple):
    element: Element
    cell: TableCell
    continues: bool
    """It is merged with the one above."""
    properties: Properties
    """Its own, its row's and its table's."""
    inherited: dict[str, Properties]
    """The `pPr` and `rPr` that the table's style gives its text."""


def cells_of(table: Element, styles: Styles) -> Iterator[StyledCell]:
    own = properties_of(table, "tblPr")
    style = styles.id_of("table", value_of(own, "tblStyle"))
    look, rows = _look(own), nearest(table, "tr")
    for row_number, row in enumerate(rows):
        of_row = properties_of(row, "trPr")
        of_table = overlaid(styles.of(style, "tblPr"), own, properties_of(row, "tblPrEx"))
        column, cells = min(max(0, number(value_of(of_row, "gridBefore"))), MAX_SPAN), nearest(row, "tc")
        for at, element in enumerate(cells):
            outer = {"top": row_number == 0, "bottom": row is rows[-1], "left": at == 0, "right": element is cells[-1]}
            conditions = ["", *_conditions(look, outer, row_number, at)]
            styled = {
                name: overlaid(*(styles.of(style, name, each) for each in conditions))
                for name in ("tcPr", "pPr", "rPr")
            }
            properties = overlaid(styled.pop("tcPr"), properties_of(element, "tcPr"))
            shade = docx_marks.shade(properties if "shd" in properties else of_table)
            columns = min(max(1, number(value_of(properties, "gridSpan"))), MAX_SPAN)
            sides = _borders(of_table, properties, outer)
            cell = TableCell(row_number, column, 1, columns, sides, {"shade": shade} if shade else {})
            continues = value_of(properties, "vMerge") in ("true", "continue")
            yield StyledCell(element, cell, continues, of_table | of_row | properties, styled)
            column += columns


def _look(properties: Properties) -> set[str]:
    """The parts of its style that a table asks for."""
    stated = properties.get("tblLook", {})
    digits = stated.get("val", "04a0")
    bits = int(digits, 16) if len(digits) == 4 and all(each in "0123456789abcdefABCDEF" for each in digits) else 0
    return {name for name, bit in _LOOK_BITS.items() if (is_on(stated[name]) if name in stated else bits & bit)}


def _conditions(look: set[str], outer: dict[str, bool], row: int, column: int) -> Iterator[str]:
    """The parts of the style that apply to a cell, the weakest first."""
    head, side = "firstRow" in look, "firstColumn" in look
    if "noVBand" not in look and column >= side:
        yield f"band{(column - side) % 2 + 1}Vert"
    if "noHBand" not in look and row >= head:
        yield f"band{(row - head) % 2 + 1}Horz"
    parts = (("firstColumn", "left", "firstCol"), ("lastColumn", "right", "lastCol"))
    for asked, edge, part in (*parts, ("firstRow", "top", "firstRow"), ("lastRow", "bottom", "lastRow")):
        if asked in look and outer[edge]:
            yield part


def _borders(of_table: Properties, of_cell: Properties, outer: dict[str, bool]) -> dict[str, str]:
    around, own = docx_marks.borders(of_table, "tblBorders"), docx_marks.borders(of_cell, "tcBorders")
    inner = {"top": "insideH", "bottom": "insideH", "left": "insideV", "right": "insideV"}
    sides = {side: own.get(side, around.get(side if outer[side] else inner[side], "")) for side in inner}
    return {side: border for side, border in sides.items() if border}
