"""Live documents as the judge holds them in memory, with the rules for collapsing, paying and reviewing invoices."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import msgspec
from msgspec import Struct

from dedup_assets import ids
from dedup_assets.invoices import Invoice, Verdict
from dedup_assets.records import INVOICE_COPY, NO_OWNER
from dedup_assets.stages.unique_documents.queries import Case
from dedup_assets.stages.unique_documents.rules import Rules, exempt, readings_of
from dedup_assets.store.claims import Key
from dedup_assets.store.reviews import Review

MOST_RELATED = 20
"""An invoice is compared with this many of the newest under each lead, so a crowd does not cost all pairs."""
_MOST_READINGS = 20
_INVOICE_FLAGS = {"stack", "incomplete"}


class Holding(Struct):
    id: int
    document_id: str
    owner: str
    flags: set[str]
    readings: list[Invoice]
    """Distinct, with the best first."""
    released: bool = False
    """A person has let it go to payables, whatever its flags."""

    @classmethod
    def stored(cls, row: Any) -> Self:
        flags, readings = set(row.flags.split()), readings_of(row.invoices)
        return cls(row.id, row.document_id, row.owner, flags, readings, row.released)

    @classmethod
    def founded(cls, case: Case, document_id: str, *, checked: bool) -> Self:
        flags = {*case.flags.split(), *case.content_flags.split()}
        flags.update(["no_owner"] * (case.owner == NO_OWNER), ["unchecked"] * (not checked))
        return cls(case.id, document_id, case.owner, flags, [])

    @property
    def is_copy(self) -> bool:
        """Its invoice is paid through another document."""
        return INVOICE_COPY in self.flags

    @property
    def is_compared(self) -> bool:
        return "unchecked" not in self.flags and not exempt(self.owner, self.spelled_flags())

    def keys(self, rules: Rules) -> set[Key]:
        return {key for reading in self.readings if (key := rules.invoice_key(self.owner, reading))}

    def spelled_flags(self) -> str:
        return " ".join(sorted(self.flags))

    def packed_readings(self) -> bytes | None:
        return msgspec.msgpack.encode(self.readings) if self.readings else None

    def add(self, reading: Invoice, rules: Rules) -> bool:
        """False if the reading says nothing new."""
        if reading in self.readings or len(self.readings) == _MOST_READINGS:
            return False
        self.readings.append(reading)
        self.readings.sort(key=lambda each: rules.invoice_key(self.owner, each) is None)
        best = self.readings[0]
        self.flags -= _INVOICE_FLAGS
        if best.stack:
            self.flags.add("stack")
        elif best.payable and not best.fields_only and rules.invoice_key(self.owner, best) is None:
            self.flags.add("incomplete")
        return True

    def disagrees_with(self, reading: Invoice, rules: Rules) -> bool:
        """Whether this, one of its readings, stands alone against another that is complete."""
        key, keys = (
            rules.invoice_key(self.owner, reading),
            [rules.invoice_key(self.owner, own) for own in self.readings],
        )
        return key is not None and keys.count(key) == 1 and len(set(keys) - {None}) > 1

    def verdicts(self, reading: Invoice, rules: Rules) -> set[Verdict]:
        """How those of its readings that have the same key compare with this one."""
        key = rules.invoice_key(self.owner, reading)
        equal = (own for own in self.readings if key and rules.invoice_key(self.owner, own) == key)
        return {rules.matcher.compare(self.owner, own, reading).verdict for own in equal}


def same_invoice(reading: Invoice, related: Iterable[Holding], rules: Rules) -> Holding | None:
    """The one document whose fields are equal, and which says neither more nor less."""
    same = [
        each
        for each in related
        if each.verdicts(reading, rules) == {Verdict.SAME} and not exempt(each.owner, each.spelled_flags())
    ]
    return same[0] if len(same) == 1 else None


def same_payment(holding: Holding, reading: Invoice, related: Iterable[Holding], rules: Rules) -> list[Holding]:
    """The documents that are the invoice of this new reading, although they are other documents."""
    if not (rules.same_invoice and holding.is_compared):
        return []
    verdicts = ((other, other.verdicts(reading, rules)) for other in related if other.is_compared)
    return [other for other, found in verdicts if found and found <= {Verdict.SAME, Verdict.PAY_ONCE}]


def doubts(holding: Holding, reading: Invoice, related: Iterable[Holding], rules: Rules) -> Iterator[Review]:
    """The reviews that a document's new reading calls for."""
    for other in related:
        comparisons = [rules.matcher.compare(holding.owner, theirs, reading) for theirs in other.readings]
        comparisons.sort(key=lambda each: each.verdict != Verdict.REVIEW)
        if found := next((each for each in comparisons if each.verdict != Verdict.UNRELATED), None):
            yield review(found.kind or "equal_fields", found.detail, holding, other)


def review(kind: str, detail: str, holding: Holding, other: Holding | None = None) -> Review:
    """Two documents have at most one review, whatever the reason."""
    if other is None:
        return Review(ids.review_id(holding.document_id, kind), holding.owner, kind, holding.id, None, detail)
    first, second = sorted((holding.id, other.id))
    return Review(ids.review_id(holding.document_id, other.document_id), holding.owner, kind, first, second, detail)
