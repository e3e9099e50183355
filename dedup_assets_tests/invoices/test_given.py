from datetime import date, datetime

import pytest

from dedup_assets.errors import UsageError
from dedup_assets.invoices import FIELDS, FieldOrigin, override_fields, read_invoice, reading_version
from dedup_assets.records import Structure
from dedup_assets.settings import InvoiceSettings, Settings, Supplier
from dedup_assets_tests.invoices.builders import SURE, sure

ROW = {"supplier": "Alder Works Ltd", "number": "AW-1041", "issued_on": "2026-08-14", "total": "600", "currency": "GBP"}


class Fixed:
    version = "1"

    def extract(self, structure):
        return ROW if structure.title == "known" else None


def from_manifest(invoice, row, **options):
    return override_fields(invoice, row, origin="manifest", **options)


@pytest.mark.parametrize(
    "row",
    [
        ROW,
        {"Vendor Name": " Alder Works Ltd", "Invoice #": "aw-1041 ", "Invoice Date": "14/08/2026", "Amount": "£600.00"},
        {"Lieferant": "Alder Works Ltd", "Rechnungs-Nr.": "AW-1041", "Datum": "14.8.26", "Betrag": "600,00 GBP"},
        ROW | {"issued_on": datetime(2026, 8, 14, 9), "total": "", "total_minor": 60000.0, "currency": "gbp"},
        ROW | {"date": "2026-09-01", "kind": "scan", "category": "wood"},
    ],
)
def test_columns_in_users_spellings(row):
    invoice = from_manifest(None, row)
    assert [getattr(invoice, field) for field in FIELDS] == [getattr(SURE, field) for field in FIELDS]
    assert invoice.complete
    assert invoice.places["number"].origin == FieldOrigin.MANIFEST


@pytest.mark.parametrize("row", [{}, {"number": "7"}, {"kind": "invoice"}, {"date": "2026-01-01", "number": "7"}])
def test_general_columns_neither_make_nor_change_an_invoice(row):
    assert from_manifest(None, row) is None
    assert from_manifest(SURE, row) == SURE


def test_an_ambiguous_date_needs_a_locale():
    row = ROW | {"issued_on": "03/04/2026"}
    assert from_manifest(None, row).issued_on is None
    assert from_manifest(None, row, locale="en_GB").issued_on == date(2026, 4, 3)


def test_a_value_that_cannot_be_read_casts_doubt_on_the_page():
    assert from_manifest(SURE, ROW | {"total": "six hundred"}).unsure == ("total_minor",)


def test_columns_win_over_the_page_but_the_conflict_is_kept():
    invoice = from_manifest(sure(number="AW-1042"), ROW)
    assert (invoice.number, invoice.conflicts, invoice.printed.number) == ("AW-1041", ("number",), "AW-1042")


def test_a_vendor_list_may_name_the_supplier_otherwise():
    assert from_manifest(SURE, ROW | {"supplier": "Timber account 12"}).conflicts == ()


def test_a_reviewer_settles_doubts_and_conflicts():
    doubted = sure(unsure=("number",), conflicts=("number",), printed=SURE)
    invoice = override_fields(doubted, {"number": "aw-7"}, origin="reviewer")
    assert (invoice.number, invoice.complete, invoice.conflicts, invoice.printed) == ("AW-7", True, (), None)


def test_a_new_currency_keeps_the_amount():
    assert override_fields(sure(currency=None), {"currency": "JPY"}, origin="reviewer").total_minor == 600


@pytest.mark.parametrize(
    "fields",
    [{"issued_on": "03/04/2026"}, {"total": "1.005,005"}, {"currency": "$"}, {"kind": "x"}, {"colour": "red"}],
)
def test_a_reviewers_mistake_is_refused(fields):
    with pytest.raises(UsageError, match=next(iter(fields))):
        override_fields(SURE, fields, origin="reviewer")


def test_an_extractor_reads_what_it_knows(monkeypatch):
    monkeypatch.setattr("dedup_assets.invoices.reading.load_plugin", lambda name: Fixed)
    known, other = (Structure(media_type="text/plain", title=title) for title in ("known", ""))
    assert read_invoice(known, None, "mine:Fixed").places["number"].origin == FieldOrigin.EXTRACTOR
    assert read_invoice(other, None, "mine:Fixed") is None


def test_the_version_follows_aliases_and_the_extractor_but_not_vendor_ids(monkeypatch):
    def of(**invoices):
        return reading_version(Settings(invoices=InvoiceSettings(**invoices)))

    monkeypatch.setattr("dedup_assets.invoices.reading.load_plugin", lambda name: Fixed)
    versions = {of(), of(suppliers=(Supplier(name="A", aliases=("B",)),)), of(extractor="mine:Fixed")}
    monkeypatch.setattr(Fixed, "version", "2")
    assert len(versions | {of(extractor="mine:Fixed")}) == 4
    assert of(suppliers=(Supplier(name="A", vendor_id="7"),)) == of()
