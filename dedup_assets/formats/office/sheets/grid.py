"""Areas of a sheet, and one way to list what holds for them, however a file cuts them up."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

END = 1 << 30
"""The row and the column after the last. Formats end at different ones."""

_CELL = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,7})")


class Area(NamedTuple):
    """Counted from 0. `bottom` and `right` are the first row and column outside it."""

    top: int = 0
    left: int = 0
    bottom: int = END
    right: int = END

    def __str__(self) -> str:
        first = cell_name(self.top, self.left)
        if (self.bottom, self.right) == (self.top + 1, self.left + 1):
            return first
        column = "…" if self.right == END else column_name(self.right - 1)
        return f"{first}:{column}{'…' if self.bottom == END else self.bottom}"


def cell_area(row: int, column: int) -> Area:
    return Area(row, column, row + 1, column + 1)


def parse_area(name: str) -> Area | None:
    """Reads a name such as `B2` or `B2:C9`."""
    first, last = _CELL.fullmatch(name.partition(":")[0]), _CELL.fullmatch(name.rpartition(":")[2])
    if not first or not last:
        return None
    return Area(int(first[2]) - 1, column_number(first[1]), int(last[2]), column_number(last[1]) + 1)


@lru_cache(maxsize=1024)
def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def cell_name(row: int, column: int) -> str:
    return f"{column_name(column)}{row + 1}"


def visible_areas(areas: Sequence[tuple[Area, str]], spend: Callable[[int], None]) -> Iterator[tuple[Area, str]]:
    """What is seen of areas that each cover the earlier ones. An empty value erases. `spend` is told of the work."""
    for line, alike in groupby(_bands(areas, spend), key=lambda band: band[2]):
        bands = list(alike)
        yield from ((Area(bands[0][0], left, bands[-1][1], right), value) for left, right, value in line)


_Line = list[tuple[int, int, str]]


def _bands(areas: Sequence[tuple[Area, str]], spend: Callable[[int], None]) -> Iterator[tuple[int, int, _Line]]:
    waiting = sorted(range(len(areas)), key=lambda index: areas[index][0].top, reverse=True)
    crossed: list[int] = []
    for top, bottom in pairwise(sorted({row for area, _ in areas for row in (area.top, area.bottom)})):
        while waiting and areas[waiting[-1]][0].top <= top:
            crossed.append(waiting.pop())
        crossed = sorted(index for index in crossed if areas[index][0].bottom > top)
        yield top, bottom, _line([areas[index] for index in crossed], spend)


def _line(areas: list[tuple[Area, str]], spend: Callable[[int], None]) -> _Line:
    edges = sorted({column for area, _ in areas for column in (area.left, area.right)})
    at = {column: index for index, column in enumerate(edges)}
    spend(sum(16 + abs(at[area.right] - at[area.left]) for area, _ in areas))
    values = [""] * len(edges)
    for area, value in areas:
        values[at[area.left] : at[area.right]] = [value] * (at[area.right] - at[area.left])
    line, start = [], 0
    for value, alike in groupby(values):
        end = start + len(list(alike))
        if value:
            line.append((edges[start], edges[end], value))
        start = end
    return line
