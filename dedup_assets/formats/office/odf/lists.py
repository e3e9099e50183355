"""Counts the items of OpenDocument lists, and numbered headings."""

import re
from typing import NamedTuple

from dedup_assets.formats.numbering import LEVELS, spelled_number
from dedup_assets.formats.office.odf.package import attributes
from dedup_assets.formats.office.ooxml import Element, local_name, number

Counts = dict[int, int]
"""The number of the last item at each level, from 0."""


class Item(NamedTuple):
    text: str
    """Its bullet or number."""
    is_bullet: bool
    definition: Element
    """Of its level, in the list's style."""
    known: bool
    """False if it is shown otherwise than `text`: as a picture, or in another script's numerals."""

    @property
    def indents(self) -> dict[str, str]:
        """The `margin-left` and `text-indent` that the list gives its paragraph."""
        stated = {key: value for each in self.definition.iter() for key, value in attributes(each).items()}
        own: dict[str, str] = {name: stated[name] for name in ("margin-left", "text-indent") if name in stated}
        return own or {"margin-left": stated.get("space-before", "")}


def next_item(style: Element | None, level: int, counts: Counts, start: str | None = None) -> Item | None:
    """Counts it. None if the style does not define the level."""
    levels = {
        number(attributes(each).get("level")) - 1: each for each in (() if style is None else style[: LEVELS + 1])
    }
    if level not in levels:
        return None

    def stated(each: int) -> dict[str, str]:
        return attributes(levels[each]) if each in levels else {}

    def counter(found: re.Match[str]) -> str:
        each = int(found[1]) - 1
        numerals = stated(each).get("num-format")
        return spelled_number(counts.get(each, 1), numerals) if numerals else ""

    for each in range(level + 1):
        first = number(stated(each).get("start-value"), 1)
        counts[each] = counts[each] + (each == level) if each in counts else first
    counts[level] = number(start, counts[level])
    for deeper in range(level + 1, LEVELS + 1):
        counts.pop(deeper, None)
    own, kind = stated(level), local_name(levels[level].tag).rpartition("-")[2]
    if kind in ("bullet", "image"):
        return Item(own.get("bullet-char", "•")[:100], True, levels[level], kind == "bullet")
    shown = range(max(level + 2 - number(own.get("display-levels"), 1), 1), level + 2)
    numbers = ".".join(f"%{each}%" for each in shown if stated(each - 1).get("num-format"))
    pattern = own.get("num-list-format") or own.get("num-prefix", "") + numbers + own.get("num-suffix", "")
    known = own.get("num-format", "") in ("", "1", "a", "A", "i", "I") and style is not None
    known = known and attributes(style).get("consecutive-numbering") != "true"
    return Item(re.sub(r"%(\d\d?)%", counter, pattern[:100]), False, levels[level], known)
