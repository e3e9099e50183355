"""The cells of a Word table: their places in the grid, and what the table's style gives each."""

from collections.abc import Iterator
from typing import NamedTuple

from dedup_assets.formats.office.docx import marks
from dedup_assets.formats.office.docx.inline import INERT_ELEMENTS, is_plain_wrapper
from dedup_assets.formats.office.docx.properties import Properties, key_of, overlaid, properties_of, value_of
from dedup_assets.formats.office.docx.styles import Styles, TableStyle
from dedup_assets.formats.office.ooxml import Element, children, is_on, nearest, number
from dedup_assets.formats.writer import TableCell

MAX_SPAN = 1_000

_LOOK_BITS = {"firstRow": 0x20, "lastRow": 0x40, "firstColumn": 0x80, "lastColumn": 0x100}
_LOOK_BITS |= {"noHBand": 0x200, "noVBand": 0x400}
_CORNERS = {"nwCell": {"firstRow", "firstCol"}, "neCell": {"firstRow", "lastCol"}}
_CORNERS |= {"swCell": {"lastRow", "firstCol"}, "seCell": {"lastRow", "lastCol"}}


class StyledCell(NamedTuple):
    element: Element
    cell: TableCell
    continues: bool
    """It is merged with the one above."""
    properties: Properties
    """Its own, its row's and its table's."""
    style: TableStyle


def cells_of(table: Element, styles: Styles) -> Iterator[StyledCell]:
    own = properties_of(table, "tblPr")
    style = styles.id_of("table", value_of(own, "tblStyle"))
    own = overlaid(styles.of(style, "tblPr"), own)
    look, rows = _look(own), _within(table, "tr", styles)
    band_height, band_width = (max(number(value_of(own, f"tblStyle{way}BandSize")), 1) for way in ("Row", "Col"))
    known: dict[object, tuple[Properties, dict[str, str], str | None]] = {}
    for row_number, row in enumerate(rows):
        of_row = overlaid(own, properties_of(row, "tblPrEx")) | properties_of(row, "trPr")
        row_key = key_of(row.find("{*}tblPrEx")), key_of(row.find("{*}trPr"))
        column, cells = min(max(0, number(value_of(of_row, "gridBefore"))), MAX_SPAN), _within(row, "tc", styles)
        for at, element in enumerate(cells):
            outer = {"top": row_number == 0, "bottom": row is rows[-1], "left": at == 0, "right": element is cells[-1]}
            bands = (row_number - ("firstRow" in look)) // band_height, (at - ("firstColumn" in look)) // band_width
            conditions = ("", *_conditions(look, outer, *bands))
            key = row_key, key_of(element.find("{*}tcPr")), conditions, *outer.values()
            if key not in known:
                layers = [(each, styles.of(style, "tcPr", each)) for each in conditions]
                layers.append(("", properties_of(element, "tcPr")))
                properties = overlaid(of_row, *(layer for _, layer in layers))
                styles.check(properties)
                known[key] = properties, _borders(of_row, layers, outer), marks.shade(properties)
            properties, sides, shade = known[key]
            columns = min(max(1, number(value_of(properties, "gridSpan"))), MAX_SPAN)
            cell = TableCell(row_number, column, 1, columns, sides, {"shade": shade} if shade else {})
            continues = value_of(properties, "vMerge") in ("true", "continue")
            yield StyledCell(element, cell, continues, properties, (style, conditions))
            column += columns


def _within(parent: Element, wanted: str, styles: Styles) -> list[Element]:
    """The rows of a table or the cells of a row. Whatever else stands among them is unknown."""
    found = []
    for name, element in children(parent):
        if name == wanted:
            found.append(element)
        elif name not in INERT_ELEMENTS and name not in ("tblPr", "tblGrid", "trPr", "tblPrEx"):
            plain = is_plain_wrapper(name, element)
            if not plain:
                styles.unknown(f"the element {name}")
            found += _within(element, wanted, styles) if plain and name != "sdtPr" else nearest(element, wanted)
    return found


def _look(properties: Properties) -> set[str]:
    """The parts of its style that a table asks for."""
    stated = properties.get("tblLook", {})
    digits = stated.get("val", "04a0")
    bits = int(digits, 16) if len(digits) == 4 and all(each in "0123456789abcdefABCDEF" for each in digits) else 0
    return {name for name, bit in _LOOK_BITS.items() if (is_on(stated[name]) if name in stated else bits & bit)}


def _conditions(look: set[str], outer: dict[str, bool], row_band: int, column_band: int) -> Iterator[str]:
    """The parts of the style that apply to a cell, the weakest first."""
    if "noVBand" not in look and column_band >= 0:
        yield f"band{column_band % 2 + 1}Vert"
    if "noHBand" not in look and row_band >= 0:
        yield f"band{row_band % 2 + 1}Horz"
    edges = {"firstColumn": "left", "lastColumn": "right", "firstRow": "top", "lastRow": "bottom"}
    parts = [part.removesuffix("umn") for part, edge in edges.items() if part in look and outer[edge]]
    yield from parts
    yield from (corner for corner, both in _CORNERS.items() if both <= set(parts))


def _borders(of_table: Properties, layers: list[tuple[str, Properties]], outer: dict[str, bool]) -> dict[str, str]:
    """What a style states for a whole row or column has an inside, as a table has."""
    inner = {"top": "insideH", "bottom": "insideH", "left": "insideV", "right": "insideV"}
    around = marks.borders(of_table, "tblBorders")
    sides = {side: around.get(side if outer[side] else inner[side], "") for side in inner}
    for condition, layer in layers:
        stated = marks.borders(layer, "tcBorders")
        for side, inside in inner.items():
            along = condition.endswith(("Row", "Horz") if inside == "insideV" else ("Col", "Vert"))
            sides[side] = stated.get(inside if along and not outer[side] and inside in stated else side, sides[side])
    return {side: border for side, border in sides.items() if border}
