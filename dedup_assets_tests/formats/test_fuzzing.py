"""Damaged input gives a flag, a skipped row or a clear error, and never anything else. ROUNDS=20000 looks harder."""

import os
import random
from contextlib import suppress
from email.message import EmailMessage

import pytest

from dedup_assets import formats
from dedup_assets.errors import DedupError
from dedup_assets.feeds import Cursor, open_feed
from dedup_assets.invoices import InvoiceMatcher, read_invoice
from dedup_assets.settings import FeedSettings, InvoiceSettings, Settings
from dedup_assets.stages.deliveries.listed_items import metadata_json
from dedup_assets.store import blobs
from dedup_assets.text.normalise import normalise
from dedup_assets_tests.formats.archive_files import MAKERS, gzipped
from dedup_assets_tests.formats.sameness import NO_OCR, differences
from dedup_assets_tests.makers import html, pdf

ROUNDS = int(os.environ.get("ROUNDS", "150"))
SPLINTERS = [b"\0", b"\xff\xfe", b"\n", b'"', b",", b";", b"<", b">", b"-", b".", b"9" * 30, b"1e999", b"\\", b"\t"]
SPLINTERS += [each.encode() for each in ("\u00b2", "\u0663", "\u2028", "\ufeff", "31.02.0000", "\\ud800", "NaN")]

INVOICE = (
    "Lorn Tiles Ltd\n\nInvoice\n\nInvoice number: B-7\nInvoice date: 02/03/2024\nDue 28 March 2024\n\n"
    "Tiles   2   12.50   25.00\n\nVAT 20%: 5.00\nTotal: EUR 30.00\nIBAN GB82 WEST 1234 5698 7654 32\n"
)
E_INVOICE = (
    '<?xml version="1.0"?><Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"><ID>B-7</ID>'
    "<IssueDate>2024-03-02</IssueDate><InvoiceTypeCode>380</InvoiceTypeCode>"
    "<DocumentCurrencyCode>EUR</DocumentCurrencyCode>"
    "<LegalMonetaryTotal><TaxInclusiveAmount>30.00</TaxInclusiveAmount></LegalMonetaryTotal>"
    "<InvoiceLine><LineExtensionAmount>25.00</LineExtensionAmount></InvoiceLine></Invoice>"
)
MAIL = EmailMessage()
MAIL["From"], MAIL["To"], MAIL["Subject"] = "billing@example.com", "inbox@example.org", "Invoice"
MAIL.set_content(INVOICE)
MAIL.add_attachment(b"attached", "application", "pdf", filename="a.pdf")
MAIL.set_boundary("part")

FILES = {
    "text": INVOICE.encode(),
    "markdown": b"# Title\n\n- *one*\n- [two](https://example.com)\n\n| a | b |\n| - | - |\n| 1 | 2 |\n\n```\nx\n```\n",
    "csv": b'name,debit,credit\n"Tiles, red",90,\nGrout,,10\n',
    "html": html(INVOICE, after="<table><tr><td colspan=2>1<sup>2</sup><td rowspan=2>3</table>").encode(),
    "json": b'{"a": [1, 2.50, {"b": null}], "c": "caf\\u00e9"}',
    "xml": E_INVOICE.encode(),
    "mail": MAIL.as_bytes(),
    "pdf": pdf(INVOICE),
}
MANIFESTS = {
    "rows.csv": b"Export\n\npath,id,owner,received,sha256,total\na.txt,1,acme,1 Mar 2026,,1.50\nb,2,,02/03/2026,,\n",
    "rows.jsonl": b'{"text": "a", "id": 1, "received": "2026-03-01T10:00:00Z"}\n{"url": "a?x=1", "n": [1]}\n',
}


def mutants(sample, seed):
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        data = bytearray(sample)
        for _ in range(rng.randint(1, 5)):
            at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
            piece = rng.choice([b"", rng.randbytes(1), rng.choice(SPLINTERS), data[other : other + 30]])
            data[at : at + rng.choice([0, 0, 1, 8])] = piece
        yield bytes(data)


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_read_or_flagged(kind):
    matcher = InvoiceMatcher(InvoiceSettings())
    for data in mutants(FILES[kind], kind):
        structure = blobs.unpack_structure(blobs.pack(formats.read(data, NO_OCR)))
        text = blobs.unpack_text(blobs.pack(normalise(structure)))
        assert text.text or structure.flags or text.text_hash is None, data
        if invoice := read_invoice(structure):
            assert metadata_json(matcher.to_record("acme", invoice)), data
            assert matcher.compare("acme", invoice, invoice).fields == (), data
        if text.text_hash:
            assert differences(data, data) == [], data


@pytest.mark.parametrize("kind", [*MAKERS, "gz"])
def test_a_damaged_archive_gives_its_files_or_a_flag(kind):
    files = {"invoice.txt": INVOICE.encode(), "invoice.xml": E_INVOICE.encode()}
    if kind == "gz":
        del files["invoice.xml"]
    sample = gzipped(INVOICE.encode()) if kind == "gz" else MAKERS[kind](files)
    for data in mutants(sample[:4096], kind):
        structure = blobs.unpack_structure(blobs.pack(formats.read(data, NO_OCR)))
        assert "Error" not in structure.problem, data
        if structure.container:
            assert len(structure.members) == len(files), data
            # A plain tar has no checksum of its members.
            assert kind == "tar" or [each.data for each in structure.members] == [*files.values()], data


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_damaged_manifest_is_listed_or_refused_in_words(name, tmp_path):
    feed, listed = FeedSettings(location=str(tmp_path / name), kind="manifest"), 0
    settings = Settings(home=tmp_path / "home")
    for data in mutants(MANIFESTS[name], name):
        (tmp_path / name).write_bytes(data)
        with suppress(DedupError):
            for item in open_feed(feed, settings).items(Cursor()):
                assert item.source_id and item.location and metadata_json(item.metadata), data
                listed += 1
    assert listed > ROUNDS
