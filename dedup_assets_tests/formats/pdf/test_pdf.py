"""Reading PDFs: geometry, extras, damage, and which pages go to OCR."""

import io

import pymupdf
import pytest
from PIL import Image

from dedup_assets.formats import ReadOptions
from dedup_assets.formats.previews import render_page
from dedup_assets.records import Kind
from dedup_assets.settings import Limits
from dedup_assets.text.normalise import normalise
from dedup_assets_tests.formats.sameness import NO_OCR, read, text_of
from dedup_assets_tests.makers import pdf, photo, prose, scan

TEXT = prose("pdf", 100)
LONG = pdf(prose("long", 3000), deflate=True)


def test_blocks_have_kinds_boxes_and_heading_paths():
    def draw(page):
        page.insert_text((56, 400), "Charges", fontsize=18)
        for x, cell in ((56, "Rent"), (300, "90-"), (400, "10")):
            page.insert_text((x, 440), cell)

    structure = read(pdf(TEXT, touch=draw))
    heading, row = structure.blocks[-2:]
    assert (heading.kind, row.kind, row.headings) == (Kind.HEADING, Kind.TABLE_ROW, ("Charges",))
    assert [box[0] for box in row.boxes] == [56, 300, 400]
    assert all(len(block.boxes) == len(block.text.split("\n")) for block in structure.blocks)
    assert normalise(structure).paragraphs()[-1] == "Rent\t90-\t10"


def test_a_turned_page_is_measured_upright():
    turned = pdf(TEXT, touch=lambda page: page.set_rotation(90))
    structure = read(turned)
    assert structure.page_sizes == [(595, 842)]
    assert structure.blocks[0].boxes == read(pdf(TEXT)).blocks[0].boxes
    assert text_of(turned) == text_of(TEXT)


def test_attached_xml_is_handed_on():
    structure = read(pdf(TEXT, touch=lambda page: page.parent.embfile_add("data.xml", b"<Invoice/>")))
    assert structure.embedded_xml == [b"<Invoice/>"]


def test_a_locked_pdf_opens_with_one_of_the_passwords():
    locked = pdf(TEXT, encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="open", owner_pw="own")
    assert read(locked).flags == ["unreadable", "locked"]
    assert normalise(read(locked, ReadOptions(passwords=("shut", "open")))).text == text_of(TEXT)


def test_too_many_pages():
    assert read(LONG, ReadOptions(limits=Limits(pages=2))).flags == ["unreadable", "too_many_pages"]


@pytest.mark.parametrize("share", [0.01, 0.5, 0.9])
def test_a_cut_off_pdf_proves_nothing(share):
    structure = read(LONG[: int(len(LONG) * share)])
    assert structure.flags[:2] == ["unreadable", "damaged"]
    assert normalise(structure).text_hash is None


def test_a_pdf_with_a_broken_page_keeps_its_other_pages_but_proves_nothing():
    start = LONG.index(b"stream\n") + 20
    normalised = normalise(read(LONG[:start] + bytes(200) + LONG[start + 200 :]))
    assert normalised.text.endswith(text_of(LONG)[-100:])
    assert normalised.text_hash is None


def with_last_page(draw):
    document = pymupdf.open(stream=LONG)
    draw(document.new_page())
    return document.tobytes()


def outlines():
    drawing = pymupdf.open(stream=pdf(TEXT))[0].get_svg_image(text_as_path=True)
    return pymupdf.open(stream=drawing.encode(), filetype="svg").convert_to_pdf()


@pytest.mark.parametrize(
    ("make", "needs_ocr"),
    [
        (lambda: scan(pdf(TEXT)), True),
        (lambda: scan(pdf(TEXT), stamp="Received 3 May"), True),
        (outlines, True),
        (lambda: pdf('!"#$% &\'"( )*#+'), True),
        (
            lambda: with_last_page(lambda page: page.insert_image(page.rect, stream=photo(1), keep_proportion=False)),
            True,
        ),
        (lambda: with_last_page(lambda page: page.insert_image((60, 60, 540, 420), stream=photo(1))), False),
        (lambda: with_last_page(lambda page: None), False),
        (lambda: pdf("Figure 1", touch=lambda page: page.insert_image((60, 99, 540, 460), stream=photo(1))), False),
        (lambda: pdf("$ 1,200 (14%)\n$ 3,400 (12%)"), False),
    ],
    ids=["scan", "stamp", "outlines", "junk", "added scan", "figure page", "blank page", "caption", "amounts"],
)
def test_only_pictures_of_text_need_ocr(make, needs_ocr):
    structure = read(make())
    assert ("needs_ocr" in structure.flags, structure.partial) == (needs_ocr, needs_ocr)


@pytest.mark.parametrize("file", [LONG, photo(1)], ids=["pdf", "photo"])
def test_page_pictures(file):
    assert Image.open(io.BytesIO(render_page(file, 1, NO_OCR, 300))).width == 300
    assert render_page(file, 99, NO_OCR, 300) is None
    assert render_page(file[:30], 1, NO_OCR, 300) is None


def test_a_broken_file_has_no_page_picture():
    assert render_page(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(2000, b"\1"), 1, NO_OCR, 300) is None
