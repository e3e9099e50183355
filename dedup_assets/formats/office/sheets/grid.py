"""Areas of a sheet, and one way to list what holds for them, however a file cuts them up."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, reduce
from heapq import merge
from itertools import groupby
from typing import NamedTuple

from dedup_assets.store.packed_lists import GrowingList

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


class _Marked(NamedTuple):
    top: int
    layer: int
    number: int
    left: int
    bottom: int
    right: int
    marks: Mapping[str, str]


_Line = list[tuple[int, int, str]]


class MarkedAreas:
    """The marks of a sheet. An area covers lower layers, and earlier areas of its own. An empty value erases."""

    def __init__(self) -> None:
        self.kinds: set[str] = set()
        """Those that have a value somewhere."""
        self._count = 0
        self._runs: defaultdict[tuple[int, *tuple[str, ...]], list[GrowingList[_Marked]]] = defaultdict(list)
        """By layer and kinds. Each run goes down the sheet, so that all can be merged without unpacking them whole."""

    def add(self, layer: int, area: Area, marks: Mapping[str, str]) -> None:
        if any(marks.values()):
            self.kinds.update(kind for kind, value in marks.items() if value)
        if area.bottom > area.top:
            runs = self._runs[layer, *marks]
            if not runs or runs[-1][-1].top > area.top:
                runs.append(GrowingList())
            self._count += 1
            runs[-1].append(_Marked(area.top, layer, self._count, area.left, area.bottom, area.right, marks))
            runs[-1].pack()

    def visible(self, kind: str, spend: Callable[[int], None]) -> Iterator[tuple[Area, str]]:
        """Yields what is seen of one kind of mark. `spend` is told of the work."""
        areas = merge(*(run.so_far() for key, runs in self._runs.items() if kind in key for run in runs))
        for line, alike in groupby(_bands(areas, kind, spend), key=lambda band: band[2]):
            top, bottom = reduce(lambda first, last: (first[0], last[1]), (band[:2] for band in alike))
            yield from ((Area(top, left, bottom, right), value) for left, right, value in line)


def _bands(areas: Iterable[_Marked], kind: str, spend: Callable[[int], None]) -> Iterator[tuple[int, int, _Line]]:
    """Yields each stretch of rows in which no area begins or ends. The areas come in the order of their tops."""
    waiting = iter(areas)
    coming, top = next(waiting, None), 0
    crossed: list[_Marked] = []
    while coming or crossed:
        while coming and coming.top <= top:
            crossed.append(coming)
            coming = next(waiting, None)
        crossed.sort(key=lambda each: (each.layer, each.number))
        bottom = min([each.bottom for each in crossed] + ([coming.top] if coming else []))
        yield top, bottom, _line(crossed, kind, spend)
        crossed, top = [each for each in crossed if each.bottom > bottom], bottom


def _line(areas: list[_Marked], kind: str, spend: Callable[[int], None]) -> _Line:
    edges = sorted({column for area in areas for column in (area.left, area.right)})
    at = {column: index for index, column in enumerate(edges)}
    spend(sum(16 + abs(at[area.right] - at[area.left]) for area in areas))
    values = [""] * len(edges)
    for area in areas:
        values[at[area.left] : at[area.right]] = [area.marks[kind]] * (at[area.right] - at[area.left])
    line, start = [], 0
    for value, alike in groupby(values):
        end = start + len(list(alike))
        if value:
            line.append((edges[start], edges[end], value))
        start = end
    return line
