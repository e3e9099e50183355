"""Tables whose cells wrap, or stand on different baselines. Programs draw a table cell by cell, and row by row."""

import re

from dedup_assets.formats.pdf.fragments import PROSE_WIDTH, Fragment, ends_sentence
from dedup_assets.records import Kind

_PARAGRAPH, _TABLE_ROW, _CELL = Kind.PARAGRAPH, Kind.TABLE_ROW, Kind.CELL
_ROW_GAP = 3
"""In multiples of the type's size. Rows that are further apart are in two tables."""
_LEADER = re.compile(r"(?:\. ?){5}\s*\w{1,6}(?:[,–-] ?\w+)*\s*$")

Row = list[Fragment]
"""Its parts from left to right: cells, and runs of cells on one baseline."""


def with_contents_rows(fragments: list[Fragment]) -> list[Fragment]:
    """Makes a row of each line in which dots lead to a number, as in a table of contents or an index."""
    result = []
    for each in fragments:
        has_dots = each.kind is _PARAGRAPH and (". . . . ." in each.text or "....." in each.text)
        if has_dots and any(_LEADER.search(line[-40:]) for line in each.text.split("\n")):
            for line in _lines(each):
                line.kind = _TABLE_ROW
                result.append(line)
        else:
            result.append(each)
    return result


def with_tables(fragments: list[Fragment]) -> list[Fragment]:
    """Gathers cells into rows. A table with a cell of several lines is given cell by cell, and any other row by row."""
    result: list[Fragment] = []
    table: list[Row] = []
    tables = 0
    for row in [*_rows(fragments), [Fragment(_PARAGRAPH, "")]]:
        first = row[0]
        is_row = len(row) > 1 or first.kind is _TABLE_ROW
        if table and not (is_row and _is_next_row(first, table[-1])):
            wraps = any(part.kind is _PARAGRAPH and len(part.boxes) > 1 for each in table for part in each)
            result += _cells(table, tables) if wraps else map(_on_one_line, table)
            table, tables = [], tables + wraps
        if is_row:
            table.append(row)
        else:
            result.append(first)
    return result[:-1]


def _rows(fragments: list[Fragment]) -> list[Row]:
    """Groups the fragments that stand side by side. All others are alone."""
    rows: list[Row] = []
    last = None
    for each in fragments:
        if each.kind is not _PARAGRAPH and each.kind is not _TABLE_ROW:
            rows.append([each])
            last = None
            continue
        if last is None or last.page != each.page:
            rows.append([each])
        elif each.left > last.right and _is_beside(each, rows[-1]):
            rows[-1].append(each)
        elif each.kind is _PARAGRAPH and (last.kind is _TABLE_ROW or len(rows[-1]) > 1) and _ends_cell(each, rows[-1]):
            rows[-1][-1:] = _split(last)
            rows[-1][-1].extend(each)
        else:
            rows.append([each])
        last = rows[-1][-1]
    return rows


def _is_beside(fragment: Fragment, row: Row) -> bool:
    last, size = row[-1], fragment.style.size
    if len(row) == 1 and last.kind is fragment.kind is _PARAGRAPH:
        narrower = min(last.right - last.left, fragment.right - fragment.left)
        if narrower >= PROSE_WIDTH * size and min(len(last.boxes), len(fragment.boxes)) > 2:
            return False  # Two columns of prose.
    top, bottom = min(row[0].boxes[0][1], last.boxes[0][1]), max(row[0].boxes[-1][3], last.boxes[-1][3])
    return fragment.boxes[0][1] < bottom - size / 4 and fragment.boxes[-1][3] > top + size / 4


def _ends_cell(fragment: Fragment, row: Row) -> bool:
    """Whether it is the rest of the row's last cell. A figure under a figure is a row of its own."""
    last, size = row[-1], fragment.style.size
    box, line = last.boxes[-1], last.text.rpartition("\n")[2]
    if last.kind is _TABLE_ROW and len(last.boxes) == 1:
        return False
    before = last.boxes[-2][2] if last.kind is _TABLE_ROW else row[-2].right
    if not (before < fragment.left < box[2] and fragment.right > box[0] and any(map(str.isalpha, line))):
        return False
    runs_on = box[2] - box[0] >= PROSE_WIDTH * size and not ends_sentence(line)
    return 0 < fragment.baseline - last.last_baseline < (2 if runs_on else 1.4) * size


def _is_next_row(fragment: Fragment, row: Row) -> bool:
    gap = fragment.boxes[0][1] - max([part.boxes[-1][3] for part in row])
    return fragment.page == row[0].page and abs(gap) < _ROW_GAP * fragment.style.size


def _split(part: Fragment) -> list[Fragment]:
    """The part's cells."""
    return [part] if part.kind is _PARAGRAPH else _lines(part)


def _lines(part: Fragment) -> list[Fragment]:
    below = part.boxes[-1][3] - part.last_baseline
    return [
        Fragment(
            _PARAGRAPH,
            text,
            part.page,
            (box,),
            confidences=part.confidences[at : at + 1],
            style=part.style,
            left=box[0],
            right=box[2],
            baseline=box[3] - below,
            last_baseline=box[3] - below,
        )
        for at, (text, box) in enumerate(zip(part.text.split("\n"), part.boxes, strict=True))
    ]


def _on_one_line(row: Row) -> Fragment:
    for part in row[1:]:
        row[0].extend(part)
    row[0].kind = _TABLE_ROW
    return row[0]


def _cells(table: list[Row], number: int) -> list[Fragment]:
    """The row with the most cells gives the columns. A cell of a shorter row goes to the first that it reaches into."""
    rows = [[cell for part in row for cell in _split(part)] for row in table]
    columns = max(rows, key=len)
    for index, row in enumerate(rows):
        column = 0
        for at, cell in enumerate(row):
            while column < len(columns) - len(row) + at and columns[column].right < cell.left:
                column += 1
            cell.kind, cell.cell = _CELL, (number, index, column)
            column += 1
    return [cell for row in rows for cell in row]
