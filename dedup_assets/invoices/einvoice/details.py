"""What an e-invoice says beyond the six fields: its details, the invoices that it names, and why it is not owed."""

from collections.abc import Iterator
from decimal import Decimal

from lxml import etree

from dedup_assets.invoices.einvoice.paths import dates_at, decimal_at, find, rounded_at, text_at, texts_at
from dedup_assets.invoices.einvoice.sums import Sums
from dedup_assets.invoices.invoice import Details, InvoiceKind, InvoiceLine, NotOwed, Reference, RelationKind
from dedup_assets.invoices.numbers import normalise_number
from dedup_assets.invoices.spelling import compact

_ACCOUNTS = """PaymentMeans/PayeeFinancialAccount/ID */*/*/PayeePartyCreditorFinancialAccount/IBANID
    */*/*/PayeePartyCreditorFinancialAccount/ProprietaryID */DatiPagamento/DettaglioPagamento/IBAN"""
_DUE_DATES = """DueDate PaymentMeans/PaymentDueDate PaymentTerms/PaymentDueDate
    */*/SpecifiedTradePaymentTerms/DueDateDateTime */DatiPagamento/DettaglioPagamento/DataScadenzaPagamento"""
_ORDERS = """OrderReference/ID */*/BuyerOrderReferencedDocument/IssuerAssignedID */*/BuyerOrderReferencedDocument/ID
    */DatiGenerali/DatiOrdineAcquisto/IdDocumento"""
_NO_ORDER = frozenset({"", "na"})
"""Peppol asks for `NA` where only the seller's order is known."""
_PRECEDING = """BillingReference/InvoiceDocumentReference/ID */*/InvoiceReferencedDocument/IssuerAssignedID
    */*/AdditionalReferencedDocument[TypeCode='OI']/ID */DatiGenerali/DatiFattureCollegate/IdDocumento
    */DatiGenerali/DatiFatturaRettificata/NumeroFR"""
_MEANS = """PaymentMeans/PaymentMeansCode */*/SpecifiedTradeSettlementPaymentMeans/TypeCode
    */DatiPagamento/DettaglioPagamento/ModalitaPagamento"""
_DIRECT_DEBITS = frozenset("49 59 MP09 MP10 MP11 MP16 MP17 MP19 MP20 MP21".split())
"""Codes of UNTDID 4461, and FatturaPA's."""
_KEPT_FROM_TAKINGS = "MP22"

SELLER = "AccountingSupplierParty/Party */*/SellerTradeParty */CedentePrestatore"
_BUYER = "AccountingCustomerParty/Party */*/BuyerTradeParty */CessionarioCommittente"
# Below a party's element.
_NAME = """PartyLegalEntity/RegistrationName PartyName/Name Name DatiAnagrafici/Anagrafica/Denominazione
    DatiAnagrafici/Anagrafica Denominazione */Denominazione"""
_PERSON = "Nome Cognome */Nome */Cognome"
_TAX_IDS = """PartyTaxScheme/CompanyID SpecifiedTaxRegistration/ID IdFiscaleIVA DatiAnagrafici/IdFiscaleIVA
    IdentificativiFiscali/IdFiscaleIVA */CodiceFiscale"""

LINES = "InvoiceLine CreditNoteLine */IncludedSupplyChainTradeLineItem */DatiBeniServizi/DettaglioLinee"
# Below a line's element.
LINE_AMOUNT = "LineExtensionAmount */*/LineTotalAmount PrezzoTotale"
_DESCRIPTION = "Item/Name Item/Description SpecifiedTradeProduct/Name Descrizione"
_QUANTITY = "InvoicedQuantity CreditedQuantity */BilledQuantity Quantita"
_PRICE = "Price/PriceAmount */NetPriceProductTradePrice/ChargeAmount PrezzoUnitario"
_PRICED_QUANTITY = "Price/BaseQuantity */NetPriceProductTradePrice/BasisQuantity"
_LINE_ROLE = "AssociatedDocumentLineDocument/LineStatusReasonCode"
_UNCOUNTED_ROLES = ("GROUP", "INFORMATION")
"""Such lines of Factur-X repeat the amounts of others."""


def read_details(invoice: etree._Element, sums: Sums, decimals: int) -> Details:
    orders = {text for text in texts_at(invoice, _ORDERS) if compact(text) not in _NO_ORDER}
    return Details(
        amount_due_minor=sums.due,
        due_on=min(dates_at(invoice, _DUE_DATES), default=None),
        net_minor=sums.net,
        tax_minor=sums.tax,
        order_number=orders.pop() if len(orders) == 1 else None,
        # Beside a direct debit may stand the buyer's own account.
        bank_account=None if _is_collected(invoice) else next(iter(read_accounts(invoice)), None),
        supplier_tax_id=_tax_id(invoice, SELLER),
        buyer=party_name(invoice, _BUYER),
        buyer_tax_id=_tax_id(invoice, _BUYER),
        lines=tuple(_lines(invoice, decimals)),
    )


def read_accounts(invoice: etree._Element) -> list[str]:
    """The accounts to pay into, in the invoice's order."""
    return [account for text in texts_at(invoice, _ACCOUNTS) if (account := compact(text).upper())]


def party_name(invoice: etree._Element, paths: str) -> str | None:
    for party in find(invoice, paths):
        return text_at(party, _NAME) or " ".join(filter(None, (text_at(party, at) for at in _PERSON.split()))) or None
    return None


def read_references(invoice: etree._Element, kind: InvoiceKind, total: int | None) -> tuple[Reference, ...]:
    """The preceding invoices. A final invoice names its advance invoices there, and does nothing to them."""
    # A correction with a negative total states only the difference, so the invoice that it names still stands.
    if kind == InvoiceKind.CREDIT_NOTE or (total or 0) < 0:
        relation = RelationKind.CREDITS
    elif kind == InvoiceKind.CORRECTION:
        relation = RelationKind.REPLACES
    else:
        return ()
    numbers = filter(None, map(normalise_number, texts_at(invoice, _PRECEDING)))
    return tuple(Reference(relation, number) for number in dict.fromkeys(numbers))


def read_not_owed(invoice: etree._Element, kind: InvoiceKind, sums: Sums) -> tuple[NotOwed, ...]:
    """Why the invoice asks for no payment. A credit never does, and must still reach the ledger."""
    if kind == InvoiceKind.CREDIT_NOTE or sums.total is None or sums.total <= 0:
        return ()
    if (sums.due is not None and sums.due <= 0) or set(texts_at(invoice, _MEANS)) == {_KEPT_FROM_TAKINGS}:
        return (NotOwed.PAID,)
    return (NotOwed.DIRECT_DEBIT,) if _is_collected(invoice) else ()


def _is_collected(invoice: etree._Element) -> bool:
    return not _DIRECT_DEBITS.isdisjoint(texts_at(invoice, _MEANS))


def _tax_id(invoice: etree._Element, paths: str) -> str | None:
    """The party's VAT id, which begins with its country, or else its national tax number."""
    found = [compact(text).upper() for party in find(invoice, paths) for text in texts_at(party, _TAX_IDS)]
    numbered = [each for each in found if any(map(str.isdigit, each))]
    return min(numbered, key=lambda each: not each[:2].isalpha(), default=None)


def _lines(invoice: etree._Element, decimals: int) -> Iterator[InvoiceLine]:
    for line in find(invoice, LINES):
        amounts = rounded_at(line, LINE_AMOUNT, decimals)
        if not amounts or text_at(line, _LINE_ROLE) in _UNCOUNTED_ROLES:
            continue
        price = decimal_at(line, _PRICE)
        yield InvoiceLine(
            description=text_at(line, _DESCRIPTION),
            quantity=_spelled(decimal_at(line, _QUANTITY)),
            unit_price=_spelled(price and price / (decimal_at(line, _PRICED_QUANTITY) or 1)),
            amount_minor=amounts[0],
        )


def _spelled(number: Decimal | None) -> str | None:
    return None if number is None else f"{number.normalize():f}"
