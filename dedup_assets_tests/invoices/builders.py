"""Invoices drawn as text and printed to PDF. Every name and figure is invented, and the labels are model-labelled.

In a drawing, two or more spaces part cells, `^` prints a cell large, and a form feed starts a page. The first line
of a file in `layouts/` gives its six fields.
"""

import re
from datetime import date
from email.message import EmailMessage
from pathlib import Path

import pymupdf
from msgspec.structs import replace

from dedup_assets import formats
from dedup_assets.formats.base import ReadOptions
from dedup_assets.invoices import Invoice, InvoiceKind, read_invoice

LAYOUTS = sorted(Path(__file__).with_name("layouts").glob("*.txt"))
SURE = Invoice(
    supplier="Alder Works Ltd",
    number="AW-1041",
    issued_on=date(2026, 8, 14),
    total_minor=60000,
    currency="GBP",
    kind=InvoiceKind.INVOICE,
)


def sure(**changes):
    return replace(SURE, **changes)


def layout(path):
    expected, drawing = path.read_text("utf-8").split("\n", 1)
    return expected.split(" | "), drawing


def printed(drawing):
    document, font = pymupdf.open(), pymupdf.Font("helv")
    for sheet in drawing.split("\f"):
        page = document.new_page()
        writer = pymupdf.TextWriter(page.rect)
        for row, line in enumerate(sheet.split("\n")):
            for cell in re.finditer(r"\S+(?: \S+)*", line):
                size = 14 if cell[0].startswith("^") else 9
                writer.append((40 + 5.4 * cell.start(), 50 + 13 * row), cell[0].lstrip("^"), font, size)
        writer.write_text(page)
    return document.tobytes()


def structure(data):
    return formats.read(data, ReadOptions())


def read(drawing, locale=None):
    return read_invoice(structure(printed(drawing)), locale)


def drawing(
    title="INVOICE",
    number="AW-1041",
    day="14 August 2026",
    buyer="Tern Design Ltd",
    address="9 Dock Street, Leeds LS10 1JF",
    lines=(("Shelving", "300.00"), ("Fitting", "200.00")),
    sums=(("Subtotal", "500.00"), ("VAT 20%", "100.00"), ("Total", "£600.00")),
    foot="IBAN GB33 BUKB 2020 1555 5555 55",
):
    rows = "\n".join(f"{label:50}{amount}" for label, amount in (*lines, *sums))
    return f"""Alder Works Ltd
{address}

^{title}

Bill to:                          Invoice no:     {number}
{buyer:34}Date:           {day}
4 Wharf Lane

{rows}

{foot}"""


def mail(subject, body, *attachments):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Alder Works <post@alder.example>", "ap@tern.example", subject
    message.set_content(body)
    for number, data in enumerate(attachments):
        message.add_attachment(data, "application", "pdf", filename=f"{number}.pdf")
    return message.as_bytes()
