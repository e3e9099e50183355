"""OpenDocument texts: body, tables, headers, footers and notes."""

from collections.abc import Iterator

from dedup_assets.formats.office.base import OfficeContent, OfficeFormat
from dedup_assets.formats.office.headers import HEADER_KINDS, PageHeaders
from dedup_assets.formats.office.marks import MERGED_AWAY, as_marks
from dedup_assets.formats.office.odf.lists import OdfListItem
from dedup_assets.formats.office.odf.marks import KNOWN_OF_A_BLOCK, borders, shade, unknown_property
from dedup_assets.formats.office.odf.package import CONTENT, OdfPackage, count, qualified_name
from dedup_assets.formats.office.odf.styles import OdfProperties, OdfStyles, points
from dedup_assets.formats.office.odf.text import OdfContext, OdfText, StyleNames
from dedup_assets.formats.office.xml import Element, attribute, attributes, find_all, local_name, to_int
from dedup_assets.formats.writer import TableCell, TextRun, Writer
from dedup_assets.records import Kind
from dedup_assets.settings import Limits

_WRAPPERS = ("office:body", "office:text", "text:table-of-content", "text:index-body", "text:index-title")
_INERT = ("office:font-face-decls", "office:automatic-styles", "text:table-of-content-source")
_INERT_IF_EMPTY = ("office:scripts", "office:forms", "text:tracked-changes")
_COLUMNS = ("table:table-column", "table:table-columns", "table:table-header-columns")
_OF_A_PLAIN_TABLE = {"name", "id", "style-name", "template-name", "protected", "value-type"}
_OF_A_PLAIN_TABLE |= {f"number-{way}-{how}" for way in ("rows", "columns") for how in ("spanned", "repeated")}
"""The attributes that a table, a row or a cell may have."""
_PAGES = {"default": "", "first": "-first", "even": "-left"}
_LOWEST_ROW = 5
"""Points. A row of a fixed height below this shows no text."""
_COST_OF_A_COPY = 1_000
"""Bytes that each element of a repeated row or cell counts as."""


def _parse(data: bytes, limits: Limits, for_model: bool) -> OfficeContent:
    package, writer = OdfPackage(data, limits), Writer()
    content = package.xml(CONTENT)
    body = _OdtStory(package, OdfStyles(package.common_styles, content), writer)
    pages = _MasterPages(body)
    body.section_marks = dict(pages.sections(content))
    pages.headers.write(Kind.HEADER)
    body.write_blocks(content, OdfContext())
    writer.outline.leave()
    for note in body.notes:
        for part in find_all([note], "note-body"):
            body.write_blocks(part, OdfContext(Kind.NOTE, {"part": attribute(note, "note-class") or "footnote"}))
    pages.headers.write(Kind.FOOTER)
    for values in map(attributes, find_all([package.common_styles], "styles/*")):
        if values.get("number-lines") == "true" or ("note-class" in values and to_int(values.get("start-value"))):
            writer.unknown("the numbering of lines or notes")
    writer.unknown(package.unread_part())
    return OfficeContent(writer, package.title(), package.remainder)


class _OdtStory(OdfText):
    """The body with its notes, or a header or footer."""

    def __init__(self, package: OdfPackage, styles: OdfStyles, writer: Writer) -> None:
        super().__init__(package, styles, writer)
        self.tabs_from_indent = package.setting("TabsRelativeToIndent") != "false"
        self.section_marks: dict[Element, list[TextRun]] = {}
        """By the paragraph or table with which a section begins."""

    def inline_runs(self, name: str, element: Element, styles: StyleNames) -> list[TextRun]:
        if name != "text:note":
            return super().inline_runs(name, element, styles)
        if any("label" in attributes(each) for each in element) or list(element.iterancestors("{*}note")):
            self.writer.unknown("a note with a mark of its own")
        return [self.notes.reference(element)]

    def write_block(self, element: Element, context: OdfContext, item: OdfListItem | None = None) -> None:
        if marks := self.section_marks.get(element):
            self.writer.paragraph(marks)
        if (name := qualified_name(element)) == "table:table":
            self._write_table(element, context)
        elif name in _WRAPPERS or (name == "text:section" and attribute(element, "display") in ("", "true")):
            if shade(section := self.styles.of_element(element, "section")) or section.get("background-image"):
                self.writer.unknown("the background of a section")
            self.write_blocks(element, context)
        elif name not in _INERT and (name not in _INERT_IF_EMPTY or len(element)):
            super().write_block(element, context, item)

    def _write_table(self, element: Element, context: OdfContext) -> None:
        table, of_table = self.writer.table(), self._properties(element, "table")
        for row_number, row in enumerate(self._rows(element)):
            of_row = self._properties(row, "table-row")
            if "row-height" in of_row and points(of_row["row-height"]) < _LOWEST_ROW:
                self.writer.unknown("a row that is too low to read")
            for column, each in enumerate(copy for cell in row for copy in self._copies(cell, "columns")):
                is_covered = qualified_name(each) != "table:table-cell"
                if is_covered and _is_empty(each):
                    continue
                own = self._properties(each, "table-cell")
                rows, columns = count(each, "rows-spanned"), count(each, "columns-spanned")
                self.package.spend((rows + columns - 2) * _COST_OF_A_COPY)
                marks = as_marks({"shade": shade(own) or shade(of_row) or shade(of_table)})
                cell = TableCell(row_number, column, rows, columns, borders(own), marks)
                if is_covered:
                    cell.marks, cell.borders = MERGED_AWAY, {}
                with self.writer.cell(table, cell):
                    self.write_blocks(each, context)

    def _rows(self, parent: Element) -> Iterator[Element]:
        for element in parent:
            if (name := qualified_name(element)) == "table:table-row":
                yield from self._copies(element, "rows")
            elif name in _COLUMNS:
                for column in element.iter():
                    self._properties(column, "table-column")
            elif name != "text:soft-page-break":
                if name not in ("table:table-header-rows", "table:table-rows"):
                    self.writer.unknown(f"the element {name}")
                yield from self._rows(element)

    def _copies(self, element: Element, way: str) -> list[Element]:
        if (copies := count(element, f"{way}-repeated")) > 1:
            size = sum(_COST_OF_A_COPY + len(each.text or "") + len(each.tail or "") for each in element.iter())
            self.package.spend(copies * size)
        return [element] * copies

    def _properties(self, element: Element, family: str) -> OdfProperties:
        self.report_attributes(attributes(element).keys() - _OF_A_PLAIN_TABLE)
        self.writer.unknown(unknown_property(properties := self.styles.of_element(element, family), KNOWN_OF_A_BLOCK))
        if properties.get("display") == "none":
            self.writer.unknown("a hidden table")
        return properties


class _MasterPages:
    """They hold the headers and footers. A paragraph or a table may switch to another."""

    def __init__(self, body: _OdtStory) -> None:
        common = body.package.common_styles
        self._body, self._styles, self._unknown = body, OdfStyles(common, common), body.writer.unknown
        self._masters = body.package.master_pages
        self.headers = PageHeaders(body.writer, self._header)

    def sections(self, content: Element) -> Iterator[tuple[Element, list[TextRun]]]:
        """Yields the element with which each section begins, and its marks."""
        usual = self._masters.get("Standard", next(iter(self._masters.values()), None))
        used: set[Element] = set()
        for at, element in enumerate(content.iter("{*}p", "{*}h", "{*}table")):
            family = "table" if qualified_name(element) == "table:table" else "paragraph"
            name = self._body.styles.inherited(family, attribute(element, "style-name"), "master-page-name")
            if (first := self._masters.get(name or "", None if at else usual)) is not None:
                following = self._next(first)
                if self._next(following) is not following:
                    self._unknown("a chain of page styles")
                used |= {first, following}
                sources, own = _header_sources(following), _header_sources(first)
                for kind in HEADER_KINDS if first is not following else ():
                    sources[kind, "first"] = own.get((kind, "first"), own.get((kind, "default")))
                yield element, self.headers.section(sources)
        for master in self._masters.values():
            for kind in HEADER_KINDS:
                self.headers.check_unshown((e for e in master if qualified_name(e).startswith(f"style:{kind}")), kind)
            if master in used:
                self._check(master)

    def _next(self, master: Element) -> Element:
        return self._masters.get(attribute(master, "next-style-name"), master)

    def _check(self, master: Element) -> None:
        """A page's size and margins are inert. Its background and borders are not."""
        layout = self._styles.find(attribute(master, "page-layout-name"), "page-layout")
        groups = [self._styles.of_element(master, "drawing-page"), self._styles.own(layout, "page-layout")]
        for each in groups + [self._styles.own(child, "header-footer") for child in find_all([layout], "*")]:
            filled = each.get("fill", "none") not in ("none", "solid") or each.get("background-image")
            if filled or shade(each) or borders(each):
                self._unknown("the background or the border of a page")
        if any(not qualified_name(each).startswith(("style:header", "style:footer")) for each in master):
            self._unknown("a drawing on a master page")

    def _header(self, element: Element, kind: Kind) -> Writer:
        story = _OdtStory(self._body.package, self._styles, Writer())
        story.write_blocks(element, OdfContext(kind))
        if list(story.notes):
            story.writer.unknown(f"a note in a {kind}")
        return story.writer


def _header_sources(master: Element) -> dict[tuple[Kind, str], Element | None]:
    """The headers and footers that a master page shows. Without one for its usual pages, it shows none."""
    shown = {local_name(each.tag): each for each in master if attribute(each, "display") != "false"}
    names = {(kind, pages): kind + suffix for kind in HEADER_KINDS if kind in shown for pages, suffix in _PAGES.items()}
    return {key: shown[name] for key, name in names.items() if name in shown}


def _is_empty(cell: Element) -> bool:
    inside = set(map(qualified_name, cell.iterdescendants()))
    return inside <= {"text:p", "text:span"} and not "".join(cell.itertext()).strip()


_ODT = OfficeFormat("application/vnd.oasis.opendocument.text", _parse)
read, model = _ODT.read, _ODT.model
