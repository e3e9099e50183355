"""E-invoices: UBL, CII (Factur-X, XRechnung, ZUGFeRD 2), ZUGFeRD 1 and FatturaPA."""

import re
from collections.abc import Iterator
from decimal import Decimal

from lxml import etree
from msgspec import Struct

from dedup_assets.invoices.amounts import to_minor
from dedup_assets.invoices.comparison.einvoice_wording import wording_of
from dedup_assets.invoices.comparison.wording import pack
from dedup_assets.invoices.currencies import decimals_of, is_currency
from dedup_assets.invoices.dates import parse_date
from dedup_assets.invoices.invoice import Evidence, Invoice, InvoiceKind, Origin, Place
from dedup_assets.invoices.kinds import kind_of_code
from dedup_assets.invoices.numbers import normalise_number
from dedup_assets.invoices.spelling import compact


class _Syntax(Struct, frozen=True, kw_only=True):
    """Paths below an invoice's element, without namespaces. Of several, parted by a space, the first found counts."""

    supplier: str
    number: str
    issued_on: str
    total: str
    currency: str
    type_code: str
    accounts: str
    lines: str
    line_amount: str
    """A path below a line's element."""


_UBL = _Syntax(
    supplier="AccountingSupplierParty/Party/PartyLegalEntity/RegistrationName "
    "AccountingSupplierParty/Party/PartyName/Name",
    number="ID",
    issued_on="IssueDate",
    total="LegalMonetaryTotal/TaxInclusiveAmount LegalMonetaryTotal/PayableAmount",
    currency="DocumentCurrencyCode",
    type_code="InvoiceTypeCode CreditNoteTypeCode",
    accounts="PaymentMeans/PayeeFinancialAccount/ID",
    lines="InvoiceLine CreditNoteLine",
    line_amount="LineExtensionAmount",
)
_CII = _Syntax(
    supplier="*/*/SellerTradeParty/Name",
    number="ExchangedDocument/ID HeaderExchangedDocument/ID",
    issued_on="*/IssueDateTime/DateTimeString */IssueDateTime",
    total="*/*/*/GrandTotalAmount",
    currency="*/*/InvoiceCurrencyCode",
    type_code="ExchangedDocument/TypeCode HeaderExchangedDocument/TypeCode",
    accounts="*/*/*/PayeePartyCreditorFinancialAccount/IBANID */*/*/PayeePartyCreditorFinancialAccount/ProprietaryID",
    lines="*/IncludedSupplyChainTradeLineItem",
    line_amount="*/*/LineTotalAmount",
)
_FATTURA_PA = _Syntax(
    supplier="*/CedentePrestatore/DatiAnagrafici/Anagrafica/Denominazione "
    "*/CedentePrestatore/DatiAnagrafici/Anagrafica",
    number="*/DatiGenerali/DatiGeneraliDocumento/Numero",
    issued_on="*/DatiGenerali/DatiGeneraliDocumento/Data",
    total="*/DatiGenerali/DatiGeneraliDocumento/ImportoTotaleDocumento",
    currency="*/DatiGenerali/DatiGeneraliDocumento/Divisa",
    type_code="*/DatiGenerali/DatiGeneraliDocumento/TipoDocumento",
    accounts="*/DatiPagamento/DettaglioPagamento/IBAN",
    lines="*/DatiBeniServizi/DettaglioLinee",
    line_amount="PrezzoTotale",
)
_SYNTAXES = {
    "Invoice": _UBL,
    "CreditNote": _UBL,
    "SelfBilledInvoice": _UBL,
    "CrossIndustryInvoice": _CII,
    "CrossIndustryDocument": _CII,
    "FatturaElettronica": _FATTURA_PA,
}
_KIND_OF_ELEMENT = {"CreditNote": InvoiceKind.CREDIT_NOTE, "SelfBilledInvoice": InvoiceKind.SELF_BILLED}
_DECIMAL = re.compile(r"[+-]?(?:\d{1,15}\.?\d{0,15}|\.\d{1,15})")


def read_einvoices(data: bytes) -> list[Invoice]:
    """Each invoice in the XML, inside an envelope too. Other XML, and broken XML, hold none.

    The first has the wording of the whole file.
    """
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n"), etree.XMLParser(resolve_entities=False, huge_tree=True))
    except etree.XMLSyntaxError:
        return []
    invoices: list[Invoice] = []
    for element in root.iter(*(f"{{*}}{name}" for name in _SYNTAXES)):
        if invoice := _read(element, worded=not invoices):
            invoices.append(invoice)
    return invoices


def _read(element: etree._Element, *, worded: bool) -> Invoice | None:
    name = etree.QName(element).localname
    syntax = _SYNTAXES[name]

    def first(paths: str) -> str:
        return next(iter(_texts(element, paths)), "")

    currency = first(syntax.currency).upper() or next(iter(element.xpath("*/*/@currencyID")), "")
    fields = {
        "supplier": first(syntax.supplier) or None,
        "number": normalise_number(first(syntax.number)),
        "issued_on": parse_date(first(syntax.issued_on)[:10], None),
        "total_minor": _minor(first(syntax.total), decimals_of(currency)),
        "currency": str(currency) if is_currency(currency) else None,
        "kind": _KIND_OF_ELEMENT.get(name) or kind_of_code(first(syntax.type_code)),
    }
    if fields["supplier"] is None and fields["total_minor"] is None:
        return None
    evidence = Evidence(
        accounts=tuple(sorted({compact(text).upper() for text in _texts(element, syntax.accounts)})),
        wording=pack(wording_of(element, _line_amounts(element, syntax))) if worded else b"",
    )
    places = {field: Place(Origin.XML) for field, value in fields.items() if value is not None}
    stack = len(_texts(element, syntax.number)) > 1
    return Invoice(**fields, places=places, evidence=evidence, stack=stack)  # type: ignore[arg-type]


def _line_amounts(element: etree._Element, syntax: _Syntax) -> dict[etree._Element, int]:
    """The net amount of each line, in hundredths and unsigned."""
    lines = (each for path in syntax.lines.split() for each in _find(element, path))
    return {line: abs(_minor(next(iter(_texts(line, syntax.line_amount)), ""), 2) or 0) for line in lines}


def _find(element: etree._Element, path: str) -> Iterator[etree._Element]:
    return element.iterfind("/".join(f"{{*}}{step}" for step in path.split("/")))


def _texts(element: etree._Element, paths: str) -> list[str]:
    for path in paths.split():
        found = _find(element, path)
        if texts := [text for each in found if (text := " ".join(" ".join(each.itertext()).split()))]:
            return texts
    return []


def _minor(text: str, decimals: int) -> int | None:
    return to_minor(Decimal(text), decimals) if _DECIMAL.fullmatch(text) else None
