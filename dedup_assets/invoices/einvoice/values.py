"""Collects all that an e-invoice says, for comparing it with another."""

import re
from decimal import Decimal

from lxml import etree

from dedup_assets.invoices.contents import LINE, InvoiceContents, XmlValue, digest
from dedup_assets.invoices.einvoice.details import LINE_AMOUNT, LINES
from dedup_assets.invoices.einvoice.paths import DECIMAL, find, minor_at, name_of

_SYNTAX_ELEMENTS = """UBLVersionID CustomizationID ProfileID GuidelineSpecifiedDocumentContextParameter
    BusinessProcessSpecifiedDocumentContextParameter DatiTrasmissione""".split()
_SYNTAX_ATTRIBUTES = frozenset({"schemaLocation", "format", "versione", "listID", "listVersionID", "listAgencyID"})
_SECTIONS = {
    **dict.fromkeys(("AccountingSupplierParty", "SellerTradeParty", "CedentePrestatore"), "seller"),
    **dict.fromkeys(("AccountingCustomerParty", "BuyerTradeParty", "CessionarioCommittente"), "buyer"),
}
_BINARY = frozenset({"EmbeddedDocumentBinaryObject", "AttachmentBinaryObject", "Attachment"})
_SUBJECT_CODE = re.compile(r"^#([A-Z]{3})#")
"""UBL puts it before a note's text, and CII into an element of its own."""


def read_contents(invoice: etree._Element) -> InvoiceContents:
    """All that the XML says, in an envelope too, apart from the few things that only tell its syntax."""
    contents = InvoiceContents(syntax=name_of(invoice))
    for element, section in _sections(invoice).items():
        name, parent = name_of(element), element.getparent()
        path = name if parent is None else f"{name_of(parent)}/{name}"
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
    lines = {line: f"{LINE}{abs(minor_at(line, LINE_AMOUNT, 2) or 0)}" for line in find(invoice, LINES)}
    sections: dict[etree._Element, str] = {}
    for element in invoice.getroottree().iter(etree.Element):
        name, parent = name_of(element), element.getparent()
        if (parent is None or parent in sections) and name not in _SYNTAX_ELEMENTS:
            sections[element] = lines.get(element) or sections.get(parent) or _SECTIONS.get(name, "")
    return sections


def _as_printed(text: str) -> str:
    """Respells a decimal so that it is read as on a page, where `1.125` would be over a thousand."""
    if not ((match := DECIMAL.fullmatch(text)) and match["fraction"]):
        return text
    plain = f"{Decimal(text).normalize():f}"
    return plain + "0" * (len(plain.partition(".")[2]) == 3)
