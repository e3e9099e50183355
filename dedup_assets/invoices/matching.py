"""The `same_invoice` proof, and the rules that send a pair of invoices to a person instead."""

from enum import StrEnum
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from dedup_assets.invoices.invoice import FIELDS, Discrepancy, FieldOrigin, Invoice
from dedup_assets.invoices.numbers import loose_key, misreadings, skeleton
from dedup_assets.invoices.record import public_record
from dedup_assets.invoices.suppliers import nearly_same, normalise_supplier

if TYPE_CHECKING:
    from dedup_assets.settings import InvoiceSettings, Supplier

NUMBERING_RESTARTS_DAYS = 300
_Doubt = tuple[str, str]
"""The kind of a review, and its detail."""
_SENTENCES = 3
_FIELDS_AGREE = "Supplier, number, date, total, currency and kind agree."


class MatchVerdict(StrEnum):
    SAME = "same"
    """One document."""
    PAY_ONCE = "pay_once"
    """Two documents and one payment: they are one invoice, but one has a remark or an enclosure of its own."""
    REVIEW = "review"
    UNRELATED = "unrelated"


class MatchResult(Struct, frozen=True):
    verdict: MatchVerdict
    kind: str = ""
    """The kind of review to open."""
    detail: str = ""
    fields: tuple[str, ...] = ()
    """The fields that differ, or that only one of the two has."""


class InvoiceMatcher:
    """Compares invoices of one owner, under the user's aliases.

    Index each invoice under its `index_keys`, look a newcomer up by its `lookup_keys`, and `compare` what that finds.
    """

    def __init__(self, settings: "InvoiceSettings") -> None:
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

    def index_keys(self, owner: str, invoice: Invoice) -> set[bytes]:
        """The keys under which the invoice is indexed."""
        return {_digest(key, 8) for each in _readings(invoice) for key in self._keys(owner, each, indexing=True)}

    def lookup_keys(self, owner: str, invoice: Invoice) -> set[bytes]:
        """The keys to look up. They meet the index keys of every invoice that `compare` would not call unrelated."""
        return {_digest(key, 8) for each in _readings(invoice) for key in self._keys(owner, each, indexing=False)}

    def compare(self, owner: str, a: Invoice, b: Invoice) -> MatchResult:
        """Decides whether the two are one invoice, need a review or are unrelated."""
        differing = self._differing(owner, a, b)
        doubts = [doubt for x in _readings(a) for y in _readings(b) if (doubt := self._doubt(owner, x, y))]
        if not doubts:
            return MatchResult(MatchVerdict.UNRELATED, fields=differing)
        if differing and (a.conflicts or b.conflicts):
            detail = "They may be one invoice, but a page disagrees with its XML or with the given fields."
            return MatchResult(MatchVerdict.REVIEW, "page_disagrees", detail, differing)
        if not differing:
            found = _beyond_fields(a, b)
            if reviews := [each for each in found if each.review]:
                detail = " ".join(["The fields agree.", *(each.sentence for each in reviews[:_SENTENCES])])
                return MatchResult(MatchVerdict.REVIEW, reviews[0].review or "", detail)
            if self.key(owner, a) and self.key(owner, b):
                detail = " ".join([_FIELDS_AGREE, *(each.sentence for each in found[:_SENTENCES])])
                return MatchResult(MatchVerdict.PAY_ONCE if found else MatchVerdict.SAME, detail=detail)
        kind, detail = min(doubts)
        return MatchResult(
            MatchVerdict.REVIEW, "already_paid" if a.fields_only or b.fields_only else kind, detail, differing
        )

    def differences(self, owner: str, a: Invoice, b: Invoice) -> list[Discrepancy]:
        """How two readings differ: their fields, then what contradicts, then what only one of them says."""
        return [_field_discrepancy(field, a, b) for field in self._differing(owner, a, b)] + _beyond_fields(a, b)

    def to_record(self, owner: str, invoice: Invoice) -> dict[str, Any]:
        """The form in which exports and consumers get an invoice."""
        entry = self._entry(owner, invoice)
        return public_record(invoice, (entry.vendor_id if entry else None) or invoice.vendor_id)

    def _entry(self, owner: str, invoice: Invoice) -> "Supplier | None":
        name = normalise_supplier(invoice.supplier or "")
        return self._suppliers.get((owner, name)) or self._suppliers.get((None, name))

    def _supplier(self, owner: str, invoice: Invoice) -> str | None:
        entry = self._entry(owner, invoice)
        return normalise_supplier(entry.name if entry else invoice.supplier or "") or None

    def _identity(self, owner: str, invoice: Invoice) -> tuple[object, ...]:
        return self._supplier(owner, invoice), *(getattr(invoice, field) for field in FIELDS[1:])

    def _differing(self, owner: str, a: Invoice, b: Invoice) -> tuple[str, ...]:
        pairs = zip(FIELDS, self._identity(owner, a), self._identity(owner, b), strict=True)
        return tuple(field for field, one, other in pairs if one != other)

    def _doubt(self, owner: str, a: Invoice, b: Invoice) -> _Doubt | None:
        """Why the two may be one invoice, by the blocking keys that they share."""
        shared = {rule for rule, *_ in self._keys(owner, a, indexing=True) & self._keys(owner, b, indexing=False)}
        if "number" in shared:
            return _same_number(a, b)
        supplier = self._supplier(owner, a)
        if shared and supplier and supplier == self._supplier(owner, b):
            return "doubtful_number", "Supplier, date and total agree, and a number is missing or may be misread."
        if shared and _may_be_one_supplier(a, b):
            return "doubtful_supplier", "Number, date and total agree, and the supplier is unknown or nearly the same."
        return None

    def _keys(self, owner: str, invoice: Invoice, *, indexing: bool) -> set[tuple[object, ...]]:
        """The blocking keys of one reading. Each starts with the name of its rule."""
        supplier = self._supplier(owner, invoice)
        keys: set[tuple[object, ...]] = {("number", supplier, invoice.number)} if supplier and invoice.number else set()
        if invoice.issued_on and invoice.total_minor is not None:
            sale = invoice.issued_on, abs(invoice.total_minor)  # A credit note is printed with either sign.
            if invoice.number:
                keys.add(("sale", loose_key(invoice.number), *sale))
            if supplier:
                keys.update((*key, supplier, *sale) for key in _number_keys(invoice, indexing=indexing))
        return keys


def _beyond_fields(a: Invoice, b: Invoice) -> list[Discrepancy]:
    from dedup_assets.invoices.comparison.files import compare_files

    return compare_files(a, b)


def _field_discrepancy(field: str, a: Invoice, b: Invoice) -> Discrepancy:
    one, other = ("unknown" if (value := getattr(each, field)) is None else str(value) for each in (a, b))
    place = a.places.get(field) or b.places.get(field)
    sentence = f"The field {field} is {one} in one and {other} in the other."
    return Discrepancy(sentence, "changed_invoice", place.page if place else None, (one, other))


def _number_keys(invoice: Invoice, *, indexing: bool) -> list[tuple[str, ...]]:
    """Keys that meet where one number is doubtful, or scanned and like the other, but never for two exact numbers."""
    own, opposite = ("filed", "sought") if indexing else ("sought", "filed")
    keys: list[tuple[str, ...]] = [("any", own)]
    if not (invoice.number and invoice.sure("number")):
        return [*keys, ("any", opposite)]
    keys.append(("like", own, skeleton(invoice.number)))
    if "number" in invoice.places and invoice.places["number"].origin == FieldOrigin.OCR:
        keys += [("like", opposite, each) for each in misreadings(invoice.number)]
    return keys


def _readings(invoice: Invoice) -> list[Invoice]:
    """The invoice and its conflicting page, if payable. A reminder must not hold up the invoice that it quotes."""
    return [each for each in (invoice, invoice.printed) if each and each.payable]


def _same_number(a: Invoice, b: Invoice) -> _Doubt | None:
    """The doubt about two invoices with one supplier and number. There is none if the numbering has restarted."""
    days = [each.issued_on for each in (a, b) if each.issued_on and each.sure("issued_on")]
    if days and (max(days) - min(days)).days > NUMBERING_RESTARTS_DAYS:
        return None
    known = [field for field in FIELDS[2:] if field in a.known and field in b.known]
    if changed := [field for field in known if getattr(a, field) != getattr(b, field)]:
        return "changed_invoice", f"Supplier and number agree, but not {', '.join(changed)}."
    return "incomplete_match", "Supplier and number agree, but a field is unknown or was not read with confidence."


def _may_be_one_supplier(a: Invoice, b: Invoice) -> bool:
    if not (a.supplier and b.supplier and a.sure("supplier") and b.sure("supplier")):
        return True
    return nearly_same(a.supplier, b.supplier) or bool(set(a.evidence.accounts) & set(b.evidence.accounts))


def _digest(parts: tuple[object, ...], size: int) -> bytes:
    return blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=size).digest()
