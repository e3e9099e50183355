"""Cuts a PDF or a picture of several pages into files of some pages each."""

import io
from collections.abc import Sequence

import pymupdf
from PIL import ImageOps

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.image.reader import open_image
from dedup_assets.formats.pdf.reader import open_pdf


def split_pdf(data: bytes, parts: Sequence[range], options: ReadOptions) -> list[bytes]:
    """Makes a PDF of each range of pages, counted from 1, without the attached files. Raises UnreadableError."""
    made = []
    with open_pdf(data, options) as whole:
        for pages in parts:
            with pymupdf.open() as part:
                part.insert_pdf(whole, from_page=pages[0] - 1, to_page=pages[-1] - 1)
                made.append(part.tobytes(garbage=3, deflate=True, no_new_id=True))
    return made


def split_image(data: bytes, parts: Sequence[range], options: ReadOptions) -> list[bytes]:
    """Makes a losslessly compressed TIFF of each range of pages."""
    made = []
    with open_image(data) as whole:
        for pages in parts:
            frames = []
            for page in pages:
                whole.seek(page - 1)
                frames.append(ImageOps.exif_transpose(whole))
            buffer = io.BytesIO()
            frames[0].save(buffer, "TIFF", save_all=True, append_images=frames[1:], compression="tiff_adobe_deflate")
            made.append(buffer.getvalue())
    return made
