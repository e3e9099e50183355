"""PDFs with the same words, which do or do not show the same."""

import pymupdf
import pytest

from dedup_assets_tests.formats.sameness import SAME_LOOK, parted, same
from dedup_assets_tests.makers import photo, prose, resaved
from dedup_assets_tests.proofs.pdf_files import AREA, TEXT, box, drawn, field, line, link, picture, tick, words

CELL = "Paid in full on the day of delivery\n"


def vote(yes, no):
    return drawn(words("Yes", 56, 500, fontname=yes), words("No", 56, 520, fontname=no))


def in_columns(left, right):
    page = pymupdf.open().new_page()
    page.insert_textbox((50, 50, 280, 800), left)
    page.insert_textbox((310, 50, 540, 800), right)
    return page.parent.tobytes()


def receipt(amount, quality=90, dpi=150, size=9):
    """A JPEG with small print in it."""
    sheet = pymupdf.open().new_page(width=480, height=360)
    sheet.insert_text((20, 30), [prose(n, 10) for n in range(20)] + [f"Total {amount}"], fontsize=size)
    return sheet.get_pixmap(dpi=dpi).tobytes("jpeg", jpg_quality=quality)


BOXES = (box(100, 500, 110, 510), box(200, 500, 210, 510))
HEADS = (words("Item", 60, 500), words("Debit", 300, 500), words("Credit", 400, 500), words("Rent", 60, 515))
LABELS = (words("Approved", 60, 500), words("Refused", 60, 530))
CHECKBOX = pymupdf.PDF_WIDGET_TYPE_CHECKBOX

SAME = {
    "reflowed": lambda: (drawn(), drawn(width=55, font="tiro")),
    "recompressed": lambda: (drawn(picture(photo(1))), drawn(picture(photo(1, 40)))),
    "recompressed print": lambda: (drawn(picture(receipt(38))), drawn(picture(receipt(38, 70)))),
    "reflowed around a photo": lambda: (drawn(picture(photo(1))), drawn(picture(photo(1)), width=60)),
    "resaved drawing": lambda: (drawn(*BOXES, tick(100)), resaved(drawn(*BOXES, tick(100)))),
    "resaved table": lambda: (drawn(*HEADS), resaved(drawn(*HEADS))),
    "turned": lambda: (drawn(), drawn(lambda page: page.set_rotation(90))),
    "upside down": lambda: (drawn(lambda page: page.set_rotation(180)), TEXT),
    "white background": lambda: (drawn(box(0, 0, 595, 842, color=None, fill=(1, 1, 1), overlay=False)), TEXT),
}

DIFFERENT = {
    "photo": lambda: (drawn(picture(photo(1))), drawn(picture(photo(2)))),
    "photo and plain text": lambda: (drawn(picture(photo(1))), TEXT),
    "figure in a picture": lambda: (drawn(picture(receipt(38))), drawn(picture(receipt(88)))),
    "figure in a coarse picture": lambda: (drawn(picture(receipt(38, dpi=72))), drawn(picture(receipt(88, dpi=72)))),
    "figure in a fine picture": lambda: tuple(drawn(picture(receipt(n, dpi=400, size=6))) for n in (86, 88)),
    "like figure in a coarse picture": lambda: tuple(drawn(picture(receipt(n, dpi=72, size=8))) for n in (6, 8)),
    "point in a picture": lambda: (drawn(picture(receipt("1.500"))), drawn(picture(receipt("1 500")))),
    "mark on a photo": lambda: (drawn(picture(photo(1)), tick(100)), drawn(picture(photo(1)), tick(200))),
    "tick": lambda: (drawn(*BOXES), drawn(*BOXES, tick(100))),
    "tick in another box": lambda: (drawn(*BOXES, tick(100)), drawn(*BOXES, tick(200))),
    "tick in a framed page": lambda: tuple(drawn(box(9, 9, 586, 833), *BOXES, tick(x)) for x in (100, 200)),
    "bar height": lambda: tuple(drawn(line(60, 700, 400, 700), box(90, y, 120, 700, fill=0)) for y in (600, 602)),
    "colour": lambda: (drawn(box(*AREA, fill=(0.8, 0.2, 0.2))), drawn(box(*AREA, fill=(0.2, 0.55, 0.2)))),
    "struck out": lambda: (drawn(line(56, 69, 400, 69)), TEXT),
    "rule": lambda: (drawn(), drawn(line(56, 500, 540, 500))),
    "hairline": lambda: (drawn(), drawn(box(56, 500, 540, 500.1, color=None, fill=0))),
    "rule in another place": lambda: (drawn(line(56, 400, 540, 400)), drawn(line(56, 500, 540, 500))),
    "section ruled off": lambda: (drawn(), drawn(line(56, 400, 540, 400), line(540, 400, 56, 600))),
    "large words struck out": lambda: (
        drawn(words("Void", 56, 500, fontsize=40), line(56, 475, 400, 475)),
        f"{TEXT} Void",
    ),
    "struck out, not underlined": lambda: tuple(drawn(*HEADS[:3], line(56, y, 540, y)) for y in (497, 501.5)),
    "other words struck out": lambda: (drawn(line(56, 69, 90, 69)), drawn(line(100, 69, 134, 69))),
    "blacked out": lambda: (drawn(), drawn(box(56, 62, 120, 75, fill=0))),
    "whited out": lambda: (drawn(), drawn(box(56, 62, 120, 75, color=None, fill=(1, 1, 1)))),
    "ink": lambda: (drawn(), drawn(lambda page: page.add_ink_annot([[(60, 700), (90, 680), (120, 710)]]))),
    "highlight": lambda: (drawn(), drawn(lambda page: page.add_highlight_annot((56, 62, 120, 75)))),
    "invisible words": lambda: (drawn(words("Paid", 56, 500)), drawn(words("Paid", 56, 500, render_mode=3))),
    "red amount": lambda: (drawn(words("90", 56, 500)), drawn(words("90", 56, 500, color=(1, 0, 0)))),
    "raised": lambda: (drawn(words("102", 56, 500)), drawn(words("10", 56, 500), words("2", 68.3, 496, fontsize=7))),
    "column": lambda: (drawn(*HEADS, words("90", 300, 515)), drawn(*HEADS, words("90", 400, 515))),
    "column of a lone value": lambda: tuple(drawn(*HEADS[1:3], words("90", x, 515)) for x in (300, 400)),
    "cross in another row": lambda: (drawn(*LABELS, words("X", 200, 500)), drawn(*LABELS, words("X", 200, 530))),
    "words past the edge": lambda: tuple(drawn(words(f"{'word ' * 30}{n}", 56, 500)) for n in (100, 900)),
    "long cells in other rows": lambda: tuple(in_columns(CELL * 8, CELL * n + "\n" + CELL * (6 - n)) for n in (2, 3)),
    "tick from a font": lambda: (drawn(words("4", 56, 500, fontname="zadb")), drawn(words("4", 56, 500))),
    "red or green": lambda: tuple(drawn(words("Pump", 56, 500, color=n)) for n in ((1, 0, 0), (0, 0.6, 0))),
    "comment's author": lambda: tuple(
        drawn(lambda page, n=n: page.add_text_annot((9, 9), "Approved").set_info(title=n)) for n in ("Sales", "Audit")
    ),
    "link": lambda: (drawn(link("https://example.org/1")), drawn(link("https://example.org/2"))),
    "link on another word": lambda: tuple(drawn(link("https://example.org/1", x)) for x in (56, 156)),
    "choice in bold": lambda: (vote("hebo", "helv"), vote("helv", "hebo")),
    "link struck out": lambda: (drawn(link("https://a.test"), line(56, 69.5, 90, 69.5)), drawn(link("https://a.test"))),
    "checkbox": lambda: (drawn(field(CHECKBOX, True)), drawn(field(CHECKBOX, False))),
    "comment": lambda: tuple(drawn(lambda page, n=n: page.add_text_annot((9, 9), n)) for n in ("yes", "no")),
    "attachment": lambda: tuple(drawn(lambda page, n=n: page.parent.embfile_add("a", n)) for n in (b"1", b"2")),
    "pinned file": lambda: tuple(drawn(lambda page, n=n: page.add_file_annot((9, 9), n, "a")) for n in (b"1", b"2")),
    "bold lost": lambda: (vote("hebo", "helv"), vote("helv", "helv")),
    "underlined link": lambda: (drawn(link("https://a.test"), line(56, 74, 90, 74)), drawn(link("https://a.test"))),
    "a rule and plain text": lambda: (drawn(line(56, 40, 540, 40)), TEXT),
}


@pytest.mark.parametrize("case", SAME)
def test_same(case):
    pair = SAME[case]()
    assert same(*pair) or same(*pair, SAME_LOOK)


@pytest.mark.parametrize("case", DIFFERENT)
def test_different(case):
    assert parted(*DIFFERENT[case]())
