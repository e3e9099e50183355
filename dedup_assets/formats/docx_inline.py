"""What stands within a Word paragraph: runs, links, fields, references to notes, and drawings."""

from typing import NamedTuple

from dedup_assets.formats import docx_marks
from dedup_assets.formats.docx_pictures import picture_in
from dedup_assets.formats.docx_styles import Properties, Styles, properties_of, value_of
from dedup_assets.formats.fields import field_runs, linked
from dedup_assets.formats.ooxml import (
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
from dedup_assets.formats.writer import Run, Writer

DRAWINGS = ("drawing", "pict", "object", "contentPart", "oMath")
INERT_ELEMENTS = frozenset(
    ["bookmarkStart", "bookmarkEnd", "proofErr", "lastRenderedPageBreak", "permStart", "permEnd", "softHyphen", "pPr", "rPr", "tcPr", "sectPr", "sdtEndPr", "smartTagPr"]
)
"""Properties are checked where they are applied."""

_WRAPPERS = ("body", "sdt", "sdtContent", "smartTag", "hyperlink", "fldSimple")
_OF_A_PLAIN_CONTROL = {"id", "rPr", "docPartObj", "placeholder", "text", "richText", "lock", "appearance"}
_CHANGES = ("ins", "del", "moveTo", "moveFrom")
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


class Line(NamedTuple):
    runs: list[tuple[str | None, Run]]
    """Each with the kind of tracked change that it belongs to."""
    text_boxes: list[Element]


class Notes:
    """Numbers notes as the text refers to them, since saving may change their ids."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str | None], int] = {}

    def label(self, kind: str, element: Element | None) -> str:
        return f"[{self._numbers.setdefault((kind, attribute(element, 'id')), len(self._numbers) + 1)}]"


class _Field(NamedTuple):
    instruction: list[str]
    line: Line
    start: int


class Inline:
    """Reads the paragraphs of one part."""

    def __init__(self, package: Package, part: str, styles: Styles, notes: Notes, writer: Writer) -> None:
        self._package, self._part, self._styles, self._notes, self._writer = package, part, styles, notes, writer
        self._fields: list[_Field] = []

    def read(self, paragraph: Element, inherited: Properties) -> Line:
        line = Line([], [])
        self._children(paragraph, line, inherited, None)
        if paragraph.find("{*}pPr/{*}rPr/{*}del") is not None or paragraph.find("{*}pPr/{*}rPr/{*}ins") is not None:
            self._writer.unknown("a tracked change")
        return line

    def check_wrapper(self, name: str, element: Element) -> None:
        plain_control = name == "sdtPr" and {local_name(each.tag) for each in element} <= _OF_A_PLAIN_CONTROL
        if name not in _WRAPPERS and not plain_control:
            self._writer.unknown(f"the element {name}")

    def _children(self, parent: Element, line: Line, inherited: Properties, change: str | None) -> None:
        for name, element in children(parent):
            if name == "r":
                self._run(element, line, inherited, change)
            elif name not in INERT_ELEMENTS:
                self.check_wrapper(name, element)
                start = len(line.runs)
                if name in DRAWINGS:
                    line.runs.append((change, Run("".join(element.itertext("{*}t", with_tail=False)))))
                elif not name.endswith("Pr"):
                    self._children(element, line, inherited, name if name in _CHANGES else change)
                if name == "fldSimple":
                    self._end_field(_Field([attribute(element, "instr") or ""], line, start), line)
                elif name == "hyperlink":
                    self._link(element, line, start)

    def _link(self, element: Element, line: Line, start: int) -> None:
        if attribute(element, "tooltip"):
            self._writer.unknown("a tooltip")
        for relation in self._package.referred_to(self._part, element):
            address = "#".join(filter(None, (relation.target, attribute(element, "anchor"))))
            _replace_runs(line, start, linked([run for _, run in line.runs[start:]], address))

    def _end_field(self, field: _Field, line: Line) -> None:
        instruction, on_one_line = "".join(field.instruction), field.line is line
        result = [run for _, run in line.runs[field.start :]] if on_one_line else []
        runs = field_runs(instruction, result)
        if runs is None or ("HYPERLINK" in instruction and not on_one_line):
            self._writer.unknown(f"the field {instruction.strip()[:40]}")
        elif on_one_line:
            _replace_runs(line, field.start, runs)

    def _run(self, run: Element, line: Line, inherited: Properties, change: str | None) -> None:
        properties = self._styles.of_run(inherited, properties_of(run, "rPr"))
        for name in docx_marks.unknown_in(properties):
            self._writer.unknown(f"the property {name}")
        marks, capitals = (
            docx_marks.run_marks(properties, self._styles.theme_fonts),
            is_on(value_of(properties, "caps")),
        )
        for name, element in children(run):
            if name in ("t", "delText") or name in _CHARACTERS:
                text = _CHARACTERS.get(name) or element.text or ""
                line.runs.extend([(change, Run(text.upper() if capitals else text, marks))] * bool(text))
            elif name in ("footnoteReference", "endnoteReference"):
                line.runs.append((change, Run(self._notes.label(name[:3], element))))
            elif name in ("footnoteRef", "endnoteRef"):
                note = next(element.iterancestors("{*}footnote", "{*}endnote"), None)
                line.runs.append((change, Run(self._notes.label(name[:3], note) + " ")))
            elif name == "drawing" and (picture := picture_in(element, self._package, self._part)):
                line.runs.append((change, picture))
            elif name == "instrText" and self._fields:
                self._fields[-1].instruction.append(element.text or "")
            elif name == "fldChar" and element.find("{*}ffData") is None:
                self._field_character(attribute(element, "fldCharType"), line)
            elif name not in INERT_ELEMENTS:
                self._writer.unknown(f"the element {name}")
                self._unknown_in_run(name, element, line, inherited, change)

    def _field_character(self, kind: str | None, line: Line) -> None:
        if kind == "begin":
            self._fields.append(_Field([], line, len(line.runs)))
        elif kind == "end" and self._fields:
            self._end_field(self._fields.pop(), line)

    def _unknown_in_run(
        self, name: str, element: Element, line: Line, inherited: Properties, change: str | None
    ) -> None:
        """Whatever text it has is handed on."""
        if name in DRAWINGS:
            line.text_boxes.extend(nearest(element, "txbxContent"))
        elif name == "ruby":
            self._children(element, line, inherited, change)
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
