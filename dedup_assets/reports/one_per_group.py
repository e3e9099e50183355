"""Chooses the documents that stand for their groups in a table."""

from collections.abc import Callable, Hashable
from itertools import groupby
from operator import attrgetter

from sqlalchemy import Connection

from dedup_assets.reports.wording import counted
from dedup_assets.stages.unique_documents.rules import readings_of
from dedup_assets.store import views
from dedup_assets.store.views import GroupMember, Selection

_ARRIVAL = attrgetter("day", "id")

RANKINGS: dict[str, Callable[[list[GroupMember]], GroupMember]] = {
    "earliest": lambda members: min(members, key=_ARRIVAL),
    "newest": lambda members: max(members, key=_ARRIVAL),
    "longest": lambda members: min(members, key=lambda each: (-each.length, _ARRIVAL(each))),
}
"""For each choice of what to keep, the function that picks it."""


def left_out(connection: Connection, selection: Selection, keep: str) -> set[int]:
    """The row ids of the documents that another one stands for. That one is selected too, so no group drops out."""
    omitted: set[int] = set()
    for _, group in groupby(views.selected_group_members(connection, selection), attrgetter("principal")):
        by_invoice: dict[Hashable, list[GroupMember]] = {}
        for member in group:
            by_invoice.setdefault(_invoice_key(member), []).append(member)
        for members in by_invoice.values():
            kept = RANKINGS[keep](members)
            omitted.update(each.id for each in members if each is not kept)
    return omitted


def left_out_note(count: int) -> str:
    return f"one per group: {counted(count, 'document')} left out"


def _invoice_key(member: GroupMember) -> Hashable:
    """Only members with one key stand for each other. It is None for those that are no invoices.

    Bills on one template are near-duplicates, yet each is owed. One that is not surely identified stands alone.
    """
    invoice = next(iter(readings_of(member.invoices)), None)
    if invoice is None or (invoice.number is None and not invoice.payable):
        return None
    if all(map(invoice.sure, ("supplier", "number", "kind"))) and not invoice.stack:
        return invoice.supplier, invoice.number, invoice.kind
    return member.id
