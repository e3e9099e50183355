"""The words of which invoices make their captions. Case, accents, spaces and punctuation do not count.

A caption is understood word by word, so `Datum der Rechnung` and `Rechnungsdatum` need no entries.
Titles are in `kinds`.
"""

from enum import Enum

from dedup_assets.invoices import stamps

_ADJECTIVES = """customer your our the first second third final last st nd rd th friendly urgent ihre erste zweite
    dritte letzte votre premier deuxieme dernier er ere e eme su tu primer segundo uw eerste tweede laatste vostra primo
    secondo subject betreff betreft objet asunto oggetto sample example test oryginal electronic electrónica eletrônica
    elettronica électronique elektronische"""


def _listed(words: list[str]) -> str:
    return " ".join(words)


class Term(Enum):
    """What a word means, with the words that mean it. `_` joins those of a phrase. A word may have several terms."""

    __hash__ = object.__hash__  # An Enum's own is written in Python, and each word is looked up many times.

    UNKNOWN = ""
    TITLE = "_"
    """With RECEIPT, it is given to the titles in `kinds`."""
    RECEIPT = "rcpt"

    # Documents, their numbers and their dates
    INVOICE = """inv invoiced invoicing billed bills rech re rg rechn fact fac fatt fra facturé facturée facturer
        facturation facturado facturar facturación fatturare fatturato fatturazione faturação faturar gefactureerd
        laskun laskutus faktury fakturu faktúry facturii daňového_dokladu számlaszám счета рахунку nf_e nfs_e
        請求"""
    """Short and inflected forms, which are no titles. Every title of a payable document has this term too."""
    DOCUMENT = """document billing doc beleg dokument dokumentu documento bon ticket transaction trans tran txn trx slip
        nota pièce folio doklad dokladu comprobante comp serial serie seria
        check chk"""
    NUMBER = """number no n nr nro num nbr nb id nummer numéro numer číslo szám sorszám numărul număr broj številka
        numeris folio nomor nombor số αριθμός номер 番号 号码 编号 번호"""
    REFERENCE = "ref reference referenz referencia referentie kenmerk riferimento variabilní_symbol"
    DATE = """date dated biz_date datum fecha data dato dt päivä päiväys päivämäärä pvm dátuma tarikh tarih tarihi
        tanggal ngày kuupäev ημερομηνία дата 日付 日期 dagtekening"""
    ISSUE = """issue issued issuing issuance created creation tax_point tax_date ausstellung ausgestellt erstellt
        erstellung émission émise émis établissement établie établi emisión emitida emitido expedición creación uitgifte
        emissione emessa emissão wystawienia vystavení vystavenia vyhotovenia kiállítás kelte kelt emiterii izdavanja
        izdaje vydání vydania izdanja düzenleme utstedt udstedt 発行日 請求日 开票日期"""
    SUPPLY = """delivery delivered deliver delv supply service services sale sold purchase ship shipped shipping liefer
        lieferung leistung kauf verkauft livraison livré vente vendu prestation entrega envío enviar operación vendido
        lever levering aflever bezorg verkocht consegna spedizione venduto sprzedaży dostawy wykonania plnění duzp
        dodania leverans toimitus teljesítés"""
    DUE = """due payable pay to_be_paid balance owing owed outstanding remaining remit deadline zahlen zahlender zahl
        zahlbar zahlungs zahlungsziel fällig fälliger fälligkeit offen offener rest überweisungs überweisen
        überweisender payer dû reste restant régler solde échéance limite pagar pendiente vencimiento vence betalen
        voldoen openstaand verval vervaldag uiterste pagare dovuto saldo scadenza vencimento zapłaty termin pozostało
        betala betale betaling förfallo förfallodag forfall forfald maksettava maksettavaa eräpäivä úhradě úhradu
        splatnosti splatnost fizetendő határidő scadenta de_plata ödenecek оплате 請求金額 ご請求金額"""
    ORDER = """order po purchase_order bestellung bestell auftrag commande pedido orden ordine inkooporder zamówienia
        objednávka objednávky ordre tilaus encomenda"""
    OTHER = """period periode periodo zeitraum until valid expiry expires start end since next page seite pagina strona
        contract vertrag contrat contrato contratto project projekt projet proyecto job policy member membership
        tracking meter room table tisch cashier terminal auth approval card sku art artikel product licence license
        vehicle mandat mandate booking reservation arrival departure birth version employee case patient store shop till
        pos ksef"""
    """Things that have numbers and dates of their own."""
    HANDLED = _listed([*stamps.HANDLED, *stamps.BOOKED, "print posting druck scan ontvangst generated approved"])
    QUOTING = """original previous prior last related corrected credited replaces replacing cancels against for of to on
        re ref zu zur der für ursprüngliche vorherige ersetzt bezug sur la initiale précédente de anterior rectifica op
        van voor origineel originele oorspronkelijke vorige rif riferimento alla della do till"""
    """Before a title, they make it another document's."""
    NEUTRAL = _listed([*stamps.COPY, *stamps.DUPLICATE, *stamps.ORIGINAL, _ADJECTIVES])
    """They may stand beside a title without changing what it means."""
    FILLER = """the of for this to be in on at now please sales is by before and time zu der des bis am vom den und
        uhrzeit avant voor vóór van de du la le à a et heure da di del della y hora ora te do att til dnia dne k i e s
        en us dollars details detail information info data datos dati dados dane daten gegevens informations coordonnées
        business current new"""

    # Parties
    SELLER = """seller supplier vendor issuer provider service_provider merchant biller sender contractor freelancer
        consultant creditor exporter our_information verkäufer lieferant rechnungssteller rechnungsersteller
        rechnungsaussteller aussteller absender leistungserbringer auftragnehmer fournisseur vendeur émetteur
        prestataire expéditeur proveedor emisor vendedor leverancier verkoper afzender fornitore cedente prestatore
        mittente venditore emittente fornecedor emitente prestador prestador_de_serviços sprzedawca sprzedający wystawca
        säljare leverantör avsändare selger sælger leverandør myyjä laskuttaja dodavatel furnizor eladó szállító satıcı
        prodavatelj pardavėjas поставщик исполнитель постачальник prodejce poskytovatel
        prodávající predávajúci dodávateľ
        prodavac prodajalec izdajatelj dobavljač vânzător müüja pārdevējs penjual продавец продавець доставчик πωλητής
        εκδότης"""
    BUYER = """customer cust client buyer recipient receiver purchaser payer_name debtor guest tenant renter
        billing_address
        invoice_address received_from kunde kunden käufer empfänger rechnungsempfänger rechnungsadresse
        rechnungsanschrift auftraggeber leistungsempfänger adresse_de_facturation destinataire acheteur adressé_à
        cliente receptor destinatario dirección_de_facturación comprador klant factuuradres debiteur debiteuren afnemer
        ontvanger spett_le spettabile cessionario committente indirizzo_di_fatturazione adquirente exmos_senhores
        señores tomador tomador_de_serviços nabywca odbiorca kupujący klienta kund köpare fakturaadress kjøper køber
        asiakas ostaja maksaja maksajan odběratel odberateľ vevő cumpărător alıcı kupac pirkėjas покупатель заказчик
        покупець kupující kupujúci zákazník kupec naročnik ostja pircējs pembeli müşteri megrendelő клиент плательщик
        получатель получател πελάτης payable_by zahlbar_durch payable_par pagabile_da
        billing_details billing_information billing_info"""
    CONSIGNEE = "consignee attn attention warenempfänger z_hd t_a_v destinazione luogo_di_consegna leveransadress"
    PAYEE = """payee account_name account_holder holder beneficiary in_favour_of kontoinhaber kontoinhaberin inhaber
        zahlungsempfänger begünstigter zahlbar_an titulaire titulaire_du_compte bénéficiaire à_l'ordre_de payable_à
        titular beneficiario ten_name_van t_n_v rekeninghouder intestato_a intestatario pagabile_a saaja"""
    FROM = "from by von van de da par por door od från fra"
    TO = "to for an à aan voor para per till til dla kepada"
    NAME = """name company organisation organization firma unternehmen nom société entreprise raison_sociale nombre
        razón_social empresa naam bedrijf nome ragione_sociale denominazione azienda nazwa namn navn razão_social"""
    ADDRESS = "address addr adresse anschrift dirección domicilio adres indirizzo morada endereço adress osoite adresa"
    SALUTATION = "mr mrs ms miss messrs herr herrn frau monsieur madame mme sr sra dhr mevr sig egr gentile sayın"
    CONTACT = """tel telefon telefono téléphone telephone phone ph fon fax mobile mobil email mail web website contact
        kontakt ansprechpartner salesperson puh telefoon"""
    TAX_ID = """ust_id ust_idnr uid steuernummer steuer_nr st_nr tin ein abn gstin trn siret siren cif nif nit nipc rfc
        ruc rut cuit cnpj cpf nip dič ič_dph cvr p_iva partita_iva codice_fiscale c_f y_tunnus adószám cui oib инн
        contribuinte intracommunautaire"""
    """Besides these, a word for tax and one for number make a caption for it."""
    REGISTER = """reg registered registration register hrb hra amtsgericht handelsregister geschäftsführer rcs ape kvk
        coc rea regon krs ič ičo org capital kapital capitale gln pan acn"""
    ACCOUNT = (
        """account acct acc a_c konto kto compte cuenta rekening conto conta konta rachunku tilinumero účtu účet"""
    )
    BANK = """bank banque banco banca banku bankowego bancaria bancaire bancario bankovní sparkasse volksbank pankki
        bankverbindung iban bic swift ifsc bacs wire ach rib clabe cbu nib bankgiro plusgiro"""
    BANK_CODE = "sort_code routing aba bsb blz bankleitzahl"
    CURRENCY = "currency währung devise moneda divisa valuta moeda waluta měna valuutta"
    YOUR = "your ihre ihr ihrem votre vos su uw vostra vs"

    # Amounts
    TOTAL = """total totals tot ttl sum summe gesamt insgesamt totaal totale totales totalt totalen razem suma summa
        ogółem łącznie yhteensä celkem celkom celková spolu összesen jumlah toplam ukupno skupaj kokku iš_viso i_alt
        tổng tổng_cộng σύνολο итого всего всього разом 合計 合计 总计 合計金額 합계 amount_charged amount_billed"""
    AMOUNT = """amount amounts amt value price prices cost costs charges kosten betrag beträge preis wert montant
        montante somme prix importe monto valor bedrag importo kwota należności wartość částka
        cena belopp beløp beløb tutar
        сумма"""
    GROSS = """grand final gross rounded end brutto ttc tvac général generale geral complessivo lordo bruto eind
        loppusumma verollinen végösszeg ivato genel"""
    WITH = """incl inc including inclusive included includes with after inkl inklusive mit einschl einschließlich
        compris comprise comprises incluse incluido incluidos con inclusief met inclusa incluso compresa com med ink
        včetně vč enthalten enthaltene"""
    WITHOUT = """excl ex exc excluding exclusive before pre without exkl ohne vor hors sin exclusief zonder esclusa
        escluso senza sem bez ekskl eks fără"""
    PLUS = "zzgl zuzüglich plus"
    NET = """net nett netto neto ht htva sub subtotal subtotaal subtotale sous zwischen base bases basis imponible
        imponibile taxable grondslag delsumma parziale positions waren goods veroton välisumma ilíquido untaxed základ
        mezisoučet ara_toplam 小計 小计"""
    TAX = """vat tax taxes gst hst pst qst sst igst cgst sgst ust mwst steuer steuern umsatz mehrwert mehrwertsteuer
        umsatzsteuer tva tps tvq taxe iva igic impuesto impuestos cuota btw imposta imposte imposto impostos moms mva
        alv vero arvonlisävero dph daň ptu podatek podatku áfa kdv pdv ddv pvm ppn φπα ндс пдв 消費税"""
    PAID = """paid payment payments deposit advance prepaid prepayment received applied credits retainer bezahlt gezahlt
        anzahlung anzahlungen erhalten erhaltene abschlagszahlung abschlagsrechnung geleistet geleistete geleisteter
        gezahlte gezahlter bezahlte payé réglé acompte acomptes versé pagado anticipo betaald aanbetaling voldaan pagato
        acconto pago zapłacono wpłacono uhrazeno záloha zálohy betalt maksettu skonto"""
    WITHHELD = "irpf retención retenciones ritenuta withholding withheld retention retenção tds"
    TENDER = """cash change tendered tender accepted card credit_card visa mastercard amex debit bar gegeben rückgeld
        wechselgeld karte espèces rendu carte cb efectivo cambio tarjeta entregado contant wisselgeld pin contanti
        contante resto troco gotówka tunai baki kembali eftpos maestro girocard"""
    CARRIED = """previous prior forward brought arrears past_due übertrag vortrag offene_zahlungen offene_posten report
        précédent anterior vorig precedente"""
    ROUNDING = """rounding round adj rundung arrondi redondeo afronding arrotondamento avrundning öresavrundning
        zaokrouhlení"""
    DISCOUNT = """discount discounts savings saved coupon rabatt nachlass abschläge remise réduction escompte descuento
        korting sconto desconto rabat sleva alennus"""
    CHARGE = """shipping freight carriage postage handling delivery fee surcharge tip gratuity versand versandkosten
        fracht porto verpackung zuschläge port frais envío portes gastos verzendkosten spedizione trasporto spese
        bollo"""
    COUNT = """qty quantity item items pcs pieces units weight kg hours hrs points menge anzahl stück gewicht stunden
        quantité articles poids heures cantidad artículos peso horas aantal uren quantità pezzi colli ilość množství
        unit line price preis prix precio prezzo prijs cena einzel unitaire unitario rate einheit unité unidad eenheid
        unità"""
    DESCRIPTION = """description beschreibung bezeichnung désignation descripción concepto omschrijving descrizione
        descrição opis popis kuvaus beskrivning beskrivelse"""
    CLOSING = """sincerely faithfully regards yours grüßen grüssen gruß grüße cordialement salutations
        atentamente saludos
        groet groeten hoogachtend saluti cumprimentos hälsningar hilsen"""
    REMARK = """thank thanks welcome dear please danke dank willkommen geehrte merci bienvenue gracias bedankt grazie
        obrigado terms conditions summary note notes comments logo powered status overdue unpaid signature subject
        betreff objet betreft"""
    """Words of greetings and headings, which are seldom in a name."""
