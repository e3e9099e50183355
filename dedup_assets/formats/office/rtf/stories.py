"""Builds the paragraphs and tables of a Word part from RTF's flat marks for the ends of paragraphs, cells and rows."""

from bisect import bisect_left
from dataclasses import dataclass, field

from lxml import etree

from dedup_assets.formats.office.docx.properties import Properties
from dedup_assets.formats.office.ooxml import Element

MAX_TABLE_DEPTH = 20

_SAME_EDGE = 15
"""Twips by which the edges of cells in one column may be out of line."""


def add(parent: Element, name: str, /, **attributes: object) -> Element:
    return etree.SubElement(parent, name, {key: str(value) for key, value in attributes.items()})


def properties_element(name: str, properties: Properties) -> Element:
    holder = etree.Element(name)
    groups: dict[str, Element] = {"": holder}
    for key, attributes in properties.items():
        group, _, own = key.rpartition("/")
        if group not in groups:
            groups[group] = add(holder, group)
        etree.SubElement(groups[group], "tab" if group == "tabs" else own, attributes)
    return holder


@dataclass
class RowDefinition:
    left: int = 0
    cells: list[tuple[int, Properties]] = field(default_factory=list)
    """Each with its right edge."""


@dataclass
class _Table:
    element: Element
    cells: list[Element] = field(default_factory=lambda: [etree.Element("tc")])
    """Of the row that is not yet ended. The last is open."""
    edges: dict[Element, list[int]] = field(default_factory=dict)
    """By row."""


class Story:
    """The body, a header or a note."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.paragraph = etree.Element("p")
        self.list_text: list[Element] = []
        """What the open paragraph shows as its number in programs that know no lists."""
        self.rows = [RowDefinition(), RowDefinition()]
        """For the outermost table, and for one within it."""
        self.well_formed = True
        self._tables: list[_Table] = []

    def end_paragraph(self, depth: int, properties: Element) -> None:
        self.paragraph.insert(0, properties)
        self.container(depth).append(self.paragraph)
        self.paragraph, self.list_text = etree.Element("p"), []

    def end_cell(self) -> None:
        self._tables[-1].cells.append(etree.Element("tc"))

    def end_row(self, depth: int, properties: Properties) -> None:
        self.container(depth)
        table, definition = self._tables[-1], self.rows[len(self._tables) > 1]
        cells, table.cells = [each for each in table.cells if len(each)], [etree.Element("tc")]
        self.well_formed &= len(cells) == len(definition.cells)
        row, defined = add(table.element, "tr"), definition.cells[: len(cells)]
        row.extend([properties_element("trPr", properties), *cells])
        for cell, (_, own) in zip(cells, defined, strict=False):
            cell.insert(0, properties_element("tcPr", own))
        table.edges[row] = [definition.left, *(right for right, _ in defined)]

    def container(self, depth: int) -> Element:
        """What holds a paragraph within so many tables. Deeper tables end."""
        self.well_formed &= depth <= MAX_TABLE_DEPTH
        depth = min(depth, MAX_TABLE_DEPTH)
        while len(self._tables) > depth:
            table = self._tables.pop()
            if left := [each for each in table.cells if len(each)]:
                self.well_formed = False
                add(table.element, "tr").extend(left)
            _place_in_grid(table.edges)
        while len(self._tables) < depth:
            self._tables.append(_Table(add(self._innermost(), "tbl")))
        return self._innermost()

    def _innermost(self) -> Element:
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
