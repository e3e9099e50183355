"""What documents call themselves, and the type codes of e-invoices."""

from dedup_assets.invoices.invoice import InvoiceKind
from dedup_assets.invoices.spelling import compact

RECEIPTS = """receipt, sales receipt, cash receipt, official receipt, tax receipt, cash bill, cash sale, cash sales,
    payment receipt, cash memo, quittung, kassenbon, kassenbeleg, kassenzettel, kaufbeleg, bewirtungsbeleg, reçu,
    ticket de caisse, recibo, ticket de compra, kassabon, kwitantie, ricevuta, ricevuta fiscale, scontrino,
    documento commerciale, paragon, paragon fiskalny, kvitto, kvittering, kuitti, účtenka, resit, 領収書"""

TITLES = {
    InvoiceKind.INVOICE: f"""invoice, tax invoice, vat invoice, gst invoice, sales invoice, commercial invoice,
        simplified tax invoice, service invoice, final invoice, e-invoice, bill, bill of supply, fee note, debit note,
        rechnung, handelsrechnung, warenrechnung, kostenrechnung, teilrechnung, schlussrechnung, abschlagsrechnung,
        anzahlungsrechnung, sammelrechnung, beitragsrechnung, jahresrechnung, honorarrechnung, honorarnote, abrechnung,
        facture, facture d'acompte, note d'honoraires, factura, factura simplificada, factura electrónica,
        factura de venta, factuur, verkoopfactuur, btw-factuur, fattura, fattura elettronica, fattura immediata,
        fattura differita, fattura accompagnatoria, fattura di cortesia, parcella, fatura, fatura-recibo,
        fatura simplificada, nota fiscal, faktura, faktura vat, daňový doklad, lasku, számla, factura fiscala, invois,
        請求書, 发票, {RECEIPTS}""",
    InvoiceKind.CREDIT_NOTE: """credit note, credit memo, credit memorandum, credit invoice, tax credit note, refund,
        refund receipt, adjustment note, cancellation invoice, gutschrift, rechnungsgutschrift, stornorechnung, storno,
        avoir, facture d'avoir, note de crédit, nota de crédito, nota de abono, factura de abono, abono, creditnota,
        creditfactuur, nota di credito, nota credito, nota di accredito, kreditnota, kreditfaktura, hyvityslasku,
        dobropis""",
    InvoiceKind.CORRECTION: """correction, corrected, revised, amended, cancelled, void, korrigiert, storniert,
        annulée, anulada, annullata, corrected invoice, corrective invoice, revised invoice, amended invoice,
        reissued invoice, corrected version, invoice cancellation,
        replacement invoice, invoice correction, rechnungskorrektur, korrekturrechnung, korrigierte rechnung,
        berichtigte rechnung, rechnungsberichtigung, facture rectificative, facture corrigée, factura rectificativa,
        correctiefactuur, gecorrigeerde factuur, fattura rettificativa, nota di variazione, fatura retificativa,
        faktura korygująca""",
    InvoiceKind.SELF_BILLED: """self-billed, self-billed invoice, self-billing invoice, self-billing,
        recipient created tax invoice, gutschrift selbst ausgestellte rechnung, gutschriftanzeige, gutschriftsanzeige,
        autofacturation, autofactura, autofattura""",
    InvoiceKind.REMINDER: """reminder, payment reminder, invoice reminder, reminder notice, overdue notice,
        second notice, letter before action,
        past due notice, final notice, final demand, dunning letter, dunning notice, mahnung, zahlungserinnerung,
        rappel, rappel de paiement, relance, lettre de relance, mise en demeure, recordatorio, recordatorio de pago,
        reclamación de pago, aviso de impago, herinnering, betalingsherinnering, aanmaning, sollecito,
        sollecito di pagamento, lembrete de pagamento, wezwanie do zapłaty, påminnelse, betalningspåminnelse, purring,
        rykker, maksumuistutus, upomínka""",
    InvoiceKind.PRO_FORMA: """pro forma, pro forma invoice, invoice pro forma, draft, draft invoice, entwurf,
        pro forma rechnung, rechnungsentwurf, facture pro forma, factura pro forma, pro forma factuur, conceptfactuur,
        fattura pro forma, avviso di parcella, fatura pro forma, faktura pro forma, pro forma faktura""",
    InvoiceKind.DELIVERY_NOTE: """delivery note, delivery order, delivery slip, packing slip, packing list,
        goods received note, return note,
        dispatch note, despatch note, lieferschein, bon de livraison, albarán, nota de entrega, pakbon, leveringsbon,
        afleverbon, documento di trasporto, bolla di consegna, guia de remessa, följesedel, følgeseddel, pakkseddel""",
    InvoiceKind.QUOTE: """quote, quotation, estimate, angebot, kostenvoranschlag, devis, presupuesto, cotización,
        offerte, preventivo, orçamento, offert, tilbud""",
    InvoiceKind.ORDER: """purchase order, order confirmation, order acknowledgement, sales order, auftragsbestätigung,
        bestellbestätigung, bon de commande, confirmation de commande, orden de compra, confirmación de pedido,
        orderbevestiging, inkooporder, conferma d'ordine, ordine di acquisto""",
    InvoiceKind.STATEMENT: """statement, statement of account, account statement, remittance advice, payment advice,
        payment confirmation, kontoauszug, zahlungsavis, zahlungsbestätigung, relevé de compte, estado de cuenta,
        extracto de cuenta, rekeningoverzicht, betaalspecificatie, estratto conto""",
}

# UNTDID 1001 and FatturaPA. Every other code in an e-invoice is some sort of invoice.
_CODES = {
    InvoiceKind.INVOICE: "380",
    InvoiceKind.CREDIT_NOTE: "81 83 261 262 296 308 381 396 420 458 502 503 532 td04 td08",
    InvoiceKind.CORRECTION: "384 471 472 473",
    InvoiceKind.SELF_BILLED: "389 500 501 527",
    InvoiceKind.PRO_FORMA: "325",
}
KIND_OF_CODE = {code: kind for kind, codes in _CODES.items() for code in codes.split()}
KIND_OF_TITLE = {compact(title): kind for kind, titles in TITLES.items() for title in titles.split(",")}
