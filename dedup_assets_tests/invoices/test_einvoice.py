import re
import subprocess
import sys

import pytest
from msgspec.structs import replace

from dedup_assets.invoices import FIELDS, FieldOrigin, InvoiceMatcher, read_invoice
from dedup_assets.records import Structure
from dedup_assets.settings import InvoiceSettings
from dedup_assets_tests.invoices.builders import SURE, drawing, printed, read, structure

UBL = """<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2" xmlns:b="urn:b" xmlns:a="urn:a">
<b:ID>AW-1041</b:ID><b:IssueDate>2026-08-14</b:IssueDate><b:InvoiceTypeCode>380</b:InvoiceTypeCode>
<b:DocumentCurrencyCode>GBP</b:DocumentCurrencyCode>
<a:AccountingSupplierParty><a:Party><a:PartyName><b:Name>Alder</b:Name></a:PartyName><a:PartyLegalEntity>
<b:RegistrationName>Alder Works Ltd</b:RegistrationName></a:PartyLegalEntity></a:Party></a:AccountingSupplierParty>
<a:PaymentMeans><a:PayeeFinancialAccount><b:ID>GB33BUKB20201555555555</b:ID></a:PayeeFinancialAccount></a:PaymentMeans>
<a:LegalMonetaryTotal><b:TaxInclusiveAmount>600.0</b:TaxInclusiveAmount><b:PayableAmount>100</b:PayableAmount>
</a:LegalMonetaryTotal>
<a:InvoiceLine><b:LineExtensionAmount>300</b:LineExtensionAmount></a:InvoiceLine>
<a:InvoiceLine><b:LineExtensionAmount>200</b:LineExtensionAmount></a:InvoiceLine></Invoice>"""
CII = """<CrossIndustryInvoice xmlns="urn:cii"><ExchangedDocument><ID>AW-1041</ID><TypeCode>380</TypeCode>
<IssueDateTime><DateTimeString format="102">20260814</DateTimeString></IssueDateTime></ExchangedDocument>
<SupplyChainTradeTransaction><ApplicableHeaderTradeAgreement><SellerTradeParty><Name>Alder Works Ltd</Name>
</SellerTradeParty></ApplicableHeaderTradeAgreement><ApplicableHeaderTradeSettlement>
<InvoiceCurrencyCode>GBP</InvoiceCurrencyCode><SpecifiedTradeSettlementHeaderMonetarySummation>
<GrandTotalAmount>600.00</GrandTotalAmount></SpecifiedTradeSettlementHeaderMonetarySummation>
</ApplicableHeaderTradeSettlement></SupplyChainTradeTransaction></CrossIndustryInvoice>"""
ZUGFERD_1 = CII.replace("IndustryInvoice", "IndustryDocument").replace("ExchangedDocument", "HeaderExchangedDocument")
FATTURA_PA = """<p:FatturaElettronica xmlns:p="urn:p"><FatturaElettronicaHeader><CedentePrestatore><DatiAnagrafici>
<Anagrafica><Denominazione>Alder Works Ltd</Denominazione></Anagrafica></DatiAnagrafici></CedentePrestatore>
</FatturaElettronicaHeader><FatturaElettronicaBody><DatiGenerali><DatiGeneraliDocumento>
<TipoDocumento>TD01</TipoDocumento><Divisa>GBP</Divisa><Data>2026-08-14</Data><Numero>AW-1041</Numero>
<ImportoTotaleDocumento>600.00</ImportoTotaleDocumento></DatiGeneraliDocumento></DatiGenerali>
</FatturaElettronicaBody></p:FatturaElettronica>"""


def from_xml(xml, encoding="utf-8"):
    return read_invoice(Structure(media_type="application/xml", embedded_xml=[xml.encode(encoding)]))


def hybrid(xml, **page):
    return read_invoice(replace(structure(printed(drawing(**page))), embedded_xml=[xml.encode()]))


def verdict(a, b):
    return InvoiceMatcher(InvoiceSettings()).compare("owner", a, b).verdict


@pytest.mark.parametrize("xml", [UBL, CII, ZUGFERD_1, FATTURA_PA, f"<Envelope>{UBL}</Envelope>"], ids=range(5))
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_syntaxes(xml, encoding):
    invoice = from_xml(xml, encoding)
    assert [getattr(invoice, field) for field in FIELDS] == [getattr(SURE, field) for field in FIELDS]
    assert invoice.places["number"].origin == FieldOrigin.XML


@pytest.mark.parametrize(
    ("code", "kind"),
    [("381", "credit_note"), ("503", "credit_note"), ("384", "correction"), ("501", "self_billed"), ("386", "invoice")],
)
def test_type_codes(code, kind):
    assert from_xml(CII.replace(">380<", f">{code}<")).kind == kind


@pytest.mark.parametrize(("currency", "total"), [("JPY", 600), ("KWD", 600_000)])
def test_minor_units_follow_the_currency(currency, total):
    assert from_xml(UBL.replace("GBP", currency)).total_minor == total


@pytest.mark.parametrize("xml", [UBL[:300], "<Invoice><Note>An example</Note></Invoice>", "<Order/>"])
def test_broken_and_other_xml_is_no_invoice(xml):
    assert from_xml(xml) is None


def ubl(*parts):
    return from_xml(UBL.replace("<a:PaymentMeans>", "".join(parts) + "<a:PaymentMeans>"))


def period(start):
    return f"<a:InvoicePeriod><b:StartDate>{start}</b:StartDate></a:InvoicePeriod>"


def attachment(data):
    return f"<a:Attachment><b:EmbeddedDocumentBinaryObject>{data}</b:EmbeddedDocumentBinaryObject></a:Attachment>"


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("<b:Note>For March.</b:Note>", "<b:Note>FOR MARCH</b:Note>", "same"),
        ("", "<b:Note>Copy</b:Note>", "same"),
        ("", "<b:Note>The keys are with Ann.</b:Note>", "pay_once"),
        ("", "<b:Unknown>7</b:Unknown>", "pay_once"),
        ("<b:Note>Ann</b:Note>", "<b:Other>Ann</b:Other>", "pay_once"),
        (attachment("QUJD"), attachment("QUJE"), "pay_once"),
        ("", "<b:Note>Do not pay.</b:Note>", "review"),
        ("", "<b:Note>https://pay.example/7</b:Note>", "review"),
        ("<b:Note>For March</b:Note>", "<b:Note>For April</b:Note>", "review"),
        ("<b:Weight>1.125</b:Weight>", "<b:Weight>1125</b:Weight>", "review"),
        (period("2026-06-01"), period("2026-07-01"), "review"),
    ],
    ids=range(11),
)
def test_all_that_the_xml_says_counts(one, other, expected):
    assert verdict(ubl(one), ubl(other)) == verdict(ubl(other), ubl(one)) == expected


@pytest.mark.parametrize(
    ("start", "expected"), [("20260601", "same"), ("20260814", "review"), ("20260701", "review"), (None, "pay_once")]
)
def test_two_syntaxes_are_one_document_if_nothing_would_be_lost(start, expected):
    short = re.sub(
        r"<a:(PartyName|PaymentMeans|InvoiceLine)>.*?</a:\1>|<b:PayableAmount>.*?</b:PayableAmount>", "", UBL
    )
    dated = f"<Period><StartDateTime><DateTimeString>{start}</DateTimeString></StartDateTime></Period>" if start else ""
    one = from_xml(short.replace("<a:LegalMonetaryTotal>", period("2026-06-01") + "<a:LegalMonetaryTotal>"))
    other = from_xml(CII.replace("<InvoiceCurrencyCode>", dated + "<InvoiceCurrencyCode>"))
    assert verdict(one, other) == verdict(other, one) == expected


def test_entities_are_not_fetched(tmp_path):
    (tmp_path / "private").write_text("secret")
    doctype = f'<!DOCTYPE Invoice [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    assert "secret" not in from_xml(doctype + UBL.replace("Works", "&x;")).supplier


def test_two_invoices_in_one_file_are_a_stack():
    assert from_xml(f"<Batch>{UBL}{UBL.replace('1041', '1042')}</Batch>").stack


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Fitting", "FITTING", "same"),
        ("\nIBAN", "\nRECEIVED 17 AUG\nIBAN", "same"),
        ("\nIBAN", "\nThe keys are with Ann.\nIBAN", "pay_once"),
        ("\nIBAN", "\nDISPUTED\nIBAN", "review"),
        ("Fitting", "Sanding", "review"),
        ("200.00", "250.00", "review"),
        ("1 June", "1 July", "review"),
        ("Tern", "Gull", "review"),
        ("5555 55", "5555 77", "review"),
    ],
)
def test_xml_against_a_page(old, new, expected):
    xml = UBL.replace("<b:PayableAmount>100", "<b:PayableAmount>600").replace(
        "<a:PaymentMeans>",
        f"{period('2026-06-01')}<a:AccountingCustomerParty><b:Name>Tern Design Ltd</b:Name>"
        "<b:StreetName>4 Wharf Lane</b:StreetName></a:AccountingCustomerParty>"
        "<b:CityName>9 Dock Street, Leeds LS10 1JF</b:CityName><a:PaymentMeans>",
    )
    for amount, name in (("300", "Shelving"), ("200", "Fitting")):
        xml = xml.replace(
            f"{amount}</b:LineExtensionAmount>", f"{amount}</b:LineExtensionAmount><b:Name>{name}</b:Name>"
        )
    page = drawing(sums=(("Total", "£600.00"),)) + "\nPeriod: 1 June 2026"
    one, other = from_xml(xml), read(page.replace(old, new))
    assert verdict(one, other) == verdict(other, one) == expected


def test_a_page_that_says_more_than_its_own_xml_is_kept():
    assert verdict(from_xml(UBL), hybrid(UBL)) == "pay_once"
    assert verdict(from_xml(UBL), hybrid(UBL.replace(">100<", ">101<"))) == "review"


@pytest.mark.parametrize(
    ("page", "conflict"),
    [
        ({"number": "AW-1042"}, "number"),
        ({"sums": (("Total", "£660.00"),)}, "total_minor"),
        ({"title": "PAYMENT REMINDER"}, "kind"),
        ({"foot": "IBAN GB94 BARC 1020 1530 0934 59"}, "bank account"),
    ],
)
def test_a_page_that_disagrees_with_its_xml_goes_to_a_person(page, conflict):
    invoice = hybrid(UBL, **page)
    assert (invoice.conflicts, invoice.complete) == ((conflict,), False)
    assert verdict(invoice, from_xml(UBL)) == "review"


def test_other_documents_load_no_reader():
    program = """
import sys
from dedup_assets.invoices import read_invoice, override_fields
from dedup_assets.records import Block, Kind, Structure
text = "The account was in credit by 12.50 when the next invoice for the payment came in the post.\\n" * 9
assert read_invoice(Structure(media_type="text/plain", blocks=[Block(Kind.PARAGRAPH, text)])) is None
assert override_fields(None, {"category": "news"}, origin="manifest") is None
assert not {"lxml", "iso4217", "pydantic", "dedup_assets.invoices.page"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
