from datetime import date

import pytest

from dedup_assets.invoices import FIELDS, FieldOrigin, read_invoice, stack_page_ranges
from dedup_assets.invoices.page import layout as page_layout
from dedup_assets.records import Block, Kind, Structure
from dedup_assets_tests.invoices.builders import LAYOUTS, drawing, layout, printed, read, structure

HEADERS = "From: a@alder.example\nTo: b@tern.example\nSubject: Invoice AW-1041\nMessage-ID: <1@alder.example>\n\n"
DOLLARS = (("Total", "$600.00"),)


def scanned(*lines):
    """Each line is its text, or its text and the confidence of OCR in it."""
    pairs = [(line, 0.99) if isinstance(line, str) else line for line in lines]
    blocks = [
        Block(Kind.PARAGRAPH, text, 1, ((40, 20 * row, 300, 20 * row + 16),), confidences=(confidence,))
        for row, (text, confidence) in enumerate(pairs)
    ]
    return read_invoice(Structure(media_type="image/jpeg", blocks=blocks, page_sizes=[(595, 842)]))


@pytest.mark.parametrize("path", LAYOUTS, ids=lambda path: path.stem)
def test_layout(path):
    expected, text = layout(path)
    invoice = read(text)
    assert [str(getattr(invoice, field)) for field in FIELDS] == expected
    assert not invoice.stack


def test_each_field_keeps_its_place():
    invoice = read(drawing())
    assert invoice.complete
    assert {(place.origin, place.page) for place in invoice.places.values()} == {(FieldOrigin.PAGE, 1)}
    tops = [invoice.places[field].box[1] for field in ("supplier", "kind", "number", "issued_on", "total_minor")]
    assert tops == sorted(set(tops))


@pytest.mark.parametrize(
    "content",
    [
        drawing().replace("^", ""),
        HEADERS + drawing().replace("^", ""),
        "<html><body><table><tr><td><h2>Alder Works Ltd</h2>9 Dock Street<br>Leeds LS10 1JF</td><td><h1>Invoice</h1>"
        "</td></tr><tr><td>Invoice no.</td><td>AW-1041</td></tr><tr><td>Date</td><td>14 Aug 2026</td></tr>"
        "<tr><td>Total</td><td>£600.00</td></tr></table></body></html>",
    ],
    ids=["text", "mail", "html"],
)
def test_formats_without_geometry(content):
    invoice = read_invoice(structure(content.encode()))
    assert invoice.complete
    assert (invoice.supplier, invoice.number, invoice.total_minor) == ("Alder Works Ltd", "AW-1041", 60000)
    assert invoice.places["number"].box is None


@pytest.mark.parametrize(
    ("title", "kind", "payable"),
    [
        ("COPY INVOICE", "invoice", True),
        ("Receipt", "invoice", True),
        ("Delivery note / Invoice", "invoice", True),
        ("Lieferschein und Rechnung", "invoice", True),
        ("Tax Credit Note", "credit_note", True),
        ("INVOICE (CORRECTED)", "correction", True),
        ("2. Mahnung", "reminder", False),
        ("Second reminder for invoice AW-1041", "reminder", False),
        ("Facture pro forma", "pro_forma", False),
        ("DELIVERY NOTE", "delivery_note", False),
        ("Remittance Advice", "statement", False),
    ],
)
def test_the_title_gives_the_kind(title, kind, payable):
    invoice = read(drawing(title=title))
    assert (invoice.kind, invoice.payable) == (kind, payable)


@pytest.mark.parametrize(
    "text",
    [drawing(title="", foot="Our records show that this has not been paid."), drawing(foot="CANCELLED")],
    ids=["dunning letter", "stamp"],
)
def test_a_doubtful_kind_is_held_and_not_overlooked(text):
    invoice = read(text)
    assert invoice.payable
    assert invoice.unsure == ("kind",)


@pytest.mark.parametrize(
    ("address", "foot", "locale", "day", "currency"),
    [
        ("9 Dock Street", "", None, None, None),
        ("9 Dock Street", "", "en_US", date(2026, 3, 4), "USD"),
        ("9 Dock Street", "", "en-AU", date(2026, 4, 3), "AUD"),
        ("9 Dock Street", "Due date: 17/04/2026. All amounts in NZD", None, date(2026, 4, 3), "NZD"),
        ("9 Dock Street", "Terms: Net 30. Due date: 04/03/2026", None, date(2026, 3, 4), None),
        ("9 Dock Street, Salem, OR 97301", "", "en_AU", date(2026, 3, 4), "USD"),
        ("9 Dock Street, Ottawa ON K1P 5J4", "", None, None, "CAD"),
    ],
)
def test_ambiguity_is_settled_by_the_document_then_the_locale_or_left(address, foot, locale, day, currency):
    invoice = read(drawing(day="03/04/2026", address=address, sums=DOLLARS, foot=foot), locale)
    assert [getattr(invoice, field) if invoice.sure(field) else None for field in ("issued_on", "currency")] == [
        day,
        currency,
    ]


@pytest.mark.parametrize(
    ("sums", "total"),
    [
        ((("Total", "£500.00"), ("VAT 20%", "100.00"), ("Amount due", "600.00")), 60000),
        ((("Total", "£600.00"), ("Deposit", "-200.00"), ("Total due", "400.00")), 60000),
        ((("Total", "£600.00"), ("Previous balance", "50.00"), ("Total due", "650.00")), 60000),
        ((("Total", "£600.00"), ("Discount", "-60.00"), ("Total", "540.00")), 54000),
        ((("Total incl. VAT", "£600.02"), ("Rounding", "-0.02"), ("Total", "600.00")), 60000),
        ((("Tax", "100.00"), ("Total", "£600.00"), ("Total weight", "900.00")), 60000),
        ((("Total", "£600.00"), ("Total includes VAT of", "100.00")), 60000),
        ((("Total bruto", "£500.00"), ("IVA 20%", "100.00"), ("Total factura", "600.00")), 60000),
        ((("Total", "£600.00 CR"),), -60000),
    ],
)
def test_the_total_includes_tax_and_ignores_payments(sums, total):
    invoice = read(drawing(sums=sums))
    assert (invoice.total_minor, invoice.unsure) == (total, ())


@pytest.mark.parametrize(
    "sums",
    [(("Subtotal", "£500.00"),), (("Deposit paid", "200.00"), ("Balance due", "£400.00")), (("Total - £600.00", ""),)],
)
def test_a_total_that_may_be_something_else_is_unsure(sums):
    assert read(drawing(sums=sums)).unsure == ("total_minor",)


@pytest.mark.parametrize("number", ["N/A", "TBD", "000000", "DRAFT-1"])
def test_a_placeholder_is_no_number(number):
    assert read(drawing(number=number)).number is None


def test_ocr_may_garble_labels_but_a_faint_value_is_unsure():
    head = "ALDER WORKS LTD", "9 Dock Street, Leeds LS10 1JF", "TAX INV0ICE"
    tail = "Date: 14/08/2026", "Totel £600.00"
    assert scanned(*head, "Bi11 No: 1041", *tail).complete
    faint = scanned(*head, ("Involce No: 1041", 0.91), *tail)
    assert (faint.number, faint.unsure, faint.places["number"].origin) == ("1041", ("number",), FieldOrigin.OCR)


@pytest.mark.parametrize(
    "second",
    [drawing(number="AW-1042"), drawing(title="CREDIT NOTE"), drawing(sums=(("Total", "£96.00"),))],
    ids=["number", "kind", "total"],
)
def test_a_further_invoice_makes_a_stack(second):
    file = structure(printed(f"{drawing()}\fTerms of sale\f{second}"))
    invoice = read_invoice(file)
    assert (invoice.stack, invoice.number, invoice.total_minor) == (True, "AW-1041", 60000)
    assert stack_page_ranges(file) == [(1, 2), (3, 3)]


def test_two_invoices_on_one_page_are_a_stack_that_pages_cannot_part():
    file = structure(printed(f"{drawing()}\n\n{drawing(number='AW-1042')}"))
    assert read_invoice(file).stack
    assert stack_page_ranges(file) == []


@pytest.mark.parametrize(
    "pages",
    [
        (drawing(), drawing(title="COPY INVOICE")),
        (drawing(), drawing(title="DELIVERY NOTE")),
        (drawing(title="DELIVERY NOTE"), drawing()),
        ("Dear customer,\nwe enclose our account for August.", drawing()),
    ],
)
def test_copies_and_paperwork_make_no_stack(pages):
    invoice = read("\f".join(pages))
    assert (invoice.stack, invoice.kind, invoice.complete) == (False, "invoice", True)


def test_a_file_past_the_limit_is_never_complete(monkeypatch):
    monkeypatch.setattr(page_layout, "MAX_LINES", 60)
    invoice = read_invoice(structure((drawing() + "\n\nSmall print" * 100).encode()))
    assert (invoice.number, invoice.complete) == ("AW-1041", False)


@pytest.mark.parametrize(
    "content",
    [
        "Minutes, 14.08.2026\nThe payment of credit to the account was approved.\nEach invoice is checked.\nTotal: 4",
        "Services Agreement\nDate: 14 August 2026\n\n1. Fees\nTotal: £6,000.00\n\n2. Invoice\nOne is sent each month.",
        "Invoice number,Invoice date,Total\n" + "".join(f"A-{n},2026-08-1{n},{n}00.00\n" for n in range(1, 6)),
        HEADERS + "Hello,\n\nis this right?\nInvoice number: AW-1041\nInvoice date: 14/08/2026\nTotal: £600.00\n",
        HEADERS + "The PDF is attached.\n\n" + drawing(),
        "This chapter shows how the billing module lays out what it prints for a customer.\n\n" * 20 + drawing(),
    ],
    ids=["prose", "contract", "list", "question", "cover note", "manual"],
)
def test_other_documents_are_no_invoices(content):
    assert read_invoice(structure(content.encode())) is None


@pytest.mark.parametrize(
    ("label", "day", "sure"),
    [
        ("Date (YY/MM/DD):", "2026-04-06", True),
        ("Date (DD/MM/YY):", "2006-04-26", True),
        ("Date:", "2006-04-26", False),
    ],
)
def test_a_short_date_may_start_with_its_year_in_canada(label, day, sure):
    invoice = read(drawing(day="26/04/06", address="20 King St, Guelph ON N1E 4P5", foot="").replace("Date:", label))
    assert (str(invoice.issued_on), invoice.sure("issued_on")) == (day, sure)


def test_a_period_in_the_title_is_no_number():
    assert read(drawing(title="Invoice March 2026", number="")).number is None


@pytest.mark.parametrize(("line", "is_bill"), [("1.625% Notes due 2029", False), ("Amount due   $2029", True)])
def test_a_year_in_which_something_falls_due_makes_no_bill_of_an_untitled_page(line, is_bill):
    page = f"Alder Works Inc.\nFor the period ended 25.06.2026\nFile Number: 001-44170\n\n{line}\n\nStatements"
    assert (read(page) is not None) == is_bill
