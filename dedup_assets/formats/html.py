"""Web pages: paragraphs, headings and table cells, with navigation, headers and footers marked as such."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dedup_assets.formats.base import Outline
from dedup_assets.formats.html_marks import LINE_BREAK, PICTURE, digest, spell_out, whole_number
from dedup_assets.records import Block, Kind, Structure

SHELL_CHARACTERS = 250
"""A page with scripts and less text of its own than this is taken to get its content from them."""

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_KINDS = {"li": Kind.LIST_ITEM, "pre": Kind.CODE, "textarea": Kind.FIELD} | dict.fromkeys(_HEADINGS, Kind.HEADING)
_BLOCKS = (
    "address, article, aside, blockquote, button, caption, center, dd, details, dialog, div, dl, dt, fieldset, "
    "figcaption, figure, footer, form, header, hr, legend, main, menu, nav, ol, p, section, summary, table, td, "
    "th, tr, ul, " + ", ".join(_KINDS)
)
_FURNITURE = {
    Kind.HEADER: "header:not(article *, main *, section *, [role=main] *), [role=banner], div#header",
    Kind.FOOTER: "footer:not(article *, blockquote *), [role=contentinfo], div#footer, div.footer",
    Kind.NAVIGATION: "nav, [role=navigation], [role=search], [role=menu], [role=menubar], div#nav, div#navigation, "
    "div.navigation, div.navbar, div.navheader, div.navfooter, div.breadcrumbs",
}
_FILLED_BY_SCRIPT = (
    "canvas, app-root, [ng-app], :is(main, #root, #app, #__next, #__nuxt, #content):not(:has(p, td, li))"
)
_WRITES_CONTENT = re.compile(r"document\.write(?:ln)?\((?!.{0,20}scr)|\.(?:innerHTML|innerText|textContent)\s*\+?=[^=]")
_MAX_SPAN = 1000


def read_text(markup: str) -> Structure:
    page = LexborHTMLParser(markup.replace(PICTURE, "\ufffd"))
    title = " ".join(node.text().split()) if (node := page.css_first("head > title")) else ""
    scripts = [script.text() for script in page.css("script")]
    filled_by_script = bool(scripts) and page.css_first(_FILLED_BY_SCRIPT) is not None
    unseen = spell_out(page)
    walk = _Walk(page)
    own_text = sum(len(block.text) for block in walk.blocks if block.kind not in _FURNITURE)
    redirects = page.css_first("meta[http-equiv=refresh i]") is not None
    if filled_by_script or ((scripts or redirects) and own_text < SHELL_CHARACTERS):
        unseen.append(f"shell {digest(markup)}")
    unseen += [f"script {digest(script)}" for script in scripts if _WRITES_CONTENT.search(script)]
    return Structure(
        media_type="text/html", blocks=walk.blocks, title=title, unseen=unseen + walk.pictures, plain=not title
    )


def blocks_of(markup: str) -> list[Block]:
    return read_text(markup).blocks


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

    def place(self, cell: LexborNode) -> tuple[int, int, int]:
        while (above := self._taken.get(self._column)) and above[0] >= self._row:
            self._column = above[1]
        column = self._column
        self._column += min(whole_number(cell, "colspan", 1) or 1, _MAX_SPAN)
        if (rows := whole_number(cell, "rowspan", 1)) > 1:
            self._taken[column] = (self._row + rows - 1, self._column)
        return self._number, self._row, column


class _Place(NamedTuple):
    """What the elements around a piece of text say about it."""

    kind: Kind = Kind.PARAGRAPH
    level: int = 0
    table: _Table | None = None
    cell: tuple[int, int, int] | None = None


class _Walk:
    """Goes through the page once. Only elements that hold blocks are entered; the parser gives the text of others."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self.blocks: list[Block] = []
        self.pictures: list[str] = []
        self._outline = Outline()
        self._tables = 0
        self._pieces: list[str] = []
        self._furniture = {node.mem_id: kind for kind, query in _FURNITURE.items() for node in page.css(query)}
        elements = page.css(_BLOCKS)
        self._elements = {node.mem_id for node in elements}
        self._holders = _ancestors(elements)
        if page.body:
            self._walk(page.body)

    def _walk(self, body: LexborNode) -> None:
        # A stack, because pages nest deeper than Python may recurse.
        stack: list[tuple[Iterator[LexborNode], _Place]] = [(body.iter(include_text=True), _Place())]
        while stack:
            children, place = stack[-1]
            for node in children:
                identity = node.mem_id
                if identity in self._holders:
                    self._flush(place)
                    stack.append((node.iter(include_text=True), self._enter(node, place)))
                    break
                if identity in self._elements:
                    self._flush(place)
                    self._add(node.text(), self._enter(node, place))
                elif not node.is_comment_node:
                    self._pieces.append(node.text())
            else:
                self._flush(place)
                stack.pop()

    def _enter(self, node: LexborNode, place: _Place) -> _Place:
        tag = node.tag or ""
        if tag == "table":
            place = _Place(place.kind, place.level, _Table(self._tables))
            self._tables += 1
        elif tag == "tr" and place.table:
            place.table.next_row()
        elif tag in ("td", "th") and place.table:
            kind = place.kind if place.kind in _FURNITURE else Kind.CELL
            place = _Place(kind, 0, place.table, place.table.place(node))
        elif tag in _KINDS and place.kind not in _FURNITURE:
            place = _Place(_KINDS[tag], _HEADINGS.get(tag, 0), place.table, place.cell)
        if node.mem_id in self._furniture:
            return _Place(self._furniture[node.mem_id], 0, place.table, place.cell)
        return place

    def _flush(self, place: _Place) -> None:
        if self._pieces:
            self._add("".join(self._pieces), place)
            self._pieces.clear()

    def _add(self, text: str, place: _Place) -> None:
        if PICTURE in text:
            # A tick drawn as a picture means nothing without its place.
            offsets = [len("".join(piece.split())) for piece in text.split(PICTURE)]
            self.pictures.append(f"pictures at {len(self.blocks)} {place.cell} {offsets}")
            text = text.replace(PICTURE, "")
        if not text or text.isspace():
            return
        text = text.replace(LINE_BREAK, "\n") if place.kind is Kind.CODE else _as_shown(text)
        if place.level:
            self._outline.enter(place.level, text)
        self.blocks.append(Block(place.kind, text, 0, (), self._outline.path, place.cell))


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
