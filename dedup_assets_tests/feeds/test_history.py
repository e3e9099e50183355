"""Paid history as ledgers export it. The tables are invented."""

import csv
import io
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dedup_assets.errors import UsageError
from dedup_assets.invoices import override_fields
from dedup_assets_tests.formats.office_files import package, root

SAP = """\
Vendor,Name 1,Document Number,Document Type,Reference,Document Date,Posting Date,Amount in doc. curr.,\
Document currency,Amount in local currency,Local Currency,Clearing Document,Purchasing Document,Text
100023,Alder Works Ltd,1900000001,KR,AW-1041,14.08.2026,20.08.2026,"1.200,50-",GBP,"1.400,00-",EUR,20001,4500001,Oak
100023,Alder Works Ltd,1700000001,KG,CN-7,21.08.2026,22.08.2026,"100,00",GBP,"117,00",EUR,20001,,Oak
100023,Alder Works Ltd,20001,ZP,,30.08.2026,30.08.2026,"1.100,50",GBP,"1.283,00",EUR,20001,,
100023,,,,,,,"0,00",GBP,"0,00",EUR,,,
"""
SAP_GERMAN = """\
Kreditor;Name 1;Belegnummer;Belegart;Referenz;Belegdatum;Betrag in Hauswährung;Hauswährung;Text
100023;Alder Works Ltd;1900000001;RE;AW-1041;14.08.2026;-600,25;GBP;Rate 1
100023;Alder Works Ltd;1900000001;RE;AW-1041;14.08.2026;-600,25;GBP;Rate 2
100023;Alder Works Ltd;5100000002;RE;CN-7;21.08.2026;100,00;GBP;
100023;Alder Works Ltd;1500000001;KZ;AW-1041;30.08.2026;1.100,50;GBP;
"""
SAP_TECHNICAL = """\
BUKRS,LIFNR,NAME1,BELNR,GJAHR,BLART,XBLNR,BLDAT,BUDAT,SHKZG,WRBTR,WAERS,AUGBL
1000,0000100023,Alder Works Ltd,1900000001,2026,RE,AW-1041,20260814,20260820,H,1200.50,GBP,20001
1000,0000100023,Alder Works Ltd,1900000002,2026,RE,CN-7,20260821,20260822,S,100.00,GBP,20001
1000,0000100023,Alder Works Ltd,20001,2026,Z9,,20260830,20260830,S,1100.50,GBP,20001
"""
SAP_LIST = """\
 Vendor                100023
 Company Code          1000

 Name                  Alder Works Ltd
 City                  Leeds
----------------------------------------------------------------------
| St|DocumentNo|Type|Reference|Doc. Date |Amount in local cur.|LCurr|Text|
|---------------------------------------------------------------------|
|   |1900000001|KR  |AW-1041  |14.08.2026|           1.200,50-|GBP  |    |
|   |1700000001|KG  |CN-7     |21.08.2026|             100,00 |GBP  |    |
|*  |          |    |         |          |           1.100,50-|GBP  |    |
"""
XERO = """\
ContactName,InvoiceNumber,Reference,InvoiceDate,DueDate,Total,TaxTotal,Description,Quantity,LineAmount,TaxAmount,\
Currency,Type,Status
Alder Works Ltd,AW-1041,,14/08/2026,01/09/2026,1200.5000,200.0000,Oak,1,600.0000,120.0000,GBP,Bill,Paid
Alder Works Ltd,AW-1041,,14/08/2026,01/09/2026,1200.5000,200.0000,Ash,1,400.5000,80.0000,GBP,Bill,Paid
Alder Works Ltd,CN-7,,21/08/2026,,-100.0000,0.0000,Oak,1,-100.0000,0.0000,GBP,Bill credit note,Paid
Alder Works Ltd,AW-1042,,15/08/2026,,50.0000,0.0000,Oak,1,50.0000,0.0000,GBP,Bill,Voided
"""
XERO_REPORT = """\
Payable Invoice Detail
Example Joinery
For the period 1 August 2026 to 31 August 2026

Invoice Date,Source,Reference,Description,Quantity,Unit Price (ex) (GBP),Gross (GBP),Status
Alder Works Ltd,,,,,,,
14 Aug 2026,Payable Invoice,AW-1041,Oak,1,600.00,720.00,Paid
14 Aug 2026,Payable Invoice,AW-1041,Ash,1,400.50,480.50,Paid
21 Aug 2026,Payable Credit Note,CN-7,Oak,1,(100.00),(100.00),Paid
Total Alder Works Ltd,,,,3,,"1,100.50",
Total,,,,3,,"1,100.50",
"""
QUICKBOOKS = """\
Example Joinery
Transaction List by Vendor
August 2026

,Date,Transaction Type,Num,Posting,Location,Memo/Description,Account,Amount
Alder Works Ltd,,,,,,,,
,08/14/2026,Bill,AW-1041,Yes,Yard,,Accounts Payable,"£1,200.50"
,08/21/2026,Vendor Credit,CN-7,Yes,Yard,,Accounts Payable,-£100.00
,08/30/2026,Bill Payment (Check),1009,Yes,,,Checking,"-£1,100.50"
,08/01/2026,Purchase Order,1001,No,,,Accounts Payable,"£1,200.50"
Total for Alder Works Ltd,,,,,,,,"£1,200.50"

"Tuesday, Sep 01, 2026 09:41:07 AM GMT-7",,,,,,,,
"""
EXPECTED = [
    ("Alder Works Ltd", "AW-1041", date(2026, 8, 14), 120050, "GBP", "invoice"),
    ("Alder Works Ltd", "CN-7", date(2026, 8, 21), -10000, "GBP", "credit_note"),
]
PLAIN = "Vendor,Invoice No,Date,Amount\n"


def invoices(feed):
    items = [item for item in feed.listing() if not item.skip]
    return [override_fields(None, item.metadata, origin="manifest", fields_only=True) for item in items]


def fields(feed):
    return [(i.supplier, i.number, i.issued_on, i.total_minor, i.currency, i.kind) for i in invoices(feed)]


@pytest.mark.parametrize(
    "export", [SAP, SAP_GERMAN, SAP_TECHNICAL, SAP_LIST, XERO, XERO_REPORT, QUICKBOOKS], ids=range(7)
)
def test_every_export_gives_the_same_invoices_and_is_never_handed_on(manifest, export):
    feed = manifest(export)
    assert fields(feed) == EXPECTED
    assert {item.skip[0] if item.skip else item.flags for item in feed.listing()} <= {
        ("fields_only", "baseline"),
        "not_an_invoice",
    }


def workbook(*sheets):
    """An XLSX file of rows of texts and numbers."""

    def cell(value):
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if isinstance(value, str) else f"<c><v>{value}</v></c>"

    names = [f"worksheets/sheet{number}.xml" for number, _ in enumerate(sheets)]
    index = "".join(f'<sheet name="Sheet {number}" r:id="r{number}"/>' for number, _ in enumerate(sheets))
    parts = {"xl/workbook.xml": root("workbook", f"<sheets>{index}</sheets>")}
    for name, rows in zip(names, sheets, strict=True):
        data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        parts[f"xl/{name}"] = root("worksheet", f"<sheetData>{data}</sheetData>")
    links = [(f"r{number}", "worksheet", name) for number, name in enumerate(names)]
    return package("spreadsheetml.sheet", parts, {"xl/workbook.xml": links})


def test_a_workbook_reads_like_its_csv(manifest):
    assert fields(manifest(workbook([["Notes"]], csv.reader(io.StringIO(QUICKBOOKS))), "paid.xlsx")) == EXPECTED


def test_a_workbooks_numbers_and_further_sheets_are_read(manifest):
    header = PLAIN.strip().split(",")
    feed = manifest(workbook([header, ["A", 123456789012, 46248, 1284]], [header, ["A", 7, 46249, 0.1 + 0.2]]))
    assert [each[1:4] for each in fields(feed)] == [
        ("123456789012", date(2026, 8, 14), 128400),
        ("7", date(2026, 8, 15), 30),
    ]


def test_codes_ids_and_details_are_kept_and_the_load_is_reported(manifest):
    feed = manifest(SAP)
    first, _ = invoices(feed)
    assert (first.vendor_id, first.details.order_number, first.date_is_posting) == ("100023", "4500001", False)
    assert next(iter(feed.items())) == "1900000001-2026"
    report = feed.feed.load_report
    assert (report.columns["number"], report.columns["id"]) == ("Reference", "Document Number")
    assert (report.invoices, report.left_out) == ({"default": 2}, {"payment or clearing": 1, "heading or total": 1})
    details = invoices(manifest(XERO))[0].details
    assert (details.due_on, details.tax_minor) == (date(2026, 9, 1), 20000)


def test_a_posting_date_stands_in_for_the_date_of_issue(manifest):
    (invoice,) = invoices(manifest("Account,DocumentNo,Reference,Pstng Date,Amount\n77,19,AW-1,20.08.2026,5.00-\n"))
    assert (invoice.vendor_id, invoice.issued_on, invoice.date_is_posting) == ("77", date(2026, 8, 20), True)
    assert (invoice.supplier, invoice.currency, invoice.total_minor) == (None, None, 500)


def test_a_cheque_without_a_bill_is_paid_history_without_its_number(manifest):
    cheque = invoices(manifest(QUICKBOOKS.replace("Bill Payment (Check)", "Check")))[2]
    assert (cheque.number, cheque.total_minor, cheque.kind, cheque.date_is_posting) == (None, 110050, "invoice", True)


def test_a_list_of_payments_with_invoice_numbers_is_history(manifest):
    feed = manifest("Payee,Type,Invoice No,Paid on,Amount\nTotal Gas,Payment,G-1,2026-08-14,-5.00\n")
    assert fields(feed) == [("Total Gas", "G-1", date(2026, 8, 14), 500, None, "invoice")]


@pytest.mark.parametrize("export", [XERO, PLAIN + "Alder,A-1,2026-08-14,5.00\n"], ids=["lines", "plain"])
def test_a_bill_entered_twice_stays_two(manifest, export):
    twice = [item for item in manifest(export + export.partition("\n")[2]).listing() if not item.skip]
    assert len({item.data for item in twice}) == 2 * len(invoices(manifest(export)))


def test_a_later_export_with_other_columns_gives_the_same_items(manifest):
    def known(feed):
        return [(item.source_id, item.data) for item in feed.listing()]

    first = manifest(PLAIN + "Alder,A-1,14/08/2026,5\n" * 2)
    later = manifest("Status," + PLAIN + "Paid,Alder,A-1,2026-08-14,5.00\n" * 2, "b.csv", options={"currency": "EUR"})
    assert known(first) == known(later)


def test_the_whole_column_decides_order_and_decimal_mark(manifest):
    found = fields(manifest(PLAIN + 'A,1,03/04/2026,1.284\nA,2,04/13/2026,"12,50"\nA,3,46248,"1,20050E+03"\n'))
    assert [each[2:4] for each in found] == [
        (date(2026, 3, 4), 128400),
        (date(2026, 4, 13), 1250),
        (date(2026, 8, 14), 120050),
    ]


def test_the_column_decides_for_a_row_with_a_file_too(manifest):
    feed = manifest("text,supplier,number,issued_on\na,Alder,1,03/04/2026\nb,Alder,2,13/04/2026\n")
    assert [each.issued_on for each in invoices(feed)] == [date(2026, 4, 3), date(2026, 4, 13)]


def test_an_unreadable_cell_is_reported_and_its_row_still_protects(manifest):
    feed = manifest(PLAIN + "Alder,A-1,2026-08-14,#DIV/0!\nAlder,1.23E+11,2026-08-14,5\nAlder,,,5\n")
    assert [(each.number, each.total_minor) for each in invoices(feed)] == [("A-1", None), (None, 500)]
    report = feed.feed.load_report
    assert report.examples == ["line 2, column Amount: '#DIV/0!'", "line 3, column Invoice No: '1.23E+11'"]
    assert report.left_out == {"unusable": 1}


def test_a_mapping_names_any_column(manifest):
    columns = {"supplier": "Wer", "number": "Beleg", "posted_on": "Wann", "total": "Wieviel", "owner": "Firma"}
    content = "Firma;Wer;Number;Beleg;Wann;Wieviel;Text\nnorth;Alder;9;A-1;3/4/2026;5040;x\n"
    feed = manifest(content, options={"columns": columns, "currency": "JPY"}, locale="de_DE")
    assert fields(feed) == [("Alder", "A-1", date(2026, 4, 3), 5040, "JPY", "invoice")]
    assert [item.owner for item in feed.listing()] == ["north"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (SAP.replace("Reference", "Other"), {}, "no column gives the supplier's invoice number.*--column number="),
        (PLAIN.replace("Amount", "Sum") + "A,1,2026-08-14,5\n", {}, "no column gives the total"),
        (PLAIN.replace("Vendor", "Who") + "A,1,2026-08-14,5\n", {}, "no column gives the supplier"),
        (PLAIN, {"columns": {"number": "Ref"}}, "no column 'Ref': it has Vendor, Invoice No"),
        (PLAIN, {"columns": {"colour": "Date"}}, "cannot be mapped to 'colour'"),
        (PLAIN, {"currency": "EURO"}, "no currency"),
        (PLAIN + "A,1,03/04/2026,5\n", {}, "line 2, column Date: '03/04/2026' could have the day.*--locale"),
        (PLAIN + "A,1,2026-08-14,1.284\n", {}, "line 2, column Amount: '1.284' could have thousands"),
    ],
)
def test_an_error_names_the_column(manifest, content, options, cause):
    with pytest.raises(UsageError, match=cause):
        manifest(content, options=options).items()


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([SAP, SAP_LIST, XERO, XERO_REPORT, QUICKBOOKS]), st.data())
def test_a_damaged_export_is_read_or_refused(manifest, export, data):
    at = data.draw(st.integers(0, len(export)))
    damage, cut = data.draw(st.text(',;|"\n-09.E#', max_size=6)), data.draw(st.integers(0, 30))
    try:
        invoices(manifest(export[:at] + damage + export[at + cut :]))
    except UsageError as error:
        assert "feed.csv" in str(error)
