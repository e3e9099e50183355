"""The model of a web page."""

import re
from collections.abc import Iterator
from contextlib import ExitStack

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.decoding import decode_file
from dedup_assets.formats.html.blocks import BlockWalker, HtmlContext
from dedup_assets.formats.html.reader import title_of
from dedup_assets.formats.html.remainder import first_unknown, names_in, remainder_of, remove_inert
from dedup_assets.formats.html.spelling import LINE_BREAK, spell_out
from dedup_assets.formats.inline import link_target
from dedup_assets.formats.model import ANY, MarkSpan, MarkValue, Model
from dedup_assets.formats.model_builder import ModelWriter
from dedup_assets.formats.writer import BULLET, Marks, TableCell, TextRun
from dedup_assets.records import Kind

STYLES = frozenset(
    {"alignment", "bold", "italic", "heading", "header cell", "table size", "class or id", "code", "link within"}
)

_MARKS: dict[str, dict[str, MarkValue]] = {
    **{tag: {"bold": "on"} for tag in ("b", "strong")},
    **{tag: {"italic": "on"} for tag in ("i", "em")},
    **{tag: {"code": "on"} for tag in ("code", "pre")},
    **{f"h{level}": {"heading": str(level), "bold": ANY, "italic": ANY} for level in range(1, 7)},
    "u": {"underline": "single"},
    "mark": {"shade": "ffff00"},
    "th": {"header cell": "on", "bold": ANY, "alignment": ANY},
    "caption": {"alignment": ANY},
}
_SPACES = str.maketrans("\n\r\t\f", "    ")
_SPACED = re.compile(r"([ \n]) +")


def model(data: bytes, options: ReadOptions) -> Model:
    page = LexborHTMLParser(decode_file(data, options.encoding))
    title = title_of(page)
    remove_inert(page)
    unknown, remainder = first_unknown(page), remainder_of(page)
    if not spell_out(page):
        unknown = unknown or "elements that are nested very deep"
    # Most formats show no title, so it counts only if both files have one.
    writer = ModelWriter("html", STYLES | {"title"} if title else STYLES)
    if unknown:
        # The remainder has all the markup, so marks would add nothing.
        writer.unknown(unknown)
        for block in BlockWalker(page).blocks:
            writer.paragraph(
                [TextRun(block.text)], bullet=TextRun(BULLET) if block.bullet else None, indent=block.indent
            )
    else:
        _MarkWalker(page, writer)
    made = writer.model(lambda: remainder)
    if title:
        made.marks["title"] = [MarkSpan(0, 0, title)]
    return made


class _MarkWalker(BlockWalker):
    """The same walk, which also enters the elements within a line, and writes to a `Writer`."""

    def __init__(self, page: LexborHTMLParser, writer: ModelWriter) -> None:
        self.writer = writer
        self._runs: list[TextRun] = []
        self._open: list[tuple[LexborNode, ExitStack]] = []
        super().__init__(page)

    def enter(self, node: LexborNode, context: HtmlContext) -> HtmlContext:
        inner = super().enter(node, context)._replace(marks=_marks_of(node, context.marks))
        if node.tag == "table":
            self.writer.table()
        elif node.tag in ("td", "th") and inner.cell:
            table, row, column = inner.cell
            self._open.append((node, opened := ExitStack()))
            opened.enter_context(self.writer.cell(self.writer.tables[table], TableCell(row, column, *inner.span)))
        self._runs += _point_marks(node, context.marks)
        return inner

    def leave(self, node: LexborNode) -> None:
        super().leave(node)
        if self._open and self._open[-1][0] is node:
            self._open.pop()[1].close()

    def collect(self, node: LexborNode, context: HtmlContext, *, entered: bool = False) -> None:
        stack = _children(node, context.marks) if entered else [(node, context.marks)]
        while stack:
            node, marks = stack.pop()
            if node.is_text_node:
                self._runs.append(TextRun(node.text(), marks))
                continue
            self._runs += _point_marks(node, marks)
            stack += _children(node, _marks_of(node, marks))

    def flush(self, context: HtmlContext) -> None:
        runs, self._runs = [run._replace(text=_as_shown(run.text, context)) for run in self._runs], []
        if context.kind is not Kind.CODE:
            runs = _single_spaced(runs)
        if any(run.text.strip() for run in runs):
            block = self.new_block("", context)
            self.writer.paragraph(runs, bullet=TextRun(BULLET) if block.bullet else None, indent=block.indent)
        elif points := [run for run in runs if not run.text]:
            self.writer.paragraph(points)


def _children(node: LexborNode, marks: Marks) -> list[tuple[LexborNode, Marks]]:
    """A node's children, the last first, as a stack takes them."""
    return [(child, marks) for child in node.iter(include_text=True)][::-1]


def _point_marks(node: LexborNode, marks: Marks) -> Iterator[TextRun]:
    """Empty runs for what an element says that no letter can carry."""
    if names := names_in(node):
        yield TextRun("", {"class or id": names})
    if node.tag == "img":
        yield TextRun("", {**marks, "picture's address": repr(sorted(node.attributes.items()))})
    if node.tag == "a" and node.first_child is None and "href" in node.attrs:
        yield TextRun("", _marks_of(node, marks))


def _marks_of(node: LexborNode, outer: Marks) -> Marks:
    own = _MARKS.get(node.tag or "", {})
    if node.tag == "a" and "href" in node.attrs:
        address = node.attrs.sget("href").strip()
        targets = {"link": link_target(node.text(), address), "link within": address * address.startswith("#")}
        own = {"colour": ANY, "underline": ANY, **{kind: each for kind, each in targets.items() if each}}
    return {**outer, **own} if own else outer


def _as_shown(text: str, context: HtmlContext) -> str:
    if context.kind is not Kind.CODE:
        text = text.translate(_SPACES)
    return text.replace(LINE_BREAK, "\n")


def _single_spaced(runs: list[TextRun]) -> list[TextRun]:
    """Collapses runs of spaces, and drops those at the start of a line, as a browser does."""
    shown, after_space = [], True
    for run in runs:
        text = _SPACED.sub(r"\1", run.text.lstrip(" ") if after_space else run.text)
        after_space = text.endswith((" ", "\n")) if text else after_space
        shown += [run._replace(text=text)] * bool(text or not run.text)
    return shown
