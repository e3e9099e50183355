"""OpenDocument's paragraphs, headings and lists, with the spans, links and pictures in them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from dedup_assets.formats.office.fields import Footnotes, page_number, with_link
from dedup_assets.formats.office.lists import ListMarker, list_marker
from dedup_assets.formats.office.marks import paragraph_marks, tab_marks, without_marks
from dedup_assets.formats.office.odf import marks
from dedup_assets.formats.office.odf.lists import INERT, PARAGRAPHS, OdfListItem, OdfLists
from dedup_assets.formats.office.odf.package import OdfPackage, qualified_name
from dedup_assets.formats.office.odf.styles import OdfProperties, OdfStyles, cascade, points
from dedup_assets.formats.office.xml import Element, attributes, find, to_int
from dedup_assets.formats.writer import NO_MARKS, Marks, TextRun, Writer
from dedup_assets.records import Kind

StyleNames = tuple[tuple[str, str], ...]
"""The family and the name of each style that holds for some text, the weakest first."""

_SHOWING_THEIR_TEXT = ("text:sequence", "text:sequence-ref", "text:bookmark-ref")
_COUNTING_PAGES = {"text:page-number": "page", "text:page-count": "pages"}
_CHARACTERS = {"text:s": " ", "text:tab": "\t", "text:line-break": "\n"}
_KINDS = {"office:annotation": Kind.COMMENT, "text:deletion": Kind.DELETED}
_OF_A_PLAIN_PARAGRAPH = {"style-name", "id", "outline-level", "is-list-header", "marker-style-name"}
_WHITE_SPACE = re.compile("[ \t\r\n]+")
_SCRIPTS = re.compile("(?P<complex>[\u0590-\u109f\ufb1d-\ufdff]+)|(?P<asian>[\u2e80-\ud7af\uff00-\uffef]+)")


class OdfContext(NamedTuple):
    """What the elements around a paragraph say about it."""

    kind: Kind = Kind.PARAGRAPH
    marks: Marks = NO_MARKS
    styles: StyleNames = ()
    """Of a cell or a shape, which its text inherits."""
    place: str = ""
    """What a person would call it, such as `slide 3`."""
    ignored: tuple[str, ...] = ()
    """The kinds of mark that say nothing here."""


class OdfText:
    """Writes the text of one part. A format overrides `write_block` and `inline_runs` for what else it knows."""

    def __init__(self, package: OdfPackage, styles: OdfStyles, writer: Writer) -> None:
        self.package, self.styles, self.writer = package, styles, writer
        self.notes: Footnotes[Element] = Footnotes()
        self.tabs_from_indent = True
        self._lists = OdfLists(styles, writer.unknown)
        self._anchored: list[Element] = []
        self._after_space = True
        self._run_format, self._paragraph_format = cache(self._run_format_of), cache(self._paragraph_format_of)

    def write_blocks(self, parent: Element, context: OdfContext) -> None:
        for element in parent:
            self.write_block(element, context)

    def write_block(self, element: Element, context: OdfContext, item: OdfListItem | None = None) -> None:
        """Of an unknown element, it hands on whatever paragraphs that has."""
        if (name := qualified_name(element)) in PARAGRAPHS:
            self._write_paragraph(element, context, item)
        elif name == "text:list":
            for child, its_item in self._lists.blocks(element):
                self.write_block(child, context, its_item)
        elif name not in INERT:
            self.writer.unknown(f"the element {name}")
            self.write_blocks(element, context._replace(kind=_KINDS.get(name, context.kind)))

    def report_attributes(self, unknown: set[str]) -> None:
        self.writer.unknown(f"the attribute {min(unknown)}" if unknown else "")

    def _write_paragraph(self, element: Element, context: OdfContext, item: OdfListItem | None) -> None:
        values = attributes(element)
        self.report_attributes(values.keys() - _OF_A_PLAIN_PARAGRAPH)
        styles = (*context.styles, ("paragraph", style := values.get("style-name", "")))
        level = to_int(values.get("outline-level"), 1) if qualified_name(element) == "text:h" else None
        if level and item is None and values.get("is-list-header") != "true":
            item = self._lists.heading_number(style, level)
        if self.styles.find("Title", "paragraph") in self.styles.lineage("paragraph", style)[:2]:
            level = level or 0
        properties, own_marks = self._paragraph_format(styles)
        properties = properties | self._list_indents(style, item) if item else properties
        self._anchored, self._after_space = [], True
        runs = self.notes.with_label(self.runs(element, styles))
        stops = marks.tab_stops(properties, points(properties.get("margin-left")) * self.tabs_from_indent)
        found = {**context.marks, **own_marks, **tab_marks(runs, stops, points(properties.get("tab-stop-distance")))}
        self.writer.paragraph(
            without_marks(runs, context.ignored) if context.ignored else runs,
            context.kind,
            marks={kind: each for kind, each in found.items() if kind not in context.ignored},
            level={Kind.PARAGRAPH: level, Kind.HEADING: 1}.get(context.kind),
            indent=self.indent(properties, style, item, context),
            place=context.place,
            **self._marker(item, styles) if item else {},
        )
        for each in self._anchored:  # Each paragraph in them begins a new list.
            self.write_block(each, context)

    def indent(self, properties: OdfProperties, style: str, item: OdfListItem | None, context: OdfContext) -> float:
        """In points, to where a paragraph's first line begins."""
        return points(properties.get("margin-left")) + points(properties.get("text-indent"))

    def runs(self, parent: Element, styles: StyleNames) -> list[TextRun]:
        runs = list(self._characters(parent.text, styles))
        for element in parent:
            name = qualified_name(element)
            self._after_space &= name in INERT or name in ("text:span", "text:a")
            runs += [] if name in INERT else self.inline_runs(name, element, styles)
            runs += self._characters(element.tail, styles)
        return runs

    def inline_runs(self, name: str, element: Element, styles: StyleNames) -> list[TextRun]:
        """Of an unknown element, it hands on the text. If that is in paragraphs, they follow the present one."""
        values = attributes(element)
        if name in ("text:span", "text:a"):
            self.report_attributes(values.keys() & {"class-names", "title", "name"})
            runs = self.runs(element, (*styles, ("text", values.get("style-name", ""))))
            return with_link(runs, values.get("href", "")) if name == "text:a" else runs
        if name in _CHARACTERS:
            self.package.spend(count := max(to_int(values.get("c")), 1))
            return [TextRun(_CHARACTERS[name] * count, self._run_format(styles, "")[0])]
        if name in _COUNTING_PAGES and values.get("select-page", "current") == "current" and "fixed" not in values:
            return [page_number(_COUNTING_PAGES[name])]
        if name == "drawing:frame" and (picture := marks.plain_picture(element, self.package, self.styles)):
            return [picture]
        if name not in _SHOWING_THEIR_TEXT:
            self.writer.unknown(f"the element {name}")
        if name.startswith("drawing:") or next(element.iter("{*}p", "{*}h"), None) is not None:
            self._anchored.append(element)
            return []
        return self.runs(element, styles)

    def _characters(self, text: str | None, styles: StyleNames) -> Iterator[TextRun]:
        """White space in the XML is one space, and none at a paragraph's start or after another."""
        if not text:
            return
        text = _WHITE_SPACE.sub(" ", text)
        text, self._after_space = text.removeprefix(" " * self._after_space).replace("\xad", ""), text.endswith(" ")
        for at, piece in enumerate([text] if text.isascii() else _SCRIPTS.split(text)):
            if piece:
                own, capitals = self._run_format(styles, ("", "-complex", "-asian")[at % 3])
                yield TextRun(piece.upper() if capitals else piece, own)

    def _resolve(self, styles: StyleNames, group: str) -> OdfProperties:
        return cascade(*(self.styles.of(family, name, group) for family, name in styles))

    def _run_format_of(self, styles: StyleNames, script: str) -> tuple[Marks, bool]:
        """The marks of text, and whether it is shown in capitals."""
        properties = self._resolve(styles, "text")
        self.writer.unknown(marks.unknown_property(properties, marks.KNOWN_OF_TEXT))
        return marks.text_marks(properties, script), properties.get("text-transform") == "uppercase"

    def _paragraph_format_of(self, styles: StyleNames) -> tuple[OdfProperties, Marks]:
        own, graphic = self._resolve(styles, "paragraph"), self.styles.of(*styles[-1], "graphic")
        own |= {name: graphic[name] for name in ("fill", "fill-color") if name in graphic}
        self.writer.unknown(marks.unknown_property(own, marks.KNOWN_OF_A_BLOCK))
        if find(self.styles.lineage(*styles[-1]), "map") is not None:
            self.writer.unknown("a conditional style")
        right_to_left = own.get("writing-mode") == "rl-tb"
        return own, paragraph_marks(own.get("text-align", ""), marks.borders(own), right_to_left, marks.shade(own))

    def _list_indents(self, style: str, item: OdfListItem) -> OdfProperties:
        """A paragraph's own indents win, unless they come from a style further up than the one that names the list."""
        own: OdfProperties = {}
        for each in self.styles.lineage("paragraph", style):
            own |= self.styles.own(each, "paragraph")
            if "list-style-name" in attributes(each):
                break
        return {name: value for name, value in item.indents.items() if name not in own}

    def _marker(self, item: OdfListItem, styles: StyleNames) -> ListMarker:
        inherited = self._resolve(styles, "text") | {"text-underline-style": "none"}
        own = self.styles.of_element(item.definition, "text"), self.styles.own(item.definition, "text")
        return list_marker(item.label, item.is_bullet, marks.text_marks(cascade(inherited, *own)))
