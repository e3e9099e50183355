"""PDFs, scans and pictures that are written otherwise, and do or do not show the same."""

import io
from random import Random

import pymupdf
import pytest
from PIL import Image

from dedup_assets.formats.base import ReadOptions
from dedup_assets.proofs import ComparedFile, pdf_letters
from dedup_assets.proofs.same_look import SameLook
from dedup_assets_tests.formats.sameness import SAME_LOOK, differences, parted, same
from dedup_assets_tests.makers import photo, prose, resaved, scan
from dedup_assets_tests.proofs.pdf_files import box, line, tick, words

CHANGES = {
    "digit": {"total": "88.00"},
    "point": {"total": "38,00"},
    "tick": {"ticked": 200},
    "stroke": {"struck": True},
    "colour": {"light": (0.2, 0.7, 0.2)},
}


def form(total="38.00", ticked=100, struck=False, light=(0.6, 0.1, 0.1), order=1):
    steps = [words(prose(row, 6), 30, 380 + 16 * row) for row in range(4)] + [words(f"Total {total}", 30, 470)]
    steps += [box(100, 500, 110, 510), box(200, 500, 210, 510), tick(ticked), box(30, 40, 90, 70, fill=light)]
    page = pymupdf.open().new_page(width=320, height=540)
    for step in (steps + [line(28, 466, 90, 466)] * struck)[::order]:
        step(page)
    return page.parent.tobytes()


def rewritten(**change):
    """Drawn from the last thing to the first, within an object that the page refers to."""
    page = pymupdf.open().new_page(width=320, height=540)
    page.show_pdf_page(page.rect, pymupdf.open(stream=form(order=-1, **change)))
    return resaved(page.parent.tobytes())


def with_text_layer(data, render_mode=3):
    document = pymupdf.open(stream=data)
    words([prose(row, 6) for row in range(8)], 30, 380, render_mode=render_mode)(document[0])
    return document.tobytes()


def saved(picture, kind="PNG", **options):
    picture.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def pixels(data):
    return pymupdf.open(stream=data)[0].get_pixmap(dpi=150).pil_image()


def in_a_pdf(picture):
    page = pymupdf.open().new_page(width=320, height=540)
    page.insert_image(page.rect, stream=picture)
    return page.parent.tobytes()


def through_a_scanner(seed):
    """The sheet never lies on the glass the same way twice."""
    random = Random(seed)
    shift = random.uniform(-4, 4), random.uniform(-4, 4)
    picture = pixels(form()).rotate(
        random.uniform(-0.5, 0.5), Image.Resampling.BICUBIC, translate=shift, fillcolor="white"
    )
    return saved(picture, "JPEG", quality=85)


COPIES = {
    "rewritten": (form, rewritten),
    "scan saved again": (lambda: scan(form()), lambda **change: resaved(scan(form(**change)))),
    "scan compressed again": (lambda: scan(form(), quality=90), lambda **change: scan(form(**change), quality=70)),
    "scan with a text layer": (lambda: scan(form()), lambda **change: with_text_layer(scan(form(**change)))),
    "picture in another format": (lambda: saved(pixels(form())), lambda **change: saved(pixels(form(**change)), "BMP")),
}


@pytest.mark.parametrize("case", COPIES)
def test_a_copy_has_the_same_look(case):
    original, copy = COPIES[case]
    assert same(original(), copy(), SAME_LOOK)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("case", COPIES)
def test_a_copy_with_one_change_does_not(case, change):
    original, copy = COPIES[case]
    assert parted(original(), copy(**CHANGES[change]))


def test_another_reading_order_is_not_the_same_text():
    assert differences(form(), rewritten())


def test_visible_text_on_a_scan_counts():
    assert parted(scan(form()), with_text_layer(scan(form()), render_mode=0))


def test_a_photo_may_gain_a_comment_or_be_stored_without_loss_but_not_be_compressed_again():
    original = photo(1)
    assert same(original, original[:2] + b"\xff\xfe\0\5Ada" + original[2:], SAME_LOOK)
    assert same(original, saved(Image.open(io.BytesIO(original))), SAME_LOOK)
    assert parted(original, photo(1, quality=91))


def test_every_page_of_a_picture_counts():
    first, second, changed = (pixels(form(total)) for total in ("1", "2", "3"))
    both = saved(first, "TIFF", save_all=True, append_images=[second])
    assert parted(both, saved(first, "TIFF"))
    assert parted(both, saved(first, "TIFF", save_all=True, append_images=[changed]))


@pytest.mark.parametrize("stored", [bytes, in_a_pdf])
def test_two_scans_of_one_sheet_are_not_the_same_look(stored):
    assert parted(stored(through_a_scanner(1)), stored(through_a_scanner(2)))


def test_an_edited_page_is_found_without_reading_the_letters_of_the_others(monkeypatch):
    def report(last):
        document = pymupdf.open()
        for text in ("One", "Two", "Three", last):
            document.new_page().insert_text((72, 72), text)
        return ComparedFile(document.tobytes(), ReadOptions())

    read, glyphs_of = [], pdf_letters.glyphs_of
    monkeypatch.setattr(pdf_letters, "glyphs_of", lambda page: read.append(page.number) or glyphs_of(page))
    found = SameLook().differences(report("Room 12"), report("Room 21"))
    assert next(found).place.startswith("page 4") and read == [3, 3]
    assert list(found) == [] and set(read) == {0, 1, 2, 3}
