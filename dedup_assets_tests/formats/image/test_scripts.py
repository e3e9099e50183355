"""Scripts that need Tesseract, with and without it."""

import random

import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageDraw, ImageFont

from dedup_assets.errors import UsageError
from dedup_assets.formats import ReadOptions, read, reader_version
from dedup_assets.formats.image import detection, language_packs
from dedup_assets.formats.image.reading_order import OcrLine, blocks_in_order
from dedup_assets.formats.image.recognition import recognise
from dedup_assets.settings import ReadingSettings

LINES = {
    "rus": ["Просим оплатить счёт 4172", "ТОВАР", "Order HT-20417"],
    "ara": ["يرجى دفع المبلغ المستحق خلال عشرة أيام", "فاتورة ضريبية رقم 4172", "Order HT-20417"],
    "kor": ["대금을 지급하여 주시기 바랍니다", "세금 계산서 번호 4172", "Order HT-20417"],
}
CSS = "* {font: 11px/1.7 sans-serif}"


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(detection, "DETECTION_PIXELS", 40_000)


def scan(lines, direction="ltr", rotation=0, height=80, css=CSS):
    """A PDF with a picture of these lines, in the fonts that MuPDF holds."""
    page = pymupdf.open().new_page(width=240, height=height)
    page.insert_htmlbox(
        page.rect + pymupdf.Rect(8, 8, -8, 0), f"<div dir={direction}>{'<br>'.join(lines)}</div>", css=css
    )
    document = pymupdf.open()
    document.new_page(width=240, height=height).insert_image(
        page.rect, pixmap=page.get_pixmap(dpi=200), rotate=rotation
    )
    return document.tobytes()


def with_languages(*names):
    return ReadOptions(reading=ReadingSettings(ocr_languages=names))


def lines_of(structure):
    return [line for block in structure.blocks for line in block.text.split("\n")]


@pytest.mark.parametrize(
    ("language", "direction", "rotation"), [("rus", "ltr", 180), ("ara", "rtl", 0), ("kor", "ltr", 0)]
)
def test_a_script_is_read_with_its_language(language, direction, rotation):
    structure = read(scan(LINES[language], direction, rotation), with_languages(language))
    assert lines_of(structure) == LINES[language]
    assert (structure.flags, structure.partial) == (["ocr"], False)


@pytest.mark.parametrize("language", LINES)
def test_a_script_is_flagged_without_its_language(language):
    structure = read(scan(LINES[language]), ReadOptions())
    assert (structure.flags, structure.partial) == (["ocr", "unreadable", "illegible"], True)
    assert "reading.ocr_languages" in structure.problem
    first, *_, last = lines_of(structure)
    assert "\ufffd" in first
    assert structure.blocks[0].confidences[0] == 0
    assert last == "Order HT-20417"


def test_no_figure_is_dropped_beside_another_script():
    lines = [f"Сумма составляет {amount} рублей" for amount in ("1 000 000", "300 000", "11 000")]
    assert lines_of(read(scan(lines, css="* {font: 11px/1.7 serif}"), with_languages("rus"))) == lines


def test_digits_that_neither_reader_knows_are_marked():
    structure = read(scan(["يدفع المشتري مبلغ ٤٣٤٠٥٣ إلى حساب المورد"], "rtl"), with_languages("ara"))
    assert lines_of(structure) == ["يدفع المشتري مبلغ \ufffd إلى حساب المورد"]
    assert "illegible" in structure.flags


@pytest.mark.parametrize("line", ["{} Trading Ltd", "Delivered to {} by road"])
def test_invoices_that_differ_in_an_unread_word_stay_two(harness, monkeypatch, line):
    monkeypatch.setattr(detection, "DETECTION_PIXELS", 120_000)
    head = ["<b>INVOICE</b>", "Invoice number: VT-4100", "Invoice date: 12 March 2026"]
    foot = ["Subtotal: 500.00", "VAT 20%: 100.00", "Total due: EUR 600.00"]
    for word in ("한빛", "대성"):
        own = line.format(word)
        lines = [own, *head, *foot] if "Ltd" in own else ["Volga Timber Ltd", *head, own, *foot]
        harness.put(f"{word}.pdf", scan(lines, height=170))
    harness.run()
    assert [each.invoice["number"] for each in harness.documents()] == ["VT-4100"] * 2


def test_leaders_and_rules_are_not_taken_for_unread_writing():
    lines = ["Total " + ". " * 28 + "12", "Signed " + "_" * 24 + " here", "Dépôt à Zürich"]
    structure = read(scan(lines), with_languages("rus"))
    assert structure.flags == ["ocr"]
    assert lines_of(structure)[-1] == lines[-1]


def test_an_arabic_row_is_read_from_the_right():
    lines = [OcrLine("1284", 0.9, 10, 0, 50, 12), OcrLine("المجموع", 0.9, 200, 0, 260, 12)]
    [block] = blocks_in_order(lines, 1)
    assert (block.text, block.boxes) == ("المجموع\n1284", ((200, 0, 260, 12), (10, 0, 50, 12)))


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    (tmp_path / "eng.traineddata").touch()
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    with pytest.raises(UsageError, match="apt install tesseract-ocr-aze-cyrl,"):
        read(b"text", with_languages("aze_cyrl"))
    monkeypatch.setattr(language_packs, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"dedup-assets\[ocr-languages\]"):
        read(b"text", with_languages("aze_cyrl"))


def test_another_language_makes_scans_stale():
    assert reader_version("image/png", with_languages("rus")) != reader_version("image/png", ReadOptions())
    assert reader_version("text/html", with_languages("rus")) == reader_version("text/html", ReadOptions())


def test_no_repeated_figure_is_lost_at_any_size():
    chance = random.Random(1)
    for size in range(12, 72, 4):
        text, font = "".join(chance.choices("0118", k=14)), ImageFont.load_default(size)
        strip = Image.new("RGB", (round(font.getlength(text)) + size // 2, size * 5 // 4), "white")
        ImageDraw.Draw(strip).text((size // 4, 0), text, "black", font)
        assert recognise(np.asarray(strip)).text == text
