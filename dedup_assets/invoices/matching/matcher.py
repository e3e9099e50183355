"""The `same_invoice` proof, and the score that sends a pair of invoices to a person instead."""

from enum import StrEnum
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from xxhash import xxh3_64_digest

from dedup_assets.invoices.invoice import FIELDS, Discrepancy, Invoice, RelationKind
from dedup_assets.invoices.matching.blocking import blocking_keys, neighbour_keys
from dedup_assets.invoices.matching.master import load_master
from dedup_assets.invoices.matching.relations import is_receipt_for, stated_relations
from dedup_assets.invoices.matching.suspicion import spelled_fields, suspect
from dedup_assets.invoices.matching.traits import Traits, traits_of
from dedup_assets.invoices.record import public_record
from dedup_assets.invoices.suppliers import normalise_supplier

if TYPE_CHECKING:
    from dedup_assets.settings import InvoiceSettings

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
    points: int = 0
    """The score of the agreeing evidence, by which reviews can be ranked."""
    unless_in_run: bool = False
    """No review is due if each of the two has a neighbour: see `InvoiceMatcher.neighbour_keys`."""


class InvoiceMatcher:
    """Compares invoices of one owner, or of one company group, under the user's vendor master.

    Index each invoice under its `index_keys`, look a newcomer up by its `lookup_keys`, and `compare` what that finds.
    """

    def __init__(self, settings: "InvoiceSettings") -> None:
        self.master = load_master(settings)

    def key(self, owner: str, invoice: Invoice) -> bytes | None:
        """The claim key, for an invoice whose fields are proof. The claim adds the owner."""
        doubted = invoice.stack or invoice.conflicts or invoice.fields_only
        if doubted or not (invoice.complete and invoice.payable):
            return None
        identity = "\0".join(map(str, self._identity(owner, invoice)))
        return blake2b(identity.encode(errors="replace"), digest_size=32).digest()

    def index_keys(self, owner: str, invoice: Invoice) -> set[bytes]:
        """The keys under which the invoice is indexed."""
        return {_digest(key) for each in self._readings(owner, invoice) for key in blocking_keys(each, indexing=True)}

    def lookup_keys(self, owner: str, invoice: Invoice) -> set[bytes]:
        """The keys to look up. They meet the index keys of every invoice that `compare` or `relations` connects."""
        return {_digest(key) for each in self._readings(owner, invoice) for key in blocking_keys(each, indexing=False)}

    def neighbour_keys(self, owner: str, invoice: Invoice) -> set[bytes]:
        """If an invoice is indexed under one of these, this one is part of a run of equal bills, numbered in sequence.

        Such a run, a bill for each site or phone, is bound to have numbers like 1012 and 1021. Rent that is
        numbered by the month has each number again a year later.
        """
        return set(map(_digest, neighbour_keys(self.traits(owner, invoice))))

    def compare(self, owner: str, a: Invoice, b: Invoice, owner_of_b: str | None = None) -> MatchResult:
        """Decides whether the two are one invoice, need a review or are unrelated. Two owners' are never one."""
        owner_of_b = owner_of_b or owner
        ours, theirs = self._readings(owner, a), self._readings(owner_of_b, b)
        differing = self._differing(owner, a, b)
        suspicions = [found for x in ours for y in theirs if (found := suspect(x, y))]
        if not suspicions:
            return MatchResult(MatchVerdict.UNRELATED, fields=differing)
        points, kind, detail, unless_in_run = max(suspicions)
        if owner != owner_of_b:
            kind, detail = "other_company", f"They came to two companies of one group. {detail}"
        elif differing and (a.conflicts or b.conflicts):
            kind = "page_disagrees"
            detail = "They may be one invoice, but a page disagrees with its XML or with the given fields."
        elif not differing and (result := self._compare_files(owner, a, b, points)):
            if result.verdict != MatchVerdict.REVIEW or a.receipt == b.receipt:
                return result
            kind, detail = result.kind, result.detail
        elif a.fields_only or b.fields_only:
            kind = "already_paid"
        if is_receipt_for(ours[0], theirs[0]) or is_receipt_for(theirs[0], ours[0]):
            return MatchResult(MatchVerdict.UNRELATED, fields=differing)
        return MatchResult(MatchVerdict.REVIEW, kind, detail, differing, points, unless_in_run)

    def relations(self, owner: str, source: Invoice, target: Invoice) -> set[RelationKind]:
        """What `source` does to `target`."""
        if not (source.references or source.receipt):
            return set()
        ours, theirs = self.traits(owner, source), self.traits(owner, target)
        return stated_relations(ours, theirs) | ({RelationKind.SETTLES} if is_receipt_for(ours, theirs) else set())

    def differences(self, owner: str, a: Invoice, b: Invoice) -> list[Discrepancy]:
        """How two readings differ: their fields, then what contradicts, then what only one of them says."""
        return [_field_discrepancy(field, a, b) for field in self._differing(owner, a, b)] + _beyond_fields(a, b)

    def to_record(self, owner: str, invoice: Invoice) -> dict[str, Any]:
        """The form in which exports and consumers get an invoice."""
        entry = self.master.find(owner, invoice)
        return public_record(invoice, (entry.vendor_id if entry else None) or invoice.vendor_id)

    def traits(self, owner: str, invoice: Invoice) -> Traits:
        return traits_of(invoice, self.master, owner)

    def _readings(self, owner: str, invoice: Invoice) -> list[Traits]:
        """The invoice, and its page if that disagrees with it."""
        return [self.traits(owner, each) for each in (invoice, invoice.printed) if each]

    def _compare_files(self, owner: str, a: Invoice, b: Invoice, points: int) -> MatchResult | None:
        """Decides on two invoices with equal fields by all else that they say. None if the fields are no proof."""
        found = _beyond_fields(a, b)
        if reviews := [each for each in found if each.review]:
            detail = " ".join(["The fields agree.", *(each.sentence for each in reviews[:_SENTENCES])])
            return MatchResult(MatchVerdict.REVIEW, reviews[0].review or "", detail, points=points)
        if not (self.key(owner, a) and self.key(owner, b)):
            return None
        detail = " ".join([_FIELDS_AGREE, *(each.sentence for each in found[:_SENTENCES])])
        return MatchResult(MatchVerdict.PAY_ONCE if found else MatchVerdict.SAME, detail=detail, points=points)

    def _identity(self, owner: str, invoice: Invoice) -> tuple[object, ...]:
        """The six fields. Only a name or an alias proves the supplier: firms share tax ids and accounts."""
        entry = self.master.named(owner, invoice.supplier)
        supplier = normalise_supplier(entry.name if entry else invoice.supplier or "") or None
        return supplier, *(getattr(invoice, field) for field in FIELDS[1:])

    def _differing(self, owner: str, a: Invoice, b: Invoice) -> tuple[str, ...]:
        pairs = zip(FIELDS, self._identity(owner, a), self._identity(owner, b), strict=True)
        return tuple(field for field, one, other in pairs if one != other)


def _beyond_fields(a: Invoice, b: Invoice) -> list[Discrepancy]:
    from dedup_assets.invoices.comparison.files import compare_files

    return compare_files(a, b)


def _field_discrepancy(field: str, a: Invoice, b: Invoice) -> Discrepancy:
    (name, one), (_, other) = (list(spelled_fields(each))[FIELDS.index(field)] for each in (a, b))
    one, other = one or "unknown", other or "unknown"
    place = a.places.get(field) or b.places.get(field)
    sentence = f"The {name} is {one} in one and {other} in the other."
    return Discrepancy(sentence, "changed_invoice", place.page if place else None, (one, other))


def _digest(key: str) -> bytes:
    return xxh3_64_digest(key.encode(errors="replace"))
