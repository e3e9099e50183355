"""Splits a stack, a file that holds several invoices, into deliveries of its parts.

From then on the stack counts as an archive of those parts. Its document is retired, and its bytes, should they
come again, are unpacked into the same parts and make no document.
"""

import re
from collections import Counter
from typing import Any, NamedTuple

from sqlalchemy import Connection

from dedup_assets import formats, invoices
from dedup_assets.actions.lifecycle import require_live
from dedup_assets.errors import DedupError, UnreadableError, UsageError
from dedup_assets.home import Home
from dedup_assets.records import Outcome
from dedup_assets.reports.queries import finding
from dedup_assets.reports.views import find_documents
from dedup_assets.stages.extracted_structure import unpacking
from dedup_assets.stages.jobs import FileTask, file_tasks
from dedup_assets.store import blobs, contents, views
from dedup_assets.store.contents import StoredMember
from dedup_assets.workers import Failure

PARTED = "parted"
"""The flag of a content that was split by pages. Reading it again would forget its parts."""

_RANGE = re.compile(r"([0-9]{1,7})(?:(-)([0-9]{1,7})?)?")


class _Cut(NamedTuple):
    file: FileTask
    is_pdf: bool
    parts: list[range]


def split_pages(home: Home, stack_id: str, pages: str | None) -> int:
    """Takes a document's or a delivery's id. Returns the number of deliveries made, which are left pending."""
    with home.ledger.read() as connection:
        stack = _stack(connection, stack_id)
        if not pages:
            raise UsageError(f"say which of its {stack.pages} pages make each part, {_example(connection, stack)}")
        jobs = contents.origins_of(connection, [stack.content])
    parts = page_ranges(pages, stack.pages)
    (file,) = file_tasks(home, [jobs])
    cut = _Cut(file, formats.type_name(stack.media_type) == "pdf", parts)
    ((_, members),) = home.workers.map(_cut, [cut], [file.job.size])
    if isinstance(members, Failure):
        raise DedupError(f"{stack_id} cannot be split: {members.detail}")
    with home.ledger.write() as connection:
        copies = views.delivery_rows_of(connection, [_stack(connection, stack.document_id).id])
        if any(row.unpacked for row in copies):
            raise UsageError(f"{stack_id} also came as a mail or an archive: part that from it with `decide split`")
        contents.save_as_containers(connection, {row.content for row in copies}, members, PARTED)
        made = unpacking.unpack_within(home, connection, [row.id for row in copies])
        # An error here undoes the whole split.
        for row in views.delivery_rows(connection, finding.inside(connection, [row.id for row in copies], made)):
            if row.outcome == Outcome.SKIPPED:
                raise UsageError(f"{row.source_id} would be skipped, so nothing is split: {row.detail}")
        if refused := views.delivery_rows_of(connection, [stack.id]):
            raise UsageError(f"{stack_id} cannot be split: {refused[0].detail}")
    return made


def page_ranges(written: str, pages: int) -> list[range]:
    """`1-2, 3, 4-` or `each`. Every page has to be in exactly one part, so that none is lost or doubled."""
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


def _stack(connection: Connection, stack_id: str) -> Any:
    named = views.delivery_rows(connection, [views.delivery_named(connection, stack_id) or 0])
    if named and not named[0].document_id:
        raise UsageError(f"{stack_id} is {named[0].outcome}, and has no document to split")
    (document,) = require_live(find_documents(connection, [named[0].document_id if named else stack_id]))
    stack = views.document_rows(connection, [document.id])[document.id]
    if formats.type_name(stack.media_type) not in ("pdf", "image") or stack.pages < 2:
        raise UsageError(f"{stack_id} is not a readable PDF or picture of several pages")
    return stack


def _example(connection: Connection, stack: Any) -> str:
    found = invoices.stack_pages(blobs.load_structures(connection, [stack.content])[stack.content])
    spelled = ",".join(_spelled(range(first, last + 1)) for first, last in found)
    return f"which looks like --pages {spelled}" if found else "as in --pages 1-2,3"


def _spelled(part: range) -> str:
    return f"{part[0]}-{part[-1]}" if len(part) > 1 else str(part[0])


def _cut(cut: _Cut) -> list[StoredMember] | Failure:
    from dedup_assets.formats.cutting import cut_pdf, cut_picture

    file, ending = cut.file, "pdf" if cut.is_pdf else "tiff"
    try:
        made = (cut_pdf if cut.is_pdf else cut_picture)(file.read(), cut.parts, file.options)
    except UnreadableError as error:
        return Failure(error.cause, str(error))
    return [
        StoredMember(f"pages-{_spelled(part)}.{ending}", file.files.put(file.job.owner, [data]), None, None)
        for part, data in zip(cut.parts, made, strict=True)
    ]
