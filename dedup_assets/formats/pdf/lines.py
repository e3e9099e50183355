"""Gathers a PDF's letters into lines, and tells what stands between two lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import pymupdf
from msgspec import Struct
from msgspec.structs import replace

from dedup_assets.formats.model import ANY, JUMP
from dedup_assets.formats.pdf.drawings import UnmodelledError
from dedup_assets.formats.pdf.glyphs import Glyph
from dedup_assets.formats.text import whitespace
from dedup_assets.formats.writer import NO_MARKS, TextRun
from dedup_assets.text.running_heads import MARGIN, NARROW_MARGIN
from dedup_assets.text.spelling import decompose

BULLETS = "•▪◦\uf0b7\uf0a7"

# As shares of the letters' size.
_WORD_GAP, _CELL_GAP, _STRETCHED_SPACE, _LABEL_GAP = 0.15, 1.0, 2.5, 5.0
_OTHER_LINE, _PARAGRAPH_STEP = 0.6, 1.9
_NUMBER = re.compile(r"(?<![\w.,])\d+(?![\w]|[.,]\d)")


class GlyphLine(Struct, eq=False):
    """Letters that follow each other closely on one baseline."""

    page: int
    glyphs: list[Glyph]
    text: str = ""
    size: float = 0
    baseline: float = 0
    left: float = 0
    right: float = 0
    room: float = 0
    """From its end to the right margin, which is taken to be as wide as the left one."""
    pictures: list[TextRun] = []
    """Those just above it."""
    in_prose: bool = False
    """It is one of the lines of a paragraph of prose."""


def add_bullet(disc: pymupdf.Rect, lines: list[GlyphLine]) -> None:
    for line in lines:
        if 0 < line.left - disc.x1 < _LABEL_GAP * line.size and line.baseline - line.size < disc.y0 < line.baseline:
            marks = dict.fromkeys(("bold", "italic", "size"), ANY)
            line.glyphs.insert(0, replace(line.glyphs[0], text="• ", marks=marks))
            line.text, line.left = f"• {line.text}", disc.x0
            return
    raise UnmodelledError("a dot")


def lines_of(page: pymupdf.Page, glyphs: list[Glyph]) -> list[GlyphLine]:
    lines: list[GlyphLine] = []
    last: Glyph | None = None
    for glyph in glyphs:
        if last and glyph.text == " " and abs(glyph.y - last.y) < 1 and glyph.x <= last.x:
            continue  # LibreOffice draws the space that ends a run once more, at the run's start.
        if last is None or not _follows(glyph, last, lines[-1]):
            lines.append(GlyphLine(page.number, []))
        elif glyph.x - last.right > _WORD_GAP * glyph.style.size and " " not in (glyph.text, last.text):
            lines[-1].glyphs.append(replace(last, text=" ", marks=NO_MARKS))
        lines[-1].glyphs.append(glyph)
        last = glyph
    for line in lines:
        line.text = decompose("".join(glyph.text for glyph in line.glyphs).replace("\xad", "-")).strip()
    lines = [line for line in lines if line.text]
    for line in lines:
        inked = [glyph for glyph in line.glyphs if not glyph.text.isspace()]
        largest = max(inked, key=lambda glyph: glyph.style.size)
        line.size, line.baseline = largest.style.size, largest.y
        line.left, line.right = line.glyphs[0].x, inked[-1].right
    margin = min((line.left for line in lines), default=0)
    for line in lines:
        line.room = page.rect.width - margin - line.right
    return lines


def _follows(glyph: Glyph, last: Glyph, line: GlyphLine) -> bool:
    size, gap = max(glyph.style.size, last.style.size), glyph.x - last.right
    if abs(glyph.y - last.y) > _OTHER_LINE * size or glyph.x < last.x - _OTHER_LINE * size:
        return False
    if gap <= (_STRETCHED_SPACE if " " in (glyph.text, last.text) else _CELL_GAP) * size:
        return True
    label = "".join(each.text for each in line.glyphs[:12]).strip()
    return gap < _LABEL_GAP * size and (label in BULLETS or bool(whitespace.ITEM.fullmatch(f"{label} ")))


def _is_below(line: GlyphLine, above: GlyphLine) -> bool:
    return line.page > above.page or line.baseline - above.baseline > _OTHER_LINE * min(line.size, above.size)


def joints(lines: list[GlyphLine]) -> Iterator[str]:
    """Yields what stands before each line: a wrap, a break, a hyphenation or a jump."""
    paragraphs: list[list[GlyphLine]] = []
    for above, line in zip([None, *lines], lines, strict=False):
        near = above and (line.page > above.page or line.baseline - above.baseline < _PARAGRAPH_STEP * line.size)
        if above and near and _is_below(line, above):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    full, in_prose = [], []
    for paragraph in paragraphs:
        texts = [line.text for line in paragraph]
        prose = whitespace.is_prose(" ".join(texts))
        widths = [line.right - line.left for line in paragraph]
        full += [*whitespace.wraps(texts, widths), False] if prose else [False] * len(texts)
        in_prose += [prose] * len(texts)
        for line in paragraph:
            line.in_prose = prose and len(paragraph) > 1
    yield "\n"
    for (above, line), wrapped, prose in zip(pairwise(lines), full, in_prose, strict=False):
        # A page, unlike a typed text, has a margin to show that a line was full whatever it says.
        needed = (line.right - line.left) * whitespace.first_word_length(line.text) / len(line.text)
        wrapped = wrapped or above.room < 1.3 * needed + line.size
        yield whitespace.joint(above.text, line.text, wrapped, prose) if _is_below(line, above) else JUMP


def with_running_heads_once(lines: list[GlyphLine], heights: list[float]) -> list[GlyphLine]:
    """Keeps each running head once, as a word processor does: the header first and the footer last."""
    found = defaultdict(list)
    for line in lines:
        height = heights[line.page]
        in_margin = min(line.baseline, height - line.baseline) < (MARGIN * height if heights[1:] else NARROW_MARGIN)
        if in_margin and (heights[1:] or _stands_apart(line, lines, height)):
            glyphs = _with_fields(line, len(heights))
            shown = [(each.text, each.style._replace(direction=(1, 0), order=0), {**each.marks}) for each in glyphs]
            found[round(line.baseline), round((line.left + line.right) / 20), repr(shown)].append((line, glyphs))
    headers: list[GlyphLine] = []
    footers: list[GlyphLine] = []
    repeated: set[GlyphLine] = set()
    for alike in found.values():
        on_every_page = [line.page for line, _ in alike] == list(range(len(heights)))
        if on_every_page and not any(line.pictures for line, _ in alike):
            repeated.update(line for line, _ in alike)
            is_header = alike[0][0].baseline < heights[0] / 2
            line, line.glyphs = alike[0 if is_header else -1]
            (headers if is_header else footers).append(line)
    return [*headers, *(line for line in lines if line not in repeated), *footers]


def _stands_apart(line: GlyphLine, lines: list[GlyphLine], height: float) -> bool:
    """Whether a line is set off from the body. On a single page nothing else tells a header from a first line."""
    body = (each for each in lines if NARROW_MARGIN <= each.baseline <= height - NARROW_MARGIN)
    return all(abs(each.baseline - line.baseline) > _PARAGRAPH_STEP * line.size for each in body)


def _with_fields(line: GlyphLine, pages: int) -> list[Glyph]:
    """The line's glyphs, with an empty one in place of the page's number, and then of the number of pages."""
    glyphs, wanted = line.glyphs, [("page", str(line.page + 1)), ("pages", str(pages))]
    text, result, start = "".join(glyph.text[0] for glyph in glyphs), [], 0
    for number in _NUMBER.finditer(text):
        if wanted and number[0] == wanted[0][1]:
            field = replace(glyphs[number.start()], text="", marks={"field": wanted.pop(0)[0]})
            result += [*glyphs[start : number.start()], field]
            start = number.end()
    return result + glyphs[start:]
