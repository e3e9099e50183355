"""Which lines carry a bullet, and which list items are nested.

The text hash leaves out bullets and indentation, since each format has its own. The look holds what they say, in
one form for lists made by markup, typed by hand or set on a page.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from dedup_assets.formats.emphasis import count_letters
from dedup_assets.formats.figures import Figure
from dedup_assets.formats.spacing import indented_lines
from dedup_assets.records import Block, Kind

_MARK = re.compile(
    r"\s*(?:(?P<bullet>•)|(?P<sign>[-*+o–·‣⁃∙▪■□○●◦\uf0a7\uf0b7])|(?P<number>\d{1,3}[.)])"
    r"|(?P<label>\(?(?:[a-zA-Z]|[ivx]{2,4}|\d{1,3})[.)]|\d{1,3}(?:\.\d{1,3}){1,8}\.?))(?:\s|$)"
)
_DOT_REACH = 20
"""Points from a drawn bullet to its line."""
_JITTER = 3
"""Points by which the marks of one level may be out of line."""


class Lists(Struct, frozen=True, array_like=True):
    """Each item is given as the number of letters and digits before it, which no layout changes."""

    bullets: frozenset[int] = frozenset()
    depths: dict[int, int] = {}
    """For each nested item, how many items it is under."""
    in_markup: bool = False
    """The file's format has markup for lists."""

    def agree(self, other: "Lists") -> bool:
        return self.depths == other.depths and (
            self.bullets == other.bullets or self._is_flattened_in(other) or other._is_flattened_in(self)
        )

    def _is_flattened_in(self, other: "Lists") -> bool:
        """An export as text may drop every bullet that markup made. A lone bullet, though, points at its line."""
        return self.in_markup and len(self.bullets) > 1 and not other.in_markup and not other.bullets


class _Item(NamedTuple):
    position: int
    indent: int
    mark: str
    """The name of its group in `_MARK`."""
    outdent: int
    """Of the paragraph furthest left since the item before, which has ended the items that it is not within."""


def find(blocks: list[Block], in_markup: bool) -> Lists:
    bullets: set[int] = set()
    depths: dict[int, int] = {}
    parents: list[_Item] = []
    for item in _items(blocks):
        while parents and min(item.indent, item.outdent) <= parents[-1].indent + _JITTER:
            parents.pop()
        if item.mark == "bullet":
            bullets.add(item.position)
        if parents and not _tells_its_depth(item, parents):
            depths[item.position] = len(parents)
        parents.append(item)
    return Lists(frozenset(bullets), depths, in_markup)


def spell_dots(blocks: list[Block], figures: list[Figure]) -> list[Figure]:
    """Types a bullet before each line of a PDF that has a drawn one, and returns the other figures."""
    dots: defaultdict[int, list[Figure]] = defaultdict(list)
    for figure in figures:
        if figure.dot:
            dots[figure.page + 1].append(figure)
    spelt = set()
    for block in (each for each in blocks if each.page in dots and each.kind is not Kind.TABLE_ROW):
        lines = block.text.split("\n")
        for number, (left, top, _, bottom) in enumerate(block.boxes[: len(lines)]):
            for dot in dots[block.page]:
                if 0 < left - dot.corner[0] < _DOT_REACH and top < dot.corner[1] + dot.size[1] / 2 < bottom:
                    lines[number] = f"• {lines[number]}"
                    spelt.add(id(dot))
                    break
        block.text = "\n".join(lines)
    return [figure for figure in figures if id(figure) not in spelt]


def _tells_its_depth(item: _Item, parents: list[_Item]) -> bool:
    """As `(a)` and `2.1` do wherever they are set, and `1.` unless it is under another number."""
    return item.mark == "label" or (item.mark == "number" and all(each.mark != "number" for each in parents))


def _items(blocks: list[Block]) -> Iterator[_Item]:
    position = page = 0
    paragraphs: list[int] = []
    for block in blocks:
        for number, (line, indent) in enumerate(indented_lines(block)):
            typed = _MARK.match(line)
            mark = "bullet" if block.bullet and number == 0 else typed.lastgroup if typed else None
            if mark:
                # What stands between two pages, such as a footer, ends no list.
                outdent = min(paragraphs, default=indent) if block.page == page else indent
                yield _Item(position, indent, mark, outdent)
                paragraphs, page = [], block.page
            elif number == 0:
                paragraphs.append(indent)
            position += count_letters(line)
