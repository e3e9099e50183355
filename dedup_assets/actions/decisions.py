"""What a person can decide about documents. Each decision is recorded, can be undone, and reaches consumers.

A decision leaves a mark that judging honours whenever it meets those deliveries, which is why it survives
re-runs, backfills and `reprocess`. `seen` is the token of the state on which it was made: see `decision_log.seen`.
"""

from collections.abc import Collection
from datetime import date

from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.actions import stacks
from dedup_assets.actions.decision_log import (
    Decision,
    decision,
    describe,
    find_decision,
    history,
    require_latest,
    require_seen,
)
from dedup_assets.actions.lifecycle import catch_up, find_live
from dedup_assets.errors import NotFoundError, UsageError
from dedup_assets.home import Home
from dedup_assets.invoices.corrections import Typed, checked_corrections, merged_corrections
from dedup_assets.records import DocumentState, Outcome
from dedup_assets.reports.entities import best_invoice
from dedup_assets.stages.unique_documents import withdrawn
from dedup_assets.stages.unique_documents.inheritance import inherit_marks
from dedup_assets.stages.unique_documents.queries import load_judged
from dedup_assets.store import decisions as log
from dedup_assets.store import documents, reviews, views
from dedup_assets.store.decisions import DecisionKind, Particulars, StoredDecision
from dedup_assets.store.deliveries import assign, with_flags
from dedup_assets.store.documents import StoredDocument
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.sql import bulk

__all__ = ["both_stand", "correct", "delete", "history", "reject", "release", "same", "split", "supersedes", "undo"]

_MARKS = ("flags", "same_as")
"""The columns of a delivery that say which document a person has put it in."""
_ENDS = {
    DecisionKind.SUPERSEDES: DocumentState.SUPERSEDED,
    DecisionKind.REJECT: DocumentState.REJECTED,
    DecisionKind.DELETE: DocumentState.DELETED,
}


def same(home: Home, kept: str, copy: str, *, by: str, seen: str | None = None) -> Decision:
    """Merges `copy` into `kept`, as the same document."""
    with home.ledger.write() as connection:
        first, second = _pair(connection, kept, copy, DecisionKind.SAME, by, seen)
        (row,) = views.delivery_rows(connection, [second.id])
        before = Particulars(marks=[(row.flags, row.same_as, row.id)])
        made = log.record(connection, DecisionKind.SAME, by, first, second.id, before)
        assign(connection, [row.id], same_as=first.id)
        documents.mark_for_judging(connection, [second.id])
    return _apply(home, made)


def both_stand(home: Home, one: str, other: str, *, by: str, seen: str | None = None) -> Decision:
    """Records that two documents in a review or a group are both real."""
    with home.ledger.write() as connection:
        first, second = _pair(connection, one, other, DecisionKind.BOTH_STAND, by, seen)
        made = log.record(connection, DecisionKind.BOTH_STAND, by, first, second.id)
        log.close_pair_review(connection, first.owner, {first.id: one, second.id: other}, made)
    return _apply(home, made)


def supersedes(
    home: Home, newer: str, older: str, *, by: str, seen: str | None = None, may_return: bool = False
) -> Decision:
    """Ends `older` in favour of `newer`. If it comes again it is known as superseded, or with `may_return` is new."""
    with home.ledger.write() as connection:
        first, second = _pair(connection, newer, older, DecisionKind.SUPERSEDES, by, seen)
        made = log.record(connection, DecisionKind.SUPERSEDES, by, first, second.id)
        log.close_pair_review(connection, first.owner, {first.id: newer, second.id: older}, made)
        _close_pair_reviews(connection, second, made)
        end = documents.end if may_return else documents.withdraw
        end(connection, DocumentState.SUPERSEDED, {second.id: first.id})
    return _apply(home, made)


def reject(home: Home, document_id: str, *, by: str, seen: str | None = None) -> Decision:
    """Ends a document that is not to be paid. If its file or its invoice comes again, that is not paid either."""
    with home.ledger.write() as connection:
        row = _one(connection, document_id, DecisionKind.REJECT, by, seen)
        made = log.record(connection, DecisionKind.REJECT, by, row)
        _close_pair_reviews(connection, row, made)
        documents.withdraw(connection, DocumentState.REJECTED, {row.id: None})
    return _apply(home, made)


def split(home: Home, delivery_id: str, *, by: str, seen: str | None = None) -> Decision:
    """Makes a delivery that was collapsed wrongly a document of its own, with the other copies of its bytes."""
    with home.ledger.write() as connection:
        if not (key := views.find_delivery_id(connection, delivery_id)):
            raise NotFoundError(f"there is no delivery {delivery_id}")
        (row,) = views.delivery_rows(connection, [key])
        if row.outcome != Outcome.DUPLICATE:
            splits = log.newest(connection, second=key, kind=DecisionKind.SPLIT, undone_at=None)
            why = describe(connection, splits[0]) if splits else "so there is nothing to split it from"
            raise UsageError(f"{delivery_id} is not a duplicate: {why}")
        document = _one(connection, row.document_id, DecisionKind.SPLIT, by, seen)
        other_bytes = row.content != document.content
        joined = views.deliveries_of_documents(connection, [document.id])
        moved = [each for each in joined if each.id == key or (other_bytes and each.content == row.content)]
        earlier_id = views.public_document_ids(connection, [key]).get(key)
        # What was corrected on another file says nothing of this one.
        uncorrected = moved if other_bytes and not earlier_id else []
        before = Particulars(
            marks=[(each.flags, each.same_as, each.id) for each in moved],
            corrections=[(each.corrections, each.id) for each in uncorrected],
        )
        made = log.record(connection, DecisionKind.SPLIT, by, document, key, before)
        marks = [(with_flags(each.flags, "split"), None if each.id == key else key, each.id) for each in moved]
        bulk.update(connection, deliveries, _MARKS, marks)
        assign(connection, [each.id for each in uncorrected], corrections=None)
        assign(connection, [key], keeps_bytes=other_bytes)
        pair = {document.id: document.document_id, key: earlier_id or ids.document_id(delivery_id)}
        log.close_pair_review(connection, row.owner, pair, made)
        documents.mark_for_judging(connection, [document.id])
    return _apply(home, made)


def correct(home: Home, document_id: str, fields: Typed, *, by: str, seen: str | None = None) -> Decision:
    """Sets invoice fields that were misread, and judges the document again. Raises FieldError at a bad value."""
    with home.ledger.write() as connection:
        row = _one(connection, document_id, DecisionKind.CORRECT, by, seen, fields)
        joined = sorted(load_judged(connection, [row.id]), key=lambda each: each.id != row.id)
        locale = home.feed_settings(joined[0].origin).locale
        days = date.fromisoformat(row.day), home.settings.today()
        checked = checked_corrections(best_invoice(row.invoices), fields, locale, days)
        before = Particulars(fields=dict(fields), corrections=[(each.corrections, each.id) for each in joined])
        made = log.record(connection, DecisionKind.CORRECT, by, row, None, before)
        inherit_marks(connection, joined)
        merged = [(merged_corrections(each.corrections, checked), each.id) for each in joined]
        bulk.update(connection, deliveries, ("corrections",), merged)
        documents.mark_for_judging(connection, [row.id])
    return _apply(home, made)


def release(home: Home, document_id: str, *, by: str, seen: str | None = None) -> Decision:
    """Accepts a document as it stands: reviews of it alone are closed, and its flags hold it no longer."""
    with home.ledger.write() as connection:
        row = _one(connection, document_id, DecisionKind.RELEASE, by, seen)
        made = log.record(connection, DecisionKind.RELEASE, by, row, None, Particulars(released=row.released))
        alone = [review for review in reviews.open_of_documents(connection, [row.id]) if review.second is None]
        log.close_reviews(connection, alone, made)
        documents.change(connection, ("released",), [(True, row.id)])
    return _apply(home, made)


def delete(home: Home, document_id: str, *, by: str, seen: str | None = None) -> Decision:
    """Soft-deletes a document. Unlike a rejected one, it is a new document if it comes again."""
    with home.ledger.write() as connection:
        row = _one(connection, document_id, DecisionKind.DELETE, by, seen)
        made = log.record(connection, DecisionKind.DELETE, by, row)
        documents.end(connection, DocumentState.DELETED, {row.id: None})
    return _apply(home, made)


def undo(home: Home, decision_id: int, *, by: str) -> Decision:
    """Restores what a decision overwrote. Later decisions on the same documents have to be undone first."""
    with home.ledger.write() as connection:
        made = find_decision(connection, decision_id)
        if made.undone_at is not None:
            raise UsageError(f"it has been undone already: {describe(connection, made)}")
        require_latest(connection, made, made.documents)
        if made.kind == DecisionKind.SPLIT_PAGES:
            stacks.rejoin(home, connection, made)
        _put_back(connection, made)
        log.mark_undone(connection, decision_id, by)
        now = views.delivery_rows(connection, made.documents)
        documents.mark_for_judging(connection, [each.document for each in now])
    undone = _apply(home, decision_id)
    with home.ledger.write() as connection:
        log.restore_queue_order(connection, made)
    return undone


def _close_pair_reviews(connection: Connection, ending: StoredDocument, decision_id: int) -> None:
    """Ending a document answers whether it is another. Reviews of it alone lapse: closed, they would count as a yes."""
    pairs = [review for review in reviews.open_of_documents(connection, [ending.id]) if review.second]
    log.close_reviews(connection, pairs, decision_id)


def _put_back(connection: Connection, made: StoredDecision) -> None:
    before = made.details()
    bulk.update(connection, deliveries, _MARKS, before.marks)
    bulk.update(connection, deliveries, ("corrections",), before.corrections)
    if before.released is not None:
        documents.change(connection, ("released",), [(before.released, made.first)])
    if made.kind == DecisionKind.SPLIT:
        assign(connection, made.documents[1:], keeps_bytes=False)
    if state := _ENDS.get(DecisionKind(made.kind)):
        withdrawn.reopen(connection, made.documents[-1])
        documents.revive(connection, made.documents[-1:], [state])


def _apply(home: Home, decision_id: int) -> Decision:
    catch_up(home)
    return decision(home, decision_id)


def _one(
    connection: Connection,
    document_id: str,
    kind: DecisionKind,
    by: str,
    seen: str | None,
    fields: Collection[str] = (),
) -> StoredDocument:
    require_seen(connection, [document_id], kind, by, seen, fields)
    return find_live(connection, document_id)[0]


def _pair(
    connection: Connection, one: str, other: str, kind: DecisionKind, by: str, seen: str | None
) -> tuple[StoredDocument, StoredDocument]:
    if one == other:
        raise UsageError("name two different documents")
    require_seen(connection, [one, other], kind, by, seen)
    first, second = find_live(connection, one, other)
    # Only the companies of a group share a review, and neither may take the place of the other's document.
    both_may_stand = kind == DecisionKind.BOTH_STAND and log.find_review(connection, ids.review_id(one, other))
    if first.owner != second.owner and not both_may_stand:
        raise UsageError(f"{one} and {other} have different owners")
    several = [row.document_id for row in (first, second) if "stack" in row.flags.split() and not row.released]
    if len(several) == 1 and kind != DecisionKind.BOTH_STAND:
        raise UsageError(f"{several[0]} holds further invoices, which would never be paid: split it into parts first")
    return first, second
