"""What a person can decide about documents. Each decision is recorded, can be undone, and reaches consumers.

A decision leaves a mark that judging honours whenever it meets those deliveries, which is why it survives
re-runs, backfills and `reprocess`.
"""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, update

from dedup_assets import ids, invoices
from dedup_assets.actions.lifecycle import catch_up, find_live
from dedup_assets.errors import NotFoundError, UsageError
from dedup_assets.home import Home
from dedup_assets.records import DocumentState, Outcome
from dedup_assets.reports.entities import find_documents
from dedup_assets.stages.unique_documents.queries import load_judged
from dedup_assets.store import documents, views
from dedup_assets.store.decisions import close_pair_review, newest
from dedup_assets.store.deliveries import with_flags
from dedup_assets.store.documents import StoredDocument
from dedup_assets.store.schema.documents import decisions, reviews
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql import bulk

_MARKS = ("flags", "same_as")
"""The columns of a delivery through which a decision lasts."""


class DecisionKind(StrEnum):
    SAME = "same"
    BOTH_STAND = "both_stand"
    SUPERSEDES = "supersedes"
    SPLIT = "split"
    CORRECT = "correct"
    RELEASE = "release"
    DELETE = "delete"


class Decision(Struct, kw_only=True):
    decision_id: int
    kind: DecisionKind
    owner: str | None
    document_ids: list[str]
    fields: dict[str, Any] | None
    """What a correction set."""
    made_by: str
    made_at: datetime
    undone_by: str | None
    undone_at: datetime | None


class _Particulars(Struct, omit_defaults=True):
    """The fields that a decision set, and the values that it overwrote, each followed by its row's id."""

    fields: dict[str, Any] | None = None
    marks: list[tuple[str, int | None, int]] = []
    corrections: list[tuple[str | None, int]] = []
    released: bool | None = None


def same(home: Home, kept: str, copy: str, *, by: str) -> Decision:
    """Merges `copy` into `kept`, as the same document."""
    with home.ledger.write() as connection:
        first, second = _pair(connection, kept, copy)
        (row,) = views.delivery_rows(connection, [second.id])
        made = _record(connection, DecisionKind.SAME, by, first, second.id, marks=[(row.flags, row.same_as, row.id)])
        bulk.update(connection, deliveries, ("same_as",), [(first.id, row.id)])
        documents.mark_for_judging(connection, [second.id])
    return _apply(home, made)


def both_stand(home: Home, one: str, other: str, *, by: str) -> Decision:
    """Records that two documents in a review or a group are both real."""
    with home.ledger.write() as connection:
        first, second = _pair(connection, one, other)
        made = _record(connection, DecisionKind.BOTH_STAND, by, first, second.id)
        close_pair_review(connection, first.owner, {first.id: one, second.id: other}, made)
    return _apply(home, made)


def supersedes(home: Home, newer: str, older: str, *, by: str) -> Decision:
    with home.ledger.write() as connection:
        first, second = _pair(connection, newer, older)
        made = _record(connection, DecisionKind.SUPERSEDES, by, first, second.id)
        documents.end(connection, DocumentState.SUPERSEDED, {second.id: first.id})
        documents.mark_dirty(connection, [first.id])
    return _apply(home, made)


def split(home: Home, delivery_id: str, *, by: str) -> Decision:
    """Makes a delivery that was collapsed wrongly a document of its own, with the other copies of its bytes."""
    with home.ledger.write() as connection:
        if not (key := views.find_delivery_id(connection, delivery_id)):
            raise NotFoundError(f"there is no delivery {delivery_id}")
        (row,) = views.delivery_rows(connection, [key])
        if row.outcome != Outcome.DUPLICATE:
            raise UsageError(f"{delivery_id} is not a duplicate, so there is nothing to split it from")
        (document,) = find_live(connection, row.document_id)
        joined = views.deliveries_of_documents(connection, [document.id])
        moved = [each for each in joined if each.id == key or each.content == row.content != document.content]
        before = [(each.flags, each.same_as, each.id) for each in moved]
        made = _record(connection, DecisionKind.SPLIT, by, document, key, marks=before)
        marks = [(with_flags(each.flags, "split"), None if each.id == key else key, each.id) for each in moved]
        bulk.update(connection, deliveries, _MARKS, marks)
        new_id = views.public_document_ids(connection, [key]).get(key) or ids.document_id(delivery_id)
        close_pair_review(connection, row.owner, {document.id: document.document_id, key: new_id}, made)
        documents.mark_for_judging(connection, [document.id])
    return _apply(home, made)


def correct(home: Home, document_id: str, fields: Mapping[str, Any], *, by: str) -> Decision:
    """Sets invoice fields that were misread. The document is then judged again with them."""
    if not fields:
        raise UsageError(f"name a field to correct: {', '.join(invoices.FIELDS)}")
    with home.ledger.write() as connection:
        (row,) = find_live(connection, document_id)
        joined = load_judged(connection, [row.id])
        for locale in {home.feed_settings(each.origin).locale for each in joined}:
            invoices.override_fields(
                None, fields, origin=invoices.FieldOrigin.REVIEWER, locale=locale
            )  # refuses bad values
        before = list(dict.fromkeys((each.corrections, each.content) for each in joined))
        made = _record(connection, DecisionKind.CORRECT, by, row, fields=dict(fields), corrections=before)
        merged = [(_json(msgspec.json.decode(stored or "{}") | dict(fields)), content) for stored, content in before]
        bulk.update(connection, contents, ("corrections",), merged)
        documents.mark_for_judging(connection, [row.id])
    return _apply(home, made)


def release(home: Home, document_id: str, *, by: str) -> Decision:
    """Accepts a document as it stands: reviews of it alone are closed, and its flags hold it no longer."""
    with home.ledger.write() as connection:
        (row,) = find_live(connection, document_id)
        made = _record(connection, DecisionKind.RELEASE, by, row, released=row.released)
        connection.execute(update(reviews).filter_by(first=row.id, second=None, decision=None).values(decision=made))
        documents.change(connection, ("released",), [(True, row.id)])
    return _apply(home, made)


def delete(home: Home, document_id: str, *, by: str) -> Decision:
    """Soft-deletes a document. This is recorded, and undone, like any other decision."""
    with home.ledger.write() as connection:
        (row,) = find_live(connection, document_id)
        made = _record(connection, DecisionKind.DELETE, by, row)
        documents.end(connection, DocumentState.DELETED, {row.id: None})
    return _apply(home, made)


def undo(home: Home, decision_id: int, *, by: str) -> Decision:
    """Restores what a decision overwrote. Later decisions on the same documents have to be undone first."""
    with home.ledger.write() as connection:
        row = _find(connection, decision_id)
        sides = [side for side in (row.first, row.second) if side]
        if row.undone_at is not None:
            raise UsageError(f"decision {decision_id} has been undone already")
        if (latest := newest(connection, sides, undone_at=None)[0].id) != decision_id:
            raise UsageError(f"undo decision {latest} first: it came later, and concerns the same document")
        before = msgspec.json.decode(row.particulars, type=_Particulars)
        bulk.update(connection, deliveries, _MARKS, before.marks)
        bulk.update(connection, contents, ("corrections",), before.corrections)
        if before.released is not None:
            documents.change(connection, ("released",), [(before.released, row.first)])
        if row.kind == DecisionKind.SUPERSEDES:
            documents.revive_unless_deleted(connection, [row.second])
        if row.kind == DecisionKind.DELETE:
            documents.revive(connection, sides, [DocumentState.DELETED])
        bulk.update(connection, decisions, ("undone_by", "undone_at"), [(by, time.time(), decision_id)])
        # Judging the documents again opens those of its reviews that are still called for.
        connection.execute(reviews.delete().filter_by(decision=decision_id))
        documents.mark_for_judging(connection, [each.document for each in views.delivery_rows(connection, sides)])
    return _apply(home, decision_id)


def decision(home: Home, decision_id: int) -> Decision:
    with home.ledger.read() as connection:
        return _as_decisions(connection, [_find(connection, decision_id)])[0]


def history(
    home: Home, *, owner: str | None = None, document_ids: Sequence[str] | None = None, limit: int | None = None
) -> list[Decision]:
    """Returns decisions, the newest first."""
    with home.ledger.read() as connection:
        about = None if document_ids is None else [row.id for row in find_documents(connection, document_ids)]
        return _as_decisions(connection, newest(connection, about, limit, **{} if owner is None else {"owner": owner}))


def _apply(home: Home, decision_id: int) -> Decision:
    catch_up(home)
    return decision(home, decision_id)


def _pair(connection: Connection, one: str, other: str) -> tuple[StoredDocument, StoredDocument]:
    first, second = find_live(connection, one, other)
    if first.id == second.id:
        raise UsageError("name two different documents")
    if first.owner != second.owner:
        raise UsageError(f"{one} and {other} have different owners")
    return first, second


def _record(
    connection: Connection, kind: DecisionKind, by: str, first: StoredDocument, second: int | None = None, **kept: Any
) -> int:
    """Logs a decision on one document or two, with the `_Particulars` in `kept`, and returns its id."""
    (made,) = bulk.allocate_ids(connection, decisions, 1)
    row = made, first.owner, kind, first.id, second, _json(_Particulars(**kept)), by, time.time(), None, None
    bulk.insert(connection, decisions, decisions.c.keys(), [row])
    return made


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _find(connection: Connection, decision_id: int) -> Any:
    if not (found := newest(connection, id=decision_id)):
        raise NotFoundError(f"there is no decision {decision_id}")
    return found[0]


def _as_decisions(connection: Connection, rows: Sequence[Any]) -> list[Decision]:
    names = views.public_document_ids(connection, {side for row in rows for side in (row.first, row.second) if side})
    return [
        Decision(
            decision_id=row.id,
            kind=DecisionKind(row.kind),
            owner=row.owner or None,
            document_ids=[names[side] for side in (row.first, row.second) if side in names],
            fields=msgspec.json.decode(row.particulars).get("fields"),
            made_by=row.made_by,
            made_at=datetime.fromtimestamp(row.made_at, UTC),
            undone_by=row.undone_by,
            undone_at=datetime.fromtimestamp(row.undone_at, UTC) if row.undone_at else None,
        )
        for row in rows
    ]
