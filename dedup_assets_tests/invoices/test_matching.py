from datetime import date

import msgspec
import pytest

from dedup_assets.invoices import FieldOrigin, Invoice, InvoiceKind, InvoiceMatcher
from dedup_assets.invoices.invoice import FieldSource
from dedup_assets.settings import InvoiceSettings, Supplier
from dedup_assets_tests.invoices.builders import SURE, drawing, read, sure

MATCHER = InvoiceMatcher(InvoiceSettings())
SCANNED = {"number": FieldSource(FieldOrigin.OCR, 1)}


def judge(a, b):
    comparison = MATCHER.compare("owner", a, b)
    return comparison.kind or comparison.verdict


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"supplier": "ALDER WORKS LIMITED"}, "pay_once"),
        ({"total_minor": 60001}, "changed_invoice"),
        ({"total_minor": -60000}, "changed_invoice"),
        ({"currency": "EUR"}, "changed_invoice"),
        ({"kind": InvoiceKind.CREDIT_NOTE}, "changed_invoice"),
        ({"issued_on": date(2027, 6, 10)}, "changed_invoice"),
        ({"issued_on": date(2027, 6, 11), "total_minor": 70000}, "unrelated"),
        ({"issued_on": date(2020, 8, 14), "unsure": ("issued_on",)}, "changed_invoice"),
        ({"currency": None}, "incomplete_match"),
        ({"unsure": ("total_minor",)}, "incomplete_match"),
        ({"number": None}, "doubtful_number"),
        ({"number": "AW 01041"}, "doubtful_number"),
        ({"number": "AW-1O4I", "places": SCANNED}, "doubtful_number"),
        ({"number": "AW-1047", "places": SCANNED}, "doubtful_number"),
        ({"number": "AW-1042", "places": SCANNED}, "unrelated"),
        ({"number": "AW-1047"}, "unrelated"),
        ({"supplier": None}, "doubtful_supplier"),
        ({"supplier": "Alder Works AG"}, "doubtful_supplier"),
        ({"supplier": "Alder Metals Ltd"}, "other_supplier"),
        ({"kind": InvoiceKind.REMINDER}, "unrelated"),
        ({"stack": True}, "stack"),
        ({"fields_only": True}, "already_paid"),
        ({"conflicts": ("total_minor",)}, "page_disagrees"),
        ({"number": "AW-9", "conflicts": ("number",), "printed": SURE}, "page_disagrees"),
    ],
)
def test_fields(changes, expected):
    assert judge(SURE, sure(**changes)) == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"foot": "IBAN GB33BUKB20201555555555\nRECEIVED 17 AUG"}, "same"),
        ({"foot": ""}, "other_bank_account"),
        ({"foot": "IBAN GB94 BARC 1020 1530 0934 59"}, "other_bank_account"),
        ({"foot": "IBAN GB33 BUKB 2020 1555 5555 55\nNew: GB94 BARC 1020 1530 0934 59"}, "other_bank_account"),
        ({"foot": "Sort code: 10-20-15    Account number: 30093459"}, "other_bank_account"),
        ({"lines": (("Shelving", "350.00"), ("Fitting", "150.00"))}, "other_lines"),
        ({"buyer": "Valley Joinery Limited"}, "other_buyer"),
    ],
)
def test_what_else_the_page_says(changes, expected):
    assert judge(read(drawing()), read(drawing(**changes))) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"foot": "Meter: 55-1001"}, {"foot": "Meter: 55-1002"}),
        ({"foot": "Booking: 77120"}, {"foot": "Booking: 77121"}),
        ({"foot": "Time: 09:12"}, {"foot": "Time: 17:40"}),
        ({"day": "14/08/2026 09:12"}, {"day": "14/08/2026 17:40"}),
    ],
)
def test_another_reference_is_another_sale(one, other):
    assert judge(read(drawing(**one)), read(drawing(**other))) == "other_reference"


def test_a_record_of_the_first_release_decodes_and_is_never_collapsed():
    evidence = {"accounts": ["GB33"], "printed_amounts": [100], "descriptions": {100: ["oak"]}, "buyer": "Tern"}
    packed = msgspec.msgpack.encode(msgspec.to_builtins(SURE) | {"evidence": evidence})
    assert msgspec.msgpack.decode(packed, type=Invoice).evidence.accounts == ("GB33",)
    assert judge(msgspec.msgpack.decode(packed, type=Invoice), read(drawing(foot="IBAN GB33"))) == "pay_once"


def test_differences_name_fields_then_contradictions_then_additions():
    other = drawing(day="15 August 2026", buyer="Tern Joinery Ltd") + "\fTimesheet for the week"
    found = MATCHER.differences("owner", read(drawing()), read(other))
    assert [(each.review, each.page) for each in (found[0], found[-1])] == [("changed_invoice", 1), (None, 2)]
    assert "The date is 2026-08-14 in one and 2026-08-15" in found[0].sentence
    assert "Tern Joinery Ltd" in found[1].texts[1]
    assert found[-1].sentence == "Only one encloses “Timesheet for the week”."


def test_aliases_and_vendor_ids_belong_to_their_owner():
    entry = Supplier(name="Alder Works Ltd", aliases=("AW Trading Ltd",), vendor_id="V7", owner="north")
    matcher, alias = (
        InvoiceMatcher(InvoiceSettings(suppliers=(entry,))),
        read(drawing().replace("Alder Works", "A.W. TRADING")),
    )
    assert matcher.compare("north", read(drawing()), alias).verdict == "same"
    assert matcher.compare("south", SURE, alias).kind == "other_supplier"
    assert [matcher.to_record(owner, alias)["vendor_id"] for owner in ("north", "south")] == ["V7", None]


def test_an_invoice_survives_storage_and_exports_as_json():
    invoice = read(drawing())
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(invoice), type=Invoice) == invoice
    public = msgspec.json.decode(msgspec.json.encode(MATCHER.to_record("owner", invoice)))
    assert (public["issued_on"], public["kind"], public["places"]["number"]["page"]) == ("2026-08-14", "invoice", 1)
