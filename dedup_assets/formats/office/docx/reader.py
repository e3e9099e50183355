"""Word files: body, tables, text boxes, headers, footers, notes, comments and tracked changes."""

from collections.abc import Iterator
from itertools import groupby, product
from typing import NamedTuple

from dedup_assets.formats.decoding import decode
from dedup_assets.formats.html import reader as html
from dedup_assets.formats.office.base import OfficeContent, OfficeFormat
from dedup_assets.formats.office.docx import inline
from dedup_assets.formats.office.docx.marks import tab_stops
from dedup_assets.formats.office.docx.paragraphs import ParagraphFormats
from dedup_assets.formats.office.docx.properties import TWIPS_PER_POINT, properties_of, value_of
from dedup_assets.formats.office.docx.styles import DocxStyles, StyleIds
from dedup_assets.formats.office.docx.tables import table_cells
from dedup_assets.formats.office.fields import Footnotes
from dedup_assets.formats.office.headers import HEADER_KINDS, PageHeaders
from dedup_assets.formats.office.marks import MERGED_AWAY, as_marks, tab_marks, without_marks
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.xml import (
    Element,
    attribute,
    child_value,
    children,
    find_all,
    is_on,
    local_name,
    to_int,
)
from dedup_assets.formats.writer import Marks, TableCell, TextRun, Writer
from dedup_assets.records import Kind
from dedup_assets.settings import Limits

_READ = ("styles", "numbering", "theme", "header", "footer", "footnotes", "endnotes", "image", "customXml")
_INERT = ("settings", "webSettings", "fontTable", "font", "stylesWithEffects", "people")
"""The kinds of part that a document may refer to. Any other is unknown."""
_INERT_DATA = ("gDocsCustomXmlDataStorage", "contentTypeSchema", "FormTemplates")
"""What Google Docs and SharePoint keep in a file for themselves."""
_UNKNOWN_SETTINGS = ("docVars", "mailMerge", "footnotePr/numStart", "endnotePr/numStart")


class _DocxContext(NamedTuple):
    """What the elements around a paragraph say about it."""

    runs: inline.RunReader
    writer: Writer
    kind: Kind
    marks: Marks
    ids: StyleIds = StyleIds()


def parse(data: bytes, limits: Limits, for_model: bool = True) -> OfficeContent:
    package = ZipPackage(data, limits)
    return OfficeContent(_DocxReader(package).read(), package.title(), package.remainder)


class _DocxReader:
    def __init__(self, package: ZipPackage) -> None:
        self._package, self._writer = package, Writer()
        self._styles = DocxStyles(package, self._writer.unknown)
        self._formats = ParagraphFormats(self._styles)
        self._settings = next(iter(package.related_xml(package.main, "settings")), None)
        self._tab_width = to_int(child_value(self._settings, "defaultTabStop"), 720) / TWIPS_PER_POINT
        self._notes: Footnotes[inline.NoteId] = Footnotes()
        self._headers = PageHeaders(self._writer, self._header)
        self._document = self._styles.xml(package.main)
        self._section_marks = iter(list(self._sections()))

    def read(self) -> Writer:
        package, writer = self._package, self._writer
        self._headers.write(Kind.HEADER)
        self._begin_section()
        self._write_story(self._document, package.main, writer, Kind.PARAGRAPH)
        writer.outline.leave()
        self._write_notes()
        self._headers.write(Kind.FOOTER)
        writer.unknown(package.unknown_part(_READ + _INERT))
        for data in package.related_xml(package.main, "customXml"):
            if (len(data) or (data.text or "").strip()) and local_name(data.tag) not in _INERT_DATA:
                writer.unknown("custom XML")
        if any(child_value(self._settings, each) not in ("", "1") for each in _UNKNOWN_SETTINGS):
            writer.unknown("one of its settings")
        return writer

    def _sections(self) -> Iterator[list[TextRun]]:
        """Yields each section's marks. One that names no header of some type has that of the section before it."""
        main, parts = self._package.main, {}
        even = is_on(child_value(self._settings, "evenAndOddHeaders"))
        for section in self._document.iterdescendants("{*}sectPr"):
            if local_name(section.getparent().tag) in ("pPr", "body"):
                self._styles.check(properties_of(section.getparent(), "sectPr"))
                for kind in HEADER_KINDS:
                    for reference in find_all([section], f"{kind}Reference"):
                        for header in self._package.referred_to(main, reference):
                            parts[kind, attribute(reference, "type") or "default"] = header.target
                pages = ["default", *["first"] * is_on(child_value(section, "titlePg")), *["even"] * even]
                yield self._headers.section({key: parts.get(key) for key in product(HEADER_KINDS, pages)})
        for kind in HEADER_KINDS:
            self._headers.check_unshown(self._package.related(main, kind), kind)

    def _begin_section(self) -> None:
        if marks := next(self._section_marks, None):
            self._writer.paragraph(marks)

    def _header(self, part: str, kind: Kind) -> Writer:
        self._write_story(self._styles.xml(part), part, writer := Writer(), kind)
        return writer

    def _write_notes(self) -> None:
        left: dict[inline.NoteId, tuple[Element, str]] = {}
        for kind in ("footnote", "endnote", "comment"):
            for part in self._package.related(self._package.main, f"{kind}s"):
                for note in self._styles.xml(part):
                    key = kind, attribute(note, "id")
                    left[(kind, f"also {len(left)}") if key in left else key] = note, part
        for key in self._notes:
            if key in left:
                self._write_story(*left.pop(key), self._writer, Kind.NOTE, key[0])
        for (kind, _), (note, part) in left.items():
            # What is left is a comment, the line above the notes, or a note that nothing refers to.
            if attribute(note, "type") in ("", "normal") or "".join(note.itertext()).strip():
                self._writer.unknown(f"a {kind}")
                self._write_story(note, part, self._writer, Kind.COMMENT if kind == "comment" else Kind.NOTE, kind)

    def _write_story(self, root: Element, part: str, writer: Writer, kind: Kind, name: str = "") -> None:
        """Writes the body, a header or a note."""
        runs = inline.RunReader(part, self._styles, self._notes)
        self._write_blocks(root, _DocxContext(runs, writer, kind, as_marks({"part": name})))
        if runs.open_fields:
            self._writer.unknown("a field without an end")

    def _write_blocks(self, parent: Element, context: _DocxContext) -> None:
        for name, element in children(parent):
            if name == "p":
                self._write_paragraph(element, context)
            elif name == "tbl":
                self._write_table(element, context)
            elif name not in inline.INERT_ELEMENTS:
                self._writer.unknown(inline.unknown_wrapper(name, element))
                if name == "altChunk":  # A whole file, as report generators paste it in. Only HTML is read as text.
                    for chunk in self._package.referred_to(context.runs.part, element):
                        if not chunk.external and chunk.target.lower().endswith(("htm", "html")):
                            context.writer.blocks += html.parse_blocks(decode(self._package.content(chunk.target)))
                elif name not in inline.DRAWINGS and not name.endswith("Pr"):
                    self._write_blocks(element, context._replace(kind=inline.CHANGES.get(name, context.kind)))

    def _write_table(self, element: Element, context: _DocxContext) -> None:
        table = context.writer.table()
        above: dict[int, TableCell] = {}
        for content, cell, properties, ids in table_cells(element, self._styles):
            origin = above.get(cell.column) if value_of(properties, "vMerge") in ("true", "continue") else None
            if origin and (origin.row + origin.rows, origin.columns) == (cell.row, cell.columns):
                origin.rows += 1
                sides = {**origin.borders, "bottom": cell.borders.get("bottom", "")}
                origin.borders = {side: border for side, border in sides.items() if border}
                if all(local_name(child.tag) == "rPr" for child in content.iterfind(".//{*}r/*")):
                    continue
                cell.marks, cell.borders = MERGED_AWAY, {}
            else:
                above[cell.column] = cell
            kind = next((kind for name, kind in inline.CHANGES.items() if name in properties), context.kind)
            with context.writer.cell(table, cell):
                self._write_blocks(content, context._replace(kind=kind, ids=ids))

    def _write_paragraph(self, element: Element, context: _DocxContext) -> None:
        """Writes a paragraph in pieces, cut where a tracked change begins or ends."""
        layout = self._formats.of(element, context.ids)
        marker = layout.next_marker() if layout.next_marker else {}
        all_runs, text_boxes = context.runs.read(element, layout.ids)
        for change, piece in groupby(all_runs, lambda run: run.marks.get(inline.TRACKED)) if all_runs else [(None, ())]:
            runs = self._notes.with_label(without_marks(piece, [inline.TRACKED]) if change else list(piece))
            tabs = tab_marks(runs, tab_stops(layout.properties), self._tab_width)
            context.writer.paragraph(
                runs,
                inline.CHANGES.get(str(change), context.kind),
                marks={**context.marks, **layout.marks, **tabs},
                level=layout.heading_level if context.kind is Kind.PARAGRAPH and not change else None,
                indent=layout.indent,
                **marker,
            )
            marker = {}
        for text_box in text_boxes:
            self._write_blocks(text_box, context)
        if "sectPr" in layout.properties and context.writer is self._writer:
            self._begin_section()


_DOCX = OfficeFormat("application/vnd.openxmlformats-officedocument.wordprocessingml.document", parse)
read, model = _DOCX.read, _DOCX.model
