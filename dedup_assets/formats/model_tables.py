"""Makes a model's tables of the cells that its paragraphs are in."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from dedup_assets.formats.model import CellSpan, MarkSpan, Model
from dedup_assets.formats.writer import TableCell, WrittenTable
from dedup_assets.store.packed_lists import GrowingList


class _Table:
    def __init__(self) -> None:
        self.start = self.end = self.height = self.width = 0
        self.cells: GrowingList[CellSpan] = GrowingList()
        self.edges: dict[tuple[str, int, int], str] = {}

    def add(self, cell: TableCell, start: int, end: int) -> None:
        self.end = end
        if end > start or cell.rows * cell.columns > 1:
            extent = (start, end) if end > start else (self.start, self.start)
            self.cells.append(CellSpan(*extent, cell.row, cell.column, cell.rows, cell.columns))
            self.cells.pack()
        if cell.row + cell.rows > self.height:
            self.height = cell.row + cell.rows
        if cell.column + cell.columns > self.width:
            self.width = cell.column + cell.columns
        if cell.borders:
            self.edges.update(_edges(cell))

    def frame(self) -> MarkSpan:
        lengths = Counter((way, line) for way, line, _ in self.edges)
        full = all(length == (self.width if way == "row" else self.height) for (way, _), length in lengths.items())
        kinds = {each.replace(" thick", "") for each in self.edges.values()}
        return MarkSpan(self.start, self.end, border_colour(*kinds) if full and len(kinds) == 1 else "")


class TableBuilder:
    def __init__(self) -> None:
        self._tables: dict[int, _Table] = {}
        """By the identity of what was written."""
        self._open: list[tuple[_Table, TableCell, int]] = []
        """The cells of the latest paragraph, the outermost first, each with the position at which it begins."""

    def enter(self, cells: Sequence[tuple[WrittenTable, TableCell]], position: int) -> None:
        """Takes the cells of the paragraph that begins at this position, and ends those that it is not in."""
        while self._open and (len(self._open) > len(cells) or self._open[-1][1] is not cells[len(self._open) - 1][1]):
            table, cell, start = self._open.pop()
            table.add(cell, start, position)
        for written, cell in cells[len(self._open) :]:
            if id(written) not in self._tables:
                self._tables[id(written)] = _Table()
                self._tables[id(written)].start = position
            self._open.append((self._tables[id(written)], cell, position))

    def finish(self, written: list[WrittenTable], position: int, model: Model) -> dict[str, list[MarkSpan]]:
        """Adds the tables and their frames to the model. Returns the marks that stand before them, by kind."""
        self.enter((), position)
        marks = defaultdict(list)
        for table in (self._tables.get(id(each)) or _Table() for each in written):
            model.tables.append(table.cells.finish())
            if "table size" in model.styles:
                marks["table size"].append(MarkSpan(table.start, table.start, f"{table.height} by {table.width}"))
            if table.edges:
                marks["table borders"].append(MarkSpan(table.start, table.start, repr(sorted(table.edges.items()))))
                model.frames.append(table.frame())
        return {kind: sorted(each, key=lambda mark: mark.start) for kind, each in marks.items()}


def border_colour(borders: str) -> str:
    """The colour of borders that are solid and of one colour; else empty."""
    said = set(borders.split()) - {"top", "bottom", "left", "right", "single", "double", "thick"}
    return "" if len(said) > 1 else next(iter(said), "000000")


def _edges(cell: TableCell) -> Iterator[tuple[tuple[str, int, int], str]]:
    """Each stretch of a line of the grid that has a border. Programs differ in which neighbour they give it to."""
    for side, border in cell.borders.items():
        if side in ("top", "bottom"):
            line = cell.row + cell.rows * (side == "bottom")
            yield from ((("row", line, cell.column + step), border) for step in range(cell.columns))
        else:
            line = cell.column + cell.columns * (side == "right")
            yield from ((("column", line, cell.row + step), border) for step in range(cell.rows))
