"""What an ERP gets of an invoice."""

import json

import pytest

from dedup_assets.invoices import InvoiceKind, override_fields
from dedup_assets.invoices.invoice import Details, InvoiceLine
from dedup_assets.invoices.record import DETAILS, is_amended, public_record, with_all_keys
from dedup_assets_tests.invoices.builders import sure


def details(sign=1, **changes):
    lines = (InvoiceLine(description="Shelving", amount_minor=sign * 50000),)
    return Details(amount_due_minor=sign * 10000, net_minor=sign * 50000, tax_minor=0, lines=lines, **changes)


@pytest.mark.parametrize(
    ("kind", "printed", "signed"),
    [
        ("invoice", 1, 1),
        ("invoice", -1, -1),
        ("credit_note", 1, -1),
        ("credit_note", -1, -1),
        ("correction", -1, -1),
        ("self_billed", 1, 1),
    ],
)
def test_the_sign_follows_the_kind(kind, printed, signed):
    record = public_record(sure(kind=InvoiceKind(kind), total_minor=printed * 60000, details=details(printed)), None)
    assert (record["total_minor"], record["signed_total_minor"]) == (printed * 60000, signed * 60000)
    assert (record["amount_due_minor"], record["tax_minor"]) == (signed * 10000, 0)
    assert record["lines"] == [
        {"description": "Shelving", "quantity": None, "unit_price": None, "amount_minor": signed * 50000}
    ]


def test_a_reminder_adds_nothing_to_the_debt():
    assert public_record(sure(kind=InvoiceKind.REMINDER), None)["signed_total_minor"] is None


@pytest.mark.parametrize(
    ("given", "due"), [({"total": "600"}, 10000), ({"total": "-600"}, -10000), ({"total": "660"}, None)]
)
def test_amounts_that_were_read_do_not_outlast_a_corrected_total(given, due):
    corrected = override_fields(sure(details=details(order_number="PO-7")), given, origin="reviewer")
    assert (corrected.details.amount_due_minor, corrected.details.order_number) == (due, "PO-7")
    assert bool(corrected.details.lines) == bool(due)


def test_a_record_of_the_first_release_gains_the_keys_and_is_not_amended_by_them():
    now = public_record(sure(kind=InvoiceKind.CREDIT_NOTE, details=details(bank_account="12345678")), None)
    told = {key: value for key, value in now.items() if key not in DETAILS}
    assert with_all_keys(told) == public_record(sure(kind=InvoiceKind.CREDIT_NOTE), None)
    assert not is_amended(told, now)
    assert is_amended(told, now | {"number": "AW-1042"})
    assert is_amended(now, now | {"bank_account": "87654321"})
    assert not is_amended(json.loads(json.dumps(now)), now | {"places": {"number": None}})
