"""What one invoice does to another: it replaces, credits or settles it."""

import re

from dedup_assets.invoices.invoice import InvoiceKind, Reference, RelationKind
from dedup_assets.invoices.matching.evidence import (
    ONE_NUMBER,
    ONE_SUPPLIER,
    DateGrade,
    SupplierGrade,
    grade_dates,
    grade_numbers,
    grade_suppliers,
)
from dedup_assets.invoices.matching.number_forms import number_forms
from dedup_assets.invoices.matching.traits import Traits

PAYMENT_DAYS = 45
"""A receipt that names no invoice may settle one of the same total that is up to so much older."""


def stated_relations(source: Traits, target: Traits) -> set[RelationKind]:
    """What `source` does to `target` by naming its number."""
    if not (source.invoice.references and target.invoice.payable):
        return set()
    named = (each for each in source.invoice.references if each not in target.invoice.references)
    kinds = {each.kind for each in named if _names(source, each, target)}
    if target.invoice.kind == InvoiceKind.CREDIT_NOTE:
        return kinds - {RelationKind.CREDITS}
    if source.invoice.kind == InvoiceKind.CREDIT_NOTE:
        # A credit note that "cancels and replaces" an invoice is booked beside it.
        return {RelationKind.CREDITS} if kinds else set()
    return kinds


def is_receipt_for(receipt: Traits, invoice: Traits) -> bool:
    """Whether a receipt confirms the payment of this invoice: it names it, has its number, or follows it in kind."""
    if not receipt.invoice.receipt or invoice.invoice.receipt or not invoice.invoice.payable:
        return False
    if any(each.kind == RelationKind.SETTLES for each in receipt.invoice.references):
        return RelationKind.SETTLES in stated_relations(receipt, invoice)
    if receipt.total is None or receipt.total != invoice.total or receipt.is_credit != invoice.is_credit:
        return False
    if receipt.number and _names(receipt, Reference(RelationKind.SETTLES, receipt.number.text), invoice):
        return True
    # A row of paid history, or a bill numbered like the receipt, may be last month's purchase.
    if invoice.invoice.fields_only or _shape(receipt) == _shape(invoice) or not (receipt.day and invoice.day):
        return False
    return 0 <= (receipt.day - invoice.day).days <= PAYMENT_DAYS and grade_suppliers(receipt, invoice) in ONE_SUPPLIER


def replace_the_same(a: Traits, b: Traits) -> bool:
    """Whether both say that they replace one invoice, which may have been superseded since."""
    shared = {*a.invoice.references} & {*b.invoice.references}
    replacing = any(each.kind == RelationKind.REPLACES for each in shared)
    return replacing and a.is_credit == b.is_credit and grade_suppliers(a, b) in ONE_SUPPLIER


def _shape(traits: Traits) -> str:
    return re.sub(r"[0-9]", "0", traits.invoice.number or "")


def _names(source: Traits, reference: Reference, target: Traits) -> bool:
    number = number_forms(reference.number)
    if not target.number or grade_numbers(number, target.number) not in ONE_NUMBER:
        return False
    if grade_dates(source, target, may_restart=number.may_restart) is DateGrade.RESTARTED:
        return False
    supplier = grade_suppliers(source, target)
    same_total = source.total is not None and source.total == target.total
    return supplier in ONE_SUPPLIER or (supplier is SupplierGrade.UNKNOWN and same_total)
