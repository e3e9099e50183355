"""Excel files: a heading and a table for each sheet. Time and memory follow the cells in use, not the grid."""

import hashlib
import math
import re
from collections.abc import Iterator

from dedup_assets.errors import UnreadableError
from dedup_assets.formats import number_formats
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.drawingml import read_shapes
from dedup_assets.formats.ooxml import Element, Package, attribute, is_on, local_name, number, setting
from dedup_assets.formats.runs import Run, text_of_runs
from dedup_assets.records import Block, Kind, Structure

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_COLUMN = re.compile(r"[A-Z]{1,3}")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[LCRBIUESXYG])')
_SHEET_ELEMENTS = ("row", "col", "headerFooter", "drawing", "picture", "oleObject", "control")
_RANGES = ("mergeCell", "hyperlink", "conditionalFormatting", "dataValidation")
"""What they say depends on the cells that they cover."""


class _Style:
    """What a cell's format says, beyond how it looks."""

    def __init__(
        self, code: str = "General", font: Element | None = None, fill: Element | None = None, indent: int = 0
    ) -> None:
        self.code = code
        self.indent = indent
        self.shift = setting(font, "vertAlign")
        self.struck = is_on(setting(font, "strike"))
        colours = [] if fill is None else fill.findall("{*}patternFill[@patternType='solid']/{*}fgColor")
        colours += [] if font is None else font.findall("{*}color[@rgb]")
        self.colours = [sorted(each.items()) for each in colours if each.get("rgb", "")[-6:] != "000000"]


def read(data: bytes, options: ReadOptions) -> Structure:
    package = Package(data, options.limits)
    _Workbook(package).read()
    return package.structure(MEDIA_TYPE)


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._root = package.xml(package.main)
        self._since_1904 = any(is_on(each.get("date1904")) for each in self._root.iterfind("{*}workbookPr"))
        string_parts = package.related(package.main, "sharedStrings")
        self._strings = [_string(each) for part in string_parts for each in package.stream(part, "si")]
        style_parts = package.related(package.main, "styles")
        self._styles = dict(enumerate(style for part in style_parts for style in _styles(package.xml(part))))
        self._plain = _Style()
        self._behind = hashlib.sha256()
        """Of what the text does not show: formulas, digits that are rounded away, colours, indents, hidden rows."""

    def read(self) -> None:
        package = self._package
        for entry in self._root.iterfind("{*}sheets/{*}sheet"):
            name = entry.get("name", "")
            parts = [relation.target for relation in package.referred_to(package.main, entry)] or [f"for {name!r}"]
            blocks = [Block(Kind.HEADING, name), *self._sheet(parts[0]), *self._comments(parts[0])]
            self._note(entry.get("state", "visible"))
            for block in blocks:
                block.headings = (name,)
            package.blocks += blocks
        package.unseen.append(self._behind.hexdigest())

    def _note(self, *facts: object) -> None:
        self._behind.update(repr(facts).encode())

    def _sheet(self, part: str) -> Iterator[Block]:
        package, table, row = self._package, self._package.new_table(), -1
        for element in package.stream(part, *_SHEET_ELEMENTS, *_RANGES):
            name = local_name(element.tag)
            if name == "row":
                row = max(0, number(element.get("r"), row + 2) - 1)
                if level := number(element.get("outlineLevel")):
                    self._note("grouped", table, row, level)
                yield from self._row(element, table, row)
            elif name == "headerFooter":
                yield from _margins(element)
            elif name == "drawing":
                for relation in package.referred_to(part, element):
                    drawing = package.xml(relation.target)
                    yield from read_shapes(package, relation.target, drawing)
                    self._note([each.text for each in drawing.iter("{*}row", "{*}col")])
            elif name in _RANGES:
                package.note_drawing(part, element)
            else:
                package.note_references(part, element)
            if is_on(element.get("hidden")):
                self._note("hidden", table, row, element.get("min"), element.get("max"))

    def _row(self, element: Element, table: int, row: int) -> Iterator[Block]:
        column = -1
        for cell in element:
            letters = _COLUMN.match(cell.get("r", ""))
            column = _column_number(letters[0]) if letters else column + 1
            style = self._styles.get(number(cell.get("s")), self._plain)
            if style.colours or style.indent:
                self._note(table, row, column, style.colours, style.indent)
            if len(cell) and (text := self._value(cell, style)).strip():
                self._package.spend(len(text))
                if style.shift or style.struck:
                    text = text_of_runs([Run(text, style.shift, style.struck)])
                yield Block(Kind.CELL, text, cell=(table, row, column))

    def _value(self, cell: Element, style: _Style) -> str:
        parts = {local_name(child.tag): child for child in cell}
        kind, value = cell.get("t", "n"), parts["v"].text if "v" in parts else None
        if "is" in parts:
            return _string(parts["is"])
        if "f" in parts:
            self._note(cell.get("r"), parts["f"].text)
            if not value and kind != "str":  # a program wrote the file, and no spreadsheet has computed it yet
                return f"={parts['f'].text or ''}"
        if not value:
            return ""
        if kind == "s":
            if not 0 <= (index := number(value.strip(), -1)) < len(self._strings):
                raise UnreadableError("damaged", f"The text of cell {cell.get('r', '')} is missing.")
            return self._strings[index]
        if kind == "b":
            return "TRUE" if is_on(value) else "FALSE"
        return self._number(value, style) if kind == "n" else _unescaped(value)

    def _number(self, stored: str, style: _Style) -> str:
        try:
            value = float(stored)
        except ValueError:
            return stored
        if not math.isfinite(value) or (len(stored) > 15 and stored.lstrip("-").isdecimal()):
            return stored  # a program may store an account number with more digits than a float holds
        exact = number_formats.general(value)
        if style.code == "General":
            return exact
        shown = number_formats.shown(value, style.code, self._since_1904)
        self._note(exact, None if shown else style.code)
        return shown or exact

    def _comments(self, sheet: str) -> Iterator[Block]:
        # A threaded comment is repeated as an old-style one, for old programs.
        for part in self._package.related(sheet, "comments") or self._package.related(sheet, "threadedComment"):
            for comment in self._package.xml(part).iter("{*}comment", "{*}threadedComment"):
                yield Block(Kind.COMMENT, f"{comment.get('ref', '')}: {''.join(comment.itertext()).strip()}")
        for part in self._package.related(sheet, "ctrlProp"):  # the state of a check box
            self._package.unseen.append(self._package.digest_of(part))


def _styles(root: Element) -> Iterator[_Style]:
    codes = number_formats.BUILT_IN | {
        number(each.get("numFmtId")): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/{*}numFmt")
    }
    fonts, fills = (dict(enumerate(root.iterfind(path))) for path in ("{*}fonts/{*}font", "{*}fills/{*}fill"))
    for each in root.iterfind("{*}cellXfs/{*}xf"):
        font, fill = fonts.get(number(each.get("fontId"))), fills.get(number(each.get("fillId")))
        indent = number(attribute(each.find("{*}alignment"), "indent"))
        yield _Style(codes.get(number(each.get("numFmtId"))) or "General", font, fill, indent)


def _string(item: Element) -> str:
    if len(item) == 1 and local_name(item[0].tag) == "t":
        return _unescaped(item[0].text or "")
    runs = [Run(item.findtext("{*}t") or "")] + [
        Run(run.findtext("{*}t") or "", setting(run, "rPr", "vertAlign"), is_on(setting(run, "rPr", "strike")))
        for run in item.iterfind("{*}r")
    ]
    return _unescaped(text_of_runs(runs))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def _column_number(letters: str) -> int:
    count = 0
    for letter in letters:
        count = count * 26 + ord(letter) - ord("A") + 1
    return count - 1


def _margins(element: Element) -> Iterator[Block]:
    for margin in element:
        if text := _MARGIN_CODE.sub(" ", margin.text or "").strip():
            yield Block(Kind.HEADER if margin.tag.endswith("Header") else Kind.FOOTER, text)
