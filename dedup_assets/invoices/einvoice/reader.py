"""Finds the invoices in XML files, and reads their six fields."""

from collections.abc import Iterable

from lxml import etree
from msgspec.structs import replace

from dedup_assets.invoices.contents import pack
from dedup_assets.invoices.currencies import decimals_of, minor_units
from dedup_assets.invoices.einvoice import details
from dedup_assets.invoices.einvoice.paths import dates_at, find, name_of, text_at
from dedup_assets.invoices.einvoice.sums import read_sums
from dedup_assets.invoices.einvoice.type_codes import KIND_OF_CODE, TAX_ONLY_CODES
from dedup_assets.invoices.einvoice.values import read_contents
from dedup_assets.invoices.invoice import Evidence, FieldOrigin, FieldSource, Invoice, InvoiceKind, NotOwed
from dedup_assets.invoices.numbers import normalise_number
from dedup_assets.invoices.spelling import compact
from dedup_assets.text.xml import parse_xml

_ROOTS = """Invoice CreditNote SelfBilledInvoice CrossIndustryInvoice CrossIndustryDocument FatturaElettronica
    FatturaElettronicaSemplificata"""
_KIND_OF_ROOT = {"CreditNote": InvoiceKind.CREDIT_NOTE, "SelfBilledInvoice": InvoiceKind.SELF_BILLED}

_NUMBER = "ID ExchangedDocument/ID HeaderExchangedDocument/ID */*/DatiGeneraliDocumento/Numero"
_DATE = "IssueDate */IssueDateTime/DateTimeString */IssueDateTime */*/DatiGeneraliDocumento/Data"
_CURRENCY = "DocumentCurrencyCode */*/InvoiceCurrencyCode */*/DatiGeneraliDocumento/Divisa"
_TYPE_CODE = """InvoiceTypeCode CreditNoteTypeCode ExchangedDocument/TypeCode HeaderExchangedDocument/TypeCode
    */*/DatiGeneraliDocumento/TipoDocumento"""


def read_einvoice(files: Iterable[bytes]) -> Invoice | None:
    """The first invoice in the XML files. One may be attached in two syntaxes; different ones make a stack."""
    found = [(invoice, element) for xml in files for element in _roots(xml) if (invoice := _read_invoice(element))]
    if not found:
        return None
    first, element = found[0]
    several = len({(each.number, each.issued_on, each.total_minor) for each, _ in found}) > 1
    accounts = tuple(sorted(set(details.read_accounts(element))))
    evidence = Evidence(accounts=accounts, wording=pack(read_contents(element)))
    return replace(first, evidence=evidence, stack=several or any(each.stack for each, _ in found))


def _roots(xml: bytes) -> list[etree._Element]:
    """The element of each invoice, inside an envelope too. Broken XML has none."""
    if (root := parse_xml(xml)) is None:
        return []
    return list(root.iter(*(f"{{*}}{name}" for name in _ROOTS.split())))


def _read_invoice(element: etree._Element) -> Invoice | None:
    # A FatturaPA batch is parted where it is a file of its own. Elsewhere, its invoices must not be added together.
    further = list(find(element, "FatturaElettronicaBody"))[1:]
    for body in further:
        element.remove(body)
    currency = text_at(element, _CURRENCY).upper() or str(next(iter(element.xpath("*/*/@currencyID")), ""))
    decimals, code = decimals_of(currency), compact(text_at(element, _TYPE_CODE))
    sums, stated_kind = read_sums(element, decimals), _kind(name_of(element), code)
    kind = stated_kind or InvoiceKind.INVOICE
    invoice = Invoice(
        supplier=details.party_name(element, details.SELLER),
        number=normalise_number(text_at(element, _NUMBER)),
        issued_on=next(iter(dates_at(element, _DATE)), None),
        total_minor=sums.total,
        currency=currency if currency in minor_units() else None,
        kind=kind,
        unsure=tuple(field for field, sure in (("total_minor", sums.sure), ("kind", stated_kind)) if not sure),
        details=details.read_details(element, sums, decimals),
        references=details.read_references(element, kind, sums.total),
        not_owed=(NotOwed.ADVICE,) if code in TAX_ONLY_CODES else details.read_not_owed(element, kind, sums),
        stack=bool(further),
    )
    places = dict.fromkeys(invoice.known, FieldSource(FieldOrigin.XML))
    return replace(invoice, places=places) if "supplier" in places or "total_minor" in places else None


def _kind(root: str, code: str) -> InvoiceKind | None:
    """The kind that the XML proves. Only UBL may leave the code out."""
    if root == "Invoice" and not code:
        return InvoiceKind.INVOICE
    return _KIND_OF_ROOT.get(root) or KIND_OF_CODE.get(code)
