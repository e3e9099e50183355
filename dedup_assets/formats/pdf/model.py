"""The model of a PDF: its letters in the order drawn, with what their places and the drawings around them say."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

import pymupdf
from msgspec.structs import replace

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import JUMP, MarkValue, Model, PageGeometry, PrintedSpan, count_letters
from dedup_assets.formats.model_builder import build_model, model_from_blocks
from dedup_assets.formats.office.marks import ON, font_marks, normalise_colour
from dedup_assets.formats.pdf.drawings import Drawings, UnmodelledError, hex_colour
from dedup_assets.formats.pdf.glyphs import ASCENT, glyphs_of, is_unnamed
from dedup_assets.formats.pdf.lines import BULLETS, GlyphLine, add_bullet, joints, lines_of, with_running_heads_once
from dedup_assets.formats.pdf.objects import attached_matter, digest_of_objects
from dedup_assets.formats.pdf.reader import open_pdf, read
from dedup_assets.formats.writer import TextRun, Writer

FAMILY = "pdf"
STYLES = frozenset({"bold", "italic", "size", "shift", "embedded font"})

_SHIFT = 0.12
"""The share of its size by which a letter is off its line if it is raised or lowered."""
_LARGE_PICTURE = 90
"""Points. Where a smaller one stands on its line may be all that it says."""
_STYLE_IN_NAME = re.compile(r"^\w{6}\+|[-, ]?(?:bold|italic|oblique|regular|roman|ps|mt)", re.IGNORECASE)


def model(data: bytes, options: ReadOptions) -> Model:
    """A PDF that shows anything unknown has the same text only as one that is made of the same objects."""
    try:
        return _model(data, options)
    except UnmodelledError as error:
        made = model_from_blocks(read(data, options))
        return replace(made, family=FAMILY, unknown=str(error), remainder={"objects": digest_of_objects(data, options)})


def _model(data: bytes, options: ReadOptions) -> Model:
    writer, pages = Writer(), PageGeometry([], [], {}, drawn=False)
    lines: list[GlyphLine] = []
    waiting: list[TextRun] = []
    with open_pdf(data, options) as document:
        for name in attached_matter(document):
            raise UnmodelledError(name)
        for page in document:
            page.set_rotation(0)
            pages.widths.append(page.rect.width)
            try:
                own, pictures = _read_page(page, pages)
            except UnmodelledError as error:
                raise UnmodelledError(f"{error} on page {page.number + 1}") from error
            for line in own:
                while pictures and pictures[0][0].y1 <= line.baseline:
                    waiting.append(pictures.pop(0)[1])
                line.pictures, waiting = waiting, []
            waiting += [run for _, run in pictures]
            lines += own
        lines = with_running_heads_once(lines, [page.rect.height for page in document])
    for line, joint in zip(lines, joints(lines), strict=False):
        pages.drawn |= joint == JUMP
        writer.paragraph(line.pictures)
        place = f"page {line.page + 1}"
        writer.paragraph(_runs(line), indent=line.left, place=place, wrapped=line.in_prose, joint=joint)
    writer.paragraph(waiting)
    made = build_model(writer, FAMILY, STYLES)
    starts = [position for position, _ in made.places] + [count_letters(made.text)]
    lettered = (line for line in lines if any(glyph.text.strip() for glyph in line.glyphs))
    for line, extent in zip(lettered, pairwise(starts), strict=True):
        top = line.baseline - ASCENT * line.size
        pages.pieces.append(PrintedSpan(*extent, line.page, line.left, top, line.right, line.baseline))
    made.pages = pages
    return made


def _read_page(page: pymupdf.Page, pages: PageGeometry) -> tuple[list[GlyphLine], list[tuple[pymupdf.Rect, TextRun]]]:
    glyphs = glyphs_of(page)
    for style in {glyph.style for glyph in glyphs if glyph.text not in BULLETS}:
        if style.opacity < 1 or style.direction[0] < 0.999 or "symbol font" in font_marks(style.font):
            raise UnmodelledError("text that is transparent, turned or in a symbol font")
    if is_unnamed("".join(glyph.text for glyph in glyphs if glyph.text not in BULLETS + "\t")):
        raise UnmodelledError("a letter that its font does not name")
    drawings = Drawings(page, glyphs)
    pages.rules |= {
        PrintedSpan(0, 0, page.number, box.x0, box.y0, box.x1, box.y1): rgb for box, rgb, _ in drawings.rules
    }
    has_icons = any(min(box.width, box.height) < _LARGE_PICTURE for box, _ in drawings.pictures)
    pages.drawn |= drawings.has_shapes or has_icons
    lines = lines_of(page, glyphs)
    for disc in drawings.discs:
        add_bullet(disc, lines)
    return lines, sorted(drawings.pictures, key=lambda each: each[0].y0)


def _runs(line: GlyphLine) -> Iterator[TextRun]:
    for _, alike in groupby(line.glyphs, lambda glyph: (glyph.style, round(glyph.y - line.baseline), glyph.marks)):
        first, *others = alike
        style, rise = first.style, (line.baseline - first.y) / line.size if line.size else 0
        (bold, italic), shifted = style.emphasis or (False, False), abs(rise) > _SHIFT
        marks: dict[str, MarkValue] = {
            "bold": ON * bold,
            "italic": ON * italic,
            "size": float(line.size if shifted else style.size),
            "shift": ("raised" if rise > 0 else "lowered") * shifted,
            "colour": normalise_colour(hex_colour(style.colour), "000000") or "",
            "embedded font": _STYLE_IN_NAME.sub("", style.font),
        }
        text = "".join([first.text, *(glyph.text for glyph in others)]).replace("\xad", "-")
        own = {kind: value for kind, value in marks.items() if value and text}
        yield TextRun(text and (" ".join(text.splitlines()) or " "), {**own, **first.marks})
