import random

import pymupdf
import pytest

from dedup_assets import formats
from dedup_assets.formats.base import ReadOptions
from dedup_assets.invoices import InvoiceKind
from dedup_assets.invoices.notices.bills import screen
from dedup_assets.records import Block, Kind, Structure
from dedup_assets_tests.invoices.builders import drawing, mail, printed, structure
from dedup_assets_tests.makers import prose, scan

HEAD = "Quayside Estates LLP\n2 Harbour Row, Hull HU1 2AB\n\nTern Design Ltd\n3 March 2026\n\n"
BILLS = {
    "rent": "^RENT DEMAND\nLease: Unit 4\nQuarter from 25 March      4,500.00\nTotal      4,500.00",
    "rates": "^Non-Domestic Rates Bill 2026/27\nRateable value    18,000\nAmount payable    £8,982.00",
    "service charge": "Your share of the service charge is £1,240.00, which\nis due on 1 April.",
    "application": "^Application for Payment No. 4\nContract: Dock Street\nWork to date    84,000.00\n"
    "Less retention    4,200.00\nAmount applied for    21,300.00",
    "premium": "^Renewal Notice\nPolicy 88-120\nPremium    1,120.00\nTax    134.40\nTotal to pay    £1,254.40",
    "fees in a letter": "Dear Sirs,\nOur fees in this matter come to £2,400. Kindly remit this sum within 14 days.",
    "letter about a lease": "Lease of Unit 4\n\nPlease pay the insurance rent of $310 this month.",
    "instalments": "^Business Rates\nYour instalments\n1 May   410.00\n1 June   410.00",
    "title and amount alone": "^Contractor's Payment Claim 7\nThis claim    $18,200.00",
    "licence": "The annual licence fee of £180 should be paid by 30 June.",
    "subscription": "Your membership runs out soon. Please send a cheque for £95 to renew it.",
    "fine": "^PENALTY CHARGE NOTICE\nA charge of £70 is now payable.",
    "no title": "Hedge cutting      200.00\nVAT      40.00\nTotal      240.00",
    "tradesman": "For mending the gate\nTotal   £85.00\nSort code 20-20-15, account 55555555",
    "german": "^Gebührenbescheid\nAbfallgebühr 2026     312,00 €\nDer Betrag ist am 15.04.2026 fällig.",
    "german letter": "Bitte überweisen Sie den Mitgliedsbeitrag von 120,00 EUR auf unser Konto.",
    "french": "^Appel de fonds\nCharges du 2e trimestre      640,00 €\nMontant à payer      640,00 €",
    "spanish": "Le rogamos que ingrese la cuota de 300,00 € antes del día 10.",
    "dutch": "Wij verzoeken u het bedrag van € 450,00 binnen 14 dagen over te maken.",
    "italian": "^Avviso di pagamento\nQuota annuale     180,00\nTotale     180,00",
    "unknown language": "Szolgaltatas      1000,00\nAfa 27%       270,00\nFizetendo      1270,00",
    "behind cover pages": "\f".join([*["Report on the roof\nNothing to note."] * 8, drawing()]),
    "behind an order": "^PURCHASE ORDER\nOak    500.00\nTotal    500.00\f" + drawing(),
}
OTHERS = {
    "letter": "Dear Sirs,\nFrom 1 April our day rate rises from £400.00 to £420.00. Invoices will show the new rate.",
    "letter with a bank in its foot": "Unser Stundensatz steigt auf 85,00 €.\n\nIBAN DE89 3704 0044 0532 0130 00",
    "new charge": "Our delivery charge is now £6.00 for small orders.",
    "version": "^User guide\nVersion 2.10\nChoose a tax code.",
    "thanks": "Thank you for your payment of £600.00, which we received today.",
    "contract": "^SUPPLY AGREEMENT\n1. The Client shall pay £1,000.00 a month.\n2. Each fee is due on the first day.\n"
    "Total payable     12,000.00",
    "lease": "^Lease of Unit 4\nThe rent of £18,000.00 a year is payable on the usual quarter days.",
    "newsletter": "Spring news\nTickets for our dinner cost £45.00. Please pay attention to the new parking rules.",
    "price list": "^Price list 2026\nOak    100.00    20.00    120.00\nPrices with VAT at 20%",
    "quote": "^Our proposal\nShelving   500.00\nVAT 20%    100.00\nTotal    600.00\nPayment terms: 30 days",
    "remittance": "^REMITTANCE ADVICE\nInvoice     Amount\nTD-88     600.00\nTotal     600.00\nSort code 20-20-15",
    "payslip": "^Payslip\nGross    2,500.00\nTax    500.00\nNet    2,000.00",
    "minutes": "Minutes of the board\nIt was noted that £12,000.00 is due on 1 May.",
    "settled account": "Your account\nLast payment    £120.00\nAmount due    £0.00",
    "manual": "\f".join(["Enter the sum, such as 10.00, in the field\nAmount due"] * 9),
    "covering letter": "Dear Sirs,\nWe enclose our invoice for March, and thank you for your custom.",
}
ANNOUNCING = [
    ("Your March invoice", "Your invoice is now available in the portal: https://billing.example/i/88"),
    ("Your bill is ready", "Log in to see it."),
    ("Invoice 2291 from Alder Works", "Thanks for your business.\nhttps://pay.example/2291"),
    ("Documents", "Click here to download your invoice."),
    ("Ihre Rechnung", "Ihre Rechnung für März steht im Kundenportal bereit."),
    ("Facture", "Votre facture est disponible dans votre espace client."),
    ("Invoice 7781", "https://in.example/AbC"),
    ("March", "Please find our invoice attached."),
    ("Account", "Invoice 5512 is overdue."),
    ("Your December bill is ready", "Log in to see it."),
    ("Your Water Bill", "Sign in to your account."),
    ("Bill 5521 from Alder Works is due", "Details"),
    ("Documents", "Here's the electricity bill: https://a.example/b"),
    ("Alder Works sent you a payment request", "Due 20 January"),
    ("Invoice AW-2231", "Hello, see attached. Thanks!"),
    ("Fwd: Invoice for December", "For you."),
    ("Rechnung Dezember", "Zum Dokument"),
    ("Alder Works shared a file with you", "Invoice_Dec.pdf\nOpen"),
    ("Your statement", "You have new charges.\nView and pay"),
    ("Re: Invoice 2231", "Sorry, it is at https://a.example/i/2231"),
]
ORDINARY = [
    ("Re: Invoice 2231", "Thanks, got it.\nhttps://alder.example"),
    ("Automatic reply: Invoice 2231", "I am away until Monday."),
    ("Query on invoice 2231", "Can you send us the order number?"),
    ("Invoice 2231 - paid", "Thank you."),
    ("Invoice address", "Which should we use? https://alder.example"),
    ("Finance Bill 2027", "What it means for you: https://a.example/news"),
    ("Offer", "Buy now, pay later"),
    ("Lunch", "See Bill about the menu. Bill is available on Friday."),
    ("Your order has shipped", "It arrives on Friday. We will send the invoice separately."),
    ("Go paperless", "You can view your bill online at any time."),
    ("Re: March", "Thanks, got it.\n\nOn 3 March, Accounts wrote:\n> Please find our invoice attached."),
    ("Product news", "New invoice templates are in our app: https://a.example"),
    ("Query", "Which address should we put on the invoice?"),
    ("Spring sale", "Chairs from £49.00. View this mail online: https://shop.example/spring"),
    ("Office closed", "We are closed on Monday. Send invoices to accounts@tern.example as usual."),
]


@pytest.mark.parametrize("name", BILLS)
def test_what_asks_for_money_may_be_a_bill(name):
    assert screen(structure(printed(HEAD + BILLS[name]))) == "demand"


@pytest.mark.parametrize("name", OTHERS)
def test_what_only_speaks_of_money_is_none(name):
    assert screen(structure(printed(HEAD + OTHERS[name]))) is None


@pytest.mark.parametrize(("subject", "body"), ANNOUNCING + ORDINARY)
def test_a_mail_may_announce_a_bill(subject, body):
    assert bool(screen(structure(mail(subject, body)))) == ((subject, body) in ANNOUNCING)


@pytest.mark.parametrize(
    ("kind", "page", "expected"),
    [
        (InvoiceKind.STATEMENT, drawing("Statement"), "charges"),
        (InvoiceKind.STATEMENT, "^STATEMENT\nAW-1041    600.00\nTotal due    600.00", "statement"),
        (InvoiceKind.STATEMENT, OTHERS["remittance"], None),
        (InvoiceKind.QUOTE, drawing("QUOTATION"), None),
        (InvoiceKind.ORDER, drawing("ORDER CONFIRMATION", foot="Payment by      Invoice"), None),
        (InvoiceKind.PRO_FORMA, drawing("PRO FORMA"), "pro_forma"),
    ],
)
def test_paperwork_is_screened_by_its_kind(kind, page, expected):
    assert screen(structure(printed(page)), kind) == expected


def test_what_cannot_be_read_may_be_a_bill():
    page, options = printed(drawing()), ReadOptions().without_ocr()
    locked = pymupdf.open(stream=page).tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="secret")
    photo = pymupdf.open(stream=page)[0].get_pixmap().tobytes("png")
    banner = pymupdf.open(stream=page)[0].get_pixmap(clip=(0, 0, 590, 30)).tobytes("png")
    signs = [screen(formats.read(each, options)) for each in (locked, page[:40], scan(page), photo, banner)]
    assert signs == ["unreadable", "unreadable", "no_text", "no_text", None]


def test_any_text_is_taken():
    chance = random.Random(3)
    pieces = " ".join([*BILLS.values(), prose(1, 50), "İ \0 % 9,9,9% | \t"]).split(" ")
    for _ in range(200):
        text = chance.choice(["", " "]).join(chance.choices(pieces, k=chance.choice([0, 1, 8, 400])))
        file = Structure(media_type="message/rfc822", blocks=[Block(Kind.PARAGRAPH, text)])
        assert screen(file, chance.choice([None, *InvoiceKind])) != "unreadable"
