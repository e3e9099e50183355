"""OpenDocument texts: body, tables, headers, footers and notes."""

from collections.abc import Iterator

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.modelling import model_of
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office.headers import KINDS, Headers
from dedup_assets.formats.office.notes import Notes
from dedup_assets.formats.office.odf import marks as odf_marks
from dedup_assets.formats.office.odf import package as odf
from dedup_assets.formats.office.odf.package import Package, attributes, name_of
from dedup_assets.formats.office.odf.styles import Styles, points
from dedup_assets.formats.office.odf.text import Place, StyleNames, Text
from dedup_assets.formats.office.ooxml import Element, number
from dedup_assets.formats.writer import Run, TableCell, Writer
from dedup_assets.records import Kind, Structure

MEDIA_TYPE = "application/vnd.oasis.opendocument.text"

_WRAPPERS = ("office:body", "office:text", "text:table-of-content", "text:index-body", "text:index-title")
_INERT = ("office:font-face-decls", "office:automatic-styles", "text:table-of-content-source")
_INERT_IF_EMPTY = ("office:scripts", "office:forms", "text:tracked-changes")
_GROUPS_OF_ROWS = ("table:table-header-rows", "table:table-rows")
_COLUMNS = ("table:table-column", "table:table-columns", "table:table-header-columns")
_OF_A_PLAIN_TABLE = office_marks.names(
    "name id style-name template-name protected value-type number-columns-spanned number-rows-spanned "
    "number-columns-repeated number-rows-repeated"
)
"""The attributes that a table, a row or a cell may have."""
_PAGES = {"default": "", "first": "-first", "even": "-left"}
_LOWEST_ROW = 5
"""Points. A row of a fixed height below this shows no text."""
_COST_OF_A_COPY = 1_000
"""Bytes that each element of a repeated row or cell counts as."""


def read(data: bytes, options: ReadOptions) -> Structure:
    package = Package(data, options.limits)
    return _written(package).structure(MEDIA_TYPE, package.title())


def model(data: bytes, options: ReadOptions) -> Model:
    package = Package(data, options.limits)
    return model_of(_written(package), office_marks.WORD_PROCESSOR, office_marks.STYLES, package.remainder)


def _written(package: Package) -> Writer:
    writer, content = Writer(), package.xml(odf.CONTENT)
    common = package.xml(odf.STYLES) if package.has(odf.STYLES) else content
    body = _Story(package, Styles(common, content), writer)
    body.tabs_from_indent = package.setting("TabsRelativeToIndent") != "false"
    pages = _Pages(body, common)
    body.section_marks = dict(pages.sections(content))
    pages.headers.write(Kind.HEADER)
    body.blocks(content, Place())
    writer.outline.leave()
    for note in body.notes:
        place = Place(Kind.NOTE, {"part": attributes(note).get("note-class", "footnote")})
        for part in note.iterfind("{*}note-body"):
            body.blocks(part, place)
    pages.headers.write(Kind.FOOTER)
    for stated in map(attributes, common.iterfind("{*}styles/*")):
        if stated.get("number-lines") == "true" or ("note-class" in stated and number(stated.get("start-value"))):
            writer.unknown("the numbering of lines or notes")
    for name in package.unread_parts():
        writer.unknown(name)
    return writer


class _Story(Text):
    """The body with its notes, or the headers and footers."""

    def __init__(self, package: Package, styles: Styles, writer: Writer) -> None:
        super().__init__(package, styles, writer)
        self.notes: Notes[Element] = Notes()
        self.section_marks: dict[Element, list[Run]] = {}
        """By the paragraph or table with which a section begins."""

    def paragraph_begins(self, element: Element) -> None:
        if marks := self.section_marks.get(element):
            self.writer.paragraph(marks)

    def labelled(self, runs: list[Run]) -> list[Run]:
        return self.notes.labelled(runs)

    def other_inline(self, name: str, element: Element, styles: StyleNames) -> list[Run]:
        if name != "text:note":
            return super().other_inline(name, element, styles)
        if (
            any("label" in attributes(each) for each in element)
            or next(element.iterancestors("{*}note"), None) is not None
        ):
            self.writer.unknown("a note with a mark of its own")
        return [self.notes.reference(element)]

    def other_block(self, name: str, element: Element, place: Place) -> None:
        stated = attributes(element)
        if name == "table:table":
            self._table(element, place)
        elif name in _WRAPPERS or (name == "text:section" and stated.get("display", "true") == "true"):
            of_section = self.styles.of("section", stated.get("style-name"), "section")
            if odf_marks.shade(of_section) or of_section.get("background-image"):
                self.writer.unknown("the background of a section")
            self.blocks(element, place)
        elif name not in _INERT and (name not in _INERT_IF_EMPTY or len(element)):
            super().other_block(name, element, place._replace(kind=Kind.DELETED) if name == "text:deletion" else place)

    def _table(self, element: Element, place: Place) -> None:
        self.paragraph_begins(element)
        table, of_table = self.writer.table(), self._properties(element, "table")
        for row_number, row in enumerate(self._rows(element, place)):
            of_row = self._properties(row, "table-row")
            if "row-height" in of_row and points(of_row["row-height"]) < _LOWEST_ROW:
                self.writer.unknown("a row that is too low to read")
            cells = (copy for each in row for copy in self._copies(each, "number-columns-repeated"))
            for column, each in enumerate(cells):
                covered = name_of(each) != "table:table-cell"
                if covered and _is_empty(each):
                    continue
                properties, stated = self._properties(each, "table-cell"), attributes(each)
                rows, columns = (max(number(stated.get(f"number-{way}-spanned")), 1) for way in ("rows", "columns"))
                self.package.spend((rows + columns - 2) * _COST_OF_A_COPY)
                shade = next(filter(None, map(odf_marks.shade, (properties, of_row, of_table))), None)
                sides = odf_marks.borders(properties)
                cell = TableCell(row_number, column, rows, columns, sides, {"shade": shade} if shade else {})
                if covered:
                    cell.marks, cell.borders = office_marks.MERGED_AWAY, {}
                with self.writer.cell(table, cell):
                    self.blocks(each, place)

    def _rows(self, parent: Element, place: Place) -> Iterator[Element]:
        for element in parent:
            name = name_of(element)
            if name == "table:table-row":
                yield from self._copies(element, "number-rows-repeated")
            elif name in _COLUMNS:
                for column in element.iter():
                    self._properties(column, "table-column")
            elif name != "text:soft-page-break":
                if name not in _GROUPS_OF_ROWS:
                    self.writer.unknown(f"the element {name}")
                yield from self._rows(element, place)

    def _copies(self, element: Element, attribute: str) -> list[Element]:
        count = max(number(attributes(element).get(attribute)), 1)
        if count > 1:
            size = sum(_COST_OF_A_COPY + len(each.text or "") + len(each.tail or "") for each in element.iter())
            self.package.spend(count * size)
        return [element] * count

    def _properties(self, element: Element, family: str) -> dict[str, str]:
        stated = attributes(element)
        for name in stated.keys() - _OF_A_PLAIN_TABLE:
            self.writer.unknown(f"the attribute {name}")
        properties = self.styles.of(family, stated.get("style-name"), family)
        self.check(properties)
        if properties.get("display") == "none":
            self.writer.unknown("a hidden table")
        return properties


class _Pages:
    """Master pages, which hold the headers and footers. A paragraph or a table may switch to another."""

    def __init__(self, body: _Story, common: Element) -> None:
        self._body, self._common_styles = body, Styles(None, common)
        self._masters = {
            attributes(each).get("name"): each for each in common.iterfind("{*}master-styles/{*}master-page")
        }
        self.headers = Headers(body.writer, self._header)

    def sections(self, content: Element) -> Iterator[tuple[Element, list[Run]]]:
        used: set[Element] = set()
        for at, element in enumerate(content.iter("{*}p", "{*}h", "{*}table")):
            family = "table" if name_of(element) == "table:table" else "paragraph"
            name = self._body.styles.stated(family, attributes(element).get("style-name"), "master-page-name")
            first = self._masters.get(name or ("Standard" if at == 0 else ""))
            first = next(iter(self._masters.values()), None) if first is None and at == 0 else first
            if first is not None:
                following = self._next(first)
                if self._next(following) is not following:
                    self._body.writer.unknown("a chain of page styles")
                used |= {first, following}
                sources = self._sources(following)
                if first is not following:
                    own = self._sources(first)
                    sources |= {(kind, "first"): own.get((kind, "first"), own[kind, "default"]) for kind in KINDS}
                yield element, self.headers.section(sources)
        for master in self._masters.values():
            for kind in KINDS:
                self.headers.check_unshown((each for each in master if name_of(each).startswith(f"style:{kind}")), kind)
            if master in used:
                self._check(master)

    def _next(self, master: Element) -> Element:
        return self._masters.get(attributes(master).get("next-style-name") or "", master)

    def _sources(self, master: Element) -> dict[tuple[Kind, str], Element | None]:
        sources: dict[tuple[Kind, str], Element | None] = {(kind, "default"): None for kind in KINDS}
        for kind in KINDS:
            for pages, suffix in _PAGES.items():
                if (found := master.find(f"{{*}}{kind}{suffix}")) is None or attributes(found).get(
                    "display"
                ) == "false":
                    if not suffix:
                        break
                else:
                    sources[kind, pages] = found
        return sources

    def _check(self, master: Element) -> None:
        """A page's size and margins are inert. Its background and borders are not."""
        layout = self._common_styles.find("page-layout", attributes(master).get("page-layout-name"))
        groups = [self._common_styles.of("drawing-page", attributes(master).get("style-name"), "drawing-page")]
        if layout is not None:
            groups += [self._common_styles.own(layout, "page-layout")]
            groups += [self._common_styles.own(each, "header-footer") for each in layout]
        for each in groups:
            filled = each.get("fill", "none") not in ("none", "solid") or each.get("background-image")
            if filled or odf_marks.shade(each) or odf_marks.borders(each):
                self._body.writer.unknown("the background or the border of a page")
        if any(not name_of(each).startswith(("style:header", "style:footer")) for each in master):
            self._body.writer.unknown("a drawing on a master page")

    def _header(self, element: Element, kind: Kind) -> Writer:
        story = _Story(self._body.package, self._common_styles, Writer())
        story.tabs_from_indent = self._body.tabs_from_indent
        story.blocks(element, Place(kind))
        if list(story.notes):
            story.writer.unknown(f"a note in a {kind}")
        return story.writer


def _is_empty(cell: Element) -> bool:
    return not "".join(cell.itertext()).strip() and all(
        name_of(e) in ("text:p", "text:span") for e in cell.iterdescendants()
    )
