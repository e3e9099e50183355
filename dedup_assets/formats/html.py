"""Web pages: paragraphs, headings and table cells, with navigation, headers and footers marked as such."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dedup_assets.formats.base import HANG, LIST_STEP, Outline, digest, nested_in, spanning
from dedup_assets.formats.emphasis import BOLD, LINK, Mark
from dedup_assets.formats.html_marks import LINE_BREAK, PICTURE, spell_out, whole_number
from dedup_assets.formats.html_scripts import is_filled_by_script, scripted_content
from dedup_assets.formats.html_styles import NAVIGATION, styles_of
from dedup_assets.records import Block, Kind, Structure

SHELL_CHARACTERS = 250
"""A page with scripts and less text of its own than this is taken to get its content from them."""

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_KINDS = {"li": Kind.LIST_ITEM, "pre": Kind.CODE, "textarea": Kind.FIELD} | dict.fromkeys(_HEADINGS, Kind.HEADING)
_BLOCKS = (
    "address, article, aside, blockquote, button, caption, center, dd, details, dialog, div, dl, dt, fieldset, "
    "figcaption, figure, footer, form, header, hr, legend, main, menu, nav, noscript, ol, p, section, summary, "
    "table, td, th, tr, ul, " + ", ".join(_KINDS)
)
_FURNITURE = {
    Kind.HEADER: "header:not(article *, main *, section *, [role=main] *), [role=banner], div#header",
    Kind.FOOTER: "footer:not(article *, blockquote *), [role=contentinfo], div#footer, div.footer",
    Kind.NAVIGATION: NAVIGATION,
}
_INDENTING = ("ul", "ol", "menu", "dd", "blockquote")
_CHANGING_PLACE = frozenset(("table", "tr", "td", "th", *_INDENTING, *_KINDS))
_MAX_SPAN = 1000
_MAX_MARKS = 50_000
_BOLD = "b, strong, [style*=bold], [style*='weight:700'], [style*='weight: 700']"


def read_text(markup: str) -> Structure:
    page = LexborHTMLParser(markup.replace(PICTURE, "\ufffd"))
    title = " ".join(node.text().split()) if (node := page.css_first("head > title")) else ""
    may_be_shell = page.css_first("script, meta[http-equiv=refresh i]") is not None
    is_shell = is_filled_by_script(page)
    unseen = scripted_content(page) + spell_out(page)
    walk = _Walk(page)
    if may_be_shell and not is_shell:
        own_text = sum(len(block.text) for block in walk.blocks if block.kind not in _FURNITURE)
        stand_in = sum(len(node.text()) for node in page.css("noscript:not(noscript *)"))
        is_shell = own_text - stand_in < SHELL_CHARACTERS
    if is_shell:
        unseen.append(f"shell {digest(markup)}")
    return Structure(media_type="text/html", blocks=walk.blocks, title=title, unseen=unseen + walk.unseen, plain=False)


def blocks_of(markup: str) -> list[Block]:
    return read_text(markup).blocks


def emphasised(markup: str) -> Iterator[str | Mark]:
    page = LexborHTMLParser(markup)
    styles = islice(styles_of(page), _MAX_MARKS)
    marks = {
        node.mem_id: [Mark("colour", value)]
        for effect, node, value, _ in styles
        if effect == "coloured" and value != "white"
    }
    for mark, query in ((BOLD, _BOLD), (LINK, "a[href]")):
        for node in page.css(query):
            marks.setdefault(node.mem_id, []).append(mark)
    for node in page.body.traverse(include_text=True) if page.body else ():
        yield from marks.get(node.mem_id, ())
        if node.is_text_node and node.parent and node.parent.tag not in ("script", "style"):
            yield node.text()


class _Table:
    """Gives each cell the column in which it is shown, whatever its neighbours span."""

    def __init__(self, number: int) -> None:
        self._number = number
        self._row = -1
        self._column = 0
        self._taken: dict[int, tuple[int, int]] = {}
        """For a cell that spans rows, by its first column: its last row, and the column after it."""

    def next_row(self) -> None:
        self._row += 1
        self._column = 0

    def place(self, columns: int, rows: int) -> tuple[int, int, int]:
        while (above := self._taken.get(self._column)) and above[0] >= self._row:
            self._column = above[1]
        column = self._column
        self._column += min(columns, _MAX_SPAN)
        if rows > 1:
            self._taken[column] = (self._row + rows - 1, self._column)
        return self._number, self._row, column


class _Place(NamedTuple):
    """What the elements around a piece of text say about it."""

    kind: Kind = Kind.PARAGRAPH
    level: int = 0
    table: _Table | None = None
    cell: tuple[int, int, int] | None = None
    indent: int = 0


class _Walk:
    """Goes through the page once. Only elements that hold blocks are entered; the parser gives the text of others."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self.blocks: list[Block] = []
        self.unseen: list[str] = []
        self._outline = Outline()
        self._tables = 0
        self._pieces: list[str] = []
        self._item: LexborNode | None = None
        """The list item whose first block is still to come."""
        self._furniture = {node.mem_id: kind for kind, query in _FURNITURE.items() for node in page.css(query)}
        elements = page.css(_BLOCKS)
        self._elements = {node.mem_id for node in elements}
        self._holders = _ancestors(elements)
        if page.body:
            self._walk(page.body)

    def _walk(self, body: LexborNode) -> None:
        # A stack, because pages nest deeper than Python may recurse.
        stack: list[tuple[LexborNode, Iterator[LexborNode], _Place]] = [(body, body.iter(include_text=True), _Place())]
        while stack:
            holder, children, place = stack[-1]
            for node in children:
                identity = node.mem_id
                if identity in self._holders:
                    self._flush(place)
                    stack.append((node, node.iter(include_text=True), self._enter(node, place)))
                    break
                if identity in self._elements:
                    self._flush(place)
                    self._add(node.text(), self._enter(node, place))
                    self._leave(node)
                elif not node.is_comment_node:
                    self._pieces.append(node.text())
            else:
                self._flush(place)
                self._leave(holder)
                stack.pop()

    def _enter(self, node: LexborNode, place: _Place) -> _Place:
        tag = node.tag or ""
        if tag not in _CHANGING_PLACE and node.mem_id not in self._furniture:
            return place
        kind, level, table, cell, indent = place
        if tag == "table":
            self.unseen += nested_in(cell)
            table, cell = _Table(self._tables), None
            self._tables += 1
        elif tag == "tr" and table:
            table.next_row()
        elif tag in ("td", "th") and table:
            columns, rows = whole_number(node, "colspan", 1) or 1, whole_number(node, "rowspan", 1) or 1
            kind, level, cell = kind if kind in _FURNITURE else Kind.CELL, 0, table.place(columns, rows)
            self.unseen += spanning(cell, columns, rows)
        elif tag in _INDENTING:
            indent += LIST_STEP
        elif tag in _KINDS and kind not in _FURNITURE:
            kind, level = _KINDS[tag], _HEADINGS.get(tag, 0)
        if tag == "li":
            self._item = node
        if node.mem_id in self._furniture:
            kind, level = self._furniture[node.mem_id], 0
        return _Place(kind, level, table, cell, indent)

    def _leave(self, node: LexborNode) -> None:
        if self._item is node:
            self._item = None

    def _flush(self, place: _Place) -> None:
        if self._pieces:
            self._add("".join(self._pieces), place)
            self._pieces.clear()

    def _add(self, text: str, place: _Place) -> None:
        if PICTURE in text:
            # A tick drawn as a picture means nothing without its place.
            offsets = [len("".join(piece.split())) for piece in text.split(PICTURE)]
            self.unseen.append(f"pictures at {len(self.blocks)} {place.cell} {offsets}")
            text = text.replace(PICTURE, "")
        if not text or text.isspace():
            return
        text = text.replace(LINE_BREAK, "\n") if place.kind is Kind.CODE else _as_shown(text)
        if place.level:
            self._outline.enter(place.level, text)
        block = Block(place.kind, text, 0, (), self._outline.path, place.cell, (), place.indent)
        if item := self._item:
            block.indent -= HANG
            block.bullet = item.parent is None or item.parent.tag != "ol"
            self._item = None
        self.blocks.append(block)


def _as_shown(text: str) -> str:
    """A browser shows any run of white space as one space, and breaks a line only where it is told to."""
    if LINE_BREAK not in text:
        return " ".join(text.split())
    return "\n".join(" ".join(line.split()) for line in text.split(LINE_BREAK)).strip()


def _ancestors(nodes: list[LexborNode]) -> set[int]:
    found: set[int] = set()
    for node in nodes:
        parent = node.parent
        while parent is not None and parent.mem_id not in found:
            found.add(parent.mem_id)
            parent = parent.parent
    return found
