"""Pictures of pages, for people to look at."""

import io

import pymupdf
from pymupdf import mupdf

from dedup_assets.errors import UnreadableError
from dedup_assets.formats import type_name
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.image.reader import as_shown, open_image
from dedup_assets.formats.pdf.reader import open_pdf, set_upright
from dedup_assets.formats.registry import detect

MAX_HEIGHT = 8
"""In widths. A longer page, such as a till roll, is drawn narrower."""


def render_page(data: bytes, page: int, options: ReadOptions, width: int) -> bytes | None:
    """A PNG of a page of a PDF or a picture, counted from 1; None if there is no such page or it cannot be read."""
    try:
        draw = {"pdf": _pdf_page, "image": _image_page}.get(type_name(detect(data).media_type))
        return draw(data, page, options, width) if draw else None
    except (UnreadableError, mupdf.FzErrorBase, RuntimeError, OSError, EOFError, ValueError):
        return None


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
