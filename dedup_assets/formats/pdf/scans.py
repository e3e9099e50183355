"""The pages of a PDF that are pictures, or whose text is junk."""

import math

import pymupdf
from PIL import Image

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.image.perceptual_hash import hash_bands, perceptual_hash
from dedup_assets.formats.image.reader import MAX_PIXELS
from dedup_assets.formats.pdf.glyphs import render
from dedup_assets.records import Block

DPI = 250
HASHED_PIXELS = 65_000


def ocr_page(document: pymupdf.Document, index: int, options: ReadOptions) -> list[Block]:
    """All the text that the page shows, read by OCR; nothing if the page is blank."""
    from dedup_assets.formats.image import ocr  # slow to import

    page = document[index]
    picture = rendered(page, min(MAX_PIXELS, options.limits.pixels, page.rect.get_area() * (DPI / 72) ** 2))
    return ocr.read_picture(picture, index + 1, page.rect.width / picture.width, options.reading.ocr_languages).blocks


def picture_hash_of_pdf(document: pymupdf.Document) -> int | None:
    """The perceptual hash of the first page that is not blank, among the first three."""
    hashes = (perceptual_hash(rendered(page, HASHED_PIXELS)) for page in document.pages(0, min(3, len(document))))
    return next((each for each in hashes if each is not None), None)


def keys_of_first_page(document: pymupdf.Document) -> list[bytes]:
    """Hashes the first page's pictures and drawings alone, so that a layer of text changes no key."""
    page = document[0]
    scale = math.sqrt(4 * HASHED_PIXELS / max(page.rect.get_area(), 1))
    size = scale * page.rect.width, scale * page.rect.height
    pixels = render(page.get_displaylist(), pymupdf.Identity, page.rect, size, text=False)
    return [b"%d %s" % (len(document), band) for band in hash_bands(Image.fromarray(pixels))]


def rendered(page: pymupdf.Page, pixels: float, area: pymupdf.Rect | None = None) -> Image.Image:
    """The page, or an area of it, in about so many pixels."""
    zoom = math.sqrt(pixels / max((page.rect if area is None else area).get_area(), 1))
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom), colorspace=pymupdf.csRGB, alpha=False, clip=area)
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)
