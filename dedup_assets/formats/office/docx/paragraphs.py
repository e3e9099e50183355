"""How a Word paragraph is set, once its style and its list are applied."""

import re
from typing import NamedTuple

from dedup_assets.formats.numbering import LEVELS
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office.docx import marks as docx_marks
from dedup_assets.formats.office.docx.lists import Lists
from dedup_assets.formats.office.docx.properties import Properties, key_of, overlaid, properties_of, value_of
from dedup_assets.formats.office.docx.styles import Styles, TableStyle, TextStyle
from dedup_assets.formats.office.ooxml import Element, number
from dedup_assets.formats.writer import Marks, Run

_HEADING = re.compile(r"heading ?([1-9])", re.IGNORECASE)


class Layout(NamedTuple):
    properties: Properties
    marks: Marks
    indent: float
    level: int | None
    """Of a heading, from 1; 0 for the title."""
    text_style: TextStyle
    item: tuple[str, int] | None
    """Its list, and its level there."""
    item_marks: Marks


class Paragraphs:
    def __init__(self, styles: Styles) -> None:
        self._styles, self._lists = styles, Lists(styles)
        self._layouts: dict[tuple[object, TableStyle], Layout] = {}

    def layout(self, paragraph: Element, table_style: TableStyle) -> Layout:
        key = key_of(paragraph.find("{*}pPr")), table_style
        if key not in self._layouts:
            self._layouts[key] = self._layout(paragraph, table_style)
        return self._layouts[key]

    def list_mark(self, layout: Layout) -> dict[str, Run]:
        """The `bullet` or `label` of the next paragraph, which it counts."""
        return office_marks.list_mark(*self._lists.next_item(*layout.item), layout.item_marks) if layout.item else {}

    def _layout(self, paragraph: Element, table_style: TableStyle) -> Layout:
        styles, own = self._styles, properties_of(paragraph, "pPr")
        style = styles.id_of("paragraph", value_of(own, "pStyle"))
        text_style = table_style, style
        of_style, of_end = styles.inherited(text_style, "pPr"), properties_of(paragraph.find("{*}pPr"), "rPr")
        properties, item, item_marks = overlaid(of_style, own), None, {}
        if (list_id := value_of(properties, "numPr/numId") or "0") != "0":
            item = list_id, number(value_of(properties, "numPr/ilvl"), self._lists.level_of(list_id, style))
            of_list, of_label = self._lists.properties(*item)
            layers = [of_style, of_list, *([] if "numPr/numId" in own else [styles.down_from_list(style)])]
            properties = overlaid(*layers, own)
            of_label = overlaid(styles.of_run(text_style, of_end) | {"u": {"val": "none"}}, of_label)
            styles.check(of_label)
            item_marks = docx_marks.run_marks(of_label, {})
        styles.check(properties | {name: of_end[name] for name in of_end.keys() & {"ins", "del", "specVanish"}})
        marks, indent = docx_marks.paragraph_marks(properties), docx_marks.indent(properties)
        return Layout(properties, marks, indent, self._level(style, properties), text_style, item, item_marks)

    def _level(self, style: str | None, properties: Properties) -> int | None:
        name = self._styles.name(style)
        if match := _HEADING.fullmatch(name):
            return int(match[1])
        outline = number(value_of(properties, "outlineLvl"), LEVELS)
        return 0 if name.lower() == "title" else outline + 1 if 0 <= outline < LEVELS else None
