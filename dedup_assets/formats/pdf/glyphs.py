"""Each letter that is drawn on a PDF page, and how to render a part of that page exactly."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pymupdf
from msgspec import Struct
from pymupdf import Matrix, Rect, mupdf

from dedup_assets.formats.writer import NO_MARKS, Marks

ASCENT = 0.75
"""The height of letters above their baseline, as a share of their size."""
SCAN_COVER = 0.7
"""The share of a page that pictures cover if it is a scan."""

_INSET = 0.02
"""In pixels. MuPDF stretches a picture to whole pixels, so a rounding error outwards would shift all of it."""
_MADE_UP = re.compile(r"$|CairoFont|Type3|\S{0,2}\d")
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?:ital)?$|cmbx", re.IGNORECASE)
_ITALIC = re.compile(r"ital|obli|-it$|cmti", re.IGNORECASE)
_INVISIBLE = 3
"""The text rendering mode of the layer that OCR programs lay over a scan."""


class GlyphStyle(NamedTuple):
    """What the letters of one stretch of text share."""

    font: str
    emphasis: tuple[bool, bool] | None
    """Whether the font is bold, and whether it is italic. None if its name is made up, and so does not tell."""
    size: float
    colour: tuple[float, ...]
    """Red, green and blue, each from 0 to 1."""
    opacity: float
    """0 for text that is not painted."""
    direction: tuple[float, float]
    order: int
    """Among all that is drawn on the page."""


class Glyph(Struct, gc=False):
    """In points from the top left corner of the page, as if that were not rotated."""

    text: str
    """What its font calls it: several letters for a ligature, and U+FFFD or a control code if the font does not say."""
    x: float
    y: float
    """Its baseline."""
    right: float
    style: GlyphStyle
    number: int
    """Its position among the page's glyphs."""
    marks: Marks = NO_MARKS
    """What the drawings around it say: a shade, an underline, a link."""

    @property
    def top(self) -> float:
        return self.y - ASCENT * self.style.size


def glyphs_of(page: pymupdf.Page) -> list[Glyph]:
    """The page's letters, in the order drawn."""
    glyphs: list[Glyph] = []
    for span in page.get_texttrace():
        colour = tuple(span["color"]) if len(span["color"]) == 3 else (next(iter(span["color"]), 0.0),) * 3
        opacity = 0.0 if span["type"] == _INVISIBLE else span["opacity"]
        font = span["font"]
        style = GlyphStyle(font, _emphasis(font), span["size"], colour, opacity, span["dir"], span["seqno"])
        for code, number, (x, y), box in span["chars"]:
            text = chr(code) if 0 <= code < 0xD800 or 0xE000 <= code < 0x110000 else "\ufffd"
            if number < 0 and glyphs:  # A further letter of a ligature.
                glyphs[-1].text += text
            else:
                glyphs.append(Glyph(text, x, y, box[2], style, len(glyphs)))
    return glyphs


@lru_cache(maxsize=1024)
def _emphasis(font: str) -> tuple[bool, bool] | None:
    name = font.rpartition("+")[2]
    return None if _MADE_UP.match(name) else (bool(_BOLD.search(name)), bool(_ITALIC.search(name)))


def is_unnamed(text: str) -> bool:
    return any(each < " " or each == "\ufffd" or "\ue000" <= each <= "\uf8ff" for each in text)


def glyph_is_in(glyph: Glyph, left: float, top: float, right: float, bottom: float) -> bool:
    """Whether the middle of a letter is in the box."""
    return left <= (glyph.x + glyph.right) / 2 <= right and top <= glyph.y - 0.3 * glyph.style.size <= bottom


def external_links(page: pymupdf.Page) -> dict[str, list[Rect]]:
    """The areas of the links that lead out of the file, by address."""
    areas: dict[str, list[Rect]] = {}
    for link in page.get_links():
        if address := link.get("uri") or link.get("file"):
            areas.setdefault(address, []).append(link["from"])
    return areas


def sides_of(box: Rect) -> list[Rect]:
    return [Rect(*ends) for ends in ((box.tl, box.tr), (box.bl, box.br), (box.tl, box.bl), (box.tr, box.br))]


def is_scan(page: pymupdf.Page) -> bool:
    sheet = page.rect * page.derotation_matrix
    covered: float = sum((sheet & each["bbox"]).get_area() for each in page.get_image_info())
    return covered >= SCAN_COVER * sheet.get_area()


def render(
    drawing: pymupdf.DisplayList, matrix: Matrix, box: Rect, size: tuple[float, float], *, text: bool = True
) -> np.ndarray:
    """Rows of RGB pixels, `size` wide and high. `box` is in the space that `matrix` leads to, and fills them."""
    width, height = (max(round(side), 4) for side in size)
    across, down = (width - 2 * _INSET) / box.width, (height - 2 * _INSET) / box.height
    filling = Matrix(across, 0, 0, down, _INSET - across * box.x0, _INSET - down * box.y0)
    canvas = mupdf.fz_new_pixmap(mupdf.fz_device_rgb(), width, height, mupdf.FzSeparations(), 0)
    mupdf.fz_clear_pixmap_with_value(canvas, 255)
    device = mupdf.fz_new_draw_device(mupdf.FzMatrix(), canvas)
    if not text:  # A device skips the operations that it lacks. Outlined letters stay: programs make paths of them.
        device.m_internal.fill_text = None
    area = mupdf.FzRect(0, 0, width, height)
    mupdf.fz_run_display_list(drawing.this, device, mupdf.FzMatrix(*(matrix * filling)), area, mupdf.FzCookie())
    mupdf.fz_close_device(device)
    return np.frombuffer(canvas.fz_pixmap_samples_memoryview(), np.uint8).reshape(height, width, 3).copy()
