"""Lessons on their own: what one invoice teaches about the next, and about another supplier's."""

import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from dedup_assets.invoices import FIELDS, FieldOrigin, Invoice, read_invoice
from dedup_assets.invoices.invoice import FieldSource
from dedup_assets.invoices.learning.lessons import make_lesson
from dedup_assets.invoices.learning.reading import read_by_lessons
from dedup_assets.invoices.learning.sheet import Sheet
from dedup_assets_tests.invoices.builders import LAYOUTS, layout, printed, structure

FORM = """{address}
{contact}

^{title}

Bill to:                          {numbered}
Tern Design Ltd                   Entered:     {day}
4 Wharf Lane

{rows}

{foot}"""
USUAL = {
    "address": "9 Dock Street, Leeds LS10 1JF",
    "contact": "Tel. 0113 496 0101",
    "title": "INVOICE",
    "numbered": "Folio:       7-1041",
    "day": "03/04/2026",
    "rows": (("Shelving", "$300.00"), ("Fitting", "$200.00"), ("Damage", "$500.00"), ("Credit limit", "$900.00")),
    "foot": "IBAN GB33 BUKB 2020 1555 5555 55",
}
RIGHT = {
    "supplier": "Alder Works Ltd",
    "number": "7-1041",
    "issued_on": date(2026, 3, 4),
    "total_minor": 50000,
    "currency": "CAD",
}
NEXT = {
    "numbered": "Folio:       7-1102",
    "day": "05/06/2026",
    "rows": (
        ("Doors", "$10.00"),
        ("Hinges", "$5.50"),
        ("Oil", "$2.00"),
        ("Damage", "$17.50"),
        ("Credit limit", "$900.00"),
    ),
}


def sheet(text=None, as_read=None, **changes):
    """`as_read` stands for the page reader's result, so that a better reader leaves these tests as hard."""
    parts = USUAL | changes
    rows = "\n".join(f"{label:50}{amount}" for label, amount in parts["rows"])
    made = structure(printed(text or FORM.format(**parts | {"rows": rows})))
    read = read_invoice(made) or Invoice()
    blank = dict.fromkeys(FIELDS[:5]) | {"unsure": (), "places": {}}
    return Sheet.of(made, replace(read, **blank | (as_read or {})))


def lesson(of, **fields):
    places = dict.fromkeys(fields, FieldSource(FieldOrigin.REVIEWER))
    return make_lesson(of, replace(of.invoice, **fields, places=places, unsure=()))


def reread(of, *lessons):
    learned = read_by_lessons(of, dict(enumerate(lessons)))
    return learned.laid_over(of.invoice) if learned else of.invoice


def sure_fields(invoice):
    return {field: getattr(invoice, field) for field in RIGHT if invoice.sure(field)}


@pytest.fixture(scope="module")
def taught():
    return lesson(sheet(), **RIGHT)


def test_one_correction_teaches_captions_constants_and_the_order_of_a_date(taught):
    invoice = reread(sheet(**NEXT), taught)
    assert sure_fields(invoice) == RIGHT | {"number": "7-1102", "issued_on": date(2026, 5, 6), "total_minor": 1750}
    assert {invoice.places[field].origin for field in RIGHT} == {"learned"}
    assert invoice.places["number"].box[1] < invoice.places["total_minor"].box[1]


@pytest.mark.parametrize(
    "other",
    [
        {"address": "11 Dock Street, Leeds LS10 1JF"},
        {"contact": "Tel. 0113 496 0102"},
        {"contact": "Tel. 0113 496 0101\npost@birch.example"},
        {"address": f"Birch and Daughters\n{USUAL['address']}"},
        {"foot": "IBAN GB82 WEST 1234 5698 7654 32"},
        {"foot": f"{USUAL['foot']}\nVAT no. GB 980 7806 84"},
        {"foot": ""},
    ],
    ids=str,
)
def test_another_user_of_the_template_takes_nothing(taught, other):
    assert sure_fields(reread(sheet(**NEXT | other), taught)) == {}


def test_a_page_with_nothing_of_its_issuer_teaches_nothing():
    bare = {"address": "", "contact": "", "foot": ""}
    assert sure_fields(reread(sheet(**NEXT | bare), lesson(sheet(**bare), **RIGHT))) == {}


@pytest.mark.parametrize(("above", "learned"), [("", True), ("tern design", False)])
def test_a_lone_address_is_the_issuers_only_without_a_name_above_it(above, learned):
    text = f"{above}\n4 Wharf Lane\n\n\n^INVOICE\n\nInvoice no: 4711\nDate: 2 May 2026\n\nTotal     $5.00"
    assert reread(sheet(text), lesson(sheet(text), supplier="Alder Works Ltd")).sure("supplier") == learned


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"numbered": "Folio:       to follow"}, "number"),
        ({"numbered": "Folio:       7-1102/B"}, "number"),
        ({"foot": f"{USUAL['foot']}\nSent on 25/06/2026"}, "issued_on"),
        ({"rows": (("Damage", "$17.50"), ("Damage", "$20.00"))}, "total_minor"),
        ({"rows": (("Doors", "$17.50"), ("Refund", "$17.50"))}, "total_minor"),
        ({"rows": (("Doors", "€17.50"), ("Damage", "€17.50"))}, "currency"),
    ],
)
def test_a_field_that_does_not_clearly_fit_is_left(taught, change, field):
    assert RIGHT.keys() - sure_fields(reread(sheet(**NEXT | change), taught)).keys() == {field}


def test_lessons_that_disagree_settle_nothing(taught):
    other = lesson(sheet(), supplier="Birch Ltd", total_minor=90000)
    assert sure_fields(reread(sheet(**NEXT), taught, other)).keys() == {"number", "issued_on", "currency"}


def test_a_readers_sure_mistake_is_overruled_or_else_doubted():
    wrong = {"total_minor": 90000}
    taught = lesson(sheet(as_read=wrong), total_minor=50000)
    assert sure_fields(reread(sheet(as_read=wrong, **NEXT), taught)) == {"total_minor": 1750}
    assert reread(sheet(as_read=wrong, **NEXT, contact="Tel. 0113 496 0102"), taught).unsure == ("total_minor",)


def test_sums_that_add_up_yield_only_to_a_second_correction():
    wrong = {"total_minor": 90000, "details": replace(Invoice().details, net_minor=75000, tax_minor=15000)}
    taught, following = lesson(sheet(as_read=wrong), total_minor=50000), sheet(as_read=wrong, **NEXT)
    assert (reread(following, taught).total_minor, reread(following, taught).unsure) == (1750, ("total_minor",))
    assert reread(following, taught, taught).sure("total_minor")


def test_a_value_from_elsewhere_and_a_kind_that_is_not_paid_teach_nothing():
    read = {"total_minor": 50000}
    taught = lesson(sheet(as_read=read), total_minor=45000, number="X-9", kind="statement")
    assert read_by_lessons(sheet(as_read=read, **NEXT), {1: taught}) is None


def test_a_total_that_stood_under_two_captions_is_taken_only_while_they_agree():
    def with_sums(net, total):
        return sheet(rows=(("Work", net), ("Before tax", net), ("Damage", total)))

    taught = lesson(with_sums("$500.00", "$500.00"), total_minor=50000)
    assert reread(with_sums("$70.00", "$70.00"), taught).total_minor == 7000
    assert reread(with_sums("$70.00", "$84.00"), taught).total_minor is None


def test_a_subtotal_is_not_learned_for_a_total_whose_caption_stands_twice():
    rows = (("Work", "$500.00"), ("Before tax", "$500.00"), ("Damage", "$0.00"), ("Damage", "$500.00"))
    assert not lesson(sheet(rows=rows), total_minor=50000).corrected


def test_a_number_without_a_caption_is_found_by_its_place():
    def numbered(number):
        return sheet(title=f"INVOICE\n\n\n{number:>60}", numbered="")

    assert reread(numbered("88410"), lesson(numbered("88213"), number="88213")).number == "88410"


@pytest.mark.parametrize("path", LAYOUTS[::4], ids=lambda path: path.stem)
def test_a_lesson_never_gives_the_next_invoice_of_a_layout_a_wrong_field(path):
    (supplier, number, day, total, currency, _), text = layout(path)
    right = dict(zip(RIGHT, (supplier, number, date.fromisoformat(day), int(total), currency), strict=True))
    following = re.sub(r"\d(?=\D*$)", lambda digit: str(int(digit[0]) % 9 + 1), number)
    found = sure_fields(reread(sheet(text.replace(number, following)), lesson(sheet(text), **right)))
    assert found.items() <= (right | {"number": following if number in text else number}).items()


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.text("0123456789 .,/-:$aZé@+(\n", max_size=30), min_size=3, max_size=3))
def test_whatever_stands_in_the_blanks_a_learned_number_is_on_the_page(taught, texts):
    made = structure(
        FORM.format(**USUAL | {"numbered": f"Folio: {texts[0]}", "day": texts[1], "rows": texts[2]}).encode()
    )
    garbled = Sheet.of(made, Invoice())
    lesson(garbled, **RIGHT)
    assert (reread(garbled, taught).number or "") in "".join(texts).upper()
