"""OpenDocument's paragraphs, headings and lists, with the spans, links and pictures in them."""

import re
from collections.abc import Iterator
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office.fields import linked, page_number
from dedup_assets.formats.office.odf import marks as odf_marks
from dedup_assets.formats.office.odf.lists import Counts, Item, next_item
from dedup_assets.formats.office.odf.package import Package, attributes, name_of
from dedup_assets.formats.office.odf.pictures import picture_in
from dedup_assets.formats.office.odf.styles import Properties, Styles, overlaid, points
from dedup_assets.formats.office.ooxml import Element, number
from dedup_assets.formats.writer import Marks, Run, Writer
from dedup_assets.records import Kind

StyleNames = tuple[tuple[str, str | None], ...]
"""The family and the name of each style that holds for some text, the weakest first."""

_INERT = {
    f"text:{name}" for name in ("soft-page-break", "sequence-decls", "bookmark", "bookmark-start", "bookmark-end")
}
_SHOWING_THEIR_TEXT = ("text:sequence", "text:sequence-ref", "text:bookmark-ref")
_COUNTING_PAGES = {"text:page-number": "page", "text:page-count": "pages"}
_CHARACTERS = {"text:tab": "\t", "text:line-break": "\n"}
_PARAGRAPHS = ("{*}p", "{*}h")
_OF_A_PLAIN_PARAGRAPH = {"style-name", "id", "outline-level", "is-list-header", "marker-style-name"}
_WHITE_SPACE = re.compile("[ \t\r\n]+")
_SCRIPTS = re.compile("(?P<complex>[\u0590-\u109f\ufb1d-\ufdff]+)|(?P<asian>[\u2e80-\ud7af\uff00-\uffef]+)")


class Place(NamedTuple):
    """What the elements around a paragraph say about it."""

    kind: Kind = Kind.PARAGRAPH
    marks: Marks = MappingProxyType({})
    styles: StyleNames = ()
    """Of a cell or a shape, which its text inherits."""
    name: str = ""
    """What a person would call it, such as `slide 3`."""


class _List(NamedTuple):
    style: str | None
    level: int
    counts: Counts


class Text:
    """Writes the text of one part. A format overrides `other_block` and `other_inline` for what else it knows."""

    def __init__(self, package: Package, styles: Styles, writer: Writer) -> None:
        self.package, self.styles, self.writer = package, styles, writer
        self.tabs_from_indent = True
        self._counts: dict[tuple[str, str | None], Counts] = {}
        self._anchored: list[Element] = []
        self._after_space = True
        self._setting = cache(self._setting_of)
        self._layout = cache(self._layout_of)

    def blocks(self, parent: Element, place: Place) -> None:
        for element in parent:
            self.block(element, place)

    def block(self, element: Element, place: Place) -> None:
        name = name_of(element)
        if name in ("text:p", "text:h"):
            self.paragraph(element, place)
        elif name == "text:list":
            self._list(element, place, None)
        elif name not in _INERT:
            self.other_block(name, element, place)

    def other_block(self, name: str, element: Element, place: Place) -> None:
        """Whatever paragraphs it has are handed on."""
        self.writer.unknown(f"the element {name}")
        self.blocks(element, place._replace(kind=Kind.COMMENT) if name == "office:annotation" else place)

    def other_inline(self, name: str, element: Element, styles: StyleNames) -> list[Run]:
        """Whatever text it has is handed on; if that is in paragraphs, then after the one that it stands in."""
        self.writer.unknown(f"the element {name}")
        if name.startswith("drawing:") or next(element.iter(*_PARAGRAPHS), None) is not None:
            self._anchored.append(element)
            return []
        return self.runs(element, styles)

    def check(self, properties: Properties, *, with_borders: bool = True) -> None:
        for name in odf_marks.unknown_in(properties, with_borders=with_borders):
            self.writer.unknown(name)

    def paragraph(self, element: Element, place: Place, item: Item | None = None) -> None:
        self.paragraph_begins(element)
        stated = attributes(element)
        for name in stated.keys() - _OF_A_PLAIN_PARAGRAPH:
            self.writer.unknown(f"the attribute {name}")
        style = stated.get("style-name")
        styles = (*place.styles, ("paragraph", style))
        level = number(stated.get("outline-level"), 1) if name_of(element) == "text:h" else None
        if level and item is None and stated.get("is-list-header") != "true":
            item = self._heading_number(style, level)
        if self.styles.find("paragraph", "Title") in self.styles.lineage("paragraph", style)[:2]:
            level = level or 0
        properties, own_marks = self._layout(styles)
        properties = properties | self._list_indents(style, item) if item else properties
        outer, self._anchored = self._anchored, []
        self._after_space = True
        runs = self.labelled(self.runs(element, styles))
        anchored, self._anchored = self._anchored, outer
        left, first = points(properties.get("margin-left")), points(properties.get("text-indent"))
        marks = {**place.marks, **own_marks}
        if any("\t" in run.text for run in runs):
            stops = odf_marks.tab_stops(properties, left * self.tabs_from_indent)
            marks |= office_marks.tab_marks(stops, points(properties.get("tab-stop-distance")))
        listed = self._list_mark(item, styles) if item else {}
        self.writer.paragraph(
            runs,
            place.kind,
            marks=marks,
            level=level if place.kind is Kind.PARAGRAPH else None,
            label=listed.get("label"),
            bullet=listed.get("bullet"),
            indent=left + first,
            place=place.name,
        )
        for each in anchored:
            self.block(each, place)

    def paragraph_begins(self, element: Element) -> None:
        """A format may write something before a paragraph."""

    def labelled(self, runs: list[Run]) -> list[Run]:
        """A paragraph's runs as they are written. A format may put something before them."""
        return runs

    def runs(self, parent: Element, styles: StyleNames) -> list[Run]:
        runs = list(self._characters(parent.text, styles))
        for element in parent:
            runs += self._inline(name_of(element), element, styles)
            runs += self._characters(element.tail, styles)
        return runs

    def _inline(self, name: str, element: Element, styles: StyleNames) -> list[Run]:
        stated = attributes(element)
        self._after_space &= name in _INERT or name in ("text:span", "text:a")
        if name in ("text:span", "text:a"):
            for each in stated.keys() & {"class-names", "title", "name"}:
                self.writer.unknown(f"the attribute {each}")
            runs = self.runs(element, (*styles, ("text", stated.get("style-name"))))
            return linked(runs, stated.get("href", "")) if name == "text:a" else runs
        if name == "text:s" or name in _CHARACTERS:
            count = max(number(stated.get("c"), 1), 1)
            self.package.spend(count)
            return [Run(_CHARACTERS.get(name, " ") * count, self._setting(styles, "")[0])]
        if name in _COUNTING_PAGES and stated.get("select-page", "current") == "current" and "fixed" not in stated:
            return [page_number(_COUNTING_PAGES[name])]
        if name in _SHOWING_THEIR_TEXT:
            return self.runs(element, styles)
        if name == "drawing:frame" and (picture := picture_in(element, self.package, self.styles)):
            return [picture]
        return [] if name in _INERT else self.other_inline(name, element, styles)

    def _characters(self, text: str | None, styles: StyleNames) -> Iterator[Run]:
        """White space in the XML is one space, and none at a paragraph's start or after another."""
        if not text:
            return
        text = _WHITE_SPACE.sub(" ", text)
        text, self._after_space = text.removeprefix(" " * self._after_space).replace("\xad", ""), text.endswith(" ")
        pieces = [text] if text.isascii() else _SCRIPTS.split(text)
        for at, piece in enumerate(pieces):
            if piece:
                marks, capitals = self._setting(styles, ("", "-complex", "-asian")[at % 3])
                yield Run(piece.upper() if capitals else piece, marks)

    def _setting_of(self, styles: StyleNames, script: str) -> tuple[Marks, bool]:
        """The marks of text, and whether it is shown in capitals."""
        properties = self._resolved(styles, "text")
        self.check(properties, with_borders=False)
        return odf_marks.text_marks(properties, script), properties.get("text-transform") == "uppercase"

    def _layout_of(self, styles: StyleNames) -> tuple[Properties, Marks]:
        properties = self._resolved(styles, "paragraph")
        filling = self.styles.of(*styles[-1], "graphic")
        properties |= {name: filling[name] for name in ("fill", "fill-color") if name in filling}
        self.check(properties)
        if any(style.find("{*}map") is not None for style in self.styles.lineage(*styles[-1])):
            self.writer.unknown("a conditional style")
        return properties, odf_marks.paragraph_marks(properties)

    def _resolved(self, styles: StyleNames, group: str) -> Properties:
        return overlaid(*(self.styles.of(family, name, group) for family, name in styles))

    def _list(self, element: Element, place: Place, outer: _List | None) -> None:
        stated = attributes(element)
        style = stated.get("style-name") or (outer.style if outer else None)
        if outer:
            counts = outer.counts
        elif "continue-list" in stated:
            counts = self._counts.get(("id", stated["continue-list"]), {})
        else:
            counts = self._counts.get(("style", style), {}) if stated.get("continue-numbering") == "true" else {}
        self._counts["style", style] = self._counts["id", stated.get("id")] = counts
        this = _List(style, outer.level + 1 if outer else 0, counts)
        for entry in element:
            numbered = name_of(entry) == "text:list-item"
            if not numbered and name_of(entry) != "text:list-header":
                self.block(entry, place)
                continue
            for child in entry:
                name = name_of(child)
                if name == "text:list":
                    self._list(child, place, this)
                elif name in ("text:p", "text:h"):
                    self.paragraph(child, place, self._item(this, entry, child, numbered))
                else:
                    self.block(child, place)
                numbered = numbered and name in _INERT

    def _item(self, within: _List, entry: Element, paragraph: Element, numbered: bool) -> Item | None:
        stated = attributes(entry)
        name = stated.get("style-override") or within.style
        name = name or self.styles.stated("paragraph", attributes(paragraph).get("style-name"), "list-style-name")
        style = self.styles.find("list-style", name)
        style = self.styles.find("outline-style", name) if style is None else style
        item = next_item(style, within.level, within.counts if numbered else {}, stated.get("start-value"))
        if item is None or not item.known:
            self.writer.unknown("a kind of list")
        return item if numbered or item is None else item._replace(text="")

    def _heading_number(self, style: str | None, level: int) -> Item | None:
        if self.styles.stated("paragraph", style, "list-style-name") not in (None, "Outline"):
            return None
        counts = self._counts.setdefault(("style", "Outline"), {})
        item = next_item(self.styles.find("outline-style", "Outline"), level - 1, counts)
        if item and not item.known:
            self.writer.unknown("a kind of list")
        return item

    def _list_indents(self, style: str | None, item: Item) -> Properties:
        """A paragraph's own indents win, unless they come from a style further up than the one that names the list."""
        own: Properties = {}
        for each in self.styles.lineage("paragraph", style):
            own = self.styles.own(each, "paragraph") | own
            if "list-style-name" in attributes(each):
                break
        return {name: value for name, value in item.indents.items() if name not in own}

    def _list_mark(self, item: Item, styles: StyleNames) -> dict[str, Run]:
        inherited = self._resolved(styles, "text") | {"text-underline-style": "none"}
        named = self.styles.of("text", attributes(item.definition).get("style-name"), "text")
        properties = overlaid(inherited, named, self.styles.own(item.definition, "text"))
        return office_marks.list_mark(item.text, item.is_bullet, odf_marks.text_marks(properties))
