"""RTF files. They state Word's properties in other words, so they are converted to DOCX in memory and read as that."""

import io
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import NamedTuple

from lxml import etree

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.office.base import OfficeContent, OfficeFormat
from dedup_assets.formats.office.docx import reader as docx
from dedup_assets.formats.office.docx.properties import value_of
from dedup_assets.formats.office.rtf import words
from dedup_assets.formats.office.rtf.definitions import numbering_part, picture_drawing, styles_part
from dedup_assets.formats.office.rtf.formatting import RtfFormatting, RtfHeader
from dedup_assets.formats.office.rtf.stories import RowDefinition, RtfStory, add, add_properties
from dedup_assets.formats.office.rtf.syntax import ControlWord, RtfGroup, parse_groups, text_of
from dedup_assets.formats.office.xml import Element
from dedup_assets.formats.writer import Writer
from dedup_assets.settings import Limits

_METADATA = ("info", "generator", "rsidtbl")
_RELATIONSHIP_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_HEADER = re.compile("(header|footer)([lrf]?)")
_PAGES = {"": "default", "r": "default", "l": "even", "f": "first"}
_SETTINGS = {"facingp": "evenAndOddHeaders", "deftab": "defaultTabStop"}
_NOT_TEXT = re.compile("[\0-\x08\x0b-\x1f\ufffd-\uffff]")
_WITH_TEXT_INSIDE = {"shp": "shptxt", "shpgrp": "shptxt", "do": "dptxbxtext", "object": "result", "pict": "shptxt"}
"""Drawings and objects, and the groups in them that hold what they show."""
_NO_RESULT = 25


def _parse(data: bytes, limits: Limits, for_model: bool) -> OfficeContent:
    top, report = parse_groups(data), Writer()
    if not (document := next(iter(top.groups()), None)):
        raise UnreadableError("damaged", "The RTF file holds no document.")
    # A brace too many ends a document early, and programs then show what follows it as well.
    document.items += top.items[top.items.index(document) + 1 :]
    if data[document.end :].strip(b"\0\t\r\n "):
        report.unknown("braces that do not match")
    writer = docx.parse(_Converter(document, report.unknown).zipped(), limits).writer
    writer.first_unknown = report.first_unknown or writer.first_unknown
    cuts = [at for each in document.groups() if each.name in _METADATA and each.end for at in (each.start, each.end)]
    kept = list(zip([0, *cuts[1::2]], [*cuts[::2], len(data)], strict=True))
    title = "".join(each.text("cp1252") for each in document.groups("info", "title"))
    return OfficeContent(writer, title, lambda: {"the file": b"".join(data[start:end] for start, end in kept)})


class _RtfContext(NamedTuple):
    story: RtfStory
    formatting: RtfFormatting
    text_element: str = "t"
    """`instrText` within the instruction of a field."""
    nested_row: bool = False


class _Converter:
    """Spells an RTF document as the parts of a Word file."""

    def __init__(self, document: RtfGroup, unknown: Callable[[str], None]) -> None:
        self._unknown, self._header = unknown, RtfHeader(document, unknown)
        self._parts: dict[str, Element | bytes] = {}
        self._section, self._has_title_page, self._note_count = etree.Element("sectPr"), False, 0
        self._main = self._add_part("officeDocument", body := etree.Element("body"), "")
        self._add_part("styles", styles_part(self._header), self._main)
        self._add_part("numbering", numbering := numbering_part(document, self._header), self._main)
        self._lists = {each.get("numId") for each in numbering.iterfind("num")}
        self._single_part = cache(lambda kind: self._add_part(kind, etree.Element(kind), self._main))
        self._convert_story(document, RtfFormatting(self._header), body, self._main)
        self._end_section(body)

    def zipped(self) -> bytes:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, part in self._parts.items():
                archive.writestr(name, part if isinstance(part, bytes) else etree.tostring(part, encoding="utf-8"))
        return buffer.getvalue()

    def _add_part(self, kind: str, content: Element | bytes, source: str) -> str:
        """Gives the part's name, which is also the id by which `source` refers to it."""
        self._parts[name := f"{kind}{len(self._parts)}"] = content
        listing = self._parts.setdefault(f"_rels/{source}.rels", etree.Element("Relationships"))
        add(listing, "Relationship", Id=name, Type=kind, Target=name)
        return name

    def _convert_story(self, group: RtfGroup, formatting: RtfFormatting, root: Element, part: str) -> None:
        context = _RtfContext(RtfStory(root, part, self._unknown), formatting.copy())
        context.formatting.apply(ControlWord("pard"))
        self._convert_items(group, context)
        if len(context.story.paragraph) or context.story.list_text:
            self._end_paragraph(context)
        context.story.container(0)

    def _convert_items(self, group: RtfGroup, context: _RtfContext, start: int = 1) -> None:
        """Skips the group's first word, unless that does more than say what the group is."""
        for is_text, items in groupby(group.items[start:], lambda item: isinstance(item, str | bytearray)):
            if is_text:
                self._add_text(text_of(items, context.formatting.decode), context)
                continue
            before = ""
            for item in items:
                if isinstance(item, ControlWord):
                    self._convert_word(item, context)
                elif isinstance(item, RtfGroup) and item.name not in words.INERT_GROUPS:
                    if (before, item.name) != ("shppict", "nonshppict"):  # one picture, again for older programs
                        self._convert_group(item, context._replace(formatting=context.formatting.copy()))
                    before = item.name

    def _add_text(self, text: str, context: _RtfContext) -> None:
        text, replaced = _NOT_TEXT.subn("\ufffd", text)
        if replaced:
            self._unknown("bytes that are no text")
        add(_add_run(context), context.text_element).text = text

    def _convert_word(self, word: ControlWord, context: _RtfContext) -> None:
        name, story, formatting = word.name, context.story, context.formatting
        if name in words.CHARACTERS:
            self._add_text(words.CHARACTERS[name], context)
        elif name in ("par", "\n", "\r"):
            self._end_paragraph(context)
        elif name in ("cell", "nestcell"):
            self._end_paragraph(context, 1 if name == "cell" else max(formatting.table_depth(), 2))
            story.end_cell()
        elif name in ("row", "nestrow"):
            story.end_row(1 if name == "row" else max(formatting.table_depth(), 2), formatting.of["row"])
        elif name == "trowd":
            story.rows[context.nested_row] = RowDefinition()
            formatting.of |= {"row": {}, "cell": {}}
        elif name == "trleft":
            story.rows[context.nested_row].edges[0] = word.value or 0
        elif name == "cellx":
            story.rows[context.nested_row].edges.append(word.value or 0)
            story.rows[context.nested_row].cells.append(formatting.of["cell"])
            formatting.of["cell"] = {}
        elif name == "chpgn":
            add(story.paragraph, "fldSimple", instr="PAGE")
        elif name == "sect" and story.part == self._main:
            if len(story.paragraph):
                self._end_paragraph(context)
            self._end_section(add(add(story.container(0), "p"), "pPr"))
        elif name in ("sectd", "titlepg"):
            self._has_title_page = name == "titlepg"
        elif name in _SETTINGS:
            settings = self._parts[self._single_part("settings")]
            add(settings, _SETTINGS[name], val=word.value or int(name == "facingp"))
        else:
            formatting.apply(word)

    def _end_paragraph(self, context: _RtfContext, depth: int = 0) -> None:
        story, formatting = context.story, context.formatting
        properties = dict(formatting.of["paragraph"])
        if value_of(properties, "numPr/numId") not in self._lists and story.list_text:
            properties.pop("numPr/numId", None)
            story.paragraph[:0] = story.list_text
        add_properties(add_properties(story.paragraph, "pPr", properties), "rPr", formatting.of["run"])
        story.end_paragraph(depth or formatting.table_depth())

    def _end_section(self, parent: Element) -> None:
        add(self._section, "titlePg", val=int(self._has_title_page))
        parent.append(self._section)
        self._section = etree.Element("sectPr")

    def _convert_group(self, group: RtfGroup, context: _RtfContext) -> None:
        name, story, formatting = group.name, context.story, context.formatting
        if header := _HEADER.fullmatch(name):
            part = self._add_part(header[1], root := etree.Element(header[1]), self._main)
            add(self._section, f"{header[1]}Reference", type=_PAGES[header[2]]).set(_RELATIONSHIP_ID, part)
            self._convert_story(group, formatting, root, part)
        elif name in ("footnote", "annotation"):
            kind = "comment" if name == "annotation" else "endnote" if "ftnalt" in group.words() else name
            self._note_count += 1
            add(_add_run(context), f"{kind}Reference", id=self._note_count)
            formatting.apply(ControlWord("plain"))
            part = self._single_part(f"{kind}s")
            self._convert_story(group, formatting, add(self._parts[part], kind, id=self._note_count), part)
        elif name == "field":
            add(add(story.paragraph, "r"), "fldChar", fldCharType="begin")
            self._convert_items(group, context)
            add(add(story.paragraph, "r"), "fldChar", fldCharType="end")
        elif name == "fldinst":
            self._convert_items(group, context._replace(text_element="instrText"))
            add(add(story.paragraph, "r"), "fldChar", fldCharType="separate")
        elif name in ("listtext", "pntext"):
            label = RtfStory(etree.Element("body"), story.part, self._unknown)
            self._convert_items(group, context._replace(story=label))
            story.list_text += [*label.root.iter("r"), *label.paragraph]
        elif name == "nesttableprops":
            self._convert_items(group, context._replace(nested_row=True))
        elif name == "upr":  # the same twice, of which the second is in Unicode
            for each in group.groups("ud"):
                self._convert_items(each, context)
        elif name in _WITH_TEXT_INSIDE:
            self._convert_drawing(group, context)
        elif name in words.SEPARATORS:
            if _has_text(group):
                self._unknown("text above the notes")
        elif group.optional and name not in ("shppict", "cs"):
            self._unknown(f"the group {name}")
            if name == "formfield" and (value := _form_value(group)):
                self._add_text(value, context._replace(text_element="t"))
        else:
            self._convert_items(group, context, start=0)

    def _convert_drawing(self, group: RtfGroup, context: _RtfContext) -> None:
        run, part = _add_run(context), context.story.part
        if group.name == "pict" and (drawing := picture_drawing(group, self._header.encoding)) is not None:
            with suppress(ValueError):
                image = self._add_part("image", bytes.fromhex(group.text()), part)
                add(drawing, "blip").set(_RELATIONSHIP_ID, image)
                run.append(drawing)
                return
        self._unknown("a drawing or an object")
        for inside in group.find(_WITH_TEXT_INSIDE[group.name]):
            self._convert_story(inside, context.formatting, add(add(run, "pict"), "txbxContent"), part)


def _add_run(context: _RtfContext) -> Element:
    parent, properties = context.story.paragraph, context.formatting.of["run"]
    for change in ("ins", "del"):
        parent = add(parent, change) if value_of(properties, change) == "1" else parent
    add_properties(run := add(parent, "r"), "rPr", properties)
    return run


def _has_text(group: RtfGroup) -> bool:
    return bool(group.text().strip()) or any(map(_has_text, group.groups()))


def _form_value(field: RtfGroup) -> str:
    values = {name: value for group in (field, *field.groups()) for name, value in group.words().items()}
    value = values.get("ffdefres", 0) if values.get("ffres", _NO_RESULT) == _NO_RESULT else values["ffres"]
    entries = dict(enumerate(each.text() for each in field.find("ffl")))
    return {1: " [x] " if value else " [ ] ", 2: entries.get(value, "")}.get(values.get("fftype", 0), "")


_RTF = OfficeFormat("application/rtf", _parse)
read, model = _RTF.read, _RTF.model
