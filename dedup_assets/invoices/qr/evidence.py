"""Weighs an invoice's payment codes against what its pages and its XML say."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace
from rapidfuzz.distance import Levenshtein

from dedup_assets.invoices.amounts import find_figures
from dedup_assets.invoices.contents import pack, unpack
from dedup_assets.invoices.details import details_under, filled_in
from dedup_assets.invoices.invoice import BANK_ACCOUNT, Details, FieldOrigin, FieldSource, Invoice, InvoiceKind
from dedup_assets.invoices.numbers import is_iban, loose_key
from dedup_assets.invoices.qr.payloads import PaymentRequest, parse_code
from dedup_assets.invoices.record import signed_total
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import nearly_same, normalise_supplier
from dedup_assets.records import Structure
from dedup_assets.text.folding import fold

ROUNDING = 4
"""In hundredths. Francs, and euros in some countries, are paid in steps of five."""
_MISREAD_CHARACTERS = 3
_MIN_NAME = 4
_SLIP_REPEATS = 2
"""A Swiss slip prints its amount and its account on the receipt and on the payment part."""
_SWISS_COUNTRIES = ("CH", "LI")
_IBAN_SHAPE = re.compile(r"[A-Z]{2}\w{11,}")
_QR_IBAN = re.compile(r"(?:CH|LI)\d\d3[01]\d{3}")
_ACCOUNT_ENDING = 9
"""A QR-IBAN is a second name of an ordinary account, and usually ends like it."""
_ASSIGNED = re.compile(
    r"factoring|affacturage|abgetreten|abtretung|\bzession|zediert|inkasso|\bcession|cedee|subrog|cedut[oa]|cedid[oa]"
    r"|gecedeerd|assigned to"
)
_INVOICE_WORD = r"\b(?:rechnung|re|rg|invoice|inv|facture|fattura|factura|factuur|lasku)\W*(?:s?(?:nummer|nr)|no|n)?\W*"


def with_codes(invoice: Invoice | None, structure: Structure) -> Invoice | None:
    """The invoice, confirmed, filled in or contradicted by the file's codes. A slip alone is an unsure invoice."""
    requests = list(filter(None, map(parse_code, structure.payment_codes)))
    if not requests:
        return invoice
    invoice = invoice or Invoice(kind=InvoiceKind.INVOICE, unsure=("kind",))
    contents = replace(unpack(invoice.evidence.wording), transfers=sorted({each.transfer for each in requests}))
    invoice = replace(invoice, evidence=replace(invoice.evidence, wording=pack(contents)))
    # A stack's codes may be those of any of its invoices.
    return invoice if invoice.stack or not invoice.payable else _Weighing(invoice, requests, structure).result()


class _Weighing:
    """One invoice and its codes. Several codes are instalments, or offer a choice of account or currency."""

    def __init__(self, invoice: Invoice, requests: list[PaymentRequest], structure: Structure) -> None:
        self._invoice, self._all = invoice, requests
        self._requests = [each for each in requests if each.currency in (invoice.currency, None)] or requests
        self._first = self._requests[0]
        self._text = fold("\n".join(block.text for block in structure.blocks))
        is_credit = (signed_total(invoice.kind, invoice.total_minor) or 0) < 0
        self._amounts = [each.amount_minor for each in self._requests if each.amount_minor and not is_credit]

    def result(self) -> Invoice:
        invoice, first = self._invoice, self._first
        # A field on which page and XML disagree is left to a person.
        disputed = {*invoice.conflicts, *(["supplier"] if BANK_ACCOUNT in invoice.conflicts else [])}
        open_to = [
            (field, value, sure)
            for field, value, sure in self._readings()
            if value and not invoice.sure(field) and field not in disputed
        ]
        taken = {field: value for field, value, sure in open_to if sure or field not in invoice.known}
        changed = [field for field, value in taken.items() if value != getattr(invoice, field)]
        joined = replace(invoice, **taken)
        conflicts = list(self._conflicts(joined))
        doubted = {*invoice.unsure, *taken} - {field for field, _, sure in open_to if sure}
        doubted.update("supplier" if field == BANK_ACCOUNT else field for field in conflicts)
        stated = Details(
            due_on=first.due_on,
            order_number=first.order_number,
            supplier_tax_id=first.tax_id,
            buyer=first.debtor or None,
        )
        details = filled_in(details_under(invoice, joined.total_minor, joined.currency), stated)
        all_conflicts = tuple(dict.fromkeys([*invoice.conflicts, *conflicts]))
        return replace(
            joined,
            places=invoice.places | dict.fromkeys(changed, FieldSource(FieldOrigin.QR_CODE, first.page)),
            unsure=tuple(field for field in joined.known if field in doubted),
            details=replace(details, bank_account=None if BANK_ACCOUNT in all_conflicts else first.account),
            evidence=replace(invoice.evidence, accounts=self._accounts()),
            conflicts=all_conflicts,
            printed=invoice.printed or (invoice if conflicts else None),
        )

    def _readings(self) -> Iterator[tuple[str, object, bool]]:
        """The value that the codes give each field, and whether it is sure."""
        invoice, first = self._invoice, self._first
        yield "supplier", *self._supplier()
        yield "number", self._number(), True
        yield "issued_on", first.issued_on, True
        # A code asks for what is due. That is the total if the pages show it, and no larger sum.
        amount = max(self._amounts, default=0)
        largest = max(self._printed_amounts, default=0) if amount and not invoice.sure("total_minor") else 0
        is_total = _close(amount, largest)
        own_currency = first.currency == invoice.currency or not invoice.sure("currency")
        total = invoice.total_minor if _close(amount, invoice.total_minor) else amount
        yield "total_minor", total if own_currency else None, is_total
        agrees = first.currency == invoice.currency or is_total or _close(amount, invoice.total_minor)
        yield "currency", first.currency, agrees

    def _supplier(self) -> tuple[str, bool]:
        """The creditor may be a person or a factor, so it contradicts no name, and displaces only the debtor's."""
        read, creditor = self._invoice.supplier, self._first.creditor
        is_buyer = any(_same_party(creditor, name) for name in (self._invoice.details.buyer, self._first.debtor))
        is_supplier = not (is_buyer or _ASSIGNED.search(self._text))
        if read and _same_party(read, creditor):
            misread = self._is_scanned("supplier") and normalise_supplier(read) != normalise_supplier(creditor)
            return creditor if misread else read, is_supplier
        return creditor, is_supplier and (not read or _same_party(read, self._first.debtor))

    def _number(self) -> str | None:
        """Swico's number; or the page's, if the payment's message calls it the invoice's."""
        read, stated = self._invoice.number, self._first.number
        if stated:
            return read if read and _same_number(read, stated) and not self._is_scanned("number") else stated
        named = read and re.search(rf"{_INVOICE_WORD}{re.escape(fold(read))}(?![-/.]?\w)", fold(self._first.message))
        return read if named else None

    def _conflicts(self, joined: Invoice) -> Iterator[str]:
        invoice, first = self._invoice, self._first
        if first.number and invoice.sure("number") and not _same_number(invoice.number or "", first.number):
            yield "number"
        if first.issued_on and invoice.sure("issued_on") and first.issued_on != invoice.issued_on:
            yield "issued_on"
        if self._amounts and invoice.sure("currency") and first.currency not in (invoice.currency, None):
            yield "currency"
        elif self._amounts and invoice.sure("total_minor") and not self._explains_amounts(joined):
            yield "total_minor"
        if not all(map(self._is_named, {each.account for each in self._all})):
            yield BANK_ACCOUNT

    def _explains_amounts(self, invoice: Invoice) -> bool:
        """Whether the codes ask for the total or the amount due, or each for a sum that the invoice itself prints."""
        owed = invoice.total_minor, invoice.details.amount_due_minor
        if any(_close(amount, each) for amount in (sum(self._amounts), max(self._amounts)) for each in owed):
            return True
        return all(
            self._printed_amounts[amount] > (_SLIP_REPEATS * codes if self._first.swiss else 0)
            for amount, codes in Counter(self._amounts).items()
        )

    def _is_named(self, account: str) -> bool:
        """Whether the invoice names this account too, or names no other IBAN that it could contradict."""
        named = [each for each in self._invoice.evidence.accounts if _IBAN_SHAPE.fullmatch(each)]
        own = [each for each in named if each == account or _is_misread(each, account)]
        others = [each for each in named if each not in own]
        is_qr_iban = _QR_IBAN.match(account)
        if not others or (is_qr_iban and any(each.endswith(account[-_ACCOUNT_ENDING:]) for each in others)):
            return True
        printed = compact(self._text).count(compact(account))
        # A slip that was swapped prints its own account. A QR-IBAN, though, is never printed anywhere else.
        slips = sum(each.swiss and each.account == account for each in self._all)
        if slips and not is_qr_iban and any(each.startswith(_SWISS_COUNTRIES) for each in others):
            return printed > _SLIP_REPEATS * slips
        return bool(own or printed)

    def _accounts(self) -> tuple[str, ...]:
        coded = {each.account for each in self._all}
        named = (each for each in self._invoice.evidence.accounts if not any(_is_misread(each, it) for it in coded))
        return tuple(sorted({*named, *coded}))

    def _is_scanned(self, field: str) -> bool:
        return field in self._invoice.places and self._invoice.places[field].origin == FieldOrigin.OCR

    @cached_property
    def _printed_amounts(self) -> Counter[int]:
        """How often each sum of money is printed, in hundredths."""
        figures = (figure for line in self._text.split("\n") for figure in find_figures(line))
        return Counter(abs(int(each.value() * 100)) for each in figures if each.decimal_mark or each.whole)


def _close(amount: int, other: int | None) -> bool:
    return bool(amount and other and abs(amount - other) <= ROUNDING)


def _same_party(a: str | None, b: str | None) -> bool:
    return bool(a and b and min(len(compact(a)), len(compact(b))) >= _MIN_NAME and nearly_same(a, b))


def _same_number(printed: str, stated: str) -> bool:
    """Programs put a number into the code without the prefix that they print, or the other way round."""
    short, long = sorted(map(loose_key, (printed, stated)), key=len)
    return long.endswith(short)


def _is_misread(printed: str, account: str) -> bool:
    """Whether a printed IBAN fails its check digits, and is nearly this one."""
    return not is_iban(printed) and Levenshtein.distance(printed, account) <= _MISREAD_CHARACTERS
