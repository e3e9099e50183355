"""Word files: body, tables, text boxes, headers, footers, notes, comments and tracked changes."""

import re
from itertools import groupby
from typing import NamedTuple

from dedup_assets.formats import docx_marks, office_marks
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.docx_inline import DRAWINGS, INERT_ELEMENTS, Inline, Notes
from dedup_assets.formats.docx_lists import LEVELS, Lists
from dedup_assets.formats.docx_styles import Properties, Styles, overlaid, properties_of, value_of
from dedup_assets.formats.docx_tables import cells_of
from dedup_assets.formats.model import Model
from dedup_assets.formats.modelling import model_of
from dedup_assets.formats.ooxml import Element, Package, attribute, children, number
from dedup_assets.formats.writer import Marks, TableCell, Writer
from dedup_assets.records import Kind, Structure

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

_READ = ["styles", "numbering", "theme", "header", "footer", "footnotes", "endnotes", "image", "hyperlink"]
_INERT = ["settings", "webSettings", "fontTable", "stylesWithEffects", "people"]
"""The kinds of part that a document may refer to. Any other is unknown."""
_CHANGES = {"ins": Kind.INSERTED, "moveTo": Kind.INSERTED, "del": Kind.DELETED, "moveFrom": Kind.DELETED}
_NOTES = {"footnotes": Kind.NOTE, "endnotes": Kind.NOTE, "comments": Kind.COMMENT}
_HEADING = re.compile(r"heading ?([1-9])", re.IGNORECASE)


class _Place(NamedTuple):
    """What the elements around a paragraph say about it."""

    part: str
    kind: Kind = Kind.PARAGRAPH
    marks: Marks = {}
    inherited: dict[str, Properties] = {}


def read(data: bytes, options: ReadOptions) -> Structure:
    package = Package(data, options.limits)
    return written(package).structure(MEDIA_TYPE, package.title())


def model(data: bytes, options: ReadOptions) -> Model:
    package = Package(data, options.limits)
    return model_of(written(package), office_marks.WORD_PROCESSOR, office_marks.STYLES, package.remainder)


def written(package: Package) -> Writer:
    reader = _Reader(package)
    reader.read()
    return reader.writer


class _Reader:
    def __init__(self, package: Package) -> None:
        self.writer = Writer()
        self._package = package
        self._styles = Styles(package)
        self._lists = Lists(package)
        self._notes = Notes()
        self._inlines: dict[str, Inline] = {}

    def read(self) -> None:
        package = self._package
        document = package.xml(package.main)
        self._margins(document, Kind.HEADER)
        self._content(document, _Place(package.main))
        self.writer.outline.leave()
        for relation, kind in _NOTES.items():
            for part in package.related(package.main, relation):
                for note in package.xml(part):
                    if attribute(note, "type") in (None, "normal"):
                        self._content(note, _Place(part, kind, {"part": relation.removesuffix("s")}))
        self._margins(document, Kind.FOOTER)
        for name in package.unknown_parts([*_READ, *_INERT]):
            self.writer.unknown(name)
        for settings in package.related_xml(package.main, "settings"):
            if settings.find("{*}docVars") is not None or settings.find("{*}mailMerge") is not None:
                self.writer.unknown("variables in its settings")

    def _margins(self, document: Element, kind: Kind) -> None:
        """Headers or footers, in the order of the sections that use them."""
        seen: set[str] = set()
        for position, section in enumerate(document.iter("{*}sectPr")):
            self._check(properties_of(section.getparent(), "sectPr"))
            for reference in section.iterfind(f"{{*}}{kind}Reference"):
                name = f"{attribute(reference, 'type') or 'default'} {kind}".removeprefix("default ")
                for part in {each.target for each in self._package.referred_to(self._package.main, reference)} - seen:
                    seen.add(part)
                    blocks = len(self.writer.blocks)
                    self._content(self._package.xml(part), _Place(part, kind, {"part": name}))
                    if position and len(self.writer.blocks) > blocks:
                        self.writer.unknown(f"a section with a {kind} of its own")

    def _check(self, properties: Properties) -> None:
        for name in docx_marks.unknown_in(properties):
            self.writer.unknown(f"the property {name}")

    def _content(self, parent: Element, place: _Place) -> None:
        for name, element in children(parent):
            if name == "p":
                self._paragraph(element, place)
            elif name == "tbl":
                self._table(element, place)
            elif name not in INERT_ELEMENTS:
                self._inline(place.part).check_wrapper(name, element)
                if name == "altChunk":
                    self._chunk(element, place)
                elif name not in DRAWINGS and not name.endswith("Pr"):
                    self._content(element, place._replace(kind=_CHANGES.get(name, place.kind)))

    def _inline(self, part: str) -> Inline:
        """A field may run over several paragraphs of a part."""
        if part not in self._inlines:
            self._inlines[part] = Inline(self._package, part, self._styles, self._notes, self.writer)
        return self._inlines[part]

    def _table(self, element: Element, place: _Place) -> None:
        table = self.writer.table()
        above: dict[int, TableCell] = {}
        for each in cells_of(element, self._styles):
            self._check(each.properties)
            cell, origin = each.cell, above.get(each.cell.column)
            kind = next((kind for name, kind in _CHANGES.items() if name in each.properties), place.kind)
            if each.continues and origin and origin.row + origin.rows == cell.row:
                origin.rows += 1
                if not "".join(each.element.itertext()).strip() and each.element.find(".//{*}r/*") is None:
                    continue
                self.writer.unknown("text in a cell that is merged away")
            else:
                above[cell.column] = cell
            with self.writer.cell(table, cell):
                self._content(each.element, place._replace(kind=kind, inherited=each.inherited))

    def _chunk(self, element: Element, place: _Place) -> None:
        """A whole file pasted into the document, as report generators do. Only HTML is read as text."""
        from dedup_assets.formats import html
        from dedup_assets.formats.decoding import decode

        for relation in self._package.referred_to(place.part, element):
            if not relation.external and relation.target.lower().endswith(("htm", "html")):
                self.writer.blocks += html.blocks_of(decode(self._package.content(relation.target)))

    def _paragraph(self, element: Element, place: _Place) -> None:
        styles, own = self._styles, properties_of(element, "pPr")
        style = styles.id_of("paragraph", value_of(own, "pStyle"))
        of_style, of_runs = (
            overlaid(styles.defaults[name], place.inherited.get(name, {}), styles.of(style, name))
            for name in ("pPr", "rPr")
        )
        properties, listed = overlaid(of_style, own), {}
        if (list_id := value_of(properties, "numPr/numId") or "0") != "0":
            item = self._lists.next_item(list_id, number(value_of(properties, "numPr/ilvl")))
            layers = (of_style, item.paragraph) if "numPr/numId" in own else (item.paragraph, of_style)
            properties = overlaid(*layers, own)
            of_label = overlaid(styles.of_run(of_runs, properties_of(element.find("{*}pPr"), "rPr")), item.run)
            listed = office_marks.list_mark(item.text, item.is_bullet, docx_marks.run_marks(of_label, {}))
            if not item.known:
                self.writer.unknown("a kind of list")
        self._check(properties)
        line = self._inline(place.part).read(element, of_runs)
        has_tab = any("\t" in run.text for _, run in line.runs)
        marks = {**place.marks, **docx_marks.paragraph_marks(properties, has_tab)}
        level = self._level(style, properties) if place.kind is Kind.PARAGRAPH else None
        stretches = [(change, [run for _, run in runs]) for change, runs in groupby(line.runs, lambda each: each[0])]
        for change, runs in stretches or [(None, [])]:
            self.writer.paragraph(
                runs,
                _CHANGES.get(change or "", place.kind),
                marks=marks,
                level=None if change else level,
                indent=docx_marks.indent(properties),
                label=listed.pop("label", None),
                bullet=listed.pop("bullet", None),
            )
        for text_box in line.text_boxes:
            self._content(text_box, place)

    def _level(self, style: str | None, properties: Properties) -> int | None:
        """From 1; 0 for the title."""
        name = self._styles.name(style)
        if match := _HEADING.fullmatch(name):
            return int(match[1])
        outline = number(value_of(properties, "outlineLvl"), LEVELS)
        return 0 if name.lower() == "title" else outline + 1 if 0 <= outline < LEVELS else None
