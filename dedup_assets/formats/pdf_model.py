"""The model of a PDF: its letters in the order drawn, with what their places and the drawings around them say."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

import pymupdf
from msgspec import Struct
from msgspec.structs import replace

from dedup_assets.formats import typed
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import ANY, JUMP, Model, Pages, Piece, Value, count_letters
from dedup_assets.formats.modelling import model_of, model_of_blocks
from dedup_assets.formats.office_marks import ON, colour, font_marks
from dedup_assets.formats.pdf import open_pdf, read
from dedup_assets.formats.pdf_drawings import ASCENT, Drawings, UnknownError, hexadecimal
from dedup_assets.formats.pdf_glyphs import Glyph, glyphs_of, is_unnamed
from dedup_assets.formats.pdf_matter import attached_matter
from dedup_assets.formats.pdf_objects import digest_of_objects
from dedup_assets.formats.writer import Run, Writer
from dedup_assets.text.spelling import decomposed

FAMILY = "pdf"
STYLES = frozenset({"bold", "italic", "size", "shift", "embedded font"})

# As shares of the letters' size.
_WORD_GAP, _CELL_GAP, _STRETCHED_SPACE, _LABEL_GAP = 0.15, 1.0, 2.5, 5.0
_SHIFT, _OTHER_LINE, _PARAGRAPH_STEP = 0.12, 0.6, 1.9
_LARGE_PICTURE = 90
"""Points. Where a smaller one stands on its line may be all that it says."""
_BULLETS = "•▪◦\uf0b7\uf0a7"
_STYLE_IN_NAME = re.compile(r"^\w{6}\+|[-, ]?(?:bold|italic|oblique|regular|roman|ps|mt)", re.IGNORECASE)


class _Line(Struct):
    """Letters that follow each other closely on one baseline."""

    page: int
    glyphs: list[tuple[Glyph, dict[str, Value]]]
    text: str = ""
    size: float = 0
    baseline: float = 0
    left: float = 0
    right: float = 0
    room: float = 0
    """From its end to the right margin, which is taken to be as wide as the left one."""
    pictures: list[Run] = []
    """Those just above it."""


def model(data: bytes, options: ReadOptions) -> Model:
    """A PDF that shows anything unknown has the same text only as one that is made of the same objects."""
    try:
        return _model(data, options)
    except UnknownError as error:
        made = model_of_blocks(read(data, options))
        return replace(made, family=FAMILY, unknown=str(error), remainder={"objects": digest_of_objects(data, options)})


def _model(data: bytes, options: ReadOptions) -> Model:
    writer, pages = Writer(), Pages([], [], [], drawn=False)
    lines: list[_Line] = []
    waiting: list[Run] = []
    with open_pdf(data, options) as document:
        for name in attached_matter(document):
            raise UnknownError(name)
        for page in document:
            page.set_rotation(0)
            pages.widths.append(page.rect.width)
            try:
                own, pictures = _read_page(page, pages)
            except UnknownError as error:
                raise UnknownError(f"{error} on page {page.number + 1}") from error
            for line in own:
                while pictures and pictures[0][0].y1 <= line.baseline:
                    waiting.append(pictures.pop(0)[1])
                line.pictures, waiting = waiting, []
            waiting += [run for _, run in pictures]
            lines += own
    for line, joint in zip(lines, _joints(lines), strict=False):
        pages.drawn |= joint == JUMP
        writer.paragraph(line.pictures)
        writer.paragraph(list(_runs(line)), indent=line.left, place=f"page {line.page + 1}", joint=joint)
    writer.paragraph(waiting)
    made = model_of(writer, FAMILY, STYLES)
    starts = [position for position, _ in made.places] + [count_letters(made.text)]
    for line, extent in zip(lines, pairwise(starts), strict=True):
        top = line.baseline - ASCENT * line.size
        pages.pieces.append(Piece(*extent, line.page, line.left, top, line.right, line.baseline))
    made.pages = pages
    return made


def _read_page(page: pymupdf.Page, pages: Pages) -> tuple[list[_Line], list[tuple[pymupdf.Rect, Run]]]:
    glyphs = glyphs_of(page)
    for setting in {glyph.setting for glyph in glyphs if glyph.text not in _BULLETS}:
        if setting.opacity < 1 or setting.direction[0] < 0.999 or "symbol font" in font_marks(setting.font):
            raise UnknownError("text that is transparent, turned or in a symbol font")
    if is_unnamed("".join(glyph.text for glyph in glyphs if glyph.text not in _BULLETS + "\t")):
        raise UnknownError("a letter that its font does not name")
    drawings = Drawings(page, glyphs)
    pages.rules += [Piece(0, 0, page.number, rule.x0, rule.y0, rule.x1, rule.y1) for rule in drawings.rules]
    pages.drawn |= drawings.has_shapes or any(
        min(box.width, box.height) < _LARGE_PICTURE for box, _ in drawings.pictures
    )
    lines = _lines(page, glyphs, drawings.marks)
    for disc in drawings.discs:
        _add_bullet(disc, lines)
    return lines, sorted(drawings.pictures, key=lambda each: each[0].y0)


def _add_bullet(disc: pymupdf.Rect, lines: list[_Line]) -> None:
    for line in lines:
        if 0 < line.left - disc.x1 < _LABEL_GAP * line.size and line.baseline - line.size < disc.y0 < line.baseline:
            first, _ = line.glyphs[0]
            line.glyphs.insert(0, (first._replace(text="• "), dict.fromkeys(STYLES, ANY)))
            line.text, line.left = f"• {line.text}", disc.x0
            return
    raise UnknownError("a dot")


def _lines(page: pymupdf.Page, glyphs: list[Glyph], marks: dict[int, dict[str, Value]]) -> list[_Line]:
    lines: list[_Line] = []
    last: Glyph | None = None
    for at, glyph in enumerate(glyphs):
        if last and glyph.text == " " and abs(glyph.y - last.y) < 1 and glyph.x <= last.x:
            continue  # LibreOffice draws the space that ends a run once more, at the run's start.
        if last is None or not _follows(glyph, last, lines[-1]):
            lines.append(_Line(page.number, []))
        elif glyph.x - last.right > _WORD_GAP * glyph.setting.size and " " not in (glyph.text, last.text):
            lines[-1].glyphs.append((last._replace(text=" "), {}))
        lines[-1].glyphs.append((glyph, marks.get(at, {})))
        last = glyph
    for line in lines:
        line.text = decomposed("".join(glyph.text for glyph, _ in line.glyphs).replace("\xad", "-")).strip()
    lines = [line for line in lines if line.text]
    for line in lines:
        inked = [glyph for glyph, _ in line.glyphs if not glyph.text.isspace()]
        largest = max(inked, key=lambda glyph: glyph.setting.size)
        line.size, line.baseline = largest.setting.size, largest.y
        line.left, line.right = line.glyphs[0][0].x, inked[-1].right
    margin = min((line.left for line in lines), default=0)
    for line in lines:
        line.room = page.rect.width - margin - line.right
    return lines


def _follows(glyph: Glyph, last: Glyph, line: _Line) -> bool:
    size, gap = max(glyph.setting.size, last.setting.size), glyph.x - last.right
    if abs(glyph.y - last.y) > _OTHER_LINE * size or glyph.x < last.x - _OTHER_LINE * size:
        return False
    if gap <= (_STRETCHED_SPACE if " " in (glyph.text, last.text) else _CELL_GAP) * size:
        return True
    label = "".join(each.text for each, _ in line.glyphs[:12]).strip()
    return gap < _LABEL_GAP * size and (label in _BULLETS or bool(typed.ITEM.fullmatch(f"{label} ")))


def _is_below(line: _Line, above: _Line) -> bool:
    return line.page > above.page or line.baseline - above.baseline > _OTHER_LINE * min(line.size, above.size)


def _joints(lines: list[_Line]) -> Iterator[str]:
    """What stands before each line."""
    paragraphs: list[list[_Line]] = []
    for above, line in zip([None, *lines], lines, strict=False):
        near = above and (line.page > above.page or line.baseline - above.baseline < _PARAGRAPH_STEP * line.size)
        if above and near and _is_below(line, above):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    full, in_prose = [], []
    for paragraph in paragraphs:
        texts = [line.text for line in paragraph]
        prose = typed.is_prose(" ".join(texts))
        full += (
            [*typed.wraps(texts, [line.right - line.left for line in paragraph]), False]
            if prose
            else [False] * len(texts)
        )
        in_prose += [prose] * len(texts)
    yield "\n"
    for (above, line), wrapped, prose in zip(pairwise(lines), full, in_prose, strict=False):
        # A page, unlike a typed text, has a margin to show that a line was full whatever it says.
        needed = (line.right - line.left) * typed.next_word(line.text) / len(line.text)
        wrapped = wrapped or above.room < 1.3 * needed + line.size
        yield typed.joint(above.text, line.text, wrapped, prose) if _is_below(line, above) else JUMP


def _runs(line: _Line) -> Iterator[Run]:
    def setting_of(each: tuple[Glyph, dict[str, Value]]) -> tuple[object, ...]:
        return each[0].setting, round(each[0].y - line.baseline), each[1]

    for _, alike in groupby(line.glyphs, setting_of):
        (first, drawn), *others = alike
        setting, rise = first.setting, (line.baseline - first.y) / line.size if line.size else 0
        (bold, italic), shifted = setting.emphasis or (False, False), abs(rise) > _SHIFT
        marks: dict[str, Value] = {
            "bold": ON * bold,
            "italic": ON * italic,
            "size": float(line.size if shifted else setting.size),
            "shift": ("raised" if rise > 0 else "lowered") * shifted,
            "colour": colour(hexadecimal(setting.colour), "000000") or "",
            "embedded font": _STYLE_IN_NAME.sub("", setting.font),
        }
        text = "".join([first.text, *(glyph.text for glyph, _ in others)]).replace("\xad", "-")
        yield Run(" ".join(text.splitlines()) or " ", {kind: value for kind, value in marks.items() if value} | drawn)
