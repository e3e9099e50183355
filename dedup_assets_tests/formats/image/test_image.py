import io

import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageDraw, ImageFont

from dedup_assets.formats import ReadOptions, read
from dedup_assets.formats.image import reader as image
from dedup_assets.formats.pdf import scans
from dedup_assets.settings import ReadingSettings
from dedup_assets_tests.formats.office_files import structure_of
from dedup_assets_tests.makers import photo

ROWS = [("Invoice number", "HT-20417"), ("Date and time", "14/08/2026 10:15"), ("Total to pay", "1,284.00")]
CELLS = [f"{label}\n{value}" for label, value in ROWS]
NO_OCR = ReadOptions(reading=ReadingSettings(ocr=False))


def bill():
    picture = Image.new("L", (480, 160), "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(20)
    for row, (label, value) in enumerate(ROWS):
        draw.text((20, 25 + 40 * row), label, font=font)
        draw.text((290, 25 + 40 * row), value, font=font)
    return picture


def saved(picture, kind="PNG", **options):
    picture.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def distance(one, other):
    return ((one ^ other) % 2**64).bit_count()


@pytest.mark.parametrize("angle", [0, 90, 184, 263])
def test_a_page_at_any_angle_is_read_in_rows(angle, capfd):
    turned = bill().rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    structure = structure_of(saved(turned))
    assert [block.text for block in structure.blocks] == CELLS
    assert (structure.flags, structure.ocr_pages) == (["ocr"], [1])
    width, height = structure.page_sizes[0]
    assert width > height
    for block in structure.blocks:
        label, value = block.boxes
        assert label[2] < value[0] < width
        assert abs(label[1] + label[3] - value[1] - value[3]) / 2 < (label[3] - label[1]) / 3
        assert min(block.confidences) > 0.9
    assert capfd.readouterr() == ("", "")


def test_every_page_of_a_tiff_is_read():
    pages = saved(Image.new("L", (64, 64), "white"), "TIFF", save_all=True, append_images=[bill()])
    structure = structure_of(pages)
    assert [(block.page, block.text) for block in structure.blocks] == [(2, text) for text in CELLS]
    assert structure_of(pages, pages=1).flags == ["unreadable", "too_many_pages"]


def test_a_page_of_a_pdf_is_read_in_points():
    document = pymupdf.open()
    page = document.new_page(width=240, height=80)
    page.insert_image(page.rect, stream=saved(bill()))
    blocks = scans.ocr_page(document, 0, ReadOptions())
    assert [block.text for block in blocks] == CELLS
    assert blocks[0].boxes[1][0] == pytest.approx(145, abs=4)


def sideways(picture, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(picture.rotate(90, expand=True), kind, exif=exif.tobytes())


def ink_on_glass(picture):
    return saved(Image.merge("LA", [Image.new("L", picture.size), picture.convert("L").point(lambda grey: 255 - grey)]))


@pytest.mark.parametrize(
    "save",
    [
        *(lambda picture, kind=kind: saved(picture, kind) for kind in ("HEIF", "AVIF", "WEBP", "GIF", "BMP")),
        *(lambda picture, kind=kind: sideways(picture, kind) for kind in ("JPEG", "TIFF", "HEIF")),
        lambda picture: saved(picture.resize((160, 120)), "JPEG", quality=40),
        lambda picture: saved(picture.convert("CMYK"), "JPEG"),
        lambda picture: saved(Image.fromarray(np.asarray(picture.convert("L")).astype(np.uint16) * 257)),
        ink_on_glass,
    ],
)
def test_a_photo_keeps_its_hash_however_it_is_saved(save):
    original = image.read(photo(1), NO_OCR).picture_hash
    copy = read(save(Image.open(io.BytesIO(photo(1)))), NO_OCR)
    assert distance(copy.picture_hash, original) <= 6
    assert (copy.partial, copy.ocr_pages) == (True, [])


def test_other_photos_have_other_hashes_and_blank_ones_none():
    assert distance(*(read(photo(seed), NO_OCR).picture_hash for seed in (1, 2))) > 16
    assert read(saved(Image.new("L", (64, 64), "white")), NO_OCR).picture_hash is None


def test_too_large_and_cut_off_pictures_are_flagged():
    assert structure_of(photo(1), pixels=1000).flags == ["unreadable", "too_many_pixels"]
    assert structure_of(photo(1)[:2000]).flags == ["unreadable", "damaged"]
