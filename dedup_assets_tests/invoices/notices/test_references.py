import pytest
from msgspec.structs import replace

from dedup_assets.invoices.invoice import InvoiceKind, Reference, RelationKind
from dedup_assets.invoices.notices.reader import with_notices
from dedup_assets.invoices.notices.references import find_references
from dedup_assets.invoices.notices.wording import sentences_of
from dedup_assets.records import Block, Kind
from dedup_assets_tests.invoices.builders import drawing, printed, read, structure, sure

CREDIT, CORRECTION, RECEIPT = {"kind": InvoiceKind.CREDIT_NOTE}, {"kind": InvoiceKind.CORRECTION}, {"receipt": True}


@pytest.mark.parametrize(
    ("fields", "text", "expected"),
    [
        ({}, "This invoice cancels and replaces invoice AW-1007.", "replaces AW-1007"),
        ({}, "Supersedes our invoice no. 88231 dated 3 May 2026", "replaces 88231"),
        ({}, "Please note that this document replaces our\ninvoice INV-77/B of last week.", "replaces INV-77/B"),
        ({}, "Replaces AW-1007", "replaces AW-1007"),
        ({}, "Issued in place of invoices 5001 and 5002", "replaces 5001, replaces 5002"),
        ({}, "Diese Rechnung ersetzt die Rechnung Nr. RE-2026-14 vom 02.03.2026.", "replaces RE-2026-14"),
        ({}, "Ersetzt Rechnung vom 02.03.2026 Nr. 4711", "replaces 4711"),
        ({}, "Annule et remplace la facture n° F2026-031", "replaces F2026-031"),
        ({}, "Esta factura sustituye a la factura A/118", "replaces A/118"),
        ({}, "Deze factuur vervangt factuur 20260044.", "replaces 20260044"),
        ({}, "Annulla e sostituisce la fattura n. 12/2026 del 03/02/2026", "replaces 12/2026"),
        (CORRECTION, "Original invoice number: AW-1007", "replaces AW-1007"),
        (CREDIT, "Credit against invoice AW-1007", "credits AW-1007"),
        (CREDIT, "Your invoice: INV 3310", "credits INV 3310"),
        (CREDIT, "Gutschrift zu Rechnungsnummer 2026-118", "credits 2026-118"),
        (CREDIT, "Avoir sur facture FA0231", "credits FA0231"),
        (CREDIT, "Cancels invoice 771. A new invoice 790 follows.", "credits 771"),
        (RECEIPT, "Payment received with thanks for invoice AW-1007", "settles AW-1007"),
        (RECEIPT, "Payment for INV-0042", "settles INV-0042"),
        (RECEIPT, "Zahlung zur Rechnung R-551 dankend erhalten", "settles R-551"),
        ({}, "Payment received for invoice AW-1007, thank you", ""),
        ({}, "Pump P-200 replaces P-100", ""),
        ({}, "Replacement of 12 filters, see invoice AW-1007 for the first visit", ""),
        ({}, "This invoice has been replaced by invoice AW-1050", ""),
        ({}, "Less deposit invoice AW-1007", ""),
        ({}, "This replaces the invoice of 14.08.2026", ""),
        (CREDIT, "Invoice total 120.00", ""),
        (CREDIT, "Invoice no: AW-1041", ""),
        (CREDIT, "Bill to: 4 Wharf Lane", ""),
        (CREDIT, "Credit 2 boxes, returned", ""),
        (RECEIPT, "Payment for 12 months", ""),
    ],
)
def test_a_sentence_names_another_invoice(fields, text, expected):
    found = find_references(sure(**fields), sentences_of([Block(Kind.PARAGRAPH, text)]))
    assert ", ".join(f"{each.kind} {each.number}" for each in found) == expected


@pytest.mark.parametrize(
    "foot", ["Original invoice        AW-1007", "Reason        Original invoice\nDamaged       AW-1007"]
)
def test_the_number_may_stand_beside_or_below_its_label(foot):
    assert read(drawing("CREDIT NOTE", foot=foot)).references == (Reference(RelationKind.CREDITS, "AW-1007"),)


def test_what_the_xml_gave_comes_first_and_is_not_repeated():
    page = drawing(foot="Replaces invoices AW-1007 and AW-1008")
    stated = replace(read(page), references=(Reference(RelationKind.REPLACES, "AW1008"),))
    assert [each.number for each in with_notices(stated, structure(printed(page))).references] == ["AW1008", "AW-1007"]
