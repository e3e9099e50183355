"""Pairs of printed pages whose six fields look alike."""

import pytest
from msgspec.structs import replace

from dedup_assets.invoices import Matcher, read_invoice
from dedup_assets.settings import Invoices
from dedup_assets_tests.invoices.builders import drawing, printed, read, structure

ORIGINAL = drawing()


def judge(a, b):
    comparison = Matcher(Invoices()).compare("owner", read(a), read(b))
    return comparison.kind or comparison.verdict


def noted(note):
    return f"{ORIGINAL}\n{note}"


@pytest.mark.parametrize(
    "copy",
    [
        noted("Posted to account 40010"),
        noted("PAID £600.00 on 20 August 2026"),
        drawing(title="DUPLICATE"),
        drawing(title="Tax Invoice"),
        drawing(day="20260814"),
        ORIGINAL.replace("Alder Works Ltd", "alder works ltd"),
        ORIGINAL.replace("Ltd\n9 Dock", "Ltd 9 Dock"),
        f"{ORIGINAL}\fTerms of sale",
    ],
    ids=["booked", "paid", "duplicate", "retitled", "bare date", "lower case", "name run on", "terms"],
)
def test_a_copy_is_the_same_invoice(copy):
    assert judge(ORIGINAL, copy) == "same"


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (drawing(number="AW-1041 rev 2"), "unrelated"),
        (drawing(number="AW-1041 bis"), "unrelated"),
        (drawing(title="WARRANTY CERTIFICATE"), "other_reference"),
        (drawing(title="DEBIT NOTE"), "other_reference"),
        (drawing(title="RECEIPT"), "other_reference"),
        (noted("This invoice has been cancelled."), "other_reference"),
        (noted("This replaces our invoice of last week."), "other_reference"),
        (noted("This is not a tax invoice."), "other_reference"),
        (drawing(lines=(("Shelving", "200.00"), ("Fitting", "300.00"))), "other_lines"),
        (drawing(foot="iban gb29 nwbk 6016 1331 9268 19"), "other_bank_account"),
        (ORIGINAL + "\f" + ORIGINAL.replace("Alder Works", "Moor Steel"), "stack"),
        (ORIGINAL + "\fAgreement" * 3, "stack"),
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
        item("Oak shelving, fitted 3 July 2026\nOK to settle, JS"),
    ],
    ids=["case", "respelled", "text layer", "wrapped", "stamp in the row", "stamp between rows", "unknown stamp"],
)
def test_stamps_and_spelling_change_no_description(copy):
    original = item("Oak shelving, fitted 3 July 2026")
    assert judge(original, copy) == judge(copy, original) == "same"


def test_copies_may_have_different_stamps():
    assert judge(item("Shelving\nPAID 20 August"), item("Shelving\nRECEIVED by the north office")) == "same"


def test_a_scan_may_misread_a_description():
    page = structure(printed(item("Shelvinq. oak")))
    blocks = [replace(block, confidences=(0.99,) * len(block.boxes)) for block in page.blocks]
    scan = read_invoice(replace(page, blocks=blocks))
    assert scan.evidence.ocr
    assert Matcher(Invoices()).compare("owner", read(item("Shelving, oak")), scan).verdict == "same"


def test_whole_line_amounts_count():
    a, b = (drawing(lines=(("Shelving", x), ("Fitting", y))) for x, y in (("300", "200"), ("350", "150")))
    assert judge(a, b) == "other_lines"


@pytest.mark.parametrize("number", ["GB33BUKB20201555555555", "999999"])
def test_a_bank_account_or_a_filler_is_no_number(number):
    assert read(drawing(number=number)).number is None


def test_the_recipients_stamp_does_not_settle_the_date():
    assert str(read(drawing(day="03/04/2026", foot="Received 04/17/2026")).issued_on) == "2026-04-03"
