"""The `same_invoice` proof, and the rules that send a pair of invoices to a person instead."""

from enum import StrEnum
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from msgspec import Struct, to_builtins

from dedup_assets.invoices.comparison.difference import Difference
from dedup_assets.invoices.invoice import FIELDS, Invoice, Origin
from dedup_assets.invoices.numbers import bare, misreadings, skeleton
from dedup_assets.invoices.suppliers import nearly_same, normalise_supplier

if TYPE_CHECKING:
    from dedup_assets.settings import Invoices, Supplier

NUMBERING_RESTARTS_DAYS = 300
_SENTENCES = 3
_FIELDS_AGREE = "Supplier, number, date, total, currency and kind agree."


class Verdict(StrEnum):
    SAME = "same"
    """One document."""
    PAY_ONCE = "pay_once"
    """Two documents and one payment: they are one invoice, but one has a remark or an enclosure of its own."""
    REVIEW = "review"
    UNRELATED = "unrelated"


class Comparison(Struct, frozen=True):
    verdict: Verdict
    kind: str = ""
    """The kind of review to open."""
    detail: str = ""
    fields: tuple[str, ...] = ()
    """The fields that differ, or that only one of the two has."""


class Matcher:
    """Compares invoices of one owner, under the user's aliases.

    File each invoice under its `leads`, look a newcomer up by its `probes`, and `compare` it with whatever that finds.
    """

    def __init__(self, settings: "Invoices") -> None:
        self._suppliers = {
            (entry.owner, normalise_supplier(name)): entry
            for entry in settings.suppliers
            for name in (entry.name, *entry.aliases)
        }

    def key(self, owner: str, invoice: Invoice) -> bytes | None:
        """The claim key, for an invoice whose fields are proof. The claim adds the owner."""
        doubted = invoice.stack or invoice.conflicts or invoice.fields_only
        if doubted or not (invoice.complete and invoice.payable):
            return None
        return _digest(self._identity(owner, invoice), 32)

    def leads(self, owner: str, invoice: Invoice) -> set[bytes]:
        return self._keys(owner, invoice, filing=True)

    def probes(self, owner: str, invoice: Invoice) -> set[bytes]:
        """They meet the leads of every invoice that `compare` would not call unrelated."""
        return self._keys(owner, invoice, filing=False)

    def compare(self, owner: str, a: Invoice, b: Invoice) -> Comparison:
        pairs = zip(FIELDS, self._identity(owner, a), self._identity(owner, b), strict=True)
        differing = tuple(field for field, one, other in pairs if one != other)
        doubts = [doubt for x in _readings(a) for y in _readings(b) if (doubt := self._doubt(owner, x, y))]
        if not doubts:
            return Comparison(Verdict.UNRELATED, fields=differing)
        if differing and (a.conflicts or b.conflicts):
            detail = "They may be one invoice, but a page disagrees with its XML or with the given fields."
            return Comparison(Verdict.REVIEW, "page_disagrees", detail, differing)
        if not differing:
            found = _beyond_fields(a, b)
            if grave := [each for each in found if each.review]:
                detail = " ".join(["The fields agree.", *(each.sentence for each in grave[:_SENTENCES])])
                return Comparison(Verdict.REVIEW, grave[0].review or "", detail)
            if self.key(owner, a) and self.key(owner, b):
                detail = " ".join([_FIELDS_AGREE, *(each.sentence for each in found[:_SENTENCES])])
                return Comparison(Verdict.PAY_ONCE if found else Verdict.SAME, detail=detail)
        kind, detail = min(doubts)
        return Comparison(Verdict.REVIEW, "already_paid" if a.fields_only or b.fields_only else kind, detail, differing)

    def differences(self, owner: str, a: Invoice, b: Invoice) -> list[Difference]:
        """How two readings differ: their fields, then what contradicts, then what only one of them says."""
        pairs = zip(FIELDS, self._identity(owner, a), self._identity(owner, b), strict=True)
        fields = [_field_difference(field, a, b) for field, one, other in pairs if one != other]
        return fields + _beyond_fields(a, b)

    def vendor_id(self, owner: str, invoice: Invoice) -> str | None:
        entry = self._entry(owner, invoice)
        return entry.vendor_id if entry else None

    def public(self, owner: str, invoice: Invoice) -> dict[str, Any]:
        """The form in which exports and consumers get an invoice."""
        places = {field: {"page": None, "box": None} | to_builtins(place) for field, place in invoice.places.items()}
        return {field: to_builtins(getattr(invoice, field)) for field in FIELDS} | {
            "vendor_id": self.vendor_id(owner, invoice),
            "unsure": list(invoice.unsure),
            "places": places,
        }

    def _entry(self, owner: str, invoice: Invoice) -> "Supplier | None":
        name = normalise_supplier(invoice.supplier or "")
        return self._suppliers.get((owner, name)) or self._suppliers.get((None, name))

    def _supplier(self, owner: str, invoice: Invoice) -> str | None:
        entry = self._entry(owner, invoice)
        return normalise_supplier(entry.name if entry else invoice.supplier or "") or None

    def _identity(self, owner: str, invoice: Invoice) -> tuple[object, ...]:
        return self._supplier(owner, invoice), *(getattr(invoice, field) for field in FIELDS[1:])

    def _doubt(self, owner: str, a: Invoice, b: Invoice) -> tuple[str, str] | None:
        """Why the two may be one invoice: a review's kind and a sentence. `_keys` has a lead for each case."""
        supplier = self._supplier(owner, a)
        same_supplier = supplier is not None and supplier == self._supplier(owner, b)
        same_sale = _sale(a) is not None and _sale(a) == _sale(b)
        if same_supplier and a.number and a.number == b.number:
            return None if _numbering_restarted(a, b) else _same_number(a, b)
        if same_supplier and same_sale and _may_be_one_number(a, b):
            return "doubtful_number", "Supplier, date and total agree, and a number is missing or may be misread."
        if same_sale and _retyped(a, b) and _may_be_one_supplier(a, b):
            return "doubtful_supplier", "Number, date and total agree, and the supplier is unknown or nearly the same."
        return None

    def _keys(self, owner: str, invoice: Invoice, *, filing: bool) -> set[bytes]:
        keys: list[tuple[object, ...]] = []
        for reading in _readings(invoice):
            supplier, sale = self._supplier(owner, reading), _sale(reading)
            if supplier and reading.number:
                keys.append(("number", supplier, reading.number))
            if sale and reading.number:
                keys.append(("sale", bare(reading.number), *sale))
            if sale and supplier:
                keys += [(*key, supplier, *sale) for key in _number_keys(reading, filing=filing)]
        return {_digest(key, 8) for key in keys}


def _beyond_fields(a: Invoice, b: Invoice) -> list[Difference]:
    from dedup_assets.invoices.comparison.files import beyond_fields

    return beyond_fields(a, b)


def _field_difference(field: str, a: Invoice, b: Invoice) -> Difference:
    one, other = ("unknown" if (value := getattr(each, field)) is None else str(value) for each in (a, b))
    place = a.places.get(field) or b.places.get(field)
    sentence = f"The field {field} is {one} in one and {other} in the other."
    return Difference(sentence, "changed_invoice", place.page if place else None, (one, other))


def _number_keys(invoice: Invoice, *, filing: bool) -> list[tuple[str, ...]]:
    """Keys that meet where one number is doubtful, or scanned and like the other, but never for two exact numbers."""
    own, opposite = ("filed", "sought") if filing else ("sought", "filed")
    keys: list[tuple[str, ...]] = [("any", own)]
    if not (invoice.number and invoice.sure("number")):
        return [*keys, ("any", opposite)]
    keys.append(("like", own, skeleton(invoice.number)))
    if _scanned(invoice):
        keys += [("like", opposite, each) for each in misreadings(invoice.number)]
    return keys


def _readings(invoice: Invoice) -> list[Invoice]:
    """A reminder or the like has none: it quotes an invoice, and must not hold that invoice up."""
    return [each for each in (invoice, invoice.printed) if each and each.payable]


def _sale(invoice: Invoice) -> tuple[object, int] | None:
    """Unsigned, since a credit note is printed with either sign."""
    if invoice.issued_on is None or invoice.total_minor is None:
        return None
    return invoice.issued_on, abs(invoice.total_minor)


def _scanned(invoice: Invoice) -> bool:
    return "number" in invoice.places and invoice.places["number"].origin == Origin.OCR


def _numbering_restarted(a: Invoice, b: Invoice) -> bool:
    if not (a.issued_on and b.issued_on and a.sure("issued_on") and b.sure("issued_on")):
        return False
    return abs((a.issued_on - b.issued_on).days) > NUMBERING_RESTARTS_DAYS


def _same_number(a: Invoice, b: Invoice) -> tuple[str, str]:
    known = [field for field in FIELDS[2:] if None not in (getattr(a, field), getattr(b, field))]
    if changed := [field for field in known if getattr(a, field) != getattr(b, field)]:
        return "changed_invoice", f"Supplier and number agree, but not {', '.join(changed)}."
    return "incomplete_match", "Supplier and number agree, but a field is unknown or was not read with confidence."


def _retyped(a: Invoice, b: Invoice) -> bool:
    return bool(a.number and b.number and bare(a.number) == bare(b.number))


def _may_be_one_number(a: Invoice, b: Invoice) -> bool:
    if not (a.number and b.number and a.sure("number") and b.sure("number")):
        return True
    return (
        _retyped(a, b)
        or (_scanned(a) and skeleton(b.number) in misreadings(a.number))
        or (_scanned(b) and skeleton(a.number) in misreadings(b.number))
    )


def _may_be_one_supplier(a: Invoice, b: Invoice) -> bool:
    if not (a.supplier and b.supplier and a.sure("supplier") and b.sure("supplier")):
        return True
    return nearly_same(a.supplier, b.supplier) or bool(set(a.evidence.accounts) & set(b.evidence.accounts))


def _digest(parts: tuple[object, ...], size: int) -> bytes:
    return blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=size).digest()
