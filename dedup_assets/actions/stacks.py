"""Splits a stack, a file that holds several invoices, into deliveries of its parts.

From then on the stack counts as an archive of those parts. Its document is retired, and its bytes, should they
come again, are unpacked into the same parts and make no document. Undoing the decision brings the stack back.
"""

import re
from collections import Counter
from functools import partial

from sqlalchemy import Connection

from dedup_assets import formats, invoices
from dedup_assets.actions.decision_log import Decision, decision, require_latest, require_seen
from dedup_assets.actions.lifecycle import find_live
from dedup_assets.errors import DedupError, UnreadableError, UsageError
from dedup_assets.home import Home
from dedup_assets.records import SAME_BYTES, DocumentState, Outcome, Scope
from dedup_assets.stages import pipeline
from dedup_assets.stages.extracted_structure import unpacking
from dedup_assets.stages.jobs import FileTask, file_tasks
from dedup_assets.stages.unique_documents.invoice_copies import sent_to_payables
from dedup_assets.store import blobs, contents, decisions, deliveries, documents, views
from dedup_assets.store.decisions import DecisionKind, Particulars, StoredDecision
from dedup_assets.workers import Failure

PARTED = "parted"
"""The flag of a content that was split by pages. Reading it again would forget its parts."""

_RANGE = re.compile(r"([0-9]{1,7})(?:(-)([0-9]{1,7})?)?")


def split_pages(
    home: Home, stack_id: str, pages: str | None, *, by: str, seen: str | None = None, read_parts: bool = True
) -> Decision:
    """Splits the document or delivery `stack_id`. Without `read_parts` they are left pending, for a run."""
    with home.ledger.read() as connection:
        stack = _find_stack(connection, stack_id, by, seen)
        if not pages:
            guess = suggest_pages(connection, stack.content)
            example = f"which looks like --pages {guess}" if guess else "as in --pages 1-2,3"
            raise UsageError(f"say which of its {stack.pages} pages make each part, {example}")
        jobs = contents.jobs_for(connection, [stack.content])
    parts = page_ranges(pages, stack.pages)
    (file,) = file_tasks(home, [jobs])
    cut = partial(_cut, parts, formats.type_name(stack.media_type) == "pdf")
    ((_, members),) = home.workers.map(cut, [file], [file.job.size])
    if isinstance(members, Failure):
        raise DedupError(f"{stack_id} cannot be split: {members.detail}")
    with home.ledger.write() as connection:
        copies = views.deliveries_of_documents(connection, [_find_stack(connection, stack.document_id, by, seen).id])
        if any(row.unpacked for row in copies):
            raise UsageError(f"{stack_id} also came as a mail or an archive: part that from it with `decide split`")
        flags = contents.flags_of(connection, {row.content for row in copies})
        before = Particulars(fields={"pages": pages}, content_flags=[(was, key) for key, was in flags.items()])
        document = documents.rows(connection, [stack.id])[stack.id]
        made = decisions.record(connection, DecisionKind.SPLIT_PAGES, by, document, None, before)
        contents.save_as_containers(connection, flags, members, PARTED)
        unpacking.unpack(home, connection, [row.id for row in copies])
        names = tuple(f"!/{member.name}" for member in members)
        made_parts = [row for row in _parts_of(connection, copies) if row.source_id.endswith(names)]
        # An earlier split that was undone may have made the same parts.
        documents.revive(connection, [row.document for row in made_parts], [DocumentState.RETIRED])
        # An error here undoes the whole split.
        for row in made_parts:
            if row.outcome == Outcome.SKIPPED:
                raise UsageError(f"{row.source_id} would be skipped, so nothing is split: {row.detail}")
        if refused := views.deliveries_of_documents(connection, [stack.id]):
            raise UsageError(f"{stack_id} cannot be split: {refused[0].detail}")
    if read_parts:
        pipeline.process(home, Scope(deliveries=tuple({row.root or row.id for row in copies})))
    return decision(home, made)


def rejoin(home: Home, connection: Connection, split: StoredDecision) -> None:
    """Undoes a split: the stack is a document again, and the documents that are nothing but its parts are retired.

    A part that payables have been sent stays. It may have been paid, and the next split has to find it.
    """
    if not (content_flags := split.details().content_flags):
        raise UsageError("a part of the stack has been purged, and with it the stack's bytes")
    stacked = views.delivery_rows(connection, [content for _, content in content_flags], "content")
    copies = [row for row in stacked if row.outcome == Outcome.UNPACKED]
    parts = _parts_of(connection, copies)
    if any(row.outcome == Outcome.PENDING for row in parts):
        raise UsageError("the stack's parts are still being read: undo it once the run has ended")
    own = {row.id for row in parts}
    made = {row.document for row in parts if row.document}
    made -= {row.document for row in views.deliveries_of_documents(connection, made) if row.id not in own}
    made -= sent_to_payables(connection, home.settings, made)
    require_latest(connection, split, made)
    live = [row.id for row in documents.rows(connection, made).values() if row.state == DocumentState.LIVE]
    documents.end(connection, DocumentState.RETIRED, dict.fromkeys(live))
    contents.save_as_files(connection, content_flags)
    whole = {"document": split.first, "unpacked": False}
    deliveries.assign(connection, [row.id for row in copies], outcome=Outcome.DUPLICATE, reason=SAME_BYTES, **whole)
    deliveries.assign(connection, [split.first], outcome=Outcome.NEW, reason=None)
    documents.revive(connection, [split.first], [DocumentState.RETIRED])


def can_be_split(media_type: str, pages: int) -> bool:
    return formats.type_name(media_type) in ("pdf", "image") and pages > 1


def suggest_pages(connection: Connection, content: int) -> str:
    """Returns the ranges of the invoices that the reader finds, as they are typed, or nothing."""
    found = invoices.stack_page_ranges(blobs.load_structures(connection, [content])[content])
    return ",".join(_format_range(first, last) for first, last in found)


def page_ranges(written: str, pages: int) -> list[range]:
    """Parses `1-2, 3, 4-` or `each`. Every page has to be in exactly one part, so that none is lost or doubled."""
    if written.strip().lower() == "each":
        return [range(page, page + 1) for page in range(1, pages + 1)]
    parts = []
    for piece in "-".join(map(str.strip, re.split("[-–—]", written))).replace(",", " ").replace(";", " ").split():
        if not (found := _RANGE.fullmatch(piece)):
            raise UsageError(f"{piece!r} is no page or range: write the parts as in 1-2,3,4-6")
        first, last = int(found[1]), int(found[3] or (pages if found[2] else found[1]))
        if not 1 <= first <= last <= pages:
            raise UsageError(f"{piece} is no range of the pages 1 to {pages}")
        parts.append(range(first, last + 1))
    uses = Counter(page for part in parts for page in part)
    for page in range(1, pages + 1):
        if uses[page] != 1:
            raise UsageError(f"page {page} is in {uses[page] or 'no'} parts; each has to be in one, blank ones too")
    if len(parts) < 2:
        raise UsageError("one part is no split: name at least two")
    return sorted(parts, key=min)


def _parts_of(connection: Connection, stacks: list[views.JoinedDelivery]) -> list[views.JoinedDelivery]:
    parents = {row.id for row in stacks}
    unpacked = views.delivery_rows(connection, {row.root or row.id for row in stacks}, "root")
    return [row for row in unpacked if row.parent in parents]


def _find_stack(connection: Connection, stack_id: str, by: str, seen: str | None) -> views.DocumentRow:
    named = views.delivery_rows(connection, [views.find_delivery_id(connection, stack_id) or 0])
    if named and not named[0].document_id:
        raise UsageError(f"{stack_id} is {named[0].outcome}, and has no document to split")
    name = named[0].document_id if named else stack_id
    require_seen(connection, [name], DecisionKind.SPLIT_PAGES, by, seen)
    (document,) = find_live(connection, name)
    stack = views.document_rows(connection, [document.id])[document.id]
    if not can_be_split(stack.media_type, stack.pages):
        raise UsageError(f"{stack_id} is not a readable PDF or picture of several pages")
    return stack


def _format_range(first: int, last: int) -> str:
    return f"{first}-{last}" if last > first else str(first)


def _cut(parts: list[range], is_pdf: bool, file: FileTask) -> list[contents.StoredMember] | Failure:
    """Stores a file for each part. It runs in a worker."""
    from dedup_assets.formats.splitting import split_image, split_pdf

    try:
        made = (split_pdf if is_pdf else split_image)(file.read(), parts, file.options)
    except UnreadableError as error:
        return Failure(error.cause, str(error))
    names = [f"pages-{_format_range(part[0], part[-1])}.{'pdf' if is_pdf else 'tiff'}" for part in parts]
    stored = [file.files.put(file.job.owner, [data]) for data in made]
    return [contents.StoredMember(name, each, None, None) for name, each in zip(names, stored, strict=True)]
