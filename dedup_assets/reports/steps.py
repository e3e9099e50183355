"""A delivery's way through the stages, a sentence for each."""

from collections.abc import Iterator

from msgspec import Struct
from sqlalchemy import Connection, select

from dedup_assets.formats import type_name
from dedup_assets.invoices.invoice import NotOwed
from dedup_assets.invoices.learning.learned import Learned
from dedup_assets.invoices.notices.signs import SENTENCES
from dedup_assets.proofs import REASONS
from dedup_assets.records import INVOICE_COPY, POSSIBLE_BILL, PURGED, RECEIPT, SAME_BYTES, DocumentState, Outcome
from dedup_assets.reports.entities import Document
from dedup_assets.reports.queries.relations import relations_by_document
from dedup_assets.reports.wording import HOLDS, utc_time
from dedup_assets.stages.unique_documents import invoice_copies
from dedup_assets.store import reviews
from dedup_assets.store.relations import CONTAINS
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.monitoring import check_failures
from dedup_assets.store.schema.outbox import changes
from dedup_assets.store.views import JoinedDelivery, document_rows, public_document_ids

EXEMPT_FLAGS = {"forced", "split", "no_owner", "unchecked"}
"""A document with one of these is compared with no other."""

_CHANGES_SHOWN = 8
_RELATIONS_SHOWN = 20
_RELATED_BY = {CONTAINS: "near_duplicate_groups", "replies_to": "boilerplate"}
_WAITING = "Not yet: the next run does it."


class StageStep(Struct):
    stage: str
    text: str


def describe_outcome(row: JoinedDelivery, document: Document | None) -> str:
    """Says in one sentence what became of a delivery."""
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
    if document.state == DocumentState.LIVE:
        return f"{said}, and is held from payables ({', '.join(document.held)})." if document.held else f"{said}."
    heir = f" by {document.successor_id}" if document.successor_id else ""
    return f"{said}, which was {document.state}{heir}."


def stage_steps(connection: Connection, row: JoinedDelivery, document: Document | None) -> list[StageStep]:
    """Lists what each stage did with a delivery, up to where it stopped or is waiting."""
    if row.reason == PURGED:
        return []
    return [*_intake(connection, row, document), *(_loading(connection, row, document) if document else ())]


def _intake(connection: Connection, row: JoinedDelivery, document: Document | None) -> Iterator[StageStep]:
    within = f", inside {row.parent_id}" if row.parent_id else ""
    flags = f" Flags: {row.flags.replace(' ', ', ')}." if row.flags else ""
    gone = "" if row.current else " Its mirror holds it no longer."
    owner = row.owner or "an unknown owner"
    listed = f"Listed by {row.feed} as {row.source_id}{within}, for {owner}, on {row.day}.{flags}{gone}"
    yield StageStep("deliveries", listed)
    if row.outcome == Outcome.SKIPPED:
        yield StageStep("fetched_files" if row.attempts else "deliveries", describe_outcome(row, None))
    elif row.outcome == Outcome.FAILED:
        retry = "It has been given up; `retry` revives it."
        if row.retry_at is not None:
            retry = f"The first run after {utc_time(row.retry_at)} tries again."
        yield StageStep("fetched_files", f"Attempt {row.attempts} failed: {row.detail.rstrip('.')}. {retry}")
    elif row.content is None:
        yield StageStep("fetched_files", _WAITING)
    else:
        yield StageStep("fetched_files", f"{row.size:,} bytes, with the SHA-256 {row.sha256.hex()}.")
        yield from _reading(connection, row, document)


def _reading(connection: Connection, row: JoinedDelivery, document: Document | None) -> Iterator[StageStep]:
    content = connection.execute(select(contents).filter_by(id=row.content)).one()
    if content.reader is None:
        yield StageStep("extracted_structure", _WAITING)
        return
    if row.reason == SAME_BYTES:
        yield StageStep("extracted_structure", "Not needed: these bytes had been read.")
    else:
        counts = [f"{name}: {count:,}" for name in ("pages", "members") if (count := getattr(content, name))]
        facts = [f"Type: {type_name(content.media_type)}", *counts, *content.flags.split()]
        sentences = filter(None, ["; ".join(facts) + ".", content.problem, row.detail])
        yield StageStep("extracted_structure", " ".join(sentences))
        if row.outcome != Outcome.UNPACKED and content.normaliser:
            proof = "" if content.text_hash else " Being empty, junk, partial or read by OCR, the text proves nothing."
            yield StageStep("normalised_text", f"{content.length:,} characters.{proof}")
    yield from (StageStep("unique_documents", each) for each in _lessons(connection, row))
    yield StageStep("unique_documents", _judgement(row, document))


def _lessons(connection: Connection, row: JoinedDelivery) -> Iterator[str]:
    if stored := connection.scalar(select(deliveries.c.learned).filter_by(id=row.id)):
        learned = Learned.decode(stored)
        teachers = ", ".join(public_document_ids(connection, learned.teachers).values())
        if learned.places:
            yield f"Learned from {teachers}: {', '.join(learned.places)}."
        if learned.doubted:
            yield f"Unsure, since {teachers} had to be corrected in it: {', '.join(learned.doubted)}."


def _judgement(row: JoinedDelivery, document: Document | None) -> str:
    if document is None:
        return describe_outcome(row, None)
    if row.outcome == Outcome.DUPLICATE:
        first = next((each for each in document.sources if each.outcome == Outcome.NEW), document.sources[0])
        return f"A duplicate, by {REASONS[row.reason]}, of {first.location}, which came on {first.day}."
    if exempt := sorted(EXEMPT_FLAGS.intersection(document.flags)):
        return f"A document of its own, and compared with no other ({', '.join(exempt)})."
    if INVOICE_COPY in document.flags:
        return "New: another document had its invoice, but one of the two has a remark or an enclosure of its own."
    return "New: no live document of this owner had its bytes, its text or its invoice."


def _loading(connection: Connection, row: JoinedDelivery, document: Document) -> Iterator[StageStep]:
    for review in reviews.open_of_documents(connection, [row.document]):
        others = public_document_ids(connection, review.documents - {row.document}).values()
        yield StageStep("unique_documents", f"In review{''.join(f' with {each}' for each in others)}: {review.detail}")
    yield from _relations(connection, row.document)
    if RECEIPT in document.flags:
        yield StageStep("unique_documents", "No payable: it is the receipt for an invoice that came before it.")
    if INVOICE_COPY in document.held and document.state == DocumentState.LIVE:
        paid = invoice_copies.find_paid_document(connection, row.document) or "a document that has ended since"
        yield StageStep("unique_documents", f"Not paid: it is the same invoice as {paid}. Releasing it pays it too.")
    for check in connection.scalars(select(check_failures.c.name).filter_by(document=row.document, rejected=True)):
        yield StageStep("unique_documents", f"Held back by the check {check}: see `dedup-assets check`.")
    if row.outcome == Outcome.NEW and document.state == DocumentState.LIVE:
        marked = len(document.text) - len(document.body)
        yield StageStep("boilerplate", f"{marked:,} characters are boilerplate." if marked else "None.")
        yield StageStep("near_duplicate_groups", _group(document))
    if document.state == DocumentState.LIVE:
        yield from (StageStep("loaded_documents", each) for each in _holds(connection, row, document))
    latest = select(*changes.c["kind", "cursor"]).filter_by(document=row.document).order_by(changes.c.number.desc())
    shown = connection.execute(latest.limit(_CHANGES_SHOWN)).all()
    told = ", ".join(f"{kind} (cursor {cursor})" for kind, cursor in reversed(shown))
    unsent = "Adopted as a baseline, so not handed on." if "baseline" in document.flags else "No change is written."
    yield StageStep("loaded_documents", f"Changes of {document.document_id}: {told}." if told else unsent)


def _relations(connection: Connection, document: int) -> Iterator[StageStep]:
    related = relations_by_document(connection, [document])[document]
    for each in related[:_RELATIONS_SHOWN]:
        share = "" if each.share is None else f" {each.share:.1%} of"
        said = f"{each.document_id} {each.kind.replace('_', ' ')}{share} {each.other_id}."
        yield StageStep(_RELATED_BY.get(each.kind, "unique_documents"), said)
    if (more := len(related) - _RELATIONS_SHOWN) > 0:
        yield StageStep("loaded_documents", f"`export relations` has {more:,} more.")


def _holds(connection: Connection, row: JoinedDelivery, document: Document) -> Iterator[str]:
    """Says what the document's own words, or the screen for bills, mean for paying it."""
    yield from (f"Not paid. {HOLDS[why]}" for why in NotOwed if why in document.held)
    if sign := document_rows(connection, [row.document])[row.document].last_published.bill_sign:
        released = "A person has released it as no bill, so nothing is paid for it. Correct its fields if it is one."
        yield f"{SENTENCES[sign]} {HOLDS[POSSIBLE_BILL] if POSSIBLE_BILL in document.held else released}"


def _group(document: Document) -> str:
    if document.group_id is None:
        return "In no group."
    if document.principal:
        return f"The principal of {document.group_id}."
    return f"In {document.group_id}: {document.similarity or 0:.1%} like its principal, {document.principal_id}."
