"""Spellings that the command line and the review page share."""

from datetime import UTC, datetime

from dedup_assets.invoices.invoice import NotOwed
from dedup_assets.records import INVOICE_COPY, POSSIBLE_BILL

HOLDS = {
    "review": "It is in a review.",
    "incomplete": "A field is missing, or was not read with confidence. To be released it needs a total or a number.",
    "stack": "The file holds several invoices.",
    INVOICE_COPY: "Another document stands for the same invoice. This one is kept for what else it says.",
    "no_owner": "Its owner is unknown, so it was compared with nothing.",
    "unchecked": "Checking it for copies failed. The next run tries again.",
    NotOwed.PRO_FORMA: "It says that it is a pro forma, a draft or no tax invoice. Releasing it pays it.",
    NotOwed.ADVICE: "It says that it is for information, or not to be paid. Releasing it pays it.",
    NotOwed.CUSTOMS_ONLY: "It says that its values are for customs only. Releasing it pays it.",
    NotOwed.CANCELLED: "It is marked as cancelled or void. Releasing it pays it.",
    NotOwed.PAID: "It is a receipt, or says that it has been paid or refunded. Releasing it pays it.",
    NotOwed.DIRECT_DEBIT: "It says that the supplier collects the money itself. Releasing it pays it too.",
    POSSIBLE_BILL: (
        "It may be a bill, but was not read as an invoice. To pay it, correct its fields and make its kind invoice. "
        "Releasing it says that it is no bill: nothing is paid."
    ),
}
"""What each reason in a document's `held` means."""


def pluralise(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def utc_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
