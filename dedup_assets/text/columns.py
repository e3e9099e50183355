"""Columns that are made of nothing but spaces or tabs.

Runs of spaces do not count as text, but `90` under Debit is not `90` under Credit. So a row that skips a column
of the row that heads it is written with tabs, like a row known from markup. All other lines are left to be prose.
"""

import re
from bisect import bisect_left

_CELL = re.compile(r"\S++(?: \S++)*+")
_RULE = re.compile(r"[-=_+| ]*")
_MAX_LOOSE_LINES = 3
"""A table ends after this many lines in a row that have one cell and do not fit its columns."""
_MAX_CELL = 40
"""A longer stretch of words is prose, whatever the spaces around it."""

Extent = tuple[int, int]


class ColumnDetector:
    """Finds tables in a document's lines. It is given all in order, since a blank line may part a table."""

    def __init__(self) -> None:
        self._header: list[Extent] = []
        self._tabbed = False
        self._loose_lines = 0

    def may_be_in(self, paragraph: str) -> bool:
        return bool(self._header) or "  " in paragraph or "\t" in paragraph

    def tabulate(self, line: str) -> str:
        """Returns the line with single spaces; if it skips a column, with a tab for each step to the right."""
        words = " ".join(line.split())
        if not self._header and "\t" not in line and "  " not in line.strip():
            return words
        if _RULE.fullmatch(line):
            return words
        row = self._tabbed_row(line) if "\t" in line else self._spaced_row(line)
        return row or words

    def _tabbed_row(self, line: str) -> str | None:
        cells = [" ".join(cell.split()) for cell in line.rstrip().split("\t")]
        if self._tabbed and "" in cells:
            self._loose_lines = 0
            return "\t".join(cells)
        self._start_table([(n, n) for n, cell in enumerate(cells) if cell], tabbed=True)
        return None

    def _spaced_row(self, line: str) -> str | None:
        cells = list(_CELL.finditer(line))
        spans = [cell.span() for cell in cells]
        columns = None if self._tabbed else self._columns_of(spans)
        if columns is None:
            self._start_table(spans, tabbed=False)
            return None
        self._loose_lines = 0
        steps = [column - before for column, before in zip(columns, [0, *columns], strict=False)]
        if steps == [0] + [1] * (len(steps) - 1):
            return None
        return "".join("\t" * step + " ".join(cell[0].split()) for step, cell in zip(steps, cells, strict=True))

    def _start_table(self, spans: list[Extent], tabbed: bool) -> None:
        """Takes a line that does not fit the columns so far for the header of a new table, if it could be one."""
        self._loose_lines += 1
        # The heading of the descriptions may be long, where a wide gap and two short ones follow it.
        short = spans[1:] if len(spans) > 2 and spans[1][0] - spans[0][1] > 2 else spans
        if len(spans) > 1 and all(end - start <= _MAX_CELL for start, end in short):
            # The first column often has no heading.
            unnamed = [(0, 1)] if spans[0][0] > 4 and not tabbed else []
            self._header, self._tabbed, self._loose_lines = unnamed + spans, tabbed, 0
        elif self._loose_lines >= _MAX_LOOSE_LINES:
            self._header, self._tabbed = [], False

    def _columns_of(self, spans: list[Extent]) -> list[int] | None:
        """Returns the column of each cell, or None unless each has a heading to itself, above it or nearly so."""
        header = self._header
        columns: list[int] = []
        for start, end in spans:
            column = bisect_left(header, (end, 0)) - 1
            if not header or (column > 0 and header[column - 1][1] > start):
                return None
            if column + 1 < len(header) and (column < 0 or header[column + 1][0] - end < start - header[column][1]):
                column += 1
            if columns and column <= columns[-1]:
                return None
            columns.append(column)
        return columns
