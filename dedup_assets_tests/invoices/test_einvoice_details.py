"""What e-invoices say beyond the six fields, and how it is joined with their pages."""

import csv
import io
import json
import random
import re
from datetime import date

import pyarrow.parquet as pq
import pytest
from sqlalchemy import select, update

from dedup_assets.actions.handoff import folder, hand_off
from dedup_assets.actions.purge import purge
from dedup_assets.invoices.invoice import Details, InvoiceLine, Reference
from dedup_assets.invoices.record import DETAILS
from dedup_assets.reports import tables
from dedup_assets.settings import ConsumerSettings
from dedup_assets.store.schema.documents import documents
from dedup_assets_tests.invoices.test_einvoice import CII, FATTURA_PA, UBL, from_xml, hybrid

IBAN = "GB33BUKB20201555555555"


def tags(path, *content):
    """`tags("A/B", 1)` is `<A><B>1</B></A>`."""
    names = path.split("/")
    opening, closing = "".join(f"<{name}>" for name in names), "".join(f"</{name}>" for name in reversed(names))
    return opening + "".join(map(str, content)) + closing


def each(**values):
    return "".join(tags(name, value) for name, value in values.items())


def ubl(code=380, means=58, total="600.00", due="100.00", account=IBAN):
    def party(name, *tax_ids):
        return tags("PartyName/Name", name) + "".join(tags("PartyTaxScheme/CompanyID", it) for it in tax_ids)

    price = tags("Price", each(PriceAmount="2500", BaseQuantity=100))
    return tags(
        "Invoice",
        each(ID="AW-1041", IssueDate="2026-08-14", DueDate="2026-09-13", InvoiceTypeCode=code),
        each(DocumentCurrencyCode="GBP"),
        tags("OrderReference/ID", "PO-77"),
        tags("BillingReference/InvoiceDocumentReference/ID", "aw-1003"),
        tags("AccountingSupplierParty/Party", party("Alder Works Ltd", "201/113/40209", "GB 123 4567 82")),
        tags("AccountingCustomerParty/Party", party("Tern Design Ltd", "GB999999973")),
        tags("PaymentMeans", each(PaymentMeansCode=means), tags("PayeeFinancialAccount/ID", account)),
        tags("TaxTotal/TaxAmount", "117.00") + tags("TaxTotal/TaxAmount", "100.00"),
        tags("LegalMonetaryTotal", each(TaxExclusiveAmount=500, TaxInclusiveAmount=total, PayableAmount=due)),
        tags("InvoiceLine", each(InvoicedQuantity="20.0", LineExtensionAmount=500), tags("Item/Name", "Shelf"), price),
    )


def cii(code=380, means=58, total="600.00", due="100.00", first_version=False):
    def party(name, *tax_ids):
        return each(Name=name) + "".join(tags("SpecifiedTaxRegistration/ID", it) for it in tax_ids)

    line = tags(
        "IncludedSupplyChainTradeLineItem",
        tags("SpecifiedTradeProduct/Name", "Shelf"),
        tags("Agreement/NetPriceProductTradePrice/ChargeAmount", "25.0000"),
        tags("Delivery/BilledQuantity", 20) + tags("Settlement/Summation/LineTotalAmount", "500.00"),
    )
    agreement = (
        tags("SellerTradeParty", party("Alder Works Ltd", "201/113/40209", "GB123456782"))
        + tags("BuyerTradeParty", party("Tern Design Ltd", "GB999999973"))
        + tags("BuyerOrderReferencedDocument/" + ("ID" if first_version else "IssuerAssignedID"), "PO-77")
        + tags("AdditionalReferencedDocument", each(TypeCode="OI", ID="AW-1003")) * first_version
    )
    account = tags("PayeePartyCreditorFinancialAccount/IBANID", IBAN)
    sums = each(TaxBasisTotalAmount=500, TaxTotalAmount=100, GrandTotalAmount=total, DuePayableAmount=due)
    settlement = (
        each(InvoiceCurrencyCode="GBP", Summation=sums)
        + tags("SpecifiedTradeSettlementPaymentMeans", each(TypeCode=means), account)
        + tags("SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString", 20260913)
        + tags("InvoiceReferencedDocument/IssuerAssignedID", "AW-1003") * (not first_version)
    )
    head = each(ID="AW-1041", TypeCode=code) + tags("IssueDateTime/DateTimeString", 20260814)
    return tags(
        "CrossIndustryDocument" if first_version else "CrossIndustryInvoice",
        tags("HeaderExchangedDocument" if first_version else "ExchangedDocument", head),
        tags("Transaction", line, each(Agreement=agreement, Settlement=settlement)),
    )


def zugferd_1(**changes):
    return cii(**changes, first_version=True)


def body(code="TD01", means="MP05", payments=("40.00", "60.00"), more="", liability="I", number="AW-1041"):
    document = each(TipoDocumento=code, Divisa="GBP", Data="2026-08-14", Numero=number) + more
    related = tags("DatiOrdineAcquisto/IdDocumento", "PO-77") + tags("DatiFattureCollegate/IdDocumento", "AW-1003")
    line = each(Descrizione="Shelf", Quantita="20.00", PrezzoUnitario="25.00000000", PrezzoTotale="500.00000000")
    summary = each(ImponibileImporto="500.00", Imposta="100.00", EsigibilitaIVA=liability)
    instalments = (
        each(ModalitaPagamento=means, DataScadenzaPagamento=f"2026-{9 + at:02}-13", ImportoPagamento=amount, IBAN=IBAN)
        for at, amount in enumerate(payments)
    )
    return tags(
        "FatturaElettronicaBody",
        tags("DatiGenerali", each(DatiGeneraliDocumento=document), related),
        tags("DatiBeniServizi", each(DettaglioLinee=line, DatiRiepilogo=summary)),
        tags("DatiPagamento", *(tags("DettaglioPagamento", it) for it in instalments)),
    )


def fattura(*bodies):
    def party(name, tax_id):
        named = tags("Anagrafica/Denominazione", name)
        return tags("DatiAnagrafici", tags("IdFiscaleIVA", each(IdPaese="GB", IdCodice=tax_id)), named)

    seller, buyer = party("Alder Works Ltd", 123456782), party("Tern Design Ltd", 999999973)
    header = tags("FatturaElettronicaHeader", each(CedentePrestatore=seller, CessionarioCommittente=buyer))
    return f'<p:FatturaElettronica xmlns:p="urn:p">{header}{"".join(bodies)}</p:FatturaElettronica>'


TOTAL = each(ImportoTotaleDocumento="600.00")
SYNTAXES = [ubl, cii, zugferd_1]


@pytest.mark.parametrize("xml", [ubl(), cii(), zugferd_1(), fattura(body(more=TOTAL))], ids=range(4))
def test_every_syntax_gives_the_same_details(xml):
    invoice = from_xml(xml)
    assert (invoice.complete, invoice.total_minor, invoice.references, invoice.not_owed) == (True, 60000, (), ())
    assert invoice.details == Details(
        amount_due_minor=10000,
        due_on=date(2026, 9, 13),
        net_minor=50000,
        tax_minor=10000,
        order_number="PO-77",
        bank_account=IBAN,
        supplier_tax_id="GB123456782",
        buyer="Tern Design Ltd",
        buyer_tax_id="GB999999973",
        lines=(InvoiceLine(description="Shelf", quantity="20", unit_price="25", amount_minor=50000),),
    )


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize(
    ("code", "total", "relation"), [(381, 600, "credits"), (384, 600, "replaces"), (384, -600, "credits")]
)
def test_the_preceding_invoice(syntax, code, total, relation):
    assert from_xml(syntax(code=code, total=total)).references == (Reference(relation, "AW-1003"),)


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize(
    ("changes", "reasons"),
    [
        ({"means": 59}, ("direct_debit",)),
        ({"due": "0.00"}, ("paid",)),
        ({"means": 59, "due": 0, "code": 381}, ()),
        ({"total": 0, "due": 0}, ()),
    ],
)
def test_why_it_is_not_owed(syntax, changes, reasons):
    assert from_xml(syntax(**changes)).not_owed == reasons


@pytest.mark.parametrize("code", ["999", "220", "751", "457"])
def test_a_code_that_proves_no_kind_is_held_unless_the_page_says_it(code):
    for xml in (ubl(code), cii(code), fattura(body(code, more=TOTAL))):
        invoice = from_xml(xml)
        assert (invoice.unsure, invoice.payable) == (("kind",), True)
    joined = hybrid(CII.replace(">380<", f">{code}<"), title="CREDIT NOTE")
    assert (joined.kind, joined.complete) == ("credit_note", True)


@pytest.mark.parametrize(
    ("code", "means", "kind", "reasons"),
    [
        ("TD24", "MP12", "invoice", ()),
        ("TD06", "MP19", "invoice", ("direct_debit",)),
        ("TD04", "MP19", "credit_note", ()),
        ("TD17", "MP05", "self_billed", ("advice",)),
    ],
)
def test_italian_codes(code, means, kind, reasons):
    invoice = from_xml(fattura(body(code, means, more=TOTAL)))
    assert (invoice.kind, invoice.not_owed, invoice.complete) == (kind, reasons, True)


STAMP = tags("DatiBollo/ImportoBollo", "2.00")
WITHHELD = tags("DatiRitenuta/ImportoRitenuta", "75.00")
DISCOUNT = tags("ScontoMaggiorazione", each(Tipo="SC", Percentuale="10.00"))


@pytest.mark.parametrize(
    ("more", "liability", "payments", "total", "due"),
    [
        ("", "I", (), 60000, 60000),
        ("", "I", ("300.00", "300.00"), 60000, 60000),
        (each(Arrotondamento="-0.02"), "I", ("599.98",), 59998, 59998),
        (STAMP, "I", (), 60000, 60000),
        (STAMP, "I", ("600.00",), 60000, 60000),
        (STAMP, "I", ("602.00",), 60200, 60200),
        (WITHHELD, "I", (), 60000, 52500),
        (WITHHELD + STAMP, "I", ("527.00",), 60200, 52700),
        ("", "S", ("500.00",), 60000, 50000),
        ("", "S", ("600.00",), 60000, 50000),
        (WITHHELD, "S", ("425.00",), 60000, 42500),
        (WITHHELD + each(ImportoTotaleDocumento="525.00"), "I", (), 52500, 52500),
        (DISCOUNT, "I", ("540.00",), 54000, 54000),
        (DISCOUNT, "I", (), 60000, None),
        ("", "I", ("610.00",), 60000, None),
    ],
    ids=range(15),
)
def test_a_fattura_without_a_total_is_added_up(more, liability, payments, total, due):
    invoice = from_xml(fattura(body(more=more, liability=liability, payments=payments)))
    assert (invoice.total_minor, invoice.details.amount_due_minor, invoice.complete) == (total, due, due is not None)


def test_a_simplified_fattura():
    xml = FATTURA_PA.replace(":FatturaElettronica", ":FatturaElettronicaSemplificata").replace("TD01", "TD07")
    xml = xml.replace(TOTAL, "").replace("</DatiGenerali>", "</DatiGenerali>" + tags("DatiBeniServizi/Importo", 12) * 2)
    invoice = from_xml(re.sub("(?s)<DatiAnagrafici>.*</DatiAnagrafici>", each(Nome="Alder", Cognome="Works"), xml))
    assert (invoice.supplier, invoice.total_minor, invoice.complete) == ("Alder Works", 2400, True)


def test_a_namespace_that_is_no_uri_does_no_harm():
    assert from_xml(FATTURA_PA.replace('"urn:p"', '"urn:p q" xmlns:ds="urn:ds#&quot;"')).complete


def test_each_invoice_of_a_batch_is_paid_once(harness):
    first, second = body(payments=()), body(number="AW-2077", more=each(Arrotondamento="0.01"), payments=())
    batch = fattura(first, second)
    assert (from_xml(batch).stack, from_xml(batch).total_minor) == (True, 60000)
    harness.put("first.xml", fattura(first))
    harness.run()
    harness.put("batch.xml", batch)
    harness.run()
    found = [(it.invoice["number"], it.invoice["total_minor"]) for it in harness.documents() if not it.held]
    assert (sorted(found), harness.reviews()) == ([("AW-1041", 60000), ("AW-2077", 60001)], [])


@pytest.mark.parametrize("seed", range(4))
def test_any_value_in_any_place_is_read_without_an_error(seed):
    rng = random.Random(seed)
    odd = ["", "0", "-0", ".", "1e9", "NaN", "9" * 15, "9" * 40, "0." + "0" * 29 + "1", "-5", "S", "SC", "٣", "<x/>"]
    for xml in (ubl(), cii(), fattura(body(more=STAMP + WITHHELD + DISCOUNT))) * 25:
        invoice = from_xml(re.sub(r"(?<=>)[^<]+", lambda it: rng.choice(odd) if rng.random() < 0.2 else it[0], xml))
        details = invoice.details if invoice else Details()
        assert all(abs(it or 0) < 2**63 for it in (details.amount_due_minor, details.net_minor, details.tax_minor))


def test_the_account_to_pay_is_one_that_page_and_xml_both_name():
    other = tags("PaymentMeans/PayeeFinancialAccount/ID", "GB94BARC10201530093459")
    assert hybrid(UBL.replace("<a:PaymentMeans>", other + "<a:PaymentMeans>")).details.bank_account == IBAN
    assert hybrid(UBL, foot="IBAN GB94 BARC 1020 1530 0934 59").details.bank_account is None
    assert hybrid(UBL, foot="").details.bank_account == IBAN


@pytest.fixture
def table(harness):
    """The folder consumer's table, once a credit note has been read."""
    out = harness.root / "out"
    harness.reopen(consumers=[ConsumerSettings(name="erp", kind="folder", target=str(out), view="payables")])
    harness.put("a.xml", ubl(code=381))
    harness.run()
    (out / "default").mkdir(parents=True, exist_ok=True)
    return out / "default/changes.csv"


def rows_of(table):
    return list(csv.DictReader(table.read_text().splitlines()))


def test_details_leave_by_every_way(harness, table):
    def exported(name, file_format):
        file = io.BytesIO()
        tables.write(tables.RECORDS[name], tables.pages(harness.home, tables.TableQuery(name)), file_format, file)
        return file.getvalue()

    record = json.loads(exported("documents", "jsonl"))["invoice"]
    assert (record["signed_total_minor"], record["net_minor"], record["due_on"]) == (-60000, -50000, "2026-09-13")
    assert json.loads(exported("changes", "jsonl"))["document"]["invoice"] == record
    (row,) = pq.read_table(io.BytesIO(exported("documents", "parquet"))).to_pylist()
    assert row["invoice"] == {key: value for key, value in record.items() if key not in ("unsure", "places")}
    (row,) = csv.DictReader(io.StringIO(exported("documents", "csv").decode("utf-8-sig")))
    assert (row["invoice_signed_total_minor"], json.loads(row["invoice_lines"])) == ("-60000", record["lines"])
    hand_off(harness.home)
    (row,) = rows_of(table)
    assert (row["total"], row["signed_total"], row["bank_account"]) == ("600.00", "-600.00", IBAN)
    assert json.loads(row["lines"]) == record["lines"]


@pytest.mark.parametrize(("lacked", "sent"), [((), ["added", "updated"]), (DETAILS, ["added"])])
def test_another_account_is_an_update_and_gaining_details_is_none(harness, table, lacked, sent):
    hand_off(harness.home)
    with harness.home.ledger.write() as connection:
        told = json.loads(connection.scalar(select(documents.c.published)).replace(IBAN, "12345678"))
        told["invoice"] = {key: value for key, value in told["invoice"].items() if key not in lacked}
        connection.execute(update(documents).values(published=json.dumps(told), dirty=True))
    harness.run()
    hand_off(harness.home)
    assert [(row["change"], row["bank_account"]) for row in rows_of(table)] == [(kind, IBAN) for kind in sent]


@pytest.mark.parametrize("width", [15, len(folder.COLUMNS)])
def test_a_table_keeps_its_columns_through_changes_and_a_purge(harness, table, width):
    table.write_text(",".join(folder.COLUMNS[:width]) + "\n")
    hand_off(harness.home)
    assert "Alder" in table.read_text()
    purge(harness.home, [harness.id("a.xml")])
    hand_off(harness.home)
    header, *rows = csv.reader(table.read_text().splitlines())
    assert [(row[2], len(row), any(row[5:])) for row in rows] == [("added", width, False), ("retired", width, False)]
    assert header[14] == "total"
