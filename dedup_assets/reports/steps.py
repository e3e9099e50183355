"""A delivery's way through the stages, a sentence for each."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets.formats import type_name
from dedup_assets.proofs import REASONS
from dedup_assets.records import INVOICE_COPY, PURGED, SAME_BYTES, Outcome, State
from dedup_assets.reports.queries import finding
from dedup_assets.reports.views import Document, reviews_of
from dedup_assets.stages.unique_documents import invoice_copies
from dedup_assets.store import reviews

_CHANGES_SHOWN = 8
_WAITING = "Not yet: the next run does it."


class Step(Struct):
    stage: str
    text: str


def fate(row: Any, document: Document | None) -> str:
    """One sentence on a row of `store.views.delivery_rows`."""
    if row.reason == PURGED:
        return "It has been purged."
    if document is None:
        return {
            Outcome.PENDING: "It is recorded, and waits for a run.",
            Outcome.UNPACKED: "It was unpacked, and each of its parts is a delivery.",
            Outcome.SKIPPED: f"It was skipped ({row.reason}). {row.detail}",
            Outcome.FAILED: f"It could not be fetched: {row.detail}",
        }.get(row.outcome, "Its document is gone.")
    said = f"It is {document.document_id}"
    if row.outcome == Outcome.DUPLICATE:
        said = f"It is a duplicate of {document.document_id}, by {REASONS[row.reason]}"
    return said + _standing(document)


def _standing(document: Document) -> str:
    if document.state == State.LIVE:
        return f", and is held from payables ({', '.join(document.held)})." if document.held else "."
    heir = f" by {document.successor_id}" if document.successor_id else ""
    return f", which was {document.state}{heir}."


def steps(connection: Connection, row: Any, document: Document | None) -> list[Step]:
    """They end where the delivery stopped, or is waiting."""
    if row.reason == PURGED:
        return []
    made = list(_intake(connection, row, document))
    if document:
        made += _loading(connection, row, document)
    return made


def _intake(connection: Connection, row: Any, document: Document | None) -> Iterator[Step]:
    within = f", inside {row.parent_id}" if row.parent_id else ""
    flags = f" Flags: {row.flags.replace(' ', ', ')}." if row.flags else ""
    gone = "" if row.current else " Its mirror holds it no longer."
    owner = row.owner or "an unknown owner"
    listed = f"Listed by {row.feed} as {row.source_id}{within}, for {owner}, on {row.day}.{flags}{gone}"
    yield Step("deliveries", listed)
    if row.outcome == Outcome.SKIPPED:
        yield Step("fetched_files" if row.attempts else "deliveries", fate(row, None))
    elif row.outcome == Outcome.FAILED:
        yield Step("fetched_files", f"Attempt {row.attempts} failed: {row.detail.rstrip('.')}. {_retry(row.retry_at)}")
    elif row.content is None:
        yield Step("fetched_files", _WAITING)
    else:
        yield Step("fetched_files", f"{row.size:,} bytes, with the SHA-256 {row.sha256.hex()}.")
        yield from _reading(row, finding.content_row(connection, row.content), document)


def _retry(at: float | None) -> str:
    if at is None:
        return "It has been given up; `retry` revives it."
    return f"The first run after {datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC tries again."


def _reading(row: Any, content: Any, document: Document | None) -> Iterator[Step]:
    if content.reader is None:
        yield Step("extracted_structure", _WAITING)
        return
    if row.reason == SAME_BYTES:
        yield Step("extracted_structure", "Not needed: these bytes had been read.")
    else:
        counts = [f"{name}: {count:,}" for name in ("pages", "members") if (count := getattr(content, name))]
        facts = [f"Type: {type_name(content.media_type)}", *counts, *content.flags.split()]
        yield Step("extracted_structure", " ".join(filter(None, ["; ".join(facts) + ".", content.problem, row.detail])))
        if row.outcome != Outcome.UNPACKED and content.normaliser:
            proof = "" if content.text_hash else " Being empty, junk, partial or read by OCR, the text proves nothing."
            yield Step("normalised_text", f"{content.length:,} characters.{proof}")
    yield Step("unique_documents", _judgement(row, document))


def _judgement(row: Any, document: Document | None) -> str:
    if document is None:
        return fate(row, None)
    if row.outcome == Outcome.DUPLICATE:
        first = next((each for each in document.sources if each.outcome == Outcome.NEW), document.sources[0])
        return f"A duplicate, by {REASONS[row.reason]}, of {first.location}, which came on {first.day}."
    if exempt := sorted({"forced", "split", "no_owner", "unchecked"}.intersection(document.flags)):
        return f"A document of its own, and compared with no other ({', '.join(exempt)})."
    if INVOICE_COPY in document.flags:
        return "New: another document had its invoice, but one of the two has a remark or an enclosure of its own."
    return "New: no live document of this owner had its bytes, its text or its invoice."


def _loading(connection: Connection, row: Any, document: Document) -> Iterator[Step]:
    for review in reviews_of(connection, reviews.open_on(connection, [row.document])):
        others = [each for each in review.document_ids if each != document.document_id]
        yield Step("unique_documents", f"In review{''.join(f' with {each}' for each in others)}: {review.detail}")
    if INVOICE_COPY in document.held and document.state == State.LIVE:
        paid = invoice_copies.paid_through(connection, row.document) or "a document that has ended since"
        yield Step("unique_documents", f"Not paid: it is the same invoice as {paid}. Releasing it pays it too.")
    if row.outcome == Outcome.NEW and document.state == State.LIVE:
        marked = len(document.text) - len(document.body)
        yield Step("boilerplate", f"{marked:,} characters are boilerplate." if marked else "None.")
        yield Step("near_duplicate_groups", _group(document))
    changes = finding.latest_changes(connection, row.document, _CHANGES_SHOWN)
    told = ", ".join(f"{change.kind} (cursor {change.cursor})" for change in changes)
    unsent = "Adopted as a baseline, so not handed on." if "baseline" in document.flags else "No change is written."
    yield Step("loaded_documents", f"Changes of {document.document_id}: {told}." if told else unsent)


def _group(document: Document) -> str:
    if document.group_id is None:
        return "In no group."
    if document.principal:
        return f"The principal of {document.group_id}."
    return f"In {document.group_id}: {document.similarity or 0:.1%} like its principal, {document.principal_id}."
