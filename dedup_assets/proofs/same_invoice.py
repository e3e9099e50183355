"""Two files are one document if six sure fields agree, and all else on them agrees or is a known stamp.

It has no blocking keys. A manifest or a reviewer may give a delivery other fields than its file has, so the judge
compares deliveries, by the same `InvoiceMatcher`.
"""

from collections.abc import Iterator

from dedup_assets.invoices import InvoiceMatcher, MatchVerdict
from dedup_assets.proofs.base import ComparedFile, FileDifference, Proof


class SameInvoice(Proof):
    name = "same_invoice"
    version = "1"

    def differences(self, first: ComparedFile, second: ComparedFile) -> Iterator[FileDifference] | None:
        if first.invoice is None or second.invoice is None or first.suppliers is None:
            return None
        matcher, pair = InvoiceMatcher(first.suppliers), (first.owner, first.invoice, second.invoice)
        comparison = matcher.compare(*pair)
        if comparison.verdict == MatchVerdict.SAME:
            return iter(())
        found = [
            FileDifference(each.sentence, f"page {each.page}" if each.page else "")
            for each in matcher.differences(*pair)
        ]
        return iter(found or [FileDifference(comparison.detail or "They ask for no payment.")])
