"""Whether a PDF's pages bear out what another file states by markup: its tables, borders, tabs and alignment.

Nothing is guessed from the pages. The letters are known to agree, so each cell can be looked up where it was printed.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from dedup_assets.formats.model import CellSpan, Model, PrintedSpan, value_at
from dedup_assets.proofs.base import Mismatch

_SLACK = 2.0
_NEAR = 30.0
"""Points from a border to the text that it frames, and by which margins may differ."""
_RIGHT = 0.8
"""The share of a page's width that a line reaches if it is set flush right."""


def mismatches(marked_up: Model, pdf: Model) -> Iterator[Mismatch]:
    assert pdf.pages
    pieces = _Pieces(pdf.pages.pieces)
    for table in marked_up.tables:
        yield from _table([cell for cell in table if cell.end > cell.start], pieces)
    yield from _borders(marked_up, pdf.pages.rules, pieces)
    yield from _tabs(marked_up, pieces)
    in_cells = {piece for table in marked_up.tables for cell in table for piece in pieces.of(cell.start, cell.end)}
    for start, end, alignment in marked_up.marks.get("alignment", ()):
        for piece in set(pieces.of(start, end)) - in_cells:
            width = pdf.pages.widths[piece.page]
            centred = abs(piece.left + piece.right - width) < 2 * _NEAR
            if not (centred if alignment == "centre" else piece.right > _RIGHT * width):
                yield Mismatch("alignment", piece.start, piece.end)


class _Pieces:
    def __init__(self, pieces: list[PrintedSpan]) -> None:
        self._pieces = pieces
        self._ends = [piece.end for piece in pieces]

    def of(self, start: int, end: int) -> list[PrintedSpan]:
        return self._pieces[bisect_right(self._ends, start) : bisect_right(self._ends, end - 1) + 1] * (end > start)


def _table(cells: list[CellSpan], pieces: _Pieces) -> Iterator[Mismatch]:
    """Checks that each cell is printed right of earlier columns, below earlier rows, and in line with its column."""
    if not cells:
        return
    boxes = {}
    for cell in cells:
        own = pieces.of(cell.start, cell.end)
        top, bottom = min((each.page, each.top) for each in own), max((each.page, each.bottom - _SLACK) for each in own)
        boxes[cell] = min(each.left for each in own), top, max(each.right for each in own), bottom
    rights = [0.0] * (max(cell.column + cell.columns for cell in cells) + 1)
    bottoms = [(0, 0.0)] * (max(cell.row + cell.rows for cell in cells) + 1)
    columns = defaultdict(list)
    for cell, (left, _, right, bottom) in boxes.items():
        rights[cell.column + cell.columns] = max(rights[cell.column + cell.columns], right)
        bottoms[cell.row + cell.rows] = max(bottoms[cell.row + cell.rows], bottom)
        if cell.columns == 1:
            columns[cell.column].append((left, right))
    rights, bottoms = list(accumulate(rights, max)), list(accumulate(bottoms, max))
    widest = {column: max(spans, key=lambda span: span[1] - span[0]) for column, spans in columns.items()}
    for cell, (left, top, right, _) in boxes.items():
        lined_up = cell.columns > 1 or (left < widest[cell.column][1] and widest[cell.column][0] < right)
        if left + _SLACK < rights[cell.column] or top < bottoms[cell.row] or not lined_up:
            yield Mismatch("the row or column in which it stands", cell.start, cell.end)


def _tabs(marked_up: Model, pieces: _Pieces) -> Iterator[Mismatch]:
    """Checks that the text after a tab begins at the next stop. A plain text has no stops, so its tabs fail."""
    if not marked_up.tabs:
        return
    marks = [list(marked_up.marks.get(kind, ())) for kind in ("tab stops", "tab width", "tab alignment")]
    indents = dict(marked_up.indents)
    for position, times, line in {tab.position: tab for tab in marked_up.tabs}.values():
        stops, width, special = (value_at(each, position - 1) for each in marks)
        found = [*pieces.of(line, line + 1), *pieces.of(position - 1, position), *pieces.of(position, position + 1)]
        if special or not isinstance(width, float) or len(found) < 3 or line not in indents:
            yield Mismatch("tab", position, position)
            continue
        first, before, after = found
        margin = first.left - indents[line]
        reached = before.right - margin
        for _ in range(times):
            further = [stop for stop in stops if stop > reached] if isinstance(stops, tuple) else []
            reached = further[0] if further else (reached // width + 1) * width
        # A gap too narrow to part two pieces has no room for a column.
        if times > 1 if before is after else abs(after.left - margin - reached) > _SLACK:
            yield Mismatch("tab", position, position)


def _borders(marked_up: Model, rules: dict[PrintedSpan, str], pieces: _Pieces) -> Iterator[Mismatch]:
    """Checks that each rule frames a table or paragraph with borders of its colour, and that each such has one."""
    on_page = defaultdict(list)
    for rule in rules:
        on_page[rule.page].append(rule)
    unexplained = set(rules)
    for start, end, colour in marked_up.frames:
        own = pieces.of(start, end)
        found = set()
        for page in {piece.page for piece in own}:
            found |= set(_framing(on_page[page], [piece for piece in own if piece.page == page]))
        unexplained -= found
        if {rules[rule] for rule in found} != {colour}:
            yield Mismatch("border", start, end)
    yield from (Mismatch("a line that is drawn", rule.start, rule.end) for rule in sorted(unexplained))


def _framing(rules: list[PrintedSpan], pieces: list[PrintedSpan]) -> Iterator[PrintedSpan]:
    """Yields the rules that run the whole width or height of some text on their page."""
    left, right = min(each.left for each in pieces), max(each.right for each in pieces)
    top, bottom = min(each.top for each in pieces), max(each.bottom for each in pieces)
    for rule in rules:
        across = rule.left <= left + _SLACK and right - _SLACK <= rule.right and top - _NEAR < rule.top < bottom + _NEAR
        if across or (rule.top <= top + _SLACK and bottom - _SLACK <= rule.bottom):
            yield rule
