"""Tax ids: their one spelling, and whether their check digits hold."""

import re

from dedup_assets.invoices.spelling import compact


def normalise_tax_id(text: str) -> str:
    """Letters and digits alone, in upper case."""
    return compact(text).upper()


def is_vat_number(tax_id: str) -> bool:
    """Whether a normalised id starts with a country, and has the form and check digits of its VAT numbers."""
    if not re.fullmatch(r"[A-Z]{2}(?=(?:\D*\d){7})[A-Z\d]{8,15}", tax_id):
        return False
    from stdnum import vatin  # slow to import

    return bool(vatin.is_valid(tax_id))
