"""Which of a page's parties is the supplier, and when that is sure."""

import pytest

from dedup_assets.invoices.invoice import PAYABLE, InvoiceKind
from dedup_assets.invoices.kinds import TITLES
from dedup_assets.invoices.recognition import may_be_invoice
from dedup_assets_tests.invoices.builders import read, structure

FIELDS = (
    "\n\n^INVOICE\nInvoice no: 1041\nDate: 14 August 2026\n\nShelving          300.00\nTotal            £300.00\n\n"
)


def supplier(head, foot=""):
    invoice = read(head + FIELDS + foot)
    return invoice.supplier, invoice.sure("supplier")


def beside(left, right):
    return "\n".join(f"{a:40}{b}" for a, b in zip(left, right, strict=True))


ALDER, TERN = (
    ("Alder Works Ltd", "9 Dock Street", "Leeds LS10 1JF"),
    ("Tern Design Ltd", "4 Wharf Lane", "York YO1 6JB"),
)


def test_two_addresses_side_by_side_leave_it_unsure():
    assert supplier(beside(ALDER, TERN)) == ("Alder Works Ltd", False)


def test_a_monogram_stands_for_its_firm():
    assert supplier(f"{' ' * 40}^AW\n\n{beside(TERN, ALDER)}") == ("Alder Works Ltd", True)


def test_headings_in_an_unknown_language_are_no_names():
    name, _ = supplier(beside(("Gwerthwr", "Alun Jones", *ALDER[1:]), ("Prynwr", "Sian Evans", *TERN[1:])))
    assert name == "Alun Jones"


def test_the_writer_may_be_named_only_in_the_foot():
    foot = beside(("Alder Works", *ALDER[1:]), ("Tel. 0113 496 0000", "VAT no. GB123456782", ""))
    assert supplier("\n".join(TERN), foot) == ("Alder Works", True)


def test_to_on_a_payment_slip_names_the_payee():
    slip = "Deposit   0.00\n\n^PAYMENT ADVICE\n\nTo: " + "\n    ".join(ALDER)
    assert supplier(beside(TERN, ALDER), slip) == ("Alder Works Ltd", True)


def test_a_letter_is_from_whoever_signs_it():
    head = "Mrs Helen Ward\n4 Wharf Lane\nYork YO1 6JB"
    assert supplier(head, "Yours faithfully,\n\nPeter Ainsworth") == ("Peter Ainsworth", True)


def test_a_legal_form_is_no_heading():
    assert supplier("^Almazara, S.A.\nCalle Mayor 9\n28013 Madrid\n\n" + "\n".join(TERN)) == ("Almazara, S.A.", True)


@pytest.mark.parametrize(
    ("sums", "total", "currency", "sure"),
    [
        (
            "Subtotal     £40.50\nShipping     £3.95 via courier\nTotal        £44.45 (includes £7.41 VAT)",
            4445,
            "GBP",
            True,
        ),
        ("Net          40,00 e\nVAT 10%      4,00 e\nTotal        44,00 e", 4400, "EUR", True),
        ("Net                £40.00\nTotal incl. of     £44.00\nVAT", 4400, "GBP", True),
        ("Sub total    £38.95\nWallet       £10.00\nBalance      £28.95", 2895, "GBP", False),
    ],
    ids=["remarks after amounts", "TeX's euro sign", "wrapped caption", "unknown deduction"],
)
def test_sums(sums, total, currency, sure):
    invoice = read("\n".join(ALDER) + f"\n\n^INVOICE\nInvoice no: 1041\nDate: 14 August 2026\n\n{sums}")
    assert (invoice.total_minor, invoice.currency, invoice.sure("total_minor")) == (total, currency, sure)


@pytest.mark.parametrize("kind", sorted(PAYABLE - {InvoiceKind.CORRECTION}))
def test_the_cheap_screen_passes_every_title(kind):
    for title in map(str.strip, TITLES[kind].split(",")):
        for spelling in (title.capitalize(), title.upper()):
            page = structure(f"Alder Works\n\n{spelling} 1041\n\n14.08.2026\n\nShelving 300.00\n".encode())
            assert may_be_invoice(page), spelling


def test_a_wrapped_number_is_read_whole():
    page = "\n".join(ALDER) + FIELDS.replace("no: 1041", "no: AW-2026-\n1041")
    assert read(page).number == "AW-2026-1041"
