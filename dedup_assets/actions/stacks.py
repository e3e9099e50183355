"""Splits a stack, a file that holds several invoices, into deliveries of its parts.

From then on the stack counts as an archive of those parts. Its document is retired, and its bytes, should they
come again, are unpacked into the same parts and make no document.
"""

import re
from collections import Counter
from functools import partial

from sqlalchemy import Connection

from dedup_assets import formats, invoices
from dedup_assets.actions.lifecycle import find_live
from dedup_assets.errors import DedupError, UnreadableError, UsageError
from dedup_assets.home import Home
from dedup_assets.records import Outcome
from dedup_assets.reports.queries import search
from dedup_assets.stages.extracted_structure import unpacking
from dedup_assets.stages.jobs import FileTask, file_tasks
from dedup_assets.store import blobs, contents, views
from dedup_assets.workers import Failure

PARTED = "parted"
"""The flag of a content that was split by pages. Reading it again would forget its parts."""

_RANGE = re.compile(r"([0-9]{1,7})(?:(-)([0-9]{1,7})?)?")


def split_pages(home: Home, stack_id: str, pages: str | None) -> int:
    """Splits the document or delivery `stack_id`. Returns the number of deliveries made, which are left pending."""
    with home.ledger.read() as connection:
        stack = _find_stack(connection, stack_id)
        if not pages:
            found = invoices.stack_page_ranges(blobs.load_structures(connection, [stack.content])[stack.content])
            guess = ",".join(_format_range(first, last) for first, last in found)
            example = f"which looks like --pages {guess}" if found else "as in --pages 1-2,3"
            raise UsageError(f"say which of its {stack.pages} pages make each part, {example}")
        jobs = contents.jobs_for(connection, [stack.content])
    parts = page_ranges(pages, stack.pages)
    (file,) = file_tasks(home, [jobs])
    cut = partial(_cut, parts, formats.type_name(stack.media_type) == "pdf")
    ((_, members),) = home.workers.map(cut, [file], [file.job.size])
    if isinstance(members, Failure):
        raise DedupError(f"{stack_id} cannot be split: {members.detail}")
    with home.ledger.write() as connection:
        copies = views.deliveries_of_documents(connection, [_find_stack(connection, stack.document_id).id])
        if any(row.unpacked for row in copies):
            raise UsageError(f"{stack_id} also came as a mail or an archive: part that from it with `decide split`")
        contents.save_as_containers(connection, {row.content for row in copies}, members, PARTED)
        made = unpacking.unpack(home, connection, [row.id for row in copies])
        # An error here undoes the whole split.
        for row in views.delivery_rows(connection, search.unpacked_from(connection, [row.id for row in copies], made)):
            if row.outcome == Outcome.SKIPPED:
                raise UsageError(f"{row.source_id} would be skipped, so nothing is split: {row.detail}")
        if refused := views.deliveries_of_documents(connection, [stack.id]):
            raise UsageError(f"{stack_id} cannot be split: {refused[0].detail}")
    return made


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


def _find_stack(connection: Connection, stack_id: str) -> views.DocumentRow:
    named = views.delivery_rows(connection, [views.find_delivery_id(connection, stack_id) or 0])
    if named and not named[0].document_id:
        raise UsageError(f"{stack_id} is {named[0].outcome}, and has no document to split")
    (document,) = find_live(connection, named[0].document_id if named else stack_id)
    stack = views.document_rows(connection, [document.id])[document.id]
    if formats.type_name(stack.media_type) not in ("pdf", "image") or stack.pages < 2:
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
