"""Pictures of pages, for people to look at, and the places of the words on them."""

import io
import re
from collections.abc import Iterable
from itertools import accumulate

import pymupdf
from pymupdf import mupdf

from dedup_assets.errors import UnreadableError
from dedup_assets.formats import type_name
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.image.reader import as_shown, open_image
from dedup_assets.formats.pdf.reader import open_pdf, set_upright
from dedup_assets.formats.registry import detect
from dedup_assets.records import Block

MAX_HEIGHT = 8
"""In widths. A longer page, such as a till roll, is drawn narrower."""

PlacedWord = tuple[str, tuple[float, float, float, float]]
"""A word and its box, in points from the top left corner of the page as it is shown."""

_UNREADABLE = (UnreadableError, mupdf.FzErrorBase, RuntimeError, OSError, EOFError, ValueError)


def render_page(data: bytes, page: int, options: ReadOptions, width: int) -> bytes | None:
    """A PNG of a page of a PDF or a picture, counted from 1; None if there is no such page or it cannot be read."""
    try:
        draw = {"pdf": _pdf_page, "image": _image_page}.get(type_name(detect(data).media_type))
        return draw(data, page, options, width) if draw else None
    except _UNREADABLE:
        return None


def pdf_words(data: bytes, page: int, options: ReadOptions) -> list[PlacedWord]:
    """The words of a PDF's page, from the top down. Empty if there is no such page or it cannot be read."""
    try:
        with open_pdf(data, options) as document:
            if not 1 <= page <= document.page_count:
                return []
            sheet = document[page - 1]
            if sheet.rotation:
                set_upright(sheet)
            found = sheet.get_text("words", flags=pymupdf.TEXTFLAGS_WORDS & ~pymupdf.TEXT_PRESERVE_LIGATURES)
            turn = sheet.rotation_matrix
            boxes = [pymupdf.Rect(word[:4]) * turn for word in found]
    except _UNREADABLE:
        return []
    return _in_rows((word[4], (box.x0, box.y0, box.x1, box.y1)) for word, box in zip(found, boxes, strict=True))


def estimated_words(blocks: Iterable[Block]) -> list[PlacedWord]:
    """Shares each line's box out among its words, by their widths in a common typeface. OCR places only lines."""
    words: list[PlacedWord] = []
    for block in blocks:
        for line, (left, top, right, bottom) in zip(block.text.split("\n"), block.boxes, strict=False):
            widths = (0.5 if each in " .,:;!'|/()-ijlftrI" else 1.25 if each.isupper() else 1.0 for each in line)
            edges = list(accumulate(widths, initial=0.0))
            for word in re.finditer(r"\S+", line):
                start, end = (left + (right - left) * edges[at] / edges[-1] for at in word.span())
                words.append((word[0], (start, top, end, bottom)))
    return _in_rows(words)


def _in_rows(words: Iterable[PlacedWord]) -> list[PlacedWord]:
    """Orders words by row, and from the left within one. A row has those whose middles are level with its first."""
    rows: list[list[PlacedWord]] = []
    for word in sorted(words, key=lambda each: each[1][1] + each[1][3]):
        if not rows or (word[1][1] + word[1][3]) / 2 > rows[-1][0][1][3]:
            rows.append([])
        rows[-1].append(word)
    return [word for row in rows for word in sorted(row, key=lambda each: each[1][0])]


def _pdf_page(data: bytes, page: int, options: ReadOptions, width: int) -> bytes | None:
    with open_pdf(data, options) as document:
        if not 1 <= page <= document.page_count:
            return None
        sheet = document[page - 1]
        if sheet.rotation:
            set_upright(sheet)
        scale = width / max(sheet.rect.width, sheet.rect.height / MAX_HEIGHT)
        return sheet.get_pixmap(matrix=pymupdf.Matrix(scale, scale)).tobytes("png")


def _image_page(data: bytes, page: int, options: ReadOptions, width: int) -> bytes | None:
    with open_image(data) as file:
        file.seek(page - 1)
        if file.width * file.height > options.limits.pixels:
            return None
        file.draft(None, (width, width))
        picture = as_shown(file)
    scale = width / max(picture.width, picture.height / MAX_HEIGHT)
    picture = picture.resize((max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)))
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
