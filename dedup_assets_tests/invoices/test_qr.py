"""Payment codes: finding them on pages, and what they do to an invoice."""

import io
import random
from datetime import date

import numpy as np
import pymupdf
import pytest
import zxingcpp
from msgspec.structs import replace
from PIL import Image

from dedup_assets.formats.pdf import qr
from dedup_assets.invoices import FIELDS, Invoice, read_invoice
from dedup_assets.invoices.invoice import Details, Evidence
from dedup_assets.invoices.qr.evidence import with_codes
from dedup_assets.invoices.qr.payloads import parse_code
from dedup_assets.records import Block, Kind, QrCode, Structure
from dedup_assets_tests.invoices.builders import drawing, printed, structure, sure
from dedup_assets_tests.invoices.test_einvoice import verdict

OWN, OTHER, SWISS = "GB33BUKB20201555555555", "GB94BARC10201530093459", "CH9300762011623852957"
LETTERHEAD = "CH5800791123000889012"
SWICO = r"//S1/10/AW-1041/11/260814/20/PO\/77/30/123456788/32/8.1/40/2:10;0:30"


def epc(amount="600.00", account=OWN, creditor="Alder Works Ltd", message="Thank you"):
    return "\n".join(["BCD", "002", "1", "SCT", "", creditor, account, f"EUR{amount}", "", "", message]).encode()


def swiss(amount="600.00", account=SWISS, creditor="Alder Works Ltd", billing=SWICO, currency="CHF"):
    address = ["Seeweg", "4", "8001", "Zürich", "CH"]
    lines = ["SPC", "0200", "1", account, "S", creditor, *address, *[""] * 7, amount, currency]
    return "\r\n".join([*lines, "S", "Tern Design Ltd", *address, "NON", "", "", "EPD", billing]).encode()


def modules(payload):
    code = zxingcpp.create_barcode(payload, zxingcpp.BarcodeFormat.QRCode, ec_level="M")
    return np.array(code.to_image(add_quiet_zones=False))


def with_code(payload, way="picture", side=100, rotation=0, **page):
    """An invoice in euros, with a code drawn in one of the ways that programs have."""
    document = pymupdf.open(stream=printed(drawing(**page).replace("£", "EUR ")))
    sheet, grid = document[0], modules(payload)
    if way in ("picture", "slip"):
        wider = len(grid) * (way == "slip")
        picture = Image.fromarray(np.pad(grid, ((0, 0), (wider, wider)), constant_values=255).repeat(4, 0).repeat(4, 1))
        picture.save(file := io.BytesIO(), "PNG")
        sheet.insert_image((90, 500, 90 + side * picture.width / picture.height, 500 + side), stream=file.getvalue())
    else:
        shape, step = sheet.new_shape(), side / len(grid)
        for y, row in enumerate(grid):
            for x in np.flatnonzero(row == 0).tolist():
                shape.draw_rect((90 + x * step, 500 + y * step, 90 + (x + 1) * step, 500 + (y + 1) * step))
                if way == "modules":
                    shape.finish(width=0, color=None, fill=0)
            if way == "rows" or (way == "path" and y == len(grid) - 1):
                shape.finish(width=0, color=None, fill=0)
        shape.commit()
    sheet.set_rotation(rotation)
    return document.tobytes()


def weighed(*payloads, text="Total 600.00", accounts=(), **fields):
    invoice = sure(**{"currency": "EUR"} | fields, evidence=Evidence(accounts=accounts))
    codes = [QrCode(payload, 1) for payload in payloads]
    return with_codes(invoice, Structure(media_type="", blocks=[Block(Kind.PARAGRAPH, text)], payment_codes=codes))


@pytest.mark.parametrize(
    ("way", "side", "rotation"),
    [("picture", 45, 0), ("picture", 130, 90), ("slip", 130, 0), ("path", 60, 0), ("rows", 90, 0), ("modules", 130, 0)],
)
def test_a_code_is_found_however_it_is_drawn(way, side, rotation):
    assert structure(with_code(epc(), way, side, rotation)).payment_codes == [QrCode(epc(), 1)]


def test_a_code_is_found_in_a_photo_and_in_a_scanned_pdf():
    picture = Image.fromarray(np.pad(modules(swiss()), 12, constant_values=255).repeat(4, 0).repeat(4, 1))
    for file_format in ("JPEG", "PDF"):
        picture.rotate(8, Image.Resampling.BICUBIC, fillcolor=255).save(file := io.BytesIO(), file_format)
        read = structure(file.getvalue())
        assert read.payment_codes == [QrCode(swiss(), 1)]
    slip = read_invoice(read)
    assert (slip.supplier, slip.total_minor, slip.payable, slip.complete) == ("Alder Works Ltd", 60000, True, False)


def test_other_codes_are_passed_over_and_plain_pages_are_not_rendered(monkeypatch):
    assert structure(with_code(b"https://alder.example")).payment_codes == []
    monkeypatch.setattr(qr, "rendered", None)
    assert structure(printed(drawing())).flags == []


def test_a_swiss_code_fills_what_the_page_lacks():
    invoice = weighed(swiss(), **dict.fromkeys(FIELDS[:5]))
    assert [getattr(invoice, field) for field in FIELDS] == [getattr(sure(currency="CHF"), field) for field in FIELDS]
    assert (invoice.complete, invoice.places["number"].origin) == (True, "qr_code")
    assert invoice.details == Details(
        due_on=date(2026, 9, 13),
        order_number="PO/77",
        bank_account=SWISS,
        supplier_tax_id="CHE123456788",
        buyer="Tern Design Ltd",
    )


@pytest.mark.parametrize(
    ("field", "payload", "text", "confirmed"),
    [
        ("supplier", epc(creditor="ALDER WORKS"), "", True),
        ("supplier", epc(creditor="Quay Finance plc"), "", False),
        ("supplier", epc(), "This debt is assigned to Alder Works Ltd", False),
        ("number", epc(message="Rechnung Nr. AW-1041, Kunde 7"), "", True),
        ("number", epc(message="Kunde AW-1041"), "", False),
        ("number", epc(message="Invoice AW-1041-2"), "", False),
        ("currency", epc(), "", True),
        ("total_minor", epc(), "Net 500.00\nTotal 600.00\n14.08.2026", True),
        ("total_minor", epc(), "Total 1,200.00\nFirst instalment 600.00", False),
        ("total_minor", epc("6000.00"), "Total 600.00", False),
    ],
    ids=range(10),
)
def test_a_code_confirms_only_what_it_can_know(field, payload, text, confirmed):
    invoice = weighed(payload, text=text, unsure=(field,))
    assert (invoice.complete, invoice.conflicts) == (confirmed, ())
    assert getattr(invoice, field) == getattr(sure(currency="EUR"), field)


@pytest.mark.parametrize(
    ("payloads", "page", "conflicts"),
    [
        ([epc()], {"accounts": (OTHER, OWN)}, ()),
        ([epc()], {"accounts": (OWN.replace("555", "556", 1),)}, ()),
        ([epc(account=OTHER)], {"accounts": (OWN,)}, ("bank account",)),
        ([epc(), epc(account=OTHER)], {"accounts": (OWN,)}, ("bank account",)),
        ([swiss(account="CH4431999123000889012")], {"accounts": (LETTERHEAD,), "currency": "CHF"}, ()),
        ([swiss(currency="EUR")], {"accounts": (LETTERHEAD, SWISS), "text": f"{SWISS} " * 2}, ("bank account",)),
        ([swiss(currency="EUR")], {"accounts": (LETTERHEAD, SWISS), "text": f"{SWISS} " * 3}, ()),
        ([epc(creditor="Quay Finance plc")], {}, ()),
        ([epc("")], {}, ()),
        ([epc("600.00")], {"total_minor": 60002}, ()),
        ([epc("100.00")], {"details": Details(amount_due_minor=10000)}, ()),
        ([epc("250.00"), epc("350.00")], {}, ()),
        ([epc("588.00")], {"text": "Total 600.00, or 588.00 within ten days"}, ()),
        ([epc("660.00")], {}, ("total_minor",)),
        ([swiss("660.00")], {"currency": "CHF", "text": "600.00\n660.00\n660.00"}, ("total_minor",)),
        ([swiss()], {}, ("currency",)),
        ([swiss("560.00"), swiss(currency="EUR")], {}, ()),
        ([swiss(billing="//S1/10/1041")], {"currency": "CHF"}, ()),
        ([swiss(billing="//S1/10/1042/11/260815")], {"currency": "CHF"}, ("number", "issued_on")),
    ],
    ids=range(19),
)
def test_what_contradicts_a_sure_page(payloads, page, conflicts):
    invoice = weighed(*payloads, **page)
    assert (invoice.conflicts, invoice.complete) == (conflicts, not conflicts)
    assert (invoice.details.bank_account is None) == ("bank account" in conflicts)


def test_copies_stay_copies_and_other_codes_keep_files_apart():
    def read(payload, foot):
        return read_invoice(structure(with_code(payload, foot=foot)))

    original, stamped = read(epc(), ""), structure(with_code(epc(), "path", foot="COPY"))
    assert verdict(original, read_invoice(stamped)) == "same"
    blocks = [replace(block, confidences=(1.0,) * len(block.boxes)) for block in stamped.blocks]
    assert verdict(original, read_invoice(replace(stamped, blocks=blocks, ocr_pages=[1], payment_codes=[]))) == "same"
    assert verdict(original, read(epc(message="Contract 7"), "COPY")) == "pay_once"
    assert verdict(original, read(epc(account=OTHER), "COPY")) == "review"


@pytest.mark.parametrize(("code", "encoding"), [(b"1", "utf-8"), (b"2", "utf-8"), (b"3", "iso8859-2")])
def test_encodings(code, encoding):
    payload = epc().replace(b"\n1\n", b"\n%s\n" % code).replace(b"Alder", "Łódź".encode(encoding))
    assert parse_code(QrCode(payload, 1)).creditor == "Łódź Works Ltd"


def test_a_garbled_payload_raises_nothing():
    rng = random.Random(1)
    for _ in range(500):
        payload = bytearray(rng.choice([epc(), swiss()]))
        for _ in range(3):
            at = rng.randrange(4, len(payload))
            payload[at : at + rng.randrange(9)] = rng.choice([b"\n", b"\0", b"\xff", b"/", b"\\", b"99", b"."])
        invoice = weighed(bytes(payload), **dict.fromkeys(FIELDS[:5]))
        assert isinstance(invoice, Invoice)
        assert "\0" not in (invoice.supplier or "")
