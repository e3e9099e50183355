"""Counts list items as Word does, because "clause 5" and "clause 7" differ in nothing else."""

import re
from functools import cache

from dedup_assets.formats.base import HANG, LIST_STEP
from dedup_assets.formats.numbering import LEVELS, spelled_number
from dedup_assets.formats.office.docx.properties import TWIPS_PER_POINT, Properties, properties_of
from dedup_assets.formats.office.docx.styles import Styles
from dedup_assets.formats.office.ooxml import Element, attribute, is_on, local_name, number, setting
from dedup_assets.formats.writer import BULLET

MAX_LABEL = 100

_NUMERALS = {"decimal": "1", "decimalZero": "01", "lowerLetter": "a", "upperLetter": "A"}
_NUMERALS |= {"lowerRoman": "i", "upperRoman": "I", "none": "", "bullet": ""}
_OF_A_PLAIN_LEVEL = {"start", "numFmt", "lvlRestart", "pStyle", "isLgl", "suff", "lvlText", "legacy", "lvlJc"}
_OF_A_PLAIN_LEVEL |= {"pPr", "rPr"}


class Lists:
    def __init__(self, styles: Styles) -> None:
        self._unknown = styles.unknown
        roots = styles.parts("numbering")
        self._lists, self._definitions = (
            {attribute(each, key): each for root in roots for each in root.iterfind(f"{{*}}{name}")}
            for name, key in (("num", "numId"), ("abstractNum", "abstractNumId"))
        )
        self._of_styles = {setting(each, "styleLink"): each for each in self._definitions.values()}
        self._counts: dict[Element | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()
        self._level = cache(self._level_element)

    def level_of(self, list_id: str, style: str | None) -> int:
        """The level that is tied to a paragraph's style."""
        return next((each for each in range(LEVELS) if style and self._stated(list_id, each, "pStyle") == style), 0)

    def properties(self, list_id: str, level: int) -> tuple[Properties, Properties]:
        """Those that a level gives its paragraphs, and its bullets or numbers."""
        definition = self._level(list_id, level)
        if definition is None:
            return {"ind": {"left": str((LIST_STEP * (level + 1) - HANG) * TWIPS_PER_POINT)}}, {}
        return properties_of(definition, "pPr"), properties_of(definition, "rPr")

    def next_item(self, list_id: str, level: int) -> tuple[str, bool]:
        """Its bullet or number, and whether that is a bullet. A list that the file does not define has bullets."""
        definition, pattern = self._level(list_id, level), self._stated(list_id, level, "lvlText") or ""
        if (
            definition is None
            or len(pattern) > MAX_LABEL
            or {local_name(e.tag) for e in definition} - _OF_A_PLAIN_LEVEL
        ):
            self._unknown("a kind of list")
        if definition is None:
            return BULLET, True
        counts = self._count(list_id, level)
        if self._stated(list_id, level, "numFmt") == "bullet":
            return pattern[:MAX_LABEL], True

        def counter(match: re.Match[str]) -> str:
            each = int(match[1]) - 1
            style = self._stated(list_id, each, "numFmt") or "decimal"
            if style not in _NUMERALS:
                self._unknown("a kind of list")
            numerals = "1" if is_on(self._stated(list_id, level, "isLgl")) else _NUMERALS.get(style, "1")
            return numerals and spelled_number(counts.get(each, self._start(list_id, each)), numerals)

        return re.sub("%([1-9])", counter, pattern[:MAX_LABEL]), False

    def _count(self, list_id: str, level: int) -> dict[int, int]:
        counts = self._counts.setdefault(self._definition(list_id), {})
        if (list_id, level) not in self._begun and self._restart(list_id, level):
            counts.pop(level, None)
        self._begun.add((list_id, level))
        for each in range(level + 1):
            counts[each] = counts[each] + (each == level) if each in counts else self._start(list_id, each)
        for deeper in [each for each in counts if each > level]:
            if level < number(self._stated(list_id, deeper, "lvlRestart"), LEVELS):
                del counts[deeper]
        return counts

    def _start(self, list_id: str, level: int) -> int:
        return number(self._restart(list_id, level) or self._stated(list_id, level, "start"))

    def _restart(self, list_id: str, level: int) -> str | None:
        return setting(_at_level(self._lists.get(list_id), "lvlOverride", level), "startOverride")

    def _stated(self, list_id: str, level: int, name: str) -> str | None:
        return setting(self._level(list_id, level), name)

    def _definition(self, list_id: str) -> Element | None:
        stated = self._definitions.get(setting(self._lists.get(list_id), "abstractNumId"))
        return self._of_styles.get(style) if (style := setting(stated, "numStyleLink")) else stated

    def _level_element(self, list_id: str, level: int) -> Element | None:
        if not 0 <= level < LEVELS:
            return None
        own = _at_level(_at_level(self._lists.get(list_id), "lvlOverride", level), "lvl", level)
        return own if own is not None else _at_level(self._definition(list_id), "lvl", level)


def _at_level(parent: Element | None, name: str, level: int) -> Element | None:
    found = () if parent is None else parent.iterfind(f"{{*}}{name}")
    return next((each for each in found if attribute(each, "ilvl") == str(level)), None)
