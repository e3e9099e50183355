"""Spells an RTF document as the parts of a Word file. Both formats state the same properties in other words."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby

from lxml import etree

from dedup_assets.formats.office.docx.properties import Properties, value_of
from dedup_assets.formats.office.ooxml import Element, is_on, number
from dedup_assets.formats.office.rtf import words
from dedup_assets.formats.office.rtf.formatting import Formatting, Tables
from dedup_assets.formats.office.rtf.lists import numbering_of, styles_of
from dedup_assets.formats.office.rtf.pictures import picture_in
from dedup_assets.formats.office.rtf.stories import RowDefinition, Story, add, properties_element
from dedup_assets.formats.office.rtf.syntax import Group, Word, joined_surrogates

_RELATION_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_HEADER = re.compile("(header|footer)([lrf]?)")
_PAGES = {"": "default", "r": "default", "l": "even", "f": "first"}
_NOT_TEXT = re.compile("[\0-\x08\x0b-\x1f\ufffd-\uffff]")
_WITH_TEXT_INSIDE = {"shp": "shptxt", "shpgrp": "shptxt", "do": "dptxbxtext", "object": "result", "pict": "shptxt"}
"""Drawings and objects, and the groups in them that hold what they show."""


@dataclass(frozen=True)
class _Place:
    story: Story
    part: str
    text_element: str = "t"
    """`instrText` within the instruction of a field."""
    nested_row: bool = False


class Conversion:
    def __init__(self, document: Group, unknown: Callable[[str], None]) -> None:
        self._unknown, self._tables = unknown, Tables(document, unknown)
        self.parts: dict[str, Element | bytes] = {
            "styles": styles_of(self._tables),
            "numbering": (numbering := numbering_of(document, self._tables)),
        }
        """By name. Without its digits, that is the kind of relation that leads to the part."""
        self.relations: dict[str, list[str]] = {"document": []}
        self._lists = {each.get("numId") for each in numbering.iterfind("num")}
        self._roots = {name: etree.Element(name) for name in ("settings", "footnotes", "endnotes", "comments")}
        self._section = etree.Element("sectPr")
        self._has_title_page = False
        self._count = 0
        body = self.parts["document"] = etree.Element("body")
        self._story(document, Formatting(self._tables), body, "document")
        body.append(self._ended_section())
        self.parts |= {name: root for name, root in self._roots.items() if len(root)}
        self.relations["document"] += [each for each in self.parts if each.isalpha() and each != "document"]

    def _story(self, group: Group, formatting: Formatting, root: Element, part: str) -> None:
        place, formatting = _Place(Story(root), part), formatting.copy()
        formatting.apply(Word("pard"))
        self._items(group, formatting, place, named=True)
        if len(place.story.paragraph) or place.story.list_text:
            self._end_paragraph(formatting, place)
        place.story.container(0)
        if not place.story.well_formed:
            self._unknown("a table whose rows are not defined")

    def _items(self, group: Group, formatting: Formatting, place: _Place, *, named: bool = False) -> None:
        """A `named` group's first word says only what it is."""
        for is_text, items in groupby(group.items[named:], lambda item: isinstance(item, str | bytearray)):
            if is_text:
                pieces = (formatting.decoded(each) if isinstance(each, bytearray) else str(each) for each in items)
                self._text(joined_surrogates("".join(pieces)), formatting, place)
                continue
            before = ""
            for item in items:
                if isinstance(item, Word):
                    self._word(item, formatting, place)
                elif isinstance(item, Group) and item.name not in words.INERT_GROUPS:
                    if (before, item.name) != ("shppict", "nonshppict"):  # one picture, again for older programs
                        self._group(item, formatting.copy(), place)
                    before = item.name

    def _text(self, text: str, formatting: Formatting, place: _Place) -> None:
        text, replaced = _NOT_TEXT.subn("\ufffd", text)
        if replaced:
            self._unknown("bytes that are no text")
        add(self._run(formatting, place), place.text_element).text = text

    def _run(self, formatting: Formatting, place: _Place) -> Element:
        parent, stated = place.story.paragraph, formatting.stated["run"]
        for change in ("ins", "del"):
            parent = add(parent, change) if change in stated and is_on(value_of(stated, change)) else parent
        run = add(parent, "r")
        run.append(properties_element("rPr", stated))
        return run

    def _word(self, word: Word, formatting: Formatting, place: _Place) -> None:
        name, story = word.name, place.story
        if name in words.CHARACTERS:
            self._text(words.CHARACTERS[name], formatting, place)
        elif name in ("par", "\n", "\r"):
            self._end_paragraph(formatting, place)
        elif name in ("cell", "nestcell"):
            self._end_paragraph(formatting, place, 1 if name == "cell" else max(_depth(formatting), 2))
            story.end_cell()
        elif name in ("row", "nestrow"):
            story.end_row(1 if name == "row" else max(_depth(formatting), 2), formatting.stated["row"])
        elif name == "trowd":
            story.rows[place.nested_row] = RowDefinition()
            formatting.stated |= {"row": {}, "cell": {}}
        elif name == "trleft":
            story.rows[place.nested_row].left = word.value or 0
        elif name == "cellx":
            story.rows[place.nested_row].cells.append((word.value or 0, formatting.stated["cell"]))
            formatting.stated["cell"] = {}
        elif name == "chpgn":
            add(story.paragraph, "fldSimple", instr="PAGE")
        elif name == "sect" and place.part == "document":
            if len(story.paragraph):
                self._end_paragraph(formatting, place)
            add(add(story.container(0), "p"), "pPr").append(self._ended_section())
        elif name in ("sectd", "titlepg"):
            self._has_title_page = name == "titlepg"
        elif name == "facingp":
            add(self._roots["settings"], "evenAndOddHeaders")
        elif name == "deftab":
            add(self._roots["settings"], "defaultTabStop", val=word.value or 0)
        else:
            formatting.apply(word)

    def _end_paragraph(self, formatting: Formatting, place: _Place, depth: int | None = None) -> None:
        stated: Properties = {
            k: each for k, each in formatting.stated["paragraph"].items() if k not in ("depth", "intbl")
        }
        if value_of(stated, "numPr/numId") not in self._lists and place.story.list_text:
            stated.pop("numPr/numId", None)
            place.story.paragraph[:0] = place.story.list_text
        properties = properties_element("pPr", stated)
        properties.append(properties_element("rPr", formatting.stated["run"]))
        place.story.end_paragraph(_depth(formatting) if depth is None else depth, properties)

    def _ended_section(self) -> Element:
        section, self._section = self._section, etree.Element("sectPr")
        add(section, "titlePg", val=int(self._has_title_page))
        return section

    def _group(self, group: Group, formatting: Formatting, place: _Place) -> None:
        name = group.name
        if header := _HEADER.fullmatch(name):
            root = etree.Element(header[1])
            part = self._part(header[1], root, "document")
            add(self._section, f"{header[1]}Reference", type=_PAGES[header[2]]).set(_RELATION_ID, part)
            self._story(group, formatting, root, part)
        elif name in ("footnote", "annotation"):
            kind = "comment" if name == "annotation" else "endnote" if "ftnalt" in group.words() else name
            self._count += 1
            add(self._run(formatting, place), f"{kind}Reference", id=self._count)
            formatting.apply(Word("plain"))
            self._story(group, formatting, add(self._roots[f"{kind}s"], kind, id=self._count), f"{kind}s")
        elif name == "field":
            self._field_character("begin", place)
            self._items(group, formatting, place, named=True)
            self._field_character("end", place)
        elif name == "fldinst":
            self._items(group, formatting, replace(place, text_element="instrText"), named=True)
            self._field_character("separate", place)
        elif name in ("listtext", "pntext"):
            label = Story(etree.Element("body"))
            self._items(group, formatting, replace(place, story=label), named=True)
            place.story.list_text += [*label.root.iter("r"), *label.paragraph]
        elif name == "nesttableprops":
            self._items(group, formatting, replace(place, nested_row=True), named=True)
        elif name == "upr":  # the same twice, of which the second is in Unicode
            for each in group.groups("ud"):
                self._items(each, formatting, place)
        elif name in _WITH_TEXT_INSIDE:
            self._drawing(group, formatting, place)
        elif name in words.SEPARATORS:
            if _has_text(group):
                self._unknown("text above the notes")
        elif group.optional and name not in ("shppict", "cs"):
            self._unknown(f"the group {name}")
            if name == "formfield" and (value := _form_value(group)):
                self._text(value, formatting, replace(place, text_element="t"))
        else:
            self._items(group, formatting, place)

    def _field_character(self, kind: str, place: _Place) -> None:
        add(add(place.story.paragraph, "r"), "fldChar", fldCharType=kind)

    def _drawing(self, group: Group, formatting: Formatting, place: _Place) -> None:
        run = self._run(formatting, place)
        if group.name in ("pict", "shp") and (picture := picture_in(group, self._tables.encoding)):
            picture.drawing[-1].set(_RELATION_ID, self._part("image", picture.data, place.part))
            run.append(picture.drawing)
            return
        self._unknown("a drawing or an object")
        for inside in group.find(_WITH_TEXT_INSIDE[group.name]):
            self._story(inside, formatting, add(add(run, "pict"), "txbxContent"), place.part)

    def _part(self, kind: str, content: Element | bytes, source: str) -> str:
        name = f"{kind}{len(self.parts)}"
        self.parts[name] = content
        self.relations.setdefault(source, []).append(name)
        return name


def _depth(formatting: Formatting) -> int:
    """In how many tables the paragraph is."""
    stated = formatting.stated["paragraph"]
    return max(number(value_of(stated, "depth")), int("intbl" in stated))


def _has_text(group: Group) -> bool:
    return bool(group.text().strip()) or any(map(_has_text, group.groups()))


def _form_value(field: Group) -> str:
    stated = {name: value or 0 for group in (field, *field.groups()) for name, value in group.words().items()}
    unset = 25
    value = stated.get("ffdefres", 0) if stated.get("ffres", unset) == unset else stated["ffres"]
    entries = dict(enumerate(each.text() for each in field.find("ffl")))
    return {1: " [x] " if value else " [ ] ", 2: entries.get(value, "")}.get(stated.get("fftype", 0), "")
