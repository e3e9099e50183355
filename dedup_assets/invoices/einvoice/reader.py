"""Reads e-invoices: UBL, CII (Factur-X, XRechnung, ZUGFeRD 2), ZUGFeRD 1 and FatturaPA."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from lxml import etree
from msgspec.structs import replace

from dedup_assets.invoices.amounts import to_minor
from dedup_assets.invoices.contents import LINE, InvoiceContents, XmlValue, digest, pack
from dedup_assets.invoices.currencies import decimals_of, minor_units
from dedup_assets.invoices.einvoice.type_codes import KIND_OF_CODE
from dedup_assets.invoices.invoice import Evidence, FieldOrigin, FieldSource, Invoice, InvoiceKind
from dedup_assets.invoices.numbers import normalise_number
from dedup_assets.invoices.spelling import compact
from dedup_assets.text.dates import parse_date

_ROOTS = "Invoice CreditNote SelfBilledInvoice CrossIndustryInvoice CrossIndustryDocument FatturaElettronica"
_KIND_OF_ROOT = {"CreditNote": InvoiceKind.CREDIT_NOTE, "SelfBilledInvoice": InvoiceKind.SELF_BILLED}

# Paths below an invoice's element, without namespaces: UBL's, CII's and FatturaPA's. The first that is found counts.
_SUPPLIER = """AccountingSupplierParty/Party/PartyLegalEntity/RegistrationName
    AccountingSupplierParty/Party/PartyName/Name */*/SellerTradeParty/Name
    */CedentePrestatore/DatiAnagrafici/Anagrafica/Denominazione */CedentePrestatore/DatiAnagrafici/Anagrafica"""
_NUMBER = "ID ExchangedDocument/ID HeaderExchangedDocument/ID */*/DatiGeneraliDocumento/Numero"
_DATE = "IssueDate */IssueDateTime/DateTimeString */IssueDateTime */*/DatiGeneraliDocumento/Data"
_TOTAL = """LegalMonetaryTotal/TaxInclusiveAmount LegalMonetaryTotal/PayableAmount */*/*/GrandTotalAmount
    */*/DatiGeneraliDocumento/ImportoTotaleDocumento"""
_CURRENCY = "DocumentCurrencyCode */*/InvoiceCurrencyCode */*/DatiGeneraliDocumento/Divisa"
_TYPE_CODE = """InvoiceTypeCode CreditNoteTypeCode ExchangedDocument/TypeCode HeaderExchangedDocument/TypeCode
    */*/DatiGeneraliDocumento/TipoDocumento"""
_ACCOUNTS = """PaymentMeans/PayeeFinancialAccount/ID */*/*/PayeePartyCreditorFinancialAccount/IBANID
    */*/*/PayeePartyCreditorFinancialAccount/ProprietaryID */DatiPagamento/DettaglioPagamento/IBAN"""
_LINES = "InvoiceLine CreditNoteLine */IncludedSupplyChainTradeLineItem */DatiBeniServizi/DettaglioLinee"
_LINE_AMOUNT = "LineExtensionAmount */*/LineTotalAmount PrezzoTotale"
"""These are below a line's element."""

_SYNTAX_ELEMENTS = """UBLVersionID CustomizationID ProfileID GuidelineSpecifiedDocumentContextParameter
    BusinessProcessSpecifiedDocumentContextParameter DatiTrasmissione""".split()
_SYNTAX_ATTRIBUTES = frozenset({"schemaLocation", "format", "versione", "listID", "listVersionID", "listAgencyID"})
_SECTIONS = {
    **dict.fromkeys(("AccountingSupplierParty", "SellerTradeParty", "CedentePrestatore"), "seller"),
    **dict.fromkeys(("AccountingCustomerParty", "BuyerTradeParty", "CessionarioCommittente"), "buyer"),
}
_BINARY = frozenset({"EmbeddedDocumentBinaryObject", "AttachmentBinaryObject", "Attachment"})
_DECIMAL = re.compile(r"[+-]?(?:\d{1,15}\.?|\d{0,15}(?P<fraction>\.\d{1,30}))")
_SUBJECT_CODE = re.compile(r"^#([A-Z]{3})#")
"""UBL puts it before a note's text, and CII into an element of its own."""


def read_einvoice(files: Iterable[bytes]) -> Invoice | None:
    """The first invoice in the XML files. One may be attached in two syntaxes; different ones make a stack."""
    found = [(invoice, element) for xml in files for element in _roots(xml) if (invoice := _read_fields(element))]
    if not found:
        return None
    first, element = found[0]
    accounts = sorted({compact(text).upper() for text in _texts(element, _ACCOUNTS)})
    several = len({(each.number, each.issued_on, each.total_minor) for each, _ in found}) > 1
    evidence = Evidence(accounts=tuple(accounts), wording=pack(_read_contents(element)))
    return replace(first, evidence=evidence, stack=several or len(_texts(element, _NUMBER)) > 1)


def _roots(xml: bytes) -> Iterable[etree._Element]:
    """The element of each invoice, inside an envelope too. Broken XML has none."""
    try:
        root = etree.fromstring(xml.lstrip(b" \t\r\n"), etree.XMLParser(resolve_entities=False, huge_tree=True))
    except etree.XMLSyntaxError:
        return ()
    return root.iter(*(f"{{*}}{name}" for name in _ROOTS.split()))


def _read_fields(element: etree._Element) -> Invoice | None:
    currency = _text(element, _CURRENCY).upper() or str(next(iter(element.xpath("*/*/@currencyID")), ""))
    kind = KIND_OF_CODE.get(compact(_text(element, _TYPE_CODE)), InvoiceKind.INVOICE)
    invoice = Invoice(
        supplier=_text(element, _SUPPLIER) or None,
        number=normalise_number(_text(element, _NUMBER)),
        issued_on=parse_date(_text(element, _DATE)[:10], None),
        total_minor=_minor(_text(element, _TOTAL), decimals_of(currency)),
        currency=currency if currency in minor_units() else None,
        kind=_KIND_OF_ROOT.get(_name(element), kind),
    )
    places = dict.fromkeys(invoice.known, FieldSource(FieldOrigin.XML))
    return replace(invoice, places=places) if "supplier" in places or "total_minor" in places else None


def _read_contents(invoice: etree._Element) -> InvoiceContents:
    """All that the XML says, in an envelope too, apart from the few things that only tell its syntax."""
    contents = InvoiceContents(syntax=_name(invoice))
    for element, section in _sections(invoice).items():
        name, parent = _name(element), element.getparent()
        path = name if parent is None else f"{_name(parent)}/{name}"
        text = " ".join("".join([element.text or "", *(child.tail or "" for child in element)]).split())
        if text and name in _BINARY:
            contents.unread.append(digest("attachment", [text.replace(" ", "")]))
        elif subject := _SUBJECT_CODE.match(text):
            contents.values.append(XmlValue(subject[1], section, f"{path}/SubjectCode"))
            contents.values.append(XmlValue(text[subject.end() :], section, path))
        elif text:
            contents.values.append(XmlValue(_as_printed(text), section, path))
        for key, value in element.items():
            if (attribute := str(key).rpartition("}")[2]) not in _SYNTAX_ATTRIBUTES:
                contents.values.append(XmlValue(str(value), section, f"{path}@{attribute}"))
    return contents


def _sections(invoice: etree._Element) -> dict[etree._Element, str]:
    """The section of each element that says something, in document order."""
    lines = {line: f"{LINE}{abs(_minor(_text(line, _LINE_AMOUNT), 2) or 0)}" for line in _find(invoice, _LINES)}
    sections: dict[etree._Element, str] = {}
    for element in invoice.getroottree().iter(etree.Element):
        name, parent = _name(element), element.getparent()
        if (parent is None or parent in sections) and name not in _SYNTAX_ELEMENTS:
            sections[element] = lines.get(element) or sections.get(parent) or _SECTIONS.get(name, "")
    return sections


def _as_printed(text: str) -> str:
    """Respells a decimal so that it is read as on a page, where `1.125` would be over a thousand."""
    if not ((match := _DECIMAL.fullmatch(text)) and match["fraction"]):
        return text
    plain = f"{Decimal(text).normalize():f}"
    return plain + "0" * (len(plain.partition(".")[2]) == 3)


def _find(element: etree._Element, paths: str) -> Iterator[etree._Element]:
    for path in paths.split():
        yield from element.iterfind("{*}" + path.replace("/", "/{*}"))


def _texts(element: etree._Element, paths: str) -> list[str]:
    """The texts at the first of the paths that has any."""
    for path in paths.split():
        if texts := [text for each in _find(element, path) if (text := " ".join(" ".join(each.itertext()).split()))]:
            return texts
    return []


def _text(element: etree._Element, paths: str) -> str:
    return next(iter(_texts(element, paths)), "")


def _minor(text: str, decimals: int) -> int | None:
    return to_minor(Decimal(text), decimals) if _DECIMAL.fullmatch(text) else None


def _name(element: etree._Element) -> str:
    return str(etree.QName(element).localname)
