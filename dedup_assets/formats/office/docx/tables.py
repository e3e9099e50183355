"""The cells of a Word table: their places in the grid, and what the table's style gives each."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from dedup_assets.formats.office.docx.inline import INERT_ELEMENTS, unknown_wrapper
from dedup_assets.formats.office.docx.marks import borders, shade
from dedup_assets.formats.office.docx.properties import WordProperties, cache_key, cascade, properties_of, value_of
from dedup_assets.formats.office.docx.styles import DocxStyles, StyleIds
from dedup_assets.formats.office.marks import as_marks
from dedup_assets.formats.office.xml import Element, children, is_on, to_int
from dedup_assets.formats.writer import Marks, TableCell

MAX_SPAN = 1_000

_LOOK_FLAGS = ("firstRow", "lastRow", "firstColumn", "lastColumn", "noHBand", "noVBand")
"""In the order of their bits, from the sixth on."""
_EDGES = {"firstColumn": "left", "lastColumn": "right", "firstRow": "top", "lastRow": "bottom"}
_CORNERS = {"nwCell": {"firstRow", "firstCol"}, "neCell": {"firstRow", "lastCol"}}
_CORNERS |= {"swCell": {"lastRow", "firstCol"}, "seCell": {"lastRow", "lastCol"}}
_INSIDE = {"top": "insideH", "bottom": "insideH", "left": "insideV", "right": "insideV"}


class StyledCell(NamedTuple):
    element: Element
    cell: TableCell
    properties: WordProperties
    """Its own, its row's and its table's."""
    ids: StyleIds


def table_cells(table: Element, styles: DocxStyles) -> Iterator[StyledCell]:
    own = properties_of(table, "tblPr")
    style = styles.id_or_default("table", value_of(own, "tblStyle"))
    own = cascade(styles.of(style, "tblPr"), own)
    look, rows = _look(own.get("tblLook", {})), list(_within(table, "tr", styles))
    band_height, band_width = (max(to_int(value_of(own, f"tblStyle{way}BandSize")), 1) for way in ("Row", "Col"))
    formats: dict[Hashable, tuple[WordProperties, dict[str, str], Marks]] = {}
    for row_number, row in enumerate(rows):
        of_row = cascade(own, properties_of(row, "tblPrEx"), properties_of(row, "trPr"))
        row_key = cache_key(row, "tblPrEx"), cache_key(row, "trPr")
        column, cells = min(max(0, to_int(value_of(of_row, "gridBefore"))), MAX_SPAN), list(_within(row, "tc", styles))
        for at, element in enumerate(cells):
            outer = {"top": row_number == 0, "bottom": row is rows[-1], "left": at == 0, "right": element is cells[-1]}
            bands = (row_number - ("firstRow" in look)) // band_height, (at - ("firstColumn" in look)) // band_width
            conditions = ("", *_conditions(look, outer, *bands))
            if (key := (row_key, cache_key(element, "tcPr"), conditions, *outer.values())) not in formats:
                layers = [(each, styles.of(style, "tcPr", each)) for each in conditions]
                layers.append(("", properties_of(element, "tcPr")))
                properties = styles.check(cascade(of_row, *(layer for _, layer in layers)))
                formats[key] = properties, _cell_borders(of_row, layers, outer), as_marks({"shade": shade(properties)})
            properties, sides, marks = formats[key]
            columns = min(max(1, to_int(value_of(properties, "gridSpan"))), MAX_SPAN)
            cell = TableCell(row_number, column, 1, columns, sides, marks)
            yield StyledCell(element, cell, properties, StyleIds(style, conditions))
            column += columns


def _within(parent: Element, wanted: str, styles: DocxStyles) -> Iterator[Element]:
    """Yields the rows of a table or the cells of a row. Whatever else stands among them is unknown."""
    for name, element in children(parent):
        if name == wanted:
            yield element
        elif name not in INERT_ELEMENTS and name not in ("tblPr", "tblGrid", "trPr", "tblPrEx"):
            styles.unknown(unknown_wrapper(name, element))
            yield from () if name == "sdtPr" else _within(element, wanted, styles)


def _look(values: dict[str, str]) -> set[str]:
    """The parts of its style that a table asks for."""
    digits = values.get("val", "04a0")
    bits = int(digits, 16) if re.fullmatch("[0-9a-fA-F]{4}", digits) else 0
    return {name for at, name in enumerate(_LOOK_FLAGS, 5) if is_on(values.get(name, str(bits >> at & 1)))}


def _conditions(look: set[str], outer: dict[str, bool], row_band: int, column_band: int) -> Iterator[str]:
    """Yields the parts of the style that apply to a cell, the weakest first."""
    if "noVBand" not in look and column_band >= 0:
        yield f"band{column_band % 2 + 1}Vert"
    if "noHBand" not in look and row_band >= 0:
        yield f"band{row_band % 2 + 1}Horz"
    parts = [part.removesuffix("umn") for part, edge in _EDGES.items() if part in look and outer[edge]]
    yield from parts
    yield from (corner for corner, both in _CORNERS.items() if both <= set(parts))


def _cell_borders(
    of_table: WordProperties, layers: list[tuple[str, WordProperties]], outer: dict[str, bool]
) -> dict[str, str]:
    """What a style states for a whole row or column has an inside, as a table has."""
    around = borders(of_table, "tblBorders")
    sides = {side: around.get(side if outer[side] else inside, "") for side, inside in _INSIDE.items()}
    for condition, layer in layers:
        own = borders(layer, "tcBorders")
        for side, inside in _INSIDE.items():
            along = condition.endswith(("Row", "Horz") if inside == "insideV" else ("Col", "Vert"))
            sides[side] = own.get(inside if along and not outer[side] and inside in own else side, sides[side])
    return {side: border for side, border in sides.items() if border}
