"""What stands within a Word paragraph: runs, links, fields, references to notes, and drawings."""

from typing import NamedTuple

from dedup_assets.formats.office.docx.pictures import plain_picture
from dedup_assets.formats.office.docx.styles import DocxStyles, StyleIds
from dedup_assets.formats.office.fields import Footnotes, field_runs, with_link
from dedup_assets.formats.office.xml import (
    Element,
    attribute,
    child_value,
    children,
    find_all,
    is_on,
    outermost,
    to_int,
)
from dedup_assets.formats.writer import TextRun
from dedup_assets.records import Kind

NoteId = tuple[str, str]
"""`footnote` or `endnote`, and its id."""

MAX_FIELD_DEPTH = 20
TRACKED = "tracked change"
"""The mark by which a run tells which of the `CHANGES` it belongs to."""
CHANGES = {"ins": Kind.INSERTED, "moveTo": Kind.INSERTED, "del": Kind.DELETED, "moveFrom": Kind.DELETED}
DRAWINGS = ("drawing", "pict", "object", "contentPart", "oMath")
INERT_ELEMENTS = {"bookmarkStart", "bookmarkEnd", "proofErr", "lastRenderedPageBreak", "permStart", "permEnd"}
INERT_ELEMENTS |= {"softHyphen", "footnoteRef", "endnoteRef", "pPr", "rPr", "tcPr", "sectPr", "sdtEndPr", "smartTagPr"}
"""Properties are checked where they are applied."""

_OF_A_PLAIN_CONTROL = {"id", "rPr", "docPartObj", "placeholder", "text", "richText", "lock", "appearance"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


class _OpenField(NamedTuple):
    instruction: list[str]
    runs: list[TextRun]
    """Those of the paragraph in which it begins."""
    start: int


def unknown_wrapper(name: str, element: Element) -> str:
    """Names an element, unless it adds nothing to what it holds."""
    is_plain_control = name == "sdtPr" and dict(children(element)).keys() <= _OF_A_PLAIN_CONTROL
    return "" if is_plain_control or name in ("body", "sdt", "sdtContent", "smartTag") else f"the element {name}"


class RunReader:
    """Reads the paragraphs of the body, a header or a note. A field may run over several of them."""

    def __init__(self, part: str, styles: DocxStyles, notes: Footnotes[NoteId]) -> None:
        self.part, self._styles, self._notes = part, styles, notes
        self._package, self._unknown = styles.package, styles.unknown
        self.open_fields: list[_OpenField] = []
        self._runs: list[TextRun] = []
        self._text_boxes: list[Element] = []

    def read(self, paragraph: Element, ids: StyleIds) -> tuple[list[TextRun], list[Element]]:
        """The runs of a paragraph, and the text boxes that are anchored in it."""
        self._runs, self._text_boxes = [], []
        self._read_children(paragraph, ids)
        return self._runs, self._text_boxes

    def _read_children(self, parent: Element, ids: StyleIds) -> None:
        for name, element in children(parent):
            if name == "r":
                self._read_run(element, ids)
            elif name not in INERT_ELEMENTS:
                self._read_wrapper(name, element, ids)

    def _read_wrapper(self, name: str, element: Element, ids: StyleIds) -> None:
        runs, start = self._runs, len(self._runs)
        if name not in ("hyperlink", "fldSimple"):
            self._unknown(unknown_wrapper(name, element))
        if name in DRAWINGS:
            runs.append(TextRun("".join(element.itertext("{*}t", with_tail=False))))
        elif not name.endswith("Pr"):
            self._read_children(element, ids)
        if name in CHANGES:
            runs[start:] = [run._replace(marks={TRACKED: name, **run.marks}) for run in runs[start:]]
        elif name == "fldSimple":
            self._end_field(_OpenField([attribute(element, "instr")], runs, start))
        elif name == "hyperlink":
            if attribute(element, "tooltip") or attribute(element, "docLocation"):
                self._unknown("a tooltip")
            for link in self._package.referred_to(self.part, element):
                address = "#".join(filter(None, (link.target, attribute(element, "anchor"))))
                runs[start:] = with_link(runs[start:], address)

    def _read_run(self, run: Element, ids: StyleIds) -> None:
        marks, capitals = self._styles.run_format(run, ids)
        for name, element in children(run):
            if name in ("t", "delText") or name in _CHARACTERS:
                if text := _CHARACTERS.get(name) or element.text:
                    self._runs.append(TextRun(text.upper() if capitals else text, marks))
            elif name in ("footnoteReference", "endnoteReference"):
                self._runs.append(self._notes.reference((name.removesuffix("Reference"), attribute(element, "id"))))
            elif name == "drawing" and (picture := plain_picture(element, self._package, self.part)):
                self._runs.append(picture)
            elif name == "instrText" and self.open_fields:
                self.open_fields[-1].instruction.append(element.text or "")
            elif name == "fldChar" and element.find("{*}ffData") is None:
                self._read_field_character(attribute(element, "fldCharType"))
            elif name not in INERT_ELEMENTS:
                self._read_unknown(name, element, ids)

    def _read_field_character(self, kind: str) -> None:
        fields = self.open_fields
        if kind == "begin" and len(fields) >= MAX_FIELD_DEPTH:
            self._unknown("fields within fields")
        elif kind == "begin":
            fields.append(_OpenField([], self._runs, len(self._runs)))
        elif kind == "separate" and fields and (fields[-1].runs is not self._runs or self._runs[fields[-1].start :]):
            self._unknown("text within the instruction of a field")
        elif kind == "end" and fields:
            self._end_field(fields.pop())

    def _end_field(self, field: _OpenField) -> None:
        instruction, in_one_paragraph = "".join(field.instruction), field.runs is self._runs
        runs = field_runs(instruction, field.runs[field.start :] if in_one_paragraph else [])
        if runs is None or (not in_one_paragraph and instruction.split()[0] != "TOC"):
            self._unknown(f"the field {instruction.strip()[:40]}")
        elif in_one_paragraph:
            field.runs[field.start :] = runs

    def _read_unknown(self, name: str, element: Element, ids: StyleIds) -> None:
        """Reports an element of a run as unknown, and hands on whatever text it has."""
        self._unknown(f"the element {name}")
        if name in DRAWINGS:
            self._text_boxes += outermost(element, "txbxContent")
        elif name == "ruby":
            self._read_children(element, ids)
        elif name == "sym":  # a place in a symbol font, such as a tick, which has no meaning in Unicode
            self._runs.append(TextRun(f"[{attribute(element, 'font')} {attribute(element, 'char')}]"))
        elif name in ("fldChar", "ptab"):
            self._runs.append(TextRun(_form_value(element) or " "))


def _form_value(field: Element) -> str:
    for box in find_all([field], "ffData/checkBox"):
        return " [x] " if is_on(child_value(box, "checked") or child_value(box, "default")) else " [ ] "
    chosen = to_int(child_value(field, "ffData/ddList/result") or child_value(field, "ffData/ddList/default"))
    return attribute(dict(enumerate(find_all([field], "ffData/ddList/listEntry"))).get(chosen), "val")
