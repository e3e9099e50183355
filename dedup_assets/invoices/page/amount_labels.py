"""What an amount is, from the words before it. Labels of amounts vary too freely to be listed whole."""

import re
from enum import Enum, auto
from functools import lru_cache

from dedup_assets.invoices.currencies import SIGNS, minor_units
from dedup_assets.invoices.spelling import restore_letters
from dedup_assets.text.folding import fold


class Role(Enum):
    GROSS = auto()
    """A total that says it is the final one, or that it includes tax."""
    TOTAL = auto()
    DUE = auto()
    NET = auto()
    TAX = auto()
    ROUNDING = auto()
    PAID = auto()
    """Or otherwise taken off what is due, as tax withheld is."""
    TENDER = auto()
    """Cash handed over, change, or a card."""
    CARRIED = auto()
    """A balance from earlier invoices."""
    DISCOUNT = auto()
    CHARGE = auto()
    """Carriage, a fee or a tip."""
    SOME_TOTAL = auto()
    """A total of something that the vocabulary does not know."""


SUMS = Role.GROSS, Role.TOTAL, Role.DUE
"""What may be the total, the likeliest first."""


def _words(text: str) -> frozenset[str]:
    return frozenset(fold(text).replace("l", "i").split())


_TOTAL = _words("""total totals tot ttl sum summe gesamt insgesamt totaal totale totalt totalen razem suma summa ogółem
    yhteensä celkem összesen jumlah toplam ialt alt 合計 合计 合計金額""")
_AMOUNT = _words("""amount amt value price cost costs charges kosten betrag preis wert montant montante somme prix
    importe monto valor bedrag importo kwota wartość belopp beløp beløb""")
_INVOICE = _words("""invoice invoiced bill credit note refund rechnung rechnungs beleg gutschrift gutschrifts facture
    avoir factura factuur fattura documento document fatura faktura faktury laskun current new""")
_GROSS = _words("""grand final gross rounded end brutto ttc tvac général generale complessivo lordo bruto eind
    loppusumma végösszeg ivato""")
_WITH = _words("""incl inc including inclusive included includes with after inkl inklusive mit einschl einschließlich
    compris comprise comprises incluse incluido incluidos con inclusief met inclusa incluso compresa com med ink""")
_WITHOUT = _words("""excl ex exc excluding exclusive before pre without exkl ohne zzgl zuzüglich vor hors sin exclusief
    zonder esclusa escluso senza sem bez ekskl eks""")
_PLUS = _words("zzgl zuzüglich")
_NET = _words("""net nett netto neto ht htva sub subtotal subtotaal subtotale sous zwischen base basis imponible
    imponibile taxable grondslag delsumma parziale positions waren goods veroton ilíquido untaxed""")
_TAX = _words("""vat tax taxes gst hst pst qst sst igst cgst sgst ust mwst steuer steuern umsatz mehrwert mehrwertsteuer
    umsatzsteuer tva tps tvq taxe iva igic impuesto impuestos cuota btw imposta imposte imposto moms mva alv dph ptu
    áfa 消費税""")
_DUE = _words("""due payable pay balance owing outstanding zahlen zahlender zahl zahlungs fällig fälliger offen offener
    rest überweisungs überweisen überweisender payer dû reste restant régler solde pagar pendiente betalen voldoen
    openstaand pagare dovuto saldo zapłaty betala betale betaling maksettava úhradě fizetendő 請求金額 ご請求金額""")
_PAID = _words("""paid payment payments deposit advance prepaid prepayment received applied bezahlt gezahlt anzahlung
    anzahlungen erhalten erhaltene abschlagszahlung payé réglé acompte acomptes versé pagado anticipo betaald
    aanbetaling voldaan pagato acconto pago zapłacono betalt skonto irpf retención ritenuta withholding""")
_MADE = _words("geleistet geleistete geleisteter gezahlte gezahlter bezahlte")
"""They turn `Abschläge` from discounts into instalments."""
_TENDER = _words("""cash change tendered tender card visa mastercard amex debit bar gegeben rückgeld wechselgeld karte
    espèces rendu carte cb efectivo cambio tarjeta entregado contant wisselgeld pin contanti contante resto troco
    gotówka tunai baki kembali eftpos maestro girocard""")
_CARRIED = _words("previous prior forward brought arrears übertrag vortrag report précédent anterior vorig precedente")
_ROUNDING = _words(
    "rounding round adj rundung rundungs arrondi redondeo afronding arrotondamento avrundning öresavrundning"
)
_DISCOUNT = _words("""discount discounts savings saved rabatt nachlass abschläge remise escompte descuento korting
    sconto desconto rabat""")
_CHARGE = _words("""shipping freight carriage postage handling delivery fee surcharge tip gratuity versand versandkosten
    fracht porto verpackung zuschläge port frais envío portes gastos verzendkosten spedizione trasporto spese bollo""")
_COUNT = _words("""qty quantity item items pcs pieces units weight kg hours points menge anzahl stück gewicht stunden
    quantité articles poids cantidad artículos peso aantal quantità pezzi colli unit line page einzel unitaire unitario
    rate no number price preis prix nr id reg capital kapital capitale""")
_FILLER = _words("""the of for this to be in on now please sales order your is by before zu der des bis am avant voor
    vóór de du la le à a da di del te do att til at k i y e s en us dollars payé""")
KNOWN_WORDS = _TOTAL | _AMOUNT | _INVOICE | _GROSS | _WITH | _WITHOUT | _NET | _TAX | _DUE | _PAID | _MADE | _TENDER
KNOWN_WORDS |= _CARRIED | _ROUNDING | _DISCOUNT | _CHARGE | _COUNT | _FILLER
_ONE_LETTER_OFF = {word[:at] + "?" + word[at + 1 :]: word for word in sorted(KNOWN_WORDS) for at in range(len(word))}
_WORD = re.compile(r"(?:[a-z]\.){1,4}[a-z]\b|[^\W\d_]+")
_MAX_WORDS = 10


@lru_cache(maxsize=4096)
def role_of(folded: str, ocr: bool = False) -> Role | None:
    folded = restore_letters(folded) if ocr else folded
    found = [word.replace(".", "") for word in _WORD.findall(folded)]
    found = [word for word in found if word in KNOWN_WORDS or not (word in SIGNS or word.upper() in minor_units())]
    if not found or len(found) > _MAX_WORDS:
        return None
    words = {part for word in found for part in _split(word.replace("l", "i"))}
    words = set(map(_repaired, words)) if ocr else words
    strange = sum(len(word) > 2 for word in words - KNOWN_WORDS)
    if words & _COUNT - (_AMOUNT if words & _TOTAL else set()) or strange > 2:
        return None
    role = _adjustment(words) or _sum(words)
    if role is None and words <= _AMOUNT and ":" in folded:
        return Role.SOME_TOTAL
    if role in SUMS and strange > (role is not Role.TOTAL):
        return Role.SOME_TOTAL if words & _TOTAL else None
    return role


def _adjustment(words: set[str]) -> Role | None:
    is_sum = bool(words & (_TOTAL | _AMOUNT))
    if words & _CARRIED:
        return Role.CARRIED
    if words & _MADE and not words & _DUE:
        return Role.PAID
    if words & _ROUNDING and not (is_sum and words & _WITH):
        return Role.ROUNDING
    if words & _DISCOUNT and not (is_sum and words & _WITH):
        return Role.DISCOUNT
    if words & _CHARGE and not words & (_TAX | _WITH | _DUE):
        return Role.CHARGE
    if words & _TENDER:
        return Role.TENDER
    return Role.PAID if words & _PAID and not words & _DUE and "be" not in words else None


def _sum(words: set[str]) -> Role | None:
    is_sum = bool(words & _TOTAL or (words & _AMOUNT and words & (_INVOICE | _GROSS)))
    if words & _WITHOUT and words & _TAX:
        return Role.TAX if words & _PLUS and not words & (_TOTAL | _AMOUNT | _NET) else Role.NET
    if words & _TAX:
        with_tax = words & _WITH and words & (_TOTAL | _AMOUNT | _DUE)
        return Role.GROSS if with_tax else Role.NET if words & _NET else Role.TAX
    if words & _GROSS and (is_sum or len(words) == 1 or words == {"facture", "ttc"}):
        return Role.GROSS
    if words & _INVOICE and words & _DUE == {"du"} and not words & (_TOTAL | _AMOUNT):
        return None  # Without its accent, `dû` is also the `du` of `Facture du 3 mai`.
    if words & _DUE or {"be", "paid"} <= words:
        return Role.DUE
    if words & _NET:
        return Role.NET
    return Role.TOTAL if is_sum else None


def _repaired(word: str) -> str:
    if word in KNOWN_WORDS or len(word) < 5:
        return word
    blurred = (word[:at] + "?" + word[at + 1 :] for at in range(len(word)))
    return next((_ONE_LETTER_OFF[each] for each in blurred if each in _ONE_LETTER_OFF), word)


def _split(word: str, depth: int = 2) -> list[str]:
    """A compound (`Bruttogesamtbetrag`), or words that OCR ran together, as the known words that make it up."""
    if word in KNOWN_WORDS or not depth or len(word) > 40:
        return [word]
    for cut in range(len(word) - 3, 2, -1):
        if word[:cut] in KNOWN_WORDS and KNOWN_WORDS.issuperset(rest := _split(word[cut:], depth - 1)):
            return [word[:cut], *rest]
    return [word]
