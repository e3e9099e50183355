"""Scans and photos: JPEG, PNG, TIFF, HEIC, AVIF, WebP, GIF, BMP and JPEG 2000."""

import io
import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, ImageSequence
from PIL.ImageFile import ImageFile
from xxhash import xxh3_128_digest

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions, flag_partial, has_little_text
from dedup_assets.formats.image.perceptual_hash import perceptual_hash
from dedup_assets.formats.image.qr import read_payment_codes
from dedup_assets.formats.parts import OCR_SECONDS, read_pages
from dedup_assets.records import Structure
from dedup_assets.settings import Limits

FORMATS = ("JPEG", "PNG", "TIFF", "HEIF", "AVIF", "WEBP", "GIF", "BMP", "JPEG2000")
"""Pillow knows more, but some of those start other programs."""
PAGED_FORMATS = ("TIFF", "HEIF")
"""In the others, further frames are an animation or a preview."""
MAX_PIXELS = 9_000_000
"""An A4 page at 300 dpi. A larger picture is shrunk to this before it is read."""
PAGE_AREA = 595 * 842
"""A picture has no size on paper, so it is given the area of an A4 page, in points."""
_DECODING_SECONDS = 0.02
"""Roughly, for a page."""

logging.getLogger("PIL").addHandler(logging.NullHandler())
pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `limits.pixels` takes its place


def read(data: bytes, options: ReadOptions) -> Structure:
    with _open(data, options) as file:
        media_type = "image/jpeg" if file.format == "MPO" else file.get_format_mimetype()
        seconds = OCR_SECONDS if options.reading.ocr else _DECODING_SECONDS
        pages = read_pages(_open, _read_page, file, range(_count_pages(file)), options, seconds)
        return _joined(data, media_type or "image/heif", pages, options)


@contextmanager
def _open(data: bytes, options: ReadOptions) -> Iterator[ImageFile]:
    with warnings.catch_warnings(action="ignore"):  # Pillow warns of every odd EXIF tag
        try:
            _check_limits(file := open_image(data), options.limits)
        except UnreadableError:
            raise
        except Exception as error:
            raise UnreadableError("damaged", "The picture's header cannot be read.") from error
        yield file


def open_image(data: bytes) -> ImageFile:
    return Image.open(io.BytesIO(data), formats=FORMATS)


def _count_pages(file: Image.Image) -> int:
    return getattr(file, "n_frames", 1) if file.format in PAGED_FORMATS else 1


def _check_limits(file: Image.Image, limits: Limits) -> None:
    """Checks the limits from the headers, before any pixel is decoded."""
    if (pages := _count_pages(file)) > limits.pages:
        raise UnreadableError("too_many_pages", f"The file has {pages:,} pages; the limit is {limits.pages:,}.")
    for index in range(pages):
        file.seek(index)
        if file.width * file.height > limits.pixels:
            size = f"{file.width:,} by {file.height:,} pixels"
            raise UnreadableError("too_many_pixels", f"The picture has {size}; the limit is {limits.pixels:,}.")


def _joined(data: bytes, media_type: str, pages: list[Structure | None], options: ReadOptions) -> Structure:
    sound = [page for page in pages if page]
    damaged = [number for number, page in enumerate(pages, 1) if not page]
    structure = Structure(
        media_type=media_type,
        blocks=[block for page in sound for block in page.blocks],
        page_sizes=[page.page_sizes[0] if page else (595, 842) for page in pages],
        ocr_pages=[number for page in sound for number in page.ocr_pages],
        payment_codes=[code for page in sound for code in page.payment_codes],
        partial=not options.reading.ocr,
    )
    if not sound:
        raise UnreadableError("damaged", "The picture is cut off or damaged.")
    if structure.ocr_pages:
        structure.flags.append("ocr")
    if damaged:
        flag_partial(structure, ["unreadable", "damaged"], f"Page {damaged[0]} is cut off or damaged.")
    else:
        first = next(exact_frames(data, options))
        structure.pixel_keys = [xxh3_128_digest(first.tobytes(), seed=first.width)]
    if has_little_text(structure):
        structure.picture_hash = next((page.picture_hash for page in sound if page.picture_hash is not None), None)
    return structure


def _read_page(file: ImageFile, index: int, options: ReadOptions) -> Structure | None:
    """One page, as if it were a file; None if it is damaged."""
    try:
        file.seek(index)
        picture = as_shown(file)
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        return None
    page, points_per_pixel = Structure(media_type=""), math.sqrt(PAGE_AREA / (picture.width * picture.height))
    size = round(picture.width * points_per_pixel), round(picture.height * points_per_pixel)
    if options.reading.ocr:
        from dedup_assets.formats.image import ocr  # slow to import

        page.blocks, size = ocr.read_picture(picture, index + 1, points_per_pixel, options.reading.ocr_languages)
        page.ocr_pages, page.payment_codes = [index + 1], read_payment_codes(picture, index + 1)
    page.page_sizes = [size]
    if has_little_text(page):
        page.picture_hash = perceptual_hash(picture)
    return page


def exact_frames(data: bytes, options: ReadOptions) -> Iterator[Image.Image]:
    """Every page or frame with all its pixels, turned as it is shown, in a mode that does not depend on the format."""
    file, pixels = open_image(data), 0
    for frame in ImageSequence.Iterator(file):
        pixels = frame.width * frame.height + (0 if file.format in PAGED_FORMATS else pixels)
        if pixels > options.limits.pixels:
            raise UnreadableError("too_many_pixels", "The picture's frames together are past limits.pixels.")
        picture = frame.copy() if frame.mode.startswith(("I", "F")) else frame.convert("RGBA")
        picture.info = {"exif": _orientation_of(file)}
        yield ImageOps.exif_transpose(picture)


def as_shown(file: Image.Image) -> Image.Image:
    """The current page in 8-bit RGB on white, turned as its EXIF data says, and no larger than MAX_PIXELS."""
    size = _size_to_read(file)
    file.draft(None, size)  # a JPEG can be decoded small, which saves most of the memory
    file.load()
    picture: Image.Image = file
    if picture.mode.startswith(("I", "F")):
        picture = _eight_bit(picture)
    elif picture.has_transparency_data:
        picture = picture.convert("RGBA")
    elif picture.mode not in ("L", "RGB"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    picture = picture.resize(_size_to_read(picture), Image.Resampling.BICUBIC, reducing_gap=2)
    if picture.mode == "RGBA":
        picture = on_white(picture)
    picture.info["exif"] = _orientation_of(file)
    return ImageOps.exif_transpose(picture).convert("RGB")


def on_white(picture: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")


def _orientation_of(file: Image.Image) -> bytes:
    """EXIF data with the orientation alone, as cameras write other tags that Pillow cannot save again."""
    exif = Image.Exif()
    exif[0x0112] = turn if (turn := file.getexif().get(0x0112)) in range(1, 9) else 1
    return exif.tobytes()


def _size_to_read(picture: Image.Image) -> tuple[int, int]:
    scale = min(1.0, math.sqrt(MAX_PIXELS / (picture.width * picture.height)))
    return max(1, round(picture.width * scale)), max(1, round(picture.height * scale))


def _eight_bit(picture: Image.Image) -> Image.Image:
    """Scales deep grey levels to 8 bits. Pillow would cut them off at 255, which leaves a white page."""
    levels = np.nan_to_num(np.asarray(picture, dtype=np.float32))
    levels *= 255 / max(float(levels.max()), 1e-6)
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))
