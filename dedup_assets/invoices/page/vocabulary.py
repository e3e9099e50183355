"""The labels that invoices put before their values. Case, accents, spaces and punctuation do not count.

Titles are in `kinds`, and the words around amounts in `amount_labels`.
"""

from enum import Enum

from dedup_assets.invoices import stamps
from dedup_assets.invoices.kinds import TITLES

NUMBER_WORDS = "number, no, # no, n, nr, nro, num, nbr, id, nummer, numéro, numer, číslo, szám, ref, reference"
DATE_WORDS = "date, datum, fecha, data, dato, dt, päivä, päiväys, päivämäärä, pvm"
JOINERS = ", de, de la, da, di, della, del, du, d', of"
"""They stand between a word for number or date and a title, as in `numéro de la facture`."""

OTHER_TITLES = "inv, rech, re, rg, fact, fac, fatt, fra, rcpt, laskun, faktury"
"""Short and inflected forms. They make labels (`Inv. No.`), but are no titles by themselves."""
DOCUMENTS = """document, doc, beleg, dokument, documento, bon, ticket, transaction, trans, tran, txn, trx, slip, nota,
    pièce, folio, dokladu"""


class Meaning(Enum):
    """What a label announces, with the phrases that do so by themselves. Of equal phrases, the later counts."""

    TITLE = ", ".join(TITLES.values())
    BARE_NUMBER = NUMBER_WORDS
    NUMBER = "bon, beleg, ticket, trans, transaction, slip, check no, chk, folio, serie y folio, inv, rcpt"
    """It names its document, as `Invoice no.` does. Till receipts put these words alone before their number."""
    ISSUE_DATE = """date of issue, issue date, issued, issued on, issued at, date issued, issuing date, invoiced on,
        billing date, billed on, tax point, tax date, tax point date, ausstellungsdatum, ausgestellt am,
        date d'émission, émise le, émis le, date de facturation, date facturation, facturé le, date d'établissement,
        fecha de emisión, fecha emisión, fecha y hora de emisión, date et heure d'émission, created, created on,
        erstellt am, fecha de expedición, fecha expedición, datum van uitgifte, uitgiftedatum, data emissione,
        data di emissione, emessa il, data de emissão, data emissão, emitida em, data wystawienia, datum vystavení,
        kiállítás dátuma, data e hora de emissão, data emiterii, 発行日, 請求日, 开票日期"""
    DATE = f"""{DATE_WORDS}, dated, date and time, date time, datum uhrzeit, datum zeit, date et heure, fecha y hora,
        datum en tijd, data e ora, business date, biz date, tarikh, tarih, 日付"""
    SALE_DATE = """delivery date, delv date, date of delivery, date of supply, supply date, service date, date paid,
        paid on, payment date, date of sale, purchase date, statement date, lieferdatum, leistungsdatum, kaufdatum,
        date de livraison, date de vente, fecha de entrega, fecha de operación, leverdatum, data consegna,
        data sprzedaży"""
    OTHER_DATE = f"""due, due date, date due, due on, due by, payment due, pay by, payable by, order date, ship date,
        period, print date, valid until, expiry, fällig, fällig am, fälligkeit, fälligkeitsdatum, zahlbar bis,
        zahlungsziel, bestelldatum, auftragsdatum, échéance, date d'échéance, date limite, date de commande,
        vencimiento, fecha de vencimiento, fecha de pedido, vervaldatum, vervaldag, orderdatum, scadenza, data scadenza,
        data di scadenza, data ordine, vencimento, data de vencimento, termin płatności, förfallodatum, forfallsdato,
        forfaldsdato, eräpäivä, datum splatnosti, date échéance, date commande, fecha vencimiento, fecha pedido,
        data vencimento, {", ".join(stamps.HANDLED)}"""
    SELLER = """from, bill from, billed from, billed by, issued by, sold by, seller, supplier, vendor, issuer,
        service provider, provider, merchant, supplier name, vendor name, seller name, supplier details, seller details,
        verkäufer, lieferant, rechnungssteller, rechnungsersteller, rechnungsaussteller, aussteller, absender,
        leistungserbringer, verkauft von, von, fournisseur, vendeur, émetteur, prestataire, vendu par, proveedor,
        emisor, vendedor, vendido por, datos del emisor, datos del proveedor, leverancier, verkoper, afzender,
        verkocht door, van, de, da, fornitore, cedente, cedente prestatore, mittente, venditore, emittente, venduto da,
        fornecedor, emitente, sprzedawca, wystawca, säljare, leverantör, selger, sælger, leverandør, myyjä, laskuttaja,
        dodavatel, furnizor, eladó, prestador de serviços"""
    PAYEE = """payable to, pay to, remit to, account name, account holder, beneficiary, kontoinhaber, zahlungsempfänger,
        titulaire, titulaire du compte, bénéficiaire, à l'ordre de, titular, beneficiario, ten name van, t.n.v.,
        rekeninghouder, intestato a, intestatario"""
    BUYER = """to, bill to, billed to, bill to address, billing address, invoice to, invoiced to, invoice address,
        sold to, issued to, invoice for, customer, customer name, customer details, client, client name, buyer,
        buyer bill to, recipient, purchaser, received from, an, rechnung an, kunde, käufer, empfänger,
        rechnungsempfänger, rechnungsadresse, rechnungsanschrift, auftraggeber, leistungsempfänger,
        käufer leistungsempfänger, facturé à, facturer à, adresse de facturation, destinataire, acheteur, adressé à,
        cliente, facturar a, facturado a, datos del cliente, receptor, destinatario, dirección de facturación,
        comprador, para, aan, klant, factuur aan, factuuradres, debiteur, afnemer, spett.le, spettabile, cessionario,
        committente, cessionario committente, fatturare a, indirizzo di fatturazione, adquirente, exmos senhores,
        señores, nabywca, odbiorca, kund, köpare, fakturaadress, kjøper, køber, asiakas, ostaja, odběratel, vevő,
        tomador de serviços"""
    CONSIGNEE = """ship to, shipped to, deliver to, delivered to, delivery address, shipping address, service address,
        consignee, attn, attention, lieferadresse, lieferanschrift, warenempfänger, abweichender warenempfänger, z.hd.,
        adresse de livraison, livré à, dirección de envío, dirección de entrega, enviar a, afleveradres, bezorgadres,
        t.a.v., destinazione, indirizzo di spedizione, luogo di consegna, leveransadress"""
    NAME = """name, company, company name, firma, nom, société, raison sociale, nombre, razón social, empresa, naam,
        nome, ragione sociale, denominazione, nazwa, namn, navn, razão social, nome razão social"""
    ACCOUNT = """account number, account no, account, acct no, acc no, a/c no, a/c, bank account, bank account no,
        bank account number, sort code, routing, routing number, routing no, aba, bsb, kontonummer, konto nr, konto,
        kto, kto nr, blz, numéro de compte, n° de compte, compte, rib, cuenta, número de cuenta, cuenta bancaria, clabe,
        cbu, rekeningnummer, bankrekening, conto corrente, nib, numer konta, nr konta, nr rachunku, bankgiro, plusgiro,
        tilinumero, číslo účtu, iban, iban nr"""
    ORDER = """order, order no, order number, order id, purchase order, po, po no, po number, your order, bestellung,
        bestellnummer, bestell nr, commande, n° de commande, numéro de commande, pedido, número de pedido, ordernummer,
        ordine, numero ordine"""
    CURRENCY = """currency, invoice currency, amounts in, prices in, währung, rechnungswährung, beträge in, devise,
        moneda, divisa, valuta, moeda, waluta"""


PARTIES = Meaning.SELLER, Meaning.BUYER, Meaning.CONSIGNEE
COLUMN_HEADS = """description, unit, rate, %, bic, pos, beschreibung, bezeichnung, einheit, einzelpreis, désignation,
    unité, unitaire, descripción, concepto, unidad, omschrijving, eenheid, descrizione, unità"""

_ADJECTIVES = """customer your our the first second third final last st nd rd th friendly urgent ihre erste zweite
    dritte letzte votre premier deuxieme dernier er ere e eme su tu primer segundo uw eerste tweede laatste vostra primo
    secondo""".split()
NEUTRAL = frozenset(stamps.COPY + stamps.DUPLICATE + stamps.ORIGINAL + _ADJECTIVES)
"""Words that may stand beside a title or label without changing what it means."""
_QUOTING = """original previous prior last related corrected credited replaces replacing cancels against for of to on re
    ref zu zur der fur ursprungliche vorherige ersetzt bezug sur la initiale precedente de anterior rectifica op van
    voor origineel originele oorspronkelijke vorige rif riferimento alla della do till"""
QUOTING = frozenset(_QUOTING.split())
"""A label after one of these is about another document."""
DATED = "vom, am, du, le, en date du, del, de, de fecha, dated, of, on, van, d.d., z dnia, em, den, il, dnia"
"""They lead from a number to its date, as in `Nr. 7 vom 3.4.2026`."""
