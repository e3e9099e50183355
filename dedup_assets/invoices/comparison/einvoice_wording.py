"""All that an e-invoice's XML says, apart from the few things that only tell its syntax."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from lxml import etree

from dedup_assets.invoices.comparison.wording import LINE, Value, Wording, digest

_OF_SYNTAX = frozenset(
    {
        *("UBLVersionID", "CustomizationID", "ProfileID", "GuidelineSpecifiedDocumentContextParameter"),
        *("BusinessProcessSpecifiedDocumentContextParameter", "DatiTrasmissione"),
    }
)
_SYNTAX_ATTRIBUTES = frozenset({"schemaLocation", "format", "versione", "listID", "listVersionID", "listAgencyID"})
_SECTIONS = {
    "seller": re.compile("AccountingSupplierParty|SellerTradeParty|CedentePrestatore"),
    "buyer": re.compile("AccountingCustomerParty|BuyerTradeParty|CessionarioCommittente"),
}
_BINARY = frozenset({"EmbeddedDocumentBinaryObject", "AttachmentBinaryObject", "Attachment"})
_DECIMAL = re.compile(r"[+-]?\d{0,15}\.\d{1,30}")
_SUBJECT_CODE = re.compile(r"^#([A-Z]{3})#")
"""UBL puts it before a note's text, and CII into an element of its own."""


def wording_of(invoice: etree._Element, line_amounts: Mapping[etree._Element, int]) -> Wording:
    """An envelope around the invoice counts too. `line_amounts` gives the element of each line, with its amount."""
    values, unread = [], []
    for element, section in _elements(invoice.getroottree().getroot(), line_amounts):
        name, parent = _name(element), element.getparent()
        path = name if parent is None else f"{_name(parent)}/{name}"
        text = " ".join("".join([element.text or "", *(child.tail or "" for child in element)]).split())
        if text and name in _BINARY:
            unread.append(digest("attachment", [text.replace(" ", "")]))
        elif subject := _SUBJECT_CODE.match(text):
            values += [Value(subject[1], section, f"{path}/SubjectCode"), Value(text[subject.end() :], section, path)]
        elif text:
            values.append(Value(_amount(text) if _DECIMAL.fullmatch(text) else text, section, path))
        for key, value in element.items():
            if (attribute := str(key).rpartition("}")[2]) not in _SYNTAX_ATTRIBUTES:
                values.append(Value(str(value), section, f"{path}@{attribute}"))
    return Wording(values=values, syntax=_name(invoice), unread=unread)


def _elements(root: etree._Element, line_amounts: Mapping[etree._Element, int]) -> Iterator[tuple[etree._Element, str]]:
    waiting = [(root, "")]
    while waiting:
        element, section = waiting.pop()
        if (name := _name(element)) in _OF_SYNTAX:
            continue
        if element in line_amounts:
            section = f"{LINE}{line_amounts[element]}"
        section = section or next((each for each, names in _SECTIONS.items() if names.fullmatch(name)), "")
        yield element, section
        waiting += [(child, section) for child in element.iterchildren(etree.Element, reversed=True)]


def _amount(text: str) -> str:
    """In a spelling that is read as on a page, where `1.125` would be over a thousand."""
    plain = f"{Decimal(text).normalize():f}"
    return plain + "0" * (len(plain.partition(".")[2]) == 3)


def _name(element: etree._Element) -> str:
    return str(etree.QName(element).localname)
