"""Counts list items as Word does, because "clause 5" and "clause 7" differ in nothing else."""

import re
from typing import NamedTuple

from dedup_assets.formats.base import HANG, LIST_STEP
from dedup_assets.formats.docx_styles import Properties, properties_of
from dedup_assets.formats.numbering import spelled_number
from dedup_assets.formats.ooxml import Element, Package, attribute, number, setting
from dedup_assets.formats.writer import BULLET

LEVELS = 9
TWIPS_PER_POINT = 20

_STYLES = {
    "decimal": "1",
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
}


class Item(NamedTuple):
    text: str
    """Its bullet or number."""
    is_bullet: bool
    paragraph: Properties
    run: Properties
    known: bool = True
    """False if Word shows it otherwise than `text` does: as a picture, or in words."""


class Lists:
    def __init__(self, package: Package) -> None:
        roots = package.related_xml(package.main, "numbering")
        self._lists, self._definitions = (
            {attribute(each, key): each for root in roots for each in root.iterfind(f"{{*}}{name}")}
            for name, key in (("num", "numId"), ("abstractNum", "abstractNumId"))
        )
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next_item(self, list_id: str, level: int) -> Item:
        """A list that the file does not define is taken to have bullets."""
        indent = {"ind": {"left": str((LIST_STEP * (level + 1) - HANG) * TWIPS_PER_POINT)}}
        definition = self._level(list_id, level) if list_id in self._lists and 0 <= level < LEVELS else None
        if definition is None:
            return Item(BULLET, True, indent, {}, known=False)
        counts = self._count(list_id, level)
        style, pattern = setting(definition, "numFmt") or "decimal", (setting(definition, "lvlText") or "")[:100]

        def counter(match: re.Match[str]) -> str:
            each = int(match[1]) - 1
            own = setting(self._level(list_id, each), "numFmt") or "decimal"
            count = counts.get(each, self._start(list_id, each))
            return "" if own == "none" else spelled_number(count, _STYLES.get(own, "1"))

        known = style in (*_STYLES, "bullet", "none") and not setting(definition, "lvlPicBulletId")
        paragraph, run = (properties_of(definition, name) for name in ("pPr", "rPr"))
        text = pattern if style == "bullet" else re.sub("%([1-9])", counter, pattern)
        return Item(text, style == "bullet", paragraph or (indent if text else {}), run, known)

    def _count(self, list_id: str, level: int) -> dict[int, int]:
        counts = self._counts.setdefault(setting(self._lists[list_id], "abstractNumId"), {})
        restart = setting(_at_level(self._lists[list_id], "lvlOverride", level), "startOverride")
        if restart and (list_id, level) not in self._begun:
            counts[level] = number(restart)
        else:
            counts[level] = counts[level] + 1 if level in counts else self._start(list_id, level)
        self._begun.add((list_id, level))
        for deeper in range(level + 1, LEVELS):
            counts.pop(deeper, None)
        return counts

    def _start(self, list_id: str, level: int) -> int:
        return number(setting(self._level(list_id, level), "start"), 1)

    def _level(self, list_id: str, level: int) -> Element | None:
        own = _at_level(_at_level(self._lists[list_id], "lvlOverride", level), "lvl", level)
        shared = self._definitions.get(setting(self._lists[list_id], "abstractNumId"))
        return own if own is not None else _at_level(shared, "lvl", level)


def _at_level(parent: Element | None, name: str, level: int) -> Element | None:
    found = () if parent is None else parent.iterfind(f"{{*}}{name}")
    return next((each for each in found if attribute(each, "ilvl") == str(level)), None)
