"""Pairs of printed pages whose six fields look alike."""

import random
import re

import pytest
from msgspec.structs import replace

from dedup_assets.invoices import InvoiceMatcher, read_invoice
from dedup_assets.invoices.contents import MAX_PIECES
from dedup_assets.invoices.stamps import is_stamp
from dedup_assets.records import Block, Kind
from dedup_assets.settings import InvoiceSettings
from dedup_assets.text.folding import fold
from dedup_assets_tests.invoices.builders import LAYOUTS, drawing, layout, printed, read, structure

ORIGINAL = drawing()


def judge(a, b):
    comparison = InvoiceMatcher(InvoiceSettings()).compare(
        "owner", *(read(x) if isinstance(x, str) else x for x in (a, b))
    )
    return comparison.kind or comparison.verdict


def noted(note):
    return f"{ORIGINAL}\n{note}"


def scanned(text, confidence=0.99, doubted="\0"):
    """As OCR would give it, with a low confidence for the lines that hold `doubted`."""
    page = structure(printed(text))
    blocks = [
        replace(block, confidences=tuple(0.6 if doubted in line else confidence for line in block.text.split("\n")))
        for block in page.blocks
    ]
    return read_invoice(replace(page, blocks=blocks))


def with_parts(text=ORIGINAL, **parts):
    return read_invoice(replace(structure(printed(text)), **parts))


@pytest.mark.parametrize(
    "copy",
    [
        noted("COPY - printed on 2 September 2026 at 09:41"),
        noted("EINGEGANGEN\n17. Aug. 2026"),
        noted("Page 1 of 1"),
        drawing(title="COPY INVOICE"),
        drawing(day="20260814"),
        ORIGINAL.replace("Alder Works Ltd", "alder works limited"),
        ORIGINAL.replace("£600.00", "600,00 GBP"),
        ORIGINAL.replace("2020 1555 5555 55", "20201555555555"),
        drawing(title="Invoice", lines=(("Fitting", "200.00"), ("Shelving", "300.00"))),
    ],
    ids=["printed", "received", "page", "title", "date", "legal form", "amount", "spaces", "order"],
)
def test_a_copy_is_the_same_invoice(copy):
    assert judge(ORIGINAL, copy) == judge(copy, ORIGINAL) == "same"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (ORIGINAL, noted("Posted to account 40010")),
        (ORIGINAL, noted("PAID £600.00 on 20 August 2026")),
        (ORIGINAL, noted("Received 5")),
        (ORIGINAL, noted("Copy 10.00")),
        (ORIGINAL, f"{ORIGINAL}\fTerms of sale\nAn order that is cancelled late is charged in full."),
        (ORIGINAL, ORIGINAL + "\fAgreement" * 3),
        (f"{ORIGINAL}\fTimesheet of Ann Lee", f"{ORIGINAL}\fTimesheet of Bob Ray"),
        (ORIGINAL, ORIGINAL),
    ],
    ids=["booked", "paid", "count", "price", "terms", "pages", "other enclosure", "the very same words"],
)
def test_a_remark_or_an_enclosure_is_kept_and_paid_once(one, other):
    assert judge(one, other) == judge(other, one) == "pay_once"


def test_attachments_and_comments_count():
    stamped = noted("COPY")
    assert judge(with_parts(unseen=["attachment 1"]), with_parts(stamped, unseen=["attachment 1"])) == "same"
    assert judge(with_parts(unseen=["attachment 1"]), with_parts(stamped, unseen=["attachment 2"])) == "pay_once"
    blocks = structure(printed(stamped)).blocks
    for comment, expected in (("Ask Ann", "pay_once"), ("Disputed", "other_reference")):
        assert judge(ORIGINAL, with_parts(blocks=[*blocks, Block(Kind.COMMENT, comment, 1)])) == expected


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (["https://pay.example/1"], ["https://pay.example/1"], "same"),
        (["https://a.example/1"], ["https://b.example/1"], "other_payment_link"),
        ([], ["https://pay.example/1"], "other_payment_link"),
        ([], ["https://a.example/about"], "pay_once"),
    ],
)
def test_links(one, other, expected):
    assert judge(with_parts(links=one), with_parts(noted("COPY"), links=other)) == expected


def is_provable(path):
    invoice = read(layout(path)[1])
    return invoice is not None and InvoiceMatcher(InvoiceSettings()).key("owner", invoice) is not None


@pytest.mark.parametrize("path", list(filter(is_provable, LAYOUTS)), ids=lambda path: path.stem)
def test_any_one_changed_word_stops_the_collapse(path):
    """The copy is stamped, so that it is the word that parts the two, and not their being alike in every word."""
    chance, page = random.Random(path.stem), structure(printed(layout(path)[1]))
    original = read_invoice(page)
    stamp = Block(Kind.COMMENT, "COPY", 1)
    assert judge(original, read_invoice(replace(page, blocks=[*page.blocks, stamp]))) == "same"
    words = [(at, word) for at, block in enumerate(page.blocks) for word in re.finditer(r"[^\W_]+", block.text)]
    for at, word in chance.sample(words, min(len(words), 12)):
        line = word.string[: word.start()].rpartition("\n")[2] + word.string[word.start() :].partition("\n")[0]
        if any(is_stamp([each], each) for each in fold(line).replace(":", " ").split()):
            continue
        digit = str((int(word[0][-1]) + chance.randint(1, 9)) % 10) if word[0].isdecimal() else None
        new = word[0][:-1] + digit if digit else "".join(chance.choices("fhjkvwx", k=len(word[0]) + 1))
        blocks = [*page.blocks, stamp]
        blocks[at] = replace(blocks[at], text=word.string[: word.start()] + new + word.string[word.end() :])
        changed = read_invoice(replace(page, blocks=blocks))
        assert changed is None or judge(original, changed) != "same", (line, new)


def test_a_long_file_is_stored_compactly_and_a_change_at_its_end_counts():
    def long(last):
        rows = [Block(Kind.PARAGRAPH, f"Call {n} to Leeds", 2 + n // 50) for n in range(3 * MAX_PIECES)]
        return with_parts(blocks=[*structure(printed(ORIGINAL)).blocks, *rows, Block(Kind.PARAGRAPH, last, 400)])

    one = long("Ann")
    assert len(one.evidence.wording) < 50_000
    assert (
        InvoiceMatcher(InvoiceSettings())
        .differences("owner", one, long("Bob"))[0]
        .sentence.startswith("They differ in")
    )


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (drawing(number="AW-1041 rev 2"), "similar_number"),
        (drawing(number="AW-1041 bis"), "similar_number"),
        (drawing(title="WARRANTY CERTIFICATE"), "other_reference"),
        (drawing(title="DEBIT NOTE"), "other_reference"),
        (noted("This invoice has been cancelled."), "other_reference"),
        (noted("This replaces our invoice of last week."), "other_reference"),
        (noted("This is not a tax invoice."), "other_reference"),
        (drawing(lines=(("Shelving", "200.00"), ("Fitting", "300.00"))), "other_lines"),
        (drawing(foot="iban gb29 nwbk 6016 1331 9268 19"), "other_bank_account"),
        (ORIGINAL + "\f" + ORIGINAL.replace("Alder Works", "Moor Steel"), "stack"),
        (noted("DISPUTED"), "other_reference"),
        (f"{ORIGINAL}\fDear Ann, please do not pay this until we have spoken.", "other_reference"),
        (f"{ORIGINAL}\fWe have moved to IBAN GB29 NWBK 6016 1331 9268 19", "other_bank_account"),
        (noted("Pay online at https://alder.example/i/77"), "other_payment_link"),
        (ORIGINAL.replace("4 Wharf", "6 Wharf"), "other_buyer"),
        (drawing(lines=(("Shelving", "-300.00"), ("Fitting", "200.00"))), "other_lines"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_another_document_is_kept(other, expected):
    assert judge(ORIGINAL, other) == judge(other, ORIGINAL) == expected


def item(text, amount="300.00"):
    """Further lines of the text run on under the amount's row."""
    first, *others = text.split("\n")
    return drawing(lines=((first, amount), *((each, "") for each in others), ("Fitting", "200.00")))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (item("Consulting, March"), item("Consulting, April")),
        (item("Consulting"), item("Consulting, April")),
        (item("Shelving", "300"), item("Flooring", "300")),
        (item("Copy paper A4"), item("Copy paper A3")),
        (item("VAT return, March"), item("VAT return, April")),
        (item("Rent, flat 12"), item("Rent, flat 21")),
        (item("Hire from 1 July 2026"), item("Hire from 8 July 2026")),
        (item("Consulting\nNorth site"), item("Consulting\nSouth site")),
        (drawing(lines=(("Oak boards", ""),)), drawing(lines=(("Ash boards", ""),))),
        (item("Oak").replace("Fitting", "\fFitting"), item("Oak").replace("Fitting", "\fSanding")),
    ],
    ids=["month", "longer", "whole", "stamp word", "tax word", "digits", "date", "run on", "unpriced", "second page"],
)
def test_a_reissue_that_describes_an_item_differently_is_kept(one, other):
    assert judge(one, other) == judge(other, one) == "other_lines"


@pytest.mark.parametrize(
    "copy",
    [
        item("OAK SHELVING - FITTED 3 JULY 2026"),
        item("Oak shelving, fitted 2026-07-03", "£300.00"),
        item("0ak she1ving, fitted 3 July 2026"),
        item("Oak shel-\nving, fitted 3 July 2026"),
        item("Oak shelving, fitted 3 July 2026     COPY"),
        item("Oak shelving, fitted 3 July 2026\n     DUPLICATE"),
    ],
    ids=["case", "respelled", "text layer", "wrapped", "stamp in the row", "stamp between rows"],
)
def test_stamps_and_spelling_change_no_description(copy):
    original = item("Oak shelving, fitted 3 July 2026")
    assert judge(original, copy) == judge(copy, original) == "same"


def test_copies_may_have_different_stamps():
    assert judge(item("Shelving\nSCANNED 20 August"), item("Shelving\nRECEIVED 21 August")) == "same"


@pytest.mark.parametrize(
    ("seen", "doubted", "expected"),
    [
        ("Shelvinq f0r Martina", False, "same"),
        ("ShelvingforMartina", False, "same"),
        ("Shelving for Marlena", True, "same"),
        ("Shelving for Marlena", False, "other_lines"),
        ("Shelving for Martin", False, "pay_once"),
        ("Shelving for Bob Oduya", True, "pay_once"),
    ],
)
def test_a_scan_counts_as_far_as_ocr_is_sure(seen, doubted, expected):
    scan = scanned(item(seen), doubted="Shelv" if doubted else "\0")
    assert judge(item("Shelving for Martina"), scan) == judge(scan, item("Shelving for Martina")) == expected


def test_a_date_near_a_stamp_still_counts():
    assert judge(noted("COPY\nDue:    1 May 2026"), noted("DUPLICATE\nDue:    1 June 2026")) == "other_reference"


def test_a_dotted_legal_form_is_its_long_one():
    assert judge(drawing(buyer="Tern S.A."), drawing(buyer="Tern Sociedad Anónima")) == "same"


def test_names_that_change_places_contradict():
    assert judge(noted("Patient: Ann\nDoctor: Bob"), noted("Patient: Bob\nDoctor: Ann\nCOPY")) == "other_reference"


def test_whole_line_amounts_count():
    a, b = (drawing(lines=(("Shelving", x), ("Fitting", y))) for x, y in (("300", "200"), ("350", "150")))
    assert judge(a, b) == "other_lines"


@pytest.mark.parametrize("number", ["GB33BUKB20201555555555", "999999"])
def test_a_bank_account_or_a_filler_is_no_number(number):
    assert read(drawing(number=number)).number is None


@pytest.mark.parametrize("stamp", ["Received", "Ontvangen", "Recibido", "Gebucht"])
def test_the_recipients_stamp_does_not_settle_the_date(stamp):
    assert str(read(drawing(day="03/04/2026", foot=f"{stamp} 04/17/2026")).issued_on) == "2026-04-03"
