"""Word files: body, tables, text boxes, headers, footers, notes, comments and tracked changes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.modelling import model_of
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office.docx import marks as docx_marks
from dedup_assets.formats.office.docx.inline import DRAWINGS, INERT_ELEMENTS, Inline, Line, NoteId, is_plain_wrapper
from dedup_assets.formats.office.docx.paragraphs import Paragraphs
from dedup_assets.formats.office.docx.properties import properties_of
from dedup_assets.formats.office.docx.styles import Styles, TableStyle
from dedup_assets.formats.office.docx.tables import cells_of
from dedup_assets.formats.office.headers import KINDS, Headers
from dedup_assets.formats.office.notes import Notes
from dedup_assets.formats.office.ooxml import Element, Package, attribute, children, is_on, local_name, setting
from dedup_assets.formats.writer import Marks, Run, TableCell, Writer
from dedup_assets.records import Kind, Structure

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

_READ = ("styles", "numbering", "theme", "header", "footer", "footnotes", "endnotes", "image", "customXml")
_INERT = ("settings", "webSettings", "fontTable", "font", "stylesWithEffects", "people", "customXmlProps")
"""The kinds of part that a document may refer to. Any other is unknown."""
_INERT_DATA = ("gDocsCustomXmlDataStorage", "contentTypeSchema", "FormTemplates")
"""What Google Docs and SharePoint keep in a file for themselves."""
_UNKNOWN_SETTINGS = ("docVars", "mailMerge", "footnotePr/{*}numStart", "endnotePr/{*}numStart")
_CHANGES = {"ins": Kind.INSERTED, "moveTo": Kind.INSERTED, "del": Kind.DELETED, "moveFrom": Kind.DELETED}


@dataclass(frozen=True)
class _Place:
    """What the elements around a paragraph say about it."""

    inline: Inline
    writer: Writer
    kind: Kind = Kind.PARAGRAPH
    marks: Marks = field(default_factory=dict)
    table_style: TableStyle = (None, ())


def read(data: bytes, options: ReadOptions) -> Structure:
    package = Package(data, options.limits)
    return written(package).structure(MEDIA_TYPE, package.title())


def model(data: bytes, options: ReadOptions) -> Model:
    package = Package(data, options.limits)
    return model_of(written(package), office_marks.WORD_PROCESSOR, office_marks.STYLES, package.remainder)


def written(package: Package) -> Writer:
    return _Reader(package).read()


class _Reader:
    def __init__(self, package: Package) -> None:
        self._writer = Writer()
        self._package = package
        self._styles = Styles(package, self._writer.unknown)
        self._paragraphs = Paragraphs(self._styles)
        self._notes: Notes[NoteId] = Notes()
        self._headers = Headers(self._writer, self._header)
        self._section_marks: Iterator[list[Run]] = iter(())

    def read(self) -> Writer:
        document = self._styles.part(self._package.main)
        self._section_marks = iter(list(self._sections(document)))
        self._headers.write(Kind.HEADER)
        self._begin_section()
        self._story(document, self._package.main, self._writer)
        self._writer.outline.leave()
        self._write_notes()
        self._headers.write(Kind.FOOTER)
        for name in self._unknown_parts():
            self._writer.unknown(name)
        return self._writer

    def _unknown_parts(self) -> Iterator[str]:
        package = self._package
        yield from package.unknown_parts([*_READ, *_INERT])
        for data in package.related_xml(package.main, "customXml"):
            if (len(data) or (data.text or "").strip()) and local_name(data.tag) not in _INERT_DATA:
                yield "custom XML"
        for settings in package.related_xml(package.main, "settings"):
            yield from (
                "one of its settings" for each in _UNKNOWN_SETTINGS if setting(settings, each) not in (None, "1")
            )

    def _sections(self, document: Element) -> Iterator[list[Run]]:
        """A section that names no header of some type has that of the section before it."""
        main, parts = self._package.main, {}
        even = is_on(setting(self._styles.settings, "evenAndOddHeaders"))
        for section in document.iter("{*}sectPr"):
            if section.getparent() is None or local_name(section.getparent().tag) not in ("pPr", "body"):
                continue
            self._styles.check(properties_of(section.getparent(), "sectPr"))
            for kind in KINDS:
                for reference in section.iterfind(f"{{*}}{kind}Reference"):
                    for relation in self._package.referred_to(main, reference):
                        parts[kind, attribute(reference, "type") or "default"] = relation.target
            pages = ["default", *["first"] * is_on(setting(section, "titlePg")), *["even"] * even]
            yield self._headers.section({(kind, each): parts.get((kind, each)) for kind in KINDS for each in pages})
        for kind in KINDS:
            self._headers.check_unshown(self._package.related(main, kind), kind)

    def _begin_section(self) -> None:
        if marks := next(self._section_marks, None):
            self._writer.paragraph(marks)

    def _header(self, part: str, kind: Kind) -> Writer:
        writer = Writer()
        self._story(self._styles.part(part), part, writer, kind)
        return writer

    def _write_notes(self) -> None:
        left: dict[NoteId, tuple[str, Element]] = {}
        for kind in ("footnote", "endnote", "comment"):
            for part in self._package.related(self._package.main, f"{kind}s"):
                for note in self._styles.part(part):
                    key = kind, attribute(note, "id") or ""
                    left[(kind, f"also {len(left)}") if key in left else key] = part, note
        for key in self._notes:
            if key in left:
                part, note = left.pop(key)
                self._story(note, part, self._writer, Kind.NOTE, key[0])
        for (kind, _), (part, note) in left.items():
            # What is left is a comment, the line above the notes, or a note that nothing refers to.
            if attribute(note, "type") in (None, "normal") or "".join(note.itertext()).strip():
                self._writer.unknown(f"a {kind}")
                self._story(note, part, self._writer, Kind.COMMENT if kind == "comment" else Kind.NOTE, kind)

    def _story(self, root: Element, part: str, writer: Writer, kind: Kind = Kind.PARAGRAPH, name: str = "") -> None:
        """The body, a header or a note. A field may run over several of its paragraphs."""
        inline = Inline(self._package, part, self._styles, self._notes)
        self._content(root, _Place(inline, writer, kind, {"part": name} if name else {}))
        inline.finish()

    def _content(self, parent: Element, place: _Place) -> None:
        for name, element in children(parent):
            if name == "p":
                self._paragraph(element, place)
            elif name == "tbl":
                self._table(element, place)
            elif name not in INERT_ELEMENTS:
                if not is_plain_wrapper(name, element):
                    self._writer.unknown(f"the element {name}")
                if name == "altChunk":
                    self._chunk(element, place)
                elif name not in DRAWINGS and not name.endswith("Pr"):
                    self._content(element, replace(place, kind=_CHANGES.get(name, place.kind)))

    def _table(self, element: Element, place: _Place) -> None:
        table = place.writer.table()
        above: dict[int, TableCell] = {}
        for each in cells_of(element, self._styles):
            cell, origin = each.cell, above.get(each.cell.column)
            kind = next((kind for name, kind in _CHANGES.items() if name in each.properties), place.kind)
            if each.continues and origin and (origin.row + origin.rows, origin.columns) == (cell.row, cell.columns):
                origin.rows += 1
                sides = {**origin.borders, "bottom": cell.borders.get("bottom", "")}
                origin.borders = {side: border for side, border in sides.items() if border}
                if all(local_name(child.tag) == "rPr" for child in each.element.iterfind(".//{*}r/*")):
                    continue
                cell.marks, cell.borders = office_marks.MERGED_AWAY, {}
            else:
                above[cell.column] = cell
            with place.writer.cell(table, cell):
                self._content(each.element, _Place(place.inline, place.writer, kind, place.marks, each.style))

    def _chunk(self, element: Element, place: _Place) -> None:
        """A whole file pasted into the document, as report generators do. Only HTML is read as text."""
        from dedup_assets.formats.decoding import decode
        from dedup_assets.formats.html import reader as html

        for relation in self._package.referred_to(place.inline.part, element):
            if not relation.external and relation.target.lower().endswith(("htm", "html")):
                place.writer.blocks += html.blocks_of(decode(self._package.content(relation.target)))

    def _paragraph(self, element: Element, place: _Place) -> None:
        layout = self._paragraphs.layout(element, place.table_style)
        listed = self._paragraphs.list_mark(layout)
        line = place.inline.read(element, layout.text_style)
        for change, runs in _stretches(line):
            runs = self._notes.labelled(runs)
            marks = {**place.marks, **layout.marks}
            if any("\t" in run.text for run in runs):
                marks |= docx_marks.tab_marks(layout.properties, setting(self._styles.settings, "defaultTabStop"))
            place.writer.paragraph(
                runs,
                _CHANGES.get(change or "", place.kind),
                marks=marks,
                level=layout.level if place.kind is Kind.PARAGRAPH and not change else None,
                indent=layout.indent,
                label=listed.pop("label", None),
                bullet=listed.pop("bullet", None),
            )
        for text_box in line.text_boxes:
            self._content(text_box, place)
        if "sectPr" in layout.properties and place.writer is self._writer:
            self._begin_section()


def _stretches(line: Line) -> list[tuple[str | None, list[Run]]]:
    """The runs, cut where a tracked change begins or ends."""
    cut = [(change, [run for _, run in runs]) for change, runs in groupby(line.runs, lambda each: each[0])]
    return cut or [(None, [])]
