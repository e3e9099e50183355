"""Turns markup into paragraphs, headings and table cells, with navigation, headers and footers marked as such."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dedup_assets.formats.base import HANGING_INDENT, LIST_INDENT, Outline
from dedup_assets.formats.html.spelling import LINE_BREAK, whole_number
from dedup_assets.formats.writer import NO_MARKS, Marks
from dedup_assets.records import Block, Kind

NAVIGATION = (
    "nav, [role=navigation], [role=search], [role=menu], [role=menubar], div#nav, div#navigation, "
    "div.navigation, div.navbar, div.navheader, div.navfooter, div.breadcrumbs"
)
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
FURNITURE_KINDS = frozenset(_FURNITURE)
_INDENTING = ("ul", "ol", "menu", "dd", "blockquote")
_CONTEXT_TAGS = frozenset(("table", "tr", "td", "th", *_INDENTING, *_KINDS))
_MAX_SPAN = 1000


class _CellGrid:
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

    def next_cell(self, rows: int, columns: int) -> tuple[int, int, int]:
        while (above := self._taken.get(self._column)) and above[0] >= self._row:
            self._column = above[1]
        column = self._column
        self._column += min(columns, _MAX_SPAN)
        if rows > 1:
            self._taken[column] = (self._row + rows - 1, self._column)
        return self._number, self._row, column


class HtmlContext(NamedTuple):
    """What the elements around a piece of text say about it."""

    kind: Kind = Kind.PARAGRAPH
    level: int = 0
    table: _CellGrid | None = None
    cell: tuple[int, int, int] | None = None
    span: tuple[int, int] = (1, 1)
    """The cell's rows and columns."""
    indent: int = 0
    marks: Marks = NO_MARKS


class BlockWalker:
    """Goes through the page once. Only elements that hold blocks are entered; the parser gives the text of others."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self.blocks: list[Block] = []
        self._outline = Outline()
        self._tables = 0
        self.pieces: list[str] = []
        self._item: LexborNode | None = None
        """The list item whose first block is still to come."""
        self._furniture = {node.mem_id: kind for kind, query in _FURNITURE.items() for node in page.css(query)}
        elements = page.css(_BLOCKS)
        self._elements = {node.mem_id for node in elements}
        self.holders = _ancestors(elements)
        del elements
        if page.body:
            self.walk(page.body)

    def walk(self, body: LexborNode) -> None:
        # A stack, because pages nest deeper than Python may recurse.
        stack = [(body, body.iter(include_text=True), self.enter(body, HtmlContext()))]
        while stack:
            holder, children, context = stack[-1]
            for node in children:
                identity = node.mem_id
                if identity in self.holders:
                    self.flush(context)
                    stack.append((node, node.iter(include_text=True), self.enter(node, context)))
                    break
                if identity in self._elements:
                    self.flush(context)
                    self.collect(node, inner := self.enter(node, context), entered=True)
                    self.flush(inner)
                    self.leave(node)
                elif not node.is_comment_node:
                    self.collect(node, context)
            else:
                self.flush(context)
                self.leave(holder)
                stack.pop()

    def enter(self, node: LexborNode, context: HtmlContext) -> HtmlContext:
        tag = node.tag or ""
        if tag not in _CONTEXT_TAGS and node.mem_id not in self._furniture:
            return context
        kind, level, table, cell, span, indent, marks = context
        if tag == "table":
            table, cell = _CellGrid(self._tables), None
            self._tables += 1
        elif tag == "tr" and table:
            table.next_row()
        elif tag in ("td", "th") and table:
            span = whole_number(node, "rowspan", 1) or 1, whole_number(node, "colspan", 1) or 1
            kind, level, cell = kind if kind in FURNITURE_KINDS else Kind.CELL, 0, table.next_cell(*span)
        elif tag in _INDENTING:
            indent += LIST_INDENT
        elif tag in _KINDS and kind not in FURNITURE_KINDS:
            kind, level = _KINDS[tag], _HEADINGS.get(tag, 0)
        if tag == "li":
            self._item = node
        if node.mem_id in self._furniture:
            kind, level = self._furniture[node.mem_id], 0
        return HtmlContext(kind, level, table, cell, span, indent, marks)

    def leave(self, node: LexborNode) -> None:
        if self._item is node:
            self._item = None

    def collect(self, node: LexborNode, context: HtmlContext, *, entered: bool = False) -> None:
        """Takes the text of a node that holds no blocks."""
        self.pieces.append(node.text())

    def flush(self, context: HtmlContext) -> None:
        """Ends a block."""
        if not self.pieces:
            return
        text = "".join(self.pieces)
        self.pieces.clear()
        if text and not text.isspace():
            text = text.replace(LINE_BREAK, "\n") if context.kind is Kind.CODE else _as_shown(text)
            if context.level:
                self._outline.enter(context.level, text)
            self.blocks.append(self.new_block(text, context))

    def new_block(self, text: str, context: HtmlContext) -> Block:
        """The first block of a list item hangs to the left, and has the bullet."""
        block = Block(context.kind, text, 0, (), self._outline.path, context.cell, (), context.indent)
        if item := self._item:
            block.indent -= HANGING_INDENT
            block.bullet = item.parent is None or item.parent.tag != "ol"
            self._item = None
        return block


def _as_shown(text: str) -> str:
    """Collapses white space as a browser does, which breaks a line only where it is told to."""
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
