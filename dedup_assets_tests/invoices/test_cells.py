from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.errors import UsageError
from dedup_assets.invoices import override_fields
from dedup_assets.invoices.columns import cells
from dedup_assets.text.dates import DateOrder
from dedup_assets_tests.invoices.builders import sure


@pytest.mark.parametrize(
    "text",
    ["1200.50", "1,200.50", "1.200,50 €", "EUR 1 200,50", "CHF 1’200.50", "1.20050E+03", "1200.5000", "Rs.1,200.50"],
)
def test_an_amount_in_any_spelling(text):
    assert cells.read_amount(text, 2, None) == Decimal("1200.50")


@pytest.mark.parametrize("text", ["-£12.50", "£-12.50", "12,50-", "(12.50)", "$ (12.50)", "12.50 CR", "−12.5"])
def test_a_negative_amount(text):
    assert cells.read_amount(text, 2, None) == Decimal("-12.50")


@pytest.mark.parametrize(
    "text", ["#DIV/0!", "1.2k", "1.2E+03", "1.284", "12 34", "1,23,4", "about 12", "12%", "-12-", "1.2.3", "Err:502"]
)
def test_what_is_not_wholly_an_amount_is_none(text):
    assert cells.read_amount(text, 2, None) is None


def test_three_digits_after_a_mark_need_the_writers_mark():
    assert [cells.read_amount("1.284", 3, mark) for mark in (".", ",", None)] == [Decimal("1.284"), 1284, None]
    assert cells.read_amount("5,040", 0, None) == 5040


@pytest.mark.parametrize("cell", ["46248", 46248.0, "20260814", "Fri, 14 Aug 2026 09:30", "2026-08-14T09:30:00Z"])
def test_a_date_in_any_spelling(cell):
    assert cells.read_date(cell, None) == date(2026, 8, 14)


@pytest.mark.parametrize("cell", ["not before 14.08.2026", "14.08.2026 or so", "00.00.0000", "2026", "########"])
def test_what_is_not_wholly_a_date_is_none(cell):
    assert cells.read_date(cell, DateOrder.DAY_FIRST) is None


def test_a_number_that_a_spreadsheet_has_rounded_is_none():
    assert [cells.read_number(cell) for cell in ("1.23E+11", "1,23457E+11", 1.2e17, "Err:502")] == [None] * 4
    assert [cells.read_number(cell) for cell in ("1E11", '="0042"', "4711.0")] == ["1E11", "0042", "4711"]


@pytest.mark.parametrize("locale", [None, "en_GB", "de_DE"])
@pytest.mark.parametrize(
    ("currency", "fields"),
    [
        ("GBP", {"total": "453.600"}),
        ("EUR", {"total": "453.600"}),
        ("GBP", {"total": "1.2k"}),
        ("JPY", {"total": "5040.50"}),
        ("GBP", {"currency": "JPY"}),
    ],
)
def test_a_reviewers_doubtful_total_is_refused(currency, fields, locale):
    with pytest.raises(UsageError, match="total"):
        override_fields(sure(currency=currency, total_minor=5050), fields, origin="reviewer", locale=locale)


@settings(derandomize=True, deadline=None)
@given(st.decimals(-(10**10), 10**10, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_comes_back_and_shows_its_mark(amount, marks):
    text = f"{amount:,.2f}".translate(str.maketrans(",.", marks))
    assert (cells.read_amount(text, 2, None), cells.shown_decimal_mark(text)) == (amount, marks[1])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0123456789.,'-+()Ee £$CR/:#٣²", max_size=14))
def test_no_text_raises(text):
    cells.read_amount(text, 2, None), cells.read_date(text, None), cells.read_number(text), cells.read_currency(text)


@pytest.mark.parametrize("cell", ["100023", "100,023", "100.023", "100 023", "100023\0", "１０００２３", 100023.0])
def test_a_vendor_code_is_the_same_however_an_export_has_written_it(cell):
    assert cells.read_vendor_code(cell) == "100023"
