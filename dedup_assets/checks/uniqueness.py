"""No two live documents share a key, but for the exemptions: forced, split, ownerless, unchecked, or under review.

A copy that is kept for its remark or enclosure shares its invoice, and is not paid.
"""

from collections.abc import Iterable

from sqlalchemy import Connection

from dedup_assets.checks import queries
from dedup_assets.checks.finding import Finding
from dedup_assets.checks.queries import InvoiceDocument
from dedup_assets.home import Home
from dedup_assets.records import INVOICE_COPY, RECEIPT, Scope
from dedup_assets.stages.unique_documents.rules import MatchRules, decode_invoices, is_exempt
from dedup_assets.store import claims, reviews, views
from dedup_assets.store.claims import ClaimKey

_MOST_RELATED = 5


def unique_bytes(home: Home, scope: Scope) -> Finding:
    """No two live documents of one owner have the same bytes."""
    with home.ledger.read() as connection:
        return _finding(connection, queries.sharing_bytes(connection, scope), "bytes")


def unique_text(home: Home, scope: Scope) -> Finding:
    """No two live documents of one owner have files that are proved to be copies, by their text or their look."""
    rules = MatchRules(home.settings)
    with home.ledger.read() as connection:
        clusters = queries.sharing_variant(connection, scope, rules.version, rules.normaliser)
        return _finding(connection, clusters, "text")


def unique_invoices(home: Home, scope: Scope) -> Finding:
    """No two live documents of one owner are the same invoice, unless a review joins them or only one is paid."""
    rules = MatchRules(home.settings)
    if not rules.same_invoice:
        return Finding("proofs.same_invoice is off")
    with home.ledger.read() as connection:
        rows = queries.invoices_in(connection, scope, rules.version)
        holders = _by_key(rows, rules)
        if scope != Scope():
            others = _related(connection, rows, holders, rules) - {row.id for row in rows}
            for key, ids in _by_key(queries.invoices_at(connection, others, rules.version), rules).items():
                holders.get(key, set()).update(ids)
        clusters = [ids for ids in holders.values() if len(ids) > 1]
        return _finding(connection, clusters, "invoice fields", open_reviews_excuse=True)


def _by_key(rows: Iterable[InvoiceDocument], rules: MatchRules) -> dict[ClaimKey, set[int]]:
    found: dict[ClaimKey, set[int]] = {}
    for row in rows:
        excused = is_exempt(row.owner, row.flags) or not {INVOICE_COPY, RECEIPT}.isdisjoint(row.flags.split())
        for reading in () if excused else decode_invoices(row.invoices):
            if key := rules.invoice_key(row.owner, reading):
                found.setdefault(key, set()).add(row.id)
    return found


def _related(
    connection: Connection, rows: list[InvoiceDocument], keys: Iterable[ClaimKey], rules: MatchRules
) -> set[int]:
    """Documents of other days that may have these keys, by two indexes, either of which may be the broken one."""
    probes = {
        probe for row in rows for each in decode_invoices(row.invoices) for probe in rules.lookup_keys(row.owner, each)
    }
    filed = claims.invoices_with_keys(connection, probes, _MOST_RELATED)
    return set(claims.holders(connection, list(keys)).values()).union(*filed.values())


def _finding(connection: Connection, clusters: list[set[int]], what: str, open_reviews_excuse: bool = False) -> Finding:
    linked = _UnionFind()
    for review in reviews.of_documents(connection, set().union(*clusters)):
        if review.second and (open_reviews_excuse or review.decision is not None):
            linked.join(review.first, review.second)
    offenders = set().union(*(cluster for cluster in clusters if len({linked.root(each) for each in cluster}) > 1))
    return Finding.of(
        sorted(views.public_document_ids(connection, offenders).values()),
        f"live documents share their {what} with another of the same owner",
        f"no two live documents share their {what}",
    )


class _UnionFind:
    """Which documents are joined by a chain of reviews."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def root(self, document: int) -> int:
        while (parent := self._parents.get(document, document)) != document:
            self._parents[document] = self._parents.get(parent, parent)
            document = parent
        return document

    def join(self, one: int, other: int) -> None:
        self._parents[self.root(one)] = self.root(other)
