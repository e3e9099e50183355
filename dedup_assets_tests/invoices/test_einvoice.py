import subprocess
import sys

import pytest
from msgspec.structs import replace

from dedup_assets.invoices import FIELDS, Matcher, Origin, read_invoice
from dedup_assets.records import Structure
from dedup_assets.settings import Invoices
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
    return Matcher(Invoices()).compare("owner", a, b).verdict


@pytest.mark.parametrize("xml", [UBL, CII, ZUGFERD_1, FATTURA_PA, f"<Envelope>{UBL}</Envelope>"], ids=range(5))
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_syntaxes(xml, encoding):
    invoice = from_xml(xml, encoding)
    assert [getattr(invoice, field) for field in FIELDS] == [getattr(SURE, field) for field in FIELDS]
    assert invoice.places["number"].origin == Origin.XML


@pytest.mark.parametrize(("code", "kind"), [("381", "credit_note"), ("384", "correction"), ("386", "invoice")])
def test_type_codes(code, kind):
    assert from_xml(CII.replace(">380<", f">{code}<")).kind == kind


@pytest.mark.parametrize(("currency", "total"), [("JPY", 600), ("KWD", 600_000)])
def test_minor_units_follow_the_currency(currency, total):
    assert from_xml(UBL.replace("GBP", currency)).total_minor == total


@pytest.mark.parametrize("xml", [UBL[:300], "<Invoice><Note>An example</Note></Invoice>", "<Order/>"])
def test_broken_and_other_xml_is_no_invoice(xml):
    assert from_xml(xml) is None


def test_items_are_compared_between_two_xml_files_but_not_with_a_page():
    def named(name):
        amount = "300</b:LineExtensionAmount>"
        return UBL.replace(amount, f"{amount}<a:Item><b:Name>{name}</b:Name></a:Item>")

    march = from_xml(named("Consulting, March"))
    assert verdict(march, from_xml(named("Consulting, April"))) == "review"
    assert verdict(march, hybrid(named("Consulting, April"))) == "review"
    assert verdict(march, hybrid(named("CONSULTING (MARCH)"))) == "same"
    assert verdict(march, read(drawing())) == "same"


def test_entities_are_not_fetched(tmp_path):
    (tmp_path / "private").write_text("secret")
    doctype = f'<!DOCTYPE Invoice [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    assert "secret" not in from_xml(doctype + UBL.replace("Works", "&x;")).supplier


def test_two_invoices_in_one_file_are_a_stack():
    assert from_xml(f"<Batch>{UBL}{UBL.replace('1041', '1042')}</Batch>").stack


def test_xml_and_its_printout_are_one_invoice_unless_the_lines_differ():
    assert verdict(from_xml(UBL), read(drawing())) == verdict(from_xml(UBL), hybrid(UBL)) == "same"
    assert verdict(from_xml(UBL), read(drawing(lines=(("Shelving", "500.00"),)))) == "review"
    assert verdict(from_xml(UBL), from_xml(UBL.replace(">300<", ">301<"))) == "review"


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
from dedup_assets.invoices import read_invoice, with_fields
from dedup_assets.records import Block, Kind, Structure
text = "The account was in credit by 12.50 when the next invoice for the payment came in the post.\\n" * 9
assert read_invoice(Structure(media_type="text/plain", blocks=[Block(Kind.PARAGRAPH, text)])) is None
assert with_fields(None, {"category": "news"}, origin="manifest") is None
assert not {"lxml", "iso4217", "pydantic", "dedup_assets.invoices.page"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
