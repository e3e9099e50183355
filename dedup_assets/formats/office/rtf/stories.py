"""Builds the paragraphs and tables of a Word part from RTF's flat marks for the ends of paragraphs, cells and rows."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field

from lxml import etree

from dedup_assets.formats.office.docx.properties import WordProperties
from dedup_assets.formats.office.xml import Element

MAX_TABLE_DEPTH = 20

_SAME_EDGE = 15
"""Twips by which the edges of cells in one column may be out of line."""
_UNDEFINED = "a table whose rows are not defined"


def add(parent: Element, name: str, /, **attributes: object) -> Element:
    return etree.SubElement(parent, name, {key: str(value) for key, value in attributes.items()})


def add_properties(parent: Element, name: str, properties: WordProperties) -> Element:
    """Puts a group such as `pPr` first in an element."""
    parent.insert(0, holder := etree.Element(name))
    for key, attributes in properties.items():
        group, _, own = key.rpartition("/")
        etree.SubElement(add(holder, group) if group else holder, "tab" if group == "tabs" else own, attributes)
    return holder


@dataclass
class RowDefinition:
    edges: list[int] = field(default_factory=lambda: [0])
    """The left edge of the row, and the right edge of each cell."""
    cells: list[WordProperties] = field(default_factory=list)


@dataclass
class _OpenTable:
    element: Element
    cells: list[Element] = field(default_factory=lambda: [etree.Element("tc")])
    """Of the row that is not yet ended. The last is open."""
    edges: dict[Element, list[int]] = field(default_factory=dict)


class RtfStory:
    """The body, a header or a note."""

    def __init__(self, root: Element, part: str, unknown: Callable[[str], None]) -> None:
        self.root, self.part, self._unknown = root, part, unknown
        self.paragraph = etree.Element("p")
        self.list_text: list[Element] = []
        """What the open paragraph shows as its number in programs that know no lists."""
        self.rows = [RowDefinition(), RowDefinition()]
        """For the outermost table, and for one within it."""
        self._tables: list[_OpenTable] = []

    def end_paragraph(self, depth: int) -> None:
        self.container(depth).append(self.paragraph)
        self.paragraph, self.list_text = etree.Element("p"), []

    def end_cell(self) -> None:
        self._tables[-1].cells.append(etree.Element("tc"))

    def end_row(self, depth: int, properties: WordProperties) -> None:
        self.container(depth)
        table, definition = self._tables[-1], self.rows[len(self._tables) > 1]
        cells, table.cells = [each for each in table.cells if len(each)], [etree.Element("tc")]
        if len(cells) != len(definition.cells):
            self._unknown(_UNDEFINED)
        add_properties(row := add(table.element, "tr"), "trPr", properties)
        row.extend(cells)
        for cell, own in zip(cells, definition.cells, strict=False):
            add_properties(cell, "tcPr", own)
        table.edges[row] = definition.edges[: len(cells) + 1]

    def container(self, depth: int) -> Element:
        """The element that holds a paragraph within so many tables. Deeper tables end."""
        if depth > MAX_TABLE_DEPTH:
            self._unknown(_UNDEFINED)
        while len(self._tables) > depth:
            table = self._tables.pop()
            if left := [each for each in table.cells if len(each)]:
                self._unknown(_UNDEFINED)
                add(table.element, "tr").extend(left)
            _place_in_grid(table.edges)
        while len(self._tables) < min(depth, MAX_TABLE_DEPTH):
            self._tables.append(_OpenTable(add(self.container(len(self._tables)), "tbl")))
        return self._tables[-1].cells[-1] if self._tables else self.root


def _place_in_grid(rows: dict[Element, list[int]]) -> None:
    """RTF gives each cell its right edge. The columns are what lies between the edges of all rows."""
    lines: list[int] = []
    for edge in sorted({edge for edges in rows.values() for edge in edges}):
        if not lines or edge - lines[-1] > _SAME_EDGE:
            lines.append(edge)
    for row, edges in rows.items():
        columns = [bisect_left(lines, edge - _SAME_EDGE) for edge in edges]
        add(row[0], "gridBefore", val=columns[0])
        for cell, left, right in zip(row[1:], columns, columns[1:], strict=False):
            add(cell[0], "gridSpan", val=right - left)
