from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.invoices.amounts import find_figures
from dedup_assets.invoices.columns.cells import read_amount
from dedup_assets.invoices.numbers import normalise_number
from dedup_assets.invoices.suppliers import normalise_supplier
from dedup_assets.text.folding import fold


def values_in(text):
    return [figure.value() for figure in find_figures(fold(text))]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(text, "1284") for text in ("1,284.00", "1.284,00 €", "1\u202f284,00", "CHF 1’284.–", "1.284,-", "1284")],
        *[(text, "-12.5") for text in ("-12.50", "−€12,50", "€ -12,50", "(12.50)", "12,50-", "12.50 CR", "- 12,50")],
        ("₹ 7,08,000.50", "708000.5"),
        ("1.284", "1284"),
        ("0.125", "0.125"),
    ],
)
def test_amount_spellings(text, value):
    assert values_in(text) == [Decimal(value)]


def test_three_decimals_need_the_writers_mark():
    assert [read_amount("1.284", 3, mark) for mark in (".", ",", None)] == [Decimal("1.284"), 1284, None]


@settings(derandomize=True, max_examples=200)
@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_is_read_back(cents, marks):
    amount = Decimal(cents) / 100
    assert values_in(f"{amount:,.2f}".translate(str.maketrans(",.", marks))) == [amount]


@pytest.mark.parametrize(
    "names",
    [
        ("ACME Ltd", "Acme Limited", "ACME LTD."),
        ("Müller & Söhne GmbH", "MUELLER UND SOEHNE G.m.b.H.", "Müller & Söhne Gesellschaft mit beschränkter Haftung"),
        ("Société Vérane S.A.", "SOCIETE VERANE SA", "Société Vérane, société anonyme"),
    ],
)
def test_spellings_of_one_supplier(names):
    assert len(set(map(normalise_supplier, names))) == 1


def test_other_suppliers_stay_apart():
    names = ["Acme Ltd", "Acme AG", "Acme", "Acme 2 Ltd", "Acme UK Ltd", "株式会社山田", "株式会社川田", "कमल", "कोमल"]
    assert len(set(map(normalise_supplier, names))) == len(names)


def test_a_number_is_only_trimmed_and_put_in_upper_case():
    assert normalise_number("  re–2026/007 a ") == "RE-2026/007 A"
    assert [normalise_number(text) for text in ("n/a", "-", "0", "2026-XXXX", "{{no1}}")] == [None] * 5
