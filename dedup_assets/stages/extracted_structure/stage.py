"""Stage 3: reads each distinct file once into blocks. This is the costly seam, so its result is stored."""

import time
from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from dedup_assets import formats
from dedup_assets.formats.base import ReadOptions
from dedup_assets.home import Home
from dedup_assets.records import Member, Report, Scope, Structure
from dedup_assets.stages.extracted_structure import queries
from dedup_assets.stages.extracted_structure.queries import Extraction
from dedup_assets.stages.extracted_structure.unpacking import unpack
from dedup_assets.stages.jobs import FileTask, file_tasks, job_batches
from dedup_assets.stages.normalised_text.stage import Normaliser
from dedup_assets.stages.threads import write_behind
from dedup_assets.store import blobs
from dedup_assets.store.contents import ContentJob, StoredMember, StoredText, StructureSummary
from dedup_assets.store.schema import intake
from dedup_assets.store.sql.bulk import batched
from dedup_assets.workers import Failure

VERSION = "1"

_UNPACKED_AT_ONCE = 200
_SAVE_SECONDS = 2
"""The most finished work that a killed run has to do again."""


def extract_structure(home: Home, scope: Scope) -> Report:
    """Reads the pending files in scope. Members of mails and archives become deliveries, and are read in their turn."""
    report = Report()
    while True:
        with home.ledger.read() as connection:
            jobs = queries.unread(connection, scope)
        report += extract(home, jobs)
        with home.ledger.read() as connection:
            packed = queries.still_packed(connection, scope)
        parts = 0
        for batch in batched(packed, _UNPACKED_AT_ONCE):
            with home.ledger.write_for(intake.deliveries, batch) as connection:
                parts += unpack(home, connection, batch)
        if not parts:
            return report
        report["parts"] += parts


def extract(home: Home, jobs: Sequence[ContentJob], spare: Container[int] = ()) -> Report:
    """Reads and stores these contents. One to `spare` keeps its stored structure if it cannot be read now."""
    report = Report()
    if jobs:
        formats.preload()
        write_behind(partial(_save, home), _extractions(home, jobs, spare, report))
    return report


def _extractions(
    home: Home, jobs: Sequence[ContentJob], spare: Container[int], report: Report
) -> Iterator[dict[int, Extraction]]:
    total = len({job.content for job in jobs})
    normaliser = None if home.settings.invoices.extractor else Normaliser.of(home.settings)
    for batch in job_batches(jobs):
        tasks = file_tasks(home, batch)
        unsaved: dict[int, Extraction] = {}
        saved_at = time.monotonic()
        for task, result in home.workers.map(partial(_extract, normaliser), tasks, [task.job.size for task in tasks]):
            if isinstance(result, Failure):
                result = _extraction(task, _unreadable(result.cause, result.detail))
            if task.job.content in spare and "unreadable" in result.summary.flags:
                report["spared"] += 1
            else:
                unsaved[task.job.content] = result
            report["extracted"] += 1
            report["pages"] += result.summary.pages
            report["unreadable"] += "unreadable" in result.summary.flags
            home.progress("extracted_structure", report["extracted"], total)
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                yield unsaved
                unsaved, saved_at = {}, time.monotonic()
        yield unsaved


def _save(home: Home, results: dict[int, Extraction]) -> None:
    with home.ledger.write_for(intake.contents, results) as connection:
        queries.save_extractions(connection, results)


def _extract(normaliser: Normaliser | None, task: FileTask) -> Extraction:
    began = time.process_time()
    structure = read_within_limits(task.job.size, task.read, task.options)
    seconds = time.process_time() - began
    return _extraction(task, structure, seconds, normaliser.text_unless_invoice(structure) if normaliser else None)


def read_within_limits(size: int, read: Callable[[], bytes], options: ReadOptions) -> Structure:
    """Reads a file, or says why not if it is too large or its bytes are missing."""
    limit = options.limits.file_size
    if size > limit:
        return _unreadable("too_large", f"it is over {limit.human_readable(True)} (limits.file_size)")
    try:
        data = read()
    except FileNotFoundError:
        return _unreadable("bytes_missing", "its bytes are missing from the file store")
    return formats.read(data, options)


def _unreadable(cause: str, detail: str) -> Structure:
    return Structure(media_type="application/octet-stream", flags=["unreadable", cause], problem=detail, partial=True)


def _extraction(task: FileTask, structure: Structure, seconds: float = 0, text: StoredText | None = None) -> Extraction:
    members = [_store(task, member) for member in structure.members]
    summary = StructureSummary(
        reader=formats.reader_version(structure.media_type, task.options),
        media_type=structure.media_type,
        title=structure.title[:300],
        flags=" ".join(sorted(set(structure.flags))),
        problem=structure.problem,
        pages=len(structure.page_sizes),
        seconds=seconds,
        container=structure.container,
        members=len(members),
        picture_hash=structure.picture_hash,
    )
    return Extraction(summary, blobs.pack(replace(structure, members=[])), members, text or StoredText())


def _store(task: FileTask, member: Member) -> StoredMember:
    if member.skip:
        return StoredMember(member.name, None, *member.skip)
    return StoredMember(member.name, task.files.put(task.job.owner, [member.data]), None, None)
