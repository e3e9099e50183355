import random

import pytest
from msgspec.structs import replace

from dedup_assets.invoices.invoice import Details, NotOwed
from dedup_assets.invoices.notices.reader import with_notices
from dedup_assets.records import Block, Kind, Structure
from dedup_assets_tests.invoices.builders import drawing, printed, read, structure

HELD = {
    "pro_forma": [
        "PROFORMA",
        "Pro forma - it is not a VAT invoice",
        "This document is not a tax invoice.",
        "Pro-forma: a VAT invoice will be issued on receipt of payment",
        "Dies ist keine Rechnung im Sinne des UStG.",
        "Ce document ne constitue pas une facture.",
        "*** DRAFT ***",
    ],
    "advice": [
        "ADVICE NOTE - DO NOT PAY",
        "For information only",
        "This is not a request for payment.",
        "Please do not pay from this document.",
    ],
    "customs_only": [
        "Value for customs purposes only. No charge.",
        "Samples, not for resale, of no commercial value",
        "Wert nur für Zollzwecke",
    ],
    "cancelled": [
        "^VOID",
        "CANCELLED 20/08/2026",
        "This invoice has been cancelled, please disregard it.",
        "Status:      Cancelled",
        "STORNIERT",
        "VOID - raised in error",
        "This invoice is void and should not be paid.",
        "Facture annulée",
    ],
    "paid": [
        "^PAID",
        "PAID IN FULL - THANK YOU",
        "Paid 14 August 2026",
        "Paid by card ending 4242",
        "Amount paid         600.00\nBalance             0.00",
        "Balance due         £0.00",
        "Payment received with thanks.",
        "Payment method:     Visa **** 4242",
        "Payment status: Paid",
        "Total      Paid       Balance\n600.00     600.00     0.00",
        "Der Betrag wurde bereits per PayPal bezahlt.",
        "Facture acquittée le 14/08/2026",
        "Reeds betaald via iDEAL",
        "PAGADO",
        "Amount outstanding:   NIL",
        "Charged to Visa ending in 1881",
    ],
    "direct_debit": [
        "This amount will be collected by Direct Debit on or after 28 August 2026.",
        "You do not need to do anything, as we will take your payment\nby direct debit.",
        "Payment method:     Direct Debit",
        "DO NOT PAY - AutoPay is scheduled for 28 August",
        "The total will be debited from your account within 5 working days.",
        "Den Betrag buchen wir am 28.08.2026 von Ihrem Konto ab.",
        "Der Betrag wird per SEPA-Lastschrift eingezogen.",
        "Le montant sera prélevé sur votre compte le 28/08/2026.",
        "Forma de pago: Domiciliación bancaria",
        "Het bedrag wordt automatisch van uw rekening afgeschreven.",
        "Pagamento: addebito diretto SDD",
        "Terms: DD 14 days",
        "Payment method: D/D",
        "Payment terms: 14 days Direct Debit",
        "Zahlungsbedingungen: 14 Tage SEPA-Lastschrift",
        "Payment will be collected via GoCardless on 28 August.",
        "This invoice will be paid automatically with your saved card.",
        "Your Direct Debit of £600.00 will leave your account on 28 August.",
    ],
}
OWED = [
    "Terms: DD/MM/YYYY",
    "Terms: 30 days, direct debit available",
    "Payable by DD or cheque",
    "Payment by DD in favour of Alder Works",
    "Pago en efectivo o transferencia",
    "Forma de pago: Pago con transferencia a 30 días",
    "Paga con tarjeta en nuestra web",
    "You can also pay by direct debit.",
    "Why not pay by Direct Debit? Call us to set one up.",
    "If you pay by direct debit, the amount will be collected on the due date.",
    "Ways to pay\nDirect Debit\nCall us to set one up\nBank transfer",
    "If already paid, please ignore this notice.",
    "If this invoice has\nalready been paid, please ignore it.",
    "To be paid within 30 days.",
    "Invoices must be paid in full by bank transfer.",
    "Deposit paid        100.00\nBalance due         500.00",
    "Deposit paid by card, with thanks",
    "Paid                0.00\nBalance due         600.00",
    "Paid: £0.00",
    "Total      Paid       Balance\n600.00     0.00       600.00",
    "Date paid:",
    "UNPAID",
    "For office use:   Checked     Approved     Paid",
    "NOT PAID",
    "Status: Not yet paid",
    "Goods remain ours until paid in full.",
    "Title passes only when the goods have been paid in full.",
    "Cancellation terms: bookings cancelled within 48 hours are charged in full.",
    "Previous balance     600.00\nPayment received - thank you     -600.00\nAmount due       600.00",
    "AW-0998     02/07/2026     240.00     Paid",
    "Session of 3 August       Cancelled        0.00",
    "Overdue     0.00\nAmount due     600.00",
    "Payment methods: card, PayPal or bank transfer",
    "Payment method: Bank transfer",
    "Please do not pay the driver.",
    "If you do not pay, we may charge interest.",
    "Our pro forma PF-118 refers.",
    "Amounts in euros are for information only.",
    "Customs clearance and duty paid on your behalf",
    "Carriage paid",
    "Cheques that are void or returned cost £10.",
    "Warranty void if seal is broken",
    "Die Ware bleibt bis zur vollständigen Bezahlung unser Eigentum.",
    "Sollten Sie den Betrag bereits bezahlt haben, ist dieses Schreiben gegenstandslos.",
    "Vous pouvez aussi régler par prélèvement.",
    "Forma de pago: transferencia",
    "Het bedrag dient binnen 14 dagen betaald te zijn.",
    "Imposta di bollo pagata in modo virtuale",
]


@pytest.mark.parametrize(("reason", "foot"), [(reason, foot) for reason, feet in HELD.items() for foot in feet])
def test_an_invoice_says_why_it_is_not_owed(reason, foot):
    assert read(drawing(foot=foot)).not_owed == (reason,)


@pytest.mark.parametrize("foot", OWED)
def test_terms_offers_and_part_payments_leave_it_owed(foot):
    assert read(drawing(foot=foot)).not_owed == ()


@pytest.mark.parametrize(
    ("foot", "expected"),
    [
        ("Do not pay. This is not an invoice.", ()),
        ("The original invoice was paid by card.\nBalance due     0.00", ()),
        ("The amount has been refunded to your card.", ("paid",)),
        ("^VOID", ("cancelled",)),
    ],
)
def test_a_credit_note_is_held_only_if_it_is_void_or_was_refunded(foot, expected):
    assert read(drawing("CREDIT NOTE", foot=foot)).not_owed == expected


@pytest.mark.parametrize(
    ("way", "expected"),
    [("", ("paid",)), ("Método de pago: Pago en parcialidades o diferido", ()), ("ACCOUNT SALE", ())],
)
def test_an_untitled_slip_is_a_receipt_unless_it_is_a_sale_on_credit(way, expected):
    slip = f"Alder Works Ltd\nNo. 4417\n14 August 2026 11:42\n\nShelving      600.00\nTotal         £600.00\n\n{way}"
    assert read(slip).not_owed == expected


def test_an_enclosure_counts_only_where_it_speaks_of_this_invoice():
    assert read(drawing() + "\fCity Cabs\nFare    12.00\nPAID\nThis is not a VAT invoice").not_owed == ()
    assert read(drawing() + "\fThis invoice will be collected by direct debit.").not_owed == ("direct_debit",)


@pytest.mark.parametrize(
    ("known", "expected"),
    [
        ({"receipt": True}, ("paid",)),
        ({"details": Details(amount_due_minor=0)}, ("paid",)),
        ({"details": Details(amount_due_minor=100)}, ()),
        ({"not_owed": (NotOwed.DIRECT_DEBIT,)}, ("direct_debit",)),
    ],
)
def test_what_the_readers_of_fields_found_counts(known, expected):
    assert with_notices(replace(read(drawing()), **known), structure(printed(drawing()))).not_owed == expected


def test_any_text_is_taken():
    chance, invoice = random.Random(12), read(drawing())
    pieces = " ".join([*OWED, *HELD["paid"], "İ ß \0 ( ) | \t \n . ; 1,2.3 replaces invoice 請求書"]).split(" ")
    for _ in range(200):
        text = chance.choice(["", " "]).join(chance.choices(pieces, k=chance.choice([1, 8, 400])))
        found = with_notices(invoice, Structure(media_type="text/plain", blocks=[Block(Kind.PARAGRAPH, text)]))
        assert len(set(found.not_owed)) == len(found.not_owed)
