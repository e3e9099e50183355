"""Gathers the invoices that the matcher connects into sets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from dedup_assets.invoices import InvoiceMatcher, MatchVerdict
from dedup_assets.invoices.matching import MatchResult
from dedup_assets.reports.audit.queries import StoredInvoice

_NEAREST = 20
"""An invoice is compared with this many under each key, the nearest in total and date, so a large block is linear."""


class Link(NamedTuple):
    first: StoredInvoice
    second: StoredInvoice
    result: MatchResult


class LinkedSet(NamedTuple):
    invoices: list[StoredInvoice]
    """In order of arrival."""
    links: list[Link]
    """Just enough to connect them."""


def find_links(matcher: InvoiceMatcher, invoices: list[StoredInvoice]) -> Iterator[Link]:
    """Yields the pairs that may be one obligation, among the invoices of one owner or company group."""
    index: defaultdict[bytes, list[StoredInvoice]] = defaultdict(list)
    in_doubt: list[Link] = []
    for invoice in sorted(invoices, key=_total_and_date):
        blocks = (index[key][-_NEAREST:] for key in matcher.lookup_keys(invoice.owner, invoice.fields) if key in index)
        for other in sorted({each for block in blocks for each in block}, key=lambda each: each.id):
            result = matcher.compare(other.owner, other.fields, invoice.fields, invoice.owner)
            if result.unless_in_run:
                in_doubt.append(Link(other, invoice, result))
            elif result.verdict != MatchVerdict.UNRELATED:
                yield Link(other, invoice, result)
        for key in matcher.index_keys(invoice.owner, invoice.fields):
            index[key].append(invoice)
    for link in in_doubt:
        if any(index.keys().isdisjoint(matcher.neighbour_keys(each.owner, each.fields)) for each in link[:2]):
            yield link


def gather(links: Iterable[Link]) -> list[LinkedSet]:
    """Joins linked invoices, by the strongest links first."""
    set_of: dict[StoredInvoice, LinkedSet] = {}
    for link in sorted(links, key=lambda each: -each.result.points):
        sides = (set_of.setdefault(each, LinkedSet([each], [])) for each in (link.first, link.second))
        smaller, larger = sorted(sides, key=lambda each: len(each.invoices))
        if smaller is not larger:
            larger.invoices.extend(smaller.invoices)
            larger.links.extend([*smaller.links, link])
            set_of.update(dict.fromkeys(smaller.invoices, larger))
    distinct = {id(each): each for each in set_of.values()}.values()
    return [LinkedSet(sorted(each.invoices, key=lambda invoice: invoice.id), each.links) for each in distinct]


def _total_and_date(invoice: StoredInvoice) -> tuple[int, date, int]:
    return abs(invoice.fields.total_minor or 0), invoice.fields.issued_on or date.min, invoice.id
