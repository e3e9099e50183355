"""Which column is which field, by the names that people and ledgers give them."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from dedup_assets.invoices.currencies import IN_USE
from dedup_assets.invoices.spelling import compact

UNDERSTOOD = "invoice_fields"
"""The key in a delivery's metadata under which a manifest keeps its row's fields, as the whole table shows them."""

IDENTIFYING = ("supplier", "number", "issued_on", "total_minor", "total", "currency", "kind")

# Within a field, an earlier name wins over a later one. A name with * counts only in a table that lists no files, and
# one with ! also shows that the table is a ledger's export.
_NAMES = {
    "supplier": """supplier suppliername vendor vendorname seller sellername creditor *creditorname lieferant kreditor
        *lieferantenname *kreditorenname *kreditorname fournisseur proveedor leverancier fornitore *vendordisplayname
        *supplierdisplayname *contactname *name1 *payee *sourcename *name *contact *accountname *from""",
    "number": """*supplierinvoicenumber *supplierinvoiceno *vendorinvoicenumber *vendorinvoiceno *externaldocumentno
        invoicenumber invoiceno invoicenr invoicenum invno rechnungsnummer rechnungsnr numerodefacture numerofacture
        numerodefactura numerofactura factuurnummer numerofattura *billno *billnumber !xblnr *invoiceref number !num
        *reference *referenz *referencedocumentnumber *referenzbelegnummer *referenznummer *referencenumber
        *referenceno *refno *refnumber *ref invoice *no invoiceid""",
    "issued_on": """issuedon invoicedate issuedate dateofissue issued rechnungsdatum datedefacture datefacture
        fechadefactura fechafactura factuurdatum datafattura *billdate *documentdate *docdate *belegdatum *belegdat
        !bldat *journalentrydate *transactiondate *txndate date datum fecha""",
    "total_minor": "totalminor",
    "total": """*invoicetotalsource total invoicetotal totalamount grandtotal *grosssource grossamount gross
        invoiceamount bruttobetrag rechnungsbetrag gesamtbetrag totalttc montantttc totaal totale !amountindoccurr
        !amountindocumentcurrency !amountindoccurrency !amountindc !amountintransactioncurrency !betraginbelegwahrung
        !betraginbelegwaehrung !betraginbw !wrbtr !wrshb !rmwwr *foreignamount *billamount *originalamount amount betrag
        *brutto montant importe bedrag importo *amountpaid *paidamount""",
    "currency": """currency currencycode ccy wahrung waehrung devise moneda valuta *documentcurrency *doccurrency
        *doccurr *transactioncurrency *currencykey *curr *crcy *belegwahrung *belegwaehrung *wahrg *waers""",
    "kind": """kind invoicekind invoicetype documenttype doctype *transactiontype *journalentrytype *belegart *blart
        *type *typ *art *source""",
    "vendor_id": """vendorid vendorcode vendorno vendornumber vendoraccount supplierid suppliercode supplierno
        suppliernumber supplieraccount kreditorennummer kreditorennr kreditornr lieferantennummer lieferantennr
        !lifnr""",
    "posted_on": """postedon postingdate !pstngdate postdate dateposted posteddate gldate buchungsdatum !buchdatum
        !buchdat !budat *paymentdate *paiddate *datepaid *paidon *zahldatum *zahlungsdatum *clearingdate
        *ausgleichsdatum *augdt""",
    "due_on": "dueon duedate netduedate *netduedt falligkeit falligkeitsdatum nettofalligkeit *falligam *faedt *netdt",
    "order_number": """ordernumber purchaseorder purchaseordernumber ponumber pono *po *orderno *purchasingdocument
        *purchdoc *purdoc bestellnummer *einkaufsbeleg *einkbeleg *ebeln""",
    "bank_account": "bankaccount bankaccountnumber iban *bankkonto",
    "supplier_tax_id": """suppliertaxid vendortaxid *taxid *vatnumber *vatno *vatid *vatregistrationno *vatregno
        *taxnumber *ustidnr *ustid *stceg""",
    "net": "net netamount nettotal *subtotal nettobetrag *netto",
    "tax": "taxtotal totaltax tax taxamount vatamount *vat steuerbetrag",
    # These say how a row is to be read, and are no fields of its invoice.
    "local_total": """!amountinlocalcurrency !amountinlocalcur !amountinlocalcurr !amtinloccur !amountinloccurr
        !amountinlc !lcamount !amountincompanycodecurrency !betraginhauswahrung !betraginhauswaehrung !betraginhw
        !hwbetrag !dmbtr !dmshb""",
    "local_currency": "*localcurrency *lcurr *loccurr *companycodecurrency *hauswahrung *hauswaehrung *hwahr *hwaer",
    "credit": "*credit *creditamount *haben",
    "debit": "*debit *debitamount *soll",
    "side": "*debitcreditind *debitcreditindicator *debitcredit *dc *sollhabenkennz *sollhaben *sh !shkzg",
    "posting_key": "!postingkey *pk !buchungsschlussel *bs !bschl",
    "document": """*documentnumber *documentno *docnumber *docno *journalentry *accountingdocument *belegnummer *belegnr
        !belnr""",
    "company": "*companycode *cocd *buchungskreis *bukr *bukrs",
    "year": "*fiscalyear *geschaftsjahr *gjahr",
    "clearing": "!clearingdocument !clrngdoc !clearingdoc !clearingjournalentry !ausgleichsbeleg !ausglbel !augbl",
    "account": "*account *konto",
    "status": "*status",
    "line_amount": "*lineamount *grosssource *gross",
    "unit_price": "*unitamount *unitprice *unitpriceex *unitpriceinc *unitpriceexsource *quantity *qty",
}
FIELD_NAMES = tuple(_NAMES)[: tuple(_NAMES).index("local_total")]
"""The fields that a column can give."""
_RANKED = {field: [(name.lstrip("*!"), name[0] in "*!") for name in names.split()] for field, names in _NAMES.items()}
_OF_LEDGERS = frozenset(name[1:] for names in _NAMES.values() for name in names.split() if name[0] == "!")
_VAGUE = frozenset("date datum fecha amount betrag montant importe bedrag number kind invoiceid".split())
_CURRENCY_AFTER = re.compile(r"(.+?)(?: in)?[ (\[_]+([A-Z]{3}|[€£$])[)\]]?")


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """The spelling in which the names of columns are compared."""
    return compact(str(name).replace("#", "no"))


def split_currency(name: str) -> tuple[str, str | None]:
    """Parts `Amount (GBP)` into the column's name and the currency."""
    match = _CURRENCY_AFTER.fullmatch(str(name).strip())
    return (match[1], match[2]) if match and (match[2] in IN_USE or len(match[2]) == 1) else (name, None)


def candidate_columns(names: Collection[str], *, ledger: bool) -> dict[str, list[str]]:
    """The columns that may be each field, the likeliest first. In a `ledger`'s table more names mean something."""
    by_key = {column_key(split_currency(name)[0] if ledger else name): name for name in reversed(list(names))}
    found = {
        field: [by_key[key] for key, ledger_only in ranked if key in by_key and (ledger or not ledger_only)]
        for field, ranked in _RANKED.items()
    }
    return {field: columns for field, columns in found.items() if columns}


@lru_cache(maxsize=1024)
def choose_columns(names: tuple[str, ...]) -> Mapping[str, str]:
    """The column of each field, by the names that mean the same in any table."""
    return {field: columns[0] for field, columns in candidate_columns(names, ledger=False).items()}


def is_ledger_export(names: Collection[str]) -> bool:
    """Whether these are an ERP's columns, among which `Text` and `Location` are no documents."""
    if _OF_LEDGERS.isdisjoint(map(column_key, names)):
        return False
    found = candidate_columns(names, ledger=True).keys()
    return "local_total" in found or ("total" in found and not found.isdisjoint({"kind", "document", "vendor_id"}))


def is_vague(name: str) -> bool:
    """Whether a column on its own may be about anything, such as the day of the mail."""
    return column_key(name) in _VAGUE


def describes_invoice(fields: Collection[str]) -> bool:
    """Whether these fields are enough to know an invoice by."""
    has_total = "total" in fields or "total_minor" in fields
    has_supplier = "supplier" in fields or "vendor_id" in fields
    if "number" in fields:
        return has_total or has_supplier
    return has_total and has_supplier and ("issued_on" in fields or "posted_on" in fields)
