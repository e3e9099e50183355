"""What a person can decide about documents. Each decision is recorded, can be undone, and reaches consumers.

A decision leaves a mark that the judge honours whenever it meets those deliveries, which is why it survives
re-runs, backfills and `reprocess`.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets import ids, invoices
from dedup_assets.actions.lifecycle import catch_up, require_live
from dedup_assets.actions.queries import decisions
from dedup_assets.errors import NotFoundError, UsageError
from dedup_assets.home import Home
from dedup_assets.records import Outcome, State
from dedup_assets.reports.views import find_documents
from dedup_assets.stages.unique_documents import queries as judging
from dedup_assets.store import documents, reviews, views
from dedup_assets.store.deliveries import with_flag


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


def same(home: Home, kept: str, copy: str, *, by: str) -> Decision:
    """`copy` is the same document as `kept`, and is merged into it."""
    with _deciding(home) as connection:
        first, second = _pair(connection, kept, copy)
        (founder,) = views.delivery_rows(connection, [second.id])
        before = {"marks": [(founder.flags, founder.same_as, founder.id)]}
        made = _record(connection, DecisionKind.SAME, [first, second], before, by)
        decisions.save_marks(connection, [(founder.flags, first.id, founder.id)])
        documents.reopen(connection, [second.id])
    return decision(home, made)


def both_stand(home: Home, one: str, other: str, *, by: str) -> Decision:
    """Two documents in a review or a group are both real."""
    with _deciding(home) as connection:
        first, second = _pair(connection, one, other)
        made = _record(connection, DecisionKind.BOTH_STAND, [first, second], {}, by)
        _close_review(connection, first.owner, {first.id: one, second.id: other}, made)
    return decision(home, made)


def supersedes(home: Home, newer: str, older: str, *, by: str) -> Decision:
    with _deciding(home) as connection:
        first, second = _pair(connection, newer, older)
        made = _record(connection, DecisionKind.SUPERSEDES, [first, second], {}, by)
        documents.end(connection, State.SUPERSEDED, {second.id: first.id})
        documents.touch(connection, [first.id])
    return decision(home, made)


def split(home: Home, delivery_id: str, *, by: str) -> Decision:
    """A delivery that was collapsed wrongly becomes a document of its own, with the later copies of its bytes."""
    with _deciding(home) as connection:
        found = views.delivery_rows(connection, [views.delivery_named(connection, delivery_id) or 0])
        if not found:
            raise NotFoundError(f"there is no delivery {delivery_id}")
        (row,) = found
        if row.outcome != Outcome.DUPLICATE:
            raise UsageError(f"{delivery_id} is not a duplicate, so there is nothing to split it from")
        (holder,) = require_live(find_documents(connection, [row.document_id]))
        copies = [
            each
            for each in views.delivery_rows_of(connection, [holder.id])
            if each.content == row.content != holder.content and each.id != row.id
        ]
        before = {"marks": [(each.flags, each.same_as, each.id) for each in (row, *copies)]}
        made = decisions.record(connection, DecisionKind.SPLIT, row.owner, [holder.id, row.id], before, by)
        marks = [(with_flag(each.flags, "split"), row.id, each.id) for each in copies]
        decisions.save_marks(connection, [(with_flag(row.flags, "split"), None, row.id), *marks])
        name = views.document_names(connection, [row.id]).get(row.id) or ids.document_id(delivery_id)
        _close_review(connection, row.owner, {holder.id: holder.document_id, row.id: name}, made)
        documents.reopen(connection, [holder.id])
    return decision(home, made)


def correct(home: Home, document_id: str, fields: Mapping[str, Any], *, by: str) -> Decision:
    """Sets invoice fields that were misread. The document is then judged again with them."""
    if not fields:
        raise UsageError(f"name a field to correct: {', '.join(invoices.FIELDS)}")
    with _deciding(home) as connection:
        (row,) = require_live(find_documents(connection, [document_id]))
        cases = judging.cases_of(connection, [row.id])
        for locale in {home.feed_settings(case.origin).locale for case in cases}:
            invoices.with_fields(None, fields, origin=invoices.Origin.REVIEWER, locale=locale)  # refuses bad values
        earlier = {case.content: case.corrections for case in cases}
        before = {"fields": dict(fields), "corrections": [(stored, content) for content, stored in earlier.items()]}
        made = _record(connection, DecisionKind.CORRECT, [row], before, by)
        merged = [(msgspec.json.decode(stored or "{}") | dict(fields), content) for content, stored in earlier.items()]
        decisions.save_corrections(
            connection, [(msgspec.json.encode(new).decode(), content) for new, content in merged]
        )
        documents.reopen(connection, [row.id])
    return decision(home, made)


def release(home: Home, document_id: str, *, by: str) -> Decision:
    """A document is right as it stands: reviews of it alone are closed, and its flags hold it no longer."""
    with _deciding(home) as connection:
        (row,) = require_live(find_documents(connection, [document_id]))
        made = _record(connection, DecisionKind.RELEASE, [row], {"released": row.released}, by)
        alone = [reviews.Review(*each[:6]) for each in reviews.open_on(connection, [row.id]) if each.second is None]
        decisions.close_reviews(connection, alone, made)
        decisions.save_released(connection, row.id, True)
    return decision(home, made)


def delete(home: Home, document_id: str, *, by: str) -> Decision:
    """A soft delete that is recorded, and undone, like any other decision."""
    with _deciding(home) as connection:
        (row,) = require_live(find_documents(connection, [document_id]))
        made = _record(connection, DecisionKind.DELETE, [row], {}, by)
        documents.end(connection, State.DELETED, {row.id: None})
    return decision(home, made)


def undo(home: Home, decision_id: int, *, by: str) -> Decision:
    """Later decisions on the same documents build on it, so they have to be undone first."""
    with _deciding(home) as connection:
        row = _find(connection, decision_id)
        sides = [side for side in (row.first, row.second) if side]
        if row.undone_at is not None:
            raise UsageError(f"decision {decision_id} has been undone already")
        standing = (each for each in decisions.newest(connection, about=sides) if each.undone_at is None)
        if (latest := next(standing).id) != decision_id:
            raise UsageError(f"undo decision {latest} first: it came later, and concerns the same document")
        before = msgspec.json.decode(row.particulars)
        decisions.save_marks(connection, before.get("marks", []))
        decisions.save_corrections(connection, before.get("corrections", []))
        if "released" in before:
            decisions.save_released(connection, row.first, before["released"])
        if row.kind == DecisionKind.SUPERSEDES:
            documents.revive_unless_deleted(connection, [row.second])
        if row.kind == DecisionKind.DELETE and documents.rows(connection, sides)[row.first].state == State.DELETED:
            documents.revive(connection, sides)
        decisions.mark_undone(connection, decision_id, by)
        documents.reopen(connection, set(filter(None, judging.documents_of(connection, sides).values())))
    return decision(home, decision_id)


def decision(home: Home, decision_id: int) -> Decision:
    with home.ledger.read() as connection:
        return _public(connection, [_find(connection, decision_id)])[0]


def history(
    home: Home, *, owner: str | None = None, document_ids: Sequence[str] | None = None, limit: int | None = None
) -> list[Decision]:
    """The newest first."""
    with home.ledger.read() as connection:
        about = None if document_ids is None else [row.id for row in find_documents(connection, document_ids)]
        return _public(connection, decisions.newest(connection, owner, about, limit))


@contextmanager
def _deciding(home: Home) -> Iterator[Connection]:
    """One transaction, after which the decision is carried out."""
    with home.ledger.write() as connection:
        yield connection
    catch_up(home)


def _pair(connection: Connection, one: str, other: str) -> list[Any]:
    first, second = require_live(find_documents(connection, [one, other]))
    if first.id == second.id:
        raise UsageError("name two different documents")
    if first.owner != second.owner:
        raise UsageError(f"{one} and {other} have different owners")
    return [first, second]


def _record(connection: Connection, kind: DecisionKind, rows: list[Any], before: dict[str, Any], by: str) -> int:
    return decisions.record(connection, kind, rows[0].owner, [row.id for row in rows], before, by)


def _close_review(connection: Connection, owner: str, pair: dict[int, str], made: int) -> None:
    closed = reviews.Review(ids.review_id(*pair.values()), owner, "decided", min(pair), max(pair), "")
    decisions.close_reviews(connection, [closed], made)
    documents.touch(connection, pair)


def _find(connection: Connection, decision_id: int) -> Any:
    if row := decisions.find(connection, decision_id):
        return row
    raise NotFoundError(f"there is no decision {decision_id}")


def _public(connection: Connection, rows: Sequence[Any]) -> list[Decision]:
    names = views.document_names(connection, {side for row in rows for side in (row.first, row.second) if side})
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
