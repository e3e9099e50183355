"""Word files: body, tables, text boxes, headers, footers, notes, comments and tracked changes."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from dedup_assets.formats.base import HANG, LIST_STEP, Outline, ReadOptions, nested_in, spanning, styled_rows
from dedup_assets.formats.docx_runs import RunFormat, shade_of
from dedup_assets.formats.docx_styles import NO_LIST, Numbering, Styles, indent_of
from dedup_assets.formats.emphasis import Mark
from dedup_assets.formats.inline import link_target
from dedup_assets.formats.ooxml import Element, Package, attribute, children, is_on, number, setting
from dedup_assets.formats.runs import Run, text_of_runs
from dedup_assets.records import Block, Kind, Structure

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

_CHANGES = {"ins": Kind.INSERTED, "moveTo": Kind.INSERTED, "del": Kind.DELETED, "moveFrom": Kind.DELETED}
_CHARACTERS = {"tab": "\t", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DRAWINGS = ("drawing", "pict", "object", "contentPart", "oMath")
_NOTES = {"footnotes": Kind.NOTE, "endnotes": Kind.NOTE, "comments": Kind.COMMENT}
_HEADING_STYLES = ("red", "green", "underlined")
_LINK_FIELD = re.compile(r'HYPERLINK\s+"([^"]*)"')


class _Place(NamedTuple):
    """What the elements around a piece of text say about it."""

    part: str
    kind: Kind = Kind.PARAGRAPH
    cell: tuple[int, int, int] | None = None


class _Paragraph:
    def __init__(self, element: Element, place: _Place) -> None:
        self.place = place
        self.style = setting(element, "pPr", "pStyle")
        self.runs: list[tuple[Kind | None, Run]] = []
        """Each with the tracked change that it belongs to."""
        self.text_boxes: list[Element] = []
        self.instructions: list[str] = []
        self.length = 0
        """Without spaces."""
        self.marks: list[tuple[str, int, int]] = []
        """Each with where it begins and ends."""

    def add(self, change: Kind | None, run: Run, mark: str | None = None) -> None:
        self.runs.append((change, run))
        start = self.length
        self.length += len("".join(run.text.split()))
        if mark:
            if self.marks and self.marks[-1][::2] == (mark, start):  # Editors cut runs at any letter.
                start = self.marks.pop()[1]
            self.marks.append((mark, start, self.length))


def read(data: bytes, options: ReadOptions) -> Structure:
    package = Package(data, options.limits)
    _Reader(package).read()
    return package.structure(MEDIA_TYPE, plain=False)


def emphasised(data: bytes, options: ReadOptions) -> Iterator[str | Mark]:
    package = Package(data, options.limits)
    styles = Styles(package)
    for paragraph in package.xml(package.main).iter("{*}p"):
        style, before = setting(paragraph, "pPr", "pStyle"), set[Mark]()
        for run in _nearest(paragraph, "r"):
            if text := "".join(each.text or "" for each in run.iterfind("{*}t")).strip():
                marks = RunFormat(run, styles, style).emphasis()
                yield from marks - before
                yield text
                before = marks


class _Reader:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._styles = Styles(package)
        self._numbering = Numbering(package)
        self._outline = Outline()
        self._note_numbers: dict[tuple[str, str | None], int] = {}
        self._comment_numbers: dict[tuple[str, str | None], int] = {}

    def read(self) -> None:
        main = self._package.main
        document = self._package.xml(main)
        self._margins(document, "headerReference", Kind.HEADER)
        self._content(document, _Place(main))
        self._outline = Outline()
        for relation, kind in _NOTES.items():
            for part in self._package.related(main, relation):
                self._content(self._package.xml(part), _Place(part, kind))
        self._margins(document, "footerReference", Kind.FOOTER)

    def _margins(self, document: Element, name: str, kind: Kind) -> None:
        """Headers or footers, in the order of the sections that use them."""
        uses = (self._package.referred_to(self._package.main, each) for each in document.iter(f"{{*}}{name}"))
        for part in dict.fromkeys(relation.target for relations in uses for relation in relations):
            self._content(self._package.xml(part), _Place(part, kind))

    def _content(self, parent: Element, place: _Place) -> None:
        for name, element in children(parent):
            if name == "p":
                self._paragraph(element, place)
            elif name == "tbl":
                self._table(element, place)
            elif name == "altChunk":
                self._chunk(element, place)
            elif name in _DRAWINGS:
                self._package.note_drawing(place.part, element)
            elif not name.endswith("Pr"):
                if name == "comment":
                    self._package.unseen.append(
                        f"comment {self._ordinal(name, element)} by {attribute(element, 'author')}"
                    )
                self._content(element, place._replace(kind=_CHANGES.get(name, place.kind)))

    def _table(self, table: Element, place: _Place) -> None:
        table_number = self._package.new_table()
        self._package.unseen += nested_in(place.cell)
        rows = _nearest(table, "tr")
        styled = set(styled_rows([{shade_of(cell.find("{*}tcPr")) for cell in _nearest(row, "tc")} for row in rows]))
        for row_number, row in enumerate(rows):
            column = max(0, number(setting(row, "trPr", "gridBefore")))
            changes = (kind for name, kind in _CHANGES.items() if setting(row, "trPr", name))
            kind = next(changes, Kind.CELL if place.kind is Kind.PARAGRAPH else place.kind)
            for cell in _nearest(row, "tc"):
                at, columns = (table_number, row_number, column), max(1, number(setting(cell, "tcPr", "gridSpan")))
                self._content(cell, _Place(place.part, kind, at))
                self._package.unseen += spanning(at, columns)
                if setting(cell, "tcPr", "vMerge") in ("true", "continue"):
                    self._package.unseen.append(f"cell {at} continues the one above")
                if row_number not in styled and (shade := shade_of(cell.find("{*}tcPr"))):
                    self._package.unseen.append(f"cell {at} is shaded {shade}")
                column += columns

    def _chunk(self, element: Element, place: _Place) -> None:
        """A whole file pasted into the document, as report generators do. Only HTML is read as text."""
        from dedup_assets.formats import html
        from dedup_assets.formats.decoding import decode

        self._package.note_references(place.part, element)
        for relation in self._package.referred_to(place.part, element):
            if not relation.external and relation.target.lower().endswith(("htm", "html")):
                self._package.blocks += html.blocks_of(decode(self._package.content(relation.target)))

    def _paragraph(self, element: Element, place: _Place) -> None:
        paragraph = _Paragraph(element, place)
        list_id = self._styles.of_paragraph(element, "numPr", "numId") or NO_LIST
        depth = number(self._styles.of_paragraph(element, "numPr", "ilvl"))
        label = self._numbering.next_label(list_id, depth)
        paragraph.add(None, Run(f"{label} " if label else ""))
        labelled = paragraph.length
        if shade := shade_of(element.find("{*}pPr")):
            self._note_place(f"shaded {shade}", paragraph)
        self._inline(element, paragraph, None)
        for address in _LINK_FIELD.findall("".join(paragraph.instructions)):
            self._package.unseen += link_target("", address)
        kind = place.kind
        if kind is Kind.PARAGRAPH:
            level = self._styles.heading_level(element)
            heading = "".join(run.text for change, run in paragraph.runs if change is not Kind.DELETED)
            if level is not None and heading.strip():
                kind = Kind.HEADING
                self._outline.enter(level, heading)
            elif list_id != NO_LIST:
                kind = Kind.LIST_ITEM
        for mark, start, end in paragraph.marks:
            if not (kind is Kind.HEADING and mark in _HEADING_STYLES and end - start == paragraph.length - labelled):
                self._note_place(f"{mark} {start} to {end}", paragraph)
        indent, bullet = self._indent(element, list_id, depth), self._numbering.is_bullet(list_id, depth)
        for change, runs in groupby(paragraph.runs, key=lambda each: each[0]):
            if text := text_of_runs(run for _, run in runs).rstrip().lstrip(" \n"):
                block = Block(change or kind, text, headings=self._outline.path, cell=place.cell)
                block.indent, block.bullet, bullet = indent, bullet, False
                self._package.blocks.append(block)
        for text_box in paragraph.text_boxes:
            self._content(text_box, place)

    def _indent(self, paragraph: Element, list_id: str, depth: int) -> int:
        """A list may be nested by its levels, by its styles or by hand; a reader sees only the indent."""
        style = setting(paragraph, "pPr", "pStyle")
        stated = (indent_of(paragraph), self._numbering.indent(list_id, depth), self._styles.indent(style))
        indent = next((each for each in stated if each is not None), None)
        if list_id == NO_LIST:
            return indent or 0
        return (LIST_STEP * (depth + 1) if indent is None else indent) - HANG

    def _inline(self, parent: Element, paragraph: _Paragraph, change: Kind | None) -> None:
        for name, element in children(parent):
            if name == "r":
                self._run(element, paragraph, change)
            elif name in _DRAWINGS:
                self._drawing(element, paragraph)
                paragraph.add(change, Run("".join(element.itertext("{*}t", with_tail=False))))
            elif not name.endswith("Pr"):
                first = len(paragraph.runs)
                self._inline(element, paragraph, _CHANGES.get(name, change))
                paragraph.instructions.append(attribute(element, "instr") or "")
                if tooltip := attribute(element, "tooltip"):
                    self._note_place(f"tooltip {tooltip}", paragraph)
                for relation in self._package.referred_to(paragraph.place.part, element):
                    label = "".join(run.text for _, run in paragraph.runs[first:])
                    self._package.unseen += link_target(label, relation.target)

    def _run(self, run: Element, paragraph: _Paragraph, change: Kind | None) -> None:
        style = RunFormat(run, self._styles, paragraph.style)
        for name, element in children(run):
            if name in _DRAWINGS:
                self._drawing(element, paragraph)
            elif name in ("instrText", "delInstrText"):
                paragraph.instructions.append(element.text or "")
            elif name == "commentReference":
                self._note_place(f"comment {self._ordinal('comment', element)}", paragraph)
            elif name == "ruby":
                self._inline(element, paragraph, change)
            elif text := self._text(name, element):
                paragraph.add(change, style.run_of(text), style.mark_on(text, paragraph.place.cell is not None))

    def _text(self, name: str, element: Element) -> str:
        if name in ("t", "delText"):
            return element.text or ""
        if name == "sym":  # a place in a symbol font, such as a tick, which has no meaning in Unicode
            return f"[{attribute(element, 'font')} {attribute(element, 'char')}]"
        if name == "fldChar":
            return _form_value(element)
        if name in ("footnoteReference", "endnoteReference"):
            return f"[{self._ordinal(name.removesuffix('Reference'), element)}]"
        if name in ("footnoteRef", "endnoteRef"):
            note = next(element.iterancestors("{*}footnote", "{*}endnote"), None)
            return f"[{self._ordinal(name.removesuffix('Ref'), note)}]"
        return _CHARACTERS.get(name, "")

    def _ordinal(self, kind: str, element: Element | None) -> int:
        """Notes, and comments, are counted as the text refers to them, since saving may change their ids."""
        known = self._comment_numbers if kind == "comment" else self._note_numbers
        return known.setdefault((kind, attribute(element, "id")), len(known) + 1)

    def _drawing(self, element: Element, paragraph: _Paragraph) -> None:
        self._note_place("drawing", paragraph)
        self._package.note_drawing(paragraph.place.part, element)
        paragraph.text_boxes += _nearest(element, "txbxContent")

    def _note_place(self, what: str, paragraph: _Paragraph) -> None:
        """A tick or a comment means nothing without its place."""
        self._package.unseen.append(f"{what} at {len(self._package.blocks)} {paragraph.length} {paragraph.place.cell}")


def _nearest(parent: Element, wanted: str) -> list[Element]:
    """The descendants of this name, however they are wrapped, but not those within one of them."""
    return [
        each for name, child in children(parent) for each in ([child] if name == wanted else _nearest(child, wanted))
    ]


def _form_value(field: Element) -> str:
    if (box := field.find("{*}ffData/{*}checkBox")) is not None:
        return " [x] " if is_on(setting(box, "checked") or setting(box, "default")) else " [ ] "
    if (choices := field.find("{*}ffData/{*}ddList")) is not None:
        entries = dict(enumerate(choices.iterfind("{*}listEntry")))
        return attribute(entries.get(number(setting(choices, "result") or setting(choices, "default")))) or ""
    return ""
