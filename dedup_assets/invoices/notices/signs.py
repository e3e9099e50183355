"""The signs that a file is a bill although it was not read as an invoice."""

from enum import StrEnum


class BillSign(StrEnum):
    UNREADABLE = "unreadable"
    NO_TEXT = "no_text"
    DEMAND = "demand"
    ANNOUNCEMENT = "announcement"
    REMINDER = "reminder"
    STATEMENT = "statement"
    CHARGES = "charges"
    PRO_FORMA = "pro_forma"
    EXPECTED = "expected"


ABOUT_OTHER_INVOICES = (BillSign.ANNOUNCEMENT, BillSign.REMINDER, BillSign.STATEMENT, BillSign.PRO_FORMA)
"""These need nobody if the invoices that the file names are known."""

SENTENCES: dict[str, str] = {
    BillSign.UNREADABLE: "It could not be read in full.",
    BillSign.NO_TEXT: "No text was read in it, or in a scanned page of it.",
    BillSign.DEMAND: "It asks for payment, or has a page that is laid out like a bill.",
    BillSign.ANNOUNCEMENT: "It is a mail that announces an invoice, and does not bring it.",
    BillSign.REMINDER: "It is a reminder of an invoice that has not come.",
    BillSign.STATEMENT: "It is a statement that asks for payment of an invoice that has not come.",
    BillSign.CHARGES: "It is headed as a statement, but has charges and tax of its own.",
    BillSign.PRO_FORMA: "It is a pro forma, which may ask for payment in advance.",
    BillSign.EXPECTED: "Its feed expects invoices, and it was not recognised as one.",
}
