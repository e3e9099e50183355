"""An e-invoice's total, net, tax and amount due. UBL and CII state them, while FatturaPA may leave them to be added."""

from decimal import Decimal
from typing import NamedTuple

from lxml import etree

from dedup_assets.invoices.einvoice.paths import decimal_at, find, minor_at, name_of, rounded_at, text_at

_TOTAL = "LegalMonetaryTotal/TaxInclusiveAmount */*/*/GrandTotalAmount"
_NET = "LegalMonetaryTotal/TaxExclusiveAmount */*/*/TaxBasisTotalAmount"
_TAX = "TaxTotal/TaxAmount */*/*/TaxTotalAmount"
_DUE = "LegalMonetaryTotal/PayableAmount */*/*/DuePayableAmount"
_PREPAID = "LegalMonetaryTotal/PrepaidAmount */*/*/TotalPrepaidAmount"

_DOCUMENT = "*/DatiGenerali/DatiGeneraliDocumento"
_SUMMARIES = "*/DatiBeniServizi/DatiRiepilogo"
_PAYMENTS = "*/DatiPagamento/DettaglioPagamento/ImportoPagamento"


class Sums(NamedTuple):
    """In minor units, each None where it is unknown."""

    total: int | None = None
    net: int | None = None
    tax: int | None = None
    due: int | None = None
    sure: bool = True
    """False for a total that was added up, where the rest of the invoice leaves it in doubt."""


def read_sums(invoice: etree._Element, decimals: int) -> Sums:
    if name_of(invoice) == "FatturaElettronica":
        return _of_fattura(invoice, decimals)
    if name_of(invoice) == "FatturaElettronicaSemplificata":
        amounts = rounded_at(invoice, "*/DatiBeniServizi/Importo", decimals)
        return Sums(total=sum(amounts), due=sum(amounts)) if amounts else Sums()
    total, net, due, prepaid = (minor_at(invoice, paths, decimals) for paths in (_TOTAL, _NET, _DUE, _PREPAID))
    if due is not None and not text_at(invoice, _TOTAL):
        total = due + (prepaid or 0)
    if total is not None and prepaid and not text_at(invoice, _DUE):
        due = total - prepaid
    # The tax may be given a second time, in the currency in which it is declared.
    if total is None or net is None or total - net not in (rounded_at(invoice, _TAX, decimals) or [0]):
        return Sums(total, due=due)
    return Sums(total, net, total - net, due)


def _of_fattura(invoice: etree._Element, decimals: int) -> Sums:
    def added(paths: str) -> int:
        return sum(rounded_at(invoice, paths, decimals))

    stated = minor_at(invoice, f"{_DOCUMENT}/ImportoTotaleDocumento", decimals)
    if not text_at(invoice, _SUMMARIES):
        return Sums(stated)
    net, tax = added(f"{_SUMMARIES}/ImponibileImporto"), added(f"{_SUMMARIES}/Imposta")
    plain = net + tax + added(f"{_DOCUMENT}/Arrotondamento")
    sign = -1 if (plain if stated is None else stated) < 0 else 1
    # The buyer pays these to the state. Suppliers take either, both or neither off the total and off the payments.
    withheld = sign * abs(added(f"{_DOCUMENT}/DatiRitenuta/ImportoRitenuta"))
    split_tax = added(f"{_SUMMARIES}[EsigibilitaIVA='S']/Imposta")
    deductions = {0, withheld, split_tax, withheld + split_tax}
    payments = sign * abs(added(_PAYMENTS)) if text_at(invoice, _PAYMENTS) else None

    # Stamp duty and a discount on the whole may be in the summaries already. Only the payments can tell.
    adjustment = _adjustment(invoice, plain, decimals)
    stamp_duty = added(f"{_DOCUMENT}/DatiBollo/ImportoBollo")
    totals = [plain + each + duty for each in (0, adjustment) for duty in (0, stamp_duty)]
    known = payments if stated is None else stated
    explained = next((each for each in totals if known is not None and each - known in deductions), None)
    gross = next(each for each in (explained, stated, plain) if each is not None)
    due: int | None = gross - withheld - split_tax
    if payments is not None and gross - payments not in deductions:
        due = payments if abs(payments) < abs(gross) else None
    if stated is not None:
        return Sums(stated, net, tax, due)
    sure = explained is not None or (payments is None and not adjustment)
    return Sums(gross, net, tax, due if sure else None, sure)


def _adjustment(invoice: etree._Element, total: int, decimals: int) -> int:
    """What the discounts and surcharges on the whole document add to its total."""
    adjusted = total
    for each in find(invoice, f"{_DOCUMENT}/ScontoMaggiorazione"):
        share = min(abs(decimal_at(each, "Percentuale") or Decimal()) / 100, Decimal(1))
        amount = abs(sum(rounded_at(each, "Importo", decimals))) or round(total * share)
        adjusted += -amount if text_at(each, "Tipo") == "SC" else amount
    return adjusted - total
