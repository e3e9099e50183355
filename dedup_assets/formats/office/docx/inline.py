"""What stands within a Word paragraph: runs, links, fields, references to notes, and drawings."""

from typing import NamedTuple

from dedup_assets.formats.office.docx.pictures import picture_in
from dedup_assets.formats.office.docx.styles import Styles, TextStyle
from dedup_assets.formats.office.fields import field_runs, linked
from dedup_assets.formats.office.marks import names
from dedup_assets.formats.office.notes import Notes
from dedup_assets.formats.office.ooxml import (
    Element,
    Package,
    attribute,
    children,
    is_on,
    local_name,
    nearest,
    number,
    setting,
)
from dedup_assets.formats.writer import Run

NoteId = tuple[str, str]
"""`footnote` or `endnote`, and its id."""

MAX_FIELD_DEPTH = 20
DRAWINGS = ("drawing", "pict", "object", "contentPart", "oMath")
INERT_ELEMENTS = names(
    "bookmarkStart bookmarkEnd proofErr lastRenderedPageBreak permStart permEnd softHyphen "
    "pPr rPr tcPr sectPr sdtEndPr smartTagPr footnoteRef endnoteRef"
)
"""Properties are checked where they are applied."""

_WRAPPERS = ("body", "sdt", "sdtContent", "smartTag")
_OF_A_PLAIN_CONTROL = {"id", "rPr", "docPartObj", "placeholder", "text", "richText", "lock", "appearance"}
_CHANGES = ("ins", "del", "moveTo", "moveFrom")
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


class Line(NamedTuple):
    runs: list[tuple[str | None, Run]]
    """Each with the kind of tracked change that it belongs to."""
    text_boxes: list[Element]


class _Field(NamedTuple):
    instruction: list[str]
    line: Line
    start: int


def is_plain_wrapper(name: str, element: Element) -> bool:
    """Whether it adds nothing to what it holds."""
    return name in _WRAPPERS or (name == "sdtPr" and {local_name(e.tag) for e in element} <= _OF_A_PLAIN_CONTROL)


class Inline:
    """Reads the paragraphs of the body, a header or a note."""

    def __init__(self, package: Package, part: str, styles: Styles, notes: Notes[NoteId]) -> None:
        self._package, self.part, self._styles, self._notes = package, part, styles, notes
        self._unknown = styles.unknown
        self._fields: list[_Field] = []

    def read(self, paragraph: Element, style: TextStyle) -> Line:
        line = Line([], [])
        self._children(paragraph, line, style, None)
        return line

    def finish(self) -> None:
        if self._fields:
            self._unknown("a field without an end")

    def _children(self, parent: Element, line: Line, style: TextStyle, change: str | None) -> None:
        for name, element in children(parent):
            if name == "r":
                self._run(element, line, style, change)
            elif name not in INERT_ELEMENTS:
                if name not in ("hyperlink", "fldSimple") and not is_plain_wrapper(name, element):
                    self._unknown(f"the element {name}")
                start = len(line.runs)
                if name in DRAWINGS:
                    line.runs.append((change, Run("".join(element.itertext("{*}t", with_tail=False)))))
                elif not name.endswith("Pr"):
                    self._children(element, line, style, name if name in _CHANGES else change)
                if name == "fldSimple":
                    self._end_field(_Field([attribute(element, "instr") or ""], line, start), line)
                elif name == "hyperlink":
                    self._link(element, line, start)

    def _link(self, element: Element, line: Line, start: int) -> None:
        if attribute(element, "tooltip") or attribute(element, "docLocation"):
            self._unknown("a tooltip")
        for relation in self._package.referred_to(self.part, element):
            address = "#".join(filter(None, (relation.target, attribute(element, "anchor"))))
            _replace_runs(line, start, linked([run for _, run in line.runs[start:]], address))

    def _end_field(self, field: _Field, line: Line) -> None:
        instruction, on_one_line = "".join(field.instruction), field.line is line
        result = [run for _, run in line.runs[field.start :]] if on_one_line else []
        runs = field_runs(instruction, result)
        if runs is None or (not on_one_line and instruction.split()[0] != "TOC"):
            self._unknown(f"the field {instruction.strip()[:40]}")
        elif on_one_line:
            _replace_runs(line, field.start, runs)

    def _run(self, run: Element, line: Line, style: TextStyle, change: str | None) -> None:
        marks, capitals = self._styles.setting_of(run, style)
        for name, element in children(run):
            if name in ("t", "delText") or name in _CHARACTERS:
                text = _CHARACTERS.get(name) or element.text or ""
                line.runs.extend([(change, Run(text.upper() if capitals else text, marks))] * bool(text))
            elif name in ("footnoteReference", "endnoteReference"):
                note = name.removesuffix("Reference"), attribute(element, "id") or ""
                line.runs.append((change, self._notes.reference(note)))
            elif name == "drawing" and (picture := picture_in(element, self._package, self.part)):
                line.runs.append((change, picture))
            elif name == "instrText" and self._fields:
                self._fields[-1].instruction.append(element.text or "")
            elif name == "fldChar" and element.find("{*}ffData") is None:
                self._field_character(attribute(element, "fldCharType"), line)
            elif name not in INERT_ELEMENTS:
                self._unknown(f"the element {name}")
                self._unknown_in_run(name, element, line, style, change)

    def _field_character(self, kind: str | None, line: Line) -> None:
        if kind == "begin" and len(self._fields) >= MAX_FIELD_DEPTH:
            self._unknown("fields within fields")
        elif kind == "begin":
            self._fields.append(_Field([], line, len(line.runs)))
        elif kind == "separate" and self._fields:
            if self._fields[-1].line is not line or self._fields[-1].start < len(line.runs):
                self._unknown("text within the instruction of a field")
        elif kind == "end" and self._fields:
            self._end_field(self._fields.pop(), line)

    def _unknown_in_run(self, name: str, element: Element, line: Line, style: TextStyle, change: str | None) -> None:
        """Whatever text it has is handed on."""
        if name in DRAWINGS:
            line.text_boxes.extend(nearest(element, "txbxContent"))
        elif name == "ruby":
            self._children(element, line, style, change)
        elif name == "sym":  # a place in a symbol font, such as a tick, which has no meaning in Unicode
            line.runs.append((change, Run(f"[{attribute(element, 'font')} {attribute(element, 'char')}]")))
        elif name in ("fldChar", "ptab"):
            line.runs.append((change, Run(_form_value(element) or " ")))


def _replace_runs(line: Line, start: int, runs: list[Run]) -> None:
    changes = [change for change, _ in line.runs[start:]]
    line.runs[start:] = zip(changes if len(changes) == len(runs) else [None] * len(runs), runs, strict=True)


def _form_value(field: Element) -> str:
    if (box := field.find("{*}ffData/{*}checkBox")) is not None:
        return " [x] " if is_on(setting(box, "checked") or setting(box, "default")) else " [ ] "
    if (choices := field.find("{*}ffData/{*}ddList")) is not None:
        entries = dict(enumerate(choices.iterfind("{*}listEntry")))
        return attribute(entries.get(number(setting(choices, "result") or setting(choices, "default")))) or ""
    return ""
