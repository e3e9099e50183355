"""Tells whether two spellings are one bank account, and under which keys a supplier's accounts are kept."""

from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from dedup_assets.invoices.matching.traits import Traits
from dedup_assets.invoices.numbers import is_iban
from dedup_assets.invoices.spelling import compact, ocr_key

_SHORTEST_NUMBER = 5
_MOST_SLIPS = 2


class Account(NamedTuple):
    number: str
    """Letters and digits alone, in upper case."""
    scanned: bool = False

    @classmethod
    def parse(cls, written: str, *, scanned: bool = False) -> "Account":
        return cls(compact(written).upper(), scanned)

    def is_same(self, other: "Account") -> bool:
        return self.number == other.number or any(
            one._is_part_of(two) or one._is_misread(two) for one, two in ((self, other), (other, self))
        )

    def _is_part_of(self, other: "Account") -> bool:
        """Whether this is the national form of an IBAN, or an account's number without its sort code."""
        digits = self.number.lstrip("0")
        if not digits.isdigit() or len(digits) < _SHORTEST_NUMBER:
            return False
        return other.number.endswith(digits) if other.number.isdigit() else digits in other.number[4:]

    def _is_misread(self, other: "Account") -> bool:
        """An IBAN whose check digits hold was read right. Of a bare number, only look-alikes can be told."""
        if not self.scanned or is_iban(self.number):
            return False
        one, two = ocr_key(self.number.lower()), ocr_key(other.number.lower())
        return one == two or (is_iban(other.number) and Levenshtein.distance(one, two) <= _MOST_SLIPS)


def supplier_identities(traits: Traits) -> list[str]:
    """Each is enough to make a supplier known. The legal form is left out, since a forger might leave it out too."""
    names = {f"name {name.stem}" for name in traits.names}
    vendor = [f"vendor {traits.vendor}"] if traits.vendor else []
    return [*names, *(f"tax id {each}" for each in traits.tax_ids), *vendor]
