"""Two files are one document if six sure fields agree, and all else on them agrees or is a known stamp.

It has no leads among files. A manifest or a reviewer may give a delivery other fields than its file has, so the judge
compares deliveries, by the same `Matcher`.
"""

from collections.abc import Iterator

from dedup_assets.invoices import Matcher, Verdict
from dedup_assets.proofs.base import Difference, File, Proof


class SameInvoice(Proof):
    name = "same_invoice"
    version = "1"

    def differences(self, first: File, second: File) -> Iterator[Difference] | None:
        if first.invoice is None or second.invoice is None or first.suppliers is None:
            return None
        matcher, pair = Matcher(first.suppliers), (first.owner, first.invoice, second.invoice)
        comparison = matcher.compare(*pair)
        if comparison.verdict == Verdict.SAME:
            return iter(())
        found = [
            Difference(each.sentence, f"page {each.page}" if each.page else "") for each in matcher.differences(*pair)
        ]
        return iter(found or [Difference(comparison.detail or "They ask for no payment.")])
