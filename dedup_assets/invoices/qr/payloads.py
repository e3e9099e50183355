"""Parses the payload of a Swiss QR-bill, with its Swico S1 billing information, and of an EPC code (GiroCode)."""

import re
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal

from msgspec import Struct

from dedup_assets.invoices.numbers import is_iban, normalise_number
from dedup_assets.invoices.spelling import compact
from dedup_assets.records import QrCode
from dedup_assets.text.dates import parse_date

_EPC_ENCODINGS = {b"%d" % code: f"iso8859-{part}" for code, part in enumerate((1, 2, 4, 5, 7, 10, 15), 2)}
_SWISS_LINES, _EPC_LINES = 34, 12
_AMOUNT = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,2})?")
_SWICO = "//S1/"
_SWICO_FIELD = re.compile(r"/([0-9]{2})/((?:\\.|[^\\/])*)")
_NET_TERM = re.compile(r"(?:^|;)0:([0-9]{1,3})(?:;|$)")


class PaymentRequest(Struct, frozen=True, kw_only=True):
    """What a code asks for. Each part is None or empty where the code leaves it out."""

    page: int
    swiss: bool
    account: str
    creditor: str
    amount_minor: int | None
    currency: str | None
    reference: str
    message: str
    debtor: str = ""
    number: str | None = None
    issued_on: date | None = None
    due_on: date | None = None
    order_number: str | None = None
    tax_id: str | None = None

    @property
    def transfer(self) -> str:
        """All that a bank would be told."""
        parts = self.creditor, self.account, self.currency, self.amount_minor, self.reference, self.message
        return " ".join(str(part) for part in parts if part)


def parse_code(code: QrCode) -> PaymentRequest | None:
    """None for a payload that no bank would take, as it has no valid IBAN."""
    lines = [" ".join("".join(filter(str.isprintable, line)).split()) for line in _decode(code.payload).split("\n")]
    lines += [""] * _SWISS_LINES
    request = _swiss(lines, code.page) if lines[0] == "SPC" else _epc(lines[:_EPC_LINES], code.page)
    return request if is_iban(request.account) else None


def _decode(payload: bytes) -> str:
    """Programs often state another encoding than they use, and text that is valid UTF-8 is hardly ever another."""
    with suppress(UnicodeDecodeError):
        return payload.decode("utf-8-sig")
    stated = b"".join(payload.split(b"\n")[2:3]).strip()
    return payload.decode(_EPC_ENCODINGS.get(stated, "latin-1"), "replace")


def _epc(lines: list[str], page: int) -> PaymentRequest:
    *_, creditor, account, money, _purpose, reference, message, _hint = lines
    amount = _minor(money[3:]) if money.startswith("EUR") else None
    return PaymentRequest(
        page=page,
        swiss=False,
        account=compact(account).upper(),
        creditor=creditor,
        amount_minor=amount,
        currency="EUR" if amount else None,
        reference=reference,
        message=message,
    )


def _swiss(lines: list[str], page: int) -> PaymentRequest:
    account, creditor, amount, currency, debtor = (lines[at] for at in (3, 5, 18, 19, 21))
    reference, message, _end, billing = lines[28:32]
    fields = _SWICO_FIELD.findall(billing, len(_SWICO) - 1) if billing.startswith(_SWICO) else []
    swico = {tag: re.sub(r"\\(.)", r"\1", value) for tag, value in fields}
    day, uid, term = swico.get("11", ""), swico.get("30", ""), _NET_TERM.search(swico.get("40", ""))
    issued_on = parse_date(f"20{day}", None) if re.fullmatch("[0-9]{6}", day) else None
    return PaymentRequest(
        page=page,
        swiss=True,
        account=compact(account).upper(),
        creditor=creditor,
        amount_minor=_minor(amount),
        currency=currency if currency in ("CHF", "EUR") else None,
        reference=reference,
        message=message,
        debtor=debtor,
        number=normalise_number(swico.get("10", "")),
        issued_on=issued_on,
        due_on=issued_on + timedelta(int(term[1])) if issued_on and term else None,
        order_number=swico.get("20") or None,
        tax_id=f"CHE{uid}" if re.fullmatch("[0-9]{9}", uid) else None,
    )


def _minor(amount: str) -> int | None:
    """None for nought too, which marks a slip that is not to be paid."""
    return (int(Decimal(amount) * 100) or None) if _AMOUNT.fullmatch(amount) else None
