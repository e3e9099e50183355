"""The format of a Word paragraph, once its style and its list are applied."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import NamedTuple

from dedup_assets.formats.base import HANGING_INDENT, LIST_INDENT
from dedup_assets.formats.office.docx.marks import borders, run_marks, shade
from dedup_assets.formats.office.docx.properties import (
    TWIPS_PER_POINT,
    WordProperties,
    cache_key,
    cascade,
    properties_of,
    value_of,
)
from dedup_assets.formats.office.docx.styles import DocxStyles, StyleIds
from dedup_assets.formats.office.lists import MAX_LEVELS, ListCounts, ListLevel, ListMarker, list_marker, next_label
from dedup_assets.formats.office.marks import paragraph_marks
from dedup_assets.formats.office.numbering import LEVELS
from dedup_assets.formats.office.xml import Element, attribute, child_value, find_all, is_on, local_name, to_int
from dedup_assets.formats.writer import Marks

_HEADING = re.compile(r"heading ?([1-9])", re.IGNORECASE)
_NUMERALS = {"": "1", "decimal": "1", "decimalZero": "01", "lowerLetter": "a", "upperLetter": "A"}
_NUMERALS |= {"lowerRoman": "i", "upperRoman": "I", "none": "", "bullet": ""}
_OF_A_PLAIN_LEVEL = set("start numFmt lvlRestart pStyle isLgl suff lvlText legacy lvlJc pPr rPr".split())


class WordList:
    """One use of a list's definition. It may override levels, and shares its counts with the other uses."""

    def __init__(self, use: Element | None, definition: Element | None, counts: ListCounts) -> None:
        overrides = _by_level(find_all([use], "lvlOverride"))
        self.elements = _by_level(find_all([definition], "lvl")) | _by_level(find_all(overrides.values(), "lvl"))
        self._restarts = {at: start for at, each in overrides.items() if (start := child_value(each, "startOverride"))}
        self._levels = [self._level(at) for at in range(MAX_LEVELS)]
        self._counts = counts

    def next_marker(self, level: int, marks: Marks, unknown: Callable[[str], None]) -> ListMarker:
        if self._restarts.pop(level, None):
            self._counts.pop(level, None)
        label = next_label(self._levels, level, self._counts, unknown)
        return list_marker(label, self._levels[level].is_bullet, marks)

    def _level(self, level: int) -> ListLevel:
        if (element := self.elements.get(level)) is None:
            return ListLevel(start=0)
        numerals = child_value(element, "numFmt")
        return ListLevel(
            re.sub("%[1-9]", r"\g<0>%", child_value(element, "lvlText")),
            numerals == "bullet",
            {local_name(each.tag) for each in element} <= _OF_A_PLAIN_LEVEL,
            _NUMERALS.get(numerals, numerals),
            to_int(self._restarts.get(level) or child_value(element, "start")),
            to_int(child_value(element, "lvlRestart"), LEVELS),
            is_on(child_value(element, "isLgl")),
        )


class ParagraphFormat(NamedTuple):
    properties: WordProperties
    ids: StyleIds
    marks: Marks
    indent: float
    """In points, to where the first line begins."""
    heading_level: int | None
    """From 1; 0 for the title."""
    next_marker: Callable[[], ListMarker] | None
    """For a list item: counts it, and gives its bullet or number."""


class ParagraphFormats:
    def __init__(self, styles: DocxStyles) -> None:
        self._styles = styles
        roots = styles.related_xml("numbering")
        self._uses = {attribute(each, "numId"): each for each in find_all(roots, "num")}
        self._definitions = {attribute(each, "abstractNumId"): each for each in find_all(roots, "abstractNum")}
        self._linked = {child_value(each, "styleLink"): each for each in self._definitions.values()}
        self._counts: dict[Element | None, ListCounts] = defaultdict(dict)
        self._list = cache(self._list_of)
        self._formats: dict[Hashable, ParagraphFormat] = {}

    def of(self, paragraph: Element, ids: StyleIds) -> ParagraphFormat:
        if (key := (ids, cache_key(paragraph, "pPr"))) not in self._formats:
            self._formats[key] = self._format(paragraph, ids)
        return self._formats[key]

    def _list_of(self, list_id: str) -> WordList:
        use = self._uses.get(list_id)
        definition = self._definitions.get(child_value(use, "abstractNumId"))
        if style := child_value(definition, "numStyleLink"):
            definition = self._linked.get(style)
        return WordList(use, definition, self._counts[definition])

    def _format(self, paragraph: Element, ids: StyleIds) -> ParagraphFormat:
        styles, own, of_end = self._styles, properties_of(paragraph, "pPr"), properties_of(paragraph, "pPr/rPr")
        ids = ids._replace(paragraph=styles.id_or_default("paragraph", value_of(own, "pStyle")))
        properties, item = cascade(of_style := styles.inherited(ids, "pPr"), own), None
        if is_on(list_id := value_of(properties, "numPr/numId")):
            listed = self._list(list_id)
            tied = (at for at, each in listed.elements.items() if child_value(each, "pStyle") == ids.paragraph != "")
            level = to_int(value_of(properties, "numPr/ilvl"), min(tied, default=0))
            element = listed.elements.get(level)
            usual = {"ind": {"left": str((LIST_INDENT * (level + 1) - HANGING_INDENT) * TWIPS_PER_POINT)}}
            of_list = usual if element is None else properties_of(element, "pPr")
            properties = cascade(of_style, of_list, *self._over_the_list(ids.paragraph, own))
            of_label = cascade(styles.of_run(ids, of_end), {"u": {"val": "none"}}, properties_of(element, "rPr"))
            label_marks = run_marks(styles.check(of_label), styles.theme)
            item = partial(listed.next_marker, level if 0 <= level < LEVELS else LEVELS, label_marks, styles.unknown)
        styles.check(properties | {name: of_end[name] for name in of_end.keys() & {"ins", "del", "specVanish"}})
        alignment, right_to_left = value_of(properties, "jc"), is_on(value_of(properties, "bidi"))
        marks = paragraph_marks(alignment, borders(properties, "pBdr"), right_to_left, shade(properties))
        level_of_heading = _heading_level(styles.name(ids.paragraph), properties)
        return ParagraphFormat(properties, ids, marks, _indent(properties.get("ind", {})), level_of_heading, item)

    def _over_the_list(self, style_id: str, own: WordProperties) -> list[WordProperties]:
        """The layers that override a list's properties: all from the last one on that names the list."""
        layers = [*self._styles.layers(style_id, "pPr"), own]
        return layers[max((at for at, each in enumerate(layers) if "numPr/numId" in each), default=0) :]


def _by_level(elements: list[Element]) -> dict[int, Element]:
    return {at: each for each in reversed(elements) if 0 <= (at := to_int(attribute(each, "ilvl"), -1)) < LEVELS}


def _indent(values: dict[str, str]) -> float:
    first = -to_int(values["hanging"]) if "hanging" in values else to_int(values.get("firstLine"))
    return (to_int(values.get("left") or values.get("start")) + first) / TWIPS_PER_POINT


def _heading_level(style_name: str, properties: WordProperties) -> int | None:
    if match := _HEADING.fullmatch(style_name):
        return int(match[1])
    outline = to_int(value_of(properties, "outlineLvl"), LEVELS)
    return 0 if style_name.lower() == "title" else outline + 1 if 0 <= outline < LEVELS else None
