"""Reads the log of decisions, and refuses a decision that was made on a state that has changed since."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import NoReturn

from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.errors import NotFoundError, OvertakenError, UsageError
from dedup_assets.home import Home
from dedup_assets.records import DocumentState
from dedup_assets.reports.entities import find_documents
from dedup_assets.reports.wording import utc_time
from dedup_assets.store import documents, reviews, views
from dedup_assets.store.decisions import DecisionKind, StoredDecision, find_review, newest
from dedup_assets.store.documents import StoredDocument
from dedup_assets.store.publishing import outbox

_STATE = re.compile(r"([0-9]{1,18})-([0-9]{1,9})-[0-9a-f]{8}")
"""One document in a `seen`: its row id, how often it has been decided on or had that undone, and a digest."""
_DEEDS: dict[str, str] = {
    DecisionKind.SAME: "merged {1} into {0}",
    DecisionKind.BOTH_STAND: "let both {0} and {1} stand",
    DecisionKind.SUPERSEDES: "let {0} supersede {1}",
    DecisionKind.SPLIT: "split {1} off {0}",
    DecisionKind.SPLIT_PAGES: "split {0} into parts",
    DecisionKind.CORRECT: "corrected {0}",
    DecisionKind.RELEASE: "released {0}",
    DecisionKind.REJECT: "rejected {0}",
    DecisionKind.DELETE: "deleted {0}",
}


class Decision(Struct, kw_only=True):
    decision_id: int
    kind: DecisionKind
    owner: str | None
    document_ids: list[str]
    fields: dict[str, str | int | float | None] | None
    """What a correction set, or the `pages` of a stack's parts."""
    made_by: str
    made_at: datetime
    undone_by: str | None
    undone_at: datetime | None


def decision(home: Home, decision_id: int) -> Decision:
    with home.ledger.read() as connection:
        return _as_decisions(connection, [find_decision(connection, decision_id)])[0]


def history(
    home: Home, *, owner: str | None = None, document_ids: Sequence[str] | None = None, limit: int | None = None
) -> list[Decision]:
    """Returns decisions, the newest first."""
    with home.ledger.read() as connection:
        about = None if document_ids is None else [row.id for row in find_documents(connection, document_ids)]
        return _as_decisions(connection, newest(connection, about, limit, **{} if owner is None else {"owner": owner}))


def find_decision(connection: Connection, decision_id: int) -> StoredDecision:
    if not (found := newest(connection, id=decision_id)):
        raise NotFoundError(f"there is no decision {decision_id}")
    return found[0]


def seen(home: Home, *document_ids: str) -> str:
    """Returns a token for these documents as they are now. A decision that is given it fails once they have changed."""
    with home.ledger.read() as connection:
        return state_token(connection, find_documents(connection, document_ids))


def state_token(connection: Connection, rows: Sequence[StoredDocument | views.DocumentRow]) -> str:
    """Covers what a person decides on: fields, holds, reviews and earlier decisions. Further copies do not count."""
    states = []
    for row in rows:
        in_review = sorted(review.review_id for review in reviews.open_of_documents(connection, [row.id]))
        held = outbox.parse(row.published or "{}").held
        digest = ids.digest(row.state, row.flags, (row.invoices or b"").hex(), *held, *in_review)
        states.append(f"{row.id}-{_count_events(newest(connection, [row.id]))}-{digest[:8]}")
    return ".".join(states)


def require_seen(
    connection: Connection,
    document_ids: Sequence[str],
    kind: DecisionKind,
    by: str,
    token: str | None,
    fields: Collection[str] = (),
) -> None:
    """Raises OvertakenError unless the documents are as the token says. Call it in the transaction that decides.

    Without a token it raises if someone else has answered the same question. `fields` are those of a correction.
    """
    rows = find_documents(connection, document_ids)
    if token is None:
        if answers := [each for each in _answers(connection, rows, kind, fields) if each.made_by != by]:
            _overtaken(connection, rows, describe(connection, answers[0]))
        return
    states = {int(found[1]): found for part in token.split(".")[:2] if (found := _STATE.fullmatch(part))}
    owners = {row.owner for row in rows}
    shown = [row for row in documents.rows(connection, states).values() if row.owner in owners]
    if not {row.id for row in rows} <= {row.id for row in shown}:
        raise UsageError(f"{token[:80]!r} is no state of {' and '.join(document_ids)}")
    for row in shown:
        if _count_events(log := newest(connection, [row.id])) > int(states[row.id][2]):
            latest = max(log, key=lambda made: made.undone_at or made.made_at)
            _overtaken(connection, rows, describe(connection, latest))
    for row in shown:
        if state_token(connection, [row]) != states[row.id][0]:
            _overtaken(connection, rows, f"{row.document_id} has other fields, holds or reviews by now")


def require_latest(connection: Connection, made: StoredDecision, concerned: Collection[int]) -> None:
    """Raises if a later decision on one of these documents stands, as that has to be undone first."""
    if later := [each for each in newest(connection, concerned, undone_at=None) if each.id > made.id]:
        raise UsageError(f"undo decision {later[0].id} first: {describe(connection, later[0])}")


def describe(connection: Connection, made: StoredDecision) -> str:
    """Says who decided what and when, or who took it back."""
    names = views.public_document_ids(connection, made.documents)
    deed = _DEEDS[made.kind].format(*(names.get(side, "a copy") for side in made.documents))
    if made.undone_at:
        return f"at {utc_time(made.undone_at)}, {made.undone_by} undid decision {made.id}, where {made.made_by} {deed}"
    return f"at {utc_time(made.made_at)}, {made.made_by} {deed} (decision {made.id})"


def _answers(
    connection: Connection, rows: list[StoredDocument], kind: DecisionKind, fields: Collection[str]
) -> list[StoredDecision]:
    """Returns the standing decisions that one of this kind would repeat, overwrite or overrule."""
    named = {row.id for row in rows}
    standing = newest(connection, named, undone_at=None)
    if len(named) == 2:
        review = find_review(connection, ids.review_id(*(row.document_id for row in rows)))
        since = review.opened_at if review and review.decision is None else 0
        return [each for each in standing if set(each.documents) <= named and (each.second or each.made_at >= since)]
    if kind == DecisionKind.CORRECT:
        return [each for each in standing if not set(fields).isdisjoint(each.details().fields or ())]
    rival = {DecisionKind.RELEASE, DecisionKind.REJECT}
    # A release answers only the holds that there were.
    (row,) = rows
    is_open = row.state == DocumentState.LIVE and not row.dirty and outbox.parse(row.published or "{}").held
    return [each for each in standing if kind in rival and each.kind in rival and not is_open]


def _count_events(log: list[StoredDecision]) -> int:
    return len(log) + sum(each.undone_at is not None for each in log)


def _overtaken(connection: Connection, rows: list[StoredDocument], event: str) -> NoReturn:
    raise OvertakenError(f"nothing was recorded: {event}", state_token(connection, rows))


def _as_decisions(connection: Connection, rows: Sequence[StoredDecision]) -> list[Decision]:
    names = views.public_document_ids(connection, {side for row in rows for side in row.documents})
    return [
        Decision(
            decision_id=row.id,
            kind=DecisionKind(row.kind),
            owner=row.owner or None,
            document_ids=[names[side] for side in row.documents if side in names],
            fields=row.details().fields,
            made_by=row.made_by,
            made_at=datetime.fromtimestamp(row.made_at, UTC),
            undone_by=row.undone_by,
            undone_at=datetime.fromtimestamp(row.undone_at, UTC) if row.undone_at else None,
        )
        for row in rows
    ]
